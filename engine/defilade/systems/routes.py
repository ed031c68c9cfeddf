"""When a route needs planning again, and whether a new path should replace it."""

from defilade.compiled import F64, I32, helper, inline
from defilade.ecs.columns import ADVANCE, NOBODY, UnitRow
from defilade.ecs.state import State, holds_seen_enemy, route_of, team_part
from defilade.grid.moves import DIAGONAL, Grid, point_of, squared_distance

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
def _heat_has_changed(state: State, row: int) -> bool:
    unit, route = state.units[row], route_of(state, row)
    cost = team_part(state, state.cost, unit.team)
    now = planned = 0.0
    for index in range(unit.route_index, min(unit.route_length, unit.route_index + _CHECK_AHEAD)):
        now += cost[route[index].cell]
        planned += route[index].cost / _SIXTEENTHS
    return abs(now - planned) > 2 + _CHANGE_THAT_MATTERS * planned


@helper
def _will_not_yield(state: State, team: int, cell: int) -> bool:
    other = int(state.occupant[cell])
    return other != NOBODY and (state.units[other].team != team or state.kinds[state.units[other].kind].speed == 0)


@inline
def _is_stuck(state: State, row: int, unit: UnitRow) -> bool:
    """Behind an enemy, or a friend who cannot move. Other friends are worth queueing for."""
    if unit.waited == 0 or unit.waited % (PATIENCE * state.kinds[unit.kind].step_ticks):
        return False
    return _will_not_yield(state, unit.team, route_of(state, row)[unit.route_index].cell)


@inline
def reason_to_plan(state: State, row: int) -> int:
    unit = state.units[row]
    minds_heat = state.teams[unit.team].heat_weight > 0
    has_news = state.terrain_changed_at == state.tick or (minds_heat and state.threats_changed_at == state.tick)
    if unit.route_index >= unit.route_length or has_news or _is_stuck(state, row, unit):
        return REPLAN
    if not minds_heat or (state.tick - unit.planned_at) % _CHECK_EVERY:
        return IDLE
    if unit.order == ADVANCE and unit.quarry == NOBODY and state.kinds[unit.kind].weapon_reach:
        return IDLE  # enemies ahead are what it came for: two armies that each went round the other would never meet
    # A route's own heat does not show that another way has cooled, so old routes are reviewed too.
    return REVIEW if state.tick - unit.planned_at >= _REVIEW_AFTER or _heat_has_changed(state, row) else IDLE


@helper
def scale_blockers(state: State, unit: UnitRow, factor: float) -> None:
    """Multiply the cost of the cells near a unit that it knows will not be cleared for it."""
    grid, cost = state.grid, team_part(state, state.cost, unit.team)
    x, y = point_of(unit.cell, grid)
    for near_y in range(max(y - _BLOCKED_WITHIN, 0), min(y + _BLOCKED_WITHIN + 1, grid.height)):
        for near_x in range(max(x - _BLOCKED_WITHIN, 0), min(x + _BLOCKED_WITHIN + 1, grid.width)):
            cell = near_y * grid.width + near_x
            if _will_not_yield(state, unit.team, cell):
                other = state.occupant[cell]
                is_beside = max(abs(near_x - x), abs(near_y - y)) == 1
                if is_beside or state.units[other].team == unit.team or holds_seen_enemy(state, unit.team, cell):
                    cost[cell] *= factor


@inline
def _step_cost(cost: F64, grid: Grid, cell: int, next_cell: int) -> float:
    return float(cost[next_cell] * (DIAGONAL if squared_distance(cell, next_cell, grid) > 1 else 1.0))


@helper
def _is_worth_changing(state: State, row: int, path: I32) -> bool:
    """Whether a unit should give up its route for a new path to the same place."""
    unit, route, grid = state.units[row], route_of(state, row), state.grid
    cost = team_part(state, state.cost, unit.team)
    old, cell = 0.0, unit.cell
    for index in range(unit.route_index, unit.route_length):
        old += _step_cost(cost, grid, cell, route[index].cell)
        cell = route[index].cell
    new = 0.0
    for index in range(1, len(path)):
        new += _step_cost(cost, grid, path[index - 1], path[index])
    # Of two guarded ways, the one out of sight fades and looks better. So a unit may not turn back for ever.
    ahead = route[min(unit.route_index + _TURN_SEEN_AT, unit.route_length) - 1].cell
    instead = path[min(_TURN_SEEN_AT, len(path) - 1)]
    turns_back = squared_distance(ahead, instead, grid) > 2 * squared_distance(ahead, unit.cell, grid)
    if new > _CLEARLY_BETTER * old or (turns_back and unit.reversals == _MOST_REVERSALS):
        return False
    unit.reversals += turns_back
    return True


@helper
def offer_route(state: State, row: int, path: I32, reason: int) -> None:
    """Give a unit a new path, unless this was only a review and its route is nearly as good."""
    unit, route = state.units[row], route_of(state, row)
    cost = team_part(state, state.cost, unit.team)
    is_whole = unit.route_index < unit.route_length and route[unit.route_length - 1].cell == unit.destination
    if reason != REVIEW or not is_whole or _is_worth_changing(state, row, path):
        unit.route_index, unit.route_length = 1, min(len(path), len(route))
        for index in range(unit.route_length):
            route[index].cell = path[index]
    for index in range(unit.route_index, unit.route_length):
        route[index].cost = int(min(cost[route[index].cell] * _SIXTEENTHS, 2.0**30))
    unit.planned_at = state.tick
