"""What a unit does about another in its way: go round it, ask it aside, trade claims, or change places."""

from defilade.compiled import helper, inline
from defilade.ecs.chance import mirror_of
from defilade.ecs.columns import NOBODY, UnitRow
from defilade.ecs.state import State, claimant, head_for, route_of, set_claim
from defilade.grid.cover import direction_of
from defilade.grid.moves import NOWHERE, Grid, mirrored, point_of, squared_distance, step_offset

_LOOK_AHEAD = 8


@helper
def direction_of_step(grid: Grid, cell: int, next_cell: int) -> int:
    """The direction of a legal move from one cell to the other, or NOWHERE."""
    x, y = point_of(cell, grid)
    next_x, next_y = point_of(next_cell, grid)
    if max(abs(next_x - x), abs(next_y - y)) != 1:
        return NOWHERE
    direction = direction_of(next_x - x, next_y - y)
    return direction if grid.moves[cell] & (1 << direction) else NOWHERE


@inline
def has_step(unit: UnitRow) -> bool:
    return unit.route_index < unit.route_length


@helper
def _free_neighbour(state: State, row: int, turn: int, instead_of: int) -> int:
    """A cell beside a unit that is empty and hardly worse than `instead_of`, or NOWHERE."""
    unit, direction = state.units[row], mirrored(turn, mirror_of(state.seed, row))
    if not state.grid.moves[unit.cell] & (1 << direction):
        return NOWHERE
    cell, first = unit.cell + step_offset(state.grid.width, direction), unit.team * state.cells
    if state.occupant[cell] != NOBODY or state.cost[first + cell] > 1.5 * state.cost[first + instead_of] + 0.5:
        return NOWHERE
    return cell


@helper
def sidestep(state: State, row: int) -> None:
    """Bend a unit's route round its next cell, if a free cell brings it nearer to the one after."""
    unit, route, grid = state.units[row], route_of(state, row), state.grid
    if unit.route_index + 1 >= unit.route_length:
        return
    blocked, beyond = route[unit.route_index].cell, route[unit.route_index + 1].cell
    best, least, rejoins = NOWHERE, squared_distance(unit.cell, beyond, grid), False
    for turn in range(grid.neighbours):
        cell = _free_neighbour(state, row, turn, blocked)
        if cell == NOWHERE or squared_distance(cell, beyond, grid) >= least:
            continue
        skips = cell == beyond or direction_of_step(grid, cell, beyond) != NOWHERE
        if skips or (unit.route_index > 0 and direction_of_step(grid, cell, blocked) != NOWHERE):
            best, least, rejoins = cell, squared_distance(cell, beyond, grid), skips
    if best == beyond:
        unit.route_index += 1
    elif best != NOWHERE:
        cost = route[unit.route_index].cost
        unit.route_index -= not rejoins
        route[unit.route_index].cell, route[unit.route_index].cost = best, cost


@helper
def _step_aside(state: State, idler: int, mover: int) -> bool:
    unit, passer, route = state.units[idler], state.units[mover], route_of(state, mover)
    for turn in range(state.grid.neighbours):
        cell = _free_neighbour(state, idler, turn, unit.cell)
        is_clear = cell != NOWHERE and claimant(state, unit.team, cell) == NOBODY
        for index in range(passer.route_index, min(passer.route_index + 4, passer.route_length)):
            is_clear &= route[index].cell != cell
        if is_clear:
            head_for(unit, cell)
            step = route_of(state, idler)[0]
            step.cell, step.cost = cell, 0
            unit.route_length, unit.planned_at = 1, state.tick
            return True
    return False


@helper
def _trade_claims(state: State, mover: int, settled: int) -> None:
    """In a gathering any place is as good as another, so the one in the way moves on to the newcomer's."""
    unit, friend = state.units[mover], state.units[settled]
    place, goal = unit.claim, unit.gathers_at
    set_claim(state, mover, NOWHERE)
    set_claim(state, settled, place)
    set_claim(state, mover, friend.cell)
    unit.gathers_at = friend.gathers_at = goal
    unit.destination, unit.route_length = friend.cell, unit.route_index + 1
    head_for(friend, place)


@helper
def _has_room_ahead(state: State, row: int) -> bool:
    unit, route = state.units[row], route_of(state, row)
    for index in range(unit.route_index, min(unit.route_index + _LOOK_AHEAD, unit.route_length)):
        other = state.occupant[route[index].cell]
        if other == NOBODY or route[index].cell == unit.claim:
            return True
        if state.units[other].team != unit.team:
            break
    return False


@helper
def must_change_places(state: State, mover: int, settled: int) -> bool:
    """Deal with a friend at rest in a unit's way. True if the only way past is to change places."""
    unit, friend = state.units[mover], state.units[settled]
    if friend.gathers_at != NOWHERE and friend.claim == friend.cell:
        if unit.claim == NOWHERE and friend.gathers_at == unit.destination:
            unit.crowded = True
            return False
        if friend.gathers_at == unit.gathers_at:
            _trade_claims(state, mover, settled)
            return False
    if friend.target != NOBODY:
        # A friend in a firing position is worth disturbing only to get somewhere.
        return _has_room_ahead(state, mover)
    return not _step_aside(state, settled, mover)
