"""Bounding overwatch."""

import functools

from defilade.behaviours import Event, Tree, Unit, advance, behaviour, take
from defilade.behaviours.stock.assault import attack_with, fight_through
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.positions import SAFE
from defilade.behaviours.tree import fallback, named, sequence, take_turns
from defilade.tactics import GOAL, Query, cover_from, distance_to, ended, layer, progress_to, reachable, travel_cost

_ARRIVED = 4


def _next_cover(length: float) -> Query:
    """Friendly influence follows lines of fire, so where there is any, the covering half has a shot."""
    terms = progress_to(GOAL).at_least(1), progress_to(GOAL), 6 * cover_from(GOAL), -0.02 * travel_cost(), SAFE
    is_covered = layer("friendly", without_self=True).required()
    alone = Query(reachable(length), *terms, margin=0, name="bound with nobody to cover it")
    return Query(reachable(length), is_covered, *terms, margin=0, name="bound", otherwise=alone)


@functools.lru_cache(maxsize=64)
def _by_bounds(fighter: Fighter, length: float) -> Tree:
    ticks = 1.5 * length / max(fighter.speed, 0.01)
    # With no cell in reach that is nearer, only a path leads on. If that ends too, so does the bounding.
    onward = fallback(
        named("bounding", take(_next_cover(length), fire=fighter.fire, ticks=ticks)),
        sequence(advance(GOAL, fire=fighter.fire, ticks=ticks), ended(Event.TIMEOUT)),
    )
    return attack_with(fighter, approach=take_turns(sequence(distance_to(GOAL) > _ARRIVED, onward)))


@behaviour(needs_goal=True)
def overwatch(unit: Unit, bound: float = 5) -> Tree:
    """Assault; but until it meets the enemy, half the squad goes up to `bound` cells to cover while half watches."""
    fighter = Fighter.of(unit)
    return fight_through(True) if fighter is None else _by_bounds(fighter, bound)
