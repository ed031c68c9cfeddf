"""Symmetric line of sight: if one cell that a unit can stand in sees another, that one sees it.

A view is what shadowcasting lights, less what higher ground and forests hide.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import (
    F64,
    I64,
    U8,
    Int32,
    Record,
    Struct,
    Table,
    copy_items,
    direct,
    flat,
    helper,
    inline,
    kernel,
    lowest_bit,
    window,
)
from defilade.compiled.indirect import address_of, call_at
from defilade.grid.areas import cells_of
from defilade.grid.cache import CellCache, Entry, allot, entry_for, key_of
from defilade.grid.checks import PointLike, as_cell, as_number, as_output
from defilade.grid.forests import Forests, hide_behind_forests
from defilade.grid.horizons import Horizons, hide_dead_ground
from defilade.grid.lock import Lock
from defilade.grid.moves import STRAIGHT, point_of, row_factor, step_x, step_y
from defilade.grid.relief import MAX_HEIGHT
from defilade.grid.terrain import Terrain, as_terrain
from defilade.grid.view import holds
from defilade.grid.view import word_index as word_index
from defilade.grid.view import words_across as words_across

DEFAULT_EYE = 0.2  # in cell widths above the ground
_CLEAR, _SOLID = 1, 2  # kinds of cell. Kind 0 is opaque, but can be stood in.
_EIGHT_CLEAR = _CLEAR * 0x0101010101010101


class _Wedge(Record):
    """A lit wedge of a quadrant, from `depth` outwards. Each edge's slope is rise / run."""

    depth: Int32
    low_rise: Int32
    low_run: Int32
    high_rise: Int32
    high_run: Int32


