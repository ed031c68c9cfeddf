"""Short walks that need no search, because every step brings the unit nearer."""

from defilade.compiled import helper, inline
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import AimingParts
from defilade.ecs.state import can_stand, cost_of, extent_of, holds_seen_stranger, nav_of, occupant_of, side_of, team_of
from defilade.grid.moves import NOWHERE, Grid, point_of
from defilade.systems.crowds import direction_of_step


@inline
def steps_between(cell: int, other: int, grid: Grid) -> int:
    """Over open ground, counting a diagonal as one."""
    x, y = point_of(cell, grid)
    other_x, other_y = point_of(other, grid)
    return max(abs(other_x - x), abs(other_y - y))


@helper
def step_along(grid: Grid, cell: int, across: int, down: int) -> int:
    """The cell after the legal step that gains on a vector, or NOWHERE.

    The shorter axis is closed first, or a unit that chases a moving place would stay beside its lane for ever.
    """
    sideways, upright = int(across > 0) - int(across < 0), (int(down > 0) - int(down < 0)) * grid.width
    x, y = point_of(cell, grid)
    if (x == 0 and across < 0) or (x == grid.width - 1 and across > 0):
        sideways = 0
    if (y == 0 and down < 0) or (y == grid.height - 1 and down > 0):
        upright = 0
    main, other = (sideways, upright) if abs(across) >= abs(down) else (upright, sideways)
    for offset in (main + other, other, main):
        if direction_of_step(grid, cell, cell + offset) != NOWHERE:
            return cell + offset
    return NOWHERE


@helper
def _is_blocked(state: AimingParts, slot: int, cell: int) -> bool:
    other = occupant_of(state, cell, extent_of(state, slot), slot)
    if other != NOBODY and side_of(state, other) == side_of(state, slot):
        return bool(state.movement[other].speed == 0)
    return not can_stand(nav_of(state, slot), cell) or holds_seen_stranger(state, team_of(state, slot), cell)


@helper
def beeline(state: AimingParts, slot: int, start: int, end: int, usual: int) -> int:
    """Put a unit's direct way between two cells in the search's path, and return its cells; or 0 if there is none.

    It keeps off shut doors, units that will not make way, and ground or heat much worse than at the cell `usual`.
    """
    grid, cost, path = nav_of(state, slot).grid, cost_of(state, slot), state.work.search.path
    ground = nav_of(state, slot).ground
    most_ground, most_heat = 2 * ground[usual] + 1, 1.25 * (cost[usual] - ground[usual]) + 0.5
    end_x, end_y = point_of(end, grid)
    path[0], cell, count = start, start, 1
    while cell != end:
        x, y = point_of(cell, grid)
        cell = step_along(grid, cell, end_x - x, end_y - y)
        if cell == NOWHERE or ground[cell] > most_ground or cost[cell] - ground[cell] > most_heat:
            return 0
        if _is_blocked(state, slot, cell):
            return 0
        path[count] = cell
        count += 1
    return count


@helper
def beeline_to(state: AimingParts, slot: int, end: int) -> int:
    """As `beeline`, from where the unit is."""
    here, cost = state.position[slot].cell, cost_of(state, slot)
    return beeline(state, slot, here, end, here if cost[here] > cost[end] else end)
