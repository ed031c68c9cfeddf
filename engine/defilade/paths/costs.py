"""A checked cost for each cell, in the form that searches need."""

import math

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, Struct, kernel
from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers
from defilade.grid.front import BUCKETS

# Past this ratio of dearest to cheapest, buckets lose their order and a heap is the quicker exact search.
_WIDEST_FOR_BUCKETS = 1e5
_WIDEST_MEAN = 8.0  # a few very dear cells say little about the rest
_WIDEST = 1e290  # a whole path must still add up to a finite number


class Costs(Struct):
    scaled: F64  # in units of the cheapest cell
    cheapest: float
    dearest: float  # of the finite ones
    mean: float  # of the scaled finite ones
    infinite: int
    is_level: int  # the finite costs are all the same

    def __init__(self, cost: ArrayLike | None, shape: tuple[int, int]) -> None:
        array = np.ones(shape) if cost is None else as_numbers(cost, "cost")
        if array.shape != shape:
            raise DefiladeError(f"cost must have the terrain's shape {shape}, not {array.shape}")
        self.scaled = array if cost is None else np.array(array, np.float64, order="C")
        wrong = _scale(self)
        if wrong >= 0:
            y, x = divmod(wrong, shape[1])
            raise DefiladeError(f"cost is {array[y, x]} at ({x}, {y}); a cost must be above 0, or inf for a wall")
        ratio = self.dearest / self.cheapest
        if ratio > _WIDEST or self.dearest > _WIDEST:
            raise DefiladeError(f"costs from {self.cheapest:g} to {self.dearest:g} overflow; use inf for a wall")
        self.is_level = self.cheapest == self.dearest
        self.suit_buckets = ratio <= _WIDEST_FOR_BUCKETS
        # Wide buckets make for full batches. They must also let the ring span the dearest step.
        self.bucket_width = max(2.0 ** round(math.log2(self.mean / 2)), 2 * ratio / BUCKETS)


@kernel
def _scale(costs: Costs) -> int:
    """Divide by the cheapest cost. Returns the first cell whose cost is not above 0, or -1."""
    scaled = costs.scaled
    cheapest, dearest, total, infinite = math.inf, 0.0, 0.0, 0
    for cell in range(len(scaled)):
        cost = scaled[cell]
        if not cost > 0:
            return cell
        if cost < cheapest:
            cheapest = cost
        if cost == math.inf:
            infinite += 1
        else:
            total += cost
            if cost > dearest:
                dearest = cost
    if infinite == len(scaled):
        cheapest = dearest = 1.0
    if cheapest != 1:
        for cell in range(len(scaled)):
            scaled[cell] /= cheapest
    costs.cheapest, costs.dearest, costs.infinite = cheapest, dearest, infinite
    costs.mean = min(max(total / max(len(scaled) - infinite, 1) / cheapest, 1.0), _WIDEST_MEAN)
    return -1
