"""Hunts through aisles, rooms and mazes."""

import random
from pathlib import Path

import numpy as np

import defilade as dl

MOST_TICKS = 20_000
_MAZE_ROOMS = 12  # along each side


def maze(seed: int) -> str:
    """Corridors two cells wide, with one way between any two places."""
    rng, is_open = random.Random(seed), np.zeros((3 * _MAZE_ROOMS - 1,) * 2, np.bool_)
    trail, seen = [(0, 0)], {(0, 0)}
    while trail:
        x, y = trail[-1]
        beside = ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1))
        if ways := [room for room in beside if room not in seen and 0 <= min(room) <= max(room) < _MAZE_ROOMS]:
            next_x, next_y = room = rng.choice(ways)
            is_open[3 * min(y, next_y) : 3 * max(y, next_y) + 2, 3 * min(x, next_x) : 3 * max(x, next_x) + 2] = True
            trail.append(room)
            seen.add(room)
        else:
            trail.pop()
    return "\n".join("".join("." if cell else "#" for cell in row) for row in is_open)


def hunting_ticks(file: Path | None, hunters: int, prey: str, battles: int) -> list[int]:
    """Until hunters have killed one harmless enemy, whose behaviour is `prey`. With no file, the map is a maze."""
    source = f"map.file = '{file}'" if file else f'map.rows = """\n{maze(0)}"""'
    walkable = dl.load_map(file).walkable if file else np.array([[c == "." for c in row] for row in maze(0).split()])
    height, width = walkable.shape
    scenario = dl.parse_scenario(f"""
max_ticks = {MOST_TICKS}
{source}
units.rifleman.weapon = {{}}
units.prey = {{ health = 20, weapon = {{ damage = 0 }} }}
teams.blue.squads = [{{ unit = "rifleman", count = {hunters}, area = [0, 0, 8, 8], behaviour = "assault" }}]
teams.red.squads = [{{ unit = "prey", area = [0, 0, {width}, {height}], behaviour = "{prey}" }}]
""")
    return [dl.Simulation(scenario, seed).run().ticks for seed in range(battles)]
