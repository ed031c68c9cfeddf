"""Many battles in one call: on one core, on two threads against one, and as a small sweep."""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

import defilade as dl
from benchmarks import scenes, workloads
from benchmarks.harness import Section, median_seconds, span, timed, times
from defilade_tools.sweep import sweep

_MOST_TICKS = 300  # of the large battles
_SMALL_SWEEP = 10


def _on_one_core(maps: int, seeds: int) -> Section:
    section = Section(
        "Batches",
        f"`run_many(workers=1)` of 5 against 5 on `assault` to the end, with {seeds} seeds on each of {maps} 32×32 "
        "towns. Setting up and hashing each battle are counted, and each map begins with empty caches.",
        ["Ticks a second", "Ticks a battle", "Battles a second"],
    )
    workloads.batch(partial(scenes.five_a_side, maps), 2)  # loads the kernels
    runs = [workloads.batch(partial(scenes.five_a_side, town), seeds) for town in range(maps)]
    seconds, ticks = map(sum, zip(*runs, strict=True))
    section.add(f"{ticks / seconds:,.0f}", f"{ticks / maps / seeds:,.0f}", f"{maps * seeds / seconds:,.0f}")
    return section


def _on_threads(count: int, rounds: int) -> Section:
    section = Section(
        "Threads",
        f"`run_many` with one worker and with two: the median of {rounds} rounds, each from empty caches, with "
        "set-up. The results must be equal, and no process may start.",
        ["Battles", "One thread", "Two threads", "Ratio"],
    )
    small, large = scenes.five_a_side(1), scenes.armies(2000, 162, 162, 222)
    for title, battles, spec, terrain in (
        ("5 against 5 on 32×32", count, small.spec, small.terrain),
        (
            f"2,000 units on 162×162, for {_MOST_TICKS} ticks",
            max(count // 100, 2),
            msgspec.structs.replace(large.spec, max_ticks=_MOST_TICKS),
            large.terrain,
        ),
    ):
        load, seconds = partial(dl.Scenario, spec, terrain, {}, {}), []
        dl.run_many(load(), 2, workers=2)
        children = os.times().children_user
        for _ in range(rounds):
            (one, serial), (two, parallel) = (timed(partial(dl.run_many, load(), battles, workers=n)) for n in (1, 2))
            assert serial == parallel, "threads changed a battle"
            seconds.append((one, two))
        assert os.times().children_user == children, "the battles moved to processes"
        one, two = map(statistics.median, zip(*seconds, strict=True))
        section.add(f"{battles} of {title}", span(one), span(two), times(one, two))
    return section


def _small_sweeps(rounds: int) -> Section:
    section = Section(
        "A small sweep",
        f"`sweep(name, seeds={_SMALL_SWEEP})` against loading the scenario and looping: the median of {rounds} "
        "rounds, with kernels loaded. A sweep fights a scenario with scripts in new processes.",
        ["Scenario", "Sweep", "Loop"],
    )

    def loop(name: str) -> list[str]:
        scenario = scenes.bundled(name)
        return [dl.Simulation(scenario, seed).run().hash for seed in range(_SMALL_SWEEP)]

    for name, kind in (("flank", "stock behaviours"), ("infiltrate", "a script")):
        swept = partial(sweep, name, seeds=_SMALL_SWEEP)
        assert [row.outcome.hash for row in swept().rows] == loop(name), "the sweep changed a battle"
        ours, bare = median_seconds(swept, rounds), median_seconds(partial(loop, name), rounds)
        section.add(f"`{name}`, with {kind}", span(ours), span(bare))
    return section


def run(shared: Path | None, maps: int = 6, seeds: int = 100, rounds: int = 3) -> Iterator[Section]:
    yield _on_one_core(maps, seeds)
    yield _on_threads(maps * seeds, rounds)
    yield _small_sweeps(rounds)
