"""Floats as bits, and two at a time: numba vectorises long loops, but not two statements side by side."""

from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from defilade.compiled import F64, inline

_PAIR = ir.VectorType(ir.DoubleType(), 2)


@inline
def bits_of(number: float) -> int:
    return int(np.float64(number).view(np.int64))


@inline
def float_of(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))


@inline
def rough_log(number: float) -> int:
    """For geometric means of up to 256 positive floats. Unlike `math.log`, it is the same on every processor."""
    return bits_of(number) >> 8


@inline
def rough_exp(log: int) -> float:
    return float_of(log << 8)


def _add_pair(typing: Any, kind: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, source = (builder.bitcast(builder.extract_value(span, 0), _PAIR.as_pointer()) for span in args)
        builder.store(builder.fadd(builder.load(target, align=8), builder.load(source, align=8)), target, align=8)
        return context.get_dummy_value()

    return types.none(kind, kind), emit


if TYPE_CHECKING:

    def add_pair(span: F64, more: F64) -> None:
        """Add the window of two floats `more` to the window `span`."""

else:
    add_pair = intrinsic(_add_pair)
