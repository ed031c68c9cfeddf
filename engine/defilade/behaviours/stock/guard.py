"""Defending a place."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import SAFE, Kit, cut_short, kit_options
from defilade.behaviours.tree import attempt, priority, sequence, wary, when
from defilade.behaviours.views import Unit
from defilade.orders.move import move as move_order
from defilade.orders.order import Order
from defilade.orders.positions import hold as hold_order
from defilade.tactics.generators import ring
from defilade.tactics.measures.exchange import drawn_fire, firepower, incoming_fire
from defilade.tactics.measures.geometry import cover_from, distance_to, elevation
from defilade.tactics.measures.influence import spacing
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.sight import line_of_fire
from defilade.tactics.measures.unit import knows_enemy
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL, Term

_LEAD = 4.8  # ticks of an enemy's walk


def _near_goal(name: str, radius: float, *terms: Term, margin: float = 0.5) -> Query:
    return Query(ring(GOAL, 0, radius), *terms, SAFE, margin=margin, name=name)


def _go_and_hold(has_goal: bool, radius: float, hold: Tree | Order) -> Tree:
    return wary(sequence(*[attempt(move_order(GOAL, within=radius))] * has_goal, hold))


@functools.lru_cache(maxsize=64)
def _dug_in(fighter: Fighter | None, kit: Kit, has_goal: bool, radius: float) -> Tree:
    waiting = (
        3 * layer("cover"),
        0.5 * elevation(),
        0.5 * spacing(2).rising(1, 2),
        -0.1 * distance_to(GOAL),
        -0.05 * walk_cost(),
    )
    if fighter is None:
        hiding = _near_goal("take cover", radius, *waiting, 4 * cover_from(), -4 * incoming_fire().rising(0, 1))
        return _go_and_hold(has_goal, radius, cut_short(sequence(hold_order(hiding)), *kit_options(kit.aid)))
    fight = _near_goal(
        "hold from cover",
        radius,
        firepower(),
        -1.6 / fighter.firepower * drawn_fire(_LEAD),
        -0.2 / fighter.firepower * incoming_fire(_LEAD),
        0.6 * cover_from(),
        0.3 * line_of_fire(),
        -0.01 * distance_to(GOAL),
        -0.06 * walk_cost(),
        margin=0.1,
    )
    choices = priority(
        *kit_options(kit, fighter.fire),
        when(knows_enemy(), hold_order(fight, every=4, fire=fighter.fire)),
        hold_order(_near_goal("wait in cover", radius, *waiting), fire=fighter.fire),
    )
    return _go_and_hold(has_goal, radius, choices)


@functools.lru_cache(maxsize=64)
def _on_guard(kit: Kit, has_goal: bool, radius: float) -> Tree:
    terms = 6 * line_of_fire(), 2 * cover_from(), -2 * incoming_fire().rising(0, 0.01), -0.4 * distance_to(GOAL)
    position = _near_goal("guard", radius, *terms, 0.5 * spacing(2).rising(1, 2), -0.05 * walk_cost())
    return _go_and_hold(has_goal, radius, cut_short(sequence(hold_order(position, every=10)), *kit_options(kit.aid)))


@behaviour(per_type=True)
def hold(unit: Unit, radius: float = 5) -> Tree:
    """A tree in which `unit` fights from the best cover within `radius` cells of its goal, or else of its home.

    It hides from fire that it cannot return.
    """
    return _dug_in(Fighter.of(unit), Kit.of(unit.type), unit.goal is not None, radius)


@behaviour(per_type=True)
def guard(unit: Unit, radius: float = 6) -> Tree:
    """A tree in which `unit` stays by its goal, or home. It goes up to `radius` cells for a shot, and then returns."""
    return _on_guard(Kit.of(unit.type), unit.goal is not None, radius)
