"""Ticks, batches and copies beside those of another commit. The figures are printed, and never go on the page."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks import baseline, scenes, workloads
from benchmarks.harness import span, times
from benchmarks.workloads import MOST_TICKS, ROLLOUT, SURVIVORS, Load

Versions = Sequence[Callable[..., Any]]  # the commit's worker, then the working tree's
_REPEATS = 40


def _line(title: str, old: str, new: str, ratio: str = "") -> None:
    print(f"{title:<56}{old:>12}{new:>12}{ratio:>9}", flush=True)


def _row(title: str, old: float, new: float) -> None:
    _line(title, span(old), span(new), times(old, new))


def ticks(versions: Versions, title: str, loads: Sequence[Load], survivors: float, warm_up: bool = True) -> None:
    for version in versions if warm_up else ():
        version(workloads.stepped, loads[0], len(loads), survivors, MOST_TICKS)  # loads the kernels
    old, new = [], []
    for seed, load in enumerate(loads):
        for seconds, version in zip((old, new), versions, strict=True):
            seconds += version(workloads.stepped, load, seed, survivors, MOST_TICKS).seconds
    _row(f"{title}: mean tick", np.mean(old), np.mean(new))
    _row("  99th percentile", np.percentile(old, 99), np.percentile(new, 99))
    _line("  ticks a battle", *(f"{len(seconds) / len(loads):,.0f}" for seconds in (old, new)))


def query(versions: Versions, seeds: int = 5) -> None:
    rounds = [[version(workloads.best_seconds, seed) for version in versions] for seed in range(seeds + 1)][1:]
    _row("unit.best", *(np.concatenate(seconds).mean() for seconds in zip(*rounds, strict=True)))


def batches(versions: Versions, maps: int = 6, seeds: int = 100) -> None:
    for version in versions:
        version(workloads.batch, partial(scenes.five_a_side, maps), 2)  # loads the kernels
    runs = [
        [each(workloads.batch, partial(scenes.five_a_side, town), seeds) for each in versions] for town in range(maps)
    ]
    seconds, lengths = np.sum(runs, axis=0).T
    _row("A batch of 5 against 5: a battle", *seconds / (maps * seeds))
    _row("  a tick", *seconds / lengths)


def copies(versions: Versions, maps: int = 6, seeds: int = 4) -> None:
    """From the first tick by which both have seen a wound. A version with no snapshots rolls out on a fork."""
    runs = []
    for town, seed in itertools.product(range(maps), range(seeds)):
        load = partial(scenes.five_a_side, town)
        wounds, ends = zip(*(version(workloads.fighting, load, seed) for version in versions), strict=True)
        if max(wounds) + ROLLOUT < min(ends):
            runs.append([version(workloads.copies, load, seed, max(wounds), _REPEATS) for version in versions])
    assert runs, f"no battle lasted {ROLLOUT} ticks beyond its first wound"
    for title in runs[0][0]:
        _row(title.replace("`", ""), *np.mean([[side[title] for side in run] for run in runs], axis=0))


def compare(folder: Path) -> None:
    """`folder` is an export of the commit. Both versions fight its scenario files, in processes that take turns."""
    print("A ratio over 1× means that the working tree is faster. One seed need not give both the same battle.")
    _line("", folder.name, "now", "ratio")
    with baseline.worker(folder) as old, baseline.worker() as new:
        versions = old, new
        for title, loads in workloads.ARMIES.items():
            ticks(versions, title.replace("`", ""), loads, SURVIVORS)
        for file in sorted(folder.glob("scenarios/*/*.toml")):
            is_large = file.stem == "big_battle"  # which uses no kernel that the armies have not loaded
            try:
                ticks(versions, file.stem, [partial(dl.load_scenario, file)] * (2 if is_large else 12), 0, not is_large)
            except dl.DefiladeError as error:
                print(f"{file.stem} cannot be compared: {error}")
        for title, loads in workloads.LARGE_ARMIES.items():
            ticks(versions, title, loads, SURVIVORS, warm_up=False)
        query(versions)
        batches(versions)
        copies(versions)
