"""What a squad's plan makes its units do."""

import collections
import pickle
import random

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad
from benchmarks.families import walled_in
from defilade import tree
from defilade.ecs import planning
from defilade.replay import Recorder, format, verify, why
from defilade.scenario.load import from_data
from defilade_tools.tournament import tournament

INFANTRY = {"preset": "infantry"}
HOUSE = "\n".join(
    ["." * 40] * 6
    + ["." * 20 + "######.######" + "." * 7]
    + ["." * 20 + ("." if y == 4 else "#") + "." * 11 + "#" + "." * 7 for y in range(9)]
    + ["." * 20 + "######.######" + "." * 7]
    + ["." * 40] * 6
)


def wall_fight(behaviour="assault", seed=0, **keys):
    rows = "\n".join("." * 36 + ("o" if 10 <= y < 20 else ".") + "." * 13 for y in range(30))
    blue = squad("rifleman", (12, 11, 5, 8), 12, behaviour, goal=[38, 15])
    return battle(
        rows, blue=[blue], red=[squad("rifleman", (37, 11, 1, 8), 8, targeting="deadliest")], seed=seed, **keys
    )


def first_shots(sim, team="blue"):
    """The tick and the place of each unit's."""
    firsts = {}
    while sim.result is None:
        for event in advance(sim, 1).events:
            if event.kind == "shot" and event.shooter.startswith(team):
                firsts.setdefault(event.shooter, (sim.tick, event.origin))
    return firsts


@pytest.mark.parametrize("seed", range(4))
def test_it_goes_round_a_wall_and_loses_few(seed):
    sim = wall_fight(seed=seed, rules=INFANTRY)
    places = [place for _, place in first_shots(sim).values()]
    assert sim.result.winner == "blue" and sim.team("blue").size >= 10
    assert sum(not 9 <= y <= 20 for _, y in places) > len(places) / 2


@pytest.mark.parametrize("seed", range(4))
def test_it_forms_up_before_anyone_fires(seed):
    blue, red = squad("rifleman", (0, 8, 8, 4), 8, "assault", goal=[38, 10]), squad("rifleman", (30, 8, 1, 5), 5)
    sim = battle(field(40, 21), blue=[blue], red=[red], seed=seed)
    while not sim.figures()["blue"]["shots"]:
        sim.step()
    assert sum(unit.distance_to(unit.nearest_enemy) <= 8 + 2 for unit in sim.team("blue").units) >= 6


def test_it_takes_a_house_by_more_than_one_door():
    def doors_used(seed):
        blue, red = squad("rifleman", (1, 8, 4, 7), 10, "assault", goal=[27, 11]), squad("rifleman", (26, 9, 3, 5), 6)
        sim = battle(HOUSE, blue=[blue], red=[red], seed=seed, max_ticks=1500)
        places = [place for _, place in first_shots(sim).values()]
        assert sim.result.winner == "blue"
        return len({"west" if x < 23 else "north" if y < 11 else "south" for x, y in places})

    assert min(map(doors_used, range(6))) >= 2


@pytest.mark.parametrize("preset", ["none", "infantry"])
def test_sieges_are_fought_out(preset):
    sieges = (walled_in(random.Random(number)) | {"rules": {"preset": preset}} for number in range(20))
    endings = collections.Counter(dl.Simulation(from_data(keys, None, ())).run().winner for keys in sieges)
    assert endings[None] == 0 and endings["blue"] >= 12


def test_those_in_front_make_room_in_a_corridor():
    units = {"target": {"health": 1e6, "weapon": {"damage": 0.01}}}
    blue, red = squad("rifleman", (0, 0, 6, 1), 6, "assault", goal=[29, 0]), squad("target", (29, 0))
    sim = advance(battle(field(30, 1), units=units, blue=[blue], red=[red]), 250)
    assert [unit.role for unit in sim.team("blue").units] == ["fire"] * 6


def test_swordsmen_cross_the_fire_together_when_they_are_enough():
    units = {"sword": {"speed": 0.35, "weapon": {"range": 1.5, "damage": 30}}}
    blue, red = squad("sword", (0, 4, 4, 8), 16, "assault", goal=[29, 8]), squad("rifleman", (28, 6, 1, 4), 4)
    result = battle(field(30, 16), units=units, blue=[blue], red=[red]).run()
    assert result.winner == "blue" and result.ticks < 200 and result.teams["blue"]["lost"] <= 5


def test_it_keeps_out_of_a_turrets_fire_while_it_fights():
    turret = {"at": [16, 0], "weapon": {"range": 7, "damage": 30}, "strength": 0.01, "radius": 1}
    units = {"target": {"health": 1500, "weapon": {"damage": 0.01}}}
    blue, red = squad("rifleman", (0, 8, 2, 4), 4, "assault", goal=[22, 7]), squad("target", (22, 7))
    result = battle(field(24, 14), units=units, blue=[blue], red=[red], threats=[turret]).run()
    assert result.winner == "blue" and result.teams["blue"]["damage_taken"] < 10


