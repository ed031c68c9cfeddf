"""Ground that sight goes only so far into."""

import math

import numpy as np

from defilade.compiled import F64, I32, I64, U8, Struct, inline, kernel, lowest_bit, window
from defilade.grid.cache import CellCache, Entry, entry_for
from defilade.grid.tiles import MOST_SIGHT_DEPTH
from defilade.grid.view import line_axes, word_index

_WHOLE_LINE = math.lcm(*range(1, MOST_SIGHT_DEPTH + 1))  # so that each cell's share is a whole number


class Forests(Struct):
    """How much of a line each cell uses up, given each code's sight depth and each cell's code."""

    width: int
    shares: I32
    share_by_code: I32
    totals: I64  # scratch: for each x, the shares in the rectangle from a view's origin to that cell of one row

    def __init__(self, depths: F64, codes: U8) -> None:
        self.width = codes.shape[1]
        self.share_by_code = (_WHOLE_LINE / depths).astype(np.int32)
        self.totals = np.zeros(self.width, np.int64)
        self.shares = self.share_by_code[codes]


@inline
def _has_forest(forests: Forests, view: Entry) -> bool:
    found = False
    for y in range(view.top, view.bottom + 1):
        shares = window(forests.shares, y * forests.width + view.left, view.right - view.left + 1)
        for index in range(len(shares)):
            found |= (shares[index] > 0) & (shares[index] < _WHOLE_LINE)
        if found:
            break
    return found


@inline
def _add_row(forests: Forests, view: Entry, origin_x: int, y: int) -> None:
    """Widen by a row the rectangles that `totals` is of."""
    shares, totals = window(forests.shares, y * forests.width, forests.width), forests.totals
    own = shares[origin_x] if shares[origin_x] < _WHOLE_LINE else 0
    totals[origin_x] += own
    for step, end in ((1, view.right + 1), (-1, view.left - 1)):
        total = own
        for x in range(origin_x + step, end, step):
            total += shares[x] if shares[x] < _WHOLE_LINE else 0
            totals[x] += total


@inline
def _is_used_up(forests: Forests, cell: int, across: int, down: int) -> bool:
    depth, side, outward, sideways = line_axes(across, down, forests.width)
    shares, used = forests.shares, 0
    past_edge = depth  # how far the line is past the near edge of `cell`, which is 2 * depth wide
    for _ in range(1, depth):
        past_edge += 2 * side
        crosses = past_edge >= 2 * depth
        cell += outward + crosses * sideways
        past_edge -= crosses * 2 * depth
        # Exactly between two cells, a line goes through the clearer, as it may graze a wall.
        share = min(shares[cell], shares[cell - (past_edge == 0) * sideways])
        used += share if share < _WHOLE_LINE else 0  # shadowcasting has dealt with what is opaque
        if used >= _WHOLE_LINE:
            return True
    return False


@kernel
def hide_behind_forests(forests: Forests, cache: CellCache, cell: int, reach: int) -> None:
    """Take from the cached view of `cell` at `reach` each cell whose line is used up on the way."""
    view, words = entry_for(cache, cell, reach), cache.words
    if not _has_forest(forests, view):
        return
    origin_x, origin_y = cell % forests.width, cell // forests.width
    for step, end in ((1, view.bottom + 1), (-1, view.top - 1)):
        for x in range(view.left, view.right + 1):
            forests.totals[x] = 0
        for y in range(origin_y, end, step):
            _add_row(forests, view, origin_x, y)
            for first_x in range(view.left & ~63, view.right + 1 if y != origin_y or step > 0 else 0, 64):
                index = word_index(view, first_x, y)
                untried = words[index]
                while untried:
                    bit = lowest_bit(untried)
                    untried ^= 1 << bit
                    if forests.totals[first_x + bit] >= _WHOLE_LINE:  # else no line in the rectangle could be
                        words[index] ^= _is_used_up(forests, cell, first_x + bit - origin_x, y - origin_y) << bit
