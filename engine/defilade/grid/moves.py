"""The legal moves out of each cell. A cell is its flat index, `y * width + x`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I16, I32, I64, U8, Struct, Table, helper, inline, kernel, window
from defilade.grid.areas import AREA_NUMBERS, area_at, as_array, cells_of, corners_over
from defilade.grid.checks import Area
from defilade.grid.links import NO_STEPS, Links, LinkStep, leads_to, link_cost
from defilade.grid.mending import IncrementalRegions, flip_cell
from defilade.grid.regions import label_cells

# Numbered so that a mirror image is an exclusive or; see `mirrored`.
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
STRAIGHT = 4  # directions below this are not diagonal
NOWHERE = -1
NO_CLIFFS = np.zeros(0, np.uint8)  # what kernels are given in place of None
SQRT2 = math.sqrt(2)
# √2 cut to 30 bits, so that equal paths add up to equal sums in any order.
DIAGONAL = round(SQRT2 * 2**30) / 2**30
MOST_DIAGONAL = 1000

_ACROSS, _DOWN = 0b0011, 0b1100  # sets of directions
_ROW_BITS = 40
# Mending may visit one cell in so many, and a few on any map; past that, labelling afresh is quicker.
_BUDGET_SHARE, _LEAST_BUDGET = 16, 256
_STEPS_X = sum((dx + 1) << (2 * direction) for direction, (dx, _) in enumerate(STEPS))
_STEPS_Y = sum((dy + 1) << (2 * direction) for direction, (_, dy) in enumerate(STEPS))
_MIRRORED = np.array(
    [[STEPS.index((-dx if mirror & 1 else dx, -dy if mirror & 2 else dy)) for dx, dy in STEPS] for mirror in range(4)]
)
_IS_LEGAL = (np.arange(256)[:, None] >> _MIRRORED[:, None]) & 1


class Grid(Struct):
    width: int
    height: int
    row_factor: int
    neighbours: int
    diagonal: float  # the length of a diagonal step, which is at least 1
    full_diagonal: float  # the same, but √2 is not cut
    shortcut: float  # what a diagonal saves on two straight steps, or 0
    cuts_corners: int  # a diagonal needs only the cell that it enters to be open
    links: Links
    open: U8
    moves: U8  # a bit for each legal direction
    cliffs: U8  # a bit for each direction that is too steep; empty if there is none on the map
    open_count: int
    regions: I32  # equal within a region, different between regions, and 0 on blocked cells; see `can_reach`
    incremental: IncrementalRegions
    # For each mirror image and each value of `moves`, the eight steps as offsets; 0 for one that is not legal.
    offsets: I32
    # For each cell and straight direction: the steps to the next corner of an obstacle, or minus the steps to a wall.
    # They are measured when a search first needs them, and follow changes from then on.
    to_corner: I16
    corner_count: int
    corners_measured: int  # entries of `to_corner` worked out since the last rebuild

    def __init__(
        self,
        walkable: NDArray[np.bool_],
        neighbours: int,
        diagonal: float = SQRT2,
        cliffs: U8 | None = None,
        cuts_corners: bool = False,
        links: Table[LinkStep] = NO_STEPS,
    ) -> None:
        self.height, self.width = walkable.shape
        self.row_factor = row_factor(self.width)
        self.neighbours = neighbours
        self.diagonal, self.full_diagonal = DIAGONAL if diagonal == SQRT2 else diagonal, diagonal
        self.shortcut = max(2 - self.diagonal, 0) if neighbours > STRAIGHT else 0
        self.cuts_corners = cuts_corners and neighbours > STRAIGHT
        steps = np.array([dx + dy * self.width for dx, dy in STEPS], np.int32)
        self.offsets = np.ascontiguousarray(steps[_MIRRORED][:, None] * _IS_LEGAL, np.int32)
        self.open, self.moves = np.zeros(walkable.shape, np.uint8), np.zeros(walkable.shape, np.uint8)
        self.regions = np.zeros(walkable.shape, np.int32)
        self.cliffs = NO_CLIFFS if cliffs is None else cliffs.reshape(walkable.shape)
        self.to_corner = np.zeros((walkable.size, neighbours // 2), np.int16)
        self.incremental = IncrementalRegions(self.width, self.cliffs, neighbours if self.cuts_corners else STRAIGHT)
        self.links = Links(links, self.regions)
        self.rebuild(walkable)

    def set_links(self, links: Table[LinkStep]) -> None:
        if links is not self.links.table:
            self.links = Links(links, self.regions, self.links.scale)

    def rebuild(self, walkable: NDArray[np.bool_]) -> None:
        """Work everything out afresh, in place."""
        self.open[...] = walkable
        self.corners_measured = 0
        _rebuild(self)

    def update(self, walkable: NDArray[np.bool_], areas: Sequence[Area]) -> None:
        """Follow `walkable`, which has changed only within `areas`: in place, at a cost that goes by the change."""
        for area in areas:
            cells = cells_of(area)
            self.open[cells] = walkable[cells]
        _update(self, as_array(areas))


@kernel
def _rebuild(grid: Grid) -> None:
    _list_moves(grid, 0, 0, grid.width, grid.height)
    _label_regions(grid)
    grid.links.is_indexed = False


@kernel
def _update(grid: Grid, areas: I64) -> None:
    update_grid(grid, areas, 0)


@helper
def update_grid(grid: Grid, areas: I64, extent: int) -> None:
    """Bring the moves, corners and regions up to date with `open`, which has changed only at `corners_over` areas."""
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = corners_over(area_at(areas, at), extent)
        _list_moves(grid, left, top, across, down)
    for at in range(0, len(areas) if grid.corners_measured else 0, AREA_NUMBERS):
        left, top, across, down = corners_over(area_at(areas, at), extent)
        _measure_corners(grid, left, top, across, down)
    if not _mend_regions(grid, areas, extent):
        _label_regions(grid)
    grid.links.is_indexed = False


@helper
def _label_regions(grid: Grid) -> None:
    label_cells(grid.open, grid.cliffs, grid.regions, grid.width, grid.cuts_corners != 0)
    count = 0
    for cell in range(len(grid.open)):
        count += grid.open[cell]
    grid.open_count, grid.incremental.last_label = count, len(grid.open)


@helper
def _list_moves(grid: Grid, left: int, top: int, across: int, down: int) -> None:
    """Set the moves of an area and the cells round it. The bits are in the order of STEPS."""
    is_open, width, allowed = grid.open, grid.width, (1 << grid.neighbours) - 1
    cuts = grid.cuts_corners
    for y in range(max(top - 1, 0), min(top + down + 1, grid.height)):
        # A step off the map is an offset of 0, so that reading it needs no branch.
        below, above = width * (y + 1 < grid.height), -width * (y > 0)
        for x in range(max(left - 1, 0), min(left + across + 1, width)):
            cell, after, before = y * width + x, int(x + 1 < width), -int(x > 0)
            east, west = is_open[cell + after] & (after != 0), is_open[cell + before] & (before != 0)
            south, north = is_open[cell + below] & (below != 0), is_open[cell + above] & (above != 0)
            moves = east | west << 1 | south << 2 | north << 3
            east, west = east | (cuts & (after != 0)), west | (cuts & (before != 0))
            south, north = south | (cuts & (below != 0)), north | (cuts & (above != 0))
            moves |= (south & east & is_open[cell + below + after]) << 4
            moves |= (south & west & is_open[cell + below + before]) << 5
            moves |= (north & east & is_open[cell + above + after]) << 6
            moves |= (north & west & is_open[cell + above + before]) << 7
            grid.moves[cell] = (moves & allowed) * is_open[cell]
        if len(grid.cliffs):
            for cell in range(y * width + max(left - 1, 0), y * width + min(left + across + 1, width)):
                grid.moves[cell] &= ~grid.cliffs[cell]


@helper
def _mend_regions(grid: Grid, areas: I64, extent: int) -> bool:
    """Make the regions agree with the open cells in some areas. False if it is quicker to label them afresh."""
    incremental = grid.incremental
    incremental.budget = incremental.visited + max(len(grid.open) // _BUDGET_SHARE, _LEAST_BUDGET)
    # Cells open before any close, so that no region is split only to be merged again.
    for is_open in range(1, -1, -1):
        for at in range(0, len(areas), AREA_NUMBERS):
            left, top, across, down = corners_over(area_at(areas, at), extent)
            for y in range(top, top + down):
                for cell in range(y * grid.width + left, y * grid.width + left + across):
                    if grid.open[cell] == is_open and (grid.regions[cell] != 0) != is_open:
                        if not flip_cell(incremental, grid.regions, cell):
                            return False
                        grid.open_count += 2 * is_open - 1
    return True


@inline
def openings(grid: Grid, cell: int, behind: int, direction: int) -> int:
    """The sides that open at `cell` for one who comes from `behind`."""
    return int(grid.moves[cell] & ~grid.moves[behind] & (_DOWN if direction < 2 else _ACROSS))


@inline
def _measure_cell(ahead: I16, grid: Grid, lanes: int, cell: int, direction: int, offset: int) -> tuple[int, int]:
    """Work out one entry from the next cell's. Returns what it was, and what it is."""
    before, steps = ahead[cell * lanes + direction], 0
    if grid.moves[cell] & (1 << direction):
        onward = ahead[(cell + offset) * lanes + direction]
        steps = 1 if openings(grid, cell + offset, cell, direction) else onward + (1 if onward > 0 else -1)
    ahead[cell * lanes + direction] = steps
    return before, steps


