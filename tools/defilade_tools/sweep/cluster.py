"""Workers on a Dask cluster."""

import contextlib
import multiprocessing
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from typing import Any

from defilade.batch.dispatch import Worker
from defilade.batch.jobs import Job, Report
from defilade.batch.threads import ThreadWorker
from defilade.errors import DefiladeError

CONNECT_SECONDS = 10
WORKER_SECONDS = 120

_workers: dict[str, dict[str, Worker]] = {}  # in a Dask worker's process: by sweep, then by address
_STARTING = threading.Lock()  # Dask workers may share a process


def _fight_on_cluster(sweep: str, address: str, job: Job, needs_process: bool) -> Report | None:
    """Users' code needs a process, since Dask's own may hold old modules, and ending it would end others' tasks too."""
    from defilade.batch.processes import ProcessWorker

    with _STARTING:
        own = _workers.setdefault(sweep, {})
        if address not in own:
            own[address] = ProcessWorker() if needs_process else ThreadWorker()
        worker = own[address]
        # Dask's processes are daemons, which may have no children lest those outlive them. A Worker does not.
        process = multiprocessing.current_process()
        was_daemon, process.daemon = process.daemon, False
        try:
            future = worker.submit(job)
        finally:
            process.daemon = was_daemon
    return worker.report(job, future)


def _close_on_cluster(sweep: str) -> None:
    with _STARTING:
        for worker in _workers.pop(sweep, {}).values():
            worker.close()


class ClusterPool:
    """Each batch is tied to one worker. Dask would otherwise pass a fatal battle from worker to worker."""

    def __init__(self, address: str, needs_processes: bool, on_note: Callable[[str], object]) -> None:
        try:
            import distributed
        except ImportError:
            raise DefiladeError("a scheduler needs Dask: pip install 'defilade[dask]'") from None
        self._death: type[Exception] = distributed.KilledWorker
        self._sweep = uuid.uuid4().hex
        self._address, self._needs_processes, self._on_note = address, needs_processes, on_note
        connect: Any = distributed.Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise DefiladeError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None

    def workers(self) -> list[str]:
        if workers := self._roll_call():
            return workers
        self._on_note(f"The cluster has no workers. Waiting up to {WORKER_SECONDS} seconds for one.")
        deadline = time.monotonic() + WORKER_SECONDS
        while not (workers := self._roll_call()):
            if time.monotonic() > deadline:
                raise DefiladeError(f"the Dask scheduler at {self._address} has no workers")
            time.sleep(0.2)
        return workers

    def _roll_call(self) -> list[str]:
        with self._connected():
            return list(self._client.nthreads())

    def submit(self, worker: str, job: Job) -> Future[Report | None]:
        job = job.packed()
        with self._connected():
            executor: Executor = self._client.get_executor(workers=[worker], pure=False)
            return executor.submit(_fight_on_cluster, self._sweep, worker, job, self._needs_processes)

    def report(self, worker: str, job: Job, future: Future[Report | None]) -> Report | None:
        try:
            return future.result()
        except (self._death, CancelledError):
            return None

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # which kind depends on how far the client has got with closing
            raise DefiladeError(f"lost the Dask scheduler at {self._address}") from error

    def close(self) -> None:
        with contextlib.suppress(DefiladeError), self._connected():
            self._client.run(_close_on_cluster, self._sweep, on_error="ignore")
        self._client.close()
