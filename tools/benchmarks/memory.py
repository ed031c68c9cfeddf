"""Memory, each figure in a process of its own."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import defilade as dl
import defilade_scenarios
from benchmarks import scenes
from benchmarks.harness import Section, resident_megabytes, verdict

_FLAT = 5  # MB


def _large_battle() -> float:
    sim = dl.Simulation(scenes.armies(2000, 1024, 1024, 0))
    while sim.result is None and sim.tick < 5000:
        sim.step()
    return resident_megabytes(peak=True)


def _growth(work: Callable[[int], object], count: int) -> tuple[float, float]:
    for number in range(count):
        work(number)
        if number == count // 10:
            early = resident_megabytes()
    return early, resident_megabytes()


def _long_battle() -> tuple[float, float]:
    endless = {"units.*.health": 1e9, "teams.red.squads.behaviour": "search", "teams.red.squads.params": {}}
    sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find("ambush"), endless))
    return _growth(lambda _: sim.step(), 100_000)


def _many_simulations() -> tuple[float, float]:
    scenario = dl.load_scenario(defilade_scenarios.find("minefield"))
    return _growth(lambda seed: dl.Simulation(scenario, seed).step(), 10_000)


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Memory",
        "Resident memory of the whole process. Growth is from a tenth of the way to the end, and flat is under "
        f"{_FLAT} MB. In the long battle nobody can die, so the fight goes on.",
        ["Work", "Defilade", "Target"],
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        peak = pool.submit(_large_battle).result()
        section.add(
            "2,000 units on 1024×1024 for 5,000 ticks, at the peak", f"{peak:.0f} MB", f"1 GB: {verdict(peak < 1000)}"
        )
        for title, work in (
            ("100,000 ticks", _long_battle),
            ("10,000 Simulations made and dropped", _many_simulations),
        ):
            early, late = pool.submit(work).result()
            section.add(title, f"{early:.0f} MB to {late:.0f} MB", f"flat: {verdict(late - early < _FLAT)}")
    yield section
