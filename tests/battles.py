"""Small battles, written in Python."""

import textwrap

import numpy as np

import defilade as dl
import defilade_scenarios
from defilade.maps import parse_rows
from defilade.scenario.schema import add_links, spec_from, tileset_of

UNITS = {
    "rifleman": {"weapon": {}},
    "walker": {},
    "runner": {"speed": 1},
    "post": {"speed": 0, "health": 1e6, "weapon": {"damage": 0}, "heat": {"strength": 3, "radius": 8}},
}


def field(width, height):
    return ("." * width + "\n") * height


def squad(unit, at, count=1, behaviour="stand", **keys):
    return {"unit": unit, "area": [*at, 1, 1][:4], "count": count, "behaviour": behaviour, **keys}


def scenario(rows, script="", units=None, heat_weight=4, heights=None, using=(), **keys):
    """Keys that are named for a colour are teams: a list of squads, or a table of a team's keys."""
    teams = {}
    for name in [name for name in keys if name in ("blue", "red", "green", "white")]:
        team = keys.pop(name)
        teams[name] = {"heat_weight": heat_weight} | (team if isinstance(team, dict) else {"squads": team})
    spec = spec_from({"map": {"rows": rows}, "units": UNITS | (units or {}), "teams": teams, **keys})
    sources = {"test_script.py": "import defilade as dl\n" + textwrap.dedent(script)} if script else {}
    tiles = parse_rows(rows, tileset=tileset_of(spec))
    terrain = dl.Terrain.from_tiles(tiles.tiles, heights=heights, tileset=tiles.tileset)
    add_links(spec, terrain)
    return dl.Scenario(spec, terrain, {}, sources, using=using)


def battle(*args, seed=0, **keys):
    return dl.Simulation(scenario(*args, **keys), seed)


def bundled(name, overrides=None):
    return dl.load_scenario(defilade_scenarios.find(name), overrides)


def advance(sim, ticks):
    for _ in range(ticks):
        sim.step()
    return sim


def trail(sim, unit, ticks):
    """The cells that a unit stands in, without repeats."""
    cells = [sim.unit(unit).position]
    for _ in range(ticks):
        sim.step()
        if sim.unit(unit).position != cells[-1]:
            cells.append(sim.unit(unit).position)
    return cells


def cells_of(unit):
    (x, y), side = unit.position, range(unit.type.size)
    return [(x + across, y + down) for down in side for across in side]


def one_to_a_cell(sim):
    cells = [(unit, cell) for unit in sim.battle.units for cell in cells_of(unit)]
    assert len({cell for _, cell in cells}) == len(cells)
    for unit, (x, y) in cells:
        assert np.isfinite(unit.type.standing_costs(sim.terrain.tileset)[sim.terrain.tiles[y, x]])
