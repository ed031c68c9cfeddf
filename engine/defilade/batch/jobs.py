"""What a worker is given, what it does with it, and what it hands back."""

import functools
import pickle
import time
from dataclasses import dataclass, replace
from typing import Any, Protocol

from defilade.batch.clocks import Overran
from defilade.batch.host import Host
from defilade.errors import DefiladeError

_LONGEST_ERROR = 1000


class Series(Protocol):
    """Battles that differ by a number, such as a seed. It can be pickled and sent to a worker."""

    @property
    def scripts(self) -> tuple[str, ...]:
        """The paths of the users' scripts that its battles run."""

    def fight(self, number: int, host: Host, /) -> object:
        """Fight the battle that this number stands for."""


class Guard(Protocol):
    """Makes sure that a worker runs the code that the caller meant."""

    def check(self) -> frozenset[str]:
        """Called before a batch and after each battle. It raises a DefiladeError, or gives notes for the user."""


@dataclass(frozen=True)
class Job:
    """A batch of one series. That travels as a pickle: unpickling may run its `scripts`, so it too is timed."""

    series: Series | bytes
    scripts: tuple[str, ...]
    numbers: list[int]
    time_limit: float
    guard: Guard | None

    def packed(self) -> "Job":
        """Ready to be sent to another process."""
        # Unlike pickle's, this can send the calling program's own functions.
        from joblib.externals.loky.backend.reduction import dumps

        return self if isinstance(self.series, bytes) else replace(self, series=bytes(dumps(self.series)))


@dataclass(frozen=True)
class Failure:
    """In place of a battle's outcome. Its `error` stays in the process that raised it."""

    words: str
    is_late: bool = False
    is_fatal: bool = False
    error: BaseException | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        words = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
        return cls(words[:_LONGEST_ERROR], error=error)

    @classmethod
    def at_limit(cls, seconds: float, place: str = "") -> "Failure":
        return cls(f"it was stopped by the time limit of {seconds:g} s{place}", is_late=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Failure, (self.words, self.is_late, self.is_fatal)


@dataclass(frozen=True)
class Report:
    """An outcome or a Failure by number, for some or all of a job, and the time that they took."""

    outcomes: dict[int, Any]
    seconds: float
    processor_seconds: float = 0
    notes: frozenset[str] = frozenset()


@functools.lru_cache(maxsize=8)  # so that a scenario's caches outlast a batch
def _unpacked(series: bytes) -> Series:
    found: Series = pickle.loads(series)
    return found


def fight_batch(job: Job, host: Host) -> Report:
    """Fight a job's battles in this thread."""
    check = job.guard.check if job.guard else frozenset[str]
    notes, outcomes, series = check(), {}, job.series
    start, processor_start = time.perf_counter(), time.thread_time()
    for number in job.numbers:
        try:
            with host.clock.timing(number, job.time_limit):
                if isinstance(series, bytes):
                    series = _unpacked(series)
                outcomes[number] = series.fight(number, host)
        except Overran:
            outcomes[number] = Failure.at_limit(job.time_limit)
        except (Exception, SystemExit) as error:
            outcomes[number] = Failure.of(error)
        notes = check()
    return Report(outcomes, time.perf_counter() - start, time.thread_time() - processor_start, notes)