@dl.behaviour
def signal_when_firing(unit):
    own = tree.when(dl.has_role("fire"), tree.named("own order", dl.wait()), every=1)
    return tree.jointly(tree.priority(own, dl.hunt(), every=1))


def test_a_tree_can_act_on_a_role_and_only_planners_have_one():
    units = {"target": {"health": 1e6, "weapon": {"damage": 0.01}}}
    blue = [squad("rifleman", (0, 0, 1, 3), 2, "signal_when_firing"), squad("rifleman", (0, 4), 1, "rush")]
    sim = battle(field(14, 5), units=units, blue=blue, red=[squad("target", (11, 2))], using=[signal_when_firing])
    recorder = Recorder(sim)
    for _ in range(60):
        recorder.step()
    assert [unit.role for unit in sim.team("blue").units] == ["fire", "fire", None]
    assert "own order" in why(recorder.replay, "blue-1", 60).sections["Doing"][0]
    assert "Passed over: 'own order' needs has_role(fire)" in why(recorder.replay, "blue-1", 1).sections["Doing"]
    sim.assign("blue", "stand")
    assert [unit.role for unit in advance(sim, 1).team("blue").units] == [None] * 3
    with pytest.raises(dl.DefiladeError, match="did you mean 'flank'"):
        dl.has_role("flanker")


def test_a_replay_has_each_role_and_the_course_with_the_best_score():
    assert (format.ROLES, format.COURSES, format.UNWEIGHED) == (planning.ROLES, planning.COURSES, planning.UNWEIGHED)
    sim, live, courses = wall_fight(), {}, set()
    recorder = Recorder(sim)
    while sim.result is None:
        recorder.step()
        live[sim.tick] = {unit.name: unit.role for unit in sim.team("blue").units}
    for tick in range(1, sim.tick, 7):
        for name, role in live[tick].items():
            account = why(recorder.replay, name, tick)
            assert (account.plan and account.plan.role) == role and ("Squad" in account.sections) == bool(role)
            if role and account.plan.course:
                assert account.plan.scores[account.plan.course] == max(account.plan.scores.values())
                courses.add(account.plan.course)
    assert len(courses) >= 3 and verify(recorder.replay) is None


def test_a_copy_made_in_a_fight_goes_on_alike_whatever_ran_between():
    sim = wall_fight(rules=INFANTRY)
    while not any(unit.role == "flank" for unit in advance(sim, 1).team("blue").units):
        pass
    twins, other = [sim.fork(), pickle.loads(pickle.dumps(sim))], dl.Simulation(sim.scenario, 9)
    hashes = [advance(sim, 1).state_hash() for _ in range(150)]
    for twin in twins:
        assert [(other.step(), advance(twin, 1).state_hash())[1] for _ in range(150)] == hashes


def test_a_fork_that_is_known_to_a_team_goes_on_with_its_plan():
    sim = wall_fight()
    while not any(unit.role == "flank" for unit in advance(sim, 1).team("blue").units):
        pass
    fork = sim.fork(known_to="blue", assume="stand")
    assert [unit.role for unit in fork.team("blue").units] == [unit.role for unit in sim.team("blue").units]
    assert fork.run().winner == "blue" and fork.team("blue").size >= 9


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_units_plans_without_fault(seed):
    dice = np.random.default_rng(seed)
    units = {
        "ogre": {"size": 2, "weapon": {"range": 3}},
        "drone": {"flies": True, "weapon": {"hits": "ground"}},
        "mortar": {"weapon": {"range": 70, "min_range": 5, "indirect": True, "splash": 1.5, "cooldown": 30}},
        "flak": {"speed": 0, "weapon": {"hits": "air"}},
        "scout": {"fov": 90, "hearing": 1, "sight": 4, "weapon": {"uses": 6}},
    }

    def army(x):
        return [squad(name, (x, 0, 24, 24), int(dice.integers(1, 14)), "assault") for name in ("rifleman", *units)]

    rows = str(dl.generate_map("scatter", 90, 24, seed=seed, density=0.06))
    rules = {"neighbours": int(dice.choice([4, 8])), "preset": str(dice.choice(["none", "infantry"]))}
    sim = battle(rows, units=units, blue=army(0), red=army(66), rules=rules, seed=seed)
    for _ in range(40):
        one_to_a_cell(advance(sim, 10))
    assert min(each["lost"] for each in sim.figures().values()) > 0


@pytest.mark.parametrize("rules", ["standard", "infantry", "short_sight", "armour"])
def test_it_beats_the_assault_whose_units_each_decide_alone(rules):
    result = tournament(
        ["assault", "second_assault"], battles=72, rules=[rules], sizes=[12], workers=1, time_limit=None
    )
    assert result.score("assault").value > 0.65
