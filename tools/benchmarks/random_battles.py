"""An endless series of battles between armed teams that can reach each other, with nothing mirrored."""

import math
import random
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from defilade.scenario.load import from_data
from defilade_tools.tournament.arena import KINDS

MAX_TICKS = 4000
REAL_MAPS = ("arena", "den312d", "room-64-64-8", "warehouse-10-20-10-2-1")
ATTACKING = ("assault", "flank", "focus_fire", "kite", "overwatch", "rush", "search")
_REAL_SHARE = 0.1
_SIZES = ((32, 24), (40, 30), (48, 32), (60, 40))
_START = 10  # the side of the square that a team starts in
_NEED_GOALS = ("march", "move", "overwatch")
_UNITS: dict[str, dict[str, Any]] = {
    "rifleman": {"weapon": {}},
    "carbine": {"speed": 0.3, "sight": 10, "weapon": {"range": 6, "damage": 14, "ammo": 6, "reload": 25}},
    "swordsman": {"health": 160, "speed": 0.35, "weapon": {"range": 1.5, "damage": 30, "accuracy": 0.9}},
    "sniper": {"health": 60, "sight": 17, "weapon": {"range": 15, "damage": 50, "cooldown": 18}},
    "gunner": {"speed": 0.18, "weapon": {"range": 11, "damage": 8, "cooldown": 2, "suppression": 0.1}},
    "sentry": {"fov": 100, "hearing": 1, "weapon": {"ammo": 5, "reload": 30}},
    "mortar": {
        "speed": 0.18,
        "weapon": {"range": 18, "min_range": 5, "damage": 35, "cooldown": 25, "splash": 1.5, "indirect": True},
    },
}


def _random_map(rng: random.Random, shared: Path | None) -> tuple[dict[str, Any], dl.Terrain]:
    is_real, name = rng.random() < _REAL_SHARE, rng.choice(REAL_MAPS)
    width, height = rng.choice(_SIZES)
    keys: dict[str, Any] = {"kind": rng.choice(KINDS), "width": width, "height": height, "seed": rng.randrange(10**6)}
    if is_real and shared:
        file = shared.resolve() / "maps" / "movingai" / f"{name}.map"
        return {"file": str(file)}, dl.load_map(file)
    return {"generate": keys}, dl.generate_map(**keys)


def _random_start(rng: random.Random, terrain: dl.Terrain) -> tuple[list[int], list[int]]:
    """An area with room for an army, and an open cell of it."""
    while True:
        left, top = rng.randrange(terrain.width - _START + 1), rng.randrange(terrain.height - _START + 1)
        cells = np.argwhere(terrain.walkable[top : top + _START, left : left + _START]).tolist()
        if len(cells) >= 30:
            y, x = rng.choice(cells)
            return [left, top, _START, _START], [left + x, top + y]


def _random_team(
    rng: random.Random, terrain: dl.Terrain, behaviour: str, area: list[int], enemy_start: list[int]
) -> dict[str, Any]:
    keys: dict[str, Any] = {"area": area, "behaviour": behaviour}
    if behaviour in _NEED_GOALS or rng.random() < 0.5:
        keys["goal"] = enemy_start if rng.random() < 0.5 else _random_start(rng, terrain)[1]
    types = rng.sample(sorted(_UNITS), rng.randint(1, 3))
    return {"squads": [{"unit": name, "count": rng.randint(1, 5), **keys} for name in types]}


def _can_meet(sim: dl.Simulation) -> bool:
    state = sim.battle.state.attached()
    return len(set(state.grid.regions.ravel()[state.in_use("position")["cell"]].tolist())) == 1


def random_battle(number: int, shared: Path | None = None) -> dl.Simulation:
    """Blue attacks, and red has any stock behaviour. A tenth are on real maps, if `shared` has them."""
    rng = random.Random(number)
    while True:
        keys, terrain = _random_map(rng, shared)
        (blue, in_blue), (red, in_red) = _random_start(rng, terrain), _random_start(rng, terrain)
        if math.dist(blue, red) < terrain.width / 2:
            continue
        teams = {
            "blue": _random_team(rng, terrain, rng.choice(ATTACKING), blue, in_red),
            "red": _random_team(rng, terrain, rng.choice(dl.stock.__all__), red, in_blue),
        }
        data = {"max_ticks": MAX_TICKS, "map": keys, "units": _UNITS, "teams": teams}
        sim = dl.Simulation(from_data(data, None, ()), number)
        if _can_meet(sim):
            return sim
