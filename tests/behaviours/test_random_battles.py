"""Any mix of stock behaviours, on any map, keeps the engine's books straight. RANDOM_BATTLES sets how many."""

import os
import random

import numpy as np
import pytest

import defilade as dl
from battles import one_to_a_cell, scenario, squad
from defilade.grid.sight import unpack_bitmap


def random_scenario(rng):
    width, height = rng.choice([(8, 8), (24, 16), (70, 12)])
    terrain = dl.generate_map(rng.choice(["town", "caves", "scatter"]), width, height, seed=rng.randrange(999))
    cells = np.argwhere(terrain.walkable)[:, ::-1].tolist()

    def weapon():
        return {
            "range": rng.choice([1, 1.5, 6, 90]),
            "damage": rng.choice([0, 9]),
            "splash": rng.choice([0, 2]),
            "suppression": 0.1,
        }

    def random_squad():
        behaviour = rng.choice(dl.stock.__all__)
        goal = rng.choice(cells) if behaviour in ("march", "move", "overwatch") or rng.random() < 0.5 else None
        count = min(rng.choice([1, 4, 33]), max(len(cells) // 12, 1))
        return squad(rng.choice("abc"), (0, 0, width, height), count, behaviour, goal=goal)

    units = {
        name: {
            "speed": rng.choice([0, 0.3, 0.3, 1, 3.5]),
            "sight": rng.choice([0, 5, 12, 200]),
            "weapon": rng.choice([None, weapon(), weapon()]),
        }
        for name in "abc"
    }
    return scenario(
        str(terrain),
        units=units,
        heat_weight=rng.choice([0, 4, 10_000]),
        rules={"neighbours": rng.choice([4, 8]), "memory": rng.choice([0, 120]), "path_budget": rng.choice([None, 20])},
        threats=[
            {"at": rng.choice(cells), **rng.choice([{"damage": 1}, {"damage": 40, "fuse": 50}, {"weapon": weapon()}])}
        ],
        changes=[
            {
                "tick": rng.randrange(150),
                "area": [rng.randrange(width), 0, 1, height],
                "to": rng.choice(["wall", "open", "water", "slow"]),
            }
            for _ in range(rng.randrange(4))
        ],
        **{
            team: [random_squad() for _ in range(rng.randint(1, 3))]
            for team in ("blue", "red", "green")[: rng.randint(1, 3)]
        },
    )


def check_books(sim):
    one_to_a_cell(sim)
    state = sim.battle.state
    slots = np.flatnonzero(state.in_use("health")["alive"])
    assert sorted(state.occupant[state.occupant >= 0]) == slots.tolist()
    assert (state.occupant[state.position["cell"][slots]] == slots).all()
    anyone = unpack_bitmap(state.anyone.reshape(sim.terrain.height, -1), sim.terrain.width)
    assert (anyone.ravel() == (state.occupant >= 0)).all()
    claimants = slots[state.claim["cell"][slots] >= 0]
    claims = state.claims.reshape(state.team_count, -1)
    assert (claims[state.identity["team"][claimants], state.claim["cell"][claimants]] == claimants + 1).all()
    assert np.count_nonzero(claims) == len(claimants)
    assert state.heat.min() >= 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_BATTLES", "40"))))
def test_a_random_battle(seed):
    sim = dl.Simulation(random_scenario(random.Random(seed)), seed)
    for tick in range(200):
        sim.step()
        if tick % 10 == 0:
            check_books(sim)
        if tick == 100:
            twin = sim.fork()
        elif tick > 100:
            twin.step()
    assert twin.state_hash() == sim.state_hash()
