"""The terrain, as shaders/ground.frag reads it."""

import numpy as np

from defilade.compiled import U8
from defilade.grid.moves import STEPS
from defilade.grid.tiles import SMOKE
from defilade_tools.viewer.board.looks import Looks
from defilade_tools.viewer.camera import Patch


def ground_image(tiles: U8, looks: Looks, patch: Patch) -> U8:
    """Each cell's tile; then a bit for each neighbour that is alike, that casts a shadow, and that shields."""
    tiles = tiles[patch]
    (height, width), padded = tiles.shape, np.pad(tiles, 1, "edge")
    walls, shields = looks.casts_shadow[padded], looks.shields[padded]
    image = np.zeros((4, height, width), np.uint8)
    image[0] = tiles
    for direction, (dx, dy) in enumerate(STEPS):
        beside = np.s_[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]
        for channel, mask in enumerate((padded[beside] == tiles, walls[beside], shields[beside]), 1):
            image[channel] |= mask * np.uint8(1 << direction)
    return np.ascontiguousarray(image.transpose(1, 2, 0))


def smoke_image(codes: U8, patch: Patch) -> U8 | None:
    """255 where smoke lies, as shaders/smoke.frag reads it. None if there is none in view."""
    smoke = codes[patch] >= SMOKE
    return np.ascontiguousarray(smoke * np.uint8(255)) if smoke.any() else None
