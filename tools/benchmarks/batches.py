"""Many battles in one call: against the baseline, on two threads against one, and as a small sweep."""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

import defilade as dl
from benchmarks import baseline, scenes, workloads
from benchmarks.harness import Section, median_seconds, ratio, span, timed, times, under
from defilade_tools.sweep import sweep
from defilade_tools.tournament.opponents import first_assault

_TICKS_TARGET, _THREADS_TARGET = 6, 1.8
_MOST_TICKS = 300  # of the large battles
_SMALL_SWEEP, _MOST_OVERHEAD = 10, 0.2


_five_a_side = partial(scenes.armies, 10, 32, 32)


def _on_first_assault(town: int) -> dl.Scenario:
    scenario, replace = _five_a_side(town), msgspec.structs.replace
    teams = {
        name: replace(team, squads=[replace(squad, behaviour="first_assault") for squad in team.squads])
        for name, team in scenario.spec.teams.items()
    }
    return dl.Scenario(replace(scenario.spec, teams=teams), scenario.terrain, {}, {}, using=[first_assault])


def _against_baseline(maps: int, seeds: int) -> Section:
    section = Section(
        "Batches",
        f"5 against 5 on `assault` to the end, with {seeds} seeds on each of {maps} 32×32 towns, on one core: "
        f"`run_many(workers=1)` against a loop of `Simulation(scenario, seed).run()`. {baseline.METHOD} Setting up "
        "each battle and hashing its result are counted, and each map begins with empty caches. The two versions of "
        "`assault` fight differently, so their battles are not of one length. `first_assault` is the baseline's, "
        "written for today's engine.",
        ["Work", "Defilade", "Baseline", "Ratio", "Target"],
    )
    with baseline.worker() as new, baseline.worker(baseline.export()) as old:
        ours, theirs = partial(new, workloads.in_one_call), partial(old, workloads.one_by_one)
        sides = (ours, _five_a_side), (ours, _on_first_assault), (theirs, _five_a_side)
        for fight, load in sides:
            fight(partial(load, maps), 2)  # loads the kernels
        runs = [[fight(partial(load, town), seeds) for fight, load in sides] for town in range(maps)]
    seconds = [sum(spent for spent, _ in side) for side in zip(*runs, strict=True)]
    ticks = [sum(sum(lengths) for _, lengths in side) for side in zip(*runs, strict=True)]
    today, first, old_rate = (count / spent for count, spent in zip(ticks, seconds, strict=True))
    section.add("Ticks a second", f"{today:,.0f}", f"{old_rate:,.0f}", *ratio(today, old_rate, _TICKS_TARGET))
    section.add("Ticks a battle", *(f"{count / maps / seeds:,.0f}" for count in ticks[::2]), "", "")
    battles = (f"{maps * seeds / each:,.0f}" for each in seconds[::2])
    section.add("Battles a second", *battles, times(seconds[2], seconds[0]), "")
    title = "Ticks a second, with ours on `first_assault`"
    section.add(title, f"{first:,.0f}", f"{old_rate:,.0f}", times(first, old_rate), "")
    return section


def _on_threads(count: int, rounds: int) -> Section:
    section = Section(
        "Threads",
        f"The same battles through `run_many` with one worker and with two, as the median of {rounds} rounds. Setting "
        "up is counted, and each round begins with empty caches. The results must be equal, and no process may start.",
        ["Battles", "One thread", "Two threads", "Ratio", "Target"],
    )
    small, large = scenes.armies(10, 32, 32, 1), scenes.armies(2000, 162, 162, 222)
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
        section.add(f"{battles} of {title}", span(one), span(two), *ratio(one, two, _THREADS_TARGET))
    return section


def _small_sweeps(rounds: int) -> Section:
    section = Section(
        "A small sweep",
        f"`sweep(name, seeds={_SMALL_SWEEP})` against loading the scenario and fighting those battles in a loop, as "
        f"the median of {rounds} rounds in a program that has its kernels loaded. A scenario with scripts is fought in "
        "new processes, so that it can be stopped and its modules are fresh.",
        ["Scenario", "Sweep", "Loop", "Target for the difference"],
    )

    def loop(name: str) -> list[str]:
        scenario = scenes.bundled(name)
        return [dl.Simulation(scenario, seed).run().hash for seed in range(_SMALL_SWEEP)]

    for name, kind in (("flank", "stock behaviours"), ("infiltrate", "a script")):
        swept = partial(sweep, name, seeds=_SMALL_SWEEP)
        assert [row.outcome.hash for row in swept().rows] == loop(name), "the sweep changed a battle"
        ours, bare = median_seconds(swept, rounds), median_seconds(partial(loop, name), rounds)
        section.add(f"`{name}`, with {kind}", span(ours), span(bare), under(ours - bare, _MOST_OVERHEAD))
    return section


def run(shared: Path | None, maps: int = 6, seeds: int = 100, rounds: int = 3) -> Iterator[Section]:
    yield _against_baseline(maps, seeds)
    yield _on_threads(maps * seeds, rounds)
    yield _small_sweeps(rounds)
