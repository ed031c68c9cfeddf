"""When a route needs planning again, the search for it, and whether a new path should replace it."""

from defilade.compiled import F64, I32, helper, inline
from defilade.ecs.chance import mirror_of
from defilade.ecs.components import NOBODY
from defilade.ecs.orders import FIGHTS_ON_THE_WAY
from defilade.ecs.parts import CombatParts, KnowledgePart, NavigationParts, RoutePart, UnitPart
from defilade.ecs.planning import FLANKING
from defilade.ecs.state import (
    State,
    cell_of,
    cost_of,
    extent_of,
    has_step,
    holds_seen_stranger,
    is_foe,
    nav_of,
    next_cell_of,
    occupant_of,
    side_of,
    steps_of,
    team_of,
)
from defilade.grid.moves import cost_between, cost_of_path, point_of, squared_distance
from defilade.paths.policy import find_path

IDLE, REVIEW, REPLAN = range(3)  # why a unit is queued: a review keeps the old route unless the new is clearly better
PATIENCE = 3  # steps' time that a unit waits behind something that will not move, before it plans round it
_CHECK_EVERY = 8
_CHECK_AHEAD = 48
_CHANGE_THAT_MATTERS = 0.25
_CLEARLY_BETTER = 0.9
_TURN_SEEN_AT = 4
_MOST_REVERSALS = 3
_REVIEW_AFTER = 120
_SIXTEENTHS = 16
_BLOCKED_WITHIN = 3


@helper
def _heat_has_changed(state: NavigationParts, slot: int) -> bool:
    route, steps = state.route[slot], steps_of(state, slot)
    cost = cost_of(state, slot)
    now = planned = 0.0
    for index in range(route.index, min(route.length, route.index + _CHECK_AHEAD)):
        now += cost[steps[index].cell]
        planned += steps[index].cost / _SIXTEENTHS
    return abs(now - planned) > 2 + _CHANGE_THAT_MATTERS * planned


@helper
def _will_not_yield(state: UnitPart, slot: int, other: int) -> bool:
    if other in (NOBODY, slot):
        return False
    theirs = state.movement[other]
    can_swap = theirs.speed > 0 and theirs.nav == state.movement[slot].nav and not extent_of(state, other)
    return is_foe(state, team_of(state, slot), other) or not can_swap


@inline
def _is_stuck(state: RoutePart, slot: int) -> bool:
    """Behind an enemy, or a friend who may be unable to change places. Other friends are worth queueing for."""
    movement = state.movement[slot]
    if movement.waited == 0 or movement.waited % (PATIENCE * movement.step_ticks):
        return False
    cell = next_cell_of(state, slot)
    return _will_not_yield(state, slot, occupant_of(state, cell, extent_of(state, slot), slot))


@inline
def _minds_heat(state: UnitPart, slot: int) -> bool:
    return state.teams[team_of(state, slot)].heat_weight > 0


@inline
def seeks_enemies(state: CombatParts, slot: int) -> bool:
    """Enemies ahead are what it came for: two armies that each went round the other would never meet."""
    order = state.order[slot]
    return order.traits & FIGHTS_ON_THE_WAY != 0 and order.quarry == NOBODY and state.weapon[slot].reach != 0


@inline
def reason_to_plan(state: State, slot: int) -> int:
    route, team = state.route[slot], state.teams[team_of(state, slot)]
    if route.yields_until > state.tick:
        return IDLE
    has_news = route.stale or (team.threats_changed_at == state.tick and _minds_heat(state, slot))
    if not has_step(route) or has_news or _is_stuck(state, slot):
        return REPLAN
    if state.post[slot].role == FLANKING:  # its way was chosen with an eye to its friends' ways
        return IDLE
    if (state.tick - route.planned_at) % _CHECK_EVERY or not _minds_heat(state, slot) or seeks_enemies(state, slot):
        return IDLE
    # A route's own heat does not show that another way has cooled, so old routes are reviewed too.
    return REVIEW if state.tick - route.planned_at >= _REVIEW_AFTER or _heat_has_changed(state, slot) else IDLE


@helper
def scale_blockers(state: KnowledgePart, slot: int, factor: float, on_ground_too: bool) -> None:
    """Multiply the cost of the cells near a unit that it knows will not be cleared for it."""
    grid, cost, extent = state.grid, cost_of(state, slot), extent_of(state, slot)
    x, y = point_of(cell_of(state, slot), grid)
    for near_y in range(max(y - _BLOCKED_WITHIN, 0), min(y + _BLOCKED_WITHIN + 1, grid.height)):
        for near_x in range(max(x - _BLOCKED_WITHIN, 0), min(x + _BLOCKED_WITHIN + 1, grid.width)):
            cell = near_y * grid.width + near_x
            other = occupant_of(state, cell, extent, slot)
            if _will_not_yield(state, slot, other):
                is_beside = max(abs(near_x - x), abs(near_y - y)) == 1
                if (
                    is_beside
                    or side_of(state, other) == side_of(state, slot)
                    or holds_seen_stranger(state, team_of(state, slot), cell_of(state, other))
                ):
                    cost[cell] *= factor
                    nav_of(state, slot).ground[cell] *= factor if on_ground_too else 1.0


@helper
def search_way(state: UnitPart, slot: int, cost: F64, goal: int) -> int:
    """Put in the search a unit's cheapest path to a cell that it can reach, and return its length."""
    work, search, nav = state.work, state.work.search, nav_of(state, slot)
    search.goals[0] = search.aim = goal
    search.cheapest, mirror = nav.cheapest, mirror_of(state.seed, state.identity[slot].serial)
    count = find_path(search, nav.grid, cost, cell_of(state, slot), 1, mirror)
    work.searches += 1
    work.expanded += search.expanded + search.cells_passed // 2 + 1
    return count


@helper
def _is_worth_changing(state: NavigationParts, slot: int, path: I32) -> bool:
    """Whether a unit should give up its route for a new path to the same place."""
    route, steps, grid = state.route[slot], steps_of(state, slot), nav_of(state, slot).grid
    cost = cost_of(state, slot)
    old, cell = 0.0, cell_of(state, slot)
    for index in range(route.index, route.length):
        old += cost_between(grid, cost, cell, steps[index].cell)
        cell = steps[index].cell
    new = cost_of_path(grid, cost, path)
    # Of two guarded ways, the one out of sight fades and looks better. So a unit may not turn back for ever.
    ahead = steps[min(route.index + _TURN_SEEN_AT, route.length) - 1].cell
    instead = path[min(_TURN_SEEN_AT, len(path) - 1)]
    turns_back = squared_distance(ahead, instead, grid) > 2 * squared_distance(ahead, cell_of(state, slot), grid)
    if new > _CLEARLY_BETTER * old or (turns_back and route.reversals == _MOST_REVERSALS):
        return False
    route.reversals += turns_back
    return True


@helper
def offer_route(state: NavigationParts, slot: int, path: I32, reason: int) -> None:
    """Give a unit a new path, unless this was only a review and its route is nearly as good."""
    route, steps = state.route[slot], steps_of(state, slot)
    if route.yields_until > state.tick:
        return
    cost = cost_of(state, slot)
    is_whole = has_step(route) and steps[route.length - 1].cell == route.destination
    if reason != REVIEW or not is_whole or _is_worth_changing(state, slot, path):
        route.index, route.length = 1, min(len(path), len(steps))
        for index in range(route.length):
            steps[index].cell = path[index]
    for index in range(route.index, route.length):
        steps[index].cost = int(min(cost[steps[index].cell] * _SIXTEENTHS, 2.0**30))
    route.planned_at, route.stale = state.tick, False
