"""Routes: IBP-B* queries with heat added to the cost, rationed by a count of cells expanded.

Each team has its own budget and two first-come queues, one for short trips and one for long, so no unit starves
and none waits for the other side. A search that overdraws the budget is paid off over the next ticks. A large
squad with one distant goal shares one backward front, run to its end, in place of a search each.
"""

import math

import numpy as np

from defilade.compiled import F64, I32, Record, Struct, Table, helper, inline, kernel, window
from defilade.ecs.chance import mirror_of
from defilade.ecs.columns import ADVANCE, HUNT, NOBODY, STEERED, UnitRow
from defilade.ecs.state import State, claimant, head_for, holds_seen_enemy, route_of, set_claim, team_part
from defilade.grid.front import descend, flood, restart, seed
from defilade.grid.moves import DIAGONAL, NOWHERE, Grid, point_of, squared_distance
from defilade.paths.ibp import Search, find_path
from defilade.systems.compiled import CompiledSystem

IDLE, REVIEW, REPLAN = range(3)  # why a unit is queued: a review keeps the old route unless the new is clearly better
PATIENCE = 3  # steps' time that a unit waits behind something that will not move, before it plans round it
_SHORT_TRIP = 12 * 12
_CHECK_EVERY = 8
_CHECK_AHEAD = 48
_CHANGE_THAT_MATTERS = 0.25
_CLEARLY_BETTER = 0.9
_TURN_SEEN_AT = 4
_MOST_REVERSALS = 3
_REVIEW_AFTER = 120
_SIXTEENTHS = 16
_BLOCKED = 1024.0
_BLOCKED_WITHIN = 3
_CROWD = 32
_FIELD_LIFE = 60
_FIELD_KEPT = 8
_MOST_FIELD_CELLS = 2**23


class _Queue(Record):
    first: int
    last: int
    credit: int
    budget: int


class _Field(Record):
    goal: int
    made_at: int
    used_at: int


