"""Ground that sight goes only so far into."""

import math

import numpy as np

from defilade.compiled import F64, I32, U8, Struct, inline, kernel, lowest_bit, window
from defilade.grid.cache import CellCache, Entry, entry_for
from defilade.grid.tiles import MOST_SIGHT_DEPTH
from defilade.grid.view import line_axes, word_index

_WHOLE_LINE = math.lcm(*range(1, MOST_SIGHT_DEPTH + 1))  # so that each cell's share is a whole number


class Forests(Struct):
    """How much of a line each cell uses up, given each code's sight depth and each cell's code."""

    width: int
    shares: I32
    share_by_code: I32

    def __init__(self, depths: F64, codes: U8) -> None:
        self.width = codes.shape[1]
        self.share_by_code = (_WHOLE_LINE / depths).astype(np.int32)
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
    for y in range(view.top, view.bottom + 1):
        for first_x in range(view.left & ~63, view.right + 1, 64):
            index = word_index(view, first_x, y)
            untried = words[index]
            while untried:
                bit = lowest_bit(untried)
                untried ^= 1 << bit
                words[index] ^= _is_used_up(forests, cell, first_x + bit - origin_x, y - origin_y) << bit
