"""Comparing a recorded tick with the same tick run again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from defilade.replay.frame import Frame
from defilade.replay.replay import Replay


@dataclass(frozen=True)
class Difference:
    """What `verify` found: at `tick`, `component` had one value in the replay and another when run again."""

    tick: int
    component: str
    recorded: object
    rerun: object

    def __str__(self) -> str:
        return f"tick {self.tick}: {self.component} was {self.recorded} in the replay, and is {self.rerun} now"


def _in_vector(recorded: Frame, rerun: Frame) -> Iterator[Difference]:
    if np.array_equal(recorded.values, rerun.values):
        return
    teams = recorded.layout.team_names
    # The battle's own sums say least, so they come last.
    for table in ("team", "objective", "unit", "contact", "threat", "battle"):
        for team in range(len(teams) if table == "contact" else 1):
            for field in recorded.layout.tables[table].fields:
                old, new = (each.layout.column(each.values, table, field, team) for each in (recorded, rerun))
                if len(old) != len(new):
                    yield Difference(recorded.tick, f"the number of rows for each {table}", len(old), len(new))
                    return
                for row in np.flatnonzero(old != new)[:1].tolist():
                    name = recorded.name_of(row) or rerun.name_of(row) if table in ("unit", "contact") else ""
                    owner = {
                        "unit": name,
                        "contact": f"{name}, as {teams[team]} knows it,",
                        "team": teams[row % len(teams)],
                        "battle": "the battle",
                    }.get(table, f"{table} {row}")
                    values = [old[row].item(), new[row].item()]
                    if field in ("cell", "destination") and min(values) >= 0:
                        values = [tuple(point) for point in recorded.points(np.array(values)).tolist()]
                    if field != "chose_at":  # a processor that only looks, with a query, changes this alone
                        yield Difference(recorded.tick, f"{field} of {owner}", *values)


def differences(replay: Replay, again: Replay, tick: int) -> Iterator[Difference]:
    recorded, rerun = replay.frame(tick), again.frame(tick)
    if recorded.tiles is not rerun.tiles:
        for y, x in np.argwhere(recorded.codes != rerun.codes)[:1].tolist():
            yield Difference(tick, f"the tile at ({x}, {y})", recorded.codes[y, x], rerun.codes[y, x])
    if not np.array_equal(recorded.link_steps, rerun.link_steps):
        yield Difference(tick, "the links", replay.terrain(recorded).links, again.terrain(rerun).links)
    yield from _in_vector(recorded, rerun)
    if not np.array_equal(recorded.shots, rerun.shots):
        yield Difference(tick, "shots", recorded.shots.tolist(), rerun.shots.tolist())
    old, new = replay.components(tick), again.components(tick)
    for name in old | new:
        before, after = dict(old.get(name, ())), dict(new.get(name, ()))
        for entity in before | after:
            if repr(before.get(entity)) != repr(after.get(entity)):
                rows = np.flatnonzero(recorded.units("entity") == entity)
                owner = recorded.name_of(rows[0]) if len(rows) else f"entity {entity}"
                yield Difference(tick, f"{name} of {owner}", before.get(entity), after.get(entity))
