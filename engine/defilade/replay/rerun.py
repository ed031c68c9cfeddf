"""Running a recorded battle again, beside its recording."""

import collections
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from defilade.battle.digest import state_hash
from defilade.battle.runtime import Runtime
from defilade.battle.snapshots import given_before, run_again
from defilade.control.commands import Command
from defilade.errors import DefiladeError
from defilade.grid.links import table_of
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming, read_text
from defilade.mistakes import convert
from defilade.replay.container import damaged
from defilade.replay.differences import Difference, differences
from defilade.replay.recorder import Recorder
from defilade.replay.release import release
from defilade.replay.replay import Replay
from defilade.replay.setting import codes_from, steps_from
from defilade.scenario.load import MAX_SCENARIO_BYTES
from defilade.scenario.scenario import Scenario, map_rules
from defilade.scenario.schema import ScenarioSpec


def _read_scripts(names: list[str], folder: str | os.PathLike[str] | None) -> dict[str, str]:
    if names and folder is None:
        raise DefiladeError(
            f"this battle ran {', '.join(names)}, and a replay holds no code. If you trust those scripts, "
            "give the folder that holds them: --scripts FOLDER, or scripts= in Python"
        )
    root = Path(folder or ".")
    root = root.parent if root.is_file() else root
    sources = {}
    for name in names:
        relative = Path(name.replace("\\", "/"))
        # The replay chose this name, so it may lead only to files in the folder that the user chose.
        script = root / (relative.name if relative.anchor or ".." in relative.parts else relative)
        with blaming(script):
            sources[str(script)] = read_text(script, MAX_SCENARIO_BYTES)
    return sources


def scenario_of(replay: Replay, scripts: str | os.PathLike[str] | None, using: Sequence[Any]) -> Scenario:
    header = replay.header
    spec = convert(header.scenario, ScenarioSpec)
    first = replay.setting.terrain
    tiles = codes_from(header.first_tiles or header.tiles, header.width, header.height, first.tileset)
    terrain = Terrain.from_tiles(tiles, heights=first.heights, tileset=first.tileset)
    terrain = terrain.with_codes(terrain.codes, table_of(steps_from(header, {}, header.first_links)))
    marks = {rule: [np.array(cells, np.int64) for cells in objects] for rule, objects in header.marks.items()}
    for _, rule in map_rules(spec):
        if not marks.get(rule) or not all(len(cells) and cells.max() < terrain.tiles.size for cells in marks[rule]):
            raise damaged(f"the cells of {rule!r} are missing or off the map")
    given = {getattr(each, "__name__", "") for each in (using if isinstance(using, list | tuple) else [using])}
    if missing := [name for name in header.using if name not in given]:
        raise DefiladeError(
            f"this battle used {', '.join(missing)} of the program that ran it, and a replay holds no code; "
            "in Python, pass them as using=[...]"
        )
    return Scenario(spec, terrain, marks, _read_scripts(spec.scripts, scripts), header.name, (), using)


def commands_round(replay: Replay, tick: int | None) -> tuple[list[Command], list[Command]]:
    """Those that were given before the recording began; and those since, up to the end of `tick` if there is one."""
    header, commands = replay.header, replay.commands()
    before = replay.reader.commands_before(commands)
    if any(command.tick > header.first_tick for command in commands[:before]):
        raise damaged("a command comes after its time")
    return commands[:before], commands[before:] if tick is None else given_before(commands[before:], tick)


def rerun(battle: Runtime, replay: Replay, tick: int | None) -> Difference | None:
    """Run a battle from its start to `tick`, or through all that was recorded, or until it differs."""
    header, (before, during) = replay.header, commands_round(replay, tick)
    later = collections.deque(during)
    run_again(battle, before, header.first_tick)
    recorder = Recorder(battle)
    try:
        while True:
            if difference := next(differences(replay, recorder.replay, battle.tick), None):
                return difference
            while later and later[0].tick <= battle.tick:
                battle.command(later.popleft())
            if battle.tick == (replay.last_tick if tick is None else tick):
                break
            recorder.step()
    finally:
        recorder.close()
    # Another release's hash covers other bytes, so only its frames can be compared.
    if tick is None and header.release == release() and replay.index.hash not in ("", found := state_hash(battle)):
        return Difference(battle.tick, "the state hash", replay.index.hash, found)
    return None
