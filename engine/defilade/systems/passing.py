"""Getting past where units cannot change places: wide units, and the far end of a link.

Only a battle with such units or with links compiles this. It runs before each round of movement's bids.
"""

import math

from defilade.compiled import helper, inline
from defilade.compiled.apart import apart
from defilade.ecs.chance import RIGHT_OF_WAY, draw, key_for
from defilade.ecs.components import NEVER, NOBODY
from defilade.ecs.parts import OrderParts, RoutePart, TacticalParts, UnitPart
from defilade.ecs.state import (
    State,
    can_stand,
    cell_of,
    extent_of,
    has_step,
    is_foe,
    nav_of,
    next_cell_of,
    occupant_of,
    set_occupant,
    side_of,
    steps_of,
    team_of,
)
from defilade.grid.footprints import square_at, squared_gap
from defilade.grid.frontier import flood, restart, seed
from defilade.grid.moves import NOWHERE, is_move
from defilade.systems.routes import PATIENCE
from defilade.systems.steps import ready_step, take_step, wait_to_step
from defilade.systems.yielding import look_further, trace_detour

_STEPS_CLEARED = 24  # of a unit's route, that a friend who gives way gets off
_REFUGE_WITHIN = 32.0  # a walk's cost
_STAYS_CLEAR_FOR = 3  # of the passer's steps, beyond those that it needs to come level
_TIE_BREAK = 1e-3


@inline
def _has_room(state: TacticalParts, slot: int, cell: int) -> bool:
    is_empty = occupant_of(state, cell, extent_of(state, slot), slot) == NOBODY
    return is_empty and can_stand(nav_of(state, slot), cell)


@inline
def _has_waited(state: UnitPart, slot: int, steps: int) -> bool:
    return state.movement[slot].waited >= steps * state.movement[slot].step_ticks


@helper
def _move(state: RoutePart, slot: int, cell: int) -> None:
    set_occupant(state, slot, NOBODY)
    take_step(state, slot, cell, state.intents[slot].price)
    set_occupant(state, slot, slot)


@helper
def _landing(state: State, slot: int, end: int) -> int:
    """The nearest place with room to the far end of a link, or NOWHERE. So one unit cannot hold a stair for ever."""
    nav, frontier, limit = nav_of(state, slot), state.context.walk, 1.5 * (state.model.widest + 1)
    restart(frontier, False, 0)
    seed(frontier, end, 0.0)
    limit *= nav.ground[end]
    flood(frontier, nav.grid, nav.ground, 1.0, limit)
    best, least, key = NOWHERE, limit, key_for(state.seed, RIGHT_OF_WAY, state.tick, state.identity[slot].serial)
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        rank = frontier.labels[cell] + _TIE_BREAK * draw(key, cell)
        is_there = nav.grid.regions[cell] == nav.grid.regions[end] and cell != cell_of(state, slot)
        if rank < least and is_there and _has_room(state, slot, cell):
            best, least = cell, rank
    return best


@helper
def _steps_to_meet(state: RoutePart, passer: int, cell: int, extent: int) -> int:
    """How many steps until a unit's route first covers some of a square, or NEVER."""
    route, steps = state.route[passer], steps_of(state, passer)
    for index in range(route.index, min(route.length, route.index + _STEPS_CLEARED)):
        if squared_gap(state.grid, steps[index].cell, extent_of(state, passer), cell, extent) == 0:
            return index - route.index
    return NEVER


@helper
def _set_cost(state: TacticalParts, slot: int, passer: int, factor: float) -> None:
    """Multiply the cost, to a unit, of each place where it would overlap another."""
    nav, (left, top, right, bottom) = (
        nav_of(state, slot),
        square_at(state.grid, cell_of(state, passer), extent_of(state, passer)),
    )
    for y in range(max(top - nav.extent, 0), bottom):
        for x in range(max(left - nav.extent, 0), right):
            nav.ground[y * nav.grid.width + x] *= factor


