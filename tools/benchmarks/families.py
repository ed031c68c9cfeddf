"""For each stock tactic, a generated family of battles of the kind that it is meant for.

Each function gives the keys of a scenario in which blue's behaviour is left open, and blue comes from the left.
Every other battle is turned round.
"""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

import defilade as dl
from defilade.scenario.load import from_data
from defilade_tools.tournament.second_assault import second_assault

Keys = dict[str, Any]
_WIDTH, _HEIGHT = 52, 34


def _rifleman(rng: random.Random) -> Keys:
    reach = rng.choice([7, 8, 9])
    weapon = {"range": reach, "damage": rng.choice([15, 20]), "accuracy": 0.6, "cooldown": rng.choice([4, 5, 6])}
    return {"speed": rng.choice([0.22, 0.25, 0.3]), "sight": reach + 4, "weapon": weapon}


def _ground(rng: random.Random, kinds: list[str], **keys: Any) -> tuple[Keys, dl.Terrain]:
    generate = {"kind": rng.choice(kinds), "width": _WIDTH, "height": _HEIGHT, "seed": rng.randrange(2**31), **keys}
    return generate, dl.generate_map(**generate)


def _open_cell_near(terrain: dl.Terrain, x: float, y: float) -> list[int]:
    rows, columns = np.nonzero(terrain.walkable)
    nearest = np.argmin((columns - x) ** 2 + (rows - y) ** 2)
    return [int(columns[nearest]), int(rows[nearest])]


def _squad(terrain: dl.Terrain, unit: str, count: int, middle: list[int], **keys: Any) -> Keys:
    for radius in range(1, _WIDTH):
        left, top = max(middle[0] - radius, 0), max(middle[1] - radius, 0)
        box = terrain.walkable[top : middle[1] + radius + 1, left : middle[0] + radius + 1]
        if box.sum() >= 3 * count:
            break
    return {"unit": unit, "count": count, "area": [left, top, *box.shape[::-1]], **keys}


def _battle(generate: Keys, units: Keys, blue: Keys, red: list[Keys], **keys: Any) -> Keys:
    teams = {"blue": {"squads": [blue]}, "red": {"squads": red}}
    return {"max_ticks": 3000, "map": {"generate": generate}, "units": units, "teams": teams, **keys}


def chased(rng: random.Random) -> Keys:
    """Frail archers against as many brutes, who would win any brawl and are nearly as fast."""
    generate, terrain = _ground(rng, ["scatter", "hills", "town"])
    speed = rng.uniform(0.3, 0.38)
    archer = {
        "health": 60,
        "speed": speed,
        "weapon": {"range": rng.choice([6, 7, 8]), "damage": 8, "cooldown": 6},
    }
    brute = {
        "health": rng.choice([160, 200, 240]),
        "speed": speed * rng.uniform(0.85, 0.95),
        "weapon": {"range": 1.5, "damage": 25, "accuracy": 0.8},
    }
    count, left, right = rng.randint(4, 8), _open_cell_near(terrain, 8, 17), _open_cell_near(terrain, 44, 17)
    red = _squad(terrain, "brute", count, right, behaviour="rush", goal=left)
    return _battle(
        generate, {"archer": archer, "brute": brute}, _squad(terrain, "archer", count, left, goal=right), [red]
    )


def outnumbered(rng: random.Random) -> Keys:
    """A post behind sandbags, which `second_assault` comes at with a third as many again."""
    generate, terrain = _ground(rng, ["scatter", "hills", "town"])
    count, post, start = (
        rng.randint(5, 9),
        _open_cell_near(terrain, 12, rng.uniform(10, 24)),
        _open_cell_near(terrain, 47, 17),
    )
    (x, y), reach = post, rng.choice([2, 3])
    bags = [[x + reach, y - 3, 1, 3], [x + reach, y + 1, 1, 3], [x - 1, y - 4, 3, 1], [x - 1, y + 4, 3, 1]]
    red = _squad(terrain, "rifleman", math.ceil(4 * count / 3), start, behaviour="second_assault", goal=post)
    blue = _squad(terrain, "rifleman", count, post, goal=post)
    return _battle(
        generate,
        {"rifleman": _rifleman(rng)},
        blue,
        [red],
        changes=[{"tick": 0, "area": area, "to": "cover"} for area in bags],
    )


