"""Shadowcasting on bits: a whole row of a lit wedge is read, tested and lit at once.

A solid cell is seen if any of it is lit, and any other cell if its centre is.
"""

import math

import numpy as np

from defilade.compiled import I64, U8, Record, Struct, Table, helper, inline, kernel, lowest_bit, window
from defilade.grid.cache import CellCache, Entry
from defilade.grid.view import disc_bits, word_index, words_across

CLEAR, SOLID = 1, 2  # kinds of cell. Kind 0 is opaque, but can be stood in.
_WIDEST = 61  # cells of a row taken at once; one more is read at each end
# A slope is a fraction with a small denominator, so one that comes this near to a cell's edge or centre is on it.
_SLACK = 1e-9


class _Bits(Record):
    """64 cells of a row or a column."""

    clear: int
    solid: int


class _Wedge(Record):
    """A lit wedge of a quadrant, from `depth` outwards, between two slopes."""

    depth: int
    low: float
    high: float


class Shadows(Struct):
    width: int
    height: int
    kinds: U8
    # Word n of every row lies together, as a wedge goes from row to row. Cell i of a row is its bit i + 1.
    rows: Table[_Bits]
    columns: Table[_Bits]
    wedges: Table[_Wedge]

    def __init__(self, kinds: U8) -> None:
        self.kinds, (self.height, self.width) = kinds, kinds.shape
        self.rows = _Bits.table(self.height * (self.width // 64 + 2))
        self.columns = _Bits.table(self.width * (self.height // 64 + 2))
        # Each row splits a wedge into fewer parts than it has cells, and waiting wedges do not overlap.
        self.wedges = _Wedge.table(kinds.size // 2 + 2)
        copy_to_bits(self, 0, 0, self.width, self.height)


@inline
def _copy_lines(bits: Table[_Bits], kinds: U8, lines: tuple[int, int, int, int], cells: tuple[int, int, int]) -> None:
    """`lines` and `cells` each give the first, the end and the stride in `kinds`; `lines` also how many there are."""
    for word in range((cells[0] + 1) >> 6, (cells[1] >> 6) + 1):
        first, end = max(cells[0] + 1, 64 * word), min(cells[1] + 1, 64 * word + 64)
        kept = ~(-1 << (first & 63)) | (-2 << ((end - 1) & 63))
        for line in range(lines[0], lines[1]):
            clear = solid = 0
            for bit in range(first, end):
                kind = kinds[line * lines[2] + (bit - 1) * cells[2]]
                clear, solid = clear | (kind & CLEAR) << (bit & 63), solid | (kind >> 1) << (bit & 63)
            both = bits[word * lines[3] + line]
            both.clear, both.solid = both.clear & kept | clear, both.solid & kept | solid


@kernel
def copy_to_bits(shadows: Shadows, x: int, y: int, across: int, down: int) -> None:
    """Bring `rows` and `columns` up to date with an area of `kinds`."""
    width = shadows.width
    _copy_lines(shadows.rows, shadows.kinds, (y, y + down, width, shadows.height), (x, x + across, 1))
    _copy_lines(shadows.columns, shadows.kinds, (x, x + across, 1, width), (y, y + down, width))


@inline
def _joined(low: int, high: int, shift: int) -> int:
    """64 bits of two words, from bit `shift` of the lower."""
    return int(np.int64(np.uint64(low) >> np.uint64(shift))) | (high << 1) << (63 - shift)


@inline
def _light_row(words: I64, view: Entry, x: int, y: int, seen: int) -> None:
    """Bit 0 of `seen` is the cell at (x, y)."""
    index, over = word_index(view, x, y), (seen >> 1) >> (63 - (x & 63))
    words[index] |= seen << (x & 63)
    words[index + (over != 0)] |= over


@inline
def _light_column(words: I64, view: Entry, x: int, y: int, seen: int) -> None:
    index, stride, bit = word_index(view, x, y), words_across(view), 1 << (x & 63)
    while seen:
        words[index + lowest_bit(seen) * stride] |= bit
        seen &= seen - 1


@helper
def _cast_quadrant(shadows: Shadows, words: I64, view: Entry, x: int, y: int, reach: int, quadrant: int) -> None:
    """A line is a row, or for the first two quadrants a column. A side is a place along it, from the origin's."""
    by_columns, outward = quadrant < 2, 1 - 2 * (quadrant & 1)
    if by_columns:
        bits, lines, origin, centre = shadows.columns, shadows.width, x, y
        deepest, least, most = view.right - x if outward > 0 else x - view.left, view.top - y, view.bottom - y
    else:
        bits, lines, origin, centre = shadows.rows, shadows.height, y, x
        deepest, least, most = view.bottom - y if outward > 0 else y - view.top, view.left - x, view.right - x
    wedges, waiting, depth, low, high = shadows.wedges, 0, 1, -1.0, 1.0
    while True:
        runs = first = count = 0
        if depth <= deepest:
            in_range = int(math.sqrt(reach - depth * depth))
            first = max(math.floor(depth * low + (0.5 + _SLACK)), least, -in_range)
            count = min(math.ceil(depth * high - (0.5 + _SLACK)), most, in_range) - first + 1
        if count > _WIDEST:
            rest, waiting, count = wedges[waiting], waiting + 1, _WIDEST
            rest.depth, rest.low, rest.high = depth, (first + count - 0.5) / depth, high
            high = rest.low
        if count > 0:
            line, start = origin + depth * outward, centre + first
            index, shift, row = (start >> 6) * lines + line, start & 63, (1 << count) - 1
            around = _joined(bits[index].clear, bits[index + lines].clear, shift)
            unlit = int(first < depth * low - _SLACK) | int(first + count - 1 > depth * high + _SLACK) << (count - 1)
            seen, runs = row & ~unlit, row
            if ~around & (row << 2 | 3):
                behind = _joined(bits[index - outward].clear, bits[index - outward + lines].clear, shift) >> 1
                solid = _joined(bits[index].solid, bits[index + lines].solid, shift) >> 1
                # With walls on both of its sides that face the origin, any light would have come between them.
                before, after = (1 << min(max(-first, 0), 62)) - 1, -1 << min(max(1 - first, 0), 62)
                reached = behind | (around >> 2) & before | around & after | ~(before | after)
                seen, runs = reached & seen | solid & row, reached & (around >> 1) & row
            if by_columns:
                _light_column(words, view, line, start, seen)
            else:
                _light_row(words, view, start, line, seen)
            if runs == row:
                depth += 1
                continue
        while runs:
            carried = runs + (runs & -runs)
            begin, end = lowest_bit(runs), lowest_bit(carried)
            runs &= carried
            wedge, waiting = wedges[waiting], waiting + 1
            wedge.depth = depth + 1
            wedge.low = (first + begin - 0.5) / depth if begin else low
            wedge.high = (first + end - 0.5) / depth if end < count else high
        if not waiting:
            break
        waiting -= 1
        depth, low, high = wedges[waiting].depth, wedges[waiting].low, wedges[waiting].high


@inline
def _is_all_clear(shadows: Shadows, view: Entry) -> bool:
    for first in range(view.left, view.right + 1, _WIDEST):
        index, wanted = (first >> 6) * shadows.height, (2 << min(view.right + 1 - first, _WIDEST)) - 2
        for row in range(index + view.top, index + view.bottom + 1):
            if ~_joined(shadows.rows[row].clear, shadows.rows[row + shadows.height].clear, first & 63) & wanted:
                return False
    return True


@inline
def _light_disc(words: I64, view: Entry, x: int, y: int, reach: int) -> None:
    for row in range(view.top, view.bottom + 1):
        for first_x in range(view.left & ~63, view.right + 1, 64):
            words[word_index(view, first_x, row)] = disc_bits(view, first_x, x, reach - (row - y) * (row - y))


@inline
def cast_shadows(shadows: Shadows, cache: CellCache, view: Entry, x: int, y: int, reach: int) -> None:
    """Fill a view, whose box is set and whose words are allotted, with what (x, y) sees."""
    words = window(cache.words, view.start, view.length)
    for index in range(len(words)):
        words[index] = 0
    if _is_all_clear(shadows, view):
        _light_disc(cache.words, view, x, y, reach)
    else:
        cache.words[word_index(view, x, y)] = 1 << (x & 63)
        for quadrant in range(4):
            _cast_quadrant(shadows, cache.words, view, x, y, reach, quadrant)
