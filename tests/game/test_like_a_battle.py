"""In the same situation, Tactics and a battle's unit choose the same cell and the same path.

Each battle is stopped in the middle of every tick, and Tactics is told what a game would tell it.
"""

import collections
import random

import numpy as np
import pytest

import defilade as dl
from battles import battle, squad
from benchmarks.random_battles import random_battle
from defilade.battle.runner import Runner
from defilade.ecs.schedule import CLOSING, PHASES
from defilade.game import Troops
from defilade.systems.routes import PATIENCE
from defilade.tactics.layers import BUILT_IN_LAYERS

QUERIES = [
    dl.FIRING_POSITION,
    dl.Query(dl.reachable(3), name="all tied"),
    dl.Query(dl.reachable(5), dl.firepower(), -dl.incoming_fire(4), -dl.drawn_fire(4), dl.spacing(), dl.openness()),
    dl.Query(dl.ring(dl.TARGET, 2, 7), dl.flank_angle().rising(0, 180), dl.target_in_cover(), -0.02 * dl.walk_cost()),
    dl.Query(dl.reachable(6), dl.dead_ground().required(), dl.head_start(), otherwise=dl.Query(dl.reachable(2))),
    dl.Query(dl.reachable(7), 9 * dl.layer("lost"), -dl.layer("exposure"), dl.layer("front"), -dl.layer("danger")),
    dl.Query(dl.cover_spots(dl.SELF, 9), dl.advantage(), dl.layer("friendly", without_self=True), dl.elevation()),
    dl.Query(dl.reachable(4), dl.progress_to(dl.HOME), dl.health(), dl.sees_enemy(), dl.target_in_view()),
]
UNITS = {
    "rifleman": {"speed": 0.6, "health": 1e4, "weapon": {}},
    "sentry": {"speed": 0.5, "health": 1e4, "fov": 100, "sight": 15, "weapon": {"range": 11, "falloff": 0.5}},
    "hover": {"speed": 1, "health": 1e4, "sight": 7, "costs": {"water": 0.5, "slow": 1}, "opens": ["door"]},
}


def troops(units):
    return Troops(
        {unit.name: unit.position for unit in units},
        types=[unit.type_name for unit in units],
        health=[unit.health for unit in units],
        facing=[unit.heading for unit in units],
    )


class Mirror:
    """Blue's side of a battle, as a game's."""

    def __init__(self, sim, fog):
        spec, self.sim, self.runner = sim.scenario.spec, sim, Runner(sim.battle)
        rules = {key: getattr(spec.rules, key) for key in ("memory", "neighbours", "eye")}
        weight = spec.teams["blue"].heat_weight
        self.tactics = dl.Tactics(sim.terrain.copy(), spec.units, fog=fog, heat_weight=weight, seed=sim.seed, **rules)
        self.compared = collections.Counter()
        self.tell()

    def tell(self):
        sim, tactics, friends = self.sim, self.tactics, self.sim.team("blue").units
        tactics.terrain.assign(sim.terrain.tiles)
        enemies = sim.team("red").units
        for gone in tactics.enemies.keys() - {unit.name for unit in enemies}:
            tactics.forget(gone)
        tactics.update(troops(friends), troops(enemies))
        for unit in friends:
            tactics.release(unit.name)
        for unit in friends:
            if (cell := int(sim.battle.state.claim["cell"][unit.slot])) >= 0:
                self.compared["refused claims"] += not tactics.claim(unit.name, divmod(cell, sim.terrain.width)[::-1])

    def step(self, rng):
        self.runner.run_to(PHASES.index("influence"))
        refused = self.compared["refused claims"]
        self.tell()
        # A battle's unit may keep a claim on a cell that an enemy or a wall now fills. That is another situation.
        if refused == self.compared["refused claims"] and self.sim.team("blue").units:
            self.compare_choices(rng.choice(self.sim.team("blue").units), rng.choice(QUERIES))
        name = rng.choice(list(BUILT_IN_LAYERS))
        if not self.sim.battle.state.is_behind(0):  # a side may expect a change that waits for a unit to move off
            np.testing.assert_allclose(self.tactics.layer(name), self.sim.team("blue").layer(name), err_msg=name)
        self.runner.run_to(PHASES.index("decisions"))
        route = self.sim.battle.state.route
        needy = [
            unit for unit in self.sim.team("blue").units if route["index"][unit.slot] >= route["length"][unit.slot]
        ]
        self.runner.run_to(PHASES.index("navigation"))
        for unit in needy:
            self.compare_paths(unit)
        self.runner.run_to(CLOSING)

    def compare_choices(self, unit, query):
        tactics = self.tactics
        assert tactics.enemies == {e.name: (e.position, e.facing, e.health, e.age) for e in unit.team.enemies}
        assert tactics.nearest_enemy(unit.name) == getattr(unit.nearest_enemy, "name", None)
        if not self.sim.battle.state.claim["is_chosen"][unit.slot]:
            tactics.release(unit.name)  # it only holds that cell, so the margin does not favour it
        cell = unit.best(query)
        assert tactics.best(query, unit.name) == cell
        assert tactics.explain(query, unit.name) == unit.explain(query)
        self.compared["cells"] += cell is not None
        self.compared["memories"] += any(enemy.age for enemy in tactics.enemies.values())

    def compare_paths(self, unit):
        state = self.sim.battle.state
        route, movement = state.route[unit.slot], state.movement[unit.slot]
        is_blocked = movement["waited"] >= PATIENCE * movement["step_ticks"]
        if route["planned_at"] == state.tick and route["length"] and not is_blocked:
            steps = state.steps["cell"][unit.slot * state.route_room :][: route["length"]]
            path = self.tactics.path(unit.name, divmod(int(route["destination"]), self.sim.terrain.width)[::-1])
            assert (path.cells @ (1, self.sim.terrain.width))[: state.route_room].tolist() == steps.tolist()
            self.compared["paths"] += 1