@helper
def _measure_corners(grid: Grid, x: int, y: int, columns: int, rows: int) -> None:
    """Work out `to_corner` for an area that has changed, and for the runs that lead into it."""
    # An entry depends on the next cell's moves, and those on that cell's neighbours.
    left, top = max(x - 2, 0), max(y - 2, 0)
    right, bottom = min(x + columns + 1, grid.width - 1), min(y + rows + 1, grid.height - 1)
    ahead, lanes, width, across, down = grid.to_corner, grid.neighbours // 2, grid.width, right - left, bottom - top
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
    grid.corner_count += count
    grid.corners_measured += measured


@kernel
def measure_corners(grid: Grid) -> None:
    """Work out `to_corner` for the whole map."""
    _measure_corners(grid, 0, 0, grid.width, grid.height)


@inline
def step_x(direction: int) -> int:
    return ((_STEPS_X >> (2 * direction)) & 3) - 1


@inline
def step_y(direction: int) -> int:
    return ((_STEPS_Y >> (2 * direction)) & 3) - 1


@inline
def step_offset(width: int, direction: int) -> int:
    return step_x(direction) + step_y(direction) * width


@inline
def mirrored(direction: int, mirror: int) -> int:
    """`direction` flipped left to right by bit 0 of `mirror`, and top to bottom by bit 1.

    Battles try directions in a randomly mirrored order, so that ties favour no side of the map.
    """
    return direction ^ (mirror & 1 if direction < 2 else mirror >> 1 if direction < STRAIGHT else mirror)


