"""The map: one tile a cell."""

import array as packed
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.compiled import Table
from defilade.errors import DefiladeError
from defilade.grid.areas import box_round, cells_of
from defilade.grid.checks import Area, PointLike, as_area, as_numbers, check_size
from defilade.grid.links import (
    NO_STEPS,
    Link,
    LinkStep,
    Steps,
    check_step_count,
    ends_of,
    links_among,
    steps_for,
    steps_in,
    table_of,
)
from defilade.grid.mobility import ON_FOOT
from defilade.grid.relief import as_heights
from defilade.grid.tiles import BUILT_IN_TILES, SMOKE, Tile, Tileset

_CHANGES_KEPT = 2**14  # at least; at most twice as many, in 8 bytes each


def _as_grid(values: ArrayLike, name: str) -> NDArray[Any]:
    array = as_numbers(values, name)
    if array.ndim != 2:
        raise DefiladeError(f"{name} must be a 2-D array, not one of shape {array.shape}")
    check_size(array.shape[1], array.shape[0])
    if array.dtype.kind == "f" and np.isnan(array).any():
        y, x = np.argwhere(np.isnan(array))[0]
        raise DefiladeError(f"{name} is nan at ({x}, {y})")
    return array


def as_tileset(tileset: object) -> Tileset:
    if not isinstance(tileset, Tileset):
        raise DefiladeError(f"tileset must be a Tileset, not {type(tileset).__name__}; wrap a dict in Tileset(...)")
    return tileset


def _as_tiles(tiles: ArrayLike, tileset: Tileset) -> NDArray[Any]:
    array = _as_grid(tiles, "tiles")
    wrong = (array < 0) | (array >= len(tileset))
    if array.dtype.kind == "f":
        wrong |= array != np.floor(array)
    if wrong.any():
        y, x = np.argwhere(wrong)[0]
        raise DefiladeError(f"{array[y, x]} at ({x}, {y}) is not a tile; tiles are 0 to {len(tileset) - 1}")
    return array


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _index_of(area: Area) -> tuple[int, int] | tuple[slice, slice]:
    """numpy reaches one cell several times faster by numbers than by slices."""
    x, y, width, height = area
    return (y, x) if width == height == 1 else cells_of(area)


