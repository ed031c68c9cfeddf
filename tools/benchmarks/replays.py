"""What recording and profiling add to a run, and seeking."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
import defilade_scenarios
from benchmarks import scenes
from benchmarks.harness import Section, span, timed, verdict
from defilade.replay import load_replay, record
from defilade_tools.profiler import profile


def _recording_adds(scenario: dl.Scenario, seeds: int, folder: Path) -> float:
    def share(seed: int) -> float:
        plain = timed(lambda: dl.Simulation(scenario, seed).run())[0]
        return timed(lambda: _record(scenario, seed, folder / f"{scenario.name}-{seed}.replay"))[0] / plain - 1

    share(seeds)
    return float(np.median([share(seed) for seed in range(seeds)]))


def _profiled_ticks(scenario: dl.Scenario, seed: int) -> float:
    """The share added to ticks 17 to 256, between two of the profiler's own reports of progress."""
    sim, plain, profiled = dl.Simulation(scenario, seed), [], []
    for tick in range(1, 257):
        sim.step()
        if not tick % 16:
            plain.append(time.perf_counter())
    del sim
    profile(scenario, seed, ticks=256, on_progress=lambda _: profiled.append(time.perf_counter()))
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
        "Added time is the median over seeds, against the same run alone: for recording, of a whole run with its "
        "set-up and file; for profiling, of 240 ticks. A seek reads a random tick and works out its heat; "
        "the worst of 100 is given.",
        ["Work", "Defilade", "Target"],
    )
    ambush, big = (dl.load_scenario(defilade_scenarios.find(name)) for name in ("ambush", "big_battle"))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fight.replay")
        for scenario, seeds in ((big, 7), (ambush, 60)):
            added = _recording_adds(scenario, seeds, Path(folder))
            section.add(f"Recording `{scenario.name}` adds", f"{added:.0%}", f"25%: {verdict(added < 0.25)}")
        _record(ambush, 0, file)
        size = file.stat().st_size
        section.add("The replay of `ambush`", f"{size / 1000:.0f} KB", f"1 MB: {verdict(size < 10**6)}")
        _record(big, 0, file, 10_000)
        worst = _worst_seek(file)
        section.add("A seek in 10,000 ticks of `big_battle`", span(worst), f"100 ms: {verdict(worst < 0.1)}")
    for title, scenario in (("`ambush`", ambush), ("162 units", scenes.armies(162, 60, 40, 230))):
        added = float(np.median([_profiled_ticks(scenario, seed) for seed in range(60)]))
        section.add(f"Profiling {title} adds", f"{added:.1%}", f"5%: {verdict(added < 0.05)}")
    yield section
