import math
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, scenario, squad
from defilade.game import Troops
from defilade.replay import load_replay, record
from defilade.rl import ArrayEnv, VectorEnv
from defilade_tools.profiler import profile

LIMIT = 4


@dl.component
@dataclass
class Armour:
    value: float = 0
    blows: int = 0


@dl.hit_rule
def short_sighted(shot):
    return shot.chance if shot.distance <= LIMIT else 0.0


@dl.damage_rule
def armour(hit):
    worn = hit.target.component(Armour)
    worn.blows += 1
    return max(hit.amount - worn.value, 1.0)


@dl.system("outcome", each=Armour)
def rust(unit):
    unit.component(Armour).value *= 1 - 0.01 * unit.random.random()


RULES = [Armour, short_sighted, armour, rust]


def worn(value):
    return {"components": {"Armour": {"value": value}}}


def skirmish(**keys):
    blue, red = squad("rifleman", (0, 0, 3, 9), 5, "assault", **worn(3)), squad("rifleman", (21, 0, 3, 9), 5, "assault")
    return scenario(field(24, 9), blue=[blue], red=[red], **{"using": RULES} | keys)


def events_of(sim, kind):
    found = []
    sim.run(lambda sim: found.extend(each for each in sim.events if each.kind == kind))
    return found


@pytest.mark.parametrize("behaviour", ["assault", "rush", "flank", "focus_fire", "kite", "overwatch"])
def test_under_a_rule_of_short_shots_a_unit_closes_in_and_wastes_none(behaviour):
    sides = {"blue": [squad("rifleman", (0, 4), 1, behaviour, goal=[19, 4])], "red": [squad("dummy", (16, 4))]}
    sim = battle(field(20, 9), units={"dummy": {"speed": 0}}, using=[short_sighted], **sides)
    assert sim.unit("blue-1").effective_range == 4 < sim.unit("blue-1").type.weapon.range
    assert max(math.dist(shot.origin, shot.at) for shot in events_of(sim, "shot")) <= 4
    assert sim.result.winner == "blue" and sim.tick < 400


def test_terms_and_heat_follow_the_rules():
    def game(reach, using):
        kind = {"weapon": {"range": reach, "damage": 10}, "components": {"Armour": {}}}
        made = dl.Tactics(dl.Terrain([[1] * 20] * 9), {"soldier": kind}, using=using)
        made.update(Troops({"ann": (6, 4)}, components={Armour: Armour(4)} if Armour in using else None), {1: (12, 4)})
        return made

    def values(made, term):
        return {each.point: each.score for each in made.explain(dl.Query(dl.reachable(5), term), "ann").candidates}

    ruled, short, armoured = game(8, [short_sighted]), game(4, []), game(4, [Armour, armour])
    for term in (dl.firepower(), dl.line_of_fire(), dl.incoming_fire(), dl.range_to(), dl.target_range()):
        assert values(ruled, term) == pytest.approx(values(short, term))
    np.testing.assert_allclose(ruled.layer("threat"), short.layer("threat"))
    assert values(ruled, dl.firepower())[8, 4] == 1 and values(ruled, dl.firepower())[7, 4] == 0
    assert 0 < values(ruled, dl.incoming_fire(8))[7, 4] < values(ruled, dl.incoming_fire(8))[8, 4]
    assert values(armoured, dl.incoming_fire())[9, 4] == pytest.approx(0.6 * values(short, dl.incoming_fire())[9, 4])


@pytest.mark.parametrize("seed", range(6))
def test_deadliest_counts_armour(seed):
    rows = np.random.default_rng(seed).permutation(3).tolist()
    red = [squad("post", (5, row), **worn(value)) for row, value in zip(rows, (8, 2, 5), strict=True)]
    blue = [squad("rifleman", (0, 1), targeting="deadliest")]
    sim = advance(battle(field(6, 3), blue=blue, red=red, using=[Armour, armour], seed=seed), 1)
    assert [each.target for each in sim.events if each.kind == "shot" and each.shooter == "blue-1"] == ["red-2"]


