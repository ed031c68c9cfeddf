"""The terms about a firefight, against plain arithmetic on the array API."""

import math

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad
from defilade.game import Troops
from oracles import least_costs

UNITS = {
    "watcher": {"sight": 90, "weapon": {"range": 7, "falloff": 0.5}},
    "gunner": {"speed": 0.5, "weapon": {"range": 9, "damage": 10, "accuracy": 0.5, "cooldown": 2, "falloff": 0.2}},
    "thrower": {"weapons": {"bomb": {"fuse": 5, "damage": 60, "splash": 2, "uses": 1}}},
}


def measured(unit, term, source=None):
    candidates = unit.explain(dl.Query(source or dl.ring(dl.SELF, 0, 9), term)).candidates
    return {each.point: each.score for each in candidates if each.score is not None}


def here(unit, term):
    return measured(unit, term, dl.reachable(0)).get(unit.position)


@pytest.mark.parametrize("seed", range(12))
def test_fire_given_and_taken(seed):
    rng = np.random.default_rng(seed)
    rows = "\n".join("".join(rng.choice(list(".........#"), 80)) for _ in range(16))
    blue = [squad("watcher", (60, 5, 8, 6)), squad("walker", (52, 0, 24, 16), 2)]
    sim = battle(rows, units=UNITS, blue=blue, red=[squad("gunner", (48, 0, 32, 16), 5)], seed=seed)
    sim.modify("blue", damage=0)
    sim.modify("red", damage=0)
    sim.reveal("red", to="blue")
    unit, sight = advance(sim, 1).unit("blue-1"), dl.Sight(sim.terrain)
    friends, enemies = [each.position for each in unit.team.units[1:]], [each.position for each in unit.enemies]
    idle = [
        enemy for enemy in enemies if not any(sight.sees(enemy, at) and math.dist(enemy, at) <= 9 for at in friends)
    ]

    ground = sim.terrain.walkable
    walks = dict(zip(enemies, least_costs(ground, np.ones(ground.shape), 8, enemies), strict=True))

    def part(enemy, cell, far):
        steps = [(x, y) for y, x in np.argwhere(walks[enemy] <= far).tolist() if math.dist((x, y), cell) <= 9]
        return max((1 - walks[enemy][at[::-1]] / (far + 1) for at in steps if sight.sees(at, cell)), default=0)

    def fire(sources, cell, far):
        return 2.5 * sum(part(enemy, cell, far) * (1 - 0.2 * min(math.dist(enemy, cell) / 9, 1)) for enemy in sources)

    def shot(cell):
        distances = [math.dist(enemy, cell) for enemy in enemies if sight.sees(enemy, cell)]
        return max((1 - 0.5 * distance / 7 for distance in distances if distance <= 7), default=0)

    for term, oracle in (
        (dl.firepower(), shot),
        (dl.incoming_fire(), lambda cell: fire(enemies, cell, 0)),
        (dl.incoming_fire(4), lambda cell: fire(enemies, cell, 2)),
        (dl.drawn_fire(4), lambda cell: fire(idle, cell, 2)),
    ):
        values = measured(unit, term)
        assert len(values) > 60
        assert values == pytest.approx({cell: oracle(cell) for cell in values}, abs=1e-4), term.name


@pytest.mark.parametrize(
    ("tile", "lead", "share"), [("wall", 10, 1 - 5 / 41), ("wall", 1, 0), ("water", 10, 1 - 5 / 41)]
)
def test_an_enemy_counts_if_it_could_walk_round_to_a_shot_in_time(tile, lead, share):
    """It takes five steps to (9, 3): two up, two across and one down."""
    terrain = dl.Terrain(np.ones((11, 40)))
    terrain.set((10, 3, 1, 5), tile)
    tactics = dl.Tactics(terrain, {"man": {}, "wolf": {"speed": 4, "weapon": {"range": 1.5}}})
    tactics.update({"a": (5, 5)}, Troops({1: (11, 4)}, types="wolf"))
    (found,) = tactics.explain(dl.Query(dl.points([(9, 4)]), dl.incoming_fire(lead)), "a").candidates
    assert found.score == pytest.approx(2.4 * share)


@pytest.mark.parametrize("seed", range(4))
def test_fire_from_a_walk_away_follows_changes_of_terrain(seed):
    rng, terrain = np.random.default_rng(seed), dl.Terrain(np.ones((14, 14)))
    types, query = (
        {"wolf": {"speed": 1, "weapon": {"range": 3}}},
        dl.Query(dl.ring(dl.SELF, 0, 20), dl.incoming_fire(3)),
    )
    kept = dl.Tactics(terrain, types)
    for _ in range(25):
        terrain.set(tuple(rng.integers(1, 13, 2).tolist()), str(rng.choice(["open", "wall", "slow", "water"])))
        fresh = dl.Tactics(terrain, types)
        for tactics in (kept, fresh):
            tactics.update({"a": (0, 0)}, {1: (7, 7)})
        assert kept.explain(query, "a") == fresh.explain(query, "a")


def test_an_enemy_that_cannot_walk_into_range_does_not_count():
    sim = battle("....~~~~~~.", blue=[squad("walker", (0, 0))], red=[squad("rifleman", (10, 0))])
    assert measured(sim.unit("blue-1"), dl.incoming_fire(99)) == pytest.approx(
        {(x, 0): 2.4 * (x > 1) for x in range(4)}
    )


