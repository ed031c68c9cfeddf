"""What recording and profiling add to a run, and seeking."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, span, timed
from defilade.replay import load_replay, record
from defilade_tools.profiler import profile


def _recording_adds(name: str, seeds: int, folder: Path) -> float:
    def share(seed: int) -> float:
        # A Scenario each, or the second run would find the caches that the first had filled.
        first, second = scenes.bundled(name), scenes.bundled(name)
        plain = timed(lambda: dl.Simulation(first, seed).run())[0]
        return timed(lambda: _record(second, seed, folder / f"{name}-{seed}.replay"))[0] / plain - 1

    share(seeds)
    return float(np.median([share(seed) for seed in range(seeds)]))


def _profiled_ticks(load: Callable[[], dl.Scenario], seed: int) -> float:
    """The share added to ticks 17 to 256, between two of the profiler's own reports of progress."""
    sim, plain, profiled = dl.Simulation(load(), seed), [], []
    for tick in range(1, 257):
        sim.step()
        if not tick % 16:
            plain.append(time.perf_counter())
    del sim
    profile(load(), seed, ticks=256, on_progress=lambda _: profiled.append(time.perf_counter()))
    return (profiled[-1] - profiled[0]) / (plain[-1] - plain[0]) - 1


def _record(scenario: dl.Scenario, seed: int, file: Path, ticks: int = 0) -> None:
    with record(dl.Simulation(scenario, seed), file) as recorder:
        recorder.run()
        while recorder.sim.tick < ticks:
            recorder.step()


def _worst_seek(file: Path) -> float:
    replay = load_replay(file)
    replay.layer(replay.frame(0), 0, "threat")
    ticks = np.random.default_rng(0).integers(replay.last_tick, size=100)
    return max(timed(lambda: replay.layer(replay.frame(tick), 0, "threat"))[0] for tick in ticks)  # noqa: B023


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Recording and profiling",
        "Added time is the median over seeds, from empty caches. Recording is of a whole run with its set-up and "
        "file, against `sim.run()`; profiling is of 240 ticks, against `sim.step()`. A seek, the worst of 100, reads "
        "a random tick and works out its heat.",
        ["Work", "Defilade"],
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fight.replay")
        for name, seeds in (("big_battle", 5), ("ambush", 60)):
            added = _recording_adds(name, seeds, Path(folder))
            section.add(f"Recording `{name}` adds", f"{added:.1%}")
        _record(scenes.bundled("ambush"), 0, file)
        size = file.stat().st_size
        section.add("The replay of `ambush`", f"{size / 1000:.0f} KB")
        _record(scenes.bundled("big_battle"), 0, file, 10_000)
        worst = _worst_seek(file)
        section.add("A seek in 10,000 ticks of `big_battle`", span(worst))
    loaders = {"`ambush`": partial(scenes.bundled, "ambush"), "162 units": partial(scenes.armies, 162, 60, 40, 230)}
    for title, load in loaders.items():
        added = float(np.median([_profiled_ticks(load, seed) for seed in range(60)]))
        section.add(f"Profiling {title} adds", f"{added:.1%}")
    yield section
