"""The ways to mark a function as compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from defilade.compiled.cache import Entries
from defilade.compiled.internals import Helper, Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

_ENTRIES: dict[int, Any] = {}


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. The machine code is cached on disk."""
    return cast(Function, Kernel(function, Entries.of_kernel, nogil=False))


def long_kernel(function: Function) -> Function:
    """A kernel that lets other threads run meanwhile. Other kernels can call it only by address."""
    return cast(Function, Kernel(function, Entries.of_kernel, nogil=True, is_leaf=True))


def direct(compiled: Function, *examples: Any) -> Function:
    """A kernel's entry for arguments of exactly these types. It skips the half microsecond that checks them."""
    return cast(Function, cast(Kernel, compiled).entry_for(*examples))


def entry(compiled: Function, *examples: Any) -> Function:
    """`direct`, made once, for a kernel that is only ever called with arguments of these types."""
    found = _ENTRIES.get(id(compiled))
    if found is None:
        found = _ENTRIES[id(compiled)] = direct(compiled, *examples)
    return found


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, Helper(function, forceinline=False))


def inline(function: Function) -> Function:
    """A helper that is copied into its callers, for inner loops."""
    return cast(Function, Helper(function, forceinline=True))