def test_a_damage_rule_sees_every_cause_and_can_stop_a_killing_blow():
    @dl.damage_rule
    def by_cause(hit):
        return 1 * hit.is_shot + 2 * hit.is_splash + 3 * hit.is_hazard + 10 * (hit.shooter is None)

    gun = {"weapon": {"damage": 1000, "accuracy": 1, "splash": 1}}
    red = [squad("walker", (5, 0)), squad("walker", (6, 0)), squad("walker", (29, 0))]
    threats = [{"at": [29, 0], "damage": 1000, "radius": 2}]
    sim = battle(
        field(30, 1), units={"gun": gun}, blue=[squad("gun", (0, 0))], red=red, threats=threats, using=[by_cause]
    )
    assert [100 - unit.health for unit in advance(sim, 1).team("red").units] == [1, 2, 13]
    sim.hurt("red-1", 50)
    assert advance(sim, 1).unit("red-1").health == 49 and sim.figures()["blue"]["damage_dealt"] == 3


def test_weighing_a_hit_changes_no_component():
    sim = dl.Simulation(skirmish())
    blows = [each.unit for each in events_of(sim, "damage")]
    units = [unit for unit in (*sim.battle.units, *sim.battle.bodies) if unit.team.name == "blue"]
    assert [unit.component(Armour).blows for unit in units] == [blows.count(unit.name) for unit in units] != [0] * 5


def test_a_system_runs_after_its_phase_for_the_living_that_have_its_component():
    @dl.system("combat", each=Armour)
    def bleed(unit):
        unit.component(dl.Health).points -= unit.component(Armour).value
        unit.component(Armour).blows += 1

    @dl.system("combat")
    def watch(battle):
        seen.append(battle.unit("blue-1").health)

    blue, seen = [squad("walker", (0, 0), **worn(40)), squad("walker", (1, 0))], []
    sim = advance(battle(field(2, 1), blue=blue, using=[Armour, watch, bleed]), 5)
    assert seen == [60, 20, 20, 0, 0] and sim.unit("blue-1").component(Armour) == Armour(40, 3)
    assert sim.unit("blue-2").health == 100


def test_plain_python_gives_the_same_battle(monkeypatch):
    hashes, calls = [], []
    for switch in "01":
        monkeypatch.setenv("DEFILADE_DEBUG", switch)
        hashes.append(dl.Simulation(skirmish(mechanics=["shields", "morale"]), 3).run().hash)

    @dl.hit_rule
    def spy(shot):
        calls.append(shot.distance)
        return shot.chance

    dl.Simulation(skirmish(using=[Armour, spy])).run()
    assert hashes[0] == hashes[1] and len(calls) > 100


def test_a_new_simulation_of_an_old_scenario_has_an_edited_constant(monkeypatch):
    fight = skirmish()
    old = dl.Simulation(fight)
    monkeypatch.setitem(globals(), "LIMIT", 2)
    assert [sim.unit("blue-1").effective_range for sim in (dl.Simulation(fight), old, old.fork())] == [2, 4, 4]


def test_an_error_in_a_tick_names_the_line_and_the_battle_can_be_restored():
    @dl.damage_rule
    def broken(hit):
        return hit.amount / (hit.target.health > 80)

    sim = dl.Simulation(skirmish(using=[Armour, broken]))
    with pytest.raises(dl.ScriptError, match=r"damage rule broken, tick \d+, .*py line \d+, in broken: ZeroDivision"):
        sim.run()
    sim.restore(3)
    assert sim.tick == 3


