"""Grouping units for `look_ahead`, giving them plans, and taking them off again."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.views import Unit
from defilade.commanders import Headquarters
from defilade.commanders.stock.portfolio import ASSAULT, CARRY_ON, Manoeuvre, tree_for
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


class Assignment(NamedTuple):
    name: str
    tree: Tree
    goal: Point | None


@dataclass
class Postings:
    """Which units are on a plan."""

    ends: dict[str, int] = field(default_factory=dict)  # for each, the tick from which it assaults again
    goals: dict[str, Point | None] = field(default_factory=dict)  # that units had before any plan

    def assignments(self, plan: Manoeuvre, units: list[Unit]) -> list[Assignment]:
        """What to assign for a plan. ASSAULT skips units that are on no plan, so they keep their own behaviour."""
        told = [unit for unit in units if plan.kind != CARRY_ON and (plan.kind != ASSAULT or unit.name in self.ends)]
        found = []
        for name, unit in names_of(told, self._goal_of):
            fighter, goal = Fighter.of(unit), self._goal_of(unit)
            assert fighter is not None
            tree = tree_for(plan.kind, fighter._replace(has_goal=goal is not None))
            found.append(Assignment(name, tree, plan.site or goal))
        return found

    def give(self, hq: Headquarters, plan: Manoeuvre, units: list[Unit], until: int) -> None:
        for unit in units:
            self.goals.setdefault(unit.name, unit.goal)
        for name, tree, goal in self.assignments(plan, units):
            hq.assign(name, tree, goal=goal)
        for unit in units:
            if plan.kind == ASSAULT:
                self.ends.pop(unit.name, None)
            elif plan.kind != CARRY_ON:
                self.ends[unit.name] = until

    def release(self, hq: Headquarters) -> None:
        """Send back to the assault the units whose plans have run out."""
        if min(self.ends.values(), default=math.inf) <= hq.tick:
            done = [unit for unit in hq.team.units if self.ends.get(unit.name, math.inf) <= hq.tick]
            self.give(hq, Manoeuvre(ASSAULT), done, hq.tick)
            self.ends = {name: end for name, end in self.ends.items() if end > hq.tick}

    def _goal_of(self, unit: Unit) -> Point | None:
        return self.goals.get(unit.name, unit.goal)
