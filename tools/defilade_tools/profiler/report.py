"""A profile, and what can be said about it. Times are microseconds."""

import os
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from defilade.compiled import F64
from defilade.errors import DefiladeError
from defilade.maps.files import MIB, blaming, read_text
from defilade.scenario.budgets import DEFAULT_TICK_BUDGET, WHOLE_TICK

_MOST_BYTES = 1024 * MIB
_UNUSUAL = 2
_OUTSIDE = "Work outside the systems"


class ScriptTime(msgspec.Struct):
    wakes: Annotated[int, msgspec.Meta(ge=1)]
    total: float


class Summary(NamedTuple):
    mean: float
    median: float
    p99: float
    worst: float
    budget: float  # its own, or else the whole tick's
    share: float  # of that budget, that the mean takes


class Profile(msgspec.Struct):
    """Each list has an entry for each tick. `compile_seconds` went by before the first."""

    scenario: str
    seed: int
    hash: str
    compile_seconds: float
    budgets: dict[str, Annotated[float, msgspec.Meta(gt=0)]]
    times: dict[str, list[float]]
    counts: dict[str, list[int]]
    collecting: list[float]  # the part of each tick that went to Python's garbage collector
    scripts: dict[str, ScriptTime]
    outside: list[float] = []  # the part that was in no system, such as making the result
    loading: list[float] = []  # the part that went to compiling or loading kernels
    absent: list[float] = []  # time in which the process was not running, which is in none of the others

    def whole_ticks(self) -> F64:
        return np.asarray(np.sum([*self.times.values(), *filter(None, [self.outside])], axis=0))

    def summaries(self) -> dict[str, Summary]:
        """For each system, and last for the whole tick."""
        summaries = {}
        for name, times in (self.times | {WHOLE_TICK: self.whole_ticks().tolist()}).items():
            mean, budget = (
                float(np.mean(times)),
                self.budgets.get(name, self.budgets.get(WHOLE_TICK, DEFAULT_TICK_BUDGET)),
            )
            median, p99, worst = np.percentile(np.asarray(times), [50, 99, 100]).tolist()
            summaries[name] = Summary(mean, median, p99, worst, budget, mean / budget)
        return summaries

    def over_budget(self) -> dict[str, Summary]:
        """Those with a budget of their own that their 99th percentile exceeds."""
        return {
            name: each for name, each in self.summaries().items() if name in self.budgets and each.p99 > each.budget
        }

    def worst_ticks(self, count: int = 3) -> list[str]:
        """For each, the system that was furthest above its usual time, and the work that was unusual."""
        times = self.times | ({_OUTSIDE: self.outside} if self.outside else {})
        whole, usual = self.whole_ticks(), {name: np.median(each) for name, each in times.items()}
        usual_work = {name: np.mean(counts) for name, counts in self.counts.items()}
        lines = []
        for index in np.argsort(-whole)[:count].tolist():
            system = max(usual, key=lambda name: times[name][index] - usual[name])
            causes = [
                f"{counts[index]:,} {name} (mean {usual_work[name]:,.1f})"
                for name, counts in self.counts.items()
                if counts[index] > _UNUSUAL * usual_work[name] + 1 and "hits" not in name
            ]
            for pause, spent in (("garbage collection", self.collecting), ("loading kernels", self.loading)):
                if spent and spent[index] > whole[index] / 10:
                    causes.append(f"{spent[index]:,.0f} µs of {pause}")
            lines.append(
                f"Tick {index + 1}: {whole[index]:,.0f} µs. {system} took {times[system][index]:,.0f} "
                f"(median {usual[system]:,.0f}); {', '.join(causes) or 'no counted work was unusual'}"
            )
        return lines

    def to_json(self) -> bytes:
        summary = {name: each._asdict() for name, each in self.summaries().items()}
        return msgspec.json.encode({"summary": summary, **msgspec.structs.asdict(self)})


def load_profile(file: str | os.PathLike[str]) -> Profile:
    with blaming(file):
        try:
            profile = msgspec.json.decode(read_text(Path(file), _MOST_BYTES), type=Profile)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise DefiladeError(f"not a profile from `defilade profile --json`: {error}") from None
        lengths = {len(profile.collecting), *map(len, profile.times.values()), *map(len, profile.counts.values())}
        lengths |= {len(each) for each in (profile.outside, profile.loading, profile.absent) if each}
        if len(lengths) != 1 or 0 in lengths or not profile.times:
            raise DefiladeError("not a whole profile: its lists do not hold the same ticks")
        return profile
