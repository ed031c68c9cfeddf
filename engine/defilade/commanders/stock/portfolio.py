"""The plans that `look_ahead` chooses between, besides the assault."""

import functools
from collections.abc import Callable

from defilade.behaviours import Tree, hold, hunt, wait
from defilade.behaviours.tree import named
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

ASSAULT = "assault"
# For the plans that go somewhere: cells towards the enemy, and to the right of that.
SHIFTS = {"shift left": (1, -6), "shift right": (1, 6), "step up": (4, 0), "fall back": (-6, 0)}
_SAFE = -20 * layer("danger").rising(0, 0.5)
_EVERY = 3


def _holding(name: str, own: float, drawn: float, incoming: float, lead: float, *terms: Term) -> Tree:
    """Fire is counted in multiples of the unit's `own` firepower, against 1 for a shot."""
    fire = firepower(), -drawn / own * drawn_fire(lead), -incoming / own * incoming_fire(lead)
    ground = 0.3 * cover_from(), 0.35 * layer("cover"), -0.02 * walk_cost(), _SAFE
    position = Query(reachable(3), *fire, *ground, *terms, margin=0.05, name=name)
    return named(name, hold(position, every=_EVERY, fire="deadliest"))


def _closing(name: str, own: float) -> Tree:
    terms = firepower().required(), firepower(), -0.1 / own * incoming_fire(), -0.35 * walk_cost(), _SAFE
    position = Query(reachable(3), *terms, margin=0.05, name=name)
    return named(name, hunt(position=position, every=_EVERY, fire="deadliest"))


def _shifting(name: str, own: float) -> Tree:
    return _holding("shift", own, 0.5, 0.2, 6, -0.25 * distance_to(GOAL))


_PLANS: dict[str, Callable[[str, float], Tree]] = {
    "wait in cover": lambda name, own: _holding(name, own, 0.9, 0.3, 6, -0.04 * distance_to(), 0.2 * sight_of()),
    "close now": _closing,
    "give ground": lambda name, own: _holding(name, own, 2, 1, 10, 0.15 * distance_to()),
    "stand still": lambda name, own: named(name, wait(fire="deadliest")),
    **dict.fromkeys(SHIFTS, _shifting),
}
PLANS = tuple(_PLANS)


@functools.lru_cache(maxsize=256)
def tree_of(plan: str, own: float) -> Tree:
    """For a unit of so much firepower. One of `SHIFTS` needs a goal."""
    return _PLANS[plan](plan, own)
