"""What every stock behaviour should do without being told."""

import math
import random
from pathlib import Path

import pytest

import defilade as dl
from battles import advance, battle, field, squad
from defilade.replay import load_replay, record, verify, why

CASES = Path(__file__).with_name("cases")
SEEDS = range(3)
ASSAULTS = ["assault", "focus_fire", "flank", "kite", "overwatch", "rush"]
MOBILE = [*ASSAULTS, "hold", "guard", "patrol", "search", "retreat", "move", "march"]
WALLED_OFF = ("." * 24 + "#.\n") * 11


def fought(name, overrides=None, seed=0):
    sim, events = dl.Simulation(dl.load_scenario(CASES / f"{name}.toml", overrides), seed), []
    sim.run(lambda sim: events.extend(sim.events))
    return sim, lambda kind: [event for event in events if event.kind == kind]


@pytest.mark.parametrize("behaviour", [*ASSAULTS, "hold", "guard", "patrol", "search"])
@pytest.mark.parametrize("name", ["guard_medic_idles", "unarmed_medic_idles"])
def test_medics_heal_armed_or_not(name, behaviour):
    keys = {"teams.blue.squads.1.behaviour": behaviour, "teams.blue.squads.1.goal": [3, 2]}
    assert fought(name, keys)[0].unit("blue-1").health == 100


def test_a_medic_passes_over_one_whom_it_cannot_reach():
    sim, _ = fought("medic_fixates")
    assert (sim.unit("blue-1").health, sim.unit("blue-2").health) == (100, 20)


def test_a_medic_treats_one_across_a_river_if_its_aid_reaches():
    assert fought("medic_fixates", {"units.medic.weapons.aid.range": 9})[0].unit("blue-2").health == 100


@pytest.mark.parametrize("seed", range(10))
def test_an_unarmed_medic_keeps_behind_the_line_and_heals(seed):
    sim, events = fought("unarmed_medic_charges", seed=seed)
    assert sim.unit("blue-1").alive
    assert events("heal")


@pytest.mark.parametrize("behaviour", [*ASSAULTS, "search"])
def test_a_unit_with_nothing_left_to_fire_keeps_away(behaviour):
    sim, _ = fought("spent_gun_closes", {"teams.blue.squads.behaviour": behaviour, "teams.blue.squads.goal": [19, 3]})
    assert (sim.figures()["blue"]["shots"], sim.unit("blue-1").health) == (2, 100)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_smoke_grenade_is_enough(seed):
    assert len(fought("smoke_volley", seed=seed)[1]("use")) == 1


def test_a_patrol_leaves_a_fire_and_keeps_to_the_rest_of_its_beat():
    sim, _ = fought("patrol_burns")
    assert sim.unit("blue-1").health > 95
    assert (10, 4) in {advance(sim, 1).unit("blue-1").position for _ in range(60)}


@pytest.mark.parametrize("behaviour", MOBILE)
@pytest.mark.parametrize("seed", SEEDS)
def test_units_step_clear_of_a_known_charge(behaviour, seed):
    rng = random.Random(seed)
    goal, unit = (rng.randrange(4, 12), rng.randrange(3, 8)), rng.choice(["rifleman", "walker"])
    blue = [squad(unit, (3, 3, 3, 3), 4, behaviour, goal=goal)]
    sim = advance(battle(WALLED_OFF, blue=blue, red=[squad("walker", (25, 5))], seed=seed), rng.choice([3, 20, 90]))
    sim.add_threat(sim.unit("blue-1").position, fuse=40, damage=150, radius=3)
    assert advance(sim, 45).figures()["blue"]["damage_taken"] == 0


def test_stand_stays_whatever_the_danger():
    sim, _ = fought("retreat_ignores_grenade", {"teams.blue.squads.behaviour": "stand"})
    assert not sim.unit("blue-1").alive


@pytest.mark.parametrize("behaviour", ["move", "march", "retreat", "assault"])
@pytest.mark.parametrize("threat", [{"fuse": 40}, {"ends": 120}])
def test_units_wait_for_a_danger_to_pass_and_then_go_on(behaviour, threat):
    threats = [{"at": [15, 2], "damage": 150, "radius": 3, "starts": 2, **threat}]
    sim, _ = fought("walks_into_blast", {"teams.blue.squads.behaviour": behaviour, "threats": threats})
    assert [unit.health for unit in sim.team("blue").units] == [100] * 4
    assert all(math.dist(unit.position, (27, 2)) < 8 for unit in sim.team("blue").units)


def test_a_lasting_hazard_in_the_only_way_is_crossed():
    sim, _ = fought("walks_into_blast", {"threats": [{"at": [15, 2], "damage": 0.5, "radius": 1}]})
    assert sim.result.reason == "done"
    assert all(unit.position[0] > 22 and unit.health < 100 for unit in sim.team("blue").units)


def test_a_goal_in_a_lasting_fire_is_given_up_at_the_edge():
    blue = [squad("walker", (0, 4), 1, "move", goal=(12, 4))]
    sim = battle(field(20, 9), blue=blue, threats=[{"at": [12, 4], "damage": 5, "radius": 3}])
    assert sim.run().reason == "done"
    assert sim.unit("blue-1").health == 100
    assert 2 <= sim.unit("blue-1").distance_to((12, 4)) <= 5


def test_those_at_the_edge_make_way_for_those_inside():
    sim = battle("." * 40, blue=[squad("walker", (8, 0, 6, 1), 6, "move", goal=(39, 0))])
    sim.add_threat((16, 0), fuse=70, damage=150, radius=1.5)
    assert (sim.team("blue").layer("danger") == 0).all()
    assert 0 < sum(advance(sim, 1).team("blue").layer("danger")[0, 8:14] > 0) < 6
    assert sim.run().reason == "done"
    assert sim.figures()["blue"]["damage_taken"] == 0


def test_a_plain_order_is_not_wary_and_a_wary_tree_is():
    for behaviour, is_hurt in ((dl.tree.sequence(dl.wait()), True), (dl.tree.wary(dl.wait()), False)):
        sim = battle(field(12, 9), blue=[squad("walker", (5, 4), 1, "retreat")], red=[squad("walker", (11, 0))])
        advance(sim, 1).assign("blue-1", behaviour)
        sim.add_threat(sim.unit("blue-1").position, fuse=30, damage=50, radius=2)
        assert (advance(sim, 35).unit("blue-1").health < 100) == is_hurt


def test_forks_and_replays_keep_safe_alike_and_why_says_so(tmp_path):
    sim = dl.Simulation(dl.load_scenario(CASES / "walks_into_blast.toml"))
    with record(sim, tmp_path / "a.replay") as recorder:
        advance(recorder, 5)
        sim.assign("blue-1", dl.tree.wary(dl.move((27, 2))))
        advance(recorder, 45)
    replay, twin = load_replay(tmp_path / "a.replay"), sim.fork()
    assert verify(replay) is None
    assert "Keeping out of a hazard" in "".join(str(why(replay, f"blue-{number}", 50)) for number in range(1, 5))
    assert dl.Simulation.resume(tmp_path / "a.replay").run() == twin.run() == sim.run()
