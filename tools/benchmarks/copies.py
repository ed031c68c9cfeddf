"""Forks, snapshots and rollouts of a small battle."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import scenes, workloads
from benchmarks.harness import Section, span
from benchmarks.workloads import ROLLOUT

_REPEATS = 40


def run(shared: Path | None, maps: int = 6, seeds: int = 4) -> Iterator[Section]:
    runs = []
    for town, seed in itertools.product(range(maps), range(seeds)):
        load = partial(scenes.five_a_side, town)
        wound, end = workloads.fighting(load, seed)
        if wound + ROLLOUT < end:
            runs.append(workloads.copies(load, seed, wound, _REPEATS))
    assert runs, f"no battle lasted {ROLLOUT} ticks beyond its first wound"
    section = Section(
        "Copies",
        f"5 against 5 on `assault` on {maps} towns of 32×32, once a unit is wounded: means over the {len(runs)} of "
        f"{maps * seeds} battles that last {ROLLOUT} more ticks. A rollout restores a snapshot and repeats the same "
        "ticks, so its caches are warm. It must end on the hash of a straight run.",
        ["Work", "Time"],
    )
    for title in runs[0]:
        section.add(title, span(fmean(each[title] for each in runs)))
    yield section
