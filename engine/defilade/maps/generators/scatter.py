"""Open ground strewn with boulders and low cover."""

import numpy as np
from numpy.typing import NDArray

from defilade.grid.tiles import Tile
from defilade.maps.generators.noise import highest, smooth_noise

_BOULDER_RADIUS = 2
_COVER_SHARE = 0.15  # of the blocked cells


def draw_scatter(width: int, height: int, density: float, random: np.random.Generator) -> NDArray[np.uint8]:
    tiles = np.full((height, width), Tile.OPEN, np.uint8)
    tiles[random.random((height, width), np.float32) < density * _COVER_SHARE] = Tile.COVER
    boulders = smooth_noise(width, height, _BOULDER_RADIUS, random)
    tiles[highest(boulders, density * (1 - _COVER_SHARE))] = Tile.WALL
    return tiles
