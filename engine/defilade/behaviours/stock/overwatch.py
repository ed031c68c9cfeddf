"""Bounding overwatch."""

import functools

from defilade.behaviours import Event, Script, Unit, advance, attack, behaviour, hunt, take, wait
from defilade.tactics import GOAL, TARGET, Query, cover_from, distance_to, layer, reachable, spacing, travel_cost

_ARRIVED = 4


@functools.lru_cache(maxsize=64)
def _next_cover(length: float) -> Query:
    return Query(
        reachable(length),
        -distance_to(GOAL),
        3 * cover_from(GOAL),
        3 * cover_from(TARGET),
        spacing(2),
        -0.02 * travel_cost(),
        -40 * layer("danger").rising(0, 0.5),
        margin=0,
        name="bound",
    )


@behaviour(needs_goal=True)
def overwatch(unit: Unit, bound: float = 8) -> Script:
    """Half the squad dashes up to `bound` cells towards the goal while half covers it, in turns. Then hunt."""
    squad, goal, half = unit.squad, unit.goal or unit.home, unit.index % 2
    to_go: set[int] = squad.board.setdefault("to go", set())
    members: set[int] = squad.board.setdefault("bounding", set())
    members.add(unit.index)

    def end_turn() -> None:
        to_go.discard(unit.index)
        if not to_go:
            to_go.update({index for index in members if index % 2 != half} or members)
            squad.signal("bound")

    if not to_go or min(to_go) % 2 == half:
        to_go.add(unit.index)
    ticks, closest, is_walled_off = 1.5 * bound / max(unit.type.speed, 0.01), unit.distance_to(goal), False
    try:
        while unit.distance_to(goal) > _ARRIVED:
            while unit.index not in to_go:
                yield wait(until=Event.SIGNAL)
            enemy = unit.nearest_enemy
            if enemy and enemy.visible and unit.type.weapon and unit.distance_to(enemy) <= unit.type.weapon.range:
                yield attack(enemy, ticks=ticks)  # a dash past it would only offer it a flank
                end_turn()
                yield wait(1)
                continue
            if not is_walled_off:
                yield take(_next_cover(bound), fire=False, ticks=ticks)
            elif Event.TIMEOUT not in (yield advance(goal, ticks=ticks)):
                break
            # If no cell in reach is nearer, only a path leads on.
            is_walled_off = unit.distance_to(goal) > closest - 1
            closest = min(closest, unit.distance_to(goal))
            end_turn()
            yield wait(1)
    finally:
        members.discard(unit.index)
        if unit.index in to_go:
            end_turn()
    yield hunt()
