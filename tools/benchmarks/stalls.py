"""How many random battles end by time, and how long hunts take in aisles."""

import collections
import statistics
from collections.abc import Iterator
from pathlib import Path

import defilade as dl
from benchmarks.aisles import MOST_TICKS, hunting_ticks
from benchmarks.harness import Section
from benchmarks.random_battles import MAX_TICKS, REAL_MAPS, random_battle

BATTLES = range(100_000, 102_000)  # faults are looked for in lower numbers, so that these stay a fair sample
_LAST_TICKS = 1000
_HUNTS = 100
_AISLES = {"warehouse, 161×63": "warehouse-10-20-10-2-1", "rooms, 64×64": "room-64-64-8", "maze, 35×35": None}


def _shots(sim: dl.Simulation) -> float:
    return sum(team["shots"] for team in sim.figures().values())


def _kind_of_time_out(sim: dl.Simulation) -> str | None:
    """Fight a battle out. None if it does not end by time."""
    sim.run(ticks=MAX_TICKS - _LAST_TICKS)
    shots = _shots(sim)
    if (sim.result or sim.run()).reason != "time":
        return None
    red = sim.scenario.spec.teams["red"].squads[0]
    if red.behaviour == "retreat" and red.goal is None:
        return "Red keeps running away"
    return "Still fighting" if _shots(sim) > shots else f"No shot in the last {_LAST_TICKS:,} ticks"


def _time_outs(shared: Path | None) -> Section:
    section = Section(
        "Battles that end by time",
        f"{len(BATTLES):,} random battles of up to {MAX_TICKS:,} ticks, between teams of 1 to 15 that can reach each "
        "other: rifles, swords, snipers, machine guns, mortars with a least range, cones and magazines, with and "
        "without goals. Blue has an attacking stock behaviour, and red any. The maps are of all four generated kinds"
        + (f", and a tenth are real ({', '.join(REAL_MAPS)})" if shared else "")
        + ". `benchmarks.random_battles.random_battle(number)` gives each again.",
        ["Battles", "Count", "Share", "Numbers"],
    )
    kinds = collections.defaultdict(list)
    for number in BATTLES:
        if kind := _kind_of_time_out(random_battle(number, shared)):
            kinds[kind].append(number)
    count = sum(map(len, kinds.values()))
    section.add("All that end by time", count, f"{count / len(BATTLES):.2%}", "")
    for kind, numbers in sorted(kinds.items()):
        section.add(kind, len(numbers), f"{len(numbers) / len(BATTLES):.2%}", ", ".join(map(str, numbers[:8])))
    return section


def _hunts(shared: Path | None) -> Section:
    section = Section(
        "Hunting in aisles",
        "Ticks until riflemen on `assault`, from a corner, have killed one harmless enemy that starts anywhere, over "
        f"{_HUNTS} seeds that are stopped at {MOST_TICKS:,}.",
        ["Map", "Hunters", "The enemy", "Mean", "Worst"],
    )
    for title, name in _AISLES.items():
        if name and not shared:
            continue
        file = shared.resolve() / "maps" / "movingai" / f"{name}.map" if name and shared else None
        for hunters, prey, doing in ((1, "stand", "stands"), (4, "stand", "stands"), (1, "assault", "hunts too")):
            ticks = hunting_ticks(file, hunters, prey, _HUNTS)
            section.add(title, hunters, doing, f"{statistics.fmean(ticks):,.0f}", f"{max(ticks):,}")
    return section


def run(shared: Path | None) -> Iterator[Section]:
    yield _time_outs(shared)
    yield _hunts(shared)
