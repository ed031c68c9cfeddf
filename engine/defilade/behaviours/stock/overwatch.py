"""Bounding overwatch."""

import functools

from defilade.behaviours import Event, Tree, Unit, advance, behaviour, take, wait
from defilade.behaviours.stock.assault import attack_with, fight_through
from defilade.behaviours.stock.fighting import Fighter, in_contact
from defilade.behaviours.stock.positions import SAFE, at_the_edge, exchange
from defilade.behaviours.tree import attempt, named, sequence, take_turns, when
from defilade.tactics import (
    GOAL,
    Query,
    cover_from,
    distance_to,
    ended,
    firepower,
    friends_firing,
    layer,
    progress_to,
    reachable,
    standoff,
    walk_cost,
)

_ARRIVED = 4
_WATCH = 10  # ticks that a half looks ahead after a bound, before the other moves
_PATIENCE_IN_COVER = 3  # times the usual
_FALLS_BACK = 10  # cells
# Friendly influence follows lines of fire, so where there is any, the covering half has a shot.
_SUPPORT = layer("friendly", without_self=True)
_COVER_AT_HAND = Query(
    reachable(2),
    cover_from(GOAL).required(),
    _SUPPORT.required(),
    _SUPPORT.rising(0, 8),
    0.2 * progress_to(GOAL),
    -0.3 * walk_cost(),
    SAFE,
    margin=0,
    name="end of a bound",
)


def _covered_line(fighter: Fighter) -> Query:
    doctrine = fighter.doctrine
    return Query(
        reachable(_FALLS_BACK),
        cover_from().required(),
        *exchange(doctrine, fighter.firepower, doctrine.drawn, doctrine.incoming, doctrine.lead),
        *at_the_edge(doctrine, fighter.range),
        0.5 * _SUPPORT.rising(0, 8),
        -0.03 * walk_cost(),
        SAFE,
        margin=0.15,
        name="covered line",
    )


@functools.lru_cache(maxsize=64)
def _by_bounds(fighter: Fighter, length: float, slowest: float, is_alone: bool) -> Tree:
    doctrine, fire, ticks = fighter.doctrine, fighter.fire, length / fighter.speed
    # Every squad of the team then makes the same way in the same time, even one that has no other half to wait for.
    watch = (length / slowest + _WATCH) * (1 + is_alone) - ticks
    bound = sequence(
        distance_to(GOAL) > _ARRIVED,
        named("bounding", advance(GOAL, fire=fire, together=True, ticks=ticks)),
        ended(Event.TIMEOUT),
        attempt(take(_COVER_AT_HAND, fire=fire, ticks=ticks)),
        named("watching", wait(watch, fire=fire)),
    )
    is_of_use = (firepower() > 0) | (friends_firing(doctrine.helps_within) <= 0)
    lies_in_wait = in_contact(fighter) & (standoff() < _PATIENCE_IN_COVER * doctrine.patience) & is_of_use
    # With no cover in reach this fails at once, which leaves it to plain fighting.
    to_cover = sequence(
        take(_covered_line(fighter), fire=fire, ticks=2 * doctrine.every), wait(doctrine.every, fire=fire)
    )
    return attack_with(fighter, named("covering", when(lies_in_wait, to_cover)), approach=take_turns(bound))


@behaviour(needs_goal=True)
def overwatch(unit: Unit, bound: float = 3) -> Tree:
    """Assault; but go by halves, `bound` cells at a time, and on contact fall back to cover and let the enemy come."""
    fighter = Fighter.of(unit)
    if fighter is None or not fighter.speed:
        return fight_through(True)
    slowest = min(kind.speed or fighter.speed for kind in unit.team.types.values())
    return _by_bounds(fighter, bound, slowest, unit.squad.size == 1)
