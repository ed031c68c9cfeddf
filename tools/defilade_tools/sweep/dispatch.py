"""Sharing battles among workers, and carrying on when one dies.

A worker has one batch at a time, so a death casts doubt on that batch alone.
"""

import functools
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any, Protocol

from joblib.externals.loky.backend.reduction import dumps

from defilade.errors import DefiladeError
from defilade_tools.sweep.battles import Fighter, Job, Report
from defilade_tools.sweep.fingerprint import engine_digest
from defilade_tools.sweep.rows import FAILED, Outcome

_BATCH_SECONDS = 0.4  # long beside the cost of sending one, and little to lose
_ROLL_CALL_SECONDS = 0.5


class Pool(Protocol):
    """Where battles are fought."""

    def workers(self) -> Collection[Hashable]:
        """Those alive now: at least one."""

    def submit(self, worker: Any, job: Job) -> Future[Any]:
        """Start a job on a worker that has none."""

    def report(self, worker: Any, job: Job, future: Future[Any]) -> Report | None:
        """What came of a job whose future is done. None if the worker died."""


@dataclass(frozen=True)
class _Batch:
    fighter: Fighter
    seeds: list[int]
    is_suspect: bool = False  # it has already been on a worker that died


class _Backlog:
    """Hands out batches from each fighter in turn, so that an unfinished sweep has some of every setting."""

    def __init__(self, seeds: Mapping[Fighter, list[int]]) -> None:
        self.waiting = deque(_Batch(fighter, some) for fighter, some in seeds.items() if some)
        self.seconds_each: dict[Fighter, float] = {}

    def take(self, workers: int) -> _Batch:
        left = sum(len(batch.seeds) for batch in self.waiting)
        batch = self.waiting.popleft()
        fitting = _BATCH_SECONDS / self.seconds_each.get(batch.fighter, _BATCH_SECONDS)
        size = max(1, int(min(fitting, left / (2 * workers))))  # smaller near the end, so that all finish together
        if rest := batch.seeds[size:]:
            self.waiting.append(replace(batch, seeds=rest))
        return replace(batch, seeds=batch.seeds[:size])


def dispatch(
    pool: Pool,
    seeds: Mapping[Fighter, list[int]],
    modules: Mapping[str, str],
    time_limit: float,
    on_note: Callable[[str], object],
) -> Iterator[tuple[Fighter, Report]]:
    """Fight each fighter's seeds, and give the reports as they finish."""
    backlog = _Backlog(seeds)
    running: dict[Hashable, tuple[_Batch, Job, Future[Any]]] = {}
    note_once = functools.cache(on_note)
    while backlog.waiting or running:
        workers = pool.workers()
        for worker in workers:
            if worker not in running and backlog.waiting:
                batch = backlog.take(len(workers))
                job = Job(
                    bytes(dumps(batch.fighter)),  # unlike pickle, it can send the calling program's own functions
                    batch.fighter.scripts,
                    batch.seeds,
                    engine_digest(),
                    tuple(modules.items()),
                    time_limit,
                )
                running[worker] = batch, job, pool.submit(worker, job)
        wait([future for *_, future in running.values()], _ROLL_CALL_SECONDS, FIRST_COMPLETED)
        for worker, (batch, job, future) in list(running.items()):
            if worker in workers and not future.done():
                continue
            del running[worker]
            if report := _report(pool, worker, job, future):
                if report.overran:
                    note_once(
                        f"A battle failed by taking over {time_limit:g} s. If it needs longer, raise --time-limit."
                    )
                backlog.seconds_each[batch.fighter] = max(report.seconds / len(report.outcomes), 1e-6)
                if rest := [seed for seed in batch.seeds if seed not in report.outcomes]:
                    backlog.waiting.append(replace(batch, seeds=rest))
                yield batch.fighter, report
            elif batch.is_suspect:
                death = Outcome(FAILED, error="its worker process died twice")
                yield batch.fighter, Report(dict.fromkeys(batch.seeds, death), 0)
            else:
                on_note("A worker died. Its battles will be fought again, one at a time.")
                backlog.waiting.extend(_Batch(batch.fighter, [seed], is_suspect=True) for seed in batch.seeds)


def _report(pool: Pool, worker: Hashable, job: Job, future: Future[Any]) -> Report | None:
    """None if the worker died."""
    if not future.done():
        future.cancel()
        return None
    try:
        return pool.report(worker, job, future)
    except Exception as error:
        raise DefiladeError(f"a worker could not fight its battles: {str(error) or type(error).__name__}") from error
