"""Timing two things side by side, and setting out the figures."""

import gc
import math
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

Made = TypeVar("Made")


@dataclass
class Section:
    title: str
    method: str
    columns: Sequence[str]
    rows: list[Sequence[object]] = field(default_factory=list)

    def add(self, *cells: object) -> None:
        self.rows.append(cells)
        print("  " + " | ".join(map(str, cells)), flush=True)

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        table = "\n".join("| " + " | ".join(str(cell).replace("*", r"\*") for cell in line) + " |" for line in lines)
        return f"## {self.title}\n\n{self.method}\n\n{table}\n"


def timed(work: Callable[[], Made]) -> tuple[float, Made]:
    start = time.perf_counter()
    made = work()
    return time.perf_counter() - start, made


def race(
    runners: Mapping[str, Callable[[Any], Any]], batches: Iterable[Sequence[Any]]
) -> tuple[dict[str, float], dict[str, list[Any]]]:
    """Give each batch of jobs to each runner in turn, once. Returns the mean seconds a job, and the answers."""
    seconds = dict.fromkeys(runners, 0.0)
    answers: dict[str, list[Any]] = {name: [] for name in runners}
    count = 0
    for jobs in batches:
        count += len(jobs)
        for name, run in runners.items():
            gc.collect(0)
            start = time.perf_counter()
            for job in jobs:
                answer = run(job)
                if job is jobs[0]:
                    answers[name].append(answer)
            seconds[name] += time.perf_counter() - start
    return {name: total / count for name, total in seconds.items()}, answers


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


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def ratio(theirs: float, ours: float, target: float) -> tuple[str, str]:
    return f"{math.floor(10 * theirs / ours) / 10}×", f"{target:g}×: {verdict(theirs / ours >= target)}"
