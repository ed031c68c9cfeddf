"""The ways to mark a function as compiled."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.core.registry import CPUDispatcher

from defilade.compiled.cache import cache_for
from defilade.compiled.pipeline import HelperCompiler
from defilade.compiled.span import widened

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_ENTRIES: dict[int, Any] = {}


class _Helper(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, forceinline: bool) -> None:
        options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": forceinline}
        super().__init__(function, targetoptions=options, pipeline_class=HelperCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Left alone, numba compiles a copy for each literal and each width of number.
        return super().get_call_template(tuple(map(widened, args)), kws)

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from a kernel")


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        # Compiling makes millions of objects and frees few, so collecting meanwhile would add a tenth to its time.
        was_collecting = gc.isenabled()
        try:
            gc.disable()
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()


def kernel(function: Function, **options: bool) -> Function:
    """Compile, on first use, a function that Python calls. The machine code is cached on disk."""
    compiled = _Kernel(function, targetoptions=_OPTIONS | options)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def long_kernel(function: Function) -> Function:
    """A kernel that lets other threads run meanwhile."""
    return kernel(function, nogil=True)


def direct(compiled: Function, *examples: Any) -> Function:
    """A kernel's entry for arguments of exactly these types. It skips the half microsecond that checks them."""
    dispatcher = cast(Any, compiled)
    return cast(Function, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, examples))))


def entry(compiled: Function, *examples: Any) -> Function:
    """`direct`, made once, for a kernel that is only ever called with arguments of these types."""
    found = _ENTRIES.get(id(compiled))
    if found is None:
        found = _ENTRIES[id(compiled)] = direct(compiled, *examples)
    return found


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _Helper(function, forceinline=False))


def inline(function: Function) -> Function:
    """A helper that is copied into its callers, for inner loops."""
    return cast(Function, _Helper(function, forceinline=True))