@helper
def _refuge(state: State, slot: int, passer: int) -> int:
    """The nearest empty place off the passer's route; failing that, the one furthest along it. NOWHERE for none."""
    nav, frontier, best, least = nav_of(state, slot), state.context.walk, NOWHERE, math.inf
    key, limit = key_for(state.seed, RIGHT_OF_WAY, state.tick, state.identity[slot].serial), 0.0
    while least > limit and limit < _REFUGE_WITHIN:
        limit = look_further(state, slot, limit, _REFUGE_WITHIN)
        for index in range(1, frontier.seen_count):
            cell = frontier.seen[index]
            if frontier.labels[cell] <= limit and _has_room(state, slot, cell):
                steps = _steps_to_meet(state, passer, cell, nav.extent)
                rank = frontier.labels[cell] if steps == NEVER else 2 * _REFUGE_WITHIN + _STEPS_CLEARED - steps
                rank += _TIE_BREAK * draw(key, cell)
                if rank < least:
                    best, least = cell, rank
    return best


@helper
def _give_way(state: State, slot: int, passer: int) -> bool:
    """Send a unit out of another's way, to wait there until that one has had time to pass. False if it cannot go."""
    _set_cost(state, slot, passer, 2.0**20)  # a power of two, so that it can be taken off again exactly
    route, cell = state.route[slot], _refuge(state, slot, passer)
    count = 0 if cell == NOWHERE else trace_detour(state, slot, cell)
    _set_cost(state, slot, passer, 2.0**-20)
    if count:
        passing = (count + extent_of(state, passer) + _STAYS_CLEAR_FOR) * state.movement[passer].step_ticks
        route.yields_until, state.movement[slot].yields_to = min(route.yields_until - 1 + passing, NEVER), passer
    return count > 0


@inline
def _passer_for(state: RoutePart, slot: int) -> int:
    """The unit that it is giving way to, or else itself."""
    other = state.movement[slot].yields_to
    return other if state.route[slot].yields_until > state.tick and state.health[other].alive else slot


@inline
def _outranks(state: UnitPart, slot: int, other: int) -> bool:
    """The wider has right of way, and then the older."""
    mine, theirs = extent_of(state, slot), extent_of(state, other)
    return mine > theirs or (mine == theirs and state.identity[slot].serial < state.identity[other].serial)


@helper
def _must_yield(state: OrderParts, slot: int, asker: int, passer: int) -> bool:
    """Whether a unit must get out of the way of another, who is the passer or is giving way to it."""
    if slot == passer or is_foe(state, team_of(state, passer), slot) or state.movement[slot].speed == 0:
        return False
    if not has_step(state.route[slot]):  # one that is in a fight is disturbed last
        patience = (state.weapon[slot].target != NOBODY) + (extent_of(state, slot) > extent_of(state, passer))
        return _has_waited(state, asker, 2 * PATIENCE * patience)
    gap = squared_gap(
        state.grid, next_cell_of(state, slot), extent_of(state, slot), cell_of(state, asker), extent_of(state, asker)
    )
    if _passer_for(state, slot) == passer:
        return _has_waited(state, slot, PATIENCE)
    # One that is going the same way is worth queueing behind for a time.
    is_stuck = state.movement[slot].waited > 0 and (gap == 0 or asker != passer or _has_waited(state, slot, PATIENCE))
    return is_stuck and _outranks(state, passer, _passer_for(state, slot))


@helper
def _is_at_goal(state: OrderParts, slot: int, other: int) -> bool:
    """Whether a friend has settled on or round the goal that a unit is making for."""
    goal, there, claim = state.route[slot].destination, cell_of(state, other), state.claim[other]
    if goal == NOWHERE or state.claim[slot].cell != NOWHERE or claim.cell != there:
        return False
    is_on_it = squared_gap(state.grid, goal, extent_of(state, slot), there, extent_of(state, other)) == 0
    return (is_on_it or claim.gathers_at == goal) and side_of(state, other) == side_of(state, slot)


