"""Workers on a Dask cluster."""

import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import Any

from defilade.errors import DefiladeError
from defilade_tools.sweep.battles import Report

CONNECT_SECONDS = 10
WORKER_SECONDS = 120


class ClusterPool:
    """Each batch is tied to one worker. Dask would otherwise pass a fatal battle from worker to worker."""

    def __init__(self, address: str, on_note: Callable[[str], object]) -> None:
        try:
            import distributed
        except ImportError:
            raise DefiladeError("a scheduler needs Dask: pip install 'defilade[dask]'") from None
        self.death: type[Exception] = distributed.KilledWorker
        self._address, self._on_note = address, on_note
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

    def submit(self, worker: str, function: Callable[..., Report], *arguments: Any) -> Future[Report]:
        with self._connected():
            executor: Executor = self._client.get_executor(workers=[worker], pure=False)
            return executor.submit(function, *arguments)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # which kind depends on how far the client has got with closing
            raise DefiladeError(f"lost the Dask scheduler at {self._address}") from error

    def close(self) -> None:
        self._client.close()
