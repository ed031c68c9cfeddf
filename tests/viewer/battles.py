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
