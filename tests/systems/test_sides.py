"""Allies and neutrals."""

import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad
from defilade.rl import ArrayEnv, Rewards

UNITS = {
    "bomber": {"weapon": {"splash": 4, "accuracy": 1, "damage": 10}},
    "sniper": {"sight": 1, "weapon": {"range": 20, "accuracy": 1, "damage": 100}},
}


def ally(*squads, of="blue"):
    return {"squads": list(squads), "allies": [of]}


def neutral(*squads):
    return {"squads": list(squads), "neutral": True}


def test_allies_share_sight_and_win_together_even_if_one_is_wiped_out():
    teams = {"blue": [squad("sniper", (0, 0))], "red": [squad("walker", (18, 0))]}
    assert battle(field(20, 2), units=UNITS, **teams).run(ticks=20) is None
    sim = battle(field(20, 2), units=UNITS, **teams, green=ally(squad("walker", (15, 1))))
    sim.hurt("green-1", 100)
    result = sim.run()
    assert (result.reason, result.winner, result.winners) == ("elimination", "blue", ("blue", "green"))
    assert [each.name for each in sim.team("green").allies] == ["blue"]


def test_an_allys_ally_is_an_ally():
    teams = {"blue": [], "red": [], "green": ally(of="white"), "white": ally(of="red")}
    sim = battle(".", **teams)
    assert [[each.name for each in sim.team(name).allies] for name in teams] == [
        [], ["green", "white"], ["red", "white"], ["red", "green"],
    ]  # fmt: skip


def test_shots_splashes_and_turrets_spare_allies_and_neutrals():
    sim = battle(
        field(8, 4),
        units=UNITS,
        blue=[squad("bomber", (0, 0))],
        red=[squad("walker", (6, 0))],
        green=ally(squad("rifleman", (5, 1))),
        white=neutral(squad("bomber", (5, 0))),
        threats=[{"at": [4, 3], "weapon": {"splash": 3}, "team": "green"}],
    )
    result = sim.run()
    assert {team: figures["damage_taken"] for team, figures in result.teams.items()} == {
        "blue": 0, "red": 100, "green": 0, "white": 0,
    }  # fmt: skip
    assert (result.winners, result.teams["white"]["shots"]) == (("blue", "green"), 0)
    assert not sim.team("blue").layer("threat")[3, 4] > 1
    alone = battle(field(8, 4), blue=[], white=neutral(squad("walker", (5, 0))), threats=[{"at": [4, 3], "weapon": {}}])
    assert advance(alone, 30).unit("white-1").health == 100


def test_neutrals_hold_up_no_ending():
    crowd = neutral(squad("walker", (3, 1), 1, "patrol", goal=[0, 1]), squad("walker", (3, 0), arrives=900))
    fight = battle(field(8, 2), blue=[squad("rifleman", (0, 0))], red=[squad("walker", (6, 0))], white=crowd).run()
    assert (fight.reason, fight.winners, fight.ticks < 200) == ("elimination", ("blue",), True)
    trip = battle(field(8, 2), blue=[squad("runner", (0, 0), 1, "move", goal=[7, 0])], white=crowd).run()
    assert (trip.reason, trip.winners, trip.ticks < 20) == ("done", (), True)


def test_neutrals_are_bystanders_and_know_fighters_as_enemies():
    white = neutral(squad("walker", (2, 0)), squad("walker", (5, 0)))
    sim = advance(battle("....#..", blue=[squad("rifleman", (0, 0))], white=white), 2)
    assert (sim.team("blue").enemies, sim.unit("blue-1").sees_enemy) == ([], False)
    assert sim.team("blue").bystanders == {"white-1": (2, 0)}
    assert ([each.name for each in sim.team("white").enemies], sim.team("white").is_neutral) == (["blue-1"], True)
    assert [unit.name for unit in sim.fork(known_to="blue").battle.units] == ["blue-1", "white-1"]


def test_allies_hold_an_objective_together_and_add_their_scores():
    sim = battle(
        field(30, 1),
        blue=[squad("walker", (0, 0))],
        red=[squad("walker", (29, 0))],
        green=ally(squad("walker", (1, 0)), squad("walker", (5, 0))),
        white=neutral(squad("walker", (2, 0)), squad("walker", (9, 0))),
        objectives=[{"area": [0, 0, 3, 1]}, {"area": [5, 0, 1, 1]}, {"area": [9, 0, 1, 1], "points": 9}],
        score_to_win=20,
    )
    result = sim.run()
    assert (result.reason, result.ticks, result.winners) == ("objective", 10, ("blue", "green"))
    assert [figures["score"] for figures in result.teams.values()] == [10, 0, 10, 0]


@pytest.mark.parametrize("other", [ally, neutral])
def test_they_pass_each_other_in_a_corridor_and_never_share_a_cell(other):
    blue, green = (squad("runner", (x, 0, 3, 1), 3, "move", goal=[goal, 0]) for x, goal in ((0, 11), (9, 0)))
    sim = battle(field(12, 1), blue=[blue], green=other(green))
    for _ in range(60):
        one_to_a_cell(advance(sim, 1))
    assert sim.positions("blue")[:, 0].min() > 8 > 3 > sim.positions("green")[:, 0].max()


def test_a_fork_that_is_known_to_a_team_keeps_its_allies_as_they_are():
    green = ally(squad("runner", (0, 2), 1, "move", goal=[9, 2]))
    sim = advance(battle(field(40, 3), blue=[squad("walker", (0, 0))], red=[squad("walker", (39, 0))], green=green), 2)
    twin = sim.fork(known_to="blue")
    assert (twin.team("red").units, advance(twin, 9).unit("green-1").position) == ([], (9, 2))


def test_allied_agents_are_friends_and_are_both_paid_for_a_win():
    teams = {
        "blue": [squad("walker", (0, 0))],
        "red": [squad("walker", (3, 0))],
        "green": ally(squad("walker", (1, 0))),
    }
    env = ArrayEnv(
        battle(field(5, 1), **teams, white=neutral(squad("walker", (2, 0)))).scenario, view=7, rewards=Rewards()
    )
    now = env.reset(seed=0)
    assert (now.observations[0, 3, 3:, 1].tolist(), now.observations[0, 3, 3:, 2].tolist()) == (
        [1, 1, 0, 0],
        [0, 0, 0, 1],
    )
    env.sim.end("green")
    assert isinstance(env.sim.result, dl.Result)
    assert env.step([0] * 4).rewards.tolist() == [1, -1, 1, 0]
