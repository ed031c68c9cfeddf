"""The groups that `look_ahead` makes plans for."""

import math
from collections.abc import Iterator, Sequence

from defilade.behaviours import Enemy, Tree, Unit
from defilade.commanders.stock.portfolio import SHIFTS, Plan, tree_for

_LOCAL = 10  # cells beyond the nearest enemy, within which others are part of the same fight


def _middle(units: Sequence[Unit | Enemy]) -> complex:
    return sum(complex(*unit.position) for unit in units) / len(units)


def _length(offset: complex) -> float:
    """`abs` differs by platform."""
    return math.sqrt(offset.real * offset.real + offset.imag * offset.imag)


def _bearing(units: list[Unit], enemies: list[Enemy]) -> tuple[complex, complex]:
    """Where some units are, and a step of length 1 towards the enemies that they face."""
    here = _middle(units)
    gaps = [_length(complex(*enemy.position) - here) for enemy in enemies]
    nearest = min(gaps)
    ahead = _middle([enemy for enemy, gap in zip(enemies, gaps, strict=True) if gap <= nearest + _LOCAL]) - here
    return here, ahead / _length(ahead) if ahead else 1


def _by_squad(units: list[Unit]) -> dict[str, list[Unit]]:
    squads: dict[str, list[Unit]] = {}
    for unit in units:
        squads.setdefault(unit.squad.name, []).append(unit)
    return squads


def parts_of(units: list[Unit], enemies: list[Enemy]) -> list[list[Unit]]:
    """Their squads; or, if they are of one squad, its left and its right."""
    squads = _by_squad(units)
    if len(squads) > 1 or len(units) == 1:
        return list(squads.values())
    ahead = _bearing(units, enemies)[1]
    line = sorted(units, key=lambda unit: unit.position[1] * ahead.real - unit.position[0] * ahead.imag)
    return [line[: len(line) // 2], line[len(line) // 2 :]]


def plan_for(name: str, units: list[Unit], enemies: list[Enemy]) -> Plan:
    """One of the portfolio, with the place that it means for these units."""
    if name not in SHIFTS:
        return Plan(name)
    (here, ahead), (forward, right), terrain = _bearing(units, enemies), SHIFTS[name], units[0].team.terrain
    goal = here + forward * ahead + right * complex(-ahead.imag, ahead.real)
    return Plan(
        name, (min(max(round(goal.real), 0), terrain.width - 1), min(max(round(goal.imag), 0), terrain.height - 1))
    )


def names_of(units: list[Unit]) -> Iterator[tuple[str, Unit]]:
    """The fewest names that stand for these units, each with one of them. A whole squad is cheaper to order."""
    for name, members in _by_squad(units).items():
        is_alike = len({(unit.type_name, unit.goal is None, unit.targeting) for unit in members}) == 1
        if is_alike and len(members) == len(members[0].squad.units):
            yield name, members[0]
        else:
            yield from ((unit.name, unit) for unit in members)


def assignments(plan: Plan, units: list[Unit]) -> list[tuple[str, Tree]]:
    return [(name, tree_for(plan, unit)) for name, unit in names_of(units)]
