"""No tick of a new process waits for code, and a battle that begins as a copy of another's start is the same."""

import subprocess
import sys

import pytest

import defilade as dl
import defilade_scenarios
from battles import bundled

PROGRAM = """
import sys, defilade as dl, defilade_scenarios
from numba.core import event

name, commander = sys.argv[1:]
overrides = {"teams.blue.commander": commander} if commander else {}
sim = dl.Simulation(dl.load_scenario(defilade_scenarios.find(name), overrides))
unit, order, modules = sim.battle.units[0], dl.wait(3), set(sys.modules)
with event.install_recorder("numba:compiler_lock") as loads:
    sim.run(ticks=5)
    if name == "kite":  # which has no use for any of these by itself
        sim.spawn(unit.type_name, team="blue", at=unit.position)
        sim.set_tile((0, 0), "wall")
        sim.add_threat(unit.position, damage=1, fuse=3)
        sim.hurt(unit, 1)
        sim.modify(unit, speed=1, ticks=5)
        sim.order(unit, order)
        sim.fork(known_to="blue").run(ticks=5)
    sim.run()
print(len(loads.buffer), sorted(set(sys.modules) - modules))
"""


@pytest.fixture(scope="module")
def compiled():
    dl.compile_kernels()


@pytest.mark.parametrize(
    "arguments",
    [(name, "") for name in ("ambush", "breach", "infiltrate", "kite", "minefield", "ridge", "two_floors", "waves")]
    + [("flank", "look_ahead"), ("capture", "objectives")], ids="-".join,
)  # fmt: skip
def test_nothing_is_compiled_loaded_or_imported_once_a_battle_is_made(arguments, compiled):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True)
    assert done.stdout.strip() == "0 []", done.stderr


@pytest.mark.parametrize("name", sorted(set(defilade_scenarios.names()) - {"big_battle"}))
def test_a_later_battle_of_a_scenario_is_the_same_as_its_first(name):
    scenario = bundled(name)
    other = dl.Simulation(scenario, 1)
    other.run(ticks=150)
    later, first = dl.Simulation(scenario, 2), dl.Simulation(bundled(name), 2)
    other.reset(2)
    for ticks in (0, 120):
        for sim in (later, first, other):
            sim.run(ticks=ticks)
        assert later.state_hash() == first.state_hash() == other.state_hash()
