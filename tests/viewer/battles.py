"""The battles that the viewer's tests watch. They are their own, as the bundled ones may be rebalanced."""

import defilade as dl
from defilade.replay import Recorder

YARD = '''
max_ticks = 5000
scripts = ["yard.py"]

[map]
rows = """
........................
........................
...........#............
...........#......o.....
...........#......o.....
........................
..~~....................
..~~..........,,........
..............,,........
........................
........................
........................
"""

[units.rifleman]
health = 400
sight = 9
weapon = { range = 6, damage = 20, accuracy = 0.7, cooldown = 4 }
components = { Rations = { days = 3 } }

[teams.blue]
squads = [{ unit = "rifleman", count = 3, area = [1, 1, 2, 3], behaviour = "march", goal = [16, 4] }]

[teams.red]
squads = [{ unit = "rifleman", count = 2, area = [20, 3, 2, 2], behaviour = "hold" }]
'''
SCRIPT = """
from dataclasses import dataclass

import numpy as np

import defilade as dl


@dl.component
@dataclass
class Rations:
    days: int


@dl.team_layer
def eastward(team):
    return np.tile(np.arange(24.0), (12, 1))


@dl.behaviour
def march(unit):
    yield dl.wait(10)
    yield dl.move(unit.goal)
    yield dl.hunt()
"""
FAULTY_SCRIPT = SCRIPT.replace("yield dl.move(unit.goal)", "raise ValueError('lost the <b>map</b>')")


def write_yard(folder, script=SCRIPT):
    (folder / "yard.py").write_text(script)
    (folder / "yard.toml").write_text(YARD)
    return folder / "yard.toml"


def recorded(scenario, ticks=None):
    recorder = Recorder(dl.Simulation(scenario))
    while recorder.sim.result is None and recorder.sim.tick != ticks:
        recorder.step()
    return recorder


def crowd(teams, name="team"):
    """Many teams of one unit each, of many types."""
    text = f"max_ticks = 60\n[map]\nrows = '''\n{('.' * 24 + chr(10)) * 24}'''\n"
    for number in range(teams):
        area = [3 * (number % 8) + 1, 3 * (number // 8) + 1, 1, 1]
        text += f'[units."{name} type {number}"]\nweapon = {{ range = 4 }}\n[teams."{name}{number}"]\n'
        text += f'squads = [{{ unit = "{name} type {number}", count = 1, area = {area}, behaviour = "stand" }}]\n'
    return dl.parse_scenario(text)


FARM = '''
max_ticks = 400
rules.elimination = false
tiles.hedge = { symbol = "H", cost = 3, blocks_sight = true }
tiles.road = { symbol = "=", cost = 0.5, colour = "#6b5a41" }
tiles.fence = { symbol = "x", cost = inf }
tiles.rubble = { symbol = "r", cost = 2, cover = 0.3 }
tiles.brick = { symbol = "B", like = "wall", colour = "#a0503c" }

[map]
rows = """
........................
..........HHH...........
..........HHH...BBBBB...
................B...B...
................+...B...
========........BBBBB...
........................
....rr..........#.......
....rr..........#.......
..........oo....#.......
~~~.....................
~~~....xxxx.............
"""

[units.soldier]
opens = ["door"]
health = 300
sight = 7
weapon = { range = 5, ammo = 6, accuracy = 1 }
weapons.smoke = { range = 8, smoke = 40, accuracy = 1 }
weapons.grenade = { range = 8, fuse = 6, accuracy = 1 }
weapons.kit = { range = 3, heal = 30 }

[units.guard]
fov = 90
sight = 8
hearing = 2
health = 300
weapon = { range = 5, ammo = 4 }

[units.mortar]
weapon = { range = 30, indirect = true, splash = 1, accuracy = 1, automatic = false }

[units.farmer]

[teams.blue]
allies = ["scouts"]
squads = [{ unit = "soldier", area = [4, 4, 1, 1] }, { unit = "mortar", area = [0, 0, 1, 1] }]

[teams.red]
squads = [{ unit = "guard", area = [19, 8, 1, 1], facing = "west" }]

[teams.farmers]
neutral = true
squads = [{ unit = "farmer", area = [5, 2, 1, 1] }, { unit = "farmer", area = [23, 0, 1, 1] }]

[teams.scouts]
squads = [{ unit = "soldier", area = [3, 9, 1, 1] }]
'''


def farm(overrides=None):
    """A recording that has yet to begin, with most kinds of tile, sense, side and weapon. All units stand."""
    return Recorder(dl.Simulation(dl.parse_scenario(FARM, overrides=overrides)))


def run(recorder, ticks):
    for _ in range(ticks):
        recorder.step()
    return recorder.replay