def test_a_spent_turret_is_no_threat():
    sim = battle("....", blue=[squad("walker", (0, 0))], threats=[{"at": [3, 0], "weapon": {"uses": 1}}])
    terms = dl.incoming_fire(), dl.layer("exposure"), dl.dead_ground()
    assert [here(sim.unit("blue-1"), term) for term in terms] == pytest.approx([2.4, 1, 0])
    assert [here(advance(sim, 2).unit("blue-1"), term) for term in terms] == [0, 0, 1]


def test_cover_counts_on_both_sides_and_turrets_count():
    keys = {"blue": [squad("rifleman", (0, 0))], "red": [squad("rifleman", (6, 0))]}
    sim = battle(".o...o.", **keys, threats=[{"at": [3, 0], "weapon": {"range": 2}}])
    unit = sim.unit("blue-1")
    terms = dl.firepower(), dl.incoming_fire(), dl.incoming_fire(cover=False), dl.target_in_cover()
    assert [here(unit, term) for term in terms] == pytest.approx([0.4, 0.96, 2.4, 1])
    assert [here(unit, term()) for term in (dl.target_firepower, dl.target_range, dl.target_speed)] == pytest.approx(
        [2.4, 8, 0.25]
    )
    alone = battle("....", blue=keys["blue"], threats=[{"at": [3, 0], "weapon": {}}])
    assert here(alone.unit("blue-1"), dl.incoming_fire()) == pytest.approx(2.4)


def test_a_claim_takes_an_enemy_out_of_drawn_fire():
    sim = battle(
        field(14, 3), blue=[squad("walker", (0, 0)), squad("walker", (0, 2))], red=[squad("rifleman", (11, 1))]
    )
    drawn = dl.drawn_fire(), dl.points([(5, 0)])
    assert measured(sim.unit("blue-1"), *drawn) == {(5, 0): pytest.approx(2.4)}
    sim.order("blue-2", dl.take(dl.Query(dl.points([(5, 2)]))))
    assert measured(advance(sim, 1).unit("blue-1"), *drawn) == {(5, 0): 0}


def test_the_balance_terms_follow_from_the_layers_as_units_move_die_and_are_copied():
    blue, red = (
        squad("rifleman", (0, 0, 4, 9), 7, "assault", goal=[28, 4]),
        squad("rifleman", (26, 0, 4, 9), 6, "assault", goal=[1, 4]),
    )
    sim, checked = (
        battle(field(30, 9), blue=[blue], red=[red], changes=[{"tick": 30, "area": [14, 2, 1, 4], "to": "wall"}]),
        0,
    )
    while sim.run(ticks=7) is None:
        sim.fork(seed=sim.tick).run(ticks=9)  # it shares the workspace
        unit = sim.team("blue").units[0]
        if (enemy := unit.nearest_enemy) and here(unit, dl.constant(1)):  # a friend may have claimed its cell
            own, (x, y), (enemy_x, enemy_y) = unit.layer("friendly"), unit.position, enemy.position
            threat = unit.layer("threat")
            assert np.array_equal(own, dl.Simulation.fork(sim, known_to="blue").team("blue").layer("friendly"))
            assert here(unit, dl.advantage()) == pytest.approx(own[y, x] / (own[y, x] + threat[enemy_y, enemy_x]))
            ours = own[enemy_y, enemy_x]
            assert here(unit, dl.fire_superiority()) == pytest.approx(
                ours / (ours + threat[y, x]) if threat[y, x] else 1
            )
            checked += 1
    assert checked > 8


def test_a_stray_has_little_support_and_finds_its_friends():
    sim = battle(field(30, 3), blue=[squad("rifleman", (0, 0)), squad("rifleman", (20, 0, 2, 3), 6)])
    assert here(sim.unit("blue-1"), dl.support()) == 1
    sim.order("blue", dl.hold(dl.Query(dl.reachable(0)), together=True))
    assert here(advance(sim, 1).unit("blue-1"), dl.support()) == pytest.approx(1 / 6, abs=0.02)
    sim.order("blue-1", dl.move(dl.FRIENDS))
    assert advance(sim, 100).unit("blue-1").position[0] >= 19


def test_a_standoff_lasts_from_first_contact_to_the_first_hit():
    sim = battle(field(12, 1), blue=[squad("rifleman", (0, 0)), squad("rifleman", (1, 0))], red=[])
    advance(sim, 20).spawn("walker", team="red", at=(11, 0))
    unit = advance(sim, 9).unit("blue-1")
    assert (here(unit, dl.standoff()), here(unit, dl.friends_firing())) == (9, 0)
    sim.modify("blue", accuracy=1, damage=1)
    sim.move("red-1", (9, 0))
    assert (here(advance(sim, 1).unit("blue-1"), dl.standoff()), here(unit, dl.friends_firing())) == (0, 1)


def test_a_grenade_goes_to_the_thick_of_the_enemy_and_not_near_friends():
    red = [squad("walker", (4, 0)), squad("walker", (6, 4, 1, 3), 3)]
    sim = battle(field(9, 9), units=UNITS, blue=[squad("thrower", (0, 3))], red=red)
    assert here(sim.unit("blue-1"), dl.best_throw("bomb")) == pytest.approx(60 + 2 * 40)
    (twin := sim.fork()).order("blue-1", dl.use("bomb"))
    assert [each.target for each in advance(twin, 1).events if each.kind == "order" and each.order == "use"] == [
        each.name for each in sim.team("red").units if each.position == (6, 5)
    ]
    sim.spawn("walker", team="blue", at=(5, 5))
    assert here(sim.unit("blue-1"), dl.best_throw("bomb")) == pytest.approx(60)
