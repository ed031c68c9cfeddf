"""A bounded cache of what depends on terrain alone, by cell and reach.

So that a change of terrain looks only at the entries near it, each is also listed under the block of the map that
holds its box's top left corner. Boxes are sorted into levels by size, and larger ones use larger blocks.
"""

import numpy as np

from defilade.compiled import F64, I32, I64, Int32, Record, Struct, Table, helper, inline, prefetch, top_bit
from defilade.grid.checks import Area

_MOST_WORDS = 8 * 2**20  # 64 MB
_MOST_ENTRIES = 2**18  # but one for every 8 cells, or a large army's views would keep evicting each other
_EMPTY = 0
_LOWEST_LEVEL = 4  # a box of level n is at most 2ⁿ cells a side
_BLOCK_BITS = 2  # and its blocks are a quarter of that


class Entry(Record):
    key: int
    start: Int32
    length: Int32
    # The cells that the entry depends on lie in this box, whose edges are included.
    left: Int32
    top: Int32
    right: Int32
    bottom: Int32


class _Link(Record):
    before: Int32
    after: Int32


class CellCache(Struct):
    entries: Table[Entry]
    links: Table[_Link]  # 0 ends a list; then one for each entry; then the lists' heads
    levels: int  # a bit for each level in use
    words: I64
    halves: I32  # the same memory,
    floats: F64  # and again
    used: int
    hits: int
    misses: int
    examined: int  # entries looked at by `forget`

    def __init__(self, cells: int, words_a_cell: int) -> None:
        self.entries = Entry.table(
            min(1 << (4 * cells).bit_length(), max(_MOST_ENTRIES, 1 << (cells // 16).bit_length()))
        )
        self.links = _Link.table(1 + 2 * len(self.entries))
        # No entry has more than two words for each cell of the map, but for a little padding.
        self.words = np.empty(max(2 * cells + 2, min(cells * words_a_cell, _MOST_WORDS)), np.int64)
        self.halves, self.floats = self.words.view(np.int32), self.words.view(np.float64)
        self._size = cells, words_a_cell

    def __reduce__(self) -> tuple[type["CellCache"], tuple[int, int]]:
        """A copy starts empty: no result depends on what a cache holds."""
        return CellCache, self._size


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


@inline
def fetch_entry(cache: CellCache, cell: int, reach: int) -> None:
    """Start bringing an entry into the processor's cache, to be looked up shortly."""
    prefetch(cache.entries, entry_index(cache, cell, reach))


@inline
def _head_of(cache: CellCache, level: int, column: int, row: int) -> int:
    """The link that heads a block's list. Blocks far apart may share one."""
    return 1 + len(cache.entries) + ((column + row * 0x9E3779B1 + level * 0x85EBCA6B) & (len(cache.entries) - 1))


@inline
def _unlink(cache: CellCache, node: int) -> None:
    link = cache.links[node]
    cache.links[link.before].after, cache.links[link.after].before = link.after, link.before
    link.before = link.after = 0


@inline
def _list_entry(cache: CellCache, index: int) -> None:
    entry, links, node = cache.entries[index], cache.links, 1 + index
    level = max(top_bit(max(entry.right - entry.left, entry.bottom - entry.top)) + 1, _LOWEST_LEVEL)
    head = _head_of(cache, level, entry.left >> (level - _BLOCK_BITS), entry.top >> (level - _BLOCK_BITS))
    _unlink(cache, node)
    links[node].before, links[node].after = head, links[head].after
    links[links[head].after].before = node
    links[head].after = node
    cache.levels |= 1 << level


@helper
def forget(cache: CellCache, area: Area, margin: int) -> None:
    """Drop the entries that come within `margin` cells of `area`."""
    x, y, width, height = area
    left, top, right, bottom = x - margin, y - margin, x + width - 1 + margin, y + height - 1 + margin
    for level in range(_LOWEST_LEVEL, top_bit(cache.levels) + 1):
        if not cache.levels & (1 << level):
            continue
        shift, widest = level - _BLOCK_BITS, (1 << level) - 1
        for row in range(max(top - widest, 0) >> shift, (bottom >> shift) + 1):
            for column in range(max(left - widest, 0) >> shift, (right >> shift) + 1):
                node = cache.links[_head_of(cache, level, column, row)].after
                while node:
                    entry, after = cache.entries[node - 1], cache.links[node].after
                    if entry.left <= right and entry.right >= left and entry.top <= bottom and entry.bottom >= top:
                        entry.key = _EMPTY
                    if entry.key == _EMPTY:
                        _unlink(cache, node)
                    cache.examined += 1
                    node = after


@helper
def allot(cache: CellCache, cell: int, reach: int, length: int) -> None:
    """Give room for `length` words to the entry for `cell` at `reach`, whose box must be set.

    A full cache is emptied, so hold no entry across a look-up.
    """
    if cache.used + length > len(cache.words):
        for index in range(len(cache.entries)):
            cache.entries[index].key = _EMPTY
        cache.used = 0
    entry = entry_for(cache, cell, reach)
    entry.key, entry.start, entry.length = key_of(cell, reach), cache.used, length
    _list_entry(cache, entry_index(cache, cell, reach))
    cache.used += length
    cache.misses += 1
