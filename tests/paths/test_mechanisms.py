"""Each mechanism of the default IBP-B*, shown by switching it off."""

import numpy as np
import pytest

import defilade as dl
from defilade.maps import parse_rows
from defilade.paths import ibp
from oracles import open_points


def finder_without(mechanism, terrain, cost, neighbours=4):
    """With costs, runs over level ground are off too, so that the fronts do the work."""
    finder = dl.Pathfinder(terrain, neighbours)
    finder.set_cost(cost)
    finder._search.mechanisms = ibp.ALL_MECHANISMS & ~mechanism & ~(0 if cost is None else ibp.LEVEL_RUNS)
    return finder


def with_and_without(mechanism, terrain, cost, start, goal):
    return [finder_without(off, terrain, cost).find(start, goal) for off in (0, mechanism)]


def nearly_level(terrain):
    cost = np.ones(terrain.shape)
    cost[-1, 0] = 2
    return cost


def test_the_greedy_run_crosses_open_ground_in_as_many_steps_as_the_path():
    terrain = dl.Terrain(np.ones((80, 80)))
    on, off = with_and_without(ibp.GREEDY_RUN, terrain, nearly_level(terrain), (0, 0), (79, 70))
    assert on.cost == off.cost == on.expanded == 149
    assert off.expanded > 3 * on.expanded


def test_dearer_ground_branches_a_run_as_a_wall_does():
    cost = np.ones((3, 9))
    cost[1, 4] = 10
    path = finder_without(0, dl.Terrain(np.ones((3, 9))), cost).find((0, 1), (8, 1))
    assert (path.cost, [4, 1] in path.cells.tolist()) == (10, False)


def test_rebirth_brings_back_the_branches_that_lead_out_of_a_pocket():
    terrain = parse_rows("..........\n..#####...\n......#...\n..#####...\n..........")
    on, off = with_and_without(ibp.REBIRTH, terrain, nearly_level(terrain), (4, 2), (9, 2))
    assert on.cost == 15
    assert not off


def test_two_fronts_spare_a_flood_when_the_goal_is_in_a_pocket():
    terrain = dl.Terrain(np.ones((101, 101)))
    for wall in [(70, 48, 1, 5), (70, 48, 25, 1), (70, 52, 25, 1)]:
        terrain.set(wall, "wall")
    on, off = with_and_without(ibp.TWO_FRONTS, terrain, nearly_level(terrain), (30, 50), (72, 50))
    assert on.cost == off.cost
    assert on.expanded < off.expanded / 3


def test_pre_exploration_keeps_one_run_from_going_over_the_same_ground():
    terrain = dl.Terrain(np.ones((60, 60)))
    cost = 1 + np.random.default_rng(0).random(terrain.shape) / 100
    finders = [finder_without(off, terrain, cost) for off in (0, ibp.PRE_EXPLORATION)]
    on, off = (finder.find((0, 0), (59, 59)) for finder in finders)
    assert on.cost == pytest.approx(off.cost)
    assert on.expanded < 3 * cost.size
    # Without it the fronts visit each cell so often that the search is handed to the heap.
    assert [finder._search.tree.visit for finder in finders] == [0, 1]


def test_peer_waiting_turns_the_first_meeting_into_the_best():
    rng, terrain = np.random.default_rng(0), dl.generate_map("town", 60, 40)
    cost = 1 + 4 * dl.HeatMap(terrain).rebuild(open_points(rng, terrain.walkable, 20), radius=10)
    pairs = [
        with_and_without(ibp.PEER_WAITING, terrain, cost, *open_points(rng, terrain.walkable, 2)) for _ in range(50)
    ]
    assert all(on.cost <= off.cost + 1e-9 for on, off in pairs)
    assert any(on.cost < off.cost - 0.01 for on, off in pairs)


def test_long_runs_over_level_ground_queue_only_corners():
    terrain = dl.Terrain(np.ones((200, 200)))
    terrain.set((100, 0, 1, 190), "wall")
    level, uneven = (
        finder_without(0, terrain, cost, 8).find((95, 5), (105, 5)) for cost in (None, nearly_level(terrain))
    )
    assert level.cost == pytest.approx(uneven.cost)
    assert level.expanded < uneven.expanded / 50


@pytest.mark.parametrize("neighbours", [4, 8])
def test_among_equal_paths_it_prefers_few_turns(neighbours):
    terrain = dl.Terrain(np.ones((40, 60)))
    assert dl.Pathfinder(terrain, neighbours).find((3, 2), (50, 31)).turns == 1
    terrain.set((30, 0, 1, 35), "wall")
    for cost in (None, nearly_level(terrain)):
        assert finder_without(0, terrain, cost, neighbours).find((3, 2), (50, 21)).turns <= 5
