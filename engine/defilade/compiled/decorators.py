"""The ways to mark a function as compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from defilade.compiled.cache import Entries
from defilade.compiled.hints import type_of
from defilade.compiled.internals import Helper, Kernel
from defilade.compiled.pieces import declare

Function = TypeVar("Function", bound=Callable[..., Any])


def _declared(function: Function, is_long: bool) -> Function:
    hints = [function.__annotations__[name] for name in function.__code__.co_varnames[: function.__code__.co_argcount]]
    made = Kernel(function, lambda: tuple(map(type_of, hints)), Entries.of_kernel, nogil=is_long)
    made.piece = declare(function.__module__, function.__name__, lambda: made, lambda: made.address)
    return cast(Function, made)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, for the types that it is annotated with. The code is cached on disk.

    An array must be in C order, and the kernel sees it as a flat span.
    """
    return _declared(function, False)


def long_kernel(function: Function) -> Function:
    """A kernel that lets other threads run meanwhile."""
    return _declared(function, True)


def direct(compiled: Function) -> Function:
    """A kernel's entry, which skips the half microsecond that checks the types of the arguments."""
    entry: Function = compiled.entry  # type: ignore[attr-defined]
    return entry


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, Helper(function, forceinline=False))


def inline(function: Function) -> Function:
    """A helper that is copied into its callers, for inner loops."""
    return cast(Function, Helper(function, forceinline=True))
