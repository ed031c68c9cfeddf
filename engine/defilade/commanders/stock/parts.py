"""The groups that `look_ahead` makes plans for."""

from collections.abc import Callable, Iterator

import numpy as np

from defilade.behaviours import Unit
from defilade.grid.checks import Point


def _by_squad(units: list[Unit]) -> dict[str, list[Unit]]:
    squads: dict[str, list[Unit]] = {}
    for unit in units:
        squads.setdefault(unit.squad.name, []).append(unit)
    return squads


def parts_of(units: list[Unit], enemies: list[Point]) -> list[list[Unit]]:
    """Their squads; or, if they are of one squad, its left and its right; or nothing, for one unit."""
    squads = _by_squad(units)
    if len(squads) > 1:
        return list(squads.values())
    ahead_x, ahead_y = (np.mean(enemies, axis=0) - np.mean([unit.position for unit in units], axis=0)).tolist()
    line = sorted(units, key=lambda unit: unit.position[1] * ahead_x - unit.position[0] * ahead_y)
    return [line[: len(line) // 2], line[len(line) // 2 :]] if len(line) > 1 else []


def names_of(
    units: list[Unit], goal_of: Callable[[Unit], Point | None] = lambda unit: unit.goal
) -> Iterator[tuple[str, Unit]]:
    """The fewest names that stand for these units, each with one of them. A whole squad is cheaper to order."""
    for name, members in _by_squad(units).items():
        is_alike = len({(unit.type_name, goal_of(unit), unit.targeting) for unit in members}) == 1
        if is_alike and len(members) == len(members[0].squad.units):
            yield name, members[0]
        else:
            yield from ((unit.name, unit) for unit in members)
