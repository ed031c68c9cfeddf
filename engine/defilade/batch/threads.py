"""Workers in this process, which cost nothing to start."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

from defilade.batch.clocks import ThreadClock
from defilade.batch.host import Host
from defilade.batch.jobs import Job, Report, fight_batch


class CallingThread:
    """Fights each job as it is given. Ctrl-C and debuggers reach a script here, as they do in a single battle."""

    def __init__(self) -> None:
        self._host = Host(ThreadClock())

    def submit(self, job: Job) -> Future[Report]:
        future = Future[Report]()
        future.set_result(fight_batch(job, self._host))
        return future

    def report(self, job: Job, future: Future[Report]) -> Report:
        return future.result()

    def close(self) -> None:
        """Nothing is running."""


class ThreadWorker:
    """A thread of its own, which can be stopped only between ticks. `own_code` is as for a Host."""

    def __init__(self, own_code: "threading.Lock | None" = None) -> None:
        self._clock = ThreadClock()
        self._host, self._executor = Host(self._clock, own_code), ThreadPoolExecutor(1, "defilade")

    def submit(self, job: Job) -> Future[Report]:
        return self._executor.submit(fight_batch, job, self._host)

    def report(self, job: Job, future: Future[Report]) -> Report:
        return future.result()

    def abandon(self) -> None:
        """Have it stop soon."""
        self._clock.is_abandoned = True

    def close(self) -> None:
        """End the thread, even in the middle of a battle."""
        self.abandon()
        self._executor.shutdown()
