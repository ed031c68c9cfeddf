"""A checked cost for each cell, in the form that searches need."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, Struct, copy_items, direct, kernel
from defilade.compiled.floats import bits_of, float_of
from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers

_WIDEST = 1e290  # a whole path must still add up to a finite number
# Positive floats are in the same order as their bits, which the processor compares several at a time.
_INFINITE_BITS = int(np.float64(math.inf).view(np.int64))


class Costs(Struct):
    scaled: F64  # in units of the cheapest cell
    cheapest: float
    dearest: float  # of the finite ones
    has_infinite: int
    loads: int  # passes over the whole map so far

    def __init__(self, shape: tuple[int, int]) -> None:
        self.scaled = np.ones(shape)
        self.cheapest = self.dearest = 1.0

    def load(self, cost: ArrayLike | None) -> None:
        """Copy `cost`, or with None make every cost 1. If it is refused, nothing changes."""
        scaled = self.scaled
        is_plain = type(cost) is np.ndarray and cost.dtype is scaled.dtype
        array: Any = cost if is_plain else np.ones(scaled.shape) if cost is None else as_numbers(cost, "cost")
        if array.shape != scaled.shape:
            raise DefiladeError(f"cost must have the terrain's shape {scaled.shape}, not {array.shape}")
        floats = array if is_plain and array.flags.c_contiguous else np.ascontiguousarray(array, np.float64)
        if direct(_load)(self, floats):
            return
        for y, x in np.argwhere(~(floats > 0))[:1]:
            raise DefiladeError(f"cost is {array[y, x]} at ({x}, {y}); a cost must be above 0, or inf for a wall")
        finite = floats[floats < math.inf]
        raise DefiladeError(f"costs from {finite.min():g} to {finite.max():g} overflow; use inf for a wall")


@kernel
def _load(costs: Costs, cost: F64) -> bool:
    """False, having done nothing, if a cost is not above 0 or the costs would overflow."""
    scaled = costs.scaled
    least, most = _INFINITE_BITS, 0
    for cell in range(len(cost)):
        least, most = min(least, bits_of(cost[cell])), max(most, bits_of(cost[cell]))
    if least <= 0 or most > _INFINITE_BITS:
        return False
    has_infinite = most == _INFINITE_BITS
    if has_infinite:
        most = 0
        for cell in range(len(cost)):
            most = max(most, bits_of(cost[cell]) if cost[cell] < math.inf else 0)
    cheapest, dearest = (float_of(least), float_of(most)) if most else (1.0, 1.0)
    if max(dearest, dearest / cheapest) > _WIDEST:
        return False
    if cheapest == 1:
        copy_items(scaled, cost)
    else:
        for cell in range(len(cost)):
            scaled[cell] = cost[cell] / cheapest
    costs.cheapest, costs.dearest, costs.has_infinite = cheapest, dearest, has_infinite
    costs.loads += 1
    return True
