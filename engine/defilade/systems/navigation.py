"""Routes: IBP-B* queries with heat added to the cost, rationed by a count of cells expanded.

Each team has its own budget and two first-come queues, one for short trips and one for long, so no unit starves
and none waits for the other side. A search that overdraws the budget is paid off over the next ticks.
"""

from defilade.compiled import helper, window
from defilade.compiled.apart import load
from defilade.ecs.chance import mirror_of
from defilade.ecs.components import NOBODY
from defilade.ecs.orders import STEPS_AS_TOLD
from defilade.ecs.parts import OrderParts, RoutePart
from defilade.ecs.state import (
    State,
    can_claim,
    cell_of,
    cost_of,
    extent_of,
    halt,
    head_for,
    nav_of,
    occupant_of,
    set_claim,
    side_of,
    team_of,
    team_part,
)
from defilade.grid.frontier import descend
from defilade.grid.moves import NOWHERE, can_reach, squared_distance
from defilade.systems.caution import keep_out_of_danger
from defilade.systems.guides import find_leg, legs_ignore_heat, make_room_for_guides
from defilade.systems.routes import IDLE, PATIENCE, offer_route, reason_to_plan, scale_blockers, search_way
from defilade.systems.shared_fields import LARGE_SQUAD, SHORT_TRIP, field_for, make_room_for_fields, shares_way
from defilade.systems.system import System

_BLOCKED = 1024.0  # a power of two, so that it can be taken off again exactly
_MOST_FLOODED = 256 * 256  # cells of a map on which a field is cheap


def make_room_for_sharing(state: State, squad_size: int) -> None:
    """Large squads share fields or guides, by the size of the map."""
    if squad_size >= LARGE_SQUAD:
        (make_room_for_fields if state.cells <= _MOST_FLOODED else make_room_for_guides)(state)
        load(field_for if state.cells <= _MOST_FLOODED else find_leg)


@helper
def _ask(state: RoutePart, slot: int, reason: int) -> None:
    route = state.route[slot]
    if route.queued == IDLE:
        is_long = squared_distance(cell_of(state, slot), route.destination, state.grid) > SHORT_TRIP
        queue = state.queues[2 * team_of(state, slot) + is_long]
        if queue.first == NOBODY:
            queue.first = slot
        else:
            state.route[queue.last].next_in_queue = slot
        queue.last, route.next_in_queue = slot, NOBODY
    route.queued = max(route.queued, reason)


@helper
def _settle(state: OrderParts, slot: int) -> None:
    """A unit at rest claims its cell, or goes back to the one that it was nudged from."""
    if state.order[slot].traits & STEPS_AS_TOLD:
        return
    side, claim, movement = side_of(state, slot), state.claim[slot].cell, state.movement[slot]
    if claim == NOWHERE:
        if can_claim(state, slot, cell_of(state, slot)):
            set_claim(state, slot, cell_of(state, slot))
    elif state.tick - movement.moved_at > PATIENCE * movement.step_ticks:
        other = occupant_of(state, claim, extent_of(state, slot), slot)
        if other == NOBODY or (side_of(state, other) == side and state.route[other].destination == NOWHERE):
            head_for(state, slot, claim)


@helper
def _find_way(state: State, slot: int, reason: int) -> int:
    """Put a path in the search, and return its length."""
    work, search, here, movement = state.work, state.work.search, cell_of(state, slot), state.movement[slot]
    is_blocked, is_shared = movement.waited >= PATIENCE * movement.step_ticks, shares_way(state, slot)
    made = work.fields
    field = field_for(state, slot, search.backward) if is_shared and state.field_count and not is_blocked else NOWHERE
    if field != NOWHERE:
        grid, cost, labels = nav_of(state, slot).grid, cost_of(state, slot), team_part(state, state.field_labels, field)
        search.path[0], rest = here, window(search.path, 1, min(state.route_room, state.cells))
        count = 1 + descend(grid, labels, cost, here, True, mirror_of(state.seed, state.identity[slot].serial), rest)
        work.expanded += count // 4 + (search.backward.expanded if work.fields > made else 0)
        return count
    is_guided, cost = is_shared and state.guide_count != 0, cost_of(state, slot)
    ignores_heat = is_guided and legs_ignore_heat(state, slot)
    if is_blocked:
        scale_blockers(state, slot, _BLOCKED, ignores_heat)
    if is_guided:
        count = find_leg(state, slot, nav_of(state, slot).ground if ignores_heat else cost, reason)
    else:
        count, state.route[slot].steps_beyond = search_way(state, slot, cost, state.route[slot].destination), 0
    if is_blocked:
        scale_blockers(state, slot, 1 / _BLOCKED, ignores_heat)
    return count


@helper
def _plan(state: State, slot: int, reason: int) -> None:
    if not can_reach(nav_of(state, slot).grid, cell_of(state, slot), state.route[slot].destination):
        halt(state, slot)
    else:
        offer_route(state, slot, window(state.work.search.path, 0, _find_way(state, slot, reason)), reason)


@helper
def navigate(state: State) -> int:
    for slot in range(state.slot_count):
        route = state.route[slot]
        if route.destination == NOWHERE and state.health[slot].alive and state.claim[slot].cell != cell_of(state, slot):
            _settle(state, slot)
        if route.destination != NOWHERE and state.movement[slot].speed > 0:
            reason = reason_to_plan(state, slot)
            if reason != IDLE:
                _ask(state, slot, reason)
    for number in range(state.queue_count):
        queue = state.queues[number]
        budget = state.model.path_budget or 2000 + state.cells // 16 + 20 * state.teams[number >> 1].members
        queue.credit = min(queue.credit + budget, budget)
        while queue.credit > 0 and queue.first != NOBODY:
            slot = queue.first
            route = state.route[slot]
            queue.first, reason, route.queued = route.next_in_queue, route.queued, IDLE
            if route.destination != NOWHERE:
                before = state.work.expanded
                _plan(state, slot, reason)
                queue.credit -= state.work.expanded - before
    if state.threat_count:
        keep_out_of_danger(state)
    return 0


NAVIGATION = System(
    "navigation",
    navigate,
    reads="identity position health weapon contacts teams squads post occupant visible threats turrets danger",
    writes="order route steps movement claim claims claimed queues fields field_labels guides waypoints cost",
)
