"""Orders that fight choose enemies that they can shoot, go where they have a shot, give up, and search."""

import math
from pathlib import Path

import pytest

import defilade as dl
from battles import advance, battle, field, squad, trail
from benchmarks.aisles import maze

SEEDS = range(5)
# These are the orders alone, so that no stock behaviour can make up for them.
ORDERS = """
    ANYWHERE = dl.Query(dl.reachable(0), name="anywhere")

    @dl.behaviour
    def hunter(unit, together: bool = False):
        yield dl.hunt(together=together)

    @dl.behaviour
    def parker(unit):
        yield dl.hunt(position=ANYWHERE)

    @dl.behaviour
    def fidget(unit):
        while unit.position != unit.goal:
            yield dl.advance(unit.goal, ticks=5)

    @dl.behaviour
    def attacker(unit):
        unit.team.board["ended"] = yield dl.attack(dl.TARGET)
"""
UNITS = {
    "dummy": {"speed": 0},
    "sword": {"weapon": {"range": 1.5, "accuracy": 1}},
    "mortar": {"weapon": {"range": 14, "min_range": 6, "indirect": True, "accuracy": 1}},
    "sentry": {"fov": 40, "weapon": {"accuracy": 1}},
    "boat": {"costs": {"water": 1, "open": math.inf}, "weapon": {"accuracy": 1}},
    "flier": {"flies": True, "weapon": {"range": 1.5, "accuracy": 1}},
    "duellist": {"weapon": {"range": 9, "uses": 1}, "weapons": {"knife": {"range": 1.5, "accuracy": 1}}},
    "gun": {"speed": 0, "health": 1e6, "weapon": {"damage": 1}},
    "guard": {"opens": ["door"], "weapon": {}},
    "hare": {"speed": 0.5, "weapon": {"range": 1, "damage": 1}},
}


def case(name, seed):
    return dl.Simulation(dl.load_scenario(Path(__file__).parent / "stalls" / f"{name}.toml"), seed)


def fight(rows, blue, red, seed=0, **keys):
    return battle(rows, ORDERS, UNITS, blue=blue, red=red, seed=seed, **keys)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "ticks"), [("kite_wall", 400), ("kite_town", 1000), ("shore", 400), ("lure", 220)])
def test_a_case_is_won_in_good_time(name, ticks, seed):
    sim = case(name, seed)
    sim.run(ticks=ticks)
    assert sim.result is not None
    assert sim.result.winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
def test_it_attacks_the_gun_and_not_a_nearer_enemy_on_an_island(seed):
    sim = advance(case("island", seed), 100)
    assert sim.unit("blue-1").alive
    assert sim.positions("red").tolist() == [[0, 0]]


def test_it_goes_for_the_one_that_shoots_it_before_a_nearer_one_that_is_harmless():
    red = [squad("dummy", (4, 0)), squad("gun", (15, 0))]
    sim = advance(fight(field(20, 1), [squad("sword", (8, 0), 1, "hunter")], red), 40)
    assert sim.unit("blue-1").position == (14, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_query_that_never_gives_a_shot_is_overruled(seed):
    rows = "\n".join(["." * 12] + ["....#......."] * 7)
    blue = [squad("rifleman", (2, 6), 1, "parker"), squad("dummy", (11, 7))]
    assert fight(rows, blue, [squad("dummy", (6, 6))], seed, max_ticks=300).run().winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_mortar_backs_off_to_its_least_range(seed):
    sim = fight(field(16, 1), [squad("mortar", (1, 0), 1, "hunter")], [squad("dummy", (0, 0))], seed, max_ticks=100)
    assert sim.run().winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
def test_it_walks_a_long_way_round_to_the_only_bank_in_range(seed):
    rows = "\n".join([".~~~~~~~~~~.~~~."] + [".~~~~~~~~~~~~~~."] * 24 + ["." * 16])
    sim = fight(rows, [squad("rifleman", (0, 0), 1, "hunter")], [squad("dummy", (11, 0))], seed, max_ticks=320)
    assert sim.run().winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("unit", ["boat", "flier"])
def test_boats_and_fliers_find_an_enemy_ashore(unit, seed):
    rows = "\n".join(["~" * 50] * 20 + ["." * 50] * 5)
    sim = fight(rows, [squad(unit, (0, 0), 1, "hunter")], [squad("dummy", (45, 24))], seed, max_ticks=1200)
    assert sim.run().winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("unit", ["sentry", "duellist"])
def test_a_narrow_cone_or_a_spent_weapon_does_not_end_a_hunt(unit, seed):
    sim = fight(field(40, 30), [squad(unit, (8, 15), 1, "hunter")], [squad("dummy", (0, 0))], seed, max_ticks=1500)
    assert sim.run().winner == "blue"


def test_it_searches_behind_a_door():
    rows = "\n".join([".....#....", ".....+....", ".....#...."])
    assert fight(rows, [squad("guard", (0, 0), 1, "hunter")], [squad("dummy", (6, 0))]).run().winner == "blue"


def test_an_attack_fails_if_no_shot_can_be_had():
    sim = fight("....~~~.", [squad("sword", (0, 0), 1, "attacker")], [squad("dummy", (7, 0))])
    assert advance(sim, 5).team("blue").board["ended"] == dl.Event.FAILED


@pytest.mark.parametrize("seed", SEEDS)
def test_an_advance_gives_up_a_chase_though_it_is_ordered_anew_all_the_time(seed):
    hare = squad("hare", (12, 8), 1, "retreat")
    sim = fight(field(60, 40), [squad("sword", (2, 20), 1, "fidget", goal=[55, 20])], [hare], seed)
    assert (55, 20) in trail(sim, "blue-1", 600)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_maze_is_searched_without_much_walking_twice(seed):
    """Every corridor, there and back, is about 3,400 ticks."""
    sim = fight(maze(seed), [squad("rifleman", (0, 0), 1, "hunter")], [squad("dummy", (34, 34))], seed, max_ticks=4000)
    assert sim.run().winner == "blue"


@pytest.mark.parametrize("seed", SEEDS)
def test_two_hunters_find_each_other_round_a_block(seed):
    rows = "\n".join(["." * 40] + ["." + "#" * 38 + "."] * 38 + ["." * 40])
    blue, red = [squad("rifleman", (0, 0), 1, "hunter")], [squad("rifleman", (39, 39), 1, "hunter")]
    assert fight(rows, blue, red, seed, max_ticks=4000).run().reason == "elimination"


def spread_of_hunters(together, seed, ticks):
    """The mean distance from their middle, with an enemy that cannot be found."""
    rows = "\n".join(["." * 120 + "#."] * 120)
    blue = [squad("rifleman", (58, 58, 4, 4), 6, "hunter", params={"together": together})]
    sim = fight(rows, blue, [squad("dummy", (121, 0))], seed)
    sim.run(ticks=ticks)
    cells = sim.positions("blue")
    return sum(math.dist(cell, cells.mean(axis=0)) for cell in cells) / len(cells)


@pytest.mark.parametrize("seed", SEEDS)
def test_hunters_fan_out_unless_they_keep_together_and_then_only_after_a_long_time(seed):
    assert spread_of_hunters(False, seed, 150) > 15
    assert max(spread_of_hunters(True, seed, ticks) for ticks in (150, 300, 550)) < 5
    assert spread_of_hunters(True, seed, 900) > 15
