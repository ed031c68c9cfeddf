"""What a user's compiled code costs, against the engine's own."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks.harness import Section, race, span, timed

_TICKS, _BATTLES = 150, 16
_FIGHT = """
    max_ticks = 100000
    units.rifleman.weapon = { range = 8, damage = 10, accuracy = 0.6, cooldown = 5 }
    teams.blue.squads = [{ unit = "rifleman", count = 40, area = [7, 0, 15, 40] }]
    teams.red.squads = [{ unit = "rifleman", count = 40, area = [38, 0, 15, 40] }]
"""
_IDLE = {"Armour": {"value": 0}, "Morale": {"routs_below": 0}}
_IN_EARNEST = {"Armour": {}, "Morale": {}}


@dl.term
def own_distance(at: dl.Candidate) -> float:
    target = at.target
    return 0.0 if target is None else target.distance_to(at)


@dl.term
def own_threat(at: dl.Candidate) -> float:
    return at.threat


def _term_row(section: Section, title: str, built_in: dl.Term, own: dl.Term) -> None:
    tactics = dl.Tactics(dl.Terrain([[1] * 60] * 40))
    tactics.update({"ann": (25, 20)}, {"orc": (33, 17)})
    # Sixteen of each, so that the term outweighs listing the candidates.
    queries = {
        name: dl.Query(dl.ring(dl.SELF, 0, 12), *[term] * 16) for name, term in (("built", built_in), ("own", own))
    }

    def agree(_: object, answers: dict[str, object]) -> None:
        assert answers["built"] == answers["own"]

    runners = {name: lambda _, query=query: tactics.best(query, "ann") for name, query in queries.items()}
    race(runners, [range(1)], agree)
    means = race(runners, [range(200)] * 20, agree)
    _add(section, title, means["built"], means["own"])


def _add(section: Section, title: str, without: float, own: float) -> None:
    section.add(title, span(without), span(own), f"{own / without:.2f} times")


def _fight(seed: int, components: dict[str, dict[str, float]]) -> dl.Simulation:
    ground: dict[str, Any] = {"kind": "scatter", "width": 60, "height": 40, "seed": seed, "density": 0.08}
    open_cells = np.argwhere(dl.generate_map(**ground).walkable)[:, ::-1]
    blue, red = (open_cells[np.abs(open_cells - wish).sum(axis=1).argmin()].tolist() for wish in ((45, 20), (14, 20)))
    keys = {
        "map.generate": ground,
        "teams.blue.squads.goal": blue,
        "teams.red.squads.goal": red,
        "units.rifleman.components": components,
        "mechanics": ["armour", "morale"] if components else [],
    } | {f"teams.{team}.squads.behaviour": "with_morale" if components else "assault" for team in ("blue", "red")}
    return dl.Simulation(dl.parse_scenario(_FIGHT, keys), seed)


def _mechanics_row(section: Section, title: str, components: dict[str, dict[str, float]]) -> None:
    seconds = [0.0, 0.0]
    for seed in range(_BATTLES):
        least = [math.inf, math.inf]
        for which in (0, 1) * 3:
            sim = _fight(seed, components if which else {})
            least[which] = min(least[which], timed(lambda sim=sim: sim.run(ticks=_TICKS))[0] / sim.tick)  # type: ignore[misc]
        seconds = [total + each / _BATTLES for total, each in zip(seconds, least, strict=True)]
    _add(section, title, seconds[0], seconds[1])


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Your own terms and rules",
        f"A term is timed in `Tactics.best`, as 16 copies over the cells within 12. Battles are the first {_TICKS} "
        f"ticks of 40 against 40 on {_BATTLES} maps, on `assault` or `with_morale`. Armour of 0 and morale that never "
        "breaks do all their work but barely change the fight.",
        ["Work", "Built in, or without", "With a user's", "Cost"],
    )
    _term_row(section, "The distance to the target", dl.distance_to(), own_distance())
    _term_row(section, "The layer `threat`", dl.layer("threat"), own_threat())
    _mechanics_row(section, "A tick with armour and morale that change nothing", _IDLE)
    _mechanics_row(section, "A tick with armour and morale as they ship", _IN_EARNEST)
    yield section
