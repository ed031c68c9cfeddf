"""The steps that every kind of map shares: check, draw, connect, mirror."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number, check_size
from defilade.grid.relief import MAX_HEIGHT
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import BUILT_IN_TILES, Tileset
from defilade.maps.generators.caves import draw_caves
from defilade.maps.generators.connect import connect, dig_to_right_edge
from defilade.maps.generators.scatter import draw_scatter
from defilade.maps.generators.town import draw_town

_DRAWING_AND_DENSITY = {
    "town": (draw_town, 0.75),
    "caves": (draw_caves, 0.42),
    "scatter": (draw_scatter, 0.15),
    "hills": (draw_scatter, 0.03),
}
KINDS = tuple(_DRAWING_AND_DENSITY)
MIRRORS = ("x", "y", "xy")
HILLS_RELIEF = 4


def generate_map(
    kind: str,
    width: int,
    height: int,
    *,
    seed: int = 0,
    mirror: str | None = None,
    density: float | None = None,
    relief: float | None = None,
    tileset: Tileset = BUILT_IN_TILES,
) -> Terrain:
    """A random map of `width` × `height` cells, whose walkable cells are all joined by four-neighbour moves.

    - `kind` is "town", "caves", "scatter" or "hills". The same arguments and `seed` give the same map.
    - `mirror` is "x" (left and right match), "y" or "xy".
    - `density`, from 0 to 1, is the share of a town's lots that are built on, and for the other kinds about the share
      of cells that are blocked.
    - `relief` is the height of the highest hill, in cell widths. It is 4 for "hills", and lays hills under any other
      kind.
    - `tileset` has the tiles that can be set on it later. The map is drawn with the built-in ones.

    >>> generate_map("caves", 60, 40, seed=1, mirror="x")
    <Terrain 60×40>
    """
    if not isinstance(kind, str) or kind not in KINDS:
        raise DefiladeError(unknown("kind of map", kind, KINDS))
    if mirror is not None and (not isinstance(mirror, str) or mirror not in MIRRORS):
        raise DefiladeError(unknown("mirror", mirror, MIRRORS))
    width, height = _as_whole(width, "width"), _as_whole(height, "height")
    check_size(width, height)
    draw, usual_density = _DRAWING_AND_DENSITY[kind]
    density = usual_density if density is None else as_number(density, "density", 0, 1)
    if relief is None:
        relief = HILLS_RELIEF if kind == "hills" else 0
    relief = as_number(relief, "relief", 0, MAX_HEIGHT)
    random = np.random.default_rng(_as_whole(seed, "seed"))

    mirror_x, mirror_y = mirror in ("x", "xy"), mirror in ("y", "xy")
    part_width = (width + 1) // 2 if mirror_x else width
    part_height = (height + 1) // 2 if mirror_y else height
    tiles = draw(part_width, part_height, density, random)
    connect(tiles)
    # A connected part that touches the mirror is connected to its reflection.
    if mirror_x:
        dig_to_right_edge(tiles)
    if mirror_y:
        dig_to_right_edge(tiles.T)
    heights = None
    if relief:
        from defilade.maps.generators.hills import draw_heights

        part = draw_heights(BUILT_IN_TILES.walkable[tiles], width, height, relief, random)
        heights = _reflected(part, width, height)
    return Terrain.from_tiles(_reflected(tiles, width, height), heights=heights, tileset=tileset)


def _reflected(part: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """A whole map, from its top left part and that part's mirror images."""
    top = np.hstack([part, part[:, : width - part.shape[1]][:, ::-1]])
    return np.vstack([top, top[: height - part.shape[0]][::-1]])


def _as_whole(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 0:
        raise DefiladeError(f"{name} must be a whole number of at least 0, not {reprlib.repr(value)}")
    return int(value)
