"""Heights, and the cliffs and slopes that follow from them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.compiled import F64, U8
from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers

HEIGHT_GRAIN = 2**-16  # heights are multiples of this, so that sight is worked out in whole numbers
MAX_HEIGHT = 16_000
_HALF_LIT_SLOPE = 0.6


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


def _is_cliff(rise: F64, climb: float) -> NDArray[np.bool_]:
    # A rise of exactly `climb` may have grown by a grain in rounding.
    return rise > climb + HEIGHT_GRAIN


def count_edges(heights: F64, climb: float) -> tuple[int, int]:
    """How many edges between neighbours are not level, and how many of those are cliffs."""
    rises = _rises(heights)
    sloping = sum(int(np.count_nonzero(rise)) for rise in rises)
    return sloping, sum(int(np.count_nonzero(_is_cliff(rise, climb))) for rise in rises)


def cliff_moves(heights: F64, climb: float) -> U8 | None:
    """For each cell, a bit for each move that a cliff stops, in the order of STEPS. None if there is no cliff.

    A diagonal needs all four edges that it passes between, so regions are the same on four neighbours and on eight.
    """
    east, south = (_is_cliff(rise, climb) for rise in _rises(heights))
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
    east, south = (np.where(_is_cliff(rise, climb), 0, rise) for rise in _rises(heights))
    steepest = np.zeros(heights.shape)
    for cells, rise in (
        (steepest[:, :-1], east), (steepest[:, 1:], east), (steepest[:-1], south), (steepest[1:], south)
    ):  # fmt: skip
        np.maximum(cells, rise, out=cells)
    return steepest


def hillshade(heights: F64) -> F64:
    """A brightness for each cell, to multiply its colour by: from 0.4 to 1, and 1 all over a level map.

    Slopes that face the top left are lit, and high ground is lighter than low. It is for pictures only.

    >>> hillshade(np.array([[0.0, 1, 2, 1, 0]])).round(1)
    array([[0.7, 0.9, 0.8, 0.5, 0.5]])
    """
    span = np.ptp(heights)
    if not span:
        return np.ones(heights.shape)
    padded = np.pad(heights, 1, mode="edge")
    towards_light = (padded[1:-1, 2:] - padded[1:-1, :-2] + padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2
    lit = towards_light / np.hypot(towards_light, _HALF_LIT_SLOPE)  # from -1 to 1
    brightness: F64 = 0.6 + 0.2 * lit + 0.2 * (heights - heights.min()) / span
    return brightness
