"""What one changed cell costs a running battle, on a small map and a large one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, in_batches, race, span

_SIDES = 64, 512
_FIGHT = """
    max_ticks = 100000
    units.scout = { health = 1e9, weapon = { range = 1, damage = 0 } }  # unarmed, they would keep away
    units.rifleman = { health = 1e9, weapon = { range = 8 } }
    teams.red.squads = [{ unit = "rifleman", count = 4, area = [30, 30, 4, 4] }]
    threats = [{ at = [26, 32], damage = 1 }]
    [[teams.blue.squads]]
    unit = "scout"
    count = 4
    area = [22, 22, 4, 4]
    behaviour = "patrol"
    params = { points = [[40, 24], [40, 40], [24, 40], [24, 24]], pause = 1 }
"""
_SQUARE = 20, 20, 24, 24


def battle(side: int) -> dl.Simulation:
    """The same fight at any size: scouts circle riflemen in the square of a town, which repeats to fill the map."""
    town = scenes.town(240, 64, 64)
    town.set(_SQUARE, "open")
    rows = "\n".join([row * (side // 64) for row in str(town).splitlines()] * (side // 64))
    sim = dl.Simulation(dl.parse_scenario(f"map.rows = '''\n{rows}'''{_FIGHT}"))
    for _ in range(100):
        sim.step()
    return sim


def added_seconds(side: int, walls: int) -> tuple[float, float]:
    """A plain step, and what a changed cell adds to it."""
    # Twins, so that work which a change puts off to a later tick is not taken for that of a plain step.
    plain, changing = battle(side), battle(side)
    cells = scenes.as_tuples(np.random.default_rng(0).integers(25, 40, (walls + 1, 2)))
    changes = [(cell, tile) for cell in cells for tile in ("wall", "open")]
    places, informed = set(), []

    def change_and_step(change: tuple[scenes.Point, str]) -> None:
        changing.set_tile(*change)
        changing.step()

    def look(*_: object) -> None:
        places.add(changing.positions("blue").tobytes())
        informed.append(bool(changing.team("blue").enemies))

    runners = {"plain": lambda _: plain.step(), "changing": change_and_step}
    race(runners, [changes[:2]], look)
    means = race(runners, in_batches(changes[2:], 10), look)
    assert len(places) > walls // 10 and np.mean(informed) > 0.9, "the scouts must keep moving, and know of enemies"
    return means["plain"], means["changing"] - means["plain"]


def run(shared: Path | None, walls: int = 200) -> Iterator[Section]:
    section = Section(
        "A changed cell",
        f"Mean time of `sim.set_tile` and a step, less a step of the same battle left alone, over {2 * walls} ticks. "
        "Four scouts patrol round four known riflemen and a fire. Each tick, a cell among them becomes a wall or "
        "opens.",
        ["Map", "A plain step", "A changed cell adds"],
    )
    for side in _SIDES:
        section.add(f"{side}×{side}", *map(span, added_seconds(side, walls)))
    yield section
