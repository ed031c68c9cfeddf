"""How far each corner of a cell is from the nearest obstacle.

Measured at corners, a cliff is a wall of no thickness, and passages of odd and of even width come out alike.
"""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, kernel

EAST, WEST, SOUTH, NORTH = 1, 2, 4, 8  # bits of a cell's moves, in the order of STEPS


def straight_moves(passable: NDArray[np.bool_], cliffs: U8 | None) -> U8:
    """For each cell, a bit for each straight step that can be taken from it."""
    across = (passable[:, :-1] & passable[:, 1:]).view(np.uint8)
    down = (passable[:-1] & passable[1:]).view(np.uint8)
    moves = np.zeros(passable.shape, np.uint8)
    moves[:, :-1] |= across * np.uint8(EAST)
    moves[:, 1:] |= across * np.uint8(WEST)
    moves[:-1] |= down * np.uint8(SOUTH)
    moves[1:] |= down * np.uint8(NORTH)
    return moves if cliffs is None else moves & ~cliffs


def without_pillars(passable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Open each blocked cell that has two open cells all round it, as a crate or a tree makes a place no narrower."""
    (height, width), blocked = passable.shape, np.pad(~passable, 2, constant_values=True).view(np.uint8)
    columns = np.add.reduce([blocked[top : top + height] for top in range(5)], dtype=np.uint8)
    around = np.add.reduce([columns[:, left : left + width] for left in range(5)], dtype=np.uint8)
    return np.asarray(passable | (around == 1))


def clear_corners(moves: U8) -> NDArray[np.bool_]:
    """Those that one can walk round, in an array with one row and one column more than `moves`."""
    return np.pad((~moves[:-1, :-1] & (EAST | SOUTH) | ~moves[1:, 1:] & (WEST | NORTH)) == 0, 1)


def corner_distances(moves: U8) -> I32:
    """The squared distance from each corner to the nearest that is not clear."""
    squares = clear_corners(moves).astype(np.int32, order="C")
    _transform(squares, squares.shape[1], *np.empty((3, squares.shape[1]), np.int32))
    return squares


@kernel
def _transform(squares: I32, width: int, row: I32, nearest: I32, starts: I32) -> None:
    """The exact Euclidean transform: down the columns, and then the lower envelope of parabolas along each row."""
    for corner in range(width, len(squares)):
        squares[corner] *= squares[corner - width] + 1
    for corner in range(len(squares) - width - 1, -1, -1):
        squares[corner] = min(squares[corner], squares[corner + width] + 1)
    for first in range(0, len(squares), width):
        for x in range(width):
            row[x] = squares[first + x] * squares[first + x]
        top = nearest[0] = starts[0] = 0
        for x in range(1, width):
            # The first corner of a row is an obstacle, so its parabola is never removed.
            while (starts[top] - nearest[top]) ** 2 + row[nearest[top]] > (starts[top] - x) ** 2 + row[x]:
                top -= 1
            other = nearest[top]
            start = 1 + (x * x - other * other + row[x] - row[other]) // (2 * (x - other))
            if start < width:
                top += 1
                nearest[top], starts[top] = x, start
        for x in range(width - 1, -1, -1):
            squares[first + x] = (x - nearest[top]) ** 2 + row[nearest[top]]
            top -= int(x == starts[top])
