"""The hash depends on what the battle is, and not on how it was run."""

import random

import pytest

import defilade as dl
import defilade_scenarios
from battles import advance, battle, field, squad


@dl.commander(every=20)
def rover(hq):
    behaviour, params = ("guard", {"radius": 2 + hq.tick // 20}) if hq.tick % 80 > 20 else ("overwatch", {})
    hq.assign(hq.team, behaviour, params=params, goal=(40, 20))


@dl.commander(every=20)
def widener(hq):
    hq.assign(hq.team, "guard", params={"radius": 2 + hq.tick // 20})


def roving(commander=rover):
    overrides = {"teams.blue.commander": commander.__name__, "max_ticks": 390}
    return dl.Simulation(dl.load_scenario(defilade_scenarios.find("flank"), overrides, using=[commander]))


@pytest.mark.parametrize("commander", [rover, widener])
def test_running_and_stepping_end_alike_and_can_be_restored(commander):
    stepped = roving(commander)
    assert roving(commander).run() == stepped.run(lambda sim: None)
    stepped.restore(100)
    assert stepped.state_hash() == advance(roving(commander), 100).state_hash()


@pytest.mark.parametrize("seed", range(3))
def test_tidying_the_tables_never_shows(seed):
    plain, tidied, dice = roving(), roving(), random.Random(seed)
    while plain.result is None:
        ticks = dice.randint(1, 30)
        plain.run(ticks=ticks), tidied.run(ticks=ticks)
        tidied.battle.roster.registry.tidy()
        assert plain.state_hash() == tidied.state_hash()


def hash_with(*trees):
    sim = battle(field(9, 3), blue=[squad("walker", (0, 0))])
    for tree in trees:
        sim.assign("blue", tree)
    return sim.state_hash()


def test_a_tree_counts_by_what_it_says():
    def hold(radius, weight=1):
        return dl.tree.sequence(dl.hold(dl.Query(dl.reachable(radius), weight * dl.openness())))

    assert hash_with(hold(3)) == hash_with(hold(4), hold(3.0, 1.0))
    assert len({hash_with(hold(3)), hash_with(hold(4)), hash_with(hold(3, 2))}) == 3
