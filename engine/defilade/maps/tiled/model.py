"""A Tiled map with its links, groups and offsets resolved. Lengths are in cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Position = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Patch:
    """A rectangle of tile numbers that lies wholly on the map; 0 is no tile."""

    x: int
    y: int
    gids: NDArray[np.unsignedinteger]


@dataclass(frozen=True)
class TileLayer:
    name: str
    path: str  # with its groups: "outdoors/walls"
    patches: list[Patch]


@dataclass(frozen=True, slots=True)
class Outline:
    points: list[Position]
    closed: bool = True
    # For an ellipse or capsule, `points` is its box, and these are the corner radii as shares of the sides.
    rounding: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class MapObject:
    name: str
    class_name: str
    properties: Mapping[str, bool]
    outline: Outline


@dataclass(frozen=True)
class ObjectLayer:
    name: str
    path: str
    objects: list[MapObject]


@dataclass(frozen=True)
class TiledMap:
    width: int
    height: int
    orientation: str
    origin: tuple[int, int]  # Tiled's coordinates of cell (0, 0); only an infinite map moves it
    tile_layers: list[TileLayer]
    object_layers: list[ObjectLayer]
    gids_by_property: dict[str, list[int]]  # the tiles on which each property is true
    files: tuple[Path, ...]
