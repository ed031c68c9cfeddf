"""Long runs over level ground, where every cell costs the same.

There a least-cost path need only turn just past an obstacle's corner, so a run goes on until it passes one and
nothing between corners is queued. A run has a main direction (a diagonal, or on four neighbours up or down) and
pre-explores to both sides of each cell by one look-up. The pruning rule is that of jump point search.
"""

import numpy as np

from defilade.compiled import I16, I32, Int32, Record, Struct, Table, helper, inline, kernel, lowest_bit, window
from defilade.grid.checks import Area
from defilade.grid.front import enqueue, next_bucket, restart, seed, take_newest
from defilade.grid.moves import STRAIGHT, Grid, diagonal_shortcut, open_distance, point_of, step_offset
from defilade.paths.ibp import ROUNDING, Search, reverse

_ACROSS, _DOWN = 0b0011, 0b1100  # sets of directions
_FROM_THE_START = 0xFF
_MOST_CORNERS = 0.2  # of the open cells; with more, runs are too short to pay


class _Turn(Record):
    parent: Int32
    onward: Int32  # the directions worth taking from here


class Corners(Struct):
    # For each cell and straight direction: the steps to the next corner, or minus the steps to a wall.
    ahead: I16
    turns: Table[_Turn]
    goal: int
    count: int
    measured: int  # entries of `ahead` worked out so far

    def __init__(self, grid: Grid) -> None:
        self.ahead = np.zeros((grid.open.size, grid.neighbours // 2), np.int16)
        self.turns = _Turn.table(grid.open.size)
        self.update(grid, (0, 0, grid.width, grid.height))

    def update(self, grid: Grid, area: Area) -> None:
        """Follow a change of the grid's open cells within `area`."""
        x, y, width, height = area
        # An entry depends on the next cell's moves, and those on that cell's neighbours.
        left, top = max(x - 2, 0), max(y - 2, 0)
        _measure(self, grid, left, top, min(x + width + 1, grid.width - 1), min(y + height + 1, grid.height - 1))

    def are_sparse(self, grid: Grid) -> bool:
        """Whether runs from corner to corner are long enough to pay."""
        return self.count <= _MOST_CORNERS * grid.open_count * grid.neighbours / 4


@inline
def _openings(grid: Grid, cell: int, behind: int, direction: int) -> int:
    """The sides that open at `cell` for one who comes from `behind`."""
    return int(grid.moves[cell] & ~grid.moves[behind] & (_DOWN if direction < 2 else _ACROSS))


@inline
def _measure_cell(ahead: I16, grid: Grid, lanes: int, cell: int, direction: int, offset: int) -> tuple[int, int]:
    """Work out one entry from the next cell's. Returns what it was, and what it is."""
    before, steps = ahead[cell * lanes + direction], 0
    if grid.moves[cell] & (1 << direction):
        onward = ahead[(cell + offset) * lanes + direction]
        steps = 1 if _openings(grid, cell + offset, cell, direction) else onward + (1 if onward > 0 else -1)
    ahead[cell * lanes + direction] = steps
    return before, steps


@kernel
def _measure(corners: Corners, grid: Grid, left: int, top: int, right: int, bottom: int) -> None:
    """Work out the entries of a box, edges included, and of the runs that lead into it."""
    ahead, lanes, width, across, down = corners.ahead, grid.neighbours // 2, grid.width, right - left, bottom - top
    count, measured = 0, lanes * (across + 1) * (down + 1)
    for direction in range(lanes):
        offset = step_offset(width, direction)
        # Against the direction, so that the next cell's entry is ready.
        first, back = (bottom * width + right, -1) if offset > 0 else (top * width + left, 1)
        for row in range(down + 1):
            for column in range(across + 1):
                before, steps = _measure_cell(
                    ahead, grid, lanes, first + back * (row * width + column), direction, offset
                )
                count += int(steps == 1) - int(before == 1)
        # Then back along each run, until an entry is as it was.
        for line in range(down + 1 if direction < 2 else across + 1):
            cell = first + back * (line * width + across if direction < 2 else down * width + line)
            while grid.moves[cell] & (1 << (direction ^ 1)):
                cell, measured = cell - offset, measured + 1
                before, steps = _measure_cell(ahead, grid, lanes, cell, direction, offset)
                count += int(steps == 1) - int(before == 1)
                if steps == before:
                    break
    corners.count += count
    corners.measured += measured


@helper
def _reach(search: Search, corners: Corners, grid: Grid, cell: int, parent: int, label: float, onward: int) -> None:
    front, turn = search.forward, corners.turns[cell]
    if label < front.labels[cell]:
        front.labels[cell], turn.parent, turn.onward = label, parent, onward
    elif label == front.labels[cell] and onward & ~turn.onward:
        turn.onward |= onward
    else:
        return
    x, y = point_of(cell, grid)
    goal_x, goal_y = point_of(corners.goal, grid)
    front.improved[0] = cell
    front.ranks[0] = int(label + open_distance(x - goal_x, y - goal_y, diagonal_shortcut(grid)) - search.distance)
    enqueue(front, 1)


@inline
def _look(search: Search, corners: Corners, grid: Grid, cell: int, parent: int, label: float, direction: int) -> None:
    """Look straight along `direction` for the goal or a corner."""
    steps, offset = corners.ahead[cell * (grid.neighbours // 2) + direction], step_offset(grid.width, direction)
    to_goal = (corners.goal - cell) * (1 if offset > 0 else -1)
    if 0 < to_goal <= abs(steps * offset) and (direction < 2 or to_goal % grid.width == 0):
        _reach(search, corners, grid, corners.goal, parent, label + to_goal // abs(offset), 0)
    elif steps > 0:
        corner = cell + steps * offset
        sides = _openings(grid, corner, corner - offset, direction)
        onward = (1 << direction) | sides
        for side in range(STRAIGHT):
            if sides & (1 << side):
                onward |= 1 << (STRAIGHT + (min(side, direction) & 1) + 2 * (max(side, direction) & 1))
        _reach(search, corners, grid, corner, parent, label + steps, onward)


@helper
def _run_from(search: Search, corners: Corners, grid: Grid, origin: int) -> None:
    directions = corners.turns[origin].onward & grid.moves[origin]
    while directions:
        direction = lowest_bit(directions)
        directions ^= 1 << direction
        cell, label = origin, search.forward.labels[origin]
        if direction < grid.neighbours // 2:
            _look(search, corners, grid, cell, origin, label, direction)
            continue
        is_diagonal = direction >= STRAIGHT
        while grid.moves[cell] & (1 << direction):
            cell += step_offset(grid.width, direction)
            label += grid.diagonal if is_diagonal else 1.0
            if cell == corners.goal:
                _reach(search, corners, grid, cell, origin, label, 0)
                break
            _look(search, corners, grid, cell, origin, label, direction & 1 if is_diagonal else 0)
            _look(search, corners, grid, cell, origin, label, 2 + ((direction >> 1) & 1) if is_diagonal else 1)


@helper
def _trace(corners: Corners, grid: Grid, start: int, path: I32) -> int:
    """Each leg ran along its main direction and then straight, so walk it back the other way about."""
    cell = path[0] = corners.goal
    count = 1
    while cell != start:
        x, y = point_of(cell, grid)
        parent_x, parent_y = point_of(corners.turns[cell].parent, grid)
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
def run_level_ground(search: Search, corners: Corners, grid: Grid, start: int, goal: int) -> int:
    """Put in `search.path` a shortest path to `goal`, which must be in reach, and return its length."""
    front = search.forward
    x, y = point_of(start, grid)
    goal_x, goal_y = point_of(goal, grid)
    search.distance = open_distance(x - goal_x, y - goal_y, diagonal_shortcut(grid))
    restart(front, False, 0)
    seed(front, start, 0.0)
    corners.goal, corners.turns[start].onward = goal, _FROM_THE_START
    while front.waiting:
        next_bucket(front)
        if (search.distance + front.bucket) * (1 + search.tolerance + ROUNDING) >= front.labels[goal]:
            break
        take_newest(front, 1)
        _run_from(search, corners, grid, front.batch[0])
    search.expanded += front.expanded
    return _trace(corners, grid, start, search.path)
