"""Room for wide units."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, kernel
from defilade.grid.terrain import Terrain, as_terrain


@kernel
def _grow_squares(sizes: I32) -> None:
    for y in range(sizes.shape[0] - 2, -1, -1):
        for x in range(sizes.shape[1] - 2, -1, -1):
            if sizes[y, x]:
                sizes[y, x] = 1 + min(sizes[y + 1, x], sizes[y, x + 1], sizes[y + 1, x + 1])


def open_squares(walkable: NDArray[np.bool_]) -> I32:
    sizes = np.array(walkable, np.int32, order="C")
    _grow_squares(sizes)
    return sizes


def clearance(terrain: Terrain) -> I32:
    """For each cell, the side of the largest open square that has it as its top left corner.

    >>> clearance(Terrain([[1, 1, 1], [1, 1, 0]]))
    array([[2, 1, 1],
           [1, 1, 0]], dtype=int32)
    """
    return open_squares(as_terrain(terrain).walkable)
