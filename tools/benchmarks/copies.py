"""Forks, snapshots and rollouts of a small battle, against the baseline."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import baseline, scenes, workloads
from benchmarks.harness import Section, ratio, span
from benchmarks.workloads import ROLLOUT

_REPEATS = 40
_COMPARED = {
    "fork": ("`sim.fork()`", 20),
    "rollout": (f"A restore and `sim.run(ticks={ROLLOUT})`, against a fork and {ROLLOUT} steps", 7),
}
_ALONE = {
    "snapshot": "`sim.snapshot()`",
    "restore": "`sim.restore(snapshot)`",
    "reset": "`sim.reset(seed=)`",
    "known": '`sim.fork(known_to="blue")`',
    "pickle": "`pickle.dumps` and `loads`",
}


def run(shared: Path | None, maps: int = 6, seeds: int = 4) -> Iterator[Section]:
    before, after = [], []
    with baseline.worker(baseline.export()) as old, baseline.worker() as new:
        for town, seed in itertools.product(range(maps), range(seeds)):
            load = partial(scenes.armies, 10, 32, 32, town)
            wounds, ends = zip(*(version(workloads.fighting, load, seed) for version in (old, new)), strict=True)
            if max(wounds) + ROLLOUT < min(ends):
                before.append(old(workloads.forks, load, seed, max(wounds), _REPEATS))
                after.append(new(workloads.copies, load, seed, max(wounds), _REPEATS))
    assert after, f"no battle lasted {ROLLOUT} ticks beyond its first wound"
    section = Section(
        "Copies",
        f"5 against 5 on `assault` on 32×32 towns, from the first tick by which both versions have seen a wound. "
        f"{baseline.METHOD} Times are means over the {len(after)} of {maps * seeds} battles, on {maps} maps, that go "
        f"on for over {ROLLOUT} ticks from there in both. A rollout must end undecided, on the hash of a straight run. "
        "Ours repeats the same ticks on the caches of sight and heat that its Scenario keeps, so they hold all that it "
        "needs. Each of the baseline's forks begins with empty caches of its own.",
        ["Work", "Defilade", "Baseline", "Ratio", "Target"],
    )
    ours, theirs = ({key: float(np.mean([each[key] for each in side])) for key in side[0]} for side in (after, before))
    for key, (title, target) in _COMPARED.items():
        section.add(title, span(ours[key]), span(theirs[key]), *ratio(theirs[key], ours[key], target))
    for key, title in _ALONE.items():
        section.add(title, span(ours[key]), "", "", "")
    yield section
