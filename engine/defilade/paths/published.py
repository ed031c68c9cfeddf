"""B* and IBP-B* by the published rules, on four neighbours and without costs.

Zhang and Li, "An Intelligent Bi-Directional Parallel B* Routing Algorithm", 2020, doi 10.4236/jcc.2020.87001.
Neither is complete or optimal. Where the paper leaves room, docs/reference/arrays.md gives our reading.
"""

from defilade.compiled import Int8, Int32, Record, Struct, Table, helper, inline, kernel
from defilade.grid.moves import NOWHERE, STRAIGHT, Grid, point_of, step_offset, step_x, step_y
from defilade.paths.ibp import ALL_MECHANISMS, PEER_WAITING, PRE_EXPLORATION, REBIRTH, TWO_FRONTS, Search

PLAIN_B_STAR = 0
PUBLISHED_IBP = ALL_MECHANISMS
_FREE = -1
_PEER_DEPTH = 2


class _Explorer(Record):
    cell: Int32
    parent: Int32
    depth: Int32
    heading: Int8
    wall: Int8  # the direction of the obstacle that it crawls along, or _FREE


class _Visit(Record):
    search: Int32
    kinds: Int8  # a bit for each kind of explorer that has been here: free, or crawling by one of four walls


class Explorers(Struct):
    """One direction's first-in, first-out queue."""

    queue: Table[_Explorer]
    visits: Table[_Visit]
    search: int
    head: int
    tail: int
    target: int
    arrival: int

    def __init__(self, cells: int) -> None:
        self.queue = _Explorer.table(5 * cells)
        self.visits = _Visit.table(cells)


@helper
def _add(explorers: Explorers, cell: int, parent: int, heading: int, wall: int) -> None:
    visit = explorers.visits[cell]
    if visit.search != explorers.search:
        visit.search, visit.kinds = explorers.search, 0
    if visit.kinds & (1 << (wall + 1)):
        return
    visit.kinds |= 1 << (wall + 1)
    explorer = explorers.queue[explorers.tail]
    explorer.cell, explorer.parent, explorer.heading, explorer.wall = cell, parent, heading, wall
    explorer.depth = 0 if parent == NOWHERE else explorers.queue[parent].depth + 1
    if cell == explorers.target and explorers.arrival == NOWHERE:
        explorers.arrival = explorers.tail
    explorers.tail += 1


@helper
def _try_step(explorers: Explorers, grid: Grid, index: int, direction: int, wall: int) -> bool:
    cell = explorers.queue[index].cell
    if not grid.moves[cell] & (1 << direction):
        return False
    _add(explorers, cell + step_offset(grid.width, direction), index, direction, wall)
    return True


@inline
def _greedy_direction(cell: int, target: int, grid: Grid) -> int:
    x, y = point_of(cell, grid)
    target_x, target_y = point_of(target, grid)
    if abs(target_x - x) > abs(target_y - y):
        return 0 if target_x > x else 1
    return 2 if target_y > y else 3


@helper
def _wall_within(grid: Grid, cell: int, direction: int, steps: int) -> bool:
    """Whether an obstacle or a cliff, as opposed to the map's edge, lies this way."""
    x, y = point_of(cell, grid)
    for _ in range(steps):
        can_step = grid.moves[y * grid.width + x] & (1 << direction)
        x, y = x + step_x(direction), y + step_y(direction)
        if not (0 <= x < grid.width and 0 <= y < grid.height):
            return False
        if not can_step:
            return True
    return False


@inline
def _needs_rebirth(grid: Grid, ahead: int, direction: int) -> bool:
    return _wall_within(grid, ahead, direction ^ 2, 1) or _wall_within(grid, ahead, direction ^ 3, 1)


@helper
def _is_concave(grid: Grid, cell: int, direction: int) -> bool:
    far = grid.width + grid.height
    sides = _wall_within(grid, cell, direction ^ 2, far) and _wall_within(grid, cell, direction ^ 3, far)
    return sides and _wall_within(grid, cell, direction, far)


@helper
def _advance(explorers: Explorers, grid: Grid, mechanisms: int) -> None:
    index = explorers.head
    explorers.head += 1
    explorer = explorers.queue[index]
    cell, heading, wall = explorer.cell, explorer.heading, explorer.wall
    if wall == _FREE:
        direction = _greedy_direction(cell, explorers.target, grid)
        if not _try_step(explorers, grid, index, direction, _FREE):
            for side in (direction ^ 2, direction ^ 3):
                _try_step(explorers, grid, index, side, direction)
            _try_step(explorers, grid, index, direction ^ 1, _FREE)
            return
    elif _try_step(explorers, grid, index, wall, _FREE):
        direction = wall
    elif _try_step(explorers, grid, index, heading, wall):
        direction = heading
    elif _try_step(explorers, grid, index, wall ^ 1, heading):
        direction = wall ^ 1
    else:
        return
    ahead = cell + step_offset(grid.width, direction)
    if mechanisms & REBIRTH and _needs_rebirth(grid, ahead, direction):
        for side in (direction ^ 2, direction ^ 3):
            _try_step(explorers, grid, index, side, _FREE)
    if mechanisms & PRE_EXPLORATION and _is_concave(grid, ahead, direction) and not _is_concave(grid, cell, direction):
        for other in range(1, STRAIGHT):
            _try_step(explorers, grid, index, direction ^ other, _FREE)


@helper
def _begin(explorers: Explorers, origin: int, target: int) -> None:
    explorers.search += 1
    explorers.head = explorers.tail = 0
    explorers.target, explorers.arrival = target, NOWHERE
    _add(explorers, origin, NOWHERE, 0, _FREE)


@helper
def _goes_on(explorers: Explorers, mechanisms: int) -> bool:
    if explorers.head == explorers.tail or explorers.arrival == NOWHERE:
        return explorers.head < explorers.tail
    last_peer = explorers.queue[explorers.arrival].depth + _PEER_DEPTH
    return bool(mechanisms & PEER_WAITING) and explorers.queue[explorers.head].depth <= last_peer


@helper
def _length(explorers: Explorers) -> int:
    return 0 if explorers.arrival == NOWHERE else explorers.queue[explorers.arrival].depth + 1


@kernel
def explore(forward: Explorers, backward: Explorers, search: Search, grid: Grid, start: int, mechanisms: int) -> int:
    """Put a path to `search.aim` in `search.path` and return its length, or 0 on giving up."""
    _begin(forward, start, search.aim)
    _begin(backward, search.aim, start)
    if not mechanisms & TWO_FRONTS:
        backward.tail = 0
    while _goes_on(forward, mechanisms) or _goes_on(backward, mechanisms):
        for explorers in (forward, backward):
            if _goes_on(explorers, mechanisms):
                _advance(explorers, grid, mechanisms)
    search.expanded = forward.head + backward.head
    is_backward = _length(backward) > 0 and not 0 < _length(forward) <= _length(backward)
    winner = backward if is_backward else forward
    count, index = _length(winner), winner.arrival
    for step in range(count):
        search.path[step if is_backward else count - 1 - step] = winner.queue[index].cell
        index = winner.queue[index].parent
    return count