@helper
def _clear_way(state: State, slot: int, cell: int) -> None:
    """Deal with those who keep a unit from its next step. One that is giving way passes the request on."""
    (left, top, right, bottom), passer = square_at(state.grid, cell, extent_of(state, slot)), _passer_for(state, slot)
    for y in range(top, bottom):
        for part in range(y * state.grid.width + left, y * state.grid.width + right):
            other = int(state.occupant[part])
            if other in (NOBODY, slot) or not (extent_of(state, passer) or extent_of(state, other) or passer != slot):
                continue
            if passer == slot and not state.order[slot].crowded and _is_at_goal(state, slot, other):
                state.order[slot].crowded = True
            elif _must_yield(state, other, slot, passer) and not _give_way(state, other, passer):
                if slot == passer and has_step(state.route[other]) and _has_waited(state, slot, PATIENCE):
                    _give_way(state, slot, other)  # as that one is cornered
                return


@inline
def _is_held_at_link(state: RoutePart, slot: int) -> bool:
    grid, route = nav_of(state, slot).grid, state.route[slot]
    if not (grid.links.count and has_step(route) and _has_waited(state, slot, PATIENCE)):
        return False
    return not is_move(grid, cell_of(state, slot), next_cell_of(state, slot))


@helper
def _try_step(state: State, slot: int) -> None:
    is_held = _is_held_at_link(state, slot)
    cell = ready_step(state, slot)
    if cell == NOWHERE:
        return
    place = cell if _has_room(state, slot, cell) else _landing(state, slot, cell) if is_held else NOWHERE
    if place != NOWHERE:
        _move(state, slot, place)
        return
    wait_to_step(state, slot)
    _clear_way(state, slot, cell)


@helper
def _would_cut_in(state: OrderParts, slot: int, wide_count: int, count: int) -> int:
    """A wide friend that is waiting for the cell that a unit is about to enter, or NOBODY."""
    for index in range(count - wide_count, count):
        other = state.listing[index]
        if (
            state.movement[other].waited
            and has_step(state.route[other])
            and not is_foe(state, team_of(state, slot), other)
        ):
            wanted, extent = next_cell_of(state, other), extent_of(state, other)
            is_outside = squared_gap(state.grid, wanted, extent, cell_of(state, slot), 0) > 0
            if is_outside and squared_gap(state.grid, wanted, extent, next_cell_of(state, slot), 0) == 0:
                return int(other)
    return NOBODY


@apart
def make_way(state: State, count: int) -> int:
    """See to those of the first `count` in `listing` that cannot just bid. Returns how many are left, at its front."""
    movers, left = state.listing, count
    for index in range(count - 1, -1, -1):
        if extent_of(state, movers[index]):
            left -= 1
            movers[index], movers[left] = movers[left], movers[index]
    wide_count, waiting = count - left, 0
    first = int(wide_count * draw(key_for(state.seed, RIGHT_OF_WAY, state.tick, -1), 0))
    for turn in range(wide_count):
        _try_step(state, movers[left + (first + turn) % wide_count])
    for index in range(count - 1, left - 1, -1):  # those that must wait go last, to be looked through
        if state.movement[movers[index]].waited:
            waiting += 1
            movers[index], movers[count - waiting] = movers[count - waiting], movers[index]
    for index in range(left - 1, -1, -1):
        slot = movers[index]
        if not has_step(state.route[slot]):
            continue
        friend = _would_cut_in(state, slot, waiting, count) if state.route[slot].yields_until <= state.tick else NOBODY
        if friend != NOBODY and not _has_waited(state, friend, 4 * PATIENCE):
            _give_way(state, slot, friend)
        elif _is_held_at_link(state, slot):
            _try_step(state, slot)
            left -= 1
            movers[index], movers[left] = movers[left], movers[index]
        elif state.movement[slot].waited:
            _clear_way(state, slot, next_cell_of(state, slot))
    return left
