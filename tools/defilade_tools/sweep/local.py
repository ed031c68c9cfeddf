"""Workers on this machine, from joblib."""

import functools
from concurrent.futures import Future

import joblib

import defilade_scenarios
from defilade.scenario.load import load_scenario
from defilade.simulation import Simulation
from defilade_tools.sweep.battles import Job, Report
from defilade_tools.sweep.worker import Worker


@functools.cache
def _compile_kernels() -> None:
    """Fill the disk cache once, not once a worker. A user's battle might take this process down, so use our own."""
    for name in ("ambush", "flank", "kite"):
        Simulation(load_scenario(defilade_scenarios.bundled(name))).run()


class LocalPool:
    """An executor for each worker: `joblib.Parallel` gives up every batch when one process dies."""

    def __init__(self, count: int | None) -> None:
        _compile_kernels()
        self._count: int = count or joblib.cpu_count()
        self._workers: dict[int, Worker] = {}

    def workers(self) -> range:
        return range(self._count)

    def submit(self, worker: int, job: Job) -> Future[Report]:
        if worker not in self._workers:
            self._workers[worker] = Worker()
        return self._workers[worker].submit(job)

    def report(self, worker: int, job: Job, future: Future[Report]) -> Report | None:
        return self._workers[worker].report(job, future)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
