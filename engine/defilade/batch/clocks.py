"""Stopping a battle that takes too long, or that nobody is waiting for. Compiling and loading kernels are free."""

import contextlib
import faulthandler
import math
import re
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Protocol

from numba.core import event

from defilade.compiled.cache import LOADING

_LONGEST_SECONDS = 1e6  # the most that every platform's timer takes
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')


class Clock(Protocol):
    """What holds a worker's battles to a time limit."""

    def timing(self, number: int, seconds: float) -> contextlib.AbstractContextManager[None]:
        """Give one battle so long."""

    def check(self) -> None:
        """Raise if the battle is to stop."""


class Overran(Exception):
    """A battle has passed its time limit."""


class Abandoned(BaseException):
    """The worker is being closed. Like Ctrl-C, it is not a battle's failure."""


class _Compiling(event.Listener, threading.local):  # type: ignore[misc]
    """The processor time that each thread has spent in numba's compiler and cache."""

    seconds = 0.0
    _depth = 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self.seconds -= time.thread_time()

    def on_end(self, _: object) -> None:
        if self._depth == 1:
            self.seconds += time.thread_time()
        self._depth = max(self._depth - 1, 0)  # another thread may have been compiling when this began to listen


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


class ThreadClock:
    """Counts a thread's processor time, so that waiting for other threads is free. It acts only when checked."""

    def __init__(self) -> None:
        self.is_abandoned = False
        self._deadline = math.inf

    @contextlib.contextmanager
    def timing(self, number: int, seconds: float) -> Iterator[None]:
        self._deadline = self._now() + seconds
        yield

    def check(self) -> None:
        if self.is_abandoned:
            raise Abandoned
        if self._now() > self._deadline:
            raise Overran

    def _now(self) -> float:
        return time.thread_time() - _COMPILING.seconds


class ProcessClock(event.Listener):  # type: ignore[misc]
    """Ends its process at the limit, and says where in `log`.

    `faulthandler` does it from a thread of its own that needs no interpreter lock, so it also stops a script that
    sleeps, catches every exception or is stuck in C.
    """

    def __init__(self, log: Path) -> None:
        self._log = log.open("wb", buffering=0)
        self._left = self._started = 0.0
        self._pauses = 1  # one for being between battles, and one for each compilation, as they nest
        for kind in ("numba:compile", LOADING):
            event.register(kind, self)

    @contextlib.contextmanager
    def timing(self, number: int, seconds: float) -> Iterator[None]:
        self._log.seek(0)
        self._log.write(b"%20d\n" % number)
        self._left = seconds
        self.on_end(None)
        try:
            yield
        finally:
            self.on_start(None)

    def check(self) -> None:
        """Nothing to do: `faulthandler` keeps the time."""

    def on_start(self, _: object) -> None:
        """Stop the clock, as compiling starts."""
        self._pauses += 1
        if self._pauses == 1:
            faulthandler.cancel_dump_traceback_later()
            self._left -= time.monotonic() - self._started

    def on_end(self, _: object) -> None:
        """Start the clock, as compiling ends."""
        self._pauses -= 1
        if self._pauses == 0 and self._left < _LONGEST_SECONDS:
            self._started = time.monotonic()
            faulthandler.dump_traceback_later(max(self._left, 1e-3), exit=True, file=self._log)


def overrun(log: Path, scripts: Collection[str]) -> tuple[int, str] | None:
    """If a dead worker ran out of time: the battle's number, and words for the line of a script that it was in."""
    number, _, stacks = log.read_text("ascii", "replace").partition("\n")
    if not stacks:
        return None
    # faulthandler escapes what is not ASCII.
    files = {script.encode("ascii", "backslashreplace").decode(): script for script in scripts}
    places = (
        f" at {files[file]} line {line}, in {name}" for file, line, name in _FRAME.findall(stacks) if file in files
    )
    return int(number), next(places, "")
