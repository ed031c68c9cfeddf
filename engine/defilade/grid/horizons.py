"""Dead ground: the cells that higher ground hides.

The rule is `_is_under_ground`, which walks one line in whole numbers. Few lines need it. A sweep goes outwards in all
eight octants at once, and keeps an upper and a lower bound on the horizon in each narrow sector. A cell above the
one is seen, a cell below the other is hidden, and only those between are walked. The bounds allow for their own
rounding, so no result depends on it.

In an octant, `depth` counts cells along the major axis and `side` along the minor one. An elevation is a height above
the eye divided by its depth.
"""

import math
from typing import NamedTuple

import numpy as np

from defilade.compiled import F32, F64, I32, I64, U8, Struct, inline, kernel, lowest_bit, prefetch
from defilade.grid.cache import CellCache, Entry, entry_for
from defilade.grid.lanes import (
    LANES,
    Lanes,
    greater,
    in_each_lane,
    lanes_above,
    lanes_of,
    lesser,
    load_lanes,
    store_lanes,
)
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.grid.view import holds, line_axes, word_index

_SECTORS_A_CELL = 1.5  # at the view's edge. More are slower to keep, and leave fewer lines to walk.
_PREFETCH_RADIUS, _CACHE_LINE = 50, 16  # in cells
_BITS = 24  # of a fraction of a cell: all that single precision holds
_DIVISION_BITS = 38  # enough for multiplying by a reciprocal to be exact on the largest map
_ROUNDING = 2.0**-18  # of the steepest elevation so far: over three times the most that a comparison can be out by
# An octant's number has a bit for each of these; a steep one's major axis is y.
# A set of octants has a bit for each number.
_IS_WEST, _IS_NORTH, _IS_STEEP = 1, 2, 4


