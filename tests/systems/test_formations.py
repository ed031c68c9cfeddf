"""Squads that march in column, line or wedge."""

import pickle
import random

import msgspec
import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad
from defilade.behaviours.nodes import OrderData
from defilade.ecs.formations import FORMATIONS
from defilade.replay import Recorder, verify, why

# Of five units that face east, from their leader.
SHAPES = {
    "column": {(0, 0), (-2, 0), (-4, 0), (-6, 0), (-8, 0)},
    "line": {(0, 0), (0, -2), (0, 2), (0, -4), (0, 4)},
    "wedge": {(0, 0), (-2, -2), (-2, 2), (-4, -4), (-4, 4)},
}
OPEN, GOAL = field(60, 21), (54, 10)
every_formation = pytest.mark.parametrize("formation", FORMATIONS)


def across(middle, gap, gaps=(10,)):
    """The open field with an obstacle across it from x = 24."""
    return "".join(f"{'.' * 24}{gap if y in gaps else middle}".ljust(60, ".") + "\n" for y in range(21))


def marching(formation, rows=OPEN, count=5, unit="walker", area=(2, 9, 3, 3), goal=GOAL, params=None, **keys):
    params = {"formation": formation} | (params or {})
    return battle(rows, blue=[squad(unit, area, count, "march", goal=list(goal), params=params)], **keys)


def shape(sim, origin=GOAL):
    return {(x - origin[0], y - origin[1]) for x, y in sim.positions("blue").tolist()}


def leader(sim):
    return next(unit for unit in sim.team("blue").units if sim.battle.state.marcher["rank"][unit.slot] == 0)


def history(sim):
    """Where blue is at each tick, to the end."""
    places = []
    assert sim.run(lambda sim: places.append(sim.positions("blue"))).reason == "done"
    return np.array(places)


def outcomes_of(sim, order):
    outcomes = []

    @dl.behaviour
    def obey(unit):
        outcomes.append(((yield order), unit.tick))

    sim.assign(sim.team("blue"), obey)
    return outcomes


@every_formation
@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("speed", [0.25, 1, 2.5])
def test_the_shape_holds_in_the_open_and_at_the_goal(formation, neighbours, speed):
    sim = marching(formation, units={"walker": {"speed": speed}}, rules={"neighbours": neighbours}, area=(2, 8, 1, 5))
    places, slots = history(sim), np.array(list(SHAPES[formation]))
    under_way = [each for each in places if 25 < each[:, 0].mean() < 45]
    errors = [
        np.linalg.norm((each - each.mean(0))[:, None] - (slots - slots.mean(0)), axis=2).min(0).mean()
        for each in under_way
    ]
    assert np.mean(errors) < 0.5
    assert shape(sim) == SHAPES[formation]
    assert sim.tick < 1.3 * 52 / speed + 8
    assert sim.battle.state.work.searches <= 4


