"""The plans that `look_ahead` chooses between."""

import functools
from typing import NamedTuple

from defilade.behaviours import Tree, Unit, hold, hunt, stock
from defilade.behaviours.tree import named
from defilade.commanders.stock.strength import firepower_of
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

ASSAULT, CLOSE, WAIT, GIVE_GROUND = "assault", "close now", "wait in cover", "give ground"
# For the plans that take a position: cells towards the enemy, and to the right of that.
SHIFTS = {"step up": (4, 0), "shift left": (1, -6), "shift right": (1, 6)}
# What is added to each plan's score. Every enemy in a forecast has its weapon ready, so attacks do better than there.
PORTFOLIO = {
    ASSAULT: 0.01, CLOSE: 0.035, "step up": 0.025, "shift left": 0.0, "shift right": 0.0, WAIT: 0.0, GIVE_GROUND: -0.01,
}  # fmt: skip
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
    if plan == GIVE_GROUND:
        return _skirmishing(plan, own, 2, 1, 10, 0.15 * distance_to())
    return _skirmishing(plan, own, 0.5, 0.2, 6, -0.25 * distance_to(GOAL))


def tree_for(plan: Plan, unit: Unit) -> Tree:
    if plan.name == ASSAULT:
        return stock.assault(unit)
    position = _position(plan.name, firepower_of(unit.type))
    if plan.name == CLOSE:
        return named(plan.name, hunt(position=position, every=_EVERY, fire="deadliest"))
    return named(plan.name, hold(position, goal=plan.goal, every=_EVERY, fire="deadliest"))
