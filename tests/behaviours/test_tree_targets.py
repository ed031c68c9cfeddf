"""A tree cannot hold one particular unit as its target, and says so. An order outside a tree keeps its target."""

import pytest

import defilade as dl
from defilade import tree

SCENARIO = """
map.rows = '''
............
............
............
'''
units.rifleman = { weapon = { range = 11, accuracy = 1 } }
units.dummy = { speed = 0 }
teams.blue.squads = [{ unit = "rifleman", area = [0, 1, 1, 1] }]
teams.red.squads = [{ unit = "dummy", area = [4, 0, 1, 1] }, { unit = "dummy", area = [9, 2, 1, 1] }]
"""
AIMED = {
    "attack": dl.attack,
    "take": lambda whom: dl.take(dl.FIRING_POSITION, target=whom),
    "use": lambda whom: dl.use("main", at=whom),
    "face": dl.face,
}
HOLDERS = [
    tree.sequence,
    tree.fallback,
    tree.attempt,
    tree.repeat,
    tree.priority,
    tree.take_turns,
    lambda order: tree.named("it", order),
    lambda order: tree.when(dl.sees_enemy(), order),
    lambda order: tree.branch(dl.sees_enemy(), dl.wait(), order),
    lambda order: tree.utility((1, order)),
]


@pytest.fixture
def sim():
    sim = dl.Simulation(dl.parse_scenario(SCENARIO))
    sim.order("blue", dl.wait(fire=False))
    sim.step()
    return sim


@pytest.mark.parametrize("order", AIMED)
def test_every_node_refuses_an_order_that_names_a_unit(sim, order):
    for holder in HOLDERS:
        holder(AIMED[order](dl.TARGET))
        for whom in (sim.unit("blue-1").enemies[-1], sim.unit("red-2"), sim.unit("blue-1")):
            with pytest.raises(dl.DefiladeError, match="its orders take TARGET"):
                holder(AIMED[order](whom))


def attack_the_furthest(unit):
    yield dl.attack(unit.enemies[-1])


@pytest.mark.parametrize(
    "give",
    [
        lambda sim: sim.order("blue", dl.attack(sim.unit("blue-1").enemies[-1])),
        lambda sim: sim.assign("blue", attack_the_furthest),
        lambda sim: sim.assign("blue", lambda unit: dl.priority(unit, attack_the_furthest)),
    ],
    ids=["command", "generator", "priority of generators"],
)
def test_outside_a_tree_the_named_enemy_is_shot_and_not_the_nearest(sim, give):
    give(sim)
    shot = []
    sim.run(lambda sim: shot.extend(event.target for event in sim.events if event.kind == "shot"), ticks=12)
    assert set(shot) == {"red-2"}
