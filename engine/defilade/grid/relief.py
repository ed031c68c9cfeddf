"""Heights, and the cliffs and slopes that follow from them."""

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, U8
from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers

HEIGHT_GRAIN = 2**-16  # heights are multiples of this, so that sight is worked out in whole numbers
MAX_HEIGHT = 16_000


def as_heights(heights: ArrayLike, shape: tuple[int, int]) -> F64:
    """A checked copy that cannot be changed, in multiples of HEIGHT_GRAIN."""
    array = as_numbers(heights, "heights")
    if array.shape != shape:
        size = "×".join(map(str, array.shape[::-1])) if array.ndim == 2 else f"of shape {array.shape}"
        raise DefiladeError(f"the heights are {size}, and must be {shape[1]}×{shape[0]}, as the map is")
    rounded = np.array(array, np.float64, order="C")
    wrong = ~(np.abs(rounded) <= MAX_HEIGHT)
    if wrong.any():
        y, x = np.unravel_index(wrong.argmax(), shape)
        raise DefiladeError(
            f"the height at ({x}, {y}) is {array[y, x]}; heights are in cell widths, within {MAX_HEIGHT:,} of 0"
        )
    rounded /= HEIGHT_GRAIN
    np.rint(rounded, out=rounded)
    rounded *= HEIGHT_GRAIN
    rounded.flags.writeable = False
    return rounded


def _rises(heights: F64) -> tuple[F64, F64]:
    """The difference in height across each cell's east edge, and across its south edge."""
    return np.abs(np.diff(heights, axis=1)), np.abs(np.diff(heights, axis=0))


def cliff_moves(heights: F64, climb: float) -> U8 | None:
    """For each cell, a bit for each move that a cliff stops, in the order of STEPS. None if there is no cliff.

    A diagonal needs all four edges that it passes between, so regions are the same on four neighbours and on eight.
    """
    east, south = (rise > climb + HEIGHT_GRAIN for rise in _rises(heights))
    if not (east.any() or south.any()):
        return None
    corner = east[:-1] | east[1:] | south[:, :-1] | south[:, 1:]
    near, far, both = slice(None, -1), slice(1, None), slice(None)
    stopped = np.zeros(heights.shape, np.uint8)
    for bit, (cliffs, rows, columns) in enumerate((
        (east, both, near), (east, both, far), (south, near, both), (south, far, both),
        (corner, near, near), (corner, near, far), (corner, far, near), (corner, far, far),
    )):  # fmt: skip
        stopped[rows, columns] |= cliffs.view(np.uint8) << bit
    return stopped


def steepness(heights: F64, climb: float) -> F64:
    """For each cell, the greatest difference in height to one of its four neighbours, cliffs apart."""
    east, south = (np.where(rise > climb + HEIGHT_GRAIN, 0, rise) for rise in _rises(heights))
    steepest = np.zeros(heights.shape)
    for cells, rise in (
        (steepest[:, :-1], east), (steepest[:, 1:], east), (steepest[:-1], south), (steepest[1:], south)
    ):  # fmt: skip
        np.maximum(cells, rise, out=cells)
    return steepest
