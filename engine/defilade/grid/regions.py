"""Connected regions, which answer "is there a way?" without a search."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, helper, kernel

_WEST, _NORTH, _NORTH_EAST, _NORTH_WEST = 1 << 1, 1 << 3, 1 << 6, 1 << 7  # bits of `cliffs`


@helper
def _root(labels: I32, run: int) -> int:
    while labels[run - 1] != run:
        labels[run - 1] = labels[labels[run - 1] - 1]
        run = labels[run - 1]
    return run


@helper
def _join(labels: I32, run: int, other: int) -> None:
    mine, theirs = _root(labels, run), _root(labels, other)
    labels[max(mine, theirs) - 1] = min(mine, theirs)


@helper
def label_cells(walkable: U8, cliffs: U8, labels: I32, width: int, cuts_corners: bool) -> None:
    """`label_regions`, in place. `cliffs` may be empty.

    It is union-find on runs of open cells. A run is known by its first cell plus 1, and that cell holds its parent.
    """
    for row_start in range(0, len(labels), width):
        run = joined = 0
        for cell in range(row_start, row_start + width):
            if not walkable[cell]:
                run = joined = labels[cell] = 0
                continue
            stopped = cliffs[cell] if len(cliffs) else 0
            if run == 0 or stopped & _WEST:
                run, joined = cell + 1, 0
            labels[cell] = run
            above = labels[cell - width] if row_start and not stopped & _NORTH else 0
            if above and above != joined:
                joined = above
                _join(labels, run, above)
            if cuts_corners and row_start and not above:
                if cell > row_start and labels[cell - width - 1] and not stopped & _NORTH_WEST:
                    _join(labels, run, labels[cell - width - 1])
                if cell + 1 < row_start + width and labels[cell - width + 1] and not stopped & _NORTH_EAST:
                    _join(labels, run, labels[cell - width + 1])
    # A parent is always an earlier cell, so it already holds its region's number.
    regions = 0
    for cell in range(len(labels)):
        if labels[cell] == cell + 1:
            regions += 1
            labels[cell] = regions
        elif labels[cell]:
            labels[cell] = labels[labels[cell] - 1]


@kernel
def _label(walkable: U8, cliffs: U8, labels: I32, width: int, cuts_corners: bool) -> None:
    label_cells(walkable, cliffs, labels, width, cuts_corners)


def label_regions(walkable: NDArray[np.bool_], cliffs: U8 | None = None, cut_corners: bool = False) -> I32:
    """Number the connected regions from 1; blocked cells get 0. `cliffs`, from `Mobility.cliffs`, part them too.

    Unless moves can `cut_corners`, the regions are the same on four neighbours and on eight.

    >>> label_regions(np.array([[1, 0, 1], [1, 1, 0]], bool))
    array([[1, 0, 2],
           [1, 1, 0]], dtype=int32)
    """
    labels = np.empty(walkable.shape, np.int32)
    stopped = np.zeros(0, np.uint8) if cliffs is None else cliffs.reshape(labels.size).copy()
    _label(np.array(walkable, np.uint8, order="C"), stopped, labels, np.size(labels, 1), cut_corners)
    return labels
