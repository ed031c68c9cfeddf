"""Reading a scenario file."""

import functools
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect
import numpy as np
from msgspec.structs import replace

from defilade.compiled import F64
from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tileset
from defilade.maps import LoadedMap, generate_map, load_heights, read_map, scale_heights
from defilade.maps.files import MIB, blaming, read_text
from defilade.maps.text import read_quoted_text
from defilade.mistakes import Key, Mistake, at, line_of
from defilade.scenario.letter_case import respell, spelling
from defilade.scenario.overrides import apply_override
from defilade.scenario.scenario import Scenario, check_head_count, map_rules
from defilade.scenario.schema import FORMAT, MapSpec, ScenarioSpec, add_links, spec_from, squads_of, tileset_of

MAX_SCENARIO_BYTES = 8 * MIB
MAX_NESTING = 32
_FILE_KEYS = ("level", "walls", "cover", "slow", "water", "floor", "rules", "threshold")
_TEXT_KEYS = ("format", "legend")


def load_scenario(
    path: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None, *, using: Sequence[Any] = ()
) -> Scenario:
    """Read and check the TOML scenario at `path`. This runs the Python files that it names.

    `overrides` replaces values by dotted key. `using` lists behaviours, commanders, components, systems and layers of
    the calling program, which the scenario can then name as it does those of its scripts.

    A mistake raises DefiladeError, with the file, the line, the key and the likely fix.

    >>> import defilade_scenarios
    >>> scenario = load_scenario(defilade_scenarios.find("flank"), {"teams.blue.heat_weight": 8})
    >>> scenario.spec.teams["blue"].heat_weight
    8.0
    """
    if not isinstance(path, str | os.PathLike):
        raise DefiladeError(f"a scenario's path must be a string or a Path, not {path!r}")
    file = Path(path)
    with blaming(file):
        text = read_text(file, MAX_SCENARIO_BYTES)
    return parse_scenario(text, overrides, file=file, using=using)


