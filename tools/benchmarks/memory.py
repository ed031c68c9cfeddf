"""Memory, each figure in a process of its own."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import defilade as dl
import defilade_scenarios
from benchmarks import scenes
from benchmarks.harness import Section, resident_megabytes

_RECRUITS = """
    max_ticks = 100000
    map.generate = { kind = "scatter", width = 32, height = 32, density = 0 }
    units.rifleman = { health = 1e9, weapon = { range = 8 } }
    units.recruit = { health = 1e9, weapon = { range = 8 } }
    teams.blue.squads = [{ unit = "rifleman", count = 5, area = [10, 12, 3, 8] }]
    teams.red.squads = [{ unit = "rifleman", area = [28, 12, 3, 8] }]
"""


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
    scenario = scenes.bundled("minefield")
    return _growth(lambda seed: dl.Simulation(scenario, seed).step(), 10_000)


def _many_spawns(count: int = 100_000) -> tuple[float, float]:
    sim = dl.Simulation(dl.parse_scenario(scenes.script_key("recruits") + _RECRUITS))
    spawned = 0

    def step_until_spawned(number: int) -> None:
        nonlocal spawned
        while spawned <= number:
            sim.step()
            spawned += sum(event.kind == "spawn" for event in sim.events)
            assert sim.result is None, "the battle ended before all had spawned"

    megabytes = _growth(step_until_spawned, count)
    assert sim.figures()["red"]["alive"] < 200, "the recruits were not removed"
    return megabytes


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Memory",
        "Resident memory of the whole process. A range is from a tenth of the way to the end. In the long battle "
        "nobody can die. The plugin replaces 50 units on `assault` every five ticks.",
        ["Work", "Defilade"],
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        peak = pool.submit(_large_battle).result()
        section.add("2,000 units on 1024×1024 for 5,000 ticks, at the peak", f"{peak:.0f} MB")
        for title, work in (
            ("100,000 ticks", _long_battle),
            ("10,000 Simulations made and dropped", _many_simulations),
            ("100,000 spawns and removals by a plugin", _many_spawns),
        ):
            early, late = pool.submit(work).result()
            section.add(title, f"{early:.0f} MB to {late:.0f} MB")
    yield section
