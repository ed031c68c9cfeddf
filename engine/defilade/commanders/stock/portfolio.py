"""The plans that `look_ahead` chooses between."""

import functools
from typing import Any, NamedTuple

from defilade.behaviours import Tree, Unit, hold, hunt, stock
from defilade.behaviours.stock.fighting import Fighter, kit_options
from defilade.behaviours.tree import named, priority
from defilade.grid.checks import Point
from defilade.tactics import (
    GOAL,
    Query,
    Term,
    cover_from,
    distance_to,
    drawn_fire,
    firepower,
    incoming_fire,
    layer,
    reachable,
    sight_of,
    walk_cost,
)

ASSAULT, CLOSE, WAIT, CARRY_ON = "assault", "close now", "wait in cover", "carry on"
# For the plans that take a position: cells towards the enemy, and to the right of that.
SHIFTS = {
    "step up": (6, 0),
    "go left": (4, -6),
    "go right": (4, 6),
    "fall back left": (-3, -6),
    "fall back right": (-3, 6),
}
# What is added to each plan's score: a short trial is noisy, so it counts how well the plan does on average.
PRIORS = {ASSAULT: 0.0, CLOSE: 0.0, WAIT: 0.04, **dict.fromkeys(SHIFTS, 0.025), CARRY_ON: 0.04}
_SAFE = -20 * layer("danger").rising(0, 0.5)
_EVERY = 3


class Plan(NamedTuple):
    name: str
    goal: Point | None = None  # of one of SHIFTS


def _skirmishing(name: str, own: float, drawn: float, incoming: float, lead: float, *terms: Term) -> Query:
    """Fire is counted in multiples of the unit's `own` firepower, against 1 for a shot."""
    fire = firepower(), -drawn / own * drawn_fire(lead), -incoming / own * incoming_fire(lead)
    ground = 0.3 * cover_from(), 0.35 * layer("cover"), -0.02 * walk_cost(), _SAFE
    return Query(reachable(3), *fire, *ground, *terms, margin=0.05, name=name)


@functools.lru_cache(maxsize=256)
def _position(plan: str, own: float) -> Query:
    if plan == CLOSE:
        terms = firepower().required(), firepower(), -0.1 / own * incoming_fire(), -0.35 * walk_cost(), _SAFE
        return Query(reachable(3), *terms, margin=0.05, name=plan)
    if plan == WAIT:
        return _skirmishing(plan, own, 0.9, 0.3, 6, -0.04 * distance_to(), 0.2 * sight_of())
    return _skirmishing(plan, own, 0.5, 0.2, 6, -0.25 * distance_to(GOAL))


def tree_for(plan: Plan, unit: Unit) -> Tree:
    """Under any plan a unit still throws its grenades, as an assault would."""
    if plan.name == ASSAULT or (fighter := Fighter.of(unit)) is None:
        return stock.assault(unit)
    position = _position(plan.name, fighter.gun.firepower)
    how: dict[str, Any] = {"every": _EVERY, "fire": fighter.fire}
    order = hunt(position=position, **how) if plan.name == CLOSE else hold(position, goal=plan.goal, **how)
    kit = kit_options(fighter)
    return named(plan.name, priority(*kit, order, every=2 * _EVERY) if kit else order)
