"""Defending a place."""

import functools

from defilade import behaviours as orders
from defilade.behaviours import Tree, Unit, behaviour
from defilade.behaviours.tree import attempt, sequence
from defilade.tactics import (
    GOAL,
    TARGET,
    Query,
    Term,
    cover_from,
    distance_to,
    layer,
    line_of_fire,
    ring,
    spacing,
    walk_cost,
)


def _near_goal(name: str, radius: float, *terms: Term) -> Query:
    safe = -20 * layer("danger").rising(0, 0.5)
    return Query(ring(GOAL, 0, radius), *terms, safe, 0.5 * spacing(2).rising(1, 2), -0.05 * walk_cost(), name=name)


@functools.lru_cache(maxsize=64)
def _dug_in(radius: float) -> Query:
    shielded, has_shot = 4 * cover_from(TARGET), 2 * line_of_fire(TARGET)
    return _near_goal("hold from cover", radius, shielded, has_shot, 3 * layer("cover"), -0.1 * distance_to(GOAL))


@functools.lru_cache(maxsize=64)
def _on_guard(radius: float) -> Query:
    return _near_goal("guard", radius, 6 * line_of_fire(TARGET), 2 * cover_from(TARGET), -0.4 * distance_to(GOAL))


@functools.lru_cache(maxsize=64)
def _defend(has_goal: bool, radius: float, position: Query, every: int) -> Tree:
    go_there = [attempt(orders.move(GOAL, within=radius))] if has_goal else []
    return sequence(*go_there, orders.hold(position, every=every))


@behaviour
def hold(unit: Unit, radius: float = 5) -> Tree:
    """Fight from the best cover within `radius` of the goal, or of home."""
    return _defend(unit.goal is not None, radius, _dug_in(radius), 20)


@behaviour
def guard(unit: Unit, radius: float = 6) -> Tree:
    """Stay by the goal, or home. Go up to `radius` from it for a shot at an intruder, then return."""
    return _defend(unit.goal is not None, radius, _on_guard(radius), 10)
