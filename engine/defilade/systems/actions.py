"""The orders that do one thing: use a weapon, face, and open a door."""

import math

from defilade.compiled import helper
from defilade.ecs.arms import NO_WEAPON, loaded_at, place_of, weapon_at
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import FACE, NOBODY, NONE, USE
from defilade.ecs.events import has_room
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.nearby import list_units_near
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import (
    State,
    can_stand,
    cell_of,
    contact_of,
    halt,
    has_cone,
    head_for,
    is_neutral,
    is_watched,
    nav_of,
    set_claim,
    side_of,
    team_of,
    team_sees,
)
from defilade.grid.angles import FULL_CIRCLE, cone_bits
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import in_view, view_from
from defilade.systems.destinations import place_in_range
from defilade.systems.doors import open_door
from defilade.systems.facing import heading_to, set_heading, set_post
from defilade.systems.targets import aimed_at
from defilade.systems.weapons import discharge, has_room_to_fire
from defilade.tactics.throws import best_victim

BESIDE = 2  # as a reach
_STEPS_BETWEEN_LOOKS = 3
_TIE_BREAK = 1e-9


@helper
def _neediest_friend(state: State, slot: int) -> int:
    """Of the hurt of its side that are within its sight's reach, itself too: the one with the least share left."""
    key = key_for(state.seed, POSITION, state.tick, state.identity[slot].serial)
    best, least = NOBODY, 1.0
    for index in range(list_units_near(state, cell_of(state, slot), math.sqrt(state.weapon[slot].view_reach))):
        other = state.nearby[index]
        if side_of(state, other) == side_of(state, slot):
            share = state.health[other].points / state.model.kinds[state.identity[other].kind].health
            rank = share + _TIE_BREAK * draw(key, state.identity[other].serial)
            if rank < least:
                best, least = other, rank
    return best


@helper
def natural_target(state: State, slot: int, name: int, nearest_enemy: int) -> int:
    """What TARGET means to `use`."""
    place = place_of(state, slot, name)
    if place != NO_WEAPON and weapon_at(state, slot, place).heal:
        return _neediest_friend(state, slot)
    victim = best_victim(state, slot, name)[0]
    return nearest_enemy if victim == NOBODY else victim


@helper
def _aim(state: State, slot: int) -> int:
    """The cell that its order is about, or NOWHERE if that is a unit that is lost or dead."""
    order, team = state.order[slot], team_of(state, slot)
    if order.quarry == NOBODY:
        return order.goal
    if is_watched(state, team, order.quarry):
        contact = contact_of(state, team, order.quarry)
        return contact.cell if contact.known else NOWHERE
    cell = cell_of(state, order.quarry)
    is_known = side_of(state, order.quarry) == side_of(state, slot) or team_sees(state, team, cell)
    return cell if is_known and state.health[order.quarry].alive else NOWHERE


@helper
def stay(state: State, slot: int) -> None:
    if state.claim[slot].cell != cell_of(state, slot):
        halt(state, slot)


@helper
def _close_in(state: State, slot: int, cell: int, least_reach: int, reach: int, needs_line: bool) -> int:
    """Bring a unit within these reaches of a cell. DONE once it is there, FAILED if it cannot be, and else 0."""
    order, here, lines = state.order[slot], cell_of(state, slot), state.work.lines
    x, y = point_of(here, state.grid)
    is_in_range = least_reach <= squared_distance(here, cell, state.grid) <= reach
    if is_in_range and (not needs_line or in_view(lines, view_from(lines, cell, reach), x, y)):
        stay(state, slot)
        return DONE
    if order.think_at <= state.tick:
        order.think_at = state.tick + _STEPS_BETWEEN_LOOKS * state.movement[slot].step_ticks
        place = place_in_range(state, slot, cell, least_reach, reach, needs_line)
        if place == NOWHERE or state.movement[slot].speed == 0:
            return FAILED
        set_claim(state, slot, place)
        head_for(state, slot, place)
    return 0


@helper
def _turn_to(state: State, slot: int, heading: int) -> int:
    state.vision[slot].wanted = heading
    return 0 if state.vision[slot].turn else FAILED


@helper
def _use(state: State, slot: int, cell: int) -> int:
    place = place_of(state, slot, state.order[slot].goal_reach)
    if place == NO_WEAPON or cell == NOWHERE:
        return FAILED
    weapon = weapon_at(state, slot, place)
    if not weapon.reach or (is_neutral(state, slot) and not (weapon.smoke or weapon.heal)):
        return FAILED
    quarry = state.order[slot].quarry
    if weapon.heal and quarry != NOBODY and is_watched(state, team_of(state, slot), quarry):
        return FAILED
    outcome = _close_in(state, slot, cell, weapon.least_reach, weapon.reach, not weapon.indirect)
    if has_cone(state, slot):
        vision, (x, y) = state.vision[slot], point_of(cell_of(state, slot), state.grid)
        target_x, target_y = point_of(cell, state.grid)
        vision.wanted = NONE
        if outcome == DONE and not cone_bits(vision.heading, vision.fov, target_x - x, target_y - y) & 1:
            return _turn_to(state, slot, heading_to(state, slot, cell))
    if outcome != DONE:
        return outcome
    if max(state.weapon[slot].ready_at, loaded_at(weapon)) > state.tick:
        return 0
    if not has_room_to_fire(state, weapon):
        return NEEDS_ROOM
    discharge(state, slot, weapon, cell)
    quarry = state.order[slot].quarry
    if weapon.fuse and quarry != NOBODY:  # so that friends who throw in this tick pick another
        contact = contact_of(state, team_of(state, slot), quarry)
        contact.aimed, contact.aimed_at = aimed_at(state, team_of(state, slot), quarry) + weapon.damage, state.tick
    return DONE


@helper
def _face(state: State, slot: int, cell: int) -> int:
    heading = state.order[slot].goal_reach - 1
    if heading == NONE and cell == NOWHERE:
        return FAILED
    heading = heading_to(state, slot, cell) if heading == NONE else heading % FULL_CIRCLE
    stay(state, slot)
    if heading != NONE:
        set_post(state, slot, heading)
        if has_cone(state, slot) and state.vision[slot].heading != heading:
            return _turn_to(state, slot, heading)
        set_heading(state, slot, heading)
    return DONE


@helper
def _open(state: State, slot: int, cell: int) -> int:
    nav = nav_of(state, slot)
    if cell == NOWHERE or not nav.grid.open[cell]:
        return FAILED
    if can_stand(state, nav, cell):
        return DONE
    outcome = _close_in(state, slot, cell, 1, BESIDE, False)
    if outcome != DONE:
        return outcome
    if not has_room(state, 1):
        return NEEDS_ROOM
    open_door(state, slot, cell)
    return 0


@helper
def act(state: State, slot: int) -> int:
    """Returns how the order has ended, or 0, or NEEDS_ROOM."""
    kind, cell = state.order[slot].kind, _aim(state, slot)
    return (
        _use(state, slot, cell)
        if kind == USE
        else _face(state, slot, cell)
        if kind == FACE
        else _open(state, slot, cell)
    )
