"""The list of all that is compiled separately, so that it can be loaded before it is needed, and on two cores.

numba holds one lock for all its work, so a second core takes a second process, which leaves its code in the disk cache.
"""

import contextlib
import importlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba.core import event

from defilade.compiled.cache import LOADING

_WORTH_A_PROCESS = 3  # pieces
_PACKAGE = Path(__file__).parent.parent
_DECLARATION = re.compile(rb"\n@(kernel|long_kernel|apart|linked|measure)\b|return declare\(__name__")
_BY_MODULE: dict[str, dict[str, "Piece"]] = {}


@dataclass(eq=False)
class Piece:
    """A kernel, or some helpers that are called by address."""

    module: str  # that declares it when it is imported
    name: str
    kernel: Callable[[], Any]
    make_ready: Callable[[], object]
    is_loaded: bool = False

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> None:
        """Compile it if need be."""
        if not self.is_loaded:
            self.make_ready()
            self.is_loaded = True

    @property
    def is_compiled(self) -> bool:
        return self.is_loaded or bool(self.kernel().overloads or self.kernel().is_saved)


def declare(module: str, name: str, kernel: Callable[[], Any], make_ready: Callable[[], object]) -> Piece:
    """The module's piece of this name, which is new unless it has one."""
    return _BY_MODULE.setdefault(module, {}).setdefault(name, Piece(module, name, kernel, make_ready))


def pieces_in(modules: Iterable[str]) -> list[Piece]:
    """It imports them."""
    return [each for name in modules for each in _BY_MODULE.get(importlib.import_module(name).__name__, {}).values()]


def pieces_under(*packages: str) -> list[Piece]:
    """Of these packages of the engine, where "" is all of it. It imports only the modules that compile something."""
    files = (file for package in packages for file in sorted((_PACKAGE / package).rglob("*.py")))
    found = [file.relative_to(_PACKAGE.parent) for file in files if _DECLARATION.search(file.read_bytes())]
    return pieces_in(".".join(file.with_suffix("").parts) for file in found)


def pieces_of(*compiled: Any) -> list[Piece]:
    """Of kernels, helpers that are apart, and `linked` functions."""
    return [each.piece for each in compiled]


def can_start_python() -> bool:
    """In a frozen or embedded program, the executable is that program, which must not be started again."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


def _claim(claims: str, piece: str) -> bool:
    """False if the other process has."""
    try:
        Path(claims, piece.replace(":", "-")).mkdir()
    except FileExistsError:
        return False
    return True


def _compile_unclaimed(claims: str, *pieces: str) -> None:
    for piece in pieces:
        module, name = piece.split(":")
        if _claim(claims, piece):
            _BY_MODULE[importlib.import_module(module).__name__][name].load()


def _start_helper(claims: str, pieces: Sequence[Piece]) -> "subprocess.Popen[bytes]":
    # A tidy exit would spend a second freeing what the compiler made.
    program = f"import os, sys, {__name__} as pieces; pieces._compile_unclaimed(*sys.argv[1:]); os._exit(0)"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program, claims, *map(str, pieces)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},  # so that it finds the same numba
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


@contextlib.contextmanager
def _helped_with(pieces: Sequence[Piece]) -> Iterator[Callable[[Piece], bool]]:
    """Gives a way to claim a piece. It only saves time: what the other process fails to compile is compiled here."""
    with contextlib.ExitStack() as stack:
        process = None
        if len(pieces) >= _WORTH_A_PROCESS and can_start_python():
            with contextlib.suppress(OSError):
                claims = stack.enter_context(tempfile.TemporaryDirectory())
                process = stack.enter_context(_start_helper(claims, pieces[::-1]))
                stack.callback(process.kill)
        yield lambda piece: process is None or _claim(claims, str(piece))
        if process is not None:
            with event.trigger_event(LOADING):  # so that it does not count towards a time limit
                process.wait()


def load_pieces(pieces: Iterable[Piece], on_progress: Callable[[int, int], object] | None = None) -> None:
    """Two processes compile from opposite ends, so put the largest there, and those that share helpers together.

    `on_progress` is told how many are loaded, and of how many.
    """
    wanted = list(dict.fromkeys(pieces))

    def load(piece: Piece) -> None:
        piece.load()
        if on_progress is not None:
            on_progress(sum(each.is_compiled for each in wanted), len(wanted))

    missing = [each for each in wanted if not each.is_compiled and each.kernel().can_save]
    with _helped_with(missing) as claim:
        for piece in filter(claim, missing):
            load(piece)
    for piece in wanted:
        load(piece)
