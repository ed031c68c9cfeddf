"""A bounded cache of what depends on terrain alone, by cell and reach."""

import numpy as np

from defilade.compiled import I32, I64, Int32, Record, Struct, Table, helper, inline
from defilade.grid.checks import Area

_MOST_WORDS = 8 * 2**20  # 64 MB
_MOST_ENTRIES = 2**18
_EMPTY = 0


class Entry(Record):
    key: int
    start: Int32
    length: Int32
    # The cells that the entry depends on lie in this box, whose edges are included.
    left: Int32
    top: Int32
    right: Int32
    bottom: Int32


class CellCache(Struct):
    entries: Table[Entry]
    words: I64
    halves: I32  # the same memory
    used: int
    hits: int
    misses: int

    def __init__(self, cells: int, words_a_cell: int) -> None:
        self.entries = Entry.table(min(1 << (4 * cells).bit_length(), _MOST_ENTRIES))
        # No entry is longer than the map has cells, but for a little padding.
        self.words = np.empty(max(cells + 2, min(cells * words_a_cell, _MOST_WORDS)), np.int64)
        self.halves = self.words.view(np.int32)
        self._size = cells, words_a_cell

    def __reduce__(self) -> tuple[type["CellCache"], tuple[int, int]]:
        """A copy starts empty: no result depends on what a cache holds."""
        return CellCache, self._size

    def forget(self, area: Area, margin: int) -> None:
        """Drop the entries that come within `margin` cells of `area`."""
        x, y, width, height = area
        entries = self.entries
        across = (entries["left"] < x + width + margin) & (entries["right"] >= x - margin)
        down = (entries["top"] < y + height + margin) & (entries["bottom"] >= y - margin)
        entries["key"][across & down] = _EMPTY


@inline
def key_of(cell: int, reach: int) -> int:
    return ((reach << 25) | cell) + 1


@inline
def entry_index(cache: CellCache, cell: int, reach: int) -> int:
    return (cell + (reach * 0x9E3779B1 >> 13)) & (len(cache.entries) - 1)


@inline
def entry_for(cache: CellCache, cell: int, reach: int) -> Entry:
    """The one entry that may hold `cell` at `reach`. It does if its key is `key_of(cell, reach)`."""
    return cache.entries[entry_index(cache, cell, reach)]


@helper
def allot(cache: CellCache, entry: Entry, key: int, length: int) -> None:
    """Give `entry` room for `length` words. A full cache is emptied, so hold no entry across a look-up."""
    if cache.used + length > len(cache.words):
        for index in range(len(cache.entries)):
            cache.entries[index].key = _EMPTY
        cache.used = 0
    entry.key, entry.start, entry.length = key, cache.used, length
    cache.used += length
    cache.misses += 1