def parse_scenario(
    text: str, overrides: Mapping[str, Any] | None = None, *, file: Path | None = None, using: Sequence[Any] = ()
) -> Scenario:
    """Check a scenario given as TOML `text`. `overrides`, `using` and errors are as for `load_scenario`.

    Files that it names are relative to the folder of `file`, or else to the working folder.

    >>> parse_scenario('''
    ...     map.generate = { kind = "town", width = 40, height = 30 }
    ...     units.rifleman = { weapon = { range = 8 } }
    ...     teams.blue.squads = [{ unit = "rifleman", count = 5, area = [0, 0, 8, 30], behaviour = "assault" }]
    ... ''').terrain
    <Terrain 40×30>
    """
    label = file or "scenario"
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise DefiladeError(f"{label}: lists and tables are nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        hint = "; write a Windows path with / or in 'single quotes'" if "\\" in text and "scape" in str(error) else ""
        for number in re.findall(r"at line (\d+)", str(error))[-1:]:
            hint = f": {text.split(chr(10))[int(number) - 1].strip(' ')[:100]!r}{hint}"
        raise DefiladeError(f"{label}: not valid TOML: {error}{hint}") from None
    overridden: list[Key] = []
    try:
        _check_nesting(data)
        data = respell(data, _schema())
        for dotted, value in (overrides or {}).items():
            _check_nesting(value)
            overridden += apply_override(data, dotted, value)
        return from_data(respell(data, _schema()) if overridden else data, file, using)
    except Mistake as mistake:
        if any(key[: len(mistake.key)] == mistake.key[: len(key)] for key in overridden if mistake.key):
            raise DefiladeError(f"{label}, as overridden: {mistake}") from None
        line = line_of(text, mistake.key)
        raise DefiladeError(f"{label}{f' line {line}' if line else ''}: {mistake}") from mistake.__cause__


@functools.cache
def _schema() -> msgspec.inspect.Type:
    return msgspec.inspect.type_info(ScenarioSpec)


def _with_names_respelt(spec: ScenarioSpec) -> ScenarioSpec:
    """The lists are changed in place, as nothing else has seen them yet."""
    for team in spec.teams.values():
        team.squads[:] = [replace(squad, unit=spelling(squad.unit, spec.units)) for squad in team.squads]
        team.allies[:] = [spelling(name, spec.teams) for name in team.allies]
    spec.threats[:] = [replace(threat, team=spelling(threat.team, spec.teams)) for threat in spec.threats]
    for objective in spec.objectives:
        objective.teams[:] = [spelling(name, spec.teams) for name in objective.teams]
    return spec


def _check_nesting(value: Any, depth: int = 0) -> None:
    if isinstance(value, dict | list):
        if depth == MAX_NESTING:
            raise Mistake((), f"lists and tables are nested more than {MAX_NESTING} deep")
        for inner in value.values() if isinstance(value, dict) else value:
            _check_nesting(inner, depth + 1)


def from_data(data: dict[str, Any], file: Path | None, using: Sequence[Any]) -> Scenario:
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise Mistake(("format",), f"{data['format']} is newer than this Defilade reads ({FORMAT}); upgrade it")
    spec = _with_names_respelt(spec_from(data))
    check_head_count(sum(squad.count or 1 for _, squad in squads_of(spec)), spec)
    folder = file.parent if file else Path()
    tileset = tileset_of(spec)
    with at("map"):
        terrain, loaded = _read_map(spec.map, folder, tileset)
    add_links(spec, terrain)
    marks = {}
    for key, rule in map_rules(spec):
        with at(*key):
            if loaded is None:
                raise DefiladeError(f"{rule!r} is a rule, and this map marks no places; give a list of numbers")
            if rule not in marks:
                marks[rule] = [points[:, 1] * terrain.width + points[:, 0] for points in loaded.places(rule)]
    sources = {}
    for number, name in enumerate(spec.scripts):
        script = _beside(folder, name)
        with at("scripts", number), blaming(script):
            sources[str(script)] = read_text(script, MAX_SCENARIO_BYTES)
    files = (*([file] if file else ()), *map(Path, sources), *(loaded.files if loaded else ()))
    files += (_beside(folder, spec.map.heights),) if isinstance(spec.map.heights, str) else ()
    return Scenario(spec, terrain, marks, sources, file.stem if file else "scenario", files, using)


def _beside(folder: Path, name: str) -> Path:
    return folder / name.replace("\\", "/")


def _read_heights(source: MapSpec, folder: Path) -> F64 | None:
    if source.heights is None:
        if source.height_scale is not None or source.gaps != "error":
            key = "gaps" if source.height_scale is None else "height_scale"
            raise Mistake((key,), "this key means nothing without heights; drop it")
        return None
    with at("heights"):
        if isinstance(source.heights, str):
            return load_heights(_beside(folder, source.heights), source.height_scale, gaps=source.gaps)
        for number, row in enumerate(source.heights):
            if len(row) != len(source.heights[0]):
                raise Mistake((number,), f"this row has {len(row)} heights, and the first has {len(source.heights[0])}")
        return scale_heights(source.heights, source.height_scale, gaps=source.gaps)


def _read_map(source: MapSpec, folder: Path, tileset: Tileset) -> tuple[Terrain, LoadedMap | None]:
    heights = _read_heights(source, folder)
    only_heights = MapSpec(heights=source.heights, height_scale=source.height_scale, gaps=source.gaps)
    if heights is not None and source == only_heights:
        return Terrain(np.ones(heights.shape), heights=heights, tileset=tileset), None
    terrain, loaded = _read_terrain(source, folder, tileset)
    if heights is None:
        return terrain, loaded
    with at("heights"):
        if terrain.heights is not None:
            raise DefiladeError("the generated map has hills of its own; drop this key, or give it relief = 0")
        return Terrain.from_tiles(terrain.tiles, heights=heights, tileset=tileset), loaded


def _read_terrain(source: MapSpec, folder: Path, tileset: Tileset) -> tuple[Terrain, LoadedMap | None]:
    given = [key for key in ("file", "rows", "generate") if getattr(source, key) is not None]
    if len(given) != 1:
        raise DefiladeError(f"give one of file, rows and generate, not {' and '.join(given) or 'none'}")
    if source.file is not None:
        with at("file"):
            keys = {key: getattr(source, key) for key in (*_FILE_KEYS, *_TEXT_KEYS)}
            loaded = read_map(_beside(folder, source.file), tileset=tileset, **keys)
        return loaded.terrain, loaded
    for key in (*_FILE_KEYS, *(_TEXT_KEYS if source.generate else ())):
        if getattr(source, key) not in (None, "", [], {}):
            raise Mistake((key,), f"this key means nothing with {given[0]}; drop it")
    with at(given[0]):
        if source.generate is not None:
            return generate_map(**msgspec.structs.asdict(source.generate), tileset=tileset), None
        with blaming("the map"):
            loaded = read_quoted_text(source.rows or "", source.format, source.legend, tileset)
        return loaded.terrain, loaded
