"""Timing two things side by side, and setting out the figures."""

import gc
import math
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from defilade_tools.sweep.intervals import Estimate

Made = TypeVar("Made")
OURS = "Defilade"


class Bar(NamedTuple):
    line: str
    panel: str
    value: float
    label: str  # at its end
    note: str  # under it
    interval: tuple[float, ...] = ()


class Plot(NamedTuple):
    """A picture that stands in for a section's table."""

    name: str
    axis: str
    bars: Callable[..., Iterable[Bar]]  # given the cells of a row
    is_ratio: bool = False  # if so, bars start from 1 on a logarithmic scale

    @property
    def file(self) -> str:
        return f"benchmarks-{self.name}.svg"


@dataclass
class Section:
    title: str
    method: str
    columns: Sequence[str]
    rows: list[Sequence[object]] = field(default_factory=list)
    peers: str = ""  # what its ratios are against, if that is other software; the summary then has them
    plot: Plot | None = None

    def add(self, *cells: object) -> None:
        self.rows.append(cells)
        print("  " + " | ".join(map(str, cells)), flush=True)

    def markdown(self) -> str:
        if self.plot:
            return f"## {self.title}\n\n{self.method}\n\n![{self.plot.axis}]({self.plot.file})\n"
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        table = "\n".join("| " + " | ".join(str(cell).replace("*", r"\*") for cell in line) + " |" for line in lines)
        return f"## {self.title}\n\n{self.method}\n\n{table}\n"


def timed(work: Callable[[], Made]) -> tuple[float, Made]:
    start = time.perf_counter()
    made = work()
    return time.perf_counter() - start, made


def race(
    runners: Mapping[str, Callable[[Any], Any]],
    batches: Iterable[Sequence[Any]],
    check: Callable[[Any, dict[str, Any]], None],
) -> dict[str, float]:
    """Give each batch of jobs to each runner in turn, once. Returns each runner's mean seconds a job.

    `check` gets every job with each runner's answer to it, off the clock. Keep batches small: their answers are all
    held at once, and a runner that must fetch new memory for each is slower than it would be in use.
    """
    seconds = dict.fromkeys(runners, 0.0)
    count = 0
    for jobs in batches:
        count += len(jobs)
        answers = {}
        for name, run in runners.items():
            gc.collect(0)
            start = time.perf_counter()
            answers[name] = [run(job) for job in jobs]
            seconds[name] += time.perf_counter() - start
        for index, job in enumerate(jobs):
            check(job, {name: given[index] for name, given in answers.items()})
    return {name: total / count for name, total in seconds.items()}


def in_batches(jobs: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [jobs[start : start + size] for start in range(0, len(jobs), size)]


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    return statistics.median(timed(work)[0] for _ in range(repeats))


def resident_megabytes(peak: bool = False) -> float:
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM" if peak else "VmRSS")) / 1024


def span(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs" if seconds < 999.5e-6 else "1 ms"


def with_interval(share: "Estimate", decimals: int = 0) -> str:
    return f"{share.value:.{decimals}%} ({share.low:.0%} to {share.high:.0%})"


def times(theirs: float, ours: float) -> str:
    """Rounded down, so that a loss never reads as 1×."""
    digits = 2 if theirs < 2 * ours else 1
    return f"{math.floor(10**digits * theirs / ours) / 10**digits:.{digits}f}×"


def against_fastest(means: Mapping[str, float]) -> tuple[str, str, str]:
    """The cells for our time, the fastest peer's and their ratio."""
    best = min(means.keys() - {OURS}, key=means.__getitem__)
    return span(means[OURS]), f"{best} {span(means[best])}", times(means[best], means[OURS])
