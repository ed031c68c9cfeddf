import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, one_to_a_cell, squad, trail
from oracles import legal_moves

CORRIDOR = "\n".join(["." * 10 + ("....." if y == 5 else "#####") + "." * 10 for y in range(11)])


@pytest.mark.parametrize(("speed", "ticks"), [(0.25, 80), (0.1, 200), (1, 20), (2.5, 8)])
def test_speed_is_cells_a_tick(speed, ticks):
    sim = battle(field(21, 1), units={"u": {"speed": speed}}, blue=[squad("u", (0, 0), 1, "move", goal=[20, 0])])
    assert advance(sim, ticks - 1).unit("blue-1").position != (20, 0)
    assert advance(sim, 1).unit("blue-1").position == (20, 0)
    assert sim.run().reason == "done"


def test_slow_ground_and_diagonals_take_longer():
    assert battle("." + "," * 10, blue=[squad("walker", (0, 0), 1, "move", goal=[10, 0])]).run().ticks == 81
    assert battle(field(11, 11), blue=[squad("walker", (0, 0), 1, "move", goal=[10, 10])]).run().ticks == 58


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("neighbours", [4, 8])
def test_25_each_way_pass_through_one_corridor(seed, neighbours):
    east, west = (
        squad("walker", (0, 0, 8, 11), 25, "move", goal=[21, 5]),
        squad("walker", (17, 0, 8, 11), 25, "move", goal=[3, 5]),
    )
    sim = battle(CORRIDOR, blue=[east, west], seed=seed, max_ticks=1500, rules={"neighbours": neighbours})
    assert sim.run(one_to_a_cell).reason == "done"
    x = sim.positions("blue")[:, 0]
    assert (x[:25] >= 15).all()
    assert (x[25:] < 10).all()


def test_friends_queue_at_a_door_and_do_not_take_the_long_way():
    rows = "\n".join("." * 8 + ("." if y in (2, 29) else "#") + "." * 8 for y in range(30))
    sim = battle(rows, blue=[squad("walker", (0, 0, 6, 6), 24, "move", goal=[14, 2])])
    lowest = []
    assert sim.run(lambda sim: lowest.append(sim.positions("blue")[:, 1].max())).reason == "done"
    assert max(lowest) < 12
    assert (sim.positions("blue")[:, 0] > 8).all()


def test_an_idle_friend_steps_aside_and_comes_back():
    rows = "####.####\n.........\n#########"
    sim = battle(rows, blue=[squad("walker", (4, 1)), squad("walker", (0, 1), 1, "move", goal=[8, 1])])
    assert trail(sim, "blue-1", 120) == [(4, 1), (4, 0), (4, 1)]
    assert sim.unit("blue-2").position == (8, 1)


def test_an_idle_friend_in_a_corridor_changes_places_and_comes_back():
    sim = battle(field(9, 1), blue=[squad("walker", (4, 0)), squad("walker", (0, 0), 1, "move", goal=[8, 0])])
    assert trail(sim, "blue-1", 120) == [(4, 0), (3, 0), (4, 0)]
    assert sim.unit("blue-2").position == (8, 0)


@pytest.mark.parametrize("count", [5, 40, 300])
def test_a_squad_gathers_closely(count):
    sim = battle(field(70, 40), blue=[squad("walker", (0, 5, 15, 30), count, "move", goal=[50, 20])], max_ticks=3000)
    assert sim.run(one_to_a_cell).reason == "done"
    assert np.hypot(*(sim.positions("blue") - (50, 20)).T).max() <= np.sqrt(count / np.pi) + 2


def test_a_unit_goes_round_an_enemy_that_blocks_the_short_way():
    rows = ".........\n.#######.\n.........\n#########"
    sim = battle(rows, blue=[squad("walker", (0, 2), 1, "move", goal=[8, 2])], red=[squad("walker", (4, 2))])
    assert trail(sim, "blue-1", 200)[-1] == (8, 2)


@pytest.mark.parametrize("seed", range(12))
def test_random_crowds_make_only_legal_moves_and_all_arrive(seed):
    rng = np.random.default_rng(seed)
    terrain = dl.generate_map(["town", "caves", "scatter"][seed % 3], 30, 22, seed=seed)
    goals = rng.permutation(np.argwhere(terrain.walkable)[:, ::-1])[:4].tolist()
    neighbours = [4, 8][seed % 2]
    squads = [squad(["walker", "runner"][n % 2], (0, 0, 30, 22), 12, "move", goal=goal) for n, goal in enumerate(goals)]
    sim = battle(str(terrain), blue=squads, seed=seed, rules={"neighbours": neighbours})
    before = sim.positions("blue")
    while sim.result is None:
        sim.step()
        one_to_a_cell(sim)
        for old, new in zip(before.tolist(), (before := sim.positions("blue")).tolist(), strict=True):
            assert old == new or tuple(new) in set(legal_moves(terrain.walkable, *old, neighbours))
    assert sim.result.reason == "done"
