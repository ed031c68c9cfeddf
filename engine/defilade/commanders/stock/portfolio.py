"""The plans that `look_ahead` chooses between."""

import functools
from typing import NamedTuple

from defilade.behaviours import Tree, Unit, hold, hunt, stock
from defilade.behaviours.stock.assault import attack_with
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.overwatch import lie_in_wait
from defilade.behaviours.stock.positions import closing, skirmishing
from defilade.behaviours.tree import named, when
from defilade.grid.checks import Point
from defilade.tactics import (
    GOAL,
    Query,
    distance_to,
    firepower,
    friends_firing,
    knows_enemy,
    standoff,
)

ASSAULT, CLOSE, WAIT, COVER, CARRY_ON = "assault", "close now", "let them come", "take cover", "carry on"
# For the plans that take a position: cells towards the enemy, and to the right of that.
SHIFTS = {
    "step up": (6, 0),
    "go left": (4, -6),
    "go right": (4, 6),
    "fall back left": (-3, -6),
    "fall back right": (-3, 6),
}
# What is added to each plan's score: a short trial is noisy, so it counts how well the plan does on average.
PRIORS = {ASSAULT: 0.0, CLOSE: 0.0, WAIT: 0.04, COVER: 0.04, **dict.fromkeys(SHIFTS, 0.025), CARRY_ON: 0.04}
_PULL = 0.25  # towards a plan's place, for each cell
_PATIENCE = 200  # ticks of standoff that it waits for


class Plan(NamedTuple):
    name: str
    goal: Point | None = None  # of one of SHIFTS


def _opening(plan: str, goal: Point | None, fighter: Fighter) -> list[Tree]:
    """What a plan does until the firing starts."""
    doctrine, fire = fighter.doctrine, fighter.fire
    if plan == WAIT:
        return []
    if plan == COVER:
        return [lie_in_wait(fighter)]
    if plan == CLOSE:
        order = hunt(position=closing(doctrine, fighter.gun), every=doctrine.every, fire=fire, together=True)
    else:
        usual = skirmishing(doctrine._replace(nearness=0), fighter.gun, plan)
        position = Query(usual.candidates, *usual.terms, -_PULL * distance_to(GOAL), margin=usual.margin, name=plan)
        order = hold(position, goal=goal, every=doctrine.every, fire=fire, together=True)
    is_quiet = knows_enemy() & (friends_firing(doctrine.helps_within) <= 0) & (firepower() <= 0)
    return [when(is_quiet & (standoff() < _PATIENCE), order, every=doctrine.every)]


@functools.lru_cache(maxsize=256)
def _tree(plan: Plan, fighter: Fighter) -> Tree:
    patient = fighter._replace(
        doctrine=fighter.doctrine._replace(patience=_PATIENCE, press_after=_PATIENCE), has_goal=False
    )
    return named(plan.name, attack_with(patient, *_opening(*plan, patient)))


def tree_for(plan: Plan, unit: Unit) -> Tree:
    """Every plan but ASSAULT is an assault that waits longer for the enemy to come, with an opening of its own."""
    if plan.name == ASSAULT or (fighter := Fighter.of(unit)) is None:
        return stock.assault(unit)
    return _tree(plan, fighter)
