"""Bounding overwatch."""

import functools

from defilade.behaviours import Event, Tree, Unit, advance, attack, behaviour, hunt, take
from defilade.behaviours.tree import attempt, branch, fallback, named, sequence, take_turns
from defilade.tactics import (
    GOAL,
    TARGET,
    Query,
    cover_from,
    distance_to,
    ended,
    layer,
    progress_to,
    range_to,
    reachable,
    spacing,
    target_in_view,
    travel_cost,
)

_ARRIVED = 4


def _next_cover(length: float) -> Query:
    return Query(
        reachable(length),
        progress_to(GOAL).at_least(1),
        progress_to(GOAL),
        3 * cover_from(GOAL),
        3 * cover_from(TARGET),
        spacing(2),
        -0.02 * travel_cost(),
        -40 * layer("danger").rising(0, 0.5),
        margin=0,
        name="bound",
    )


@functools.lru_cache(maxsize=64)
def _by_bounds(length: float, ticks: float, is_armed: bool) -> Tree:
    # With no cell in reach that is nearer, only a path leads on. If that ends too, so does the bounding.
    onward = fallback(
        named("bounding", take(_next_cover(length), fire=False, ticks=ticks)),
        sequence(advance(GOAL, ticks=ticks), ended(Event.TIMEOUT)),
    )
    if is_armed:  # a dash past an enemy would only offer it a flank
        onward = branch(target_in_view() & (range_to(TARGET) <= 1), attempt(attack(TARGET, ticks=ticks)), onward)
    return sequence(attempt(take_turns(sequence(distance_to(GOAL) > _ARRIVED, onward))), hunt())


@behaviour(needs_goal=True)
def overwatch(unit: Unit, bound: float = 8) -> Tree:
    """Half the squad dashes up to `bound` cells towards the goal while half covers it, in turns. Then hunt."""
    return _by_bounds(bound, 1.5 * bound / max(unit.type.speed, 0.01), unit.type.main_weapon is not None)
