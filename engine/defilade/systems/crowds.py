"""What a unit does about another in its way: go round it, ask it aside, trade claims, or change places."""

from defilade.compiled import helper, inline
from defilade.ecs.chance import mirror_of
from defilade.ecs.components import NOBODY, WARY
from defilade.ecs.orders import STEPS_AS_TOLD
from defilade.ecs.parts import AimingParts, OrderParts, RoutePart, UnitPart
from defilade.ecs.state import (
    can_stand,
    cell_of,
    claimant,
    cost_of,
    danger_to,
    extent_of,
    head_for,
    is_foe,
    nav_of,
    occupant_of,
    set_claim,
    side_of,
    steps_of,
    team_of,
)
from defilade.grid.cover import direction_of
from defilade.grid.moves import NOWHERE, Grid, mirrored, point_of, step_offset, step_x, step_y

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
def _empty_moves_of(state: UnitPart, slot: int, extent: int) -> int:
    here, moves = cell_of(state, slot), 0
    legal = nav_of(state, slot).grid.moves[here]
    for direction in range(8):
        is_legal = (legal >> direction) & 1
        cell = here + is_legal * step_offset(state.grid.width, direction)
        is_empty = occupant_of(state, cell, extent, slot) == NOBODY
        moves |= (is_legal & is_empty) << direction
    return moves


@inline
def empty_moves(state: UnitPart, slot: int) -> int:
    """A bit for each direction in which a unit could step to an empty cell."""
    extent = extent_of(state, slot)
    return _empty_moves_of(state, slot, extent) if extent else _empty_moves_of(state, slot, 0)  # which is unrolled


@inline
def _is_hardly_worse(state: AimingParts, slot: int, cell: int, instead_of: int) -> bool:
    cost, danger = cost_of(state, slot), danger_to(state, slot)
    if not (cost[cell] <= 1.5 * cost[instead_of] + 0.5 and can_stand(nav_of(state, slot), cell)):
        return False
    return not (state.movement[slot].manner & WARY and danger[cell] > danger[instead_of])


@helper
def sidestep(state: OrderParts, slot: int) -> None:
    """Bend a unit's route round its next cell, if a free cell brings it nearer to the one after."""
    route, steps, grid = state.route[slot], steps_of(state, slot), nav_of(state, slot).grid
    if route.index + 1 >= route.length:
        return
    blocked, beyond = steps[route.index].cell, steps[route.index + 1].cell
    (x, y), (beyond_x, beyond_y) = point_of(cell_of(state, slot), grid), point_of(beyond, grid)
    ahead_x, ahead_y, moves = beyond_x - x, beyond_y - y, empty_moves(state, slot)
    best, least, rejoins = NOWHERE, ahead_x * ahead_x + ahead_y * ahead_y, False
    mirror = mirror_of(state.seed, state.identity[slot].serial)
    for turn in range(grid.neighbours if moves else 0):
        direction = mirrored(turn, mirror)
        left_x, left_y = ahead_x - step_x(direction), ahead_y - step_y(direction)
        cell, left = cell_of(state, slot) + step_offset(grid.width, direction), left_x * left_x + left_y * left_y
        if not ((moves >> direction) & (left < least) and _is_hardly_worse(state, slot, cell, blocked)):
            continue
        skips = cell == beyond or direction_of_step(grid, cell, beyond) != NOWHERE
        if skips or (route.index > 0 and direction_of_step(grid, cell, blocked) != NOWHERE):
            best, least, rejoins = cell, left, skips
    if best == beyond:
        route.index += 1
    elif best != NOWHERE:
        cost = steps[route.index].cost
        route.index -= not rejoins
        steps[route.index].cell, steps[route.index].cost = best, cost


@helper
def _step_aside(state: OrderParts, idler: int, mover: int) -> bool:
    passing, steps = state.route[mover], steps_of(state, mover)
    here, moves = cell_of(state, idler), empty_moves(state, idler)
    mirror = mirror_of(state.seed, state.identity[idler].serial)
    for turn in range(state.grid.neighbours):
        cell = here + step_offset(state.grid.width, mirrored(turn, mirror))
        if not ((moves >> mirrored(turn, mirror)) & 1 and _is_hardly_worse(state, idler, cell, here)):
            continue
        is_clear = claimant(state, side_of(state, idler), cell) == NOBODY
        for index in range(passing.index, min(passing.index + 4, passing.length)):
            is_clear &= steps[index].cell != cell
        if is_clear:
            head_for(state, idler, cell)
            step = steps_of(state, idler)[0]
            step.cell, step.cost = cell, 0
            state.route[idler].length, state.route[idler].planned_at = 1, state.tick
            return True
    return False


@helper
def _trade_claims(state: RoutePart, mover: int, settled: int) -> None:
    """In a gathering any place is as good as another, so the one in the way moves on to the newcomer's."""
    place, goal, route = state.claim[mover].cell, state.claim[mover].gathers_at, state.route[mover]
    set_claim(state, mover, NOWHERE)
    set_claim(state, settled, place)
    set_claim(state, mover, cell_of(state, settled))
    state.claim[mover].gathers_at = state.claim[settled].gathers_at = goal
    route.destination, route.length = cell_of(state, settled), route.index + 1
    head_for(state, settled, place)


@helper
def _has_room_ahead(state: RoutePart, slot: int) -> bool:
    route, steps = state.route[slot], steps_of(state, slot)
    for index in range(route.index, min(route.index + _LOOK_AHEAD, route.length)):
        other = state.occupant[steps[index].cell]
        if other == NOBODY or steps[index].cell == state.claim[slot].cell:
            return True
        if is_foe(state, team_of(state, slot), other):
            break
    return False


@helper
def must_change_places(state: OrderParts, mover: int, settled: int) -> bool:
    """Deal with a friend at rest in a unit's way. True if the only way past is to change places."""
    mine, theirs = state.claim[mover], state.claim[settled]
    if state.order[mover].traits & state.order[settled].traits & STEPS_AS_TOLD:
        return False
    if (
        theirs.gathers_at != NOWHERE
        and theirs.cell == cell_of(state, settled)
        and side_of(state, mover) == side_of(state, settled)
    ):
        if mine.cell == NOWHERE and theirs.gathers_at == state.route[mover].destination:
            state.order[mover].crowded = True
            return False
        if theirs.gathers_at == mine.gathers_at and state.movement[mover].nav == state.movement[settled].nav:
            _trade_claims(state, mover, settled)
            return False
    if state.weapon[settled].target != NOBODY:
        # A friend in a firing position is worth disturbing only to get somewhere.
        return _has_room_ahead(state, mover)
    return not _step_aside(state, settled, mover)
