"""A squad crosses generated hills under fire: straight, by heat that ignores the crests, and through dead ground."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import defilade as dl
from benchmarks.harness import Section
from defilade.ecs.model import heat_of
from defilade.ecs.specs import UnitType, Weapon
from defilade.grid.checks import Point
from defilade.maps import generate_map
from defilade_tools.sweep.intervals import Estimate

WIDTH, HEIGHT, MAPS = 60, 40, 100
STRAIGHT, AS_IF_FLAT, DEAD_GROUND = ARMS = "Straight", "As if flat", "Dead ground"
WHOLE_MAP = 72  # as a range: the diagonal
_POSTS = ((15, 4, 15, 12), (30, 24, 15, 12))  # the areas beside the direct way whose summits hold a turret
_ENDS = (1, HEIGHT // 2), (WIDTH - 2, HEIGHT // 2)
_RESAMPLES = 10_000
# Nobody can die, so that no arm's damage is cut short.
_SCENARIO = f"""
    max_ticks = 5000
    map.generate = {{ kind = "hills", width = {WIDTH}, height = {HEIGHT} }}
    units.walker = {{ health = 1e6 }}
"""


class Setting(NamedTuple):
    squad: int
    range: float  # of the turrets


JUDGED = Setting(4, 25)
SETTINGS = (JUDGED, Setting(8, 25), Setting(4, WHOLE_MAP), Setting(1, WHOLE_MAP))


class Crossings(NamedTuple):
    """One arm's figures, for each map."""

    damage: NDArray[np.float64]
    ticks: NDArray[np.float64]
    arrived: NDArray[np.float64]


def _summit(terrain: dl.Terrain, left: int, top: int, width: int, height: int) -> Point:
    assert terrain.heights is not None
    heights = np.where(terrain.walkable, terrain.heights, -np.inf)[top : top + height, left : left + width]
    y, x = divmod(int(heights.argmax()), width)
    return left + x, top + y


def _clearing(terrain: dl.Terrain, point: Point) -> Point:
    """The nearest cell that is open with all eight of its neighbours."""
    cells = np.argwhere(sliding_window_view(terrain.walkable, (3, 3)).all(axis=(2, 3)))[:, ::-1] + 1
    x, y = cells[((cells - point) ** 2).sum(axis=1).argmin()].tolist()
    return x, y


def scenario(arm: str, seed: int, setting: Setting) -> dl.Scenario:
    terrain = generate_map("hills", WIDTH, HEIGHT, seed=seed)
    posts, (x, y), goal = [_summit(terrain, *area) for area in _POSTS], *(_clearing(terrain, end) for end in _ENDS)
    weapon: dict[str, Any] = {"range": setting.range, "damage": 10, "accuracy": 0.5, "cooldown": 2}
    threats: list[dict[str, Any]] = [{"at": post, "weapon": weapon} for post in posts]
    if arm == AS_IF_FLAT:
        # The turrets' own heat is turned down to nothing. That of a harmless hazard goes on foot, over any crest.
        strength, radius = heat_of(UnitType(), Weapon(**weapon))
        threats = [turret | {"strength": 0.001} for turret in threats]
        threats += [{"at": post, "strength": strength, "radius": radius} for post in posts]
    squad = {"unit": "walker", "count": setting.squad, "area": [x - 1, y - 1, 3, 3], "behaviour": "move", "goal": goal}
    blue = {"squads": [squad]} | ({"heat_weight": 0} if arm == STRAIGHT else {})
    return dl.parse_scenario(_SCENARIO, {"map.generate.seed": seed, "threats": threats, "teams.blue": blue})


def cross(arm: str, seeds: Iterable[int], setting: Setting) -> Crossings:
    rows = []
    for seed in seeds:
        sim = dl.Simulation(scenario(arm, seed, setting), seed)
        result = sim.run()
        arrived = sum(unit.goal is not None and unit.distance_to(unit.goal) < 3 for unit in sim.team("blue").units)
        rows.append((result.teams["blue"]["damage_taken"], result.ticks, arrived))
    return Crossings(*np.array(rows, np.float64).T)


def share_of(damage: NDArray[np.float64], control: NDArray[np.float64]) -> Estimate:
    """The ratio of the totals, with a 95% interval from resampling the maps in pairs."""
    picks = np.random.default_rng(0).integers(len(damage), size=(_RESAMPLES, len(damage)))
    low, high = np.quantile(damage[picks].sum(axis=1) / control[picks].sum(axis=1), [0.025, 0.975])
    return Estimate(damage.sum() / control.sum(), low, high)


def _shown(share: Estimate) -> str:
    return f"{share.value:.2f} ({share.low:.2f} to {share.high:.2f})"


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Dead ground",
        f"A squad that cannot die crosses {MAPS} `hills` maps of {WIDTH}×{HEIGHT} (seeds 0 to {MAPS - 1}) by plain "
        "`move`, past two known turrets on summits beside the direct way. Straight is `heat_weight = 0`. As if flat "
        f"avoids the turrets' heat but ignores crests, which shows what keeping away gains. A range of {WHOLE_MAP} "
        "covers the map. Shares are of total damage, with intervals from resampling maps in pairs. The heat rules "
        "and the first setting were chosen on seeds from 1,000 up. A turret fires while it sees anyone, so a longer "
        "column gains less.",
        ["Route", "Squad", "Range", "Damage", "Share of straight", "Maps where worse", "Arrived", "Ticks"],
    )
    for setting in SETTINGS:
        arms = {arm: cross(arm, range(MAPS), setting) for arm in ARMS}
        for arm, (damage, ticks, arrived) in arms.items():
            straight = arms[STRAIGHT].damage
            share = share_of(damage, straight)
            section.add(
                arm,
                *setting,
                f"{damage.mean():.0f}",
                *(("", "") if arm == STRAIGHT else (_shown(share), (damage > straight).sum())),
                f"{arrived.sum():.0f} of {MAPS * setting.squad}",
                f"{ticks.mean():.0f}",
            )
    yield section