@every_formation
@pytest.mark.parametrize("turn", [1, 1j, -1, -1j, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
def test_the_shape_turns_with_the_route(formation, turn):
    start, goal = ((int(each.real), int(each.imag)) for each in (30 + 30j - 20 * turn, 30 + 30j + 20 * turn))
    sim = marching(formation, field(61, 61), area=(start[0] - 1, start[1] - 1, 3, 3), goal=goal)
    sim.run()
    wanted = [complex(*slot) * turn for slot in SHAPES[formation]]
    assert all(min(abs(complex(*place) - slot) for place in shape(sim, goal)) < 1.5 for slot in wanted)


@pytest.mark.parametrize("formation", ["line", "wedge"])
def test_nobody_crosses_the_others(formation):
    places = history(marching(formation, area=(2, 7, 1, 7), count=7))
    assert (np.argsort(places[0, :, 1]) == np.argsort(places[-1, :, 1])).all()


@every_formation
@pytest.mark.parametrize(
    "rows", [across("#", "."), across("#", "+"), across("~" * 9, "." * 9)], ids=["gap", "door", "bridge"]
)
def test_it_files_through_and_forms_up_again(formation, rows):
    sim = marching(formation, rows, units={"walker": {"opens": ["door"]}})
    places = history(sim)
    assert shape(sim) == SHAPES[formation]
    assert np.ptp(places[:, :, 0], axis=1).max() <= 12
    assert sim.tick < 2 * len(history(marching(formation)))


def test_a_wing_does_not_go_to_the_far_side_of_a_wall():
    rows = "".join(("." * 8 + "#" * 52 if y == 8 else "." * 60) + "\n" for y in range(21))
    places = history(marching("line", rows))
    assert (places[..., 1][places[..., 0] > 12] > 8).all()


def test_it_keeps_to_the_pace_of_the_slowest():
    sim = marching("line", unit="runner")
    sim.modify("blue-2", speed=0.2)
    assert np.ptp(history(sim)[50:, :, 0], axis=1).max() <= 2


def test_it_waits_for_a_straggler():
    sim = advance(marching("line"), 60)
    sim.move(next(unit for unit in sim.team("blue").units if unit != leader(sim)), (0, 0))
    while sim.positions("blue")[:, 0].max() < 45:
        sim.step()
    assert np.ptp(sim.positions("blue")[:, 0]) <= 2


def test_those_that_cannot_move_or_get_there_do_not_hold_it_up():
    rows = "..#" + "." * 57 + "\n###" + "." * 57 + "\n" + field(60, 19)
    sim = battle(rows, blue=[squad("walker", (2, 9, 3, 3), 7)])
    sim.move("blue-1", (0, 0))
    sim.modify("blue-2", speed=0)
    outcomes = outcomes_of(sim, dl.march(GOAL, "wedge"))
    assert sim.run().reason == "done"
    assert [outcome for outcome, _ in outcomes] == [dl.Event.FAILED] * 2 + [dl.Event.DONE] * 5
    assert len({tick for _, tick in outcomes[2:]}) == 1
    assert shape(sim) > SHAPES["wedge"]


def test_one_that_an_enemy_pens_in_is_left_behind():
    rows = "#" * 9 + "." * 51 + "\n" + "." * 60 + "\n" + "#" * 9 + "." * 51 + "\n" + field(60, 18)
    sim = marching("line", rows, count=6, red=[squad("walker", (8, 1))])
    sim.move("blue-1", (7, 1))
    assert [x for x, _ in shape(advance(sim, 400))].count(0) == 5


@every_formation
@pytest.mark.parametrize("is_removed", [False, True])
def test_the_ranks_close_and_the_leader_is_replaced(formation, is_removed):
    sim = advance(marching(formation, count=8), 50)
    for turn in range(3):
        victim = next(unit for unit in sim.team("blue").units if (unit == leader(sim)) == (turn != 1))
        sim.remove(victim) if is_removed else sim.hurt(victim, 1e6)
        advance(sim, 15)
    sim.run()
    assert shape(sim) == SHAPES[formation]


def test_a_newcomer_falls_in():
    sim = advance(marching("wedge", count=4), 40)
    sim.spawn(
        "walker", team="blue", at=(1, 1), squad=leader(sim).squad, behaviour="march", params={"formation": "wedge"}
    )
    sim.run()
    assert shape(sim) == SHAPES["wedge"]


def test_with_no_way_it_fails_as_near_as_it_can_get():
    sim = battle(across("#", "#"), blue=[squad("walker", (2, 9, 3, 3), 5)])
    outcomes = outcomes_of(sim, dl.march(GOAL, "line"))
    sim.run()
    assert [outcome for outcome, _ in outcomes] == [dl.Event.FAILED] * 5
    assert shape(sim, (23, 10)) == SHAPES["line"]


def test_the_stock_behaviour_waits_for_a_way_that_was_shut_to_open():
    sim = advance(marching("wedge", across("#", ".")), 30)
    sim.set_tile((24, 10, 1, 1), "wall")
    advance(sim, 200).set_tile((24, 10, 1, 1), "open")
    assert sim.run().reason == "done"
    assert shape(sim) == SHAPES["wedge"]


def test_it_goes_by_way_of_points_at_any_spacing():
    sim = marching("line", params={"points": [[30, 10], [12, 10]], "spacing": 3})
    middles = history(sim)[:, :, 0].mean(1)
    assert middles[np.argmax(middles >= 30) :].min() == 12
    assert shape(sim) == {(0, y) for y in range(-6, 7, 3)}


def test_an_order_given_again_and_again_keeps_its_formation():
    sim = marching("wedge")
    sim.assign(sim.team("blue"), dl.tree.repeat(dl.march(GOAL, "wedge", ticks=3), until=dl.ended(dl.Event.DONE)))
    assert sim.run().reason == "done"
    assert shape(sim) == SHAPES["wedge"]
    assert sim.battle.state.work.searches <= 4


def test_at_its_goal_it_changes_shape_and_faces_the_same_way():
    sim = marching("line")
    for formation in ("wedge", "wedge", "column"):
        advance(sim, 300).order(sim.team("blue"), dl.march(GOAL, formation))
        assert shape(advance(sim, 100)) == SHAPES[formation]


def test_one_with_another_goal_goes_by_itself():
    sim = advance(marching("line", count=6), 20)
    sim.order("blue-1", dl.march((5, 0)))
    sim.run()
    assert shape(sim) == SHAPES["line"] | {(-49, -10)}


def test_two_squads_can_share_a_goal():
    blue = [squad("walker", (2, y, 3, 3), 5, "march", goal=list(GOAL)) for y in (2, 14)]
    assert battle(across("#", "."), blue=blue).run().reason == "done"


@every_formation
def test_it_minds_heat(formation):
    places = history(marching(formation, threats=[{"at": [30, 10], "radius": 5, "strength": 5}]))
    assert np.linalg.norm(places - (30, 10), axis=2).min() > 3


def test_it_fires_on_the_move():
    sim = advance(marching("line", unit="rifleman", red=[squad("post", (30, 4))], heat_weight=0), 350)
    assert sim.figures()["blue"]["shots"] > 5
    assert shape(sim) == SHAPES["line"]


@every_formation
@pytest.mark.parametrize("count", [1, 2, 100])
def test_any_number_can_march(formation, count):
    sim = marching(formation, across("#", "."), count, area=(0, 4, 12, 12))
    assert sim.run().reason == "done"
    assert (0, 0) in shape(sim)
    assert sim.battle.state.work.searches < 6 * count


def test_an_odd_unit_out_favours_neither_side():
    sides = [history(marching("line", count=4, seed=seed))[-1, :, 1].mean() > 10 for seed in range(60)]
    assert 20 <= sum(sides) <= 40


@pytest.mark.parametrize("seed", range(150))
def test_it_arrives_on_random_maps(seed):
    rng = random.Random(seed)
    symbols = "." * rng.choice([12, 20, 40]) + "###~+o"
    rows = "".join(
        "".join(rng.choice(symbols) if 5 < x < 34 and y else "." for x in range(40)) + "\n" for y in range(24)
    )
    units = {"walker": {"speed": rng.choice([0.3, 1, 3]), "opens": ["door"]}, "bird": {"flies": True}}
    rules = {"neighbours": rng.choice([4, 8])}
    blue = [squad("walker", (0, 8, 5, 8), rng.choice([2, 5, 12, 36]))]
    sim = battle(rows, units=units, rules=rules, blue=blue, seed=seed, max_ticks=2000)
    sim.spawn(rng.choice(["bird", "runner"]), team="blue", at=(0, 0), squad=sim.unit("blue-1").squad)
    goal = 38, rng.randrange(24)
    outcomes = outcomes_of(sim, dl.march(goal, rng.choice(FORMATIONS), rng.randint(1, 6), sneak=seed % 7 == 0))
    advance(sim, rng.randrange(2, 15)).remove(leader(sim))
    assert sim.run().reason == "done"
    one_to_a_cell(sim)
    assert [outcome for outcome, _ in outcomes] == [dl.Event.DONE] * len(sim.team("blue").units)
    assert (0, 0) in shape(sim, goal)


@pytest.mark.parametrize("ticks", [1, 2, 3, 110])
def test_copies_march_on_alike(ticks):
    marchers = squad("walker", (2, 9, 3, 3), 5, "march", goal=list(GOAL), params={"formation": "wedge"})
    red = [squad("walker", (0, 0, 3, 1), 3, "march", goal=[9, 0])]  # first, so that blue's numbers differ in its fork
    sim = advance(battle(across("#", "."), red=red, blue=[marchers]), ticks)
    snapshot, copies, known = sim.snapshot(), [sim.fork(), pickle.loads(pickle.dumps(sim))], sim.fork(known_to="blue")
    assert np.abs(advance(known, 8).positions("blue") - advance(sim, 8).positions("blue")).mean() < 0.5
    assert shape(advance(known, 400)) == SHAPES["wedge"]
    end = advance(sim, 292).state_hash()
    sim.restore(snapshot)
    assert {advance(each, 300).state_hash() for each in (sim, *copies)} == {end}


def test_a_replay_holds_it_and_why_tells_of_it():
    recorder = Recorder(battle(OPEN, blue=[squad("walker", (2, 9, 3, 3), 5)]))
    recorder.sim.order(recorder.sim.unit("blue-1").squad, dl.march(GOAL, "wedge", 3))
    for _ in range(40):
        recorder.step()
    assert "march to (54, 10) in wedge" in str(why(recorder.replay, "blue-2", 30))
    assert verify(recorder.replay) is None


@pytest.mark.parametrize(
    "change", [{"every": 10**9}, {"arguments": (("formation", "wedge"), ("spacing", 6))}, {"goal": None}]
)
def test_any_stored_order_is_safe(change):
    sim = marching("line", field(4, 3), 12, area=(0, 0, 4, 3), goal=(3, 2))
    order = msgspec.structs.replace(OrderData.of(dl.march((0, 0))), **change)
    sim.battle.scheduler.order(list(sim.battle.roster.members()), order)
    one_to_a_cell(advance(sim, 50))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"formation": "wedg"}, "did you mean 'wedge'"),
        ({"formation": ["line"]}, "formation"),
        ({"spacing": 0}, "spacing"),
        ({"spacing": 7}, "spacing"),
        ({"spacing": 1.5}, "whole number"),
        ({"spacing": "wide"}, "spacing"),
        ({"together": True}, "keeps together"),
        ({"goal": None}, "goal"),
    ],
)
def test_bad_arguments_are_refused(keys, message):
    with pytest.raises(dl.DefiladeError, match=message):
        dl.march(**{"goal": GOAL} | keys)


def test_a_bad_formation_in_a_scenario_is_refused():
    with pytest.raises(dl.DefiladeError, match="square"):
        marching("square")
