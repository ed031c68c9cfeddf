"""Bounding overwatch."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.assault import attack_with, fight_through, without_fighting
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import SAFE
from defilade.behaviours.tree import attempt, named, sequence, take_turns, wary
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.orders.advance import advance
from defilade.orders.positions import take
from defilade.orders.wait import wait
from defilade.tactics.generators import reachable
from defilade.tactics.measures.geometry import cover_from, distance_to
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.unit import ended
from defilade.tactics.measures.walking import progress_to, walk_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL

_ARRIVED = 4
_SLOWEST = 0.01
_WATCH = 10  # ticks that a half looks ahead after a bound, before the other moves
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


@functools.lru_cache(maxsize=64)
def _by_bounds(length: float, speed: float, slowest: float, is_alone: bool, fire: bool | Targeting) -> Tree:
    ticks = length / speed
    # Every squad of the team then makes the same way in the same time, even one that has no other half to wait for.
    watch = (length / slowest + _WATCH) * (1 + is_alone) - ticks
    return take_turns(
        sequence(
            distance_to(GOAL) > _ARRIVED,
            named("bounding", advance(GOAL, fire=fire, together=True, ticks=ticks)),
            ended(Event.TIMEOUT),
            attempt(take(_COVER_AT_HAND, fire=fire, ticks=ticks)),
            named("watching", wait(watch, fire=fire)),
        )
    )


@behaviour(needs_goal=True, per_type=True)
def overwatch(unit: Unit, bound: float = 3) -> Tree:
    """An assault by bounding overwatch: `unit` and half its squad move `bound` cells while the other half watches.

    On contact, the squad's plan takes over.
    """
    fighter, speed = Fighter.of(unit), max(unit.type.speed, _SLOWEST)
    slowest = min(kind.speed if kind.speed >= _SLOWEST else speed for kind in unit.team.types.values())
    bounds = _by_bounds(bound, speed, min(slowest, speed), unit.squad.size == 1, fighter is None or fighter.fire)
    if fighter is None:
        return without_fighting(unit) if unit.team.rivals else wary(sequence(attempt(bounds), fight_through(True)))
    return attack_with(fighter, approach=bounds)
