import collections
import math
import os

import numpy as np
import pytest

import defilade as dl
from battles import field, scenario, squad

BATTLES = int(os.environ.get("FAIRNESS_BATTLES", "400"))


def mirrored(axis, first, count, neighbours):
    """Blue holds the left or the top."""
    tiles = dl.generate_map("town", 35 + count % 2, 21, seed=count, mirror="x").tiles
    width = tiles.shape[1]
    y, x = min(np.argwhere(tiles == 0).tolist(), key=lambda cell: abs(cell[0] - 10) + abs(cell[1] - 3))
    areas = {"blue": [0, 0, 9, 21], "red": [width - 9, 0, 9, 21]}
    goals = {"blue": [width - 1 - x, y], "red": [x, y]}
    if axis == "y":
        tiles = tiles.T
        areas = {team: [top, left, down, across] for team, (left, top, across, down) in areas.items()}
        goals = {team: goal[::-1] for team, goal in goals.items()}
    order = sorted(areas, key=lambda team: team != first)
    teams = {team: [squad("rifleman", areas[team], count, "assault", goal=goals[team])] for team in order}
    return scenario(str(dl.Terrain.from_tiles(tiles)), rules={"neighbours": neighbours}, **teams)


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("first", ["blue", "red"])
@pytest.mark.parametrize(("count", "neighbours"), [(8, 8), (5, 4), (33, 8)])
def test_mirrored_armies_split_evenly(axis, first, count, neighbours):
    fight, battles = mirrored(axis, first, count, neighbours), BATTLES if count < 30 else BATTLES // 3
    # Other seeds for each case, or the two orders in the file would be near mirror images of each other.
    first_seed = 10**6 * (1 + (axis == "x") + 2 * (first == "red"))
    wins = collections.Counter(dl.Simulation(fight, first_seed + seed).run().winner for seed in range(battles))
    assert wins[None] < battles / 20
    assert abs(wins["blue"] - wins["red"]) < 3.5 * math.sqrt(battles), wins


GRENADIER = {
    "fov": 120,
    "hearing": 1,
    "weapon": {"ammo": 4, "reload": 15},
    "weapons": {"grenade": {"range": 7, "min_range": 4, "fuse": 8, "damage": 60, "uses": 1, "automatic": True}},
}


def on_mirrored_hills(axis, first, unit, seed):
    terrain = dl.generate_map("hills", 35 + seed % 2, 21, seed=seed, mirror="x", density=0)
    heights, width = terrain.heights, terrain.width
    starts = {"blue": [0, 4, 4, 12], "red": [width - 4, 4, 4, 12]}
    goals = {"blue": [width - 3, 10], "red": [2, 10]}
    if axis == "y":
        heights, goals = heights.T, {team: goal[::-1] for team, goal in goals.items()}
        starts = {team: [top, left, down, across] for team, (left, top, across, down) in starts.items()}
    order = sorted(starts, key=lambda team: team != first)
    teams = {team: [squad(unit, starts[team], 6, "assault", goal=goals[team])] for team in order}
    return scenario(field(*heights.shape[::-1]), heights=heights, units={"grenadier": GRENADIER}, **teams)


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("first", ["blue", "red"])
@pytest.mark.parametrize("unit", ["rifleman", "grenadier"])
def test_no_side_is_favoured_on_mirrored_hills(axis, first, unit):
    fights = [on_mirrored_hills(axis, first, unit, seed) for seed in range(8)]
    first_seed = 10**6 * (1 + (axis == "x") + 2 * (first == "red"))
    battles = 2 * BATTLES  # they are shared between eight maps
    wins = collections.Counter(
        dl.Simulation(fights[seed % len(fights)], first_seed + seed).run().winner for seed in range(battles)
    )
    assert wins[None] < battles / 10
    assert abs(wins["blue"] - wins["red"]) < 3.5 * math.sqrt(battles), wins
