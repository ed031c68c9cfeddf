"""Rectangles of cells."""

import numpy as np
from numpy.typing import NDArray

from defilade.grid.checks import Area


def cells_of(area: Area, margin: int = 0) -> tuple[slice, slice]:
    """The index, in an array [y, x], of `area` and the cells within `margin` of it."""
    x, y, width, height = area
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)


def box_round(cells: NDArray[np.bool_]) -> Area | None:
    """The least area that holds every true cell, if there is one."""
    rows, columns = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))
    if not len(rows):
        return None
    return int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1
