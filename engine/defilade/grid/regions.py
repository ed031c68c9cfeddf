"""Connected regions, which answer "is there a way?" without a search."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, U8, flat, helper, kernel

_WEST, _NORTH = 1 << 1, 1 << 3  # bits of `cliffs`


@helper
def _root(parents: I32, label: int) -> int:
    while parents[label] != label:
        parents[label] = parents[parents[label]]
        label = parents[label]
    return label


@kernel
def _label(walkable_grid: U8, cliffs: U8 | None, labels_grid: I32, parents_array: I32) -> None:
    width = walkable_grid.shape[1]
    walkable, labels, parents = flat(walkable_grid), flat(labels_grid), flat(parents_array)
    runs = 0
    for row_start in range(0, len(labels), width):
        run = joined = 0
        for cell in range(row_start, row_start + width):
            if not walkable[cell]:
                run = joined = 0
                continue
            stopped = 0 if cliffs is None else cliffs[cell]
            if run == 0 or stopped & _WEST:
                runs, joined = runs + 1, 0
                run = parents[runs] = runs
            labels[cell] = run
            above = labels[cell - width] if row_start and not stopped & _NORTH else 0
            if above and above != joined:
                joined = above
                mine, theirs = _root(parents, run), _root(parents, above)
                parents[max(mine, theirs)] = min(mine, theirs)
    # A parent is always an earlier run, so it already holds its region's number.
    regions = 0
    for run in range(1, runs + 1):
        regions += parents[run] == run
        parents[run] = regions if parents[run] == run else parents[parents[run]]
    for cell in range(len(labels)):
        labels[cell] = parents[labels[cell]]


def label_regions(walkable: NDArray[np.bool_], cliffs: U8 | None = None) -> I32:
    """Number the connected regions from 1; blocked cells get 0. `cliffs`, from `Mobility.cliffs`, part them too.

    No move cuts a corner, so the regions are the same on four neighbours and on eight.

    >>> label_regions(np.array([[1, 0, 1], [1, 1, 0]], bool))
    array([[1, 0, 2],
           [1, 1, 0]], dtype=int32)
    """
    height, width = walkable.shape
    labels = np.zeros((height, width), np.int32)
    most_runs = height * (width + 1) // 2 if cliffs is None else labels.size
    stopped = None if cliffs is None else cliffs.reshape(labels.size).copy()
    _label(np.array(walkable, np.uint8, order="C"), stopped, labels, np.zeros(most_runs + 2, np.int32))
    return labels
