"""Giving heights to cells that have none."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_SWEEPS, _MOST_SWEEPS = 16, 256
_CELLS_SWEPT = 1 << 26  # small maps can afford more sweeps


def filled(heights: NDArray[np.float64], missing: NDArray[np.bool_]) -> NDArray[np.float64]:
    """`heights` with a smooth sheet stretched over the `missing` cells, which must not be all of them.

    Each starts from a map of half the size, and is then averaged with its neighbours. So the time does not grow with
    the width of a gap, as that of GDAL's fill does, and plain arithmetic gives every platform the same battle.
    """
    if not missing.any():
        return heights
    sums, counts = _sums_of_four(np.where(missing, 0.0, heights)), _sums_of_four((~missing).astype(np.uint8))
    coarse = filled(sums / np.maximum(counts, 1), counts == 0)
    rows, columns = heights.shape
    padded = np.pad(np.where(missing, coarse.repeat(2, 0).repeat(2, 1)[:rows, :columns], heights), 1)
    inner = padded[1:-1, 1:-1]
    for _ in range(min(max(_CELLS_SWEPT // heights.size, _FEWEST_SWEEPS), _MOST_SWEEPS)):
        padded[[0, -1]], padded[:, [0, -1]] = padded[[1, -2]], padded[:, [1, -2]]
        around = (padded[:-2, 1:-1] + padded[2:, 1:-1]) + (padded[1:-1, :-2] + padded[1:-1, 2:])
        np.divide(around, 4, out=inner, where=missing)
    return inner.copy()


def _sums_of_four(values: NDArray[np.float64 | np.uint8]) -> NDArray[np.float64]:
    even = np.pad(values, [(0, side % 2) for side in values.shape]).astype(np.float64, copy=False)
    return (even[::2, ::2] + even[1::2, ::2]) + (even[::2, 1::2] + even[1::2, 1::2])