class Navigator(Struct):
    state: State
    search: Search
    queues: Table[_Queue]
    fields: Table[_Field]
    fields_a_team: int
    field_labels: F64
    searches: int
    fields_made: int
    expanded: int

    def __init__(self, state: State) -> None:
        self.state = state
        self.search = Search(state.cells)
        self.queues = _Queue.table(2 * len(state.teams))
        self.queues["first"] = NOBODY
        budgets = 2000 + state.cells // 16 + 20 * state.teams["size"]
        self.queues["budget"] = state.rules.path_budget or np.repeat(budgets, 2)
        has_crowds = (state.units["crowd"] >= _CROWD).any()
        self.fields_a_team = min(max(_MOST_FIELD_CELLS // (state.cells * len(state.teams)), 1), 32) if has_crowds else 0
        self.fields = _Field.table(len(state.teams) * self.fields_a_team)
        self.fields["goal"], self.fields["used_at"] = NOWHERE, -_FIELD_KEPT
        self.field_labels = np.zeros(len(self.fields) * state.cells)


@helper
def _ask(navigator: Navigator, row: int, reason: int) -> None:
    state = navigator.state
    unit = state.units[row]
    if unit.queued == IDLE:
        is_long = squared_distance(unit.cell, unit.destination, state.grid) > _SHORT_TRIP
        queue = navigator.queues[2 * unit.team + is_long]
        if queue.first == NOBODY:
            queue.first = row
        else:
            state.units[queue.last].next_in_queue = row
        queue.last, unit.next_in_queue = row, NOBODY
    unit.queued = max(unit.queued, reason)


@helper
def _heat_has_changed(state: State, row: int) -> bool:
    unit, route = state.units[row], route_of(state, row)
    cost = team_part(state, state.cost, unit.team)
    now = planned = 0.0
    for index in range(unit.route_index, min(unit.route_length, unit.route_index + _CHECK_AHEAD)):
        now += cost[route[index].cell]
        planned += route[index].cost / _SIXTEENTHS
    return abs(now - planned) > 2 + _CHANGE_THAT_MATTERS * planned


@inline
def _is_stuck(state: State, row: int, unit: UnitRow) -> bool:
    """Behind an enemy, or a friend who cannot move. Other friends are worth queueing for."""
    if unit.waited == 0 or unit.waited % (PATIENCE * state.kinds[unit.kind].step_ticks):
        return False
    return _will_not_yield(state, unit.team, route_of(state, row)[unit.route_index].cell)


@helper
def _will_not_yield(state: State, team: int, cell: int) -> bool:
    other = int(state.occupant[cell])
    return other != NOBODY and (state.units[other].team != team or state.kinds[state.units[other].kind].speed == 0)


@helper
def _settle(state: State, row: int) -> None:
    """A unit at rest claims its cell, or goes back to the one that it was nudged from."""
    unit = state.units[row]
    if unit.claim == NOWHERE:
        if claimant(state, unit.team, unit.cell) == NOBODY:
            set_claim(state, row, unit.cell)
    elif state.tick - unit.moved_at > PATIENCE * state.kinds[unit.kind].step_ticks:
        other = state.occupant[unit.claim]
        if other == NOBODY or (state.units[other].team == unit.team and state.units[other].destination == NOWHERE):
            head_for(unit, unit.claim)


@helper
def _check_route(navigator: Navigator, row: int) -> None:
    state = navigator.state
    unit = state.units[row]
    minds_heat = state.teams[unit.team].heat_weight > 0
    if (
        unit.route_index >= unit.route_length
        or state.terrain_changed_at == state.tick
        or _is_stuck(state, row, unit)
        or (minds_heat and state.threats_changed_at == state.tick)
    ):
        _ask(navigator, row, REPLAN)
    elif unit.order == ADVANCE and unit.quarry == NOBODY:
        return  # enemies ahead are what it came for: two armies that each went round the other would never meet
    elif minds_heat and (state.tick - unit.planned_at) % _CHECK_EVERY == 0:
        # A route's own heat does not show that another way has cooled, so old routes are reviewed too.
        is_old = state.tick - unit.planned_at >= _REVIEW_AFTER
        if is_old or _heat_has_changed(state, row):
            _ask(navigator, row, REVIEW)


@helper
def _shared_field(navigator: Navigator, unit: UnitRow) -> int:
    """The number of a fresh field that leads to the unit's destination, or NOWHERE if a search is the better buy."""
    state, front = navigator.state, navigator.search.backward
    distance = squared_distance(unit.cell, unit.destination, state.grid)
    if unit.crowd < _CROWD or unit.destination != unit.aim or unit.order == HUNT or distance <= _SHORT_TRIP:
        return NOWHERE
    stale_at = max(state.tick - _FIELD_LIFE, state.terrain_changed_at - 1, state.threats_changed_at - 1)
    spare = first = unit.team * navigator.fields_a_team
    for number in range(first, first + navigator.fields_a_team):
        field = navigator.fields[number]
        if field.goal == unit.destination and field.made_at > stale_at:
            field.used_at = state.tick
            return number
        if field.used_at < navigator.fields[spare].used_at:
            spare = number
    field = navigator.fields[spare]
    if field.used_at > state.tick - _FIELD_KEPT or unit.crowd * distance < 2 * state.cells:
        return NOWHERE
    restart(front, True, 0)
    seed(front, unit.destination, 0.0)
    flood(front, state.grid, team_part(state, state.cost, unit.team), 4.0, math.inf)
    labels = team_part(state, navigator.field_labels, spare)
    for cell in range(state.cells):
        labels[cell] = front.labels[cell]
    field.goal, field.made_at, field.used_at = unit.destination, state.tick, state.tick
    navigator.fields_made += 1
    navigator.expanded += front.expanded
    return spare


@helper
def _scale_blockers(state: State, unit: UnitRow, factor: float) -> None:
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


@helper
def _find_way(navigator: Navigator, row: int) -> int:
    """Put a path in the search, and return its length."""
    state, search = navigator.state, navigator.search
    unit = state.units[row]
    cost, mirror = team_part(state, state.cost, unit.team), mirror_of(state.seed, row)
    is_blocked = unit.waited >= PATIENCE * state.kinds[unit.kind].step_ticks
    field = NOWHERE if is_blocked else _shared_field(navigator, unit)
    if field != NOWHERE:
        search.path[0] = unit.cell
        rest = window(search.path, 1, min(state.route_room, state.cells))
        count = 1 + descend(
            state.grid, team_part(state, navigator.field_labels, field), cost, unit.cell, True, mirror, rest
        )
        navigator.expanded += count // 4
        return count
    if is_blocked:
        _scale_blockers(state, unit, _BLOCKED)
    search.goals[0] = search.aim = unit.destination
    count = find_path(search, state.grid, cost, unit.cell, 1, mirror)
    if is_blocked:
        _scale_blockers(state, unit, 1 / _BLOCKED)
    navigator.searches += 1
    navigator.expanded += search.expanded + 1
    return count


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
def _plan(navigator: Navigator, row: int, reason: int) -> None:
    state, path = navigator.state, navigator.search.path
    unit, route = state.units[row], route_of(state, row)
    if state.grid.regions[unit.cell] != state.grid.regions[unit.destination]:
        set_claim(state, row, NOWHERE)
        head_for(unit, NOWHERE)
        return
    count, cost = _find_way(navigator, row), team_part(state, state.cost, unit.team)
    is_whole = unit.route_index < unit.route_length and route[unit.route_length - 1].cell == unit.destination
    if reason != REVIEW or not is_whole or _is_worth_changing(state, row, window(path, 0, count)):
        unit.route_index, unit.route_length = 1, min(count, len(route))
        for index in range(unit.route_length):
            route[index].cell = path[index]
    for index in range(unit.route_index, unit.route_length):
        route[index].cost = int(min(cost[route[index].cell] * _SIXTEENTHS, 2.0**30))
    unit.planned_at = state.tick


@kernel
def _navigate(navigator: Navigator) -> None:
    state = navigator.state
    for row in range(len(state.units)):
        unit = state.units[row]
        if not unit.alive or unit.order == STEERED:
            continue
        if unit.destination == NOWHERE and unit.claim != unit.cell:
            _settle(state, row)
        if unit.destination != NOWHERE and state.kinds[unit.kind].speed > 0:
            _check_route(navigator, row)
    for number in range(len(navigator.queues)):
        queue = navigator.queues[number]
        queue.credit = min(queue.credit + queue.budget, queue.budget)
        while queue.credit > 0 and queue.first != NOBODY:
            row = queue.first
            unit = state.units[row]
            queue.first, reason, unit.queued = unit.next_in_queue, unit.queued, IDLE
            if unit.alive and unit.destination != NOWHERE:
                before = navigator.expanded
                _plan(navigator, row, reason)
                queue.credit -= navigator.expanded - before


class NavigationSystem(CompiledSystem):
    def __init__(self, state: State) -> None:
        self.navigator = Navigator(state)
        super().__init__(_navigate, self.navigator)
