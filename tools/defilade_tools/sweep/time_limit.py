"""Ending a worker process whose battle takes too long.

`faulthandler` does it from a thread of its own that needs no interpreter lock, so it also stops a script that
sleeps, catches every exception or is stuck in C.
"""

import contextlib
import faulthandler
import re
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from numba.core import event

from defilade.compiled.cache import LOADING

_LONGEST_SECONDS = 1e6  # the most that every platform's timer takes
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')


class TimeLimit(event.Listener):  # type: ignore[misc]
    """A worker's clock, which stands still while numba compiles or loads a kernel. `log` outlives the process."""

    def __init__(self, seconds: float, log: Path) -> None:
        self._seconds, self._log = seconds, log.open("wb", buffering=0)
        self._left = self._started = 0.0
        self._pauses = 1  # one for being between battles, and one for each compilation, as they nest
        for kind in ("numba:compile", LOADING):
            event.register(kind, self)

    @contextlib.contextmanager
    def timing(self, seed: int) -> Iterator[None]:
        """Give one battle the whole limit."""
        self._log.seek(0)
        self._log.write(b"%20d\n" % seed)
        self._left = self._seconds
        self.on_end(None)
        try:
            yield
        finally:
            self.on_start(None)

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
    """If a dead worker ran out of time: the battle's seed, and words for the line of a script that it was in."""
    seed, _, stacks = log.read_text("ascii", "replace").partition("\n")
    if not stacks:
        return None
    # faulthandler escapes what is not ASCII.
    files = {script.encode("ascii", "backslashreplace").decode(): script for script in scripts}
    places = (
        f" at {files[file]} line {line}, in {name}" for file, line, name in _FRAME.findall(stacks) if file in files
    )
    return int(seed), next(places, "")
