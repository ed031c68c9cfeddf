"""The most units that a battle can have, on the largest map."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, span, timed

_UNITS, _SIDE, _SET_OFF_BY, _TIMED_TICKS = 100_000, 4096, 20, 200


def _positions(sim: dl.Simulation) -> np.ndarray:
    return np.concatenate([sim.positions("blue"), sim.positions("red")])


def _losses(sim: dl.Simulation) -> float:
    return sum(team["lost"] for team in sim.figures().values())


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "The largest battle",
        f"{_UNITS:,} riflemen on `assault`, in squads of 250, on a mirrored {_SIDE}×{_SIDE} town. Times are of "
        "`sim.step()`, on one core. The fight is timed from the tick by which 500 have died.",
        ["Work", "Defilade"],
    )
    dl.Simulation(scenes.armies(2000, 300, 300, 0)).run(ticks=1000)  # loads the kernels
    text = scenes.armies_text(_UNITS, _SIDE, _SIDE, 223)
    setting_up, sim = timed(lambda: dl.Simulation(dl.parse_scenario(text)))
    starts, has_moved, opening = _positions(sim), np.zeros(_UNITS, np.bool_), []
    for _ in range(_TIMED_TICKS):
        opening.append(timed(sim.step)[0])
        if sim.tick <= _SET_OFF_BY:
            has_moved |= (_positions(sim) != starts).any(axis=1)
    while _losses(sim) < 500:
        sim.run(ticks=20)
    fight = [timed(sim.step)[0] for _ in range(_TIMED_TICKS)]
    section.add("Making the map and the battle", span(setting_up))
    section.add(f"Units that have moved by tick {_SET_OFF_BY}", f"{has_moved.sum():,}")
    for title, seconds in ((f"the first {_TIMED_TICKS} ticks", opening), (f"{_TIMED_TICKS} ticks of the fight", fight)):
        mean = float(np.mean(seconds))
        section.add(f"Mean of {title}", span(mean))
        section.add(f"Worst of {title}", span(max(seconds)))
    yield section
