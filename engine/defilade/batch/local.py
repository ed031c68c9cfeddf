"""Fighting on this machine: on threads, which start at once, or in processes, which do not share Python's lock."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Generic

import esper

from defilade.batch.dispatch import Own, Work, Worker, dispatch
from defilade.batch.jobs import Failure, Job, Report
from defilade.batch.threads import CallingThread, ThreadWorker
from defilade.compiled.pieces import can_start_python
from defilade.grid.checks import as_count
from defilade.scenario.load import parse_scenario
from defilade.simulation import Simulation

MAX_WORKERS = 1024
START_SECONDS = 1.5  # about what a process takes to import the engine and load its kernels
_SAMPLE_SECONDS = 0.25
_WORTHWHILE = 0.85  # of the time that staying here would take
_SMALLEST_BATTLE = """
max_ticks = 1
map.rows = ".."
units.scout = {}
teams.blue.squads = [{ unit = "scout", area = [0, 0, 1, 1] }]
"""


def check_workers(workers: object) -> None:
    """Refuse anything but a number of workers, or None."""
    if workers is not None:
        as_count(workers, "workers", 1, MAX_WORKERS)


@functools.cache
def cores() -> int:
    """How many this process may use."""
    import joblib

    return int(joblib.cpu_count())


@functools.cache
def _load_kernels() -> None:
    """Compile once, not once a process, and where Ctrl-C is heard. A user's battle might take this process down."""
    Simulation(parse_scenario(_SMALLEST_BATTLE)).run()


class _LocalPool:
    """Workers are made when first needed. They are apart, as `joblib.Parallel` gives up every batch when one dies."""

    def __init__(self, count: int, new_worker: Callable[[], Worker]) -> None:
        _load_kernels()
        self._count, self._new_worker = count, new_worker
        self._workers: dict[int, Worker] = {}

    def workers(self) -> range:
        return range(self._count)

    def submit(self, worker: int, job: Job) -> Future[Report]:
        if worker not in self._workers:
            self._workers[worker] = self._new_worker()
        return self._workers[worker].submit(job)

    def report(self, worker: int, job: Job, future: Future[Report]) -> Report | None:
        return self._workers[worker].report(job, future)

    def close(self) -> None:
        for worker in self._workers.values():
            if isinstance(worker, ThreadWorker):
                worker.abandon()
        for worker in self._workers.values():
            worker.close()


def _threads(count: int) -> contextlib.closing[_LocalPool]:
    new_worker = CallingThread if count == 1 else functools.partial(ThreadWorker, threading.Lock())
    return contextlib.closing(_LocalPool(count, new_worker))


def _processes(count: int) -> contextlib.closing[_LocalPool]:
    from defilade.batch.processes import ProcessWorker

    return contextlib.closing(_LocalPool(count, ProcessWorker))


def fight_in_processes(work: Work[Own], workers: int | None) -> None:
    """Only in new processes, which can be stopped whatever a script does, and import its modules afresh."""
    with _processes(workers or cores()) as pool:
        dispatch(pool, work)


def fight_quickest_way(work: Work[Own], workers: int | None, on_threads: bool = True) -> None:
    """Begin on threads, or else in the calling one, and move to processes if the battles so far say that it pays."""
    workers = workers or cores()
    # A caller that is in an esper world holds the lock that a generator on another thread would wait for.
    threads = workers if on_threads and esper.current_world == "default" else 1
    with _threads(threads) as pool:
        gauge = _Gauge(work, threads, processes=min(workers, cores()) if can_start_python() else 1)
        dispatch(pool, replace(work, on_report=gauge.on_report), gauge.favours_processes)
    if work.backlog:
        with _processes(gauge.processes) as pool:
            if gauge.is_repeated_by(pool):
                dispatch(pool, work)
    if work.backlog:
        with _threads(threads) as pool:
            dispatch(pool, work)


def _idle_seconds() -> float:
    """Of all this machine's cores together."""
    import psutil  # type: ignore[import-untyped]

    return float(psutil.cpu_times().idle)


class _Gauge(Generic[Own]):
    """Measures how much of their time threads spend waiting for each other, and how many cores stand idle."""

    def __init__(self, work: Work[Own], threads: int, processes: int) -> None:
        self._work, self._threads, self.processes = work, threads, processes
        self._battles, self._seconds, self._processor_seconds = 0, 0.0, 0.0
        self._start, self._idle_at_start = time.perf_counter(), _idle_seconds()
        self._sample: tuple[Job, object] | None = None  # a battle that finished, and its outcome

    def on_report(self, series: Own, report: Report) -> None:
        self._battles += len(report.outcomes)
        self._seconds += report.seconds
        self._processor_seconds += report.processor_seconds
        number, outcome = next(iter(report.outcomes.items()))
        if not isinstance(outcome, Failure):
            self._sample = self._work.job(series, [number]), outcome
        self._work.on_report(series, report)

    def favours_processes(self) -> bool:
        if self.processes == 1 or self._sample is None or self._seconds < _SAMPLE_SECONDS * self._threads:
            return False
        left, busy = len(self._work.backlog), self._threads * self._processor_seconds / self._seconds
        idle = (_idle_seconds() - self._idle_at_start) / (time.perf_counter() - self._start)
        share = min(max((busy + idle) / self.processes, 1e-9), 1)  # of a core, that each process would have
        here = self._seconds / self._battles * left / self._threads
        there = (START_SECONDS + self._processor_seconds / self._battles * (1 + left / self.processes)) / share
        return there < _WORTHWHILE * here

    def is_repeated_by(self, pool: _LocalPool) -> bool:
        """Whether each process gets the same from one battle. Code may not pickle, or may need the caller's state."""
        assert self._sample is not None
        job, outcome = self._sample
        try:
            futures = [pool.submit(worker, job) for worker in pool.workers()]
            reports = [pool.report(worker, job, future) for worker, future in enumerate(futures)]
        except Exception:
            return False
        return all(report is not None and list(report.outcomes.values()) == [outcome] for report in reports)
