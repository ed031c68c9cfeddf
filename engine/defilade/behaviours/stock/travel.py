"""Staying put, and going places."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.support import Kit, cut_short, keeping_back, tending
from defilade.behaviours.tree import attempt, fallback, repeat, sequence, wary
from defilade.behaviours.views import Unit
from defilade.ecs.formations import Formation
from defilade.ecs.interrupts import Event
from defilade.orders.advance import advance as advance_order
from defilade.orders.march import march as march_order
from defilade.orders.move import move as move_order
from defilade.orders.order import Order
from defilade.orders.wait import wait as wait_order
from defilade.tactics.measures.unit import ended
from defilade.tactics.terms import GOAL, HOME, Place, as_place

_STAND = sequence(wait_order())
AWAIT_A_WAY = wait_order(60, until=Event.TERRAIN_CHANGED)  # not for ever, as a way may open out of sight


def _until_there(order: Order) -> Tree:
    """Try an order again and again, until it is done."""
    return fallback(order, repeat(sequence(AWAIT_A_WAY, attempt(order)), until=ended(Event.DONE)))


@functools.lru_cache(maxsize=64)
def travel_to(place: Place) -> Tree:
    return wary(_until_there(move_order(place)))


@functools.lru_cache(maxsize=64)
def _round_of(places: tuple[Place, ...], pause: int, kit: Kit) -> Tree:
    legs = (sequence(attempt(advance_order(place)), *tending(kit), wait_order(pause)) for place in places)
    return wary(cut_short(repeat(sequence(*legs)), *keeping_back(kit)))


@functools.lru_cache(maxsize=64)
def _by_way_of(places: tuple[Place, ...], formation: Formation, spacing: int) -> Tree:
    return wary(sequence(*(_until_there(march_order(place, formation, spacing)) for place in places)))


@behaviour(per_type=True)
def stand(unit: Unit) -> Tree:
    """A tree in which `unit` stays where it is, whatever the danger, and fires at any enemy in range."""
    return _STAND


@behaviour(needs_goal=True)
def move(unit: Unit, to: tuple[int, int] | None = None) -> Tree:
    """A tree in which `unit` travels to `to`, by default its goal. If the way is shut, it waits until it opens."""
    return travel_to(GOAL if to is None else as_place(to))


@behaviour(needs_goal=True)
def march(
    unit: Unit, formation: Formation = "column", spacing: int = 2, points: list[tuple[int, int]] | None = None
) -> Tree:
    """A tree in which `unit` travels to its goal in `formation` with its squad, and stands there in it.

    That is "column", "line" or "wedge", with `spacing` steps between neighbours. It first goes to each of `points`, and
    forms up there. If the way is shut, it waits by it until it opens.
    """
    return _by_way_of((*map(as_place, points or ()), GOAL), formation, spacing)


@behaviour
def patrol(unit: Unit, points: list[tuple[int, int]] | None = None, pause: int = 8) -> Tree:
    """A tree in which `unit` goes round `points`, fighting what it meets and waiting `pause` ticks at each.

    With no points, it goes back and forth between its goal and its home.
    """
    return _round_of(tuple(map(as_place, points or ())) or (GOAL, HOME), max(pause, 1), Kit.of(unit.type))
