"""Room for wide units."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, flat, kernel
from defilade.grid.mobility import ON_FOOT, Mobility, as_mobility
from defilade.grid.moves import NO_CLIFFS, STEPS
from defilade.grid.terrain import Terrain, as_terrain
from defilade.paths.ground import Ground

# This move is stopped just when a cliff runs through the 2×2 cells that it crosses.
ACROSS_SQUARE = 1 << STEPS.index((1, 1))


@kernel
def _grow_squares(sizes: I32, cliffs_array: U8) -> None:
    cliffs = flat(cliffs_array)
    for y in range(sizes.shape[0] - 2, -1, -1):
        for x in range(sizes.shape[1] - 2, -1, -1):
            if sizes[y, x] and not (len(cliffs) and cliffs[y * sizes.shape[1] + x] & ACROSS_SQUARE):
                sizes[y, x] = 1 + min(sizes[y + 1, x], sizes[y, x + 1], sizes[y + 1, x + 1])


def open_squares(walkable: NDArray[np.bool_], cliffs: U8 | None = None) -> I32:
    sizes = np.array(walkable, np.int32, order="C")
    _grow_squares(sizes, NO_CLIFFS if cliffs is None else cliffs.ravel())
    return sizes


def room_for(size: int, walkable: NDArray[np.bool_], cliffs: U8 | None) -> tuple[NDArray[np.bool_], U8 | None]:
    """Where a unit of this size can stand, and the cliffs that stop its steps.

    A wide one never stands across a cliff, and its squares overlap from step to step, so it crosses none.
    """
    return (walkable, cliffs) if size == 1 else (open_squares(walkable, cliffs) >= size, None)


def clearance(terrain: Terrain, *, mobility: Mobility = ON_FOOT) -> I32:
    """For each cell of `terrain`, the side of the largest open square that has it as its top left corner.

    `mobility` can enter every cell of such a square, and no cliff runs through it. The array is [y, x], and is 0 on
    blocked cells. `Pathfinder(terrain, size=n)` can stand wherever it is at least n.

    >>> clearance(Terrain([[1, 1, 1], [1, 1, 0]]))
    array([[2, 1, 1],
           [1, 1, 0]], dtype=int32)
    """
    ground = Ground(as_terrain(terrain), as_mobility(mobility))
    return open_squares(ground.passable.view(np.bool_), ground.cliffs)
