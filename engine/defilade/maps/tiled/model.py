"""A Tiled map with its links, groups and offsets resolved. Lengths are in cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from defilade.maps.tiled.projection import Position, Projection


@dataclass(frozen=True, eq=False)
class Patch:
    """A rectangle of tile numbers that lies wholly on the map; 0 is no tile."""

    x: int
    y: int
    gids: NDArray[np.unsignedinteger]
    flips: NDArray[np.uint8] | None = None

    def has(self, wanted: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Where the tile is one of `wanted`, which is sorted. Unlike `np.isin`, it is quick for many small patches."""
        if not len(wanted):
            return np.zeros(self.gids.shape, np.bool_)
        found: NDArray[np.bool_] = wanted.take(np.searchsorted(wanted, self.gids), mode="clip") == self.gids
        return found


@dataclass(frozen=True)
class TileLayer:
    name: str
    path: str  # with its groups: "outdoors/walls"
    patches: list[Patch]
    class_name: str = ""
    properties: frozenset[str] = frozenset()  # those that are true, on it or on its groups
    gids_by_class: Mapping[str, list[int]] = field(default_factory=dict)  # in LDtk, each layer has its own


@dataclass(frozen=True, slots=True)
class Outline:
    points: list[Position]
    closed: bool = True
    # For an ellipse or capsule, `points` is its box, and these are the corner radii as shares of the sides.
    rounding: tuple[float, float] | None = None


@dataclass(frozen=True)
class TileKind:
    """What a tileset says of a tile. Its lengths are in pixels."""

    width: float = 0
    height: float = 0
    anchor: Position | None = None  # where in its picture an object's position lies
    offset: Position = (0, 0)
    fits_grid: bool = False  # on a tile layer, it is drawn at the size of a cell
    keeps_aspect: bool = False  # in a box of another shape, it is centred and not stretched
    class_name: str = ""
    properties: dict[str, bool] = field(default_factory=dict)
    shapes: list[Outline] = field(default_factory=list)  # for collisions; its picture is from (0, 0) to (1, 1)

    def size_on(self, projection: Projection) -> Position:
        """Its picture's size, which is a cell's if the tileset gives none."""
        return max(self.width or projection.tile_width, 1), max(self.height or projection.tile_height, 1)

    def drawn_in(self, size: Position, projection: Projection, is_turned: bool = False) -> tuple[Position, Position]:
        """Its picture's top left and size, when given a box of `size` at (0, 0). Turning swaps the sides of both."""
        width, height = self.size_on(projection)
        scale_x, scale_y = size[0] / width, size[1] / height
        if self.keeps_aspect:
            scale_x = scale_y = min(scale_x, scale_y)
        drawn = (width * scale_x, height * scale_y) if self.keeps_aspect else size
        if is_turned:
            size, drawn = size[::-1], drawn[::-1]
        # The tileset's offset is stretched with the picture.
        left = (size[0] - drawn[0]) / 2 + self.offset[0] * scale_x
        top = (size[1] - drawn[1]) / 2 + self.offset[1] * scale_y
        return (left, top), drawn


@dataclass(frozen=True, slots=True)
class Picture:
    """A tile's collision shapes, and where its picture lies."""

    shapes: list[Outline]
    corners: list[Position]  # clockwise from the top left
    flips: int


@dataclass(frozen=True, slots=True)
class MapObject:
    name: str
    class_name: str
    properties: Mapping[str, bool]
    outline: Outline
    picture: Picture | None = None  # of a tile object whose tile has shapes


@dataclass(frozen=True)
class ObjectLayer:
    name: str
    path: str
    objects: list[MapObject]
    class_name: str = ""


@dataclass(frozen=True)
class TiledMap:
    width: int
    height: int
    orientation: str
    origin: tuple[int, int]  # Tiled's coordinates of cell (0, 0); only an infinite map moves it
    tile_layers: list[TileLayer]
    object_layers: list[ObjectLayer]
    files: tuple[Path, ...]
    gids_by_property: dict[str, list[int]] = field(default_factory=dict)  # the tiles on which each property is true
    shaped_tiles: dict[int, TileKind] = field(default_factory=dict)  # those with collision shapes, in order of gid
    projection: Projection = field(default=Projection(1, 1, False))
