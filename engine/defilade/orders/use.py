"""Using a weapon once."""

import math
from typing import Unpack

from defilade.compiled import helper
from defilade.compiled.apart import apart
from defilade.ecs.arms import NO_WEAPON, is_pinned, loaded_at, place_of, weapon_at
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import NOBODY, NONE, WeaponRow
from defilade.ecs.events import USED
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.model import payload_of
from defilade.ecs.nearby import list_units_near
from defilade.ecs.parts import CombatParts
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import (
    State,
    cell_of,
    contact_of,
    extent_of,
    has_cone,
    is_neutral,
    is_watched,
    nav_of,
    side_of,
    team_of,
)
from defilade.errors import DefiladeError
from defilade.grid.angles import cone_bits
from defilade.grid.moves import NOWHERE, can_reach, point_of, squared_distance
from defilade.orders.order import TARGET, Goal, Limits, Order, Target, as_aim, make_order, required
from defilade.orders.registry import Given, OrderKind, Parameter
from defilade.systems.actions import aim_of, close_in, extent_of_aim, has_shot_from, turn_to
from defilade.systems.facing import heading_to
from defilade.systems.targets import aimed_at
from defilade.systems.weapons import discharge, has_room_to_fire
from defilade.tactics.candidates import AT_TARGET
from defilade.tactics.throws import best_victim

USE = OrderKind("use", Parameter("weapon", str, lambda vocabulary, name: vocabulary.weapon_number(name)))
_weapon_of = USE.reader("weapon")
_TIE_BREAK = 1e-9


def use(weapon: str, at: Goal | Target = TARGET, **limits: Unpack[Limits]) -> Order:
    """An order to use the weapon named `weapon` once: to throw a grenade or smoke, to heal, or to fire.

    `at` is a place or a unit. For a weapon that heals, TARGET is whoever has the least share of their health, of the
    unit and the friends within its sight range that it can get to. For a grenade it is the enemy in range where it
    would do most damage, or else the nearest. For smoke it is the nearest, and the order fails if a friend has just
    thrown some there.

    The unit goes to the nearest cell with a shot, turns, aims, waits for the weapon to be ready, and uses it. Then
    it is DONE. It is FAILED if the unit has no such weapon left, or can get no shot.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    if not isinstance(weapon, str) or not weapon:
        raise DefiladeError(f"use takes a weapon's name, not {weapon!r}")
    goal, target = as_aim(required(at, "at"))
    return make_order(USE, limits, goal=goal, target=target, arguments=(("weapon", str(weapon)),))


@helper
def _neediest_friend(state: CombatParts, slot: int, aid: WeaponRow) -> int:
    """Of the hurt of its side that are within its sight's reach, itself too: the one with the least share left.

    It passes over those whom it can neither walk to nor treat from where it is.
    """
    here, grid = cell_of(state, slot), nav_of(state, slot).grid
    key = key_for(state.seed, POSITION, state.tick, state.identity[slot].serial)
    best, least = NOBODY, 1.0
    for index in range(list_units_near(state, cell_of(state, slot), math.sqrt(state.weapon[slot].view_reach))):
        other = state.nearby[index]
        if side_of(state, other) == side_of(state, slot):
            share = state.health[other].points / state.model.kinds[state.identity[other].kind].health
            rank = share + _TIE_BREAK * draw(key, state.identity[other].serial)
            there, extent = cell_of(state, other), extent_of(state, other)
            if rank < least and (
                (state.movement[slot].speed > 0 and can_reach(grid, here, there))
                or has_shot_from(state, slot, here, there, extent, aid.least_reach, aid.reach, not aid.indirect)
            ):
                best, least = other, rank
    return best


@helper
def _is_on_its_way(state: CombatParts, slot: int, weapon: WeaponRow, cell: int) -> bool:
    """Whether a friend has just thrown the same thing, and it will cover a cell."""
    reach = payload_of(state.model, state.identity[slot].kind, weapon.name).reach
    for index in range(state.event_count - 1, -1, -1):
        event = state.events[index]
        if event.tick != state.tick:
            break
        is_same = event.kind == USED and event.weapon == weapon.name + 1
        is_there = is_same and squared_distance(event.cell, cell, state.grid) <= reach
        if is_there and side_of(state, event.slot) == side_of(state, slot):
            return True
    return False


@USE.start
def _start(state: CombatParts, slot: int, target: int) -> None:
    if target == AT_TARGET:
        _choose_quarry(state, slot)


@apart
def _choose_quarry(state: CombatParts, slot: int) -> None:
    """TARGET is the nearest enemy only if the weapon has no better use."""
    order = state.order[slot]
    place = place_of(state, slot, _weapon_of(order))
    if place == NO_WEAPON:
        return
    weapon = weapon_at(state, slot, place)
    if weapon.is_for_friends:
        order.quarry = _neediest_friend(state, slot, weapon)
    elif weapon.is_thrown and weapon.is_harmless:
        if order.quarry != NOBODY and _is_on_its_way(state, slot, weapon, aim_of(state, slot)):
            order.quarry = NOBODY
    else:
        victim = best_victim(state, slot, _weapon_of(order))[0]
        order.quarry = order.quarry if victim == NOBODY else victim


@USE.step
def _step(state: State, slot: int) -> int:
    return _close_and_use(state, slot)


@apart
def _close_and_use(state: State, slot: int) -> int:
    place, cell = place_of(state, slot, _weapon_of(state.order[slot])), aim_of(state, slot)
    if place == NO_WEAPON or cell == NOWHERE:
        return FAILED
    weapon = weapon_at(state, slot, place)
    if not weapon.reach or (is_neutral(state, slot) and not weapon.is_harmless):
        return FAILED
    quarry = state.order[slot].quarry
    if weapon.is_for_friends and quarry != NOBODY and is_watched(state, team_of(state, slot), quarry):
        return FAILED
    if weapon.is_for_friends and quarry != NOBODY:
        state.post[quarry].aid_cell, state.post[quarry].aid_at = cell_of(state, slot), state.tick
    outcome = close_in(state, slot, cell, weapon.least_reach, weapon.reach, not weapon.indirect)
    if has_cone(state, slot):
        vision, (x, y) = state.vision[slot], point_of(cell_of(state, slot), state.grid)
        target_x, target_y = point_of(cell, state.grid)
        vision.wanted = NONE
        if outcome == DONE and not cone_bits(vision.heading, vision.fov, target_x - x, target_y - y) & 1:
            return turn_to(state, slot, heading_to(state, slot, cell))
    if outcome != DONE:
        return outcome
    if max(state.weapon[slot].ready_at, loaded_at(weapon)) > state.tick or is_pinned(state, slot):
        return 0
    if weapon.aim and state.tick < max(state.order[slot].given_at, state.movement[slot].moved_at + 1) + weapon.aim:
        return 0
    if not has_room_to_fire(state, weapon):
        return NEEDS_ROOM
    discharge(state, slot, weapon, cell, extent_of_aim(state, slot))
    quarry = state.order[slot].quarry
    if (
        weapon.is_thrown and not weapon.is_harmless and quarry != NOBODY
    ):  # so that friends who throw in this tick pick another
        contact = contact_of(state, team_of(state, slot), quarry)
        contact.aimed, contact.aimed_at = aimed_at(state, team_of(state, slot), quarry) + weapon.damage, state.tick
    return DONE


@USE.words
def _words(given: Given) -> str:
    return f"use {given.vocabulary.weapons[given.argument('weapon')]} at {given.quarry or given.goal or 'nothing'}"
