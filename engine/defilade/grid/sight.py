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
    Struct,
    copy_items,
    direct,
    flat,
    helper,
    inline,
    kernel,
    lowest_bit,
    window,
)
from defilade.compiled.apart import apart
from defilade.compiled.indirect import address_of, call_at
from defilade.grid.areas import AREA_NUMBERS, area_at, as_array
from defilade.grid.cache import CellCache, Entry, allot, entry_for, forget, key_of
from defilade.grid.checks import PointLike, as_cell, as_number, as_output
from defilade.grid.forests import Forests, hide_behind_forests
from defilade.grid.horizons import Horizons, hide_dead_ground
from defilade.grid.lock import Lock
from defilade.grid.moves import point_of, row_factor
from defilade.grid.relief import MAX_HEIGHT
from defilade.grid.shadows import CLEAR, SOLID, Shadows, cast_shadows, copy_to_bits
from defilade.grid.terrain import Terrain, as_terrain
from defilade.grid.view import cut_from, holds
from defilade.grid.view import word_index as word_index
from defilade.grid.view import words_across as words_across

DEFAULT_EYE = 0.2  # in cell widths above the ground
_LONGEST = 2**15  # a radius that covers any map
_BOOL, _zeros = np.dtype(np.bool_), np.zeros  # looked up once, as a small view takes only a microsecond


class Views(Struct):
    """What each cell sees, cached.

    `depths` is each cell code's sight depth, by default the tileset's: inf is clear, 1 is opaque, and a cell of 2 to
    16 uses up that fraction of each line through it. An opaque code that is `solid` is seen if any part of it is lit;
    by default those are the ones that stop feet. Any other cell is seen if its centre is. Both ends of a line are
    `eye` above the ground, and None ignores heights.
    """

    width: int
    height: int
    row_factor: int
    row_words: int
    kind_by_code: U8
    shadows: Shadows
    cache: CellCache
    horizons: Horizons
    hide_dead_ground: int  # the kernel's address, or 0 without heights
    forests: Forests
    hide_behind_forests: int  # the kernel's address, or 0 if no tile is a forest
    amend: int  # the address of a kernel of (views, cell, reach) that has the last word on each view, or 0
    usual_reach: int  # a shorter view is cut from a cached one of this reach
    joined: I64  # for the views of wide units: a bitmap that is blank between calls

    def __init__(
        self,
        terrain: Terrain,
        *,
        depths: F64 | None = None,
        solid: NDArray[np.bool_] | None = None,
        eye: float | None = DEFAULT_EYE,
    ) -> None:
        self.version = terrain.version
        self.height, self.width = terrain.shape
        self.row_factor = row_factor(terrain.width)
        self.row_words = (terrain.width + 63) // 64
        depths = terrain.tileset.sight_depth if depths is None else depths
        solid = ~terrain.tileset.walkable if solid is None else solid
        self.kind_by_code = np.where(depths > 1, CLEAR, solid * SOLID).astype(np.uint8)
        self.shadows = Shadows(self.kind_by_code[terrain.codes])
        self.cache = CellCache(terrain.codes.size, words_a_cell=128)
        if eye is not None and terrain.heights is not None:
            self.horizons = Horizons(terrain.heights, eye)
        if ((depths > 1) & (depths < math.inf)).any():
            self.forests = Forests(depths, terrain.codes)
        self._set_addresses()

    def _set_addresses(self) -> None:
        """Set what a copy cannot take from its original, which may be in another process."""
        if "horizons" in vars(self):
            self.hide_dead_ground = address_of(hide_dead_ground)
        if "forests" in vars(self):
            self.hide_behind_forests = address_of(hide_behind_forests)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._set_addresses()

    def follow(self, terrain: Terrain) -> None:
        """Catch up with the terrain's changes, at a cost that goes by what they touch."""
        version = terrain.version
        if self.version != version:
            _follow(self, terrain.codes, as_array(terrain.changes_since(self.version)))
            self.version = version


@helper
def update_views(views: Views, codes: U8, areas: I64) -> None:
    """Follow the cells' `codes`, which have changed only within `areas`."""
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = area = area_at(areas, at)
        for y in range(top, top + down):
            for cell in range(y * views.width + left, y * views.width + left + across):
                views.shadows.kinds[cell] = views.kind_by_code[codes[cell]]
                if views.hide_behind_forests:
                    views.forests.shares[cell] = views.forests.share_by_code[codes[cell]]
        copy_to_bits(views.shadows, left, top, across, down)
        forget(views.cache, area, 0)


@kernel
def _follow(views: Views, codes: U8, areas: I64) -> None:
    update_views(views, codes, areas)


@functools.lru_cache(maxsize=256)
def reach_of(radius: float) -> int:
    """A radius as views are keyed: the greatest squared distance within it."""
    return math.floor(min(radius, _LONGEST) ** 2 + 1e-9)


@apart
def cast_view(views: Views, view: Entry, cell: int, reach: int) -> None:
    x, y = point_of(cell, views)
    radius = int(math.sqrt(reach))
    view.left, view.right = max(x - radius, 0), min(x + radius, views.width - 1)
    view.top, view.bottom = max(y - radius, 0), min(y + radius, views.height - 1)
    allot(views.cache, cell, reach, (view.bottom - view.top + 1) * words_across(view))
    longer = entry_for(views.cache, cell, views.usual_reach)
    # Horizons are divided up by the reach, so with them a shorter view is not quite part of a longer one.
    if (
        reach < views.usual_reach
        and longer.key == key_of(cell, views.usual_reach)
        and not (views.hide_dead_ground or views.amend)
    ):
        cut_from(views.cache, view, longer, x, y, reach)
        return
    cast_shadows(views.shadows, views.cache, view, x, y, reach)
    if views.hide_dead_ground:
        call_at(views.hide_dead_ground, (views.horizons, views.cache, cell, reach))
    if views.hide_behind_forests:
        call_at(views.hide_behind_forests, (views.forests, views.cache, cell, reach))
    if views.amend:
        call_at(views.amend, (views, cell, reach))