class Views(Struct):
    """What each cell sees, cached.

    `depths` is each cell code's sight depth, by default the tileset's: inf is clear, 1 is opaque, and a cell of 2 to
    16 uses up that fraction of each line through it. An opaque code that is `solid` is seen if any part of it is lit;
    by default those are the ones that stop feet. Any other cell is seen if its centre is. Both ends of a line are
    `eye` above the ground, and None ignores heights. Without `sealed_corners`, lines pass between opaque cells that
    touch at a corner.
    """

    width: int
    height: int
    row_factor: int
    row_words: int
    kinds: U8
    kind_words: I64  # the same memory
    sealed_corners: int
    wedges: Table[_Wedge]
    cache: CellCache
    horizons: Horizons
    hide_dead_ground: int  # the kernel's address, or 0 without heights
    forests: Forests
    hide_behind_forests: int  # the kernel's address, or 0 if no tile is a forest

    def __init__(
        self,
        terrain: Terrain,
        *,
        depths: F64 | None = None,
        solid: NDArray[np.bool_] | None = None,
        eye: float | None = DEFAULT_EYE,
        sealed_corners: bool = True,
    ) -> None:
        self.version = terrain.version
        self.sealed_corners = bool(sealed_corners)
        self.height, self.width = terrain.shape
        self.row_factor = row_factor(terrain.width)
        self.row_words = (terrain.width + 63) // 64
        depths = terrain.tileset.sight_depth if depths is None else depths
        solid = ~terrain.tileset.walkable if solid is None else solid
        self._kind_by_code = np.where(depths > 1, _CLEAR, solid * _SOLID).astype(np.uint8)
        self.kind_words = np.full(terrain.codes.size // 8 + 1, _EIGHT_CLEAR)
        # Waiting wedges do not overlap, and each was split off by a wall of its own.
        self.wedges = _Wedge.table(terrain.codes.size // 2 + 2)
        self.cache = CellCache(terrain.codes.size, words_a_cell=128)
        if eye is not None and terrain.heights is not None:
            self.horizons = Horizons(terrain.heights, eye)
        if ((depths > 1) & (depths < math.inf)).any():
            self.forests = Forests(depths, terrain.codes)
        self._set_addresses()
        self.kinds[:] = self._kind_by_code[terrain.codes]

    def _set_addresses(self) -> None:
        """Set what a copy cannot take from its original, which may be in another process."""
        self.kinds = self.kind_words.view(np.uint8)[: self.height * self.width].reshape(self.height, self.width)
        if "horizons" in vars(self):
            self.hide_dead_ground = address_of(hide_dead_ground, self.horizons, self.cache, 0, 0)
        if "forests" in vars(self):
            self.hide_behind_forests = address_of(hide_behind_forests, self.forests, self.cache, 0, 0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._set_addresses()

    def follow(self, terrain: Terrain) -> None:
        """Catch up with the terrain's changes, at a cost that goes by what they touch."""
        version = terrain.version
        if self.version != version:
            codes = terrain.codes
            for area in terrain.changes_since(self.version):
                self.cache.forget(area, margin=0)
                cells = cells_of(area)
                self.kinds[cells] = self._kind_by_code.take(codes[cells])
                if self.hide_behind_forests:
                    self.forests.shares[cells] = self.forests.share_by_code.take(codes[cells])
            self.version = version


@functools.lru_cache(maxsize=256)
def reach_of(radius: float) -> int:
    """A radius as views are keyed: the greatest squared distance within it."""
    return math.floor(min(radius, 2**15) ** 2 + 1e-9)


@inline
def _floor_divide(top: int, bottom: int) -> int:
    return math.floor(top / bottom)


@inline
def _push(views: Views, count: int, depth: int, low_rise: int, low_run: int, high_rise: int, high_run: int) -> int:
    wedge = views.wedges[count]
    wedge.depth = depth
    wedge.low_rise, wedge.low_run, wedge.high_rise, wedge.high_run = low_rise, low_run, high_rise, high_run
    return count + 1


@helper
def _cast_quadrant(views: Views, view: Entry, x: int, y: int, reach: int, direction: int) -> None:
    """Shadowcasting in which a solid cell is seen if any of it is lit, and any other if its centre is."""
    words, kinds, width = views.cache.words, views.kinds, views.width
    out_x, out_y = step_x(direction), step_y(direction)
    side_x, side_y = abs(out_y), abs(out_x)
    if out_x:
        deepest, least, most = view.right - x if out_x > 0 else x - view.left, view.top - y, view.bottom - y
    else:
        deepest, least, most = view.bottom - y if out_y > 0 else y - view.top, view.left - x, view.right - x
    outward, sideways, sealed_corners = out_x + out_y * width, side_x + side_y * width, views.sealed_corners
    row_words = words_across(view)
    first_word = view.start - view.top * row_words - (view.left >> 6)
    count = _push(views, 0, 1, -1, 1, 1, 1)
    while count:
        count -= 1
        wedge = views.wedges[count]
        depth, low_rise, low_run = int(wedge.depth), int(wedge.low_rise), int(wedge.low_run)
        high_rise, high_run = int(wedge.high_rise), int(wedge.high_run)
        if depth > deepest:
            continue
        in_range = int(math.sqrt(reach - depth * depth))
        first = max(_floor_divide(2 * depth * low_rise + low_run, 2 * low_run), least, -in_range)
        last = min(-_floor_divide(high_run - 2 * depth * high_rise, 2 * high_run), most, in_range)
        was_clear = False
        for side in range(first, last + 1):
            cell_x, cell_y = x + depth * out_x + side * side_x, y + depth * out_y + side * side_y
            cell = cell_y * width + cell_x
            kind, is_reached = kinds[cell], True
            # With walls on both of its sides that face the origin, any light would have come between them.
            if kinds[cell - outward] != _CLEAR and sealed_corners and side:
                is_reached = kinds[cell - sideways if side > 0 else cell + sideways] == _CLEAR
            is_clear = is_reached & (kind == _CLEAR)
            if is_clear != was_clear and side > first:
                if is_clear:
                    low_rise, low_run = 2 * side - 1, 2 * depth
                else:
                    count = _push(views, count, depth + 1, low_rise, low_run, 2 * side - 1, 2 * depth)
            lit = (side * low_run >= depth * low_rise) & (side * high_run <= depth * high_rise)
            is_seen = (lit & is_reached) | (kind == _SOLID)
            words[first_word + cell_y * row_words + (cell_x >> 6)] |= is_seen << (cell_x & 63)
            was_clear = is_clear
        if was_clear:
            count = _push(views, count, depth + 1, low_rise, low_run, high_rise, high_run)


@inline
def _is_all_clear(views: Views, view: Entry) -> bool:
    """Whether nothing opaque is in a view's box, or in the few cells that share a word with it."""
    for y in range(view.top, view.bottom + 1):
        for index in range((y * views.width + view.left) >> 3, ((y * views.width + view.right) >> 3) + 1):
            if views.kind_words[index] != _EIGHT_CLEAR:
                return False
    return True


@inline
def _light_disc(views: Views, view: Entry, x: int, y: int, reach: int) -> None:
    for row in range(view.top, view.bottom + 1):
        in_range = int(math.sqrt(reach - (row - y) * (row - y)))
        first, last = max(x - in_range, view.left), min(x + in_range, view.right)
        for first_x in range(first & ~63, last + 1, 64):
            bits = (-1 << max(first - first_x, 0)) & ~(-2 << min(last - first_x, 63))
            views.cache.words[word_index(view, first_x, row)] = bits


@helper
def _cast(views: Views, view: Entry, cell: int, reach: int) -> None:
    x, y = point_of(cell, views)
    radius = int(math.sqrt(reach))
    view.left, view.right = max(x - radius, 0), min(x + radius, views.width - 1)
    view.top, view.bottom = max(y - radius, 0), min(y + radius, views.height - 1)
    allot(views.cache, cell, reach, (view.bottom - view.top + 1) * words_across(view))
    words = window(views.cache.words, view.start, view.length)
    for index in range(len(words)):
        words[index] = 0
    if _is_all_clear(views, view):
        _light_disc(views, view, x, y, reach)
    else:
        views.cache.words[word_index(view, x, y)] = 1 << (x & 63)
        for direction in range(STRAIGHT):
            _cast_quadrant(views, view, x, y, reach, direction)
    if views.hide_dead_ground:
        call_at(views.hide_dead_ground, (views.horizons, views.cache, cell, reach))
    if views.hide_behind_forests:
        call_at(views.hide_behind_forests, (views.forests, views.cache, cell, reach))


@inline
def view_from(views: Views, cell: int, reach: int) -> Entry:
    """What `cell` sees within `reach`. It holds until the next call."""
    view = entry_for(views.cache, cell, reach)
    if view.key == key_of(cell, reach):
        views.cache.hits += 1
    else:
        _cast(views, view, cell, reach)
    return view


@inline
def in_view(views: Views, view: Entry, x: int, y: int) -> bool:
    """Whether a view from `view_from` holds a cell, which may be anywhere."""
    return holds(views.cache, view, x, y)


@inline
def bit_at(board: I64, row_words: int, x: int, y: int) -> int:
    """One cell of a board, which is the whole map as bits in the layout of a view."""
    return int((board[y * row_words + (x >> 6)] >> (x & 63)) & 1)


@inline
def is_opaque(views: Views, cell: int) -> bool:
    return bool(views.kinds[cell] != _CLEAR)


def unpack_board(board: I64, width: int) -> NDArray[np.bool_]:
    """A board of shape (height, words) as an array [y, x]."""
    return np.unpackbits(board.view(np.uint8), axis=1, count=width, bitorder="little").view(np.bool_)


_UNPACKED = unpack_board(np.arange(256, dtype=np.int64)[:, None], 8)  # the cells of each byte


@kernel
def _fill_view(views: Views, cell: int, reach: int, visible: NDArray[np.bool_]) -> None:
    view, words, cells = view_from(views, cell, reach), views.cache.words, flat(visible)
    for y in range(view.top, view.bottom + 1):
        for first_x in range(view.left & ~63, view.right + 1, 64):
            word = words[word_index(view, first_x, y)]
            while word:
                bit = lowest_bit(word) & ~7
                first, eight = y * views.width + first_x + bit, window(flat(_UNPACKED), 8 * (word >> bit & 255), 8)
                # Past the end of a row this writes False, on cells that are filled later.
                if first + 8 <= len(cells):
                    copy_items(window(cells, first, 8), eight)
                else:
                    copy_items(window(cells, first, len(cells) - first), eight)
                word &= ~(255 << bit)


@kernel
def sees(views: Views, cell: int, other: int, reach: int) -> bool:
    x, y = point_of(other, views)
    return in_view(views, view_from(views, cell, reach), x, y)


class Sight:
    """Fields of view on a terrain. Where it has heights, both ends of a line are `eye` cell widths above the ground.

    >>> terrain = Terrain([[1, 1, 0, 1, 1], [1, 1, 0, 1, 1], [1, 1, 1, 1, 1]])
    >>> Sight(terrain).field_of_view((0, 0), radius=9).astype(int)
    array([[1, 1, 1, 0, 0],
           [1, 1, 1, 0, 0],
           [1, 1, 1, 0, 0]])
    >>> ridge = Terrain([[1, 1, 1]], heights=[[0, 1, 0]])
    >>> Sight(ridge).sees((0, 0), (2, 0)), Sight(ridge, eye=1).sees((0, 0), (2, 0))
    (False, True)
    """

    def __init__(self, terrain: Terrain, eye: float = DEFAULT_EYE) -> None:
        self.terrain, self._eye = as_terrain(terrain), as_number(eye, "eye", most=MAX_HEIGHT)
        self._views, self._lock = Views(terrain, eye=self._eye), Lock()
        self._fill = direct(_fill_view, self._views, 0, 0, np.zeros((1, 1), np.bool_))

    def __reduce__(self) -> tuple[type["Sight"], tuple[Terrain, float]]:
        return Sight, (self.terrain, self._eye)

    @property
    def eye(self) -> float:
        """How far above the ground both ends of a line are, in cell widths."""
        return self._eye

    def field_of_view(
        self, origin: PointLike, radius: float = math.inf, *, out: NDArray[np.bool_] | None = None
    ) -> NDArray[np.bool_]:
        """True for each cell, walls too, that `origin` sees within `radius`."""
        terrain = self.terrain
        cell = as_cell(origin, terrain.width, terrain.height, "origin")
        reach = reach_of(radius if type(radius) is int and radius >= 0 else as_number(radius, "radius"))
        if out is None:
            out = np.zeros(terrain.shape, np.bool_)
        else:
            as_output(out, terrain.shape, np.bool_).fill(False)
        with self._lock:
            if self._views.version != terrain.version:
                self._views.follow(terrain)
            self._fill(self._views, cell, reach, out)
        return out

    def sees(self, origin: PointLike, target: PointLike) -> bool:
        """Whether no wall, forest or crest blocks the line between two cells, however long."""
        width, height = self.terrain.width, self.terrain.height
        cell, other = as_cell(origin, width, height, "origin"), as_cell(target, width, height, "target")
        # A power of two, so that targets at like distances share one cached view.
        reach = 1 << ((cell % width - other % width) ** 2 + (cell // width - other // width) ** 2).bit_length()
        with self._lock:
            self._views.follow(self.terrain)
            return sees(self._views, cell, other, reach)
