"""The map: one tile a cell."""

import array as packed
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.errors import DefiladeError, unknown
from defilade.grid.areas import cells_of
from defilade.grid.checks import Area, as_area, as_numbers, check_size


class Tile(IntEnum):
    OPEN = 0
    WALL = 1
    SLOW = 2  # costs more to cross
    WATER = 3  # stops feet, not sight
    COVER = 4  # stops feet, not sight, and shields those beside it
    DOOR = 5  # a wall until it is set to OPEN

    @classmethod
    def named(cls, tile: "Tile | str") -> "Tile":
        """A Tile, from itself or from its name in any letter case."""
        if isinstance(tile, Tile):
            return tile
        if not isinstance(tile, str) or tile.upper() not in cls.__members__:
            raise DefiladeError(unknown("tile", tile, map(str.lower, cls.__members__)))
        return cls[tile.upper()]


SYMBOLS = {".": Tile.OPEN, "#": Tile.WALL, ",": Tile.SLOW, "~": Tile.WATER, "o": Tile.COVER, "+": Tile.DOOR}
_WALKABLE = np.array([tile in (Tile.OPEN, Tile.SLOW) for tile in Tile])
_TRANSPARENT = np.array([tile not in (Tile.WALL, Tile.DOOR) for tile in Tile])
_VALUES = [np.uint8(tile) for tile in Tile]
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


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _index_of(area: Area) -> tuple[int, int] | tuple[slice, slice]:
    """numpy reaches one cell several times faster by numbers than by slices."""
    x, y, width, height = area
    return (y, x) if width == height == 1 else cells_of(area)


class Terrain:
    """A grid of tiles. Points are (x, y) and arrays are [y, x].

    Change it with `set`; each HeatMap, Pathfinder and Sight made on it follows.

    >>> terrain = Terrain([[1, 1, 1], [1, 0, 1]])
    >>> terrain.set((0, 0), "water")
    >>> print(terrain)
    ~..
    .#.
    """

    def __init__(self, walkable: ArrayLike) -> None:
        self._adopt(_as_grid(walkable, "walkable") == 0)

    @classmethod
    def from_tiles(cls, tiles: ArrayLike) -> Self:
        """Terrain from a 2-D array of `Tile` values."""
        array = _as_grid(tiles, "tiles")
        wrong = (array < 0) | (array >= len(Tile))
        if array.dtype.kind == "f":
            wrong |= array != np.floor(array)
        if wrong.any():
            y, x = np.argwhere(wrong)[0]
            raise DefiladeError(f"{array[y, x]} at ({x}, {y}) is not a tile; tiles are 0 to {len(Tile) - 1}")
        terrain = cls.__new__(cls)
        terrain._adopt(array)
        return terrain

    def _adopt(self, tiles: NDArray[Any]) -> None:
        self._tiles = np.array(tiles, np.uint8, order="C")
        self._walkable = _WALKABLE[self._tiles]
        self._transparent = _TRANSPARENT[self._tiles]
        # A version, and the areas changed since. One pair, so that another thread never reads half of it.
        self._changes = 0, packed.array("H")
        self.height: int = tiles.shape[0]
        self.width: int = tiles.shape[1]
        self.shape = (self.height, self.width)
        self.version = self._writes = 0

    @property
    def tiles(self) -> NDArray[np.uint8]:
        """Each cell's `Tile`. A read-only view."""
        return _read_only(self._tiles)

    @property
    def walkable(self) -> NDArray[np.bool_]:
        """True where a unit can stand. A read-only view."""
        return _read_only(self._walkable)

    @property
    def transparent(self) -> NDArray[np.bool_]:
        """True where sight and shots pass. A read-only view."""
        return _read_only(self._transparent)

    def set(self, area: ArrayLike, tile: Tile | str) -> None:
        """Put `tile` at an (x, y), or all over an (x, y, width, height)."""
        changed = as_area(area, self.width, self.height, "area")
        value = _VALUES[Tile.named(tile)]
        differs = self._tiles[_index_of(changed)] != value
        if differs.any() if differs.ndim else differs:
            self._write(changed, value)

    def assign(self, tiles: ArrayLike) -> None:
        """Replace every tile at once, from an array of `Tile` values of the same shape."""
        checked = self.from_tiles(tiles)._tiles
        if checked.shape != self.shape:
            raise DefiladeError(f"tiles must have the terrain's shape {self.shape}, not {checked.shape}")
        rows, columns = np.nonzero(checked != self._tiles)
        if len(rows):
            x, y, width, height = int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1
            self._write((x, y, width, height), checked[y : y + height, x : x + width])

    def _write(self, area: Area, tiles: Any) -> None:
        cells = cells_of(area) if isinstance(tiles, np.ndarray) else _index_of(area)
        self._tiles[cells], self._walkable[cells], self._transparent[cells] = (
            tiles,
            _WALKABLE[tiles],
            _TRANSPARENT[tiles],
        )
        oldest, numbers = self._changes
        numbers.extend(area)
        if len(numbers) >= 8 * _CHANGES_KEPT:
            self._changes = oldest + _CHANGES_KEPT, numbers[4 * _CHANGES_KEPT :]
        self.version = self._writes = self._writes + 1

    def changes_since(self, version: int) -> list[Area]:
        """Areas that hold every cell changed since `version`, each once. Past 16,384 changes it may be the map."""
        oldest, numbers = self._changes
        if not oldest <= version <= self._writes:
            return [(0, 0, self.width, self.height)]
        each = iter(numbers[4 * (version - oldest) :])
        return list(dict.fromkeys(zip(each, each, each, each, strict=True)))

    def copy(self) -> Self:
        return self.from_tiles(self._tiles)

    def __str__(self) -> str:
        symbols = np.array([ord(symbol) for symbol in sorted(SYMBOLS, key=SYMBOLS.__getitem__)], np.uint8)
        return "\n".join(row.tobytes().decode() for row in symbols[self._tiles])

    def __repr__(self) -> str:
        return f"<Terrain {self.width}×{self.height}>"


def as_terrain(terrain: Any) -> Terrain:
    if not isinstance(terrain, Terrain):
        raise DefiladeError(f"expected a Terrain, not {type(terrain).__name__}; wrap an array in Terrain(...)")
    return terrain
