"""Workers on this machine, from joblib."""

import functools
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor

import defilade_scenarios
from defilade.scenario.load import load_scenario
from defilade.simulation import Simulation
from defilade_tools.sweep.battles import Report

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@functools.cache
def _compile_kernels() -> None:
    """Fill the disk cache once, not once a worker. A user's battle might take this process down, so use our own."""
    for name in ("ambush", "flank", "kite"):
        Simulation(load_scenario(defilade_scenarios.bundled(name))).run()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class LocalPool:
    """An executor for each worker: `joblib.Parallel` gives up every batch when one process dies."""

    death: type[Exception] = BrokenProcessPool

    def __init__(self, count: int | None) -> None:
        _compile_kernels()
        self._count: int = count or joblib.cpu_count()
        self._executors: dict[int, Any] = {}

    def workers(self) -> range:
        return range(self._count)

    def submit(self, worker: int, function: Callable[..., Report], *arguments: Any) -> Future[Report]:
        if worker not in self._executors:
            self._executors[worker] = ProcessPoolExecutor(
                1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        try:
            future: Future[Report] = self._executors[worker].submit(function, *arguments)
        except BrokenProcessPool:
            self._executors.pop(worker).shutdown()
            return self.submit(worker, function, *arguments)
        return future

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)
