"""Compiling on a second core. numba holds one lock for all its work, so that takes a second process."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from numba.core import event

from defilade.compiled.cache import LOADING


def can_start_python() -> bool:
    """In a frozen or embedded program, the executable is that program, which must not be started again."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


def _start(function: Callable[[], object]) -> "subprocess.Popen[bytes] | None":
    # A tidy exit would spend a second freeing what the compiler made.
    program = f"import os, {function.__module__} as module; module.{function.__name__}(); os._exit(0)"
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},  # so that it finds the same numba
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        return None


@contextlib.contextmanager
def called_aside(function: Callable[[], object]) -> Iterator[None]:
    """Call a module's function in another process while the block runs, to leave its kernels in the disk cache.

    It only saves time: what that process has not compiled, for whatever reason, is compiled here when it is needed.
    """
    process = _start(function) if can_start_python() else None
    if process is None:
        yield
        return
    with process:
        try:
            yield
            with event.trigger_event(LOADING):  # so that it does not count towards a time limit
                process.wait()
        finally:
            process.kill()
