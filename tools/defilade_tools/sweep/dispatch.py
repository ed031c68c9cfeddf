"""Sharing battles among workers, and carrying on when one dies.

A worker has one batch at a time, so a death casts doubt on that batch alone.
"""

import functools
import pickle
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any, Protocol

from defilade.errors import DefiladeError
from defilade_tools.sweep.battles import Job, Report
from defilade_tools.sweep.fingerprint import engine_digest
from defilade_tools.sweep.plan import Arm
from defilade_tools.sweep.rows import FAILED, Outcome, Row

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
    arm: Arm
    seeds: list[int]
    is_suspect: bool = False  # it has already been on a worker that died


class _Backlog:
    """Hands out batches from each arm in turn, so that an unfinished sweep has some of every setting."""

    def __init__(self, seeds: Mapping[Arm, list[int]]) -> None:
        self.waiting = deque(_Batch(arm, some) for arm, some in seeds.items() if some)
        self.seconds_each: dict[Arm, float] = {}

    def take(self, workers: int) -> _Batch:
        left = sum(len(batch.seeds) for batch in self.waiting)
        batch = self.waiting.popleft()
        fitting = _BATCH_SECONDS / self.seconds_each.get(batch.arm, _BATCH_SECONDS)
        size = max(1, int(min(fitting, left / (2 * workers))))  # smaller near the end, so that all finish together
        if rest := batch.seeds[size:]:
            self.waiting.append(replace(batch, seeds=rest))
        return replace(batch, seeds=batch.seeds[:size])


def dispatch(
    pool: Pool,
    seeds: Mapping[Arm, list[int]],
    modules: Mapping[str, str],
    time_limit: float,
    on_note: Callable[[str], object],
) -> Iterator[list[Row]]:
    """Fight each arm's seeds, and give the rows as they finish."""
    backlog = _Backlog(seeds)
    running: dict[Hashable, tuple[_Batch, Job, Future[Any]]] = {}
    note_once = functools.cache(on_note)
    while backlog.waiting or running:
        workers = pool.workers()
        for worker in workers:
            if worker not in running and backlog.waiting:
                batch = backlog.take(len(workers))
                scenario = batch.arm.scenario
                job = Job(
                    pickle.dumps(scenario),
                    tuple(scenario.sources),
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
                for note in _notes(report, time_limit):
                    note_once(note)
                backlog.seconds_each[batch.arm] = max(report.seconds / len(report.outcomes), 1e-6)
                if rest := [seed for seed in batch.seeds if seed not in report.outcomes]:
                    backlog.waiting.append(replace(batch, seeds=rest))
                yield [Row.of(batch.arm, *pair) for pair in report.outcomes.items()]
            elif batch.is_suspect:
                death = Outcome(FAILED, error="its worker process died twice")
                yield [Row.of(batch.arm, seed, death) for seed in batch.seeds]
            else:
                on_note("A worker died. Its battles will be fought again, one at a time.")
                backlog.waiting.extend(_Batch(batch.arm, [seed], is_suspect=True) for seed in batch.seeds)


def _notes(report: Report, time_limit: float) -> Iterator[str]:
    if report.overran:
        yield f"A battle failed by taking over {time_limit:g} s. If it needs longer, raise --time-limit."
    for name in sorted(report.unforeseen_modules):
        yield (
            f"A script imported {name} in a way that a sweep cannot foresee, so resuming will not notice if it "
            "changes. Name it in an import statement at the top of the script."
        )


def _report(pool: Pool, worker: Hashable, job: Job, future: Future[Any]) -> Report | None:
    """None if the worker died."""
    if not future.done():
        future.cancel()
        return None
    try:
        return pool.report(worker, job, future)
    except Exception as error:
        raise DefiladeError(f"a worker could not fight its battles: {str(error) or type(error).__name__}") from error
