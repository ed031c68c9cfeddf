"""What happens in a battle, whatever the layout of its bytes. Only a change of rules may change these.

To pin them again, in the commit that changes the rules, run this file.
"""

import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from defilade.rl import ArrayEnv

PINS = Path(__file__).with_name("traces.json")
DEPOT = Path(__file__).parents[1] / "replay/saves/depot.toml"
STOCK = ("assault", "rush", "kite", "flank", "overwatch", "hold", "guard", "retreat", "march", "patrol", "move")


class Trace:
    def __init__(self):
        self._hasher = hashlib.sha256()

    def note(self, sim):
        teams = [(sim.team(name).events, sim.positions(name).tolist()) for name in sim.scenario.spec.teams]
        self._hasher.update(repr((sim.events, teams)).encode())

    def __str__(self):
        return self._hasher.hexdigest()[:24]


def fought(file, overrides=None, seed=1, ticks=900):
    trace = Trace()
    dl.Simulation(dl.load_scenario(file, overrides), seed).run(trace.note, ticks=ticks)
    return str(trace)


def steered(actions):
    env, dice, trace = (
        ArrayEnv(dl.load_scenario(DEPOT), teams=["blue"], actions=actions),
        np.random.default_rng(0),
        Trace(),
    )
    for seed in range(2):
        now = env.reset(seed=seed)
        while env.sim.result is None and env.sim.tick < 250:
            now = env.step([dice.choice(np.flatnonzero(mask)) for mask in now.masks])
            trace.note(env.sim)
    return str(trace)


def _both_on(behaviour):
    keys = {"behaviour": behaviour, "params": {}}
    squads = {"teams.blue.squads.0": [30, 4], "teams.red.squads.0": [3, 5]}
    return {f"{squad}.{key}": value for squad, goal in squads.items() for key, value in (keys | {"goal": goal}).items()}


BATTLES = {
    **{
        f"{name} {seed}": partial(
            fought, defilade_scenarios.find(name), None, seed, 150 if name == "big_battle" else 900
        )
        for name in defilade_scenarios.names()
        for seed in (1, 2)
    },
    **{f"depot on {name}": partial(fought, DEPOT, _both_on(name)) for name in STOCK},
    "look_ahead": partial(fought, defilade_scenarios.find("flank"), {"teams.blue.commander": "look_ahead"}),
    "objectives": partial(fought, defilade_scenarios.find("capture"), {"teams.blue.commander": "objectives"}),
    **{f"agents with {actions}": partial(steered, actions) for actions in ("steps", "targets", "orders")},
}


@pytest.mark.parametrize("name", BATTLES)
def test_a_battle_has_its_pinned_events(name):
    assert BATTLES[name]() == json.loads(PINS.read_text())[name]


if __name__ == "__main__":
    PINS.write_text(json.dumps({name: fight() for name, fight in BATTLES.items()}, indent=1) + "\n")