@inline
def mirrored_set(directions: int, mirror: int) -> int:
    """`mirrored` for a set of directions, a bit for each."""
    if mirror & 1:
        directions = (directions & 0b00001100) | (directions & 0b01010001) << 1 | (directions & 0b10100010) >> 1
    if mirror & 2:
        straight = (directions & 0b0011) | (directions & 0b0100) << 1 | (directions & 0b1000) >> 1
        directions = straight | (directions & 0b00110000) << 2 | (directions & 0b11000000) >> 2
    return directions


@inline
def step_length(grid: Grid, is_diagonal: bool) -> float:
    return grid.diagonal if is_diagonal else 1.0


@inline
def step_cost(grid: Grid, cost: F64, entered: int, is_diagonal: bool) -> float:
    """A step costs its length times the cost of the cell that it enters."""
    return float(step_length(grid, is_diagonal) * cost[entered])


@inline
def is_move(grid: Grid, cell: int, entered: int) -> bool:
    """Whether one legal step, not by a link, leads from a cell to another."""
    offsets, is_legal = window(grid.offsets, 8 * grid.moves[cell], 8), False
    for direction in range(8):
        is_legal |= offsets[direction] == entered - cell
    return is_legal


@helper
def _cost_by_link(grid: Grid, cost: F64, cell: int, entered: int) -> float:
    """Of the link between two cells, if that is the cheapest step between them; else inf."""
    by_link = link_cost(grid.links, cell, entered)
    on_foot = step_cost(grid, cost, entered, squared_distance(cell, entered, grid) > 1)
    return math.inf if is_move(grid, cell, entered) and on_foot <= by_link else by_link


@inline
def cost_between(grid: Grid, cost: F64, cell: int, entered: int) -> float:
    """Of the step from one cell to its neighbour, or along a link."""
    by_link = _cost_by_link(grid, cost, cell, entered) if grid.links.count else math.inf
    return by_link if by_link < math.inf else step_cost(grid, cost, entered, squared_distance(cell, entered, grid) > 1)


@inline
def cost_of_path(grid: Grid, cost: F64, path: I32) -> float:
    """With diagonals of √2 in full, as this is the figure that users see."""
    straight = diagonal = 0.0
    for index in range(1, len(path)):
        by_link = _cost_by_link(grid, cost, path[index - 1], path[index]) if grid.links.count else math.inf
        if by_link < math.inf:
            straight += by_link
            continue
        is_diagonal = squared_distance(path[index - 1], path[index], grid) > 1
        straight += 0.0 if is_diagonal else cost[path[index]]
        diagonal += cost[path[index]] if is_diagonal else 0.0
    return straight + grid.full_diagonal * diagonal


@inline
def can_reach(grid: Grid, start: int, goal: int) -> bool:
    """Whether there is a way from one open cell to another, with no search of the cells between."""
    here, there = int(grid.regions[start]), int(grid.regions[goal])
    return here == there or (grid.links.count != 0 and leads_to(grid.links, here, there))


def row_factor(width: int) -> int:
    """Multiplying by this and shifting divides any cell by the width, several times faster than a division."""
    return (1 << _ROW_BITS) // width + 1


@inline
def point_of(cell: int, grid: Any) -> tuple[int, int]:
    """`grid` is any struct with a `width` and its `row_factor`."""
    y = (cell * grid.row_factor) >> _ROW_BITS
    return cell - y * grid.width, y


@inline
def squared_distance(cell: int, other: int, grid: Grid) -> int:
    x, y = point_of(cell, grid)
    other_x, other_y = point_of(other, grid)
    return (x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)


@inline
def open_distance(dx: int, dy: int, shortcut: float) -> float:
    """The length of a path over open ground, where a diagonal saves `shortcut` on two straight steps."""
    across, down = abs(dx), abs(dy)
    return across + down - shortcut * min(across, down)
