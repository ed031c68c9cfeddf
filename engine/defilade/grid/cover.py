"""Low cover, which protects by direction."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import U8, helper
from defilade.grid.areas import cells_of
from defilade.grid.checks import Area
from defilade.grid.moves import STEPS, STRAIGHT, Grid, point_of
from defilade.grid.tiles import Tile

_COVER = np.uint8(Tile.COVER)
# For cover at each step from a cell, the directions that it shields.
_SHIELDED = {
    step: np.uint8(sum(1 << turn for turn, (dx, dy) in enumerate(STEPS) if step in ((dx, dy), (dx, 0), (0, dy))))
    for step in STEPS
}


def shelter_masks(cover: NDArray[np.bool_]) -> U8:
    """For each cell, a bit for each direction that it is shielded from.

    Cover to one side shields that side and the two diagonals beside it. Cover on a diagonal shields only that.
    """
    height, width = cover.shape
    masks = np.zeros(cover.shape, np.uint8)
    if np.count_nonzero(cover):
        padded = np.zeros((height + 2, width + 2), np.uint8)
        padded[1:-1, 1:-1] = cover
        for (x, y), directions in _SHIELDED.items():
            masks |= padded[1 + y : 1 + y + height, 1 + x : 1 + x + width] * directions
    return masks


def update_shelter(shelter: U8, tiles: U8, area: Area) -> None:
    """Bring the masks of `shelter_masks` up to date, in place, after the `tiles` in `area` have changed."""
    x, y, width, height = area
    masks = shelter_masks(tiles[cells_of(area, margin=2)] == _COVER)
    shelter[cells_of(area, margin=1)] = masks[cells_of((min(x, 2), min(y, 2), width, height), margin=1)]


@helper
def direction_of(dx: int, dy: int) -> int:
    """The nearest of the eight directions. 29/70 is tan 22.5°."""
    if 70 * abs(dy) <= 29 * abs(dx):
        return int(dx < 0)
    if 70 * abs(dx) <= 29 * abs(dy):
        return 2 + (dy < 0)
    return STRAIGHT + (dx < 0) + 2 * (dy < 0)


@helper
def direction_between(cell: int, other: int, grid: Grid) -> int:
    x, y = point_of(cell, grid)
    other_x, other_y = point_of(other, grid)
    return direction_of(other_x - x, other_y - y)


@helper
def is_shielded(shelter: int, dx: int, dy: int) -> bool:
    """Whether a cell is in cover from a shooter at offset (dx, dy). Nothing shields from a neighbour."""
    return shelter != 0 and max(abs(dx), abs(dy)) > 1 and (shelter >> direction_of(dx, dy)) & 1 != 0