class Terrain:
    """The map: a grid of tiles, and of heights if it is not level. Points are (x, y) and arrays are [y, x].

    - `walkable` is a 2-D array: open ground where it is true or non-zero, and wall elsewhere. For other tiles use
      `from_tiles` or `load_map`.
    - `heights` is an array of the same shape, in cell widths. They are kept to 1/65,536 of one, and never change.
    - `tileset` has the tiles that it can hold, by default the six of `Tile`.

    It has a `width`, a `height` and a `shape`. Change it with `set`, `link` and `unlink`; each HeatMap, Pathfinder and
    Sight made on it follows, and its `version` goes up.

    >>> terrain = Terrain([[1, 1, 1], [1, 0, 1]])
    >>> terrain.set((0, 0), "water")
    >>> print(terrain)
    ~..
    .#.
    """

    def __init__(
        self, walkable: ArrayLike, *, heights: ArrayLike | None = None, tileset: Tileset = BUILT_IN_TILES
    ) -> None:
        self._begin(_as_grid(walkable, "walkable") == 0, heights, tileset)

    @classmethod
    def from_tiles(
        cls, tiles: ArrayLike, *, heights: ArrayLike | None = None, tileset: Tileset = BUILT_IN_TILES
    ) -> "Terrain":
        """Terrain from `tiles`, a 2-D array of `Tile` values or of the numbers of a `tileset`'s tiles.

        `heights` is an array of the same shape, in cell widths.
        """
        terrain = Terrain.__new__(Terrain)
        terrain._begin(_as_tiles(tiles, as_tileset(tileset)), heights, tileset)
        return terrain

    def with_codes(self, codes: NDArray[np.uint8], link_steps: Table[LinkStep] | None = None) -> "Terrain":
        """A new Terrain with this one's tileset and heights, from another's `codes`, and its `link_steps` if given."""
        terrain = Terrain.__new__(Terrain)
        terrain._adopt(codes.reshape(self.shape), self._heights, self.tileset)
        terrain._step_table = self.link_steps if link_steps is None else link_steps
        terrain._steps = steps_in(terrain._step_table)
        return terrain

    def _begin(self, tiles: NDArray[Any], heights: ArrayLike | None, tileset: Tileset) -> None:
        checked = None if heights is None else as_heights(heights, tiles.shape)
        self._adopt(tiles, checked, as_tileset(tileset))

    def _adopt(self, codes: NDArray[Any], heights: NDArray[np.float64] | None, tileset: Tileset) -> None:
        self.tileset, self._heights = tileset, heights
        self._codes = np.array(codes, np.uint8, order="C")
        self._tiles = self._codes & (SMOKE - 1)
        self._walkable = tileset.walkable[self._codes]
        self._transparent = tileset.transparent[self._codes]
        # A version, and the areas changed since. One pair, so that another thread never reads half of it.
        self._changes = 0, packed.array("H")
        self._steps: Steps = {}
        self._step_table: Table[LinkStep] | None = None
        self.height: int = codes.shape[0]
        self.width: int = codes.shape[1]
        self.shape = (self.height, self.width)
        self.version = self._writes = 0

    @property
    def tiles(self) -> NDArray[np.uint8]:
        """Each cell's `Tile`, or the number of its tile in `tileset`. A read-only view."""
        return _read_only(self._tiles)

    @property
    def codes(self) -> NDArray[np.uint8]:
        """`tiles`, plus 128 where there is smoke: what a Tileset's arrays are indexed by. A read-only view."""
        return _read_only(self._codes)

    @property
    def smoke(self) -> NDArray[np.bool_]:
        """An array [y, x] that is true where a battle's smoke lies."""
        return self._codes >= SMOKE

    @property
    def heights(self) -> NDArray[np.float64] | None:
        """Each cell's height in cell widths, read-only; or None if it was given none."""
        return None if self._heights is None else _read_only(self._heights)

    @property
    def walkable(self) -> NDArray[np.bool_]:
        """True where a unit on foot can stand. A read-only view."""
        return _read_only(self._walkable)

    @property
    def transparent(self) -> NDArray[np.bool_]:
        """True where sight goes on past the cell. A read-only view."""
        return _read_only(self._transparent)

    @property
    def cost(self) -> NDArray[np.float64]:
        """What it costs to enter each cell on foot, by its tile and its slope; inf where it cannot be entered."""
        return ON_FOOT.cost_on(self)

    def set(self, area: ArrayLike, tile: Tile | str) -> None:
        """Lay `tile`, a `Tile` or a name such as "wall", on `area`: an (x, y) or an (x, y, width, height).

        An unknown tile, or an area that is off the map, raises DefiladeError.
        """
        changed = as_area(area, self.width, self.height, "area")
        value = np.uint8(self.tileset.number(tile))
        differs = self._tiles[_index_of(changed)] != value
        if differs.any() if differs.ndim else differs:
            self._write(changed, value)

    def assign(self, tiles: ArrayLike) -> None:
        """Replace every tile at once by `tiles`, an array of tile numbers of the map's shape."""
        checked = _as_tiles(tiles, self.tileset).astype(np.uint8)
        if checked.shape != self.shape:
            raise DefiladeError(f"tiles must have the terrain's shape {self.shape}, not {checked.shape}")
        if area := box_round(checked != self._tiles):
            self._write(area, checked[cells_of(area)])

    @property
    def links(self) -> tuple[Link, ...]:
        """Its links, in the order of their cells. Each has a `start`, an `end`, a `cost` and `one_way`."""
        return tuple(links_among(self._steps, self.width))

    @property
    def link_steps(self) -> Table[LinkStep]:
        """Internal: each direction of each link. It is the same object until they change."""
        if not self._steps:
            return NO_STEPS
        if self._step_table is None:
            self._step_table = table_of(self._steps)
        return self._step_table

    def link(self, start: PointLike, end: PointLike, cost: float = 1, *, one_way: bool = False) -> None:
        """Join the cell `start` to the cell `end`, and back unless `one_way`: stairs, a ladder, a portal or a drop.

        `cost`, from 0.001 to 1,000,000, is the whole cost of that step, whatever the cells cost. Whoever can stand at
        both ends can take it. Paths, heat, noise and queries follow links; sight does not. Linking the same cells
        again replaces the cost, in the directions given. A cell off the map raises DefiladeError.

        >>> terrain = Terrain([[1, 0, 1]])
        >>> terrain.link((0, 0), (2, 0), cost=3)
        >>> terrain.links
        (Link(start=(0, 0), end=(2, 0), cost=3.0, one_way=False),)
        """
        added = steps_for(ends_of(start, end, self.width, self.height), cost, one_way)
        check_step_count(len(self._steps) + sum(ends not in self._steps for ends in added))
        self._relink({ends: each for ends, each in added.items() if self._steps.get(ends) != each})

    def unlink(self, start: PointLike, end: PointLike) -> None:
        """Remove the link between the cells `start` and `end`, in both directions. It is an error if there is none."""
        ends = ends_of(start, end, self.width, self.height)
        if not (removed := {each: 0.0 for each in (ends, ends[::-1]) if each in self._steps}):
            first, second = (divmod(cell, self.width)[::-1] for cell in ends)
            raise DefiladeError(f"there is no link between {first} and {second}")
        self._relink(removed)

    def _relink(self, changes: Steps) -> None:
        self.write_steps(changes)

    def write_steps(self, changes: Steps) -> None:
        """Internal: set the steps' costs in `changes`, unchecked; 0 removes one. Use `link` or `unlink`."""
        for ends, cost in changes.items():
            if cost:
                self._steps[ends] = cost
            else:
                del self._steps[ends]
            self._step_table = None
        for cell in dict.fromkeys(cell for ends in changes for cell in ends):
            self._log((cell % self.width, cell // self.width, 1, 1))

    def _write(self, area: Area, tiles: Any) -> None:
        cells = cells_of(area) if isinstance(tiles, np.ndarray) else _index_of(area)
        self.write_codes(area, self._codes[cells] & SMOKE | tiles)

    def write_codes(self, area: Area, codes: Any) -> None:
        """Internal: overwrite `area` with `codes`, unchecked. Use `set` or `assign`."""
        cells, tileset = cells_of(area) if isinstance(codes, np.ndarray) else _index_of(area), self.tileset
        self._codes[cells], self._tiles[cells] = codes, codes & (SMOKE - 1)
        self._walkable[cells], self._transparent[cells] = tileset.walkable[codes], tileset.transparent[codes]
        self._log(area)

    def _log(self, area: Area) -> None:
        oldest, numbers = self._changes
        numbers.extend(area)
        if len(numbers) >= 8 * _CHANGES_KEPT:
            self._changes = oldest + _CHANGES_KEPT, numbers[4 * _CHANGES_KEPT :]
        self.version = self._writes = self._writes + 1

    def changes_since(self, version: int) -> list[Area]:
        """The areas (x, y, width, height) that hold every cell changed, or linked, since its `version` had this value.

        Each is listed once. Past 16,384 changes, the answer may be the whole map.
        """
        oldest, numbers = self._changes
        if not oldest <= version <= self._writes:
            return [(0, 0, self.width, self.height)]
        each = iter(numbers[4 * (version - oldest) :])
        return list(dict.fromkeys(zip(each, each, each, each, strict=True)))

    def copy(self) -> "Terrain":
        """A Terrain that can be changed apart from this one."""
        return self.with_codes(self._codes)

    def __str__(self) -> str:
        symbols = np.array([ord(tile.symbol or "?") for tile in self.tileset.types], "<u4")
        return "\n".join(row.tobytes().decode("utf-32-le") for row in symbols[self._tiles])

    def __repr__(self) -> str:
        return f"<Terrain {self.width}×{self.height}>"

    def _repr_png_(self) -> bytes:
        from defilade.pictures.notebook import terrain_png  # now, as matplotlib is slow to import

        return terrain_png(self)


def as_terrain(terrain: Any) -> Terrain:
    if not isinstance(terrain, Terrain):
        raise DefiladeError(f"expected a Terrain, not {type(terrain).__name__}; wrap an array in Terrain(...)")
    return terrain
