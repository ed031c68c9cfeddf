"""Low cover and the corners of walls, which protect by direction."""

import functools

import numpy as np

from defilade.compiled import F64, U8, helper, inline
from defilade.grid.checks import Area
from defilade.grid.moves import STEPS, STRAIGHT, Grid, point_of, step_x, step_y
from defilade.grid.tiles import Tileset

# For cover at each step from a cell, the directions that it shields.
_SHIELDED = {
    step: np.uint8(sum(1 << turn for turn, (dx, dy) in enumerate(STEPS) if step in ((dx, dy), (dx, 0), (0, dy))))
    for step in STEPS
}
_SHIELDED_BY_DIRECTION = np.array(list(_SHIELDED.values()), np.int64)
# For a step along an axis, the cells that have a neighbour there, and those neighbours.
_NEIGHBOURS = {1: (slice(-1), slice(1, None)), -1: (slice(1, None), slice(-1))}
_LOW, _WALL = 1, 2  # the bits of a tile that shields those behind it


@functools.lru_cache(maxsize=16)
def cover_by_code(tileset: Tileset, counts_corners: bool = False) -> tuple[U8, U8]:
    """How each tile shields those behind it; and every direction for the tiles that shield those in them."""
    covers, walls = tileset.column("cover") > 0, tileset.blocks_shots & counts_corners
    behind = (covers * _LOW | walls * _WALL) * ~tileset.walkable
    return behind.astype(np.uint8), (covers & tileset.walkable) * np.uint8(255)


def shelter_masks(codes: U8, tileset: Tileset, counts_corners: bool = False) -> U8:
    """For each cell, a bit for each direction that it is shielded from.

    Cover to one side shields that side and the two diagonals beside it. Cover on a diagonal shields only that.
    A wall to one side shields each diagonal past which it does not go on.
    """
    (height, width), (behind, inside) = codes.shape, cover_by_code(tileset, counts_corners)
    masks, cover = inside[codes], behind[codes]
    if np.count_nonzero(cover):
        padded = np.zeros((height + 2, width + 2), np.uint8)
        padded[1:-1, 1:-1] = cover & _LOW
        for (x, y), directions in _SHIELDED.items():
            masks |= padded[1 + y : 1 + y + height, 1 + x : 1 + x + width] * directions
    if counts_corners:
        walls = cover >= _WALL
        for direction in range(STRAIGHT, len(STEPS)):
            (columns, next_columns), (rows, next_rows) = (_NEIGHBOURS[step] for step in STEPS[direction])
            corners = (walls[rows, next_columns] | walls[next_rows, columns]) & ~walls[next_rows, next_columns]
            masks[rows, columns] |= corners * np.uint8(1 << direction)
    return masks


@inline
def is_past_corner(codes: U8, behind: U8, width: int, cell: int, direction: int) -> bool:
    """Whether a wall beside a cell ends where a diagonal passes it. The step that way must be on the map."""
    across, down = step_x(direction), step_y(direction) * width
    beside = behind[codes[cell + across]] | behind[codes[cell + down]]
    return bool(direction >= STRAIGHT and beside & ~behind[codes[cell + across + down]] & _WALL)


@helper
def update_shelter(shelter: U8, codes: U8, behind: U8, inside: U8, grid: Grid, area: Area) -> None:
    """Bring `shelter_masks` up to date after the tiles in `area` have changed. The tables are `cover_by_code`."""
    left, top, across, down = area
    for y in range(max(top - 1, 0), min(top + down + 1, grid.height)):
        for x in range(max(left - 1, 0), min(left + across + 1, grid.width)):
            mask = inside[codes[y * grid.width + x]]
            for direction in range(len(_SHIELDED_BY_DIRECTION)):
                near_x, near_y = x + step_x(direction), y + step_y(direction)
                if 0 <= near_x < grid.width and 0 <= near_y < grid.height:
                    mask |= (behind[codes[near_y * grid.width + near_x]] & _LOW) * _SHIELDED_BY_DIRECTION[direction]
                    mask |= int(is_past_corner(codes, behind, grid.width, y * grid.width + x, direction)) << direction
            shelter[y * grid.width + x] = mask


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


@helper
def best_cover(codes: U8, cover: F64, can_stand: U8, grid: Grid, cell: int, direction: int) -> float:
    """The share of hits from a direction that the best of a cell's cover stops. `can_stand` is a walker's."""
    x, y = point_of(cell, grid)
    dx, dy, best = step_x(direction), step_y(direction), 0.0
    for near_x, near_y in ((x, y), (x + dx, y), (x, y + dy), (x + dx, y + dy)):
        if 0 <= near_x < grid.width and 0 <= near_y < grid.height:
            code = codes[near_y * grid.width + near_x]
            if can_stand[code] == (near_x == x and near_y == y):
                best = max(best, cover[code])
    return best
