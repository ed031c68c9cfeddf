"""Calling a kernel by its address.

A kernel is compiled together with all that it calls by name. Called by address, the code for forests and heights is
compiled once and not into every kernel that looks at a view, and only when a map has them.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from defilade.compiled.internals import Kernel, call_address


def address_of(compiled: Callable[..., int | None]) -> int:
    """Where a kernel's code is, in this process only."""
    return cast(Kernel, compiled).address


def _call_returning(result: Any, kinds: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = call_address(context, builder, args[0], result(*kinds), cgutils.unpack_tuple(builder, args[1]))
        return context.get_dummy_value() if result is types.none else value

    return result(types.int64, kinds), emit


def _call_at(typing: Any, address: Any, kinds: Any) -> Any:
    return _call_returning(types.none, kinds)


def _ask_at(typing: Any, address: Any, kinds: Any) -> Any:
    return _call_returning(types.int64, kinds)


def _measure_at(typing: Any, address: Any, kinds: Any) -> Any:
    return _call_returning(types.float64, kinds)


if TYPE_CHECKING:

    def call_at(address: int, arguments: tuple[Any, ...]) -> None:
        """Run the kernel at `address`. Nothing checks that the arguments have its types."""

    def ask_at(address: int, arguments: tuple[Any, ...]) -> int:
        """`call_at`, for a kernel that returns an int."""

    def measure_at(address: int, arguments: tuple[Any, ...]) -> float:
        """`call_at`, for a kernel that returns a float."""

else:
    call_at, ask_at, measure_at = intrinsic(_call_at), intrinsic(_ask_at), intrinsic(_measure_at)
