"""Room for wide units."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, kernel
from defilade.grid.mobility import ON_FOOT, Mobility, as_mobility
from defilade.grid.moves import NO_CLIFFS, STEPS
from defilade.grid.terrain import Terrain, as_terrain
from defilade.paths.ground import Ground

# This move is stopped just when a cliff runs through the 2×2 cells that it crosses.
ACROSS_SQUARE = 1 << STEPS.index((1, 1))


@kernel
def _grow_squares(sizes: I32, width: int, cliffs: U8) -> None:
    for last in range(len(sizes) - width - 2, -1, -width):
        for cell in range(last, last - width + 1, -1):
            if sizes[cell] and not (len(cliffs) and cliffs[cell] & ACROSS_SQUARE):
                sizes[cell] = 1 + min(sizes[cell + width], sizes[cell + 1], sizes[cell + width + 1])


def open_squares(walkable: NDArray[np.bool_], cliffs: U8 | None = None) -> I32:
    sizes = np.array(walkable, np.int32, order="C")
    _grow_squares(sizes, sizes.shape[1], NO_CLIFFS if cliffs is None else cliffs.ravel())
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
