"""A worker that is a process. Being new, it holds no old copy of a module, and it can be killed."""

import contextlib
import functools
import multiprocessing
import os
import signal
import tempfile
import threading
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from defilade.batch.clocks import ProcessClock, overrun
from defilade.batch.host import Host
from defilade.batch.jobs import Failure, Job, Report, fight_batch
from defilade.compiled.pieces import can_start_python
from defilade.errors import DefiladeError

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_IDLE_SECONDS = 60  # on a cluster, nobody closes the workers of a sweep that was killed


def _serve(lifeline: Connection, log: Path) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it: its end of the pipe closes however it dies."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        with contextlib.suppress(OSError):
            log.unlink()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@functools.cache
def _host(log: Path) -> Host:
    return Host(ProcessClock(log))


def _fight(job: Job, log: Path) -> Report:
    return fight_batch(job, _host(log))


class ProcessWorker:
    """Takes one job at a time, and starts another process when one has died."""

    def __init__(self) -> None:
        if not can_start_python():
            raise DefiladeError(
                "these battles need new Python processes, which a frozen or embedded program cannot start; "
                "use run_many, which needs none"
            )
        try:
            descriptor, name = tempfile.mkstemp(prefix="defilade-")
        except OSError as error:
            raise DefiladeError(f"a worker needs a temporary file: {error}") from None
        os.close(descriptor)
        self._log = Path(name)
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = self._new_executor()

    def _new_executor(self) -> Any:
        self._log.write_bytes(b"")
        arguments = self._lifeline[0], self._log
        return ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=_serve, initargs=arguments, env=_ONE_THREAD)

    def submit(self, job: Job) -> Future[Report]:
        """Start the job. Give the future to `report`."""
        try:
            future: Future[Report] = self._executor.submit(_fight, job.packed(), self._log)
        except BrokenProcessPool:
            self._executor.shutdown()
            self._executor = self._new_executor()
            return self.submit(job)
        return future

    def report(self, job: Job, future: Future[Report]) -> Report | None:
        """Wait for the job. None if the process died; if it ran out of time, only that battle's failure."""
        try:
            return future.result()
        except BrokenProcessPool:
            late = overrun(self._log, job.scripts)
        if late is None:
            return None
        number, place = late
        return Report({number: Failure.at_limit(job.time_limit, place)}, job.time_limit)

    def close(self) -> None:
        """End the process, even in the middle of a battle."""
        self._executor.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()
        with contextlib.suppress(OSError):
            self._log.unlink()
