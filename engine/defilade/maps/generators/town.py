"""Rows of lots, each a building or a yard, with streets between them."""

from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray

from defilade.grid.tiles import Tile

Tiles = NDArray[np.uint8]

_LOT_SIDES = (11, 17)  # least and most, with the lot's half of each street
_LEAST_BUILDING_SIDE = 5
_LEAST_DIVIDED_SIDE = 9
_FURNITURE_TRIES = 4
# A large town has some 100,000 lots, so lots of one size share this many designs.
_DESIGNS = 64


def draw_town(width: int, height: int, density: float, random: np.random.Generator) -> Tiles:
    dice = Random(int(random.integers(1 << 62)))
    tiles = np.full((height, width), Tile.WALL, np.uint8)
    designs: dict[tuple[int, int, int], Tiles] = {}
    for top, bottom in _lots_along(height, dice):
        # Each row has its own side streets, so few of them can be seen down from end to end.
        for left, right in _lots_along(width, dice):
            design = (right - left, bottom - top, dice.randrange(_DESIGNS))
            if design not in designs:
                designs[design] = _draw_lot(right - left, bottom - top, density, dice)
            tiles[top:bottom, left:right] = designs[design]
            if top:
                _try_barricade(tiles, dice.randrange(left, right), top - 2, dice)
            if left:
                _try_barricade(tiles[top:bottom].T, dice.randrange(bottom - top), left - 2, dice)
    return tiles


def _lots_along(length: int, dice: Random) -> list[tuple[int, int]]:
    edges = [0]
    while length - edges[-1] > _LOT_SIDES[0] // 2 or len(edges) == 1:
        edges.append(edges[-1] + dice.randint(*_LOT_SIDES))
    return list(pairwise(edge * length // edges[-1] for edge in edges))


def _draw_lot(width: int, height: int, density: float, dice: Random) -> Tiles:
    lot = np.full((height, width), Tile.OPEN, np.uint8)
    top, bottom, left, right = (dice.choice([1, 2, 2]) for _ in range(4))
    plot = lot[top : height - bottom, left : width - right]
    if min(plot.shape) >= _LEAST_BUILDING_SIDE and dice.random() < density:
        _draw_building(plot, dice)
    elif plot.size:
        _draw_yard(plot, dice)
    for _ in range(_FURNITURE_TRIES):
        _try_barricade(lot, dice.randrange(width), dice.randrange(height), dice)
    return lot


def _draw_building(plot: Tiles, dice: Random) -> None:
    plot[:] = Tile.WALL
    plot[1:-1, 1:-1] = Tile.OPEN
    for wall in dice.sample([plot[0], plot[-1], plot[:, 0], plot[:, -1]], dice.randint(2, 3)):
        _open_doorway(wall, dice)
    lengthwise = plot if plot.shape[0] > plot.shape[1] else plot.T
    if len(lengthwise) >= _LEAST_DIVIDED_SIDE:
        partition = lengthwise[dice.randint(4, len(lengthwise) - 5)]
        if partition[0] == partition[-1] == Tile.WALL:
            partition[:] = Tile.WALL
            _open_doorway(partition, dice)


def _open_doorway(wall: Tiles, dice: Random) -> None:
    start = dice.randint(1, len(wall) - 3)
    wall[start : start + 2] = Tile.OPEN


def _draw_yard(plot: Tiles, dice: Random) -> None:
    """A ragged oval of rough ground, with a low wall round one corner."""
    height, width = plot.shape
    down, across = np.ogrid[1 - height : height : 2, 1 - width : width : 2]
    percent_reach = np.array([dice.randint(45, 100) for _ in range(plot.size)]).reshape(plot.shape)
    plot[100 * ((across * height) ** 2 + (down * width) ** 2) <= percent_reach * plot.size**2] = Tile.SLOW
    turned = plot[:: dice.choice([1, -1]), :: dice.choice([1, -1])]
    turned[0, : width // 2] = turned[: height // 2, 0] = Tile.COVER


def _try_barricade(tiles: Tiles, x: int, y: int, dice: Random) -> None:
    """Put down a short run of cover from (x + 1, y + 1), if there is room to walk all round it."""
    length = dice.randint(1, 3)
    around = tiles[y : y + 3, x : x + length + 2]
    if around.shape == (3, length + 2) and not around.any():
        around[1, 1:-1] = Tile.COVER
