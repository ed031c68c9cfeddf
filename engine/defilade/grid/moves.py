"""The legal moves out of each cell. A cell is its flat index, `y * width + x`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, Struct, inline
from defilade.grid.regions import label_regions

# Numbered so that a mirror image is an exclusive or; see `mirrored`.
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
STRAIGHT = 4  # directions below this are not diagonal
NOWHERE = -1
# √2 cut to 30 bits, so that equal paths add up to equal sums in any order.
DIAGONAL = round(math.sqrt(2) * 2**30) / 2**30

_ROW_BITS = 40
_STEPS_X = sum((dx + 1) << (2 * direction) for direction, (dx, _) in enumerate(STEPS))
_STEPS_Y = sum((dy + 1) << (2 * direction) for direction, (_, dy) in enumerate(STEPS))
_MIRRORED = np.array(
    [[STEPS.index((-dx if mirror & 1 else dx, -dy if mirror & 2 else dy)) for dx, dy in STEPS] for mirror in range(4)]
)
_IS_LEGAL = (np.arange(256)[:, None] >> _MIRRORED[:, None]) & 1


class Grid(Struct):
    width: int
    height: int
    row_factor: int
    neighbours: int
    diagonal: float  # the length of a diagonal step
    open: U8
    moves: U8  # a bit for each legal direction
    regions: I32
    # For each mirror image and each value of `moves`, the eight steps as offsets; 0 for one that is not legal.
    offsets: I32

    def __init__(self, walkable: NDArray[np.bool_], neighbours: int, diagonal: float = DIAGONAL) -> None:
        self.height, self.width = walkable.shape
        self.row_factor = row_factor(self.width)
        self.neighbours = neighbours
        self.diagonal = diagonal
        steps = np.array([dx + dy * self.width for dx, dy in STEPS], np.int32)
        self.offsets = np.ascontiguousarray(steps[_MIRRORED][:, None] * _IS_LEGAL, np.int32)
        self.rebuild(walkable)

    def rebuild(self, walkable: NDArray[np.bool_]) -> None:
        height, width = walkable.shape
        padded = np.zeros((height + 2, width + 2), np.uint8)
        padded[1:-1, 1:-1] = walkable

        def shifted(dx: int, dy: int) -> U8:
            return padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

        moves = np.zeros((height, width), np.uint8)
        for direction, (dx, dy) in enumerate(STEPS[: self.neighbours]):
            moves |= (shifted(dx, dy) & shifted(dx, 0) & shifted(0, dy)) * np.uint8(1 << direction)
        self.open = shifted(0, 0).copy()
        self.moves = moves * self.open
        self.regions = label_regions(walkable)


@inline
def step_x(direction: int) -> int:
    return ((_STEPS_X >> (2 * direction)) & 3) - 1


@inline
def step_y(direction: int) -> int:
    return ((_STEPS_Y >> (2 * direction)) & 3) - 1


@inline
def step_offset(width: int, direction: int) -> int:
    return step_x(direction) + step_y(direction) * width


@inline
def mirrored(direction: int, mirror: int) -> int:
    """`direction` flipped left to right by bit 0 of `mirror`, and top to bottom by bit 1.

    Battles try directions in a randomly mirrored order, so that ties favour no side of the map.
    """
    return direction ^ (mirror & 1 if direction < 2 else mirror >> 1 if direction < STRAIGHT else mirror)


def row_factor(width: int) -> int:
    """Multiplying by this and shifting divides any cell by the width, several times faster than a division."""
    return (1 << _ROW_BITS) // width + 1


@inline
def point_of(cell: int, grid: Any) -> tuple[int, int]:
    """`grid` is any struct with a `width` and its `row_factor`."""
    y = (cell * grid.row_factor) >> _ROW_BITS
    return cell - y * grid.width, y


@inline
def squared_distance(cell: int, other: int, grid: Grid) -> int:
    x, y = point_of(cell, grid)
    other_x, other_y = point_of(other, grid)
    return (x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)


@inline
def open_distance(dx: int, dy: int, shortcut: float) -> float:
    """The length of a path over open ground, where a diagonal saves `shortcut` on two straight steps."""
    across, down = abs(dx), abs(dy)
    return across + down - shortcut * min(across, down)


@inline
def diagonal_shortcut(grid: Grid) -> float:
    return 2 - grid.diagonal if grid.neighbours > STRAIGHT else 0.0
