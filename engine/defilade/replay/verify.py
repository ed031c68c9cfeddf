"""Running a recorded battle again, to see whether it still goes the same way."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming, read_text
from defilade.replay.container import damaged
from defilade.replay.frame import Frame
from defilade.replay.recorder import Recorder
from defilade.replay.replay import Replay, tiles_from
from defilade.scenario.commands import Command
from defilade.scenario.load import MAX_SCENARIO_BYTES
from defilade.scenario.mistakes import convert
from defilade.scenario.scenario import Scenario, map_rules
from defilade.scenario.schema import ScenarioSpec
from defilade.simulation import Simulation


@dataclass(frozen=True)
class Difference:
    tick: int
    component: str
    recorded: object
    rerun: object

    def __str__(self) -> str:
        return f"tick {self.tick}: {self.component} was {self.recorded} in the replay, and is {self.rerun} now"


def _read_scripts(names: list[str], folder: str | os.PathLike[str] | None) -> dict[str, str]:
    if names and folder is None:
        raise DefiladeError(
            f"this battle ran {', '.join(names)}, and a replay holds no code. If you trust those scripts, "
            "give the folder that holds them: --scripts FOLDER"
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


def _scenario_of(replay: Replay, scripts: str | os.PathLike[str] | None) -> Scenario:
    header = replay.header
    spec = convert(header.scenario, ScenarioSpec)
    terrain = Terrain.from_tiles(tiles_from(header.first_tiles or header.tiles, header.width, header.height))
    marks = {rule: [np.array(cells, np.int64) for cells in objects] for rule, objects in header.marks.items()}
    for _, rule in map_rules(spec):
        if not marks.get(rule) or not all(len(cells) and cells.max() < terrain.tiles.size for cells in marks[rule]):
            raise damaged(f"the cells of {rule!r} are missing or off the map")
    return Scenario(spec, terrain, marks, _read_scripts(spec.scripts, scripts), header.name)


def _differences(replay: Replay, recorded: Frame, again: Replay, rerun: Frame) -> Iterator[Difference]:
    tick, names, teams = recorded.tick, replay.unit_names, replay.header.teams
    if recorded.tiles is not rerun.tiles:
        for y, x in np.argwhere(recorded.tiles != rerun.tiles)[:1].tolist():
            yield Difference(tick, f"the tile at ({x}, {y})", recorded.tiles[y, x], rerun.tiles[y, x])
    size = min(len(recorded.values), len(rerun.values))
    changed = np.flatnonzero(recorded.values[:size] != rerun.values[:size]).tolist()
    # The battle's own sums say least, so they come last.
    for index in sorted(changed, key=lambda index: index < replay.layout.tables["team"][0]):
        table, row, field = replay.layout.locate(index)
        owner = {
            "unit": names[row % len(names)],
            "contact": f"{names[row % len(names)]}, as {teams[row // len(names) % len(teams)].name} knows it,",
            "team": teams[row % len(teams)].name,
            "battle": "the battle",
        }.get(table, f"{table} {row}")
        values = [recorded.values[index].item(), rerun.values[index].item()]
        if field in ("cell", "destination") and min(values) >= 0:
            values = [tuple(point) for point in recorded.points(np.array(values)).tolist()]
        if field != "chose_at":  # asking a query from outside changes this and nothing else
            yield Difference(tick, f"{field} of {owner}", *values)
    if not np.array_equal(recorded.shots, rerun.shots):
        yield Difference(tick, "shots", recorded.shots.tolist(), rerun.shots.tolist())
    old, new = replay.components(tick), again.components(tick)
    for name in old | new:
        before, after = dict(old.get(name, ())), dict(new.get(name, ()))
        for entity in before | after:
            if repr(before.get(entity)) != repr(after.get(entity)):
                owner = names[entity - 1] if 0 < entity <= len(names) else f"entity {entity}"
                yield Difference(tick, f"{name} of {owner}", before.get(entity), after.get(entity))


def verify(replay: Replay, scripts: str | os.PathLike[str] | None = None) -> Difference | None:
    """The first thing that differs when the battle is run again, or None. `scripts` is the folder of its scripts."""
    sim = Simulation(_scenario_of(replay, scripts), replay.header.seed)
    commands = convert(replay.index.commands, list[Command])

    def obey() -> None:
        while commands and commands[0].tick <= sim.tick:
            sim.command(commands.pop(0))

    while sim.tick < replay.first_tick:
        obey()
        sim.step()
    recorder = Recorder(sim)
    if recorder.replay.layout.tables != replay.layout.tables:
        raise damaged("its units are not those of its scenario")
    while True:
        obey()
        pair = replay, replay.frame(sim.tick), recorder.replay, recorder.replay.frame(sim.tick)
        if difference := next(_differences(*pair), None):
            return difference
        if sim.tick == replay.last_tick:
            break
        recorder.step()
    if replay.index.hash and replay.index.hash != sim.state_hash():
        return Difference(sim.tick, "the state hash", replay.index.hash, sim.state_hash())
    return None
