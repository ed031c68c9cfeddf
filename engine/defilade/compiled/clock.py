"""Reading the clock of `time.perf_counter_ns` in a kernel, without the GIL."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# From Python 3.13 the function writes the time through a pointer, and returns a status.
_WRITES_THROUGH_POINTER = sys.version_info >= (3, 13)


def clock_address() -> int:
    """For `read_clock`. It differs from one process to the next, so it cannot be compiled in."""
    name = "PyTime_PerfCounterRaw" if _WRITES_THROUGH_POINTER else "_PyTime_GetPerfCounter"
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


def _read_clock(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        if not _WRITES_THROUGH_POINTER:
            return builder.call(builder.inttoptr(args[0], ir.FunctionType(word, []).as_pointer()), [])
        time, shape = cgutils.alloca_once(builder, word), ir.FunctionType(cgutils.int32_t, [word.as_pointer()])
        builder.call(builder.inttoptr(args[0], shape.as_pointer()), [time])
        return builder.load(time)

    return types.int64(types.int64), emit


read_clock = cast(Callable[[int], int], intrinsic(_read_clock))
