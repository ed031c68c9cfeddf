"""A generated map for each seed, with the scenario's places fitted to it."""

import functools
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import Area, Point
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming
from defilade.mistakes import Key, Mistake, convert
from defilade.scenario.access import check_goals, check_threats, reached_from, regions_for
from defilade.scenario.places import Places
from defilade.scenario.regenerate import regenerated
from defilade.scenario.scenario import Scenario
from defilade.scenario.schema import Generate, ScenarioSpec, squads_of
from defilade.scenario.starts import Starter, Starts
from defilade_tools.sweep.values import fits_in_a_key

MAP_SEED = "map.generate.seed"
# Overrides that leave a scenario's map as it is, and nothing on it that could fail to fit.
NOBODY_ON_IT: dict[str, Any] = {"teams": {"nobody": {"squads": []}}, "threats": [], "objectives": [], "budgets": {}}
# Overrides that leave all but its map as it is. Everything fits on open ground.
OPEN_GROUND = {"map.generate.kind": "scatter", "map.generate.density": 0, "map.generate.relief": 0}


@dataclass(frozen=True)
class NewMap:
    """`moved` are the overrides, after the map's seed, that made `spec` of the `written` scenario's."""

    written: Scenario
    spec: ScenarioSpec
    terrain: Terrain
    moved: dict[str, Any]

    def scenario(self) -> Scenario:
        """This runs the scripts."""
        return Scenario(self.spec, self.terrain, {}, self.written.sources, self.written.name, self.written.files)


def generator_of(scenario: Scenario) -> Generate:
    if scenario.spec.map.generate is None:
        raise DefiladeError(
            "a new map for each seed needs a generated one; replace the map, as with "
            "--set 'map={generate={kind=\"town\",width=60,height=40}}'"
        )
    return scenario.spec.map.generate


def new_map(scenario: Scenario, first: Generate, seed: int) -> NewMap:
    """The scenario on the map `seed` after the `first`. Areas too small grow, and goals and threats in walls move."""
    generate = replace(first, seed=first.seed + seed)
    spec, terrain = regenerated(scenario, generate)
    places = Places(terrain, {})
    moved: dict[str, Any] = {}
    for fit in (_wider_areas, _reachable_goals, _open_threats):
        with blaming(f"on map {generate.seed}"):
            changes = fit(spec, places)
        if changes:
            spec, overrides = _changed(spec, changes)
            moved |= overrides
    return NewMap(scenario, spec, terrain, moved)


def _changed(spec: ScenarioSpec, changes: dict[Key, Area | Point]) -> tuple[ScenarioSpec, dict[str, Any]]:
    """The new spec, and the overrides that make it."""
    data = msgspec.to_builtins(spec)
    for (*path, name), value in changes.items():
        functools.reduce(lambda holder, step: holder[step], path, data)[name] = list(value)
    overrides: dict[str, Any] = {".".join(map(str, key)): list(value) for key, value in changes.items()}
    if not all(fits_in_a_key(str(step)) for key in changes for step in key):
        overrides = {"teams": _without_nones(data["teams"])}
    return convert(data, ScenarioSpec), overrides


def _without_nones(value: Any) -> Any:
    """As TOML would give it."""
    if isinstance(value, dict):
        return {key: _without_nones(inner) for key, inner in value.items() if inner is not None}
    return list(map(_without_nones, value)) if isinstance(value, list | tuple) else value


def _wider_areas(spec: ScenarioSpec, places: Places) -> dict[Key, Area | Point]:
    """Each grows by a cell on every side, so that a mirrored scenario stays so."""
    squads = {key: squad for key, squad in squads_of(spec) if not squad.arrives}
    wider: dict[Key, Area] = {}
    while True:
        wanted = [
            Starter(key, wider.get(key, squad.area), squad.count or 1, spec.units[squad.unit])
            for key, squad in squads.items()
        ]
        try:
            Starts(places, wanted)
        except Mistake as mistake:
            key = mistake.key[:-1]
            x, y, width, height = area = places.box(wider.get(key, squads[key].area))
            left, top = max(x - 1, 0), max(y - 1, 0)
            right, bottom = min(x + width + 1, places.terrain.width), min(y + height + 1, places.terrain.height)
            wider[key] = left, top, right - left, bottom - top
            if wider[key] == area:
                raise DefiladeError(f"there is no room for {'.'.join(map(str, key))}") from None
        else:
            return {(*key, "area"): area for key, area in wider.items()}


def _reachable_goals(spec: ScenarioSpec, places: Places) -> dict[Key, Area | Point]:
    try:
        check_goals(spec, places)
    except Mistake:
        terrain, moved = places.terrain, dict[Key, Area | Point]()
        regions_of = functools.cache(lambda unit: regions_for(spec, places, unit, _open_to(terrain, spec.units[unit])))
        for key, squad in squads_of(spec):
            if squad.goal is not None:
                reached = reached_from(
                    places.cells(squad.area), regions_of(squad.unit), places, spec.units[squad.unit].size
                )
                if (goal := _nearest(reached, places.point(squad.goal))) != squad.goal:
                    moved[*key, "goal"] = goal
        return moved
    return {}


def _open_threats(spec: ScenarioSpec, places: Places) -> dict[Key, Area | Point]:
    try:
        check_threats(spec, places)
    except Mistake:
        ground = _open_to(places.terrain, ON_FOOT)
        nearest = [(_nearest(ground, places.point(threat.at)), threat.at) for threat in spec.threats]
        return {("threats", number, "at"): cell for number, (cell, at) in enumerate(nearest) if cell != at}
    return {}


def _open_to(terrain: Terrain, mobility: Mobility) -> NDArray[np.bool_]:
    return np.isfinite(mobility.standing_costs(terrain.tileset))[terrain.tiles]


def _nearest(allowed: NDArray[np.bool_], point: Point) -> Point:
    """Of equals, the one nearest the map's middle, so that mirrored points stay so. With none, the point itself."""
    if allowed[point[::-1]] or not allowed.any():
        return point
    (y, x), (height, width) = np.nonzero(allowed), allowed.shape
    best = np.lexsort((abs(2 * y + 1 - height), abs(2 * x + 1 - width), (x - point[0]) ** 2 + (y - point[1]) ** 2))[0]
    return int(x[best]), int(y[best])
