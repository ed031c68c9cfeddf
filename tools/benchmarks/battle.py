"""Whole ticks, the worst of them, and position queries."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import defilade_scenarios
from benchmarks import scenes, workloads
from benchmarks.harness import Section, span
from benchmarks.magent import Magent
from benchmarks.workloads import MOST_TICKS, SURVIVORS, Load

_PROCESSES = 3


def _ticks(loads: Sequence[Load]) -> tuple[float, float, float]:
    """The mean step, its 99th percentile, and the mean tick in `sim.run()`."""
    seconds, in_run = [], 0.0
    for seed, load in enumerate(loads):
        steps = workloads.stepped(load, seed, SURVIVORS, MOST_TICKS)
        seconds += steps.seconds
        in_run += workloads.run_seconds(load, seed, steps)
    return float(np.mean(seconds)), float(np.percentile(seconds, 99)), in_run / len(seconds)


def _mean_ticks() -> tuple[Section, float]:
    """Also gives the mean step of the first row."""
    section = Section(
        "The tick",
        "Two armies on mirrored towns fight until a quarter of the units are dead, with sight, heat, position choice "
        "and paths. Every battle begins with empty caches and is timed from its first tick. The large battles are "
        "equally dense. The last column is the same ticks in one call, which must end on the same hash.",
        ["Work", "Mean `sim.step()`", "99th percentile", "`sim.run()`"],
    )
    for loads in workloads.ARMIES.values():
        _ticks(loads[:1])  # loads the kernels
    means = []
    for title, loads in (workloads.ARMIES | workloads.LARGE_ARMIES).items():
        mean, slow, in_run = _ticks(loads)
        means.append(mean)
        section.add(title, span(mean), span(slow) if title in workloads.ARMIES else "", span(in_run))
    best = np.concatenate([workloads.best_seconds(seed) for seed in range(6)][1:]).mean()
    section.add("One `unit.best`: six terms, 180 to 240 candidates, warm caches", span(float(best)), "", "")
    return section, means[0]


def in_new_processes(load: Load, most_ticks: int = MOST_TICKS) -> np.ndarray:
    """The seconds of each tick: the least that it took in any of the processes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(workloads.stepped, load, 1, 0, most_ticks).result() for _ in range(_PROCESSES)]
    assert len({run.hash for run in runs}) == 1, "the processes fought different battles"
    return np.min([run.seconds for run in runs], axis=0)


def _worst_ticks() -> Section:
    section = Section(
        "The worst tick",
        f"Every `sim.step()` of a new process, from the first to the end of the battle or tick {MOST_TICKS:,}, with "
        f"kernels compiled on disk. Each tick's time is the least of {_PROCESSES} processes, so that a pause of the "
        "machine does not count. These are the bundled scenarios of up to 162 units, and two generated battles.",
        ["Battle", "Mean", "Worst", "At tick"],
    )
    loads = {f"`{name}`": partial(scenes.bundled, name) for name in defilade_scenarios.names() if name != "big_battle"}
    loads["162 units"] = partial(scenes.armies, 162, 60, 40, 200)
    loads["2,000 units"] = partial(scenes.armies, 2000, 162, 162, 222)
    for title, load in loads.items():
        seconds = in_new_processes(load)
        section.add(title, span(seconds.mean()), span(seconds.max()), f"{seconds.argmax() + 1:,}")
    return section


def _beside_magent(tick: float) -> Section:
    section = Section(
        "The tick beside MAgent2",
        "These are not the same job, so there is no ratio. Neither makes observations. For equal work, see "
        "[reinforcement learning](#reinforcement-learning).",
        ["162 units", "Mean tick", "Does"],
    )
    magent = Magent()
    bare = float(np.mean([magent.bare(magent.play(seed, 200)).step for seed in range(6)][1:]))
    section.add(
        "Defilade's `sim.step()`, on `assault`", span(tick), "sight, heat, position choice, paths, moves, shots"
    )
    section.add("MAgent2's bare step, on random legal actions", span(bare), "moves and attacks, with no AI")
    return section


def run(shared: Path | None) -> Iterator[Section]:
    section, tick = _mean_ticks()
    yield section
    yield _worst_ticks()
    yield _beside_magent(tick)
