"""The terrain, as shaders/ground.frag reads it."""

import numpy as np

from defilade.compiled import U8
from defilade.grid.moves import STEPS
from defilade.grid.tiles import Tile
from defilade_tools.viewer.camera import Patch


def ground_image(tiles: U8, patch: Patch) -> U8:
    tiles = tiles[patch]
    (height, width), padded = tiles.shape, np.pad(tiles, 1, "edge")
    image = np.zeros((4, height, width), np.uint8)
    image[0] = tiles
    for direction, (dx, dy) in enumerate(STEPS):
        beside = padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]
        masks = beside == tiles, (beside == Tile.WALL.value) | (beside == Tile.DOOR.value), beside == Tile.COVER.value
        for channel, mask in enumerate(masks, 1):
            image[channel] |= mask * np.uint8(1 << direction)
    return np.ascontiguousarray(image.transpose(1, 2, 0))