@inline
def view_from(views: Views, cell: int, reach: int) -> Entry:
    """What `cell` sees within `reach`. It holds until the next call."""
    view = entry_for(views.cache, cell, reach)
    if view.key == key_of(cell, reach):
        views.cache.hits += 1
    else:
        cast_view(views, view, cell, reach)
    return view


@inline
def in_view(views: Views, view: Entry, x: int, y: int) -> bool:
    """Whether a view from `view_from` holds a cell, which may be anywhere."""
    return holds(views.cache, view, x, y)


@inline
def bit_at(bitmap: I64, row_words: int, x: int, y: int) -> int:
    """One cell of a bitmap, which is the whole map as bits in the layout of a view."""
    return int((bitmap[y * row_words + (x >> 6)] >> (x & 63)) & 1)


@inline
def is_opaque(views: Views, cell: int) -> bool:
    return bool(views.shadows.kinds[cell] != CLEAR)


def unpack_bitmap(bitmap: I64, width: int) -> NDArray[np.bool_]:
    """A bitmap of shape (height, words) as an array [y, x]."""
    return np.unpackbits(bitmap.view(np.uint8), axis=1, count=width, bitorder="little").view(np.bool_)


_UNPACKED = unpack_bitmap(np.arange(256, dtype=np.int64)[:, None], 8)  # the cells of each byte


@kernel
def _fill_view(views: Views, cell: int, reach: int, visible: NDArray[np.bool_]) -> None:
    """Mark a view in an array that is all False, 32 cells at a time."""
    view, unpacked = view_from(views, cell, reach), flat(_UNPACKED)
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left & ~31, view.right + 1, 32):
            bits, first = views.cache.words[word_index(view, x, y)] >> (x & 32) & 0xFFFFFFFF, y * views.width + x
            if bits and first + 32 <= len(visible):
                # Past the end of a row this writes False, on cells that are filled later.
                for bit in range(0, 32, 8):
                    copy_items(window(visible, first + bit, 8), window(unpacked, 8 * (bits >> bit & 255), 8))
                continue
            while bits:
                visible[first + lowest_bit(bits)] = True
                bits &= bits - 1


@kernel
def sees(views: Views, cell: int, other: int, reach: int) -> bool:
    x, y = point_of(other, views)
    return in_view(views, view_from(views, cell, reach), x, y)


class Sight:
    """Fields of view and lines of sight on a `terrain`. Points are (x, y) and arrays are [y, x].

    A line runs between two cells' centres. Opaque tiles block it, as do two that touch at a corner, enough forest, and
    ground that rises above it. Where the terrain has heights, both ends are `eye` cell widths above the ground. Between
    cells that a unit can stand in, sight is symmetric. It follows the terrain's changes, and threads may share one.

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
        self._fill = direct(_fill_view)

    def __reduce__(self) -> tuple[type["Sight"], tuple[Terrain, float]]:
        return Sight, (self.terrain, self._eye)

    @property
    def eye(self) -> float:
        """How far above the ground both ends of a line are, in cell widths."""
        return self._eye

    def field_of_view(
        self, origin: PointLike, radius: float = math.inf, *, out: NDArray[np.bool_] | None = None
    ) -> NDArray[np.bool_]:
        """An array of the whole map: True for each cell that `origin` sees within `radius` cell widths.

        A wall is seen if any part of it is. `out` is a bool array to fill and return. An origin off the map raises
        DefiladeError.
        """
        terrain = self.terrain
        x, y = origin if type(origin) is tuple and len(origin) == 2 else (None, None)
        # The usual arguments are checked here, as a call for each would be a tenth of a small view's time.
        if type(x) is int and type(y) is int and 0 <= x < terrain.width and 0 <= y < terrain.height:
            cell = y * terrain.width + x
        else:
            cell = as_cell(origin, terrain.width, terrain.height, "origin")
        reach = (
            radius * radius if type(radius) is int and 0 <= radius < _LONGEST else reach_of(as_number(radius, "radius"))
        )
        if out is None:
            out = _zeros(terrain.shape, _BOOL)
        else:
            as_output(out, terrain.shape, np.bool_).fill(False)
        if self._views.version != terrain.version:
            with self._lock:
                self._views.follow(terrain)
        self._fill(self._views, cell, reach, out)  # a kernel holds the GIL, so it needs no lock
        return out

    def sees(self, origin: PointLike, target: PointLike) -> bool:
        """Whether no wall, forest or crest blocks the line from `origin` to `target`, however long."""
        width, height = self.terrain.width, self.terrain.height
        cell, other = as_cell(origin, width, height, "origin"), as_cell(target, width, height, "target")
        # A power of two, so that targets at like distances share one cached view.
        reach = 1 << ((cell % width - other % width) ** 2 + (cell // width - other // width) ** 2).bit_length()
        with self._lock:
            self._views.follow(self.terrain)
            return sees(self._views, cell, other, reach)
