"""Wary units step out of known fires and blasts, and do not walk into them. Their orders stand meanwhile."""

import math

from defilade.compiled import helper, inline
from defilade.compiled.apart import apart
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import ABSENT, NOBODY, WARY
from defilade.ecs.orders import GOES_TO_GOAL, IDLE
from defilade.ecs.state import (
    State,
    cell_of,
    danger_to,
    extent_of,
    has_step,
    is_free_for,
    is_keeping_safe,
    next_cell_of,
    set_claim,
    side_of,
    team_of,
)
from defilade.grid.footprints import value_on
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.systems.yielding import look_further, stand_still, trace_detour

_WAITS_AT_MOST = 200  # ticks; a danger that will last longer is taken to be there for good
_LOOKS_EVERY = 4  # ticks
_REFUGE_WITHIN = 24.0  # steps
_OWN_WAY_OUT = 6 * 6  # the squared distance within which a safe destination will do as a refuge
_STEPS_TO_PASS = 6
_TIE_BREAK = 1e-7


@inline
def _can_dodge(state: State, slot: int) -> bool:
    movement = state.movement[slot]
    return movement.manner & WARY != 0 and movement.speed > 0 and state.health[slot].alive != 0


@inline
def _is_fleeing(state: State, slot: int) -> bool:
    return is_keeping_safe(state, slot) and has_step(state.route[slot])


@inline
def _holds_friend(state: State, slot: int, cell: int) -> bool:
    other = state.occupant[cell]
    return other not in (NOBODY, slot) and side_of(state, other) == side_of(state, slot)


@helper
def _is_dangerous(state: State, slot: int, cell: int) -> bool:
    return value_on(state.grid, danger_to(state, slot), cell, extent_of(state, slot)) > 0


@helper
def _will_pass(state: State, slot: int, cell: int) -> bool:
    """Whether a known danger that may reach a cell is soon to end."""
    for number in range(state.threat_count):
        threat = state.threats[number]
        is_known = threat.stage != ABSENT and threat.known_to >> team_of(state, slot) & 1 != 0
        if is_known and threat.damage > 0 and threat.ends_at - state.tick <= _WAITS_AT_MOST:
            furthest = threat.strength / threat.decay / 2 + extent_of(state, slot)  # as down a corridor
            if squared_distance(cell, threat.cell, state.grid) <= 2 * furthest * furthest:
                return True
    return False


@helper
def _flee(state: State, slot: int, stays_for: int) -> None:
    """To the nearest safe cell that is empty, if there is one."""
    frontier, best, least = state.context.walk, NOWHERE, math.inf
    key, limit = key_for(state.seed, POSITION, state.tick, state.identity[slot].serial), 0.0
    while least > limit and limit < _REFUGE_WITHIN:
        limit = look_further(state, slot, limit, _REFUGE_WITHIN)
        for index in range(1, frontier.seen_count):
            cell = frontier.seen[index]
            rank, is_friends = frontier.labels[cell] + _TIE_BREAK * draw(key, cell), _holds_friend(state, slot, cell)
            if rank < least and not (is_friends or _is_dangerous(state, slot, cell)) and is_free_for(state, slot, cell):
                best, least = cell, rank
    if best != NOWHERE:
        trace_detour(state, slot, best)
        state.route[slot].yields_until += stays_for
        state.movement[slot].yields_to = slot
        if state.order[slot].traits & IDLE:  # or it would go back
            set_claim(state, slot, best)


@inline
def _clear_way(state: State, slot: int) -> None:
    """A friend who stops at the edge would keep the rest inside."""
    cell = next_cell_of(state, slot)
    other = state.occupant[cell]
    if _holds_friend(state, slot, cell) and _can_dodge(state, other) and not _is_fleeing(state, other):
        _flee(state, other, _STEPS_TO_PASS * state.movement[slot].step_ticks)


@inline
def _leave(state: State, slot: int) -> None:
    here, goal = cell_of(state, slot), state.route[slot].destination
    is_passing = goal != NOWHERE and not _is_dangerous(state, slot, goal)
    if not is_passing or (squared_distance(here, goal, state.grid) > _OWN_WAY_OUT and _will_pass(state, slot, here)):
        _flee(state, slot, 0)


@inline
def _stop_short(state: State, slot: int, cell: int) -> None:
    """A lasting danger is crossed if the route has chosen to, but is never made for."""
    order, goal = state.order[slot], state.route[slot].destination
    if _will_pass(state, slot, cell):
        stand_still(state, slot, _LOOKS_EVERY)
    elif goal == NOWHERE or _is_dangerous(state, slot, goal):
        stand_still(state, slot, _LOOKS_EVERY)
        if order.traits & GOES_TO_GOAL and order.quarry == NOBODY:
            order.ends_at = state.tick
        if order.traits & IDLE:
            set_claim(state, slot, NOWHERE)


@apart
def keep_out_of_danger(state: State) -> None:
    """Call it once routes are planned."""
    for slot in range(state.slot_count):
        if not _can_dodge(state, slot):
            continue
        route, is_news = state.route[slot], state.teams[team_of(state, slot)].threats_changed_at == state.tick
        if _is_fleeing(state, slot) and not is_news:
            _clear_way(state, slot)
        elif _is_dangerous(state, slot, cell_of(state, slot)):
            if is_news or (state.tick + state.identity[slot].serial) % _LOOKS_EVERY == 0:
                _leave(state, slot)
        elif has_step(route) and _is_dangerous(state, slot, next_cell_of(state, slot)):
            _stop_short(state, slot, next_cell_of(state, slot))
