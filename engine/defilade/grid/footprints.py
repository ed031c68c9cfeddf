"""The square of cells that a unit covers. It is known by its top left cell and its extent, which is its size less 1.

Distances and lines run between the nearest cells of two squares, so a unit of one cell is the simplest case of each.
"""

import math

import numpy as np

from defilade.compiled import F64, helper, inline
from defilade.compiled.apart import apart, load
from defilade.grid.angles import cone_bits
from defilade.grid.cache import Entry, allot, entry_for, key_of
from defilade.grid.moves import NOWHERE, Grid, point_of
from defilade.grid.sight import Views, in_view, view_from, word_index, words_across
from defilade.limits import MAX_UNIT_SIZE

_OF_SQUARES, _EXTENTS_SHIFT = 2**36, 30  # in a cache's key, past the reach of any one cell's view


@inline
def square_at(grid: Grid, cell: int, extent: int) -> tuple[int, int, int, int]:
    """Its left, its top, and one past its right and its bottom, as far as it is on the map."""
    x, y = point_of(cell, grid)
    return x, y, min(x + extent + 1, grid.width), min(y + extent + 1, grid.height)


@inline
def gap_between(dx: int, dy: int, extent: int, other_extent: int) -> int:
    """The squared distance between the nearest cells of two squares, the other being at this offset."""
    across, down = max(dx - extent, -dx - other_extent, 0), max(dy - extent, -dy - other_extent, 0)
    return across * across + down * down


@inline
def squared_gap(grid: Grid, cell: int, extent: int, other: int, other_extent: int) -> int:
    (x, y), (other_x, other_y) = point_of(cell, grid), point_of(other, grid)
    return gap_between(other_x - x, other_y - y, extent, other_extent)


@inline
def nearest_part(grid: Grid, cell: int, extent: int, towards: int) -> int:
    """The cell of a square that is nearest another cell."""
    (x, y), (other_x, other_y) = point_of(cell, grid), point_of(towards, grid)
    return min(max(other_y, y), y + extent) * grid.width + min(max(other_x, x), x + extent)


@inline
def corner_of(grid: Grid, cell: int, extent: int, corner: int) -> int:
    """One of a square's four."""
    left, top, right, bottom = square_at(grid, cell, extent)
    return (bottom - 1 if corner & 2 else top) * grid.width + (right - 1 if corner & 1 else left)


@helper
def _mean_of_corners(grid: Grid, values: F64, cell: int, extent: int) -> float:
    top = values[cell] + values[corner_of(grid, cell, extent, 1)]
    return float(top + (values[corner_of(grid, cell, extent, 2)] + values[corner_of(grid, cell, extent, 3)])) / 4


@inline
def value_on(grid: Grid, values: F64, cell: int, extent: int) -> float:
    """Of a map, for a square: the mean at its corners, which favours no side."""
    return _mean_of_corners(grid, values, cell, extent) if extent else float(values[cell])


@helper
def first_part_in(views: Views, view: Entry, grid: Grid, cell: int, extent: int) -> int:
    """The first cell of a square, row by row, that a view holds; or NOWHERE."""
    left, top, right, bottom = square_at(grid, cell, extent)
    for y in range(top, bottom):
        for x in range(left, right):
            if in_view(views, view, x, y):
                return y * grid.width + x
    return NOWHERE


@inline
def cone_from_square(heading: int, fov: int, dx: int, dy: int, extent: int) -> int:
    """As `cone_bits`, from any cell of a square."""
    bits = 0
    for down in range(extent + 1):
        for across in range(extent + 1):
            bits |= cone_bits(heading, fov, dx - across, dy - down)
    return bits


def allow_squares(views: Views) -> None:
    """Let `view_from_square` take squares wider than a cell."""
    views.joined = np.zeros((views.height, views.row_words), np.int64)
    load(_join)


@inline
def _key_for(reach: int, extent: int, other_extent: int) -> int:
    return _OF_SQUARES + (extent * MAX_UNIT_SIZE + other_extent << _EXTENTS_SHIFT) + reach


@apart
def _join(views: Views, cell: int, reach: int, extent: int, other_extent: int) -> None:
    joined, row_words, (x, y), radius = views.joined, views.row_words, point_of(cell, views), int(math.sqrt(reach))
    left, top = max(x - radius - other_extent, 0), max(y - radius - other_extent, 0)
    right, bottom = min(x + extent + radius, views.width - 1), min(y + extent + radius, views.height - 1)
    for from_y in range(y, min(y + extent + 1, views.height)):
        for from_x in range(x, min(x + extent + 1, views.width)):
            view = view_from(views, from_y * views.width + from_x, reach)
            for row in range(view.top, view.bottom + 1):
                for column in range(view.left >> 6, (view.right >> 6) + 1):
                    joined[row * row_words + column] |= views.cache.words[word_index(view, 64 * column, row)]
    key = _key_for(reach, extent, other_extent)
    joint = entry_for(views.cache, cell, key)
    joint.left, joint.top, joint.right, joint.bottom = left, top, right, bottom
    allot(views.cache, cell, key, (bottom - top + 1) * words_across(joint))
    # In order, so each word is read for the last time as it is cleared.
    for row in range(top, bottom + 1):
        for column in range(left >> 6, (right >> 6) + 1):
            bits = beyond = 0
            for below in range(row, min(row + other_extent, bottom) + 1):
                bits |= joined[below * row_words + column]
                beyond |= joined[below * row_words + column + 1] if column < right >> 6 else 0
            for _ in range(other_extent):
                bits, beyond = bits | (bits >> 1 & (2**63 - 1)) | beyond << 63, beyond >> 1
            views.cache.words[word_index(joint, 64 * column, row)], joined[row * row_words + column] = bits, 0


@inline
def view_from_square(views: Views, cell: int, reach: int, extent: int, other_extent: int) -> Entry:
    """Where a square of `other_extent` would have some cell within `reach` and in view of some cell of this one.

    It holds until the next look-up, as a view from `view_from` does.
    """
    if not (extent or other_extent):
        return view_from(views, cell, reach)
    key = _key_for(reach, extent, other_extent)
    joint = entry_for(views.cache, cell, key)
    if joint.key != key_of(cell, key):
        _join(views, cell, reach, extent, other_extent)
    return joint


@helper
def nearest_line(
    views: Views, grid: Grid, cell: int, extent: int, other: int, other_extent: int, reach: int, needs_line: bool
) -> tuple[int, int]:
    """The nearest two cells, one of each square, that are within `reach` and in view; failing that, the nearest."""
    origin = nearest_part(grid, cell, extent, other)
    best, least = (origin, nearest_part(grid, other, other_extent, origin)), reach + 1
    left, top, right, bottom = square_at(grid, cell, extent)
    other_left, other_top, other_right, other_bottom = square_at(grid, other, other_extent)
    for y in range(top, bottom if needs_line else top):
        for x in range(left, right):
            view = view_from(views, y * grid.width + x, reach)
            for other_y in range(other_top, other_bottom):
                for other_x in range(other_left, other_right):
                    distance = gap_between(other_x - x, other_y - y, 0, 0)
                    if distance < least and in_view(views, view, other_x, other_y):
                        best, least = (y * grid.width + x, other_y * grid.width + other_x), distance
    return best
