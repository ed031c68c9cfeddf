"""Winding caverns in solid rock."""

import numpy as np
from numpy.typing import NDArray

from defilade.grid.tiles import Tile
from defilade.maps.generators.noise import highest, smooth_noise

_CAVERN_RADIUS = 4
_RUBBLE_SHARE = 0.07


def draw_caves(width: int, height: int, density: float, random: np.random.Generator) -> NDArray[np.uint8]:
    tiles = np.full((height, width), Tile.OPEN, np.uint8)
    tiles[highest(smooth_noise(width, height, _CAVERN_RADIUS, random), _RUBBLE_SHARE)] = Tile.SLOW
    tiles[highest(smooth_noise(width, height, _CAVERN_RADIUS, random), density)] = Tile.WALL
    return tiles
