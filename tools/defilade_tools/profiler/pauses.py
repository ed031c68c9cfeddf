"""Time that is not a system's own work: compiling, collecting garbage, and not being on a processor."""

import contextlib
import gc
import sys
from collections.abc import Iterator
from time import perf_counter_ns, thread_time_ns
from typing import Any

import numpy as np
from numba.core import event
from numpy.typing import NDArray


class Pauses(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._edges: list[int] = []  # starts and ends in turn
        self._depth = 0

    def on_start(self, _: object = None) -> None:
        if self._depth == 0:
            self._edges.append(perf_counter_ns())
        self._depth += 1

    def on_end(self, _: object = None) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._edges.append(perf_counter_ns())

    @property
    def total(self) -> int:
        return sum(self._edges[1::2]) - sum(self._edges[::2])

    def before(self, stamps: NDArray[np.int64]) -> NDArray[np.int64]:
        """The nanoseconds paused before each stamp."""
        paused = np.concatenate([[0], np.cumsum(np.subtract(self._edges[1::2], self._edges[::2]))]).astype(np.int64)
        return paused[np.searchsorted(self._edges[1::2], stamps, side="right")]


@contextlib.contextmanager
def watching() -> Iterator[tuple[Pauses, Pauses]]:
    """The pauses for compiling or loading kernels, and those for the garbage collector."""
    compiling, collecting = Pauses(), Pauses()

    def on_collection(phase: str, _: Any) -> None:
        (collecting.on_start if phase == "start" else collecting.on_end)()

    gc.callbacks.append(on_collection)
    try:
        with event.install_listener("numba:compiler_lock", compiling):
            yield compiling, collecting
    finally:
        gc.callbacks.remove(on_collection)


if sys.platform == "win32":

    def running_time() -> tuple[int, int]:
        """There a thread's clock is too coarse for a tick."""
        return perf_counter_ns(), 0

else:
    import resource

    _WHO = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)

    def running_time() -> tuple[int, int]:
        """This thread's nanoseconds on a processor, and how often it has given one up to sleep or to wait."""
        return thread_time_ns(), resource.getrusage(_WHO).ru_nvcsw
