"""Small scenarios for sweeps."""

import csv
import json
import shlex

from typer.testing import CliRunner

from defilade_tools.cli import app

WEIGHTS = {"teams.blue.heat_weight": [0, 8]}
MAP = "............\n.....#......\n............\n............\n"
DUEL = """
max_ticks = 300
scripts = ["tactics.py"]
map.file = "field.txt"
units.rifleman.weapon = { range = 5, damage = 33.3, accuracy = 0.5, cooldown = 2 }
teams.blue.squads = [{ unit = "rifleman", count = 2, area = [0, 0, 2, 4], behaviour = "charge", goal = [10, 2] }]
teams.red.squads = [{ unit = "rifleman", count = 2, area = [10, 0, 2, 4], behaviour = "assault", goal = [1, 2] }]
"""
SCRIPT = """
import os, time
import defilade as dl

@dl.behaviour
def charge(unit):
    yield dl.advance(unit.goal)
    yield dl.hunt()
"""


def write_duel(folder, text=DUEL, each_battle="pass"):
    """`each_battle` is a statement that runs at tick 1, and can read `seed`."""
    hook = f"""
@dl.system("terrain")
def hook(battle):
    seed = battle.state.seed
    if battle.tick == 1:
        {each_battle}
"""
    folder.mkdir(exist_ok=True)
    for name, content in {"field.txt": MAP, "tactics.py": SCRIPT + hook, "duel.toml": text}.items():
        (folder / name).write_text(content, encoding="utf-8")
    return folder / "duel.toml"


def die_once(marker, seed):
    """A statement that kills the first worker to reach a seed."""
    return f"if seed == {seed} and not os.path.exists({str(marker)!r}): os.mkdir({str(marker)!r}); os._exit(9)"


def read_cells(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def rerun_hash(command):
    result = CliRunner().invoke(app, [*shlex.split(command)[1:], "--json"], catch_exceptions=False)
    return json.loads(result.stdout)["hash"]
