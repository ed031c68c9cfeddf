"""The parts that users build on: positions for a group, and the expected outcome of a fight."""

import itertools
import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad
from defilade.game import Troops

NEAR_THE_ENEMY = dl.Query(dl.reachable(2), -dl.distance_to(), 2 * dl.cover_from(), -0.3 * dl.walk_cost(), margin=0)


def scores_of(explanation):
    return {each.point: each.score for each in explanation.candidates if each.score is not None}


@pytest.mark.parametrize("seed", range(12))
def test_a_game_gets_the_best_of_all_ways_to_share_cells(seed):
    dice, terrain = np.random.default_rng(seed), dl.generate_map("scatter", 16, 10, seed=seed, density=0.2)
    cells = np.argwhere(terrain.walkable)[:, ::-1]
    cells = cells[np.argsort(np.hypot(*(cells - cells[dice.integers(len(cells))]).T), kind="stable")]
    tactics = dl.Tactics(terrain)
    tactics.update(friends=dict(zip("abc", map(tuple, cells[:3]), strict=True)), enemies={"orc": tuple(cells[-1])})
    options = {name: scores_of(tactics.explain(NEAR_THE_ENEMY, name)) for name in "abc"}
    best = max(
        sum(scores[cell] for scores, cell in zip(options.values(), way, strict=True))
        for way in itertools.product(*options.values())
        if len(set(way)) == 3
    )
    for _ in range(2):  # its own claims do not stand in its way
        places = tactics.assign_positions(NEAR_THE_ENEMY)
        assert sum(options[name][cell] for name, cell in places.items()) == pytest.approx(best, abs=1e-4)
        assert {name: tactics.claim_of(name) for name in "abc"} == places


def test_the_first_does_not_take_the_only_cell_that_the_second_can_use():
    query = dl.Query(dl.points([(2, 0), (6, 0)]), dl.walk_cost().at_most(3.5), -dl.walk_cost())
    tactics = dl.Tactics(dl.Terrain([[1] * 9]))
    tactics.update(friends={"ann": (3, 0), "bob": (0, 0), "cat": (8, 0)})
    assert tactics.assign_positions(query, ["ann", "bob"]) == {"ann": (6, 0), "bob": (2, 0)}
    assert tactics.assign_positions(query) == {"ann": (2, 0), "bob": None, "cat": (6, 0)}
    sim = battle(field(9, 1), blue=[squad("walker", (3, 0)), squad("walker", (0, 0))])
    before = sim.state_hash()
    assert list(sim.team("blue").assign_positions(query).values()) == [(6, 0), (2, 0)]
    assert sim.state_hash() == before


def test_bad_groups_are_refused_and_cost_no_claim():
    tactics = dl.Tactics(dl.Terrain([[1] * 9] * 3), {"man": {}, "ogre": {"size": 2}})
    tactics.update(friends=Troops([(0, 0), (4, 0)], types=["man", "ogre"]))
    query = dl.Query(dl.reachable(2), dl.walk_cost())
    assert tactics.claim(0, (1, 1))
    for arguments, words in (
        ((query, [7]), "not one of"),
        ((query, "0"), "list of ids"),
        (("x", [0]), "expected a Query"),
        ((query,), "one cell"),
    ):
        with pytest.raises(dl.DefiladeError, match=words):
            tactics.assign_positions(*arguments)
        assert tactics.claim_of(0) == (1, 1)
    assert tactics.assign_positions(query, []) == {}
    sim = battle(field(9, 1), blue=[squad("rifleman", (0, 0))], red=[squad("rifleman", (5, 0))])
    with pytest.raises(dl.DefiladeError, match="not a living unit of blue"):
        sim.team("blue").assign_positions(query, sim.team("red").units)
    with pytest.raises(dl.DefiladeError, match="now knows of"):
        sim.team("blue").expected_outcome(enemies=sim.team("red").enemies)


def duel(blue, red, seed=0, wall=".", **keys):
    rows = "\n".join(["....." + wall + "."] * 6)
    units = {"marksman": {"weapon": {"range": 9, "damage": 4}}}
    sides = (
        squad("marksman", area, count, targeting="focus") for area, count in (((0, 0, 2, 6), blue), ((6, 0, 1, 6), red))
    )
    return battle(rows, units=units, blue=[next(sides)], red=[next(sides)], seed=seed, **keys)


@pytest.mark.parametrize(("blue", "red", "wall"), [(6, 4, "."), (3, 5, "."), (12, 6, "."), (11, 5, "o"), (2, 1, ".")])
def test_the_expected_outcome_is_that_of_real_battles(blue, red, wall):
    expected = duel(blue, red, wall=wall).team("blue").expected_outcome()
    results = [duel(blue, red, seed, wall).run() for seed in range(20)]
    assert np.mean([each.winner == "blue" for each in results]) == (expected.odds > 0.5)
    winner, count, left = ("blue", blue, expected.left) if blue > red else ("red", red, expected.enemy_left)
    assert np.mean([1 - each.teams[winner]["damage_taken"] / 100 / count for each in results]) == pytest.approx(
        left, abs=0.12
    )
    assert np.mean([each.ticks for each in results]) == pytest.approx(expected.ticks, rel=0.15)


@dl.hit_rule
def hard_to_hit_in_the_east(shot: dl.Shot) -> float:
    target = shot.target
    return shot.chance / 4 if target is not None and target.position[0] > 3 else shot.chance


def test_it_follows_the_battles_own_rules_in_a_battle_a_tree_and_a_game():
    assert duel(4, 4).team("blue").expected_outcome() == (0.5, 0, 0, math.inf)
    sim = duel(4, 4, using=[hard_to_hit_in_the_east])
    assert sim.team("blue").expected_outcome().odds == pytest.approx(0.2)
    assert sim.unit("blue-1").explain(dl.Query(dl.reachable(0), dl.odds())).candidates[0].score == pytest.approx(0.2)
    tactics = dl.Tactics(dl.Terrain([[1] * 7] * 2), using=[hard_to_hit_in_the_east])
    tactics.update(friends=[(0, 0), (0, 1)], enemies=[(6, 0), (6, 1)])
    assert tactics.expected_outcome().odds == pytest.approx(0.2)
    assert tactics.expected_outcome(enemies=[]) == (1, 1, 0, 0)
    assert tactics.expected_outcome([0], [1]).enemy_left == pytest.approx(math.sqrt(0.75))


def test_it_counts_only_the_enemies_that_are_known():
    red = [squad("rifleman", (5, 0)), squad("rifleman", (30, 0, 5, 1), 5)]
    sim = advance(battle(field(40, 1), blue=[squad("walker", (0, 0)), squad("rifleman", (1, 0, 2, 1), 2)], red=red), 1)
    assert sim.team("blue").expected_outcome().odds == pytest.approx(0.8)
    assert sim.team("blue").squads[0].expected_outcome().odds == 0
