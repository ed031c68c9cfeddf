"""Compiling a user's function so that no mistake in it can crash, and calling it so that none escapes.

Like `internals.py`, it uses numba's private parts.
"""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.extending import intrinsic

from defilade.compiled.internals import Helper, helper_library

RETURNED, MET_NONE, RAISED = range(3)


class _WholeCompiler(CompilerBase):  # type: ignore[misc]
    """With every pass, as a user may write what no kernel has."""

    def define_pipelines(self) -> Any:
        self.state.library = helper_library(self.state)
        return [DefaultPassBuilder.define_nopython_pipeline(self.state)]


class Guarded(Helper):
    """A helper that checks its indices and divisions, as Python does. `on_failure` hears why it cannot be compiled."""

    def __init__(self, function: Any, on_failure: Callable[[Any, Exception], None]) -> None:
        super().__init__(function, True, _WholeCompiler, error_model="python", boundscheck=True)
        self._on_failure = on_failure

    def compile(self, signature: Any) -> Any:
        try:
            return super().compile(signature)
        except Exception as error:
            self._on_failure(self.py_func, error)
            raise


def _try_call(typing: Any, function: Any, argument: Any) -> Any:
    function.dispatcher.compile((argument,))
    code, outcome = function.dispatcher.overloads[argument,], types.Tuple((types.int64, types.float64))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.add_linking_libs([code.library])
        status, value = context.call_internal_no_propagate(builder, code.fndesc, code.signature, args[1:])
        failure = builder.select(status.is_stop_iteration, cgutils.intp_t(MET_NONE), cgutils.intp_t(RAISED))
        ending = builder.select(status.is_error, failure, cgutils.intp_t(RETURNED))
        return context.make_tuple(builder, outcome, [ending, value])

    return outcome(function, argument), emit


if TYPE_CHECKING:

    def try_call(function: Callable[[Any], float], argument: Any) -> tuple[int, float]:
        """How a helper ended, and what it gave if it RETURNED. It has MET_NONE if it used a view that is None."""

else:
    try_call = intrinsic(_try_call)

_CALLBACKS: list[Any] = []


def callable_from_kernels(function: Callable[[int, int, int, float], float]) -> Callable[[Any, int, int, float], float]:
    """Let kernels, cached ones too, call a Python function that never raises. It gets a Struct as its address."""
    name, whole, real = f"defilade_{function.__name__}", ctypes.c_int64, ctypes.c_double
    _CALLBACKS.append(ctypes.CFUNCTYPE(real, whole, whole, whole, real)(function))
    binding.add_symbol(name, ctypes.cast(_CALLBACKS[-1], ctypes.c_void_p).value)

    def typed(typing: Any, struct: Any, first: Any, second: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = cgutils.ir.FunctionType(args[3].type, [each.type for each in args])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

        return types.float64(struct, types.int64, types.int64, types.float64), emit

    return intrinsic(typed)  # type: ignore[no-any-return]
