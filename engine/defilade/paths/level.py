"""Long runs over level ground, where every cell costs the same.

There a least-cost path need only turn just past an obstacle's corner, so a run goes on until it passes one and
nothing between corners is queued. A run has a main direction (a diagonal, or on four neighbours up or down) and
pre-explores to both sides of each cell by one look-up. The pruning rule is that of jump point search.
"""

from defilade.compiled import I32, Table, helper, inline, lowest_bit, window
from defilade.grid.frontier import enqueue_one, next_bucket, restart, seed, take_newest
from defilade.grid.moves import (
    DIAGONAL,
    STRAIGHT,
    Grid,
    measure_corners,
    mirrored,
    mirrored_set,
    open_distance,
    openings,
    point_of,
    step_length,
    step_offset,
)
from defilade.paths.ibp import ROUNDING, Search, Turn, reverse

_FROM_THE_START = 0xFF
_MOST_CORNERS = 0.2  # of the open cells; with more, runs are too short to pay


@inline
def suits_runs(grid: Grid) -> bool:
    """Whether runs are exact here, as every obstacle is a whole cell, and long enough to pay."""
    if len(grid.cliffs) or grid.cuts_corners or grid.diagonal != DIAGONAL:
        return False
    if not grid.corners_measured:
        measure_corners(grid)
    return grid.corner_count <= _MOST_CORNERS * grid.open_count * grid.neighbours / 4


@helper
def _reach(search: Search, grid: Grid, cell: int, parent: int, label: float, onward: int) -> None:
    frontier, turn = search.forward, search.turns[cell]
    if label < frontier.labels[cell]:
        frontier.labels[cell], turn.parent, turn.onward = label, parent, onward
    elif label == frontier.labels[cell] and onward & ~turn.onward:
        turn.onward |= onward
    else:
        return
    x, y = point_of(cell, grid)
    goal_x, goal_y = point_of(search.aim, grid)
    enqueue_one(frontier, cell, label + open_distance(x - goal_x, y - goal_y, grid.shortcut) - search.distance)


@inline
def _look(search: Search, grid: Grid, cell: int, parent: int, label: float, direction: int) -> None:
    """Look straight along `direction` for the goal or a corner."""
    steps, offset = grid.to_corner[cell * (grid.neighbours // 2) + direction], step_offset(grid.width, direction)
    to_goal = (search.aim - cell) * (1 if offset > 0 else -1)
    if 0 < to_goal <= abs(steps * offset) and (direction < 2 or to_goal % grid.width == 0):
        _reach(search, grid, search.aim, parent, label + to_goal // abs(offset), 0)
    elif steps > 0:
        corner = cell + steps * offset
        sides = openings(grid, corner, corner - offset, direction)
        onward = (1 << direction) | sides
        for side in range(STRAIGHT):
            if sides & (1 << side):
                onward |= 1 << (STRAIGHT + (min(side, direction) & 1) + 2 * (max(side, direction) & 1))
        _reach(search, grid, corner, parent, label + steps, onward)


@helper
def _run_from(search: Search, grid: Grid, origin: int) -> None:
    directions = search.turns[origin].onward & grid.moves[origin]
    mirror = search.forward.mirror
    in_order = mirrored_set(directions, mirror)
    while in_order:
        direction = mirrored(lowest_bit(in_order), mirror)
        in_order &= in_order - 1
        cell, label = origin, search.forward.labels[origin]
        if direction < grid.neighbours // 2:
            _look(search, grid, cell, origin, label, direction)
            continue
        is_diagonal = direction >= STRAIGHT
        while grid.moves[cell] & (1 << direction):
            cell += step_offset(grid.width, direction)
            label += step_length(grid, is_diagonal)
            search.cells_passed += 1
            if cell == search.aim:
                _reach(search, grid, cell, origin, label, 0)
                break
            _look(search, grid, cell, origin, label, direction & 1 if is_diagonal else mirror & 1)
            _look(search, grid, cell, origin, label, 2 + ((direction >> 1) & 1) if is_diagonal else ~mirror & 1)


@helper
def _trace(turns: Table[Turn], grid: Grid, start: int, goal: int, path: I32) -> int:
    """Each leg ran along its main direction and then straight, so walk it back the other way about."""
    cell = path[0] = goal
    count = 1
    while cell != start:
        x, y = point_of(cell, grid)
        parent_x, parent_y = point_of(turns[cell].parent, grid)
        while x != parent_x or y != parent_y:
            across, down = abs(parent_x - x), abs(parent_y - y)
            goes_across = across >= down if grid.neighbours > STRAIGHT else across > 0
            goes_down = down >= across if grid.neighbours > STRAIGHT else across == 0
            x += (1 if parent_x > x else -1) * goes_across
            y += (1 if parent_y > y else -1) * goes_down
            cell = path[count] = y * grid.width + x
            count += 1
    reverse(window(path, 0, count))
    return count


@helper
def run_level_ground(search: Search, grid: Grid, start: int, goal: int, mirror: int) -> int:
    """Put in `search.path` a shortest path to `goal`, whatever the costs, and return its length.

    The goal must be in reach, and `suits_runs` must have said yes.
    """
    frontier = search.forward
    x, y = point_of(start, grid)
    goal_x, goal_y = point_of(goal, grid)
    search.distance = open_distance(x - goal_x, y - goal_y, grid.shortcut)
    restart(frontier, False, mirror)
    seed(frontier, start, 0.0)
    search.aim, search.turns[start].onward = goal, _FROM_THE_START
    while frontier.waiting:
        next_bucket(frontier)
        if (search.distance + frontier.bucket) * (1 + search.tolerance + ROUNDING) >= frontier.labels[goal]:
            break
        if take_newest(frontier, 1):
            _run_from(search, grid, frontier.batch[0])
    search.expanded += frontier.expanded
    return _trace(search.turns, grid, start, goal, search.path)