def dug_in(rng: random.Random) -> Keys:
    """A line that stands behind a low wall, and an attacker with a few more."""
    generate, terrain = _ground(rng, ["scatter", "hills"], density=0.03)
    count, x = rng.randint(6, 10), rng.randint(34, 40)
    top = rng.randint(10, 24) - count // 2
    changes = [
        {"tick": 0, "area": [x, top, 2, count], "to": "open"},
        {"tick": 0, "area": [x - 1, top - 1, 1, count + 2], "to": "cover"},
    ]
    cells = [[x, y, 1, 1] for y in range(top, top + count) if terrain.walkable[y, x]]
    red = [{"unit": "rifleman", "area": cell} for cell in cells]
    goal, start = _open_cell_near(terrain, x + 2, top + count / 2), _open_cell_near(terrain, 5, top + count / 2)
    blue = _squad(terrain, "rifleman", len(red) + rng.randint(0, 1), start, goal=goal)
    return _battle(generate, {"rifleman": _rifleman(rng)}, blue, red, changes=changes)


def walled_in(rng: random.Random) -> Keys:
    """A house with three doors, whose garrison is nearly as large as the attack."""
    cells, (width, height) = np.full((28, 44), "."), (rng.randint(9, 14), rng.randint(8, 13))
    x, y, count = rng.randint(22, 26), rng.randint(6, 9), rng.randint(8, 14)
    cells[y : y + height, x : x + width], cells[y + 1 : y + height - 1, x + 1 : x + width - 1] = "#", "."
    cells[y + rng.randint(2, height - 3), x] = "."
    for row in (y, y + height - 1):
        cells[row, x + rng.randint(2, width - 3)] = "."
    blue = {"unit": "rifleman", "count": count, "area": [1, 10, 4, 8], "goal": [x + width // 2, y + height // 2]}
    blue["behaviour"] = "assault"
    red = {"unit": "rifleman", "count": round(0.9 * count), "area": [x + 2, y + 1, width - 3, height - 2]}
    red |= {"behaviour": rng.choice(["stand", "hold", "guard"]), "targeting": "deadliest"}
    return _battle({}, {"rifleman": _rifleman(rng)}, blue, [red]) | {"map": {"rows": "\n".join(map("".join, cells))}}


def fields(rng: random.Random) -> Keys:
    """Equal squads that cross open fields, which long, low walls with gaps in them divide."""
    generate, terrain = _ground(rng, ["scatter"], density=0)
    count, left, right = rng.randint(6, 10), [4, rng.randint(12, 22)], [47, rng.randint(12, 22)]
    changes, x = [], rng.randint(9, 13)
    while x < _WIDTH - 9:
        y = rng.randrange(3)
        while y < _HEIGHT - 4:
            length = min(rng.randint(7, 12), _HEIGHT - y)
            changes.append({"tick": 0, "area": [x, y, 1, length], "to": "cover"})
            y += length + rng.randint(2, 3)
        x += rng.randint(11, 15)
    if rng.random() < 0.5:  # the walls are not the same from both ends
        left, right = right, left
    blue = _squad(terrain, "rifleman", count, left, goal=right)
    red = _squad(terrain, "rifleman", count, right, behaviour="second_assault", goal=left)
    return _battle(generate, {"rifleman": _rifleman(rng)}, blue, [red], changes=changes)


FAMILIES: dict[str, Callable[[random.Random], Keys]] = {
    "kite": chased,
    "hold": outnumbered,
    "flank": dug_in,
    "overwatch": fields,
}


def battle_of(tactic: str, number: int, behaviour: str) -> dl.Scenario:
    """Numbers from two million up are for tuning."""
    keys = FAMILIES[tactic](random.Random(number // 2))
    keys["teams"]["blue"]["squads"][0]["behaviour"] = behaviour
    if number % 2:
        terrain = dl.generate_map(**keys["map"]["generate"])
        heights = None if terrain.heights is None else terrain.heights[:, ::-1].tolist()
        keys["map"] = {"rows": "\n".join(row[::-1] for row in str(terrain).splitlines()), "heights": heights}
        for entry in (*keys.get("changes", ()), *(each for team in keys["teams"].values() for each in team["squads"])):
            left, top, width, height = entry["area"]
            entry["area"] = [_WIDTH - left - width, top, width, height]
            if "goal" in entry:
                entry["goal"] = [_WIDTH - 1 - entry["goal"][0], entry["goal"][1]]
    return from_data(keys, None, [second_assault])