@pytest.mark.parametrize("number", range(8))
def test_in_a_firefight_with_every_enemy_known(number):
    sim, rng = random_battle(number), random.Random(number)
    mirror = Mirror(sim, fog=False)
    while sim.tick < 150 and sim.team("red").units and sim.team("blue").units:
        sim.reveal(sim.team("red"), to="blue")
        mirror.step(rng)
    assert mirror.compared["cells"] > 10 and mirror.compared["paths"]


@pytest.mark.parametrize("seed", range(8))
def test_in_fog_with_hazards_and_changing_ground(seed):
    """Nobody fires, as a shot gives its shooter away."""
    rng, ground = random.Random(seed), dl.generate_map(["town", "hills"][seed % 2], 70, 22, seed=seed)
    teams = {team: [squad(unit, (left, 0, 35, 22), 2) for unit in UNITS] for team, left in (("blue", 10), ("red", 25))}
    teams["red"][-1]["unit"] = "glider"  # the game would be told of a door that a hover opened out of sight
    rules = {"memory": 25, "neighbours": 4 if seed % 3 == 0 else 8, "eye": rng.choice([0.2, 1])}

    def anywhere():
        return rng.randrange(68), rng.randrange(20)

    # A game's terrain is all known, as a scenario's own changes are.
    tiles = ["open", "wall", "cover", "slow", "water", "door"]
    changes = [{"tick": tick, "area": [*anywhere(), 2, 2], "to": rng.choice(tiles)} for tick in range(5, 150, 10)]
    sim = battle(
        str(ground),
        units=UNITS | {"glider": UNITS["hover"] | {"opens": []}},
        heights=ground.heights,
        heat_weight=rng.choice([1, 4]),
        rules=rules,
        changes=changes,
        seed=seed,
        **teams,
    )
    sim.battle.state.weapon["ready_at"] = 10**6
    mirror, hazards = Mirror(sim, fog=True), []
    for _ in range(150):
        unit, chance = rng.choice(sim.battle.units), rng.random()
        sim.order(unit, dl.move(anywhere()) if chance < 0.7 else dl.take(QUERIES[2]))
        if (chance := rng.random()) < 0.06:
            at, keys = anywhere(), rng.choice([{"damage": 1, "ends": 30}, {"weapon": {"damage": 1}}, {"radius": 9}])
            hazards.append(sim.add_threat(at, **keys))
            mirror.tactics.set_hazard(hazards[-1], at, **keys)
        elif chance < 0.08 and hazards:
            sim.remove_threat(hazard := hazards.pop(rng.randrange(len(hazards))))
            mirror.tactics.remove_hazard(hazard)
        mirror.step(rng)
    assert min(mirror.compared[what] for what in ("cells", "paths", "memories")) > 10
