"""How each tile of a battle is drawn."""

import math
from enum import IntEnum

import numpy as np

from defilade.compiled import U8
from defilade.grid.tiles import MAX_TILES, Tile, TileType
from defilade.replay.setting import Setting
from defilade_tools.viewer.palette import TILE_COLOURS, Colour, rgb


class Look(IntEnum):
    """A pattern of shaders/ground.frag. The first six are those of `Tile`."""

    OPEN = 0
    WALL = 1
    SLOW = 2
    WATER = 3
    COVER = 4
    DOOR = 5
    FOLIAGE = 6  # hides what is in it or behind it
    BARRIER = 7  # stops only feet
    RUBBLE = 8  # shields those in it


_COLOURS = {Look(tile): colour for tile, colour in TILE_COLOURS.items()}
_COLOURS |= {Look.FOLIAGE: (40, 88, 54), Look.BARRIER: (96, 84, 92), Look.RUBBLE: (84, 78, 66)}
_PALER = 18  # tells a tile with no colour from the built-in one that it looks like


def _is_green(colour: str) -> bool:
    red, green, blue = bytes.fromhex(colour[1:] or "000000")
    return green > 1.2 * max(red, blue)


def look_of(tile: TileType) -> Look:
    """That of the tile that it is `like`; but plain ground takes its look from what it does.

    No key tells a thick hedge from a wall, so whatever is green and hides is foliage.
    """
    if tile.sight_depth < math.inf and not tile.opens_to and _is_green(tile.colour):
        return Look.FOLIAGE
    if tile.like not in (Tile.OPEN, Tile.SLOW):
        return Look(tile.like)
    if tile.cost == math.inf and tile.opens_to:
        return Look.DOOR
    if tile.cost == math.inf and tile.blocks_shots:
        return Look.WALL
    if tile.sight_depth < math.inf:
        return Look.FOLIAGE
    if tile.cost == math.inf:
        return Look.COVER if tile.cover else Look.BARRIER
    if tile.cover:
        return Look.RUBBLE
    return Look.SLOW if tile.cost > 1 and tile.name != "open" else Look(tile.like)


def _colour_of(tile: TileType, look: Look, is_built_in: bool) -> bytes:
    paler = _PALER * (not is_built_in and look < len(Tile))
    return bytes.fromhex(tile.colour[1:]) or bytes(part + paler for part in _COLOURS[look])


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
        for number, (tile, look) in enumerate(zip(tileset.types, looks, strict=True)):
            self.image[0, number, :3] = list(_colour_of(tile, look, number < len(Tile)))
        self.image[1, :count, 0], self.image[1, :count, 1] = looks, self.takes_layer

    def colour(self, tile: int) -> Colour:
        """For the key."""
        return rgb(int.from_bytes(self.image[0, tile, :3].tobytes()))
