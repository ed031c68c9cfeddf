"""Routes: IBP-B* queries with heat added to the cost, rationed by a count of cells expanded.

Each team has its own budget and two first-come queues, one for short trips and one for long, so no unit starves
and none waits for the other side. A search that overdraws the budget is paid off over the next ticks.
"""

import numpy as np

from defilade.compiled import Record, Struct, Table, helper, kernel, window
from defilade.ecs.chance import mirror_of
from defilade.ecs.columns import NOBODY, STEERED
from defilade.ecs.state import State, claimant, head_for, set_claim, team_part
from defilade.grid.front import descend
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.paths.ibp import Search, find_path
from defilade.systems.compiled import CompiledSystem
from defilade.systems.routes import IDLE, PATIENCE, offer_route, reason_to_plan, scale_blockers
from defilade.systems.shared_fields import SHORT_TRIP, SharedFields, field_for

_BLOCKED = 1024.0  # a power of two, so that it can be taken off again exactly


class _Queue(Record):
    first: int
    last: int
    credit: int
    budget: int


class Navigator(Struct):
    state: State
    search: Search
    queues: Table[_Queue]
    shared: SharedFields
    searches: int
    expanded: int

    def __init__(self, state: State) -> None:
        self.state = state
        self.search = Search(state.cells)
        self.queues = _Queue.table(2 * len(state.teams))
        self.queues["first"] = NOBODY
        budgets = 2000 + state.cells // 16 + 20 * state.teams["size"]
        self.queues["budget"] = state.rules.path_budget or np.repeat(budgets, 2)
        self.shared = SharedFields(state)


@helper
def _ask(navigator: Navigator, row: int, reason: int) -> None:
    state = navigator.state
    unit = state.units[row]
    if unit.queued == IDLE:
        is_long = squared_distance(unit.cell, unit.destination, state.grid) > SHORT_TRIP
        queue = navigator.queues[2 * unit.team + is_long]
        if queue.first == NOBODY:
            queue.first = row
        else:
            state.units[queue.last].next_in_queue = row
        queue.last, unit.next_in_queue = row, NOBODY
    unit.queued = max(unit.queued, reason)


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
def _find_way(navigator: Navigator, row: int) -> int:
    """Put a path in the search, and return its length."""
    state, search = navigator.state, navigator.search
    unit = state.units[row]
    cost, mirror = team_part(state, state.cost, unit.team), mirror_of(state.seed, row)
    is_blocked = unit.waited >= PATIENCE * state.kinds[unit.kind].step_ticks
    made = navigator.shared.made
    field = NOWHERE if is_blocked else field_for(navigator.shared, state, unit, search.backward)
    if field != NOWHERE:
        search.path[0] = unit.cell
        rest = window(search.path, 1, min(state.route_room, state.cells))
        count = 1 + descend(
            state.grid, team_part(state, navigator.shared.labels, field), cost, unit.cell, True, mirror, rest
        )
        navigator.expanded += count // 4 + (search.backward.expanded if navigator.shared.made > made else 0)
        return count
    if is_blocked:
        scale_blockers(state, unit, _BLOCKED)
    search.goals[0] = search.aim = unit.destination
    count = find_path(search, state.grid, cost, unit.cell, 1, mirror)
    if is_blocked:
        scale_blockers(state, unit, 1 / _BLOCKED)
    navigator.searches += 1
    navigator.expanded += search.expanded + 1
    return count


@helper
def _plan(navigator: Navigator, row: int, reason: int) -> None:
    state = navigator.state
    unit = state.units[row]
    if state.grid.regions[unit.cell] != state.grid.regions[unit.destination]:
        set_claim(state, row, NOWHERE)
        head_for(unit, NOWHERE)
        return
    offer_route(state, row, window(navigator.search.path, 0, _find_way(navigator, row)), reason)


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
            reason = reason_to_plan(state, row)
            if reason != IDLE:
                _ask(navigator, row, reason)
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
