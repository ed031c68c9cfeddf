"""The choice of search, called as a battle calls it: unscaled costs, any mirror image, and used scratch memory."""

import numpy as np
import pytest

import defilade as dl
from defilade.compiled import F64, kernel
from defilade.grid.frontier import BUCKETS, Frontier, enqueue_one, flood, restart, seed
from defilade.grid.moves import STEPS, Grid, mirrored_set
from defilade.paths.ibp import Search
from defilade.paths.policy import find_path
from oracles import least_costs, open_points, random_walkable, walked_cost


@kernel
def _find(search: Search, grid: Grid, cost: F64, start: int, goal: int, mirror: int):
    search.goals[0] = search.aim = goal
    return find_path(search, grid, cost, start, 1, mirror)


def path_of(search, grid, cost, start, goal, mirror=0):
    count = _find(search, grid, cost, int(start @ (1, grid.width)), int(goal @ (1, grid.width)), mirror)
    return np.column_stack(np.divmod(search.path[:count], grid.width)[::-1])


COSTS = {
    "level": lambda rng, shape: np.ones(shape),
    "a few hot cells": lambda rng, shape: np.where(rng.random(shape) < 0.02, 3.0, 1.0),
    "hot": lambda rng, shape: 30 + 10 * rng.random(shape),
    "roads": lambda rng, shape: rng.choice([0.1, 1, 2], shape),
    "blockers": lambda rng, shape: (1 + 40 * rng.random(shape)) * rng.choice([1, 1024], shape, p=[0.8, 0.2]),
    "extreme": lambda rng, shape: 10 ** rng.uniform(0, 25, shape),
}


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize("neighbours", [4, 8])
def test_near_and_far_paths_are_the_best_whatever_ran_before(kind, neighbours):
    rng, found = np.random.default_rng(0), 0
    for _ in range(25):
        walkable = random_walkable(rng)
        cost, grid, used = COSTS[kind](rng, walkable.shape), Grid(walkable, neighbours), Search(walkable.size)
        starts, everywhere = open_points(rng, walkable, 4), np.argwhere(walkable)[:, ::-1]
        for start, field in zip(starts, least_costs(walkable, cost, neighbours, starts), strict=True):
            goals = rng.permutation(everywhere[np.isfinite(field[walkable])])
            for goal in [*goals[:2], *goals[np.abs(goals - start).max(axis=1) <= 2][:6]]:
                fresh, mirror = Search(walkable.size), int(rng.integers(4))
                used.cheapest = fresh.cheapest = min(cost.min(), 1)
                path = path_of(used, grid, cost, start, goal, mirror)
                assert (path[[0, -1]] == [start, goal]).all()
                assert walked_cost(walkable, cost, neighbours, path) == pytest.approx(field[goal[1], goal[0]], rel=1e-7)
                assert np.array_equal(path, path_of(fresh, Grid(walkable, neighbours), cost, start, goal, mirror))
                assert used.expanded == fresh.expanded
                found += 1
    assert found > 300


@pytest.mark.parametrize("kind", ["level", "a few hot cells", "hot"])
@pytest.mark.parametrize("neighbours", [4, 8])
def test_a_mirrored_search_of_a_mirrored_map_takes_the_mirrored_path(kind, neighbours):
    rng, terrain = np.random.default_rng(1), dl.generate_map("town", 40, 30, seed=3)
    walkable, search = terrain.walkable, Search(terrain.tiles.size)
    cost, grid = np.rint(COSTS[kind](rng, walkable.shape)), Grid(walkable, neighbours)
    for mirror, axis in [(1, 1), (2, 0)]:
        flipped, flipped_cost = Grid(np.flip(walkable, axis), neighbours), np.flip(cost, axis).copy()

        def flip(points, axis=axis):
            return np.abs(points - np.array([39 * axis, 29 * (1 - axis)]))

        for start, goal in open_points(rng, grid.regions == np.bincount(grid.regions[walkable]).argmax(), 120).reshape(
            -1, 2, 2
        ):
            path = path_of(search, grid, cost, start, goal)
            assert np.array_equal(flip(path), path_of(search, flipped, flipped_cost, flip(start), flip(goal), mirror))


def test_short_trips_through_heat_and_long_ones_past_it_queue_little():
    walkable = np.ones((200, 200), bool)
    walkable[:190, 100] = False
    cost, grid, search = np.ones(walkable.shape), Grid(walkable, 8), Search(walkable.size)
    cost[:20, :20] = 40
    assert len(path_of(search, grid, cost, np.array([9, 9]), np.array([11, 10]))) == 3
    assert search.forward.seen_count == 0
    assert len(path_of(search, grid, cost, np.array([90, 5]), np.array([110, 5]))) > 370
    assert search.expanded < 200


def test_costs_too_far_apart_for_buckets_take_bounded_work():
    walkable, search = np.ones((150, 150), bool), Search(150 * 150)
    cost = 10 ** np.random.default_rng(2).uniform(0, 8, walkable.shape)
    path_of(search, Grid(walkable, 8), cost, np.array([0, 0]), np.array([149, 149]))
    assert search.tree.visit and search.expanded < 12 * walkable.size


@kernel
def _mirrored_set(directions: int, mirror: int):
    return mirrored_set(directions, mirror)


def test_sets_of_directions_mirror_as_their_steps_do():
    for mirror in range(4):
        for direction, (dx, dy) in enumerate(STEPS):
            image = STEPS.index((-dx if mirror & 1 else dx, -dy if mirror & 2 else dy))
            assert _mirrored_set(1 << direction, mirror) == 1 << image


@kernel
def _flood_after_churn(frontier: Frontier, grid: Grid, cost: F64, moves: int):
    restart(frontier, False, 0)
    for move in range(moves):
        seed(frontier, 0, float(BUCKETS - 1 - move % 7))
    enqueue_one(frontier, 0, 3.0)
    flood(frontier, grid, cost, 1.0, np.inf)


def test_a_frontier_full_of_stale_entries_drops_them():
    frontier, cost = Frontier(5), np.ones((1, 5))
    _flood_after_churn(frontier, Grid(cost > 0, 4), cost, 3 * len(frontier.entries))
    assert frontier.labels.tolist() == [0, 1, 2, 3, 4]
    assert (frontier.expanded, frontier.waiting) == (5, 0)
