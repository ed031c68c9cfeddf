"""Sharing battles among workers, and carrying on when one dies.

A worker has one batch at a time, so a death casts doubt on that batch alone.
"""

import math
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from defilade.batch.jobs import Failure, Guard, Job, Report, Series
from defilade.errors import DefiladeError

Own = TypeVar("Own", bound=Series)

_BATCH_SECONDS = 0.4  # long beside the cost of sending one, and little to lose
_TURN_SECONDS = 0.3  # that a worker spends on a series before it leaves it, as each change may cost it its caches
_ROLL_CALL_SECONDS = 0.5


class Worker(Protocol):
    """Takes one job at a time."""

    def submit(self, job: Job) -> Future[Report]:
        """Start the job. Give the future to `report`."""

    def report(self, job: Job, future: Future[Report]) -> Report | None:
        """Wait for the job. None if the worker died."""

    def close(self) -> None:
        """End it, even in the middle of a battle."""


class Pool(Protocol):
    """Where battles are fought."""

    def workers(self) -> Collection[Hashable]:
        """Those alive now: at least one."""

    def submit(self, worker: Any, job: Job) -> Future[Any]:
        """Start a job on a worker that has none."""

    def report(self, worker: Any, job: Job, future: Future[Any]) -> Report | None:
        """What came of a job whose future is done. None if the worker died."""


class _Batch(NamedTuple, Generic[Own]):
    series: Own
    numbers: list[int]
    is_suspect: bool = False  # it has already been on a worker that died


class Backlog(Generic[Own]):
    """The battles still to be handed out. Series take turns, so that an unfinished sweep has some of every setting."""

    def __init__(self, numbers: Mapping[Own, Collection[int]]) -> None:
        self._waiting = OrderedDict((series, deque(some)) for series, some in numbers.items() if some)
        self._suspects = deque[_Batch[Own]]()
        self._left = sum(map(len, self._waiting.values()))
        self.seconds_each: dict[Own, float] = {}

    def __len__(self) -> int:
        return self._left + len(self._suspects)

    def take(self, workers: int, preferred: Own | None) -> _Batch[Own]:
        if not self._waiting:
            return self._suspects.popleft()
        series = preferred if preferred is not None and preferred in self._waiting else next(iter(self._waiting))
        numbers, fitting = self._waiting[series], _BATCH_SECONDS / self.seconds_each.get(series, _BATCH_SECONDS)
        # Smaller near the end, so that all finish together.
        size = max(1, int(min(fitting, self._left / (2 * workers), len(numbers))))
        batch = _Batch(series, [numbers.popleft() for _ in range(size)])
        self._left -= size
        self._waiting.move_to_end(series)
        if not numbers:
            del self._waiting[series]
        return batch

    def put_back(self, series: Own, numbers: list[int]) -> None:
        if numbers:
            self._waiting.setdefault(series, deque()).extend(numbers)
            self._left += len(numbers)

    def suspect(self, batch: _Batch[Own]) -> None:
        self._suspects.extend(_Batch(batch.series, [number], is_suspect=True) for number in batch.numbers)


def ignore(*_: object) -> None:
    """The default listener."""


@dataclass(frozen=True)
class Work(Generic[Own]):
    """Battles to fight, and who is to hear of them. The listeners are called in the calling thread."""

    backlog: Backlog[Own]
    on_report: Callable[[Own, Report], object]
    on_note: Callable[[str], object] = ignore
    time_limit: float = math.inf
    guard: Guard | None = None

    def job(self, series: Own, numbers: list[int]) -> Job:
        return Job(series, series.scripts, numbers, self.time_limit, self.guard)


def dispatch(pool: Pool, work: Work[Own], should_leave: Callable[[], bool] = lambda: False) -> None:
    """Fight the backlog. Once `should_leave` says so, finish what is running and leave the rest in it."""
    backlog, is_leaving = work.backlog, False
    running: dict[Hashable, tuple[_Batch[Own], Job, Future[Any]]] = {}
    turns: dict[Hashable, tuple[Own, float]] = {}  # the series that a worker is on, and for how long it has been
    while running or (backlog and not is_leaving):
        workers = pool.workers()
        for worker in workers:
            if worker not in running and backlog and not is_leaving:
                batch = backlog.take(len(workers), turns[worker][0] if worker in turns else None)
                job = work.job(batch.series, batch.numbers)
                running[worker] = batch, job, pool.submit(worker, job)
        wait([future for *_, future in running.values()], _ROLL_CALL_SECONDS, FIRST_COMPLETED)
        for worker, (batch, job, future) in list(running.items()):
            if worker in workers and not future.done():
                continue
            del running[worker]
            series, spent = turns.pop(worker, (batch.series, 0))
            if report := _report(pool, worker, job, future):
                if (spent := spent * (series is batch.series) + report.seconds) < _TURN_SECONDS:
                    turns[worker] = batch.series, spent
                backlog.seconds_each[batch.series] = max(report.seconds / len(report.outcomes), 1e-6)
                backlog.put_back(batch.series, [number for number in batch.numbers if number not in report.outcomes])
                work.on_report(batch.series, report)
            elif batch.is_suspect:
                death = Failure("its worker process died twice", is_fatal=True)
                work.on_report(batch.series, Report(dict.fromkeys(batch.numbers, death), 0))
            else:
                work.on_note("A worker died. Its battles will be fought again, one at a time.")
                backlog.suspect(batch)
        is_leaving = is_leaving or should_leave()


def _report(pool: Pool, worker: Hashable, job: Job, future: Future[Any]) -> Report | None:
    """None if the worker died."""
    if not future.done():
        future.cancel()
        return None
    try:
        return pool.report(worker, job, future)
    except Exception as error:
        raise DefiladeError(f"a worker could not fight its battles: {str(error) or type(error).__name__}") from error
