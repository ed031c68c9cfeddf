"""Staying put, and going places."""

import functools

from defilade import behaviours as orders
from defilade.behaviours import Event, Order, Tree, Unit, behaviour
from defilade.behaviours.tree import attempt, fallback, repeat, sequence
from defilade.tactics import GOAL, HOME, ended
from defilade.tactics.terms import Place, as_place

_STAND = sequence(orders.wait())


def until_there(order: Order) -> Tree:
    """Try an order again each time that the terrain changes, until it is done."""
    return repeat(fallback(order, orders.wait(until=Event.TERRAIN_CHANGED)), until=ended(Event.DONE))


@functools.lru_cache(maxsize=64)
def travel_to(place: Place) -> Tree:
    return until_there(orders.move(place))


@functools.lru_cache(maxsize=64)
def _round_of(places: tuple[Place, ...], pause: int) -> Tree:
    return repeat(sequence(*(sequence(attempt(orders.advance(place)), orders.wait(pause)) for place in places)))


@behaviour(per_type=True)
def stand(unit: Unit) -> Tree:
    """Stay and fire."""
    return _STAND


@behaviour(needs_goal=True)
def move(unit: Unit, to: tuple[int, int] | None = None) -> Tree:
    """Travel to the goal and gather there. If the way is shut, wait by it until it opens."""
    return travel_to(GOAL if to is None else as_place(to))


@behaviour
def patrol(unit: Unit, points: list[tuple[int, int]] | None = None, pause: int = 8) -> Tree:
    """Go round `points`, or between home and the goal, fighting what it meets and pausing at each."""
    return _round_of(tuple(map(as_place, points or ())) or (GOAL, HOME), max(pause, 1))
