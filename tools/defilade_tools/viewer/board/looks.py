"""How each tile of a battle is drawn."""

import math

import numpy as np

from defilade.compiled import U8
from defilade.grid.tiles import MAX_TILES
from defilade.pictures.colours import Look, look_of, tile_colours
from defilade.replay.setting import Setting
from defilade_tools.viewer.palette import Colour, rgb


class Looks:
    """Arrays by tile number. `image` has a row of colours, and a row of each look and whether it takes a layer."""

    def __init__(self, setting: Setting) -> None:
        tileset = setting.terrain.tileset
        count, looks = len(tileset), [look_of(tile) for tile in tileset.types]
        self.casts_shadow = np.isin(looks, (Look.WALL, Look.DOOR))
        self.shields = np.array([tile.cover > 0 and tile.cost == math.inf for tile in tileset.types])
        # A layer shows on water that boats use; but not wherever a flier goes, as it would hide every wall.
        swum = [np.isfinite(kind.standing_costs(tileset)[:count]) for kind in setting.types if not kind.flies]
        self.takes_layer = np.any([tileset.walkable[:count], *swum], axis=0)
        self.image: U8 = np.zeros((2, MAX_TILES, 4), np.uint8)
        self.image[0, :count, :3] = tile_colours(tileset)
        self.image[1, :count, 0], self.image[1, :count, 1] = looks, self.takes_layer

    def colour(self, tile: int) -> Colour:
        """For the key."""
        return rgb(int.from_bytes(self.image[0, tile, :3].tobytes()))
