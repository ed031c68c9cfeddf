"""Giving units plans, and taking them off again."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from defilade.behaviours import Tree, Unit
from defilade.behaviours.stock.fighting import Fighter
from defilade.commanders import Headquarters
from defilade.commanders.stock.parts import names_of
from defilade.commanders.stock.portfolio import ASSAULT, CARRY_ON, Plan, tree_for
from defilade.grid.checks import Point


class Assignment(NamedTuple):
    name: str
    tree: Tree
    goal: Point | None


@dataclass
class Postings:
    """Which units are on a plan."""

    ends: dict[str, int] = field(default_factory=dict)  # for each, the tick from which it assaults again
    goals: dict[str, Point | None] = field(default_factory=dict)  # that units had before any plan

    def assignments(self, plan: Plan, units: list[Unit]) -> list[Assignment]:
        """A unit that is on no plan is left to its behaviour by the plan to assault."""
        told = [unit for unit in units if plan.kind != CARRY_ON and (plan.kind != ASSAULT or unit.name in self.ends)]
        found = []
        for name, unit in names_of(told, self._goal_of):
            fighter, goal = Fighter.of(unit), self._goal_of(unit)
            assert fighter is not None
            tree = tree_for(plan.kind, fighter._replace(has_goal=goal is not None))
            found.append(Assignment(name, tree, plan.site or goal))
        return found

    def give(self, hq: Headquarters, plan: Plan, units: list[Unit], until: int) -> None:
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
        """Those whose plans have run out."""
        if min(self.ends.values(), default=math.inf) <= hq.tick:
            done = [unit for unit in hq.team.units if self.ends.get(unit.name, math.inf) <= hq.tick]
            self.give(hq, Plan(ASSAULT), done, hq.tick)
            self.ends = {name: end for name, end in self.ends.items() if end > hq.tick}

    def _goal_of(self, unit: Unit) -> Point | None:
        return self.goals.get(unit.name, unit.goal)
