"""Helpers that kernels call by address, so that each file of them is compiled and cached apart from its callers.

An edit to one then recompiles that file alone, and a battle compiles only the files that it uses.
"""

import functools
import hashlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from defilade.compiled.cache import Entries, sources_digest
from defilade.compiled.hints import type_of
from defilade.compiled.internals import Kernel, address_of_helper, widened
from defilade.compiled.pieces import Piece, declare


def _addresses() -> Any:
    """The body of every linking kernel. Each has globals of its own, in which `listed` gives its helpers' addresses."""
    return listed()  # type: ignore[name-defined]  # noqa: F821


class Linked:
    """Some helpers, compiled as one. Call one with `call_at`, or if it returns a number, `ask_at` or `measure_at`.

    `make` gives each with the hints of its arguments. It is called only if the disk cache has nothing under this
    `name` and `digest`.
    """

    def __init__(
        self,
        name: str,
        digest: bytes,
        make: Callable[[], Sequence[tuple[Any, Sequence[Any]]]],
        versions_kept: int = 1,
    ) -> None:
        def listed(typing: Any) -> Any:
            helpers = [(helper, tuple(widened(type_of(hint)) for hint in hints)) for helper, hints in make()]
            for helper, kinds in helpers:
                helper.compile(kinds)

            def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                return cgutils.pack_array(builder, [address_of_helper(context, builder, *each) for each in helpers])

            return types.UniTuple(types.int64, len(helpers))(), emit

        digest = hashlib.sha256(sources_digest(Path(__file__)) + digest).digest()
        function = FunctionType(_addresses.__code__, {"listed": intrinsic(listed), "__name__": __name__})
        function.__qualname__ = f"addresses_{digest.hex()[:16]}"  # the loader knows machine code by this name
        self.kernel = Kernel(
            function, tuple, lambda _, folders: Entries(name, digest, folders, versions_kept), nogil=False
        )

    @functools.cached_property
    def addresses(self) -> tuple[int, ...]:
        """In this process only."""
        found: tuple[int, ...] = self.kernel.entry()
        return found


def linked(make: Callable[[], Linked]) -> Callable[[], Linked]:
    """Declare a function that makes a Linked. It is called once."""
    once = functools.cache(make)
    piece = declare(make.__module__, make.__name__, lambda: once().kernel, lambda: once().addresses)
    once.piece = piece  # type: ignore[attr-defined]
    return once


class Files:
    """A registry of helpers by the engine file that declares them. Add all of a file's before asking for one."""

    def __init__(self, label: str) -> None:
        self._label, self._lock = label, threading.Lock()
        self._makers: dict[str, list[Callable[[], tuple[Any, Sequence[Any]]]]] = {}
        self._linked: dict[str, Linked] = {}

    def add(self, file: str, make: Callable[[], tuple[Any, Sequence[Any]]]) -> Callable[[], int]:
        """`make` gives a helper and the hints of its arguments. Returns what gives its address."""
        makers = self._makers.setdefault(file, [])
        makers.append(make)
        place = len(makers) - 1
        return lambda: self.linked(file).addresses[place]

    def piece(self, function: Any, make_ready: Callable[[str], object] | None = None) -> Piece:
        """Of the file that a function is in. `make_ready` is given that file."""
        file = function.__code__.co_filename
        ready = functools.partial(make_ready, file) if make_ready else lambda: self.linked(file).addresses
        return declare(function.__module__, self._label, lambda: self.linked(file).kernel, ready)

    def linked(self, file: str) -> Linked:
        with self._lock:
            if file not in self._linked:
                name, makers = f"{self._label}.{Path(file).parent.name}.{Path(file).stem}", self._makers[file]
                self._linked[file] = Linked(
                    name, name.encode() + sources_digest(Path(file)), lambda: [make() for make in makers]
                )
            return self._linked[file]