class Horizons(Struct):
    """A map's heights and the eye's, in grains, with room for one sweep."""

    width: int
    eye: int
    heights: I32
    ground: F32  # by side, the elevation of the ground at the sweep's depth
    upper: F32  # by sector, bounds on the greatest elevation of nearer ground
    lower: F32
    # A byte for each cell of a view's southern half. Bit 0 hides it, and bit _IS_NORTH its mirror image in the north.
    marks: U8
    mark_words: I64  # the same memory
    walks: int  # lines that the bounds did not settle

    def __init__(self, heights: F64, eye: float) -> None:
        self.width, self.eye = heights.shape[1], round(eye / HEIGHT_GRAIN)
        self.heights = (heights / HEIGHT_GRAIN).astype(np.int32)
        self.ground = np.empty((min(heights.shape) + 1, LANES), np.float32)
        self.upper, self.lower = np.empty((2, int(_SECTORS_A_CELL * max(heights.shape)), LANES), np.float32)
        self.mark_words = np.empty(len(heights) * (self.width // 4 + 3), np.int64)
        self.marks = self.mark_words.view(np.uint8)

    def __reduce__(self) -> tuple[type["Horizons"], tuple[F64, float]]:
        """Copied field by field, `marks` and `mark_words` would no longer share their memory."""
        return Horizons, (self.heights * np.float64(HEIGHT_GRAIN), self.eye * HEIGHT_GRAIN)


class _Sweep(NamedTuple):
    """What holds for one view. Unlike a Struct's fields, these can stay in registers while arrays are written."""

    x: int
    y: int
    width: int
    across: int  # to the farther side of the view's box
    down: int
    origin_mark: int  # in `marks`, where bytes are aligned with the map's columns as a view's bits are
    marks_across: int


@inline
def _is_under_ground(horizons: Horizons, cell: int, across: int, down: int) -> bool:
    """Whether the ground is above the line at any grid line of its major axis. Heights are times the line's depth."""
    depth, side, outward, sideways = line_axes(across, down, horizons.width)
    heights, past_centre = horizons.heights, 0
    rise = heights[cell + down * horizons.width + across] - heights[cell]
    line = (heights[cell] + horizons.eye) * depth
    beside = sideways if side else 0  # along an axis, the next cell has no weight and may be off the map
    for _ in range(1, depth):
        past_centre += side
        cell += outward + sideways if past_centre > depth else outward
        past_centre -= depth if past_centre > depth else 0
        line += rise
        if heights[cell] * (depth - past_centre) + heights[cell + beside] * past_centre > line:
            return True
    return False


@inline
def _prefetch_heights(horizons: Horizons, view: Entry, x: int, y: int) -> None:
    """The sweep reads down columns, which the processor does not foresee."""
    left, right = max(view.left, x - _PREFETCH_RADIUS), min(view.right, x + _PREFETCH_RADIUS)
    for row in range(max(view.top, y - _PREFETCH_RADIUS), min(view.bottom, y + _PREFETCH_RADIUS) + 1):
        for column in range(left, right + _CACHE_LINE, _CACHE_LINE):
            prefetch(horizons.heights, row * horizons.width + column)


@inline
def _read_ground(horizons: Horizons, view: Entry, sweep: _Sweep, depth: int, sides: int) -> Lanes:
    """Fill `ground` for one depth. Returns how steep it is at most, up or down.

    Outside the view's box, the nearest cell stands in. No line to a cell in the box is affected.
    """
    heights, ground, x, y, width = horizons.heights, horizons.ground, sweep.x, sweep.y, sweep.width
    left, right, top, bottom = view.left, view.right, view.top * width, view.bottom * width
    row, origin_height = y * width, heights[y * width + x]
    far_east, far_west = min(x + depth, right), max(x - depth, left)
    far_south, far_north = min(row + depth * width, bottom), max(row - depth * width, top)
    per_depth, eye = in_each_lane(1 / depth), in_each_lane(horizons.eye / depth)
    highest = lowest = in_each_lane(0)
    for side in range(sides):
        east, west = min(x + side, right), max(x - side, left)
        south, north = min(row + side * width, bottom), max(row - side * width, top)
        by_octant = (
            heights[south + far_east], heights[south + far_west], heights[north + far_east], heights[north + far_west],
            heights[far_south + east], heights[far_south + west], heights[far_north + east], heights[far_north + west],
        )  # fmt: skip
        elevation = lanes_of(by_octant, origin_height) * per_depth
        store_lanes(ground, side, elevation - eye)
        highest, lowest = greater(highest, elevation), lesser(lowest, elevation)
    return highest - lowest + eye


@inline
def _walk_lines(
    horizons: Horizons, cache: CellCache, view: Entry, sweep: _Sweep, octants: int, depth: int, side: int
) -> int:
    """Those of `octants` in which the ground hides a cell that is still in the view."""
    hidden = 0
    while octants:
        octant = lowest_bit(octants)
        octants ^= 1 << octant
        across, down = (side, depth) if octant & _IS_STEEP else (depth, side)
        across, down = -across if octant & _IS_WEST else across, -down if octant & _IS_NORTH else down
        x, y = sweep.x + across, sweep.y + down
        if holds(cache, view, x, y):
            horizons.walks += 1
            # From the far end, as ground that hides a doubtful cell tends to be near it.
            hidden |= _is_under_ground(horizons, y * sweep.width + x, -across, -down) << octant
    return hidden


@inline
def _sector_of(side: int, sector_width: int) -> int:
    """The sector that holds a cell's centre, at a depth where each is `sector_width` wide."""
    return side * ((1 << (_BITS + _DIVISION_BITS)) // sector_width + 1) >> _DIVISION_BITS


@inline
def _mark(marks: U8, sweep: _Sweep, across: int, down: int, quadrants: int) -> None:
    """Mark the cells this far across and down in those of the four quadrants that have a bit."""
    if across <= sweep.across and down <= sweep.down:
        middle = sweep.origin_mark + down * sweep.marks_across
        marks[middle + across], marks[middle - across] = quadrants, quadrants >> _IS_WEST


@inline
def _mark_hidden(
    horizons: Horizons, cache: CellCache, view: Entry, sweep: _Sweep, depth: int, sides: int, sector_width: int,
    rounding: Lanes,
) -> None:  # fmt: skip
    """Mark what is hidden at one depth."""
    eye = in_each_lane(horizons.eye / depth)
    at_most, at_least = eye + rounding, eye - rounding
    for side in range(sides):
        sector, ground = _sector_of(side, sector_width), load_lanes(horizons.ground, side)
        hidden = lanes_above(load_lanes(horizons.lower, sector), ground + at_most)
        doubtful = lanes_above(load_lanes(horizons.upper, sector), ground + at_least) - hidden
        if doubtful > 0:
            hidden |= _walk_lines(horizons, cache, view, sweep, doubtful, depth, side)
        _mark(horizons.marks, sweep, depth, side, hidden)
        _mark(horizons.marks, sweep, side, depth, hidden >> _IS_STEEP)


@inline
def _hide_marked(horizons: Horizons, words: I64, view: Entry, sweep: _Sweep) -> None:
    """Take the marked cells from the view. Marks left by earlier sweeps fall only on cells out of range."""
    left, right = int(view.left), int(view.right)
    for y in range(view.top, view.bottom + 1):
        shift = _IS_NORTH if y < sweep.y else 0
        row = sweep.origin_mark + abs(y - sweep.y) * sweep.marks_across - sweep.x
        for first_x in range(left & ~63, right + 1, 64):
            hidden = 0
            for x in range(max(left & ~7, first_x), min(right + 1, first_x + 64), 8):
                # Multiplying gathers the lowest bit of each byte into the top byte.
                eight = (horizons.mark_words[(row + x) >> 3] >> shift & 0x0101010101010101) * 0x0102040810204080
                hidden |= (eight >> 56 & 255) << (x & 63)
            words[word_index(view, first_x, y)] &= ~hidden


@inline
def _raise_horizons(horizons: Horizons, sectors: int, sector_width: int) -> None:
    """Add the ground at one depth, where each sector is `sector_width` wide: less than a cell."""
    ground, upper, lower = horizons.ground, horizons.upper, horizons.lower
    start = centre = slope = load_lanes(ground, 0)
    side, past_centre = -1, 1 << _BITS
    for sector in range(sectors):
        past_centre += sector_width
        high = low = start
        if past_centre >= 1 << _BITS:
            # The ground bends only at a cell's centre, so its extremes are there or at the sector's edges.
            side, past_centre = side + 1, past_centre - (1 << _BITS)
            centre = load_lanes(ground, side)
            slope = (load_lanes(ground, side + 1) - centre) * in_each_lane(2.0**-_BITS)
            high, low = greater(start, centre), lesser(start, centre)
        start = centre + slope * in_each_lane(past_centre)
        store_lanes(upper, sector, greater(load_lanes(upper, sector), greater(high, start)))
        store_lanes(lower, sector, greater(load_lanes(lower, sector), lesser(low, start)))


@kernel
def hide_dead_ground(horizons: Horizons, cache: CellCache, cell: int, reach: int) -> None:
    """Take from the cached view of `cell` at `reach` each cell whose line goes under the ground."""
    view, x, y = entry_for(cache, cell, reach), cell % horizons.width, cell // horizons.width
    across, down = max(x - view.left, view.right - x), max(y - view.top, view.bottom - y)
    deepest, widest = max(across, down), min(across, down)
    if deepest < 2:
        return
    _prefetch_heights(horizons, view, x, y)
    origin_mark = across + ((x - across) & 7)
    sweep = _Sweep(x, y, horizons.width, across, down, origin_mark, (origin_mark + across + 8) & ~7)
    horizons.marks[origin_mark] = 0
    sectors = int(_SECTORS_A_CELL * deepest)
    for sector in range(sectors):
        store_lanes(horizons.upper, sector, in_each_lane(-math.inf))
        store_lanes(horizons.lower, sector, in_each_lane(-math.inf))
    first_width, steepest = (1 << _BITS) // sectors + 1, in_each_lane(0)
    for depth in range(1, deepest + 1):
        last_side, sector_width = min(depth, widest, int(math.sqrt(reach - depth * depth))), depth * first_width
        if depth > 1:
            _raise_horizons(horizons, _sector_of(last_side, sector_width) + 1, sector_width - first_width)
        # One cell more, as the last sector may go past the last cell's centre.
        steepest = greater(steepest, _read_ground(horizons, view, sweep, depth, last_side + 2))
        rounding = steepest * in_each_lane(_ROUNDING)
        _mark_hidden(horizons, cache, view, sweep, depth, last_side + 1, sector_width, rounding)
    _hide_marked(horizons, cache.words, view, sweep)
