"""The colours of teams and tiles. Teams take Okabe and Ito's, which stay apart in the common colour blindnesses."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.grid.tiles import Tile, Tileset, TileType

Colour = tuple[float, float, float, float]


def rgb(code: int) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, 1.0


BLACK, WHITE, MUTED, ACCENT, SMOKE = rgb(0x07090C), rgb(0xFFFFFF), rgb(0x94A1B2), rgb(0xF5C451), rgb(0xC3CAD3)
LINK = rgb(0x8FF0E4)

_HUES = {
    "blue": rgb(0x56B4E9),
    "red": rgb(0xFF7038),
    "green": rgb(0x12C495),
    "yellow": rgb(0xF0E442),
    "purple": rgb(0xD886B3),
    "white": rgb(0xF2F2F2),
    "orange": rgb(0xE69F00),
    "navy": rgb(0x2472D0),
}
DISTINCT = tuple(_HUES.values())
_WARM = {_HUES[name] for name in ("red", "yellow", "orange", "purple")}
_NEUTRAL = rgb(0xB9B2A6)


class Livery(NamedTuple):
    colour: Colour
    emblem: int  # tells apart the teams that share a colour; 0 for none


def liveries(teams: Sequence[str], sides: Sequence[int] | None = None) -> list[Livery]:
    """A team named after a colour has it. Otherwise neutrals are grey, and allies are all warm or all cool."""
    sides = range(len(teams)) if sides is None else sides
    chosen = {number: Livery(_HUES[team], 0) for number, team in enumerate(teams) if team in _HUES}
    spare = [Livery(colour, emblem) for emblem in range(8) for colour in DISTINCT]
    spare = [livery for livery in spare if livery not in chosen.values()]
    greys = [Livery(_NEUTRAL, emblem) for emblem in range(8)]
    for team in (team for team in range(len(teams)) if team not in chosen):
        if sides[team] < 0 and greys:
            chosen[team] = greys.pop(0)
            continue
        warmths = [chosen[ally].colour in _WARM for ally in sorted(chosen) if sides[ally] == sides[team] >= 0]
        alike = (each for each in spare if each.emblem == spare[0].emblem and [each.colour in _WARM] == warmths[:1])
        chosen[team] = next(alike, spare[0])
        spare.remove(chosen[team])
    return [chosen[team] for team in range(len(teams))]


class Look(IntEnum):
    """What a tile is drawn as: a colour, and in the viewer a pattern. The first six are those of `Tile`."""

    OPEN = 0
    WALL = 1
    SLOW = 2
    WATER = 3
    COVER = 4
    DOOR = 5
    FOLIAGE = 6  # hides what is in it or behind it
    BARRIER = 7  # stops only feet
    RUBBLE = 8  # shields those in it


TILE_COLOURS = {
    Tile.OPEN: (33, 40, 48),
    Tile.WALL: (122, 134, 150),
    Tile.SLOW: (48, 63, 48),
    Tile.WATER: (31, 74, 112),
    Tile.COVER: (186, 160, 108),
    Tile.DOOR: (150, 104, 70),
}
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


def tile_colours(tileset: Tileset) -> NDArray[np.uint8]:
    """The (red, green, blue) of each tile, by its number."""
    rows = [_colour_of(tile, look_of(tile), number < len(Tile)) for number, tile in enumerate(tileset.types)]
    return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, 3)