def test_rules_hold_in_forks_replays_and_batches_and_never_need_the_world(tmp_path):
    fight = skirmish()
    sim = advance(dl.Simulation(fight, 1), 60)
    fork, known = sim.fork(), sim.fork(known_to="blue")
    result = sim.run()
    assert fork.run() == result and not (sim.battle.has_world or fork.battle.has_world)
    assert max(math.dist(shot.origin, shot.at) for shot in events_of(known, "shot")) <= 4
    assert dl.run_many(fight, range(4), workers=2)[1] == result

    again, file = dl.Simulation(fight, 1), tmp_path / "ruled.replay"
    with record(again, file) as recorder:
        advance(recorder, 60)
        heat = again.team("blue").layer("threat")
        value = again.unit("blue-1").component(Armour).value
        assert recorder.run() == result
    replay = load_replay(file)
    np.testing.assert_allclose(replay.layer(replay.frame(60), 0, "threat"), heat, atol=1e-4)
    assert replay.components(60)["Armour"][0][1]["value"] == value < 3 and heat.any()
    assert dl.Simulation.resume(file, 70, using=RULES).run() == result


def test_a_vector_env_steps_them_compiled():
    options = {"teams": ["blue"]}
    many, one = VectorEnv(skirmish(), 2, **options), ArrayEnv(skirmish(), **options)
    many.reset(0)
    one.reset(int(many.seeds[0]))
    for _ in range(400):
        actions = np.full((2, 5), 9)
        together, alone = many.step(actions), one.step(actions[0])
        np.testing.assert_array_equal(together.rewards[0], alone.rewards)
        if alone.terminated.all():
            break
    assert alone.terminated.all() and all(lane.is_compiled for lane in many._lanes)


def test_the_profiler_times_a_compiled_system():
    times = profile(skirmish(budgets={"outcome/rust": "1ms"}), ticks=30).times
    names = list(times)
    assert names[names.index("outcome") + 1] == "outcome/rust"
    assert min(times["outcome/rust"]) >= 0 and sum(times["outcome/rust"]) > 0


def test_a_games_units_have_their_types_components_unless_it_says_otherwise():
    made = dl.Tactics(dl.Terrain([[1] * 9]), {"knight": worn(2)}, using=[Armour])
    query = dl.Query(dl.reachable(0), dl.field(Armour, "value"))
    for given, expected in (({"bob": Armour(5)}, [2, 5]), ([Armour(1), None], [1, 2]), ({}, [2, 2])):
        made.update(Troops({"ann": (0, 0), "bob": (1, 0)}, components={Armour: given}))
        assert [made.explain(query, name).candidates[0].score for name in ("ann", "bob")] == expected
    with pytest.raises(dl.DefiladeError, match="friends: expected a Armour, not 5"):
        made.update(Troops({"ann": (0, 0)}, components={Armour: 5}))
    with pytest.raises(dl.DefiladeError, match="a Tactics takes components, terms, hit rules and damage rules"):
        dl.Tactics(dl.Terrain([[1]]), using=[rust])


PROGRAM = """
from dataclasses import dataclass
import cloudpickle, defilade as dl, defilade_scenarios

@dl.component
@dataclass
class Plating:
    value: float = 6

@dl.damage_rule
def plating(hit):
    return hit.amount - hit.target.component(Plating).value

@dl.term
def northerly(at):
    return -at.y * at.unit.component(Plating).value

@dl.behaviour(per_type=True)
def north_first(unit):
    return dl.tree.sequence(dl.take(dl.Query(dl.reachable(4), northerly())), dl.stock.assault(unit))

keys = {"teams.blue.squads.components": {"Plating": {}}, "teams.blue.squads.behaviour": "north_first"}
fight = dl.load_scenario(defilade_scenarios.find("flank"), keys, using=[Plating, plating, north_first])
sim = dl.Simulation(fight, 1)
cloudpickle.dump(fight, open("fight", "wb"))
print(sim.run().hash)
"""


def test_a_programs_own_code_goes_to_another_process_by_value(tmp_path):
    """As it does from a notebook to the workers of `run_many`."""
    there = "import pickle, defilade as dl; print(dl.Simulation(pickle.load(open('fight', 'rb')), 1).run().hash)"
    first, second = (subprocess.check_output([sys.executable, "-c", each], cwd=tmp_path) for each in (PROGRAM, there))
    assert first == second and len(first) > 32
