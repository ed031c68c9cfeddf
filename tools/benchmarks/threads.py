"""Battles on two threads against one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Made, Section, ratio, span, timed, times

_TARGET = 1.8
_MOST_TICKS = 300


def _fight(threads: Sequence[ThreadPoolExecutor], scenario: dl.Scenario, count: int) -> tuple[float, float, list[str]]:
    """Share `count` battles among the threads. Returns the seconds to set up and to run, and the hashes."""

    def set_up(seeds: list[int]) -> list[dl.Simulation]:
        return [dl.Simulation(scenario, seed) for seed in seeds]

    def run_all(sims: list[dl.Simulation]) -> list[dl.Simulation]:
        for sim in sims:
            sim.run(ticks=_MOST_TICKS)
        return sims

    shares, seconds = np.arange(count).reshape(len(threads), -1).tolist(), []
    for work in (set_up, run_all):
        elapsed, shares = timed(partial(_on_each, threads, work, shares))
        seconds.append(elapsed)
    return *seconds, [sim.state_hash() for sims in shares for sim in sims]


def _on_each(threads: Sequence[ThreadPoolExecutor], work: Callable[[Any], Made], shares: Sequence[Any]) -> list[Made]:
    futures = [thread.submit(work, share) for thread, share in zip(threads, shares, strict=True)]
    return [future.result() for future in futures]


def _compare(section: Section, title: str, scenario: dl.Scenario, count: int, rounds: int) -> None:
    seconds = []
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for thread in (first, second):  # each has caches of its own
            _fight([thread], scenario, count)
        for _ in range(rounds):
            (*one, serial), (*two, parallel) = (
                _fight([first], scenario, count),
                _fight([first, second], scenario, count),
            )
            assert serial == parallel, "threads changed a battle"
            seconds.append((one, two))
    (set_up_one, one), (set_up_two, two) = np.median(seconds, axis=0)
    whole = times(set_up_one + one, set_up_two + two)
    section.add(f"{count} of {title}", span(one), span(two), *ratio(one, two, _TARGET), whole)


def run(shared: Path | None, rounds: int = 5) -> Iterator[Section]:
    section = Section(
        "Threads",
        f"The same battles of one Scenario through `sim.run(ticks={_MOST_TICKS})`, all on one thread or half on each "
        f"of two, as the median of {rounds} rounds. Each thread has fought them all before, so its caches are warm. "
        "The hashes must be equal. Only the last column counts making the Simulations.",
        ["Battles", "One thread", "Two threads", "Ratio", "Target", "Ratio with set-up"],
    )
    _compare(section, "5 against 5 on 32×32", scenes.armies(10, 32, 32, 1), 400, rounds)
    _compare(section, "2,000 units on 162×162", scenes.armies(2000, 162, 162, 222), 4, rounds)
    yield section
