"""Whole ticks and position queries, against the baseline."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import defilade as dl
import defilade_scenarios
from benchmarks import baseline, scenes, workloads
from benchmarks.harness import Section, ratio, span, under, verdict
from benchmarks.magent import Magent

_SURVIVORS = 0.75
_MOST_TICKS, _WORST_TICKS = 2000, 600


class _Ticks(NamedTuple):
    old: list[float]  # the seconds of each step
    new: list[float]
    run: float  # the mean tick in sim.run()


class _Versions(NamedTuple):
    old: Callable[..., Any]
    new: Callable[..., Any]

    def ticks(self, loads: Sequence[workloads.Load], survivors: float = _SURVIVORS) -> _Ticks:
        old, new, run = [], [], 0.0
        for seed, load in enumerate(loads):
            old += self.old(workloads.stepped, load, seed, survivors, _MOST_TICKS).seconds
            steps = self.new(workloads.stepped, load, seed, survivors, _MOST_TICKS)
            new += steps.seconds
            run += self.new(workloads.run_seconds, load, seed, steps)
        return _Ticks(old, new, run / len(new))


def _row(section: Section, title: str, old: float, new: float, also: str = "", run: float | None = None) -> None:
    speed, target = ratio(old, new, 1)
    section.add(title, span(old), span(new), speed, f"{target}; {also}" if also else target, span(run) if run else "")


def _mean_row(section: Section, title: str, ticks: _Ticks, also: str = "") -> None:
    _row(section, title, float(np.mean(ticks.old)), float(np.mean(ticks.new)), also, ticks.run)


def _armies(section: Section, versions: _Versions, title: str, script: str, battles: int) -> float:
    first, *loads = [partial(scenes.armies, 162, 60, 40, 199 + number, script) for number in range(battles + 1)]
    versions.ticks([first])  # loads the kernels
    ticks = versions.ticks(loads)
    _mean_row(section, f"162 units on {title}", ticks)
    old, new = (float(np.percentile(seconds, 99)) for seconds in (ticks.old, ticks.new))
    _row(section, f"162 units on {title}, 99th percentile", old, new, under(new, 1e-3))
    return float(np.mean(ticks.new))


def _bundled(section: Section, versions: _Versions, folder: Path) -> None:
    for file in sorted(folder.glob("scenarios/*/*.toml")):
        load, is_large = partial(dl.load_scenario, file), file.stem == "big_battle"
        if not is_large:  # which uses no kernel that the armies have not loaded
            versions.ticks([load], 0)
        _mean_row(section, f"`{file.stem}`", versions.ticks([load] * (2 if is_large else 20), 0))


def _scale(section: Section, versions: _Versions) -> None:
    few = versions.ticks([partial(scenes.armies, 2000, 162, 162, 222)] * 4)
    _mean_row(section, "2,000 units on 162×162", few)
    many = versions.ticks([partial(scenes.armies, 20_000, 512, 512, 222)] * 2)
    mean = float(np.mean(many.new))
    _mean_row(section, "20,000 units on 512×512", many, f"200 a second: {verdict(1 / mean >= 200)}")
    old, new = (np.mean(large) / np.mean(small) / 10 for large, small in ((many.old, few.old), (many.new, few.new)))
    row = f"{old:.2f} times", f"{new:.2f} times", "", f"1.5 times: {verdict(new <= 1.5)}", ""
    section.add("A unit's cost among 20,000, over its cost among 2,000", *row)


def _query(section: Section, versions: _Versions) -> None:
    rounds = [[version(workloads.best_seconds, seed) for version in versions] for seed in range(6)][1:]
    old, new = (float(np.concatenate(seconds).mean()) for seconds in zip(*rounds, strict=True))
    _row(section, "`unit.best`: six terms, 180 to 240 candidates, warm caches", old, new, under(new, 20e-6))


def _worst_tick(version: Callable[..., Any], load: workloads.Load) -> float:
    runs = [version(workloads.stepped, load, 0, 0, _WORST_TICKS).seconds for _ in range(5)]
    return float(np.min(runs, axis=0).max())


def _worst_ticks(versions: _Versions, folder: Path) -> Section:
    section = Section(
        "The worst tick",
        f"Of the first {_WORST_TICKS} ticks of a battle that begins with empty caches, each tick's time being the "
        "least of five runs. The first tick and changes of terrain count. The baseline lacks some scenarios.",
        ["Work", "Baseline", "Defilade", "Target"],
    )
    released = {file.stem for file in folder.glob("scenarios/*/*.toml")}
    for name in defilade_scenarios.names():
        if name != "big_battle":
            load = partial(scenes.bundled, name)
            old, new = (
                span(_worst_tick(versions.old, load)) if name in released else "",
                _worst_tick(versions.new, load),
            )
            section.add(f"`{name}`", old, span(new), under(new, 550e-6))
    old_time, new = (_worst_tick(version, partial(scenes.armies, 162, 60, 40, 200)) for version in versions)
    section.add("162 units on `assault`", span(old_time), span(new), under(new, 450e-6))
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
    section = Section(
        "The tick",
        f"Mean time of a tick, with sight, heat, position choice and paths. {baseline.METHOD} On both, every battle "
        "begins with empty caches, and is timed from its first tick. Two armies on mirrored towns fight until a "
        "quarter of the units are dead; the two large battles have the same units a cell. The named scenarios are the "
        f"baseline's own files, fought to the end or for {_MOST_TICKS:,} ticks. Rules differ a little between the "
        "versions, so one seed need not give both the same battle. The ratio is of `sim.step()` on both; the last "
        "column is the same ticks in one `sim.run()`, which must end on the same hash.",
        ["Work", "Baseline", "`sim.step()`", "Ratio", "Target", "`sim.run()`"],
    )
    folder = baseline.export()
    with baseline.worker(folder) as old, baseline.worker() as new:
        versions = _Versions(old, new)
        tick = _armies(section, versions, "`assault`", "", 20)
        _armies(section, versions, "a user's priority list", "skirmish", 10)
        _bundled(section, versions, folder)
        _scale(section, versions)
        _query(section, versions)
        worst = _worst_ticks(versions, folder)
    yield section
    yield worst
    yield _beside_magent(tick)
