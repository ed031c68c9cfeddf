"""Whole ticks, position queries and scale."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, ratio, span, timed, verdict
from benchmarks.rl import magent_steps

_SCRIPT = """
import defilade as dl

COVER = dl.Query(dl.reachable(5), 3 * dl.cover_from(), dl.line_of_fire(), -dl.layer("threat"), -0.1 * dl.walk_cost())

def duck(unit):
    yield dl.take(COVER, ticks=20)
    yield dl.wait(unit.random.randint(4, 12))

def fight(unit):
    yield dl.attack(unit.nearest_enemy, until=dl.Event.HURT, ticks=30)

def march(unit):
    yield dl.move(unit.goal)
    yield dl.hunt()

@dl.behaviour
def skirmish(unit):
    yield from dl.priority(
        unit,
        dl.when(lambda unit: unit.health < 50 and unit.sees_enemy, duck),
        dl.when(lambda unit: unit.sees_enemy, fight),
        march,
    )
"""


def tick_seconds(scenario: dl.Scenario, seed: int, fewest: int, most_ticks: int = 2000) -> list[float]:
    """The time of each tick of a new Simulation, from the first, while at least `fewest` units live."""
    sim, seconds = dl.Simulation(scenario, seed), []
    alive = sim.battle.state.teams["alive"]
    while alive.sum() >= fewest and sim.tick < most_ticks:
        start = time.perf_counter()
        sim.step()
        seconds.append(time.perf_counter() - start)
    return seconds


def _p99_row(section: Section, title: str, seconds: list[float]) -> None:
    worst = float(np.percentile(seconds, 99))
    section.add(title, span(worst), "", "", f"1 ms: {verdict(worst < 1e-3)}")


def _ticks(section: Section) -> None:
    tick_seconds(scenes.armies(162, 60, 40, 0), 0, 120)
    ours, theirs = [], []
    for seed in range(200, 220):
        ours += tick_seconds(scenes.armies(162, 60, 40, seed), seed, 120)
        theirs += magent_steps(seed, 50)
    mean, peer = float(np.mean(ours)), float(np.mean(theirs))
    section.add("162 units on `assault`, mean tick", span(mean), f"MAgent2 {span(peer)}", *ratio(peer, mean, 2))
    _p99_row(section, "The same, 99th percentile", ours)
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "skirmish.py")
        script.write_text(_SCRIPT)
        scripted = [scenes.armies(162, 60, 40, seed, "skirmish", f"scripts = ['{script}']") for seed in range(200, 211)]
    tick_seconds(scripted.pop(), 0, 120)
    seconds = [tick for scenario in scripted for tick in tick_seconds(scenario, 1, 120)]
    _p99_row(section, "162 units on a user's priority list, 99th percentile", seconds)


def _query(section: Section) -> None:
    query = dl.Query(
        dl.reachable(11),
        dl.layer("danger").at_most(0),
        dl.sight_of(),
        2 * dl.cover_from(),
        dl.distance_to().near(6, 4),
        -dl.layer("threat"),
        -0.1 * dl.travel_cost(),
    )
    sim = dl.Simulation(scenes.armies(40, 60, 40, 221))
    seconds, counts = [], []
    while sim.result is None and sim.tick < 150:
        sim.step()
        for unit in sim.team("blue").units if sim.tick % 10 == 0 else ():
            if unit.nearest_enemy and 180 <= (count := len(unit.explain(query).candidates)) <= 240:
                counts.append(count)
                seconds.append(timed(lambda: unit.best(query))[0])  # noqa: B023
    mean = float(np.mean(seconds))
    title = f"`unit.best`: six terms, {np.mean(counts):.0f} candidates"
    section.add(title, span(mean), "", "", f"20 µs: {verdict(mean < 20e-6)}")


def _scale(section: Section) -> None:
    a_unit = {}
    for units, side in ((2000, 162), (20_000, 512)):
        seconds = tick_seconds(scenes.armies(units, side, side, 222), 1, units * 3 // 4)
        a_unit[units] = float(np.mean(seconds)) / units
        rate = 1 / float(np.mean(seconds))
        target = f"30 a second: {verdict(rate >= 30)}" if units > 2000 else ""
        section.add(
            f"{units:,} units on {side}×{side}, mean tick", f"{span(1 / rate)}, {rate:.0f} a second", "", "", target
        )
    growth = a_unit[20_000] / a_unit[2000]
    row = (span(a_unit[20_000]), f"ours at 2,000: {span(a_unit[2000])}", f"{growth:.2f}× the cost")
    section.add("A unit's share of a tick at 20,000", *row, f"1.5×: {verdict(growth <= 1.5)}")


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "The tick",
        "Two armies on mirrored towns, with sight, heat, position choice and paths. Each battle is a new Simulation "
        "with empty caches, timed from its first tick until a quarter of the units are dead. The two large battles "
        "have the same units a cell. MAgent2 is one `battle_v4` step of 162 agents through PettingZoo.",
        ["Work", "Defilade", "Against", "Ratio", "Target"],
    )
    _ticks(section)
    _query(section)
    _scale(section)
    yield section
