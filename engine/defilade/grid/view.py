"""A view: the cells seen from one place, as bits in a cache entry's box.

There are 64 cells of a row to a word, aligned with the map's own columns. Fog and "which enemies can I see" are then
a few ors and ands for each row.
"""

import math

from defilade.compiled import inline
from defilade.grid.cache import CellCache, Entry


@inline
def words_across(view: Entry) -> int:
    """How many words hold one row of a view."""
    return (view.right >> 6) - (view.left >> 6) + 1


@inline
def word_index(view: Entry, x: int, y: int) -> int:
    """Which of the cache's words holds a cell of the view's box. Its bit is `x & 63`."""
    return view.start + (y - view.top) * words_across(view) + (x >> 6) - (view.left >> 6)


@inline
def bits_between(first: int, last: int) -> int:
    """Both are included, and either may lie outside the word."""
    return (-1 << max(first, 0)) & ~(-2 << min(last, 63)) if first < 64 and last >= 0 else 0


@inline
def disc_bits(view: Entry, first_x: int, x: int, reach: int) -> int:
    """For the word of a row that begins at `first_x`: the cells of a view's box within a squared distance of `x`."""
    radius = int(math.sqrt(reach))
    return bits_between(max(x - radius, view.left) - first_x, min(x + radius, view.right) - first_x)


@inline
def cut_from(cache: CellCache, view: Entry, longer: Entry, x: int, y: int, reach: int) -> None:
    """Fill a view with the part of a longer one, from the same cell, that is within its reach."""
    for row in range(view.top, view.bottom + 1):
        for first_x in range(view.left & ~63, view.right + 1, 64):
            within = disc_bits(view, first_x, x, reach - (row - y) * (row - y))
            cache.words[word_index(view, first_x, row)] = cache.words[word_index(longer, first_x, row)] & within


@inline
def holds(cache: CellCache, view: Entry, x: int, y: int) -> bool:
    """Whether a cell is in a view. One outside its box is not."""
    if x < view.left or x > view.right or y < view.top or y > view.bottom:
        return False
    return bool((cache.words[word_index(view, x, y)] >> (x & 63)) & 1)


@inline
def line_axes(across: int, down: int, width: int) -> tuple[int, int, int, int]:
    """A line's length along its major axis and along its minor one, then a step along each as a change of cell."""
    x_step, y_step = 1 if across > 0 else -1, width if down > 0 else -width
    if abs(across) >= abs(down):
        return abs(across), abs(down), x_step, y_step
    return abs(down), abs(across), y_step, x_step
