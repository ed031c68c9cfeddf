import math
from collections import Counter

import numpy as np
import pytest

import defilade as dl
from defilade.compiled import kernel
from defilade.grid.moves import Grid
from defilade.paths.level import suits_runs
from oracles import least_costs, open_points, random_walkable, walked_cost


def random_cost(rng, terrain, neighbours):
    """Level, varied or extreme costs; perhaps with walls of inf, and perhaps with odd costs on blocked cells."""
    heat = dl.HeatMap(terrain, neighbours).rebuild(open_points(rng, terrain.walkable, 4), 10, radius=6)
    shape = terrain.shape
    level = [np.full(shape, value) for value in (1.0, 0.3, 7e40)]
    varied = [1 + 4 * heat, 1 + 0.001 * heat, (1 + heat) / 1000, rng.integers(1, 4, shape).astype(float)]
    varied.append(np.where(rng.random(shape) < 0.3, 9e4, 1.0))
    extreme = [10 ** rng.uniform(-9, 9, shape), np.where(rng.random(shape) < 0.3, 1e30, 1.0)]
    kind = [level, level, varied, varied, extreme][rng.integers(5)]
    cost = kind[rng.integers(len(kind))]
    if rng.random() < 0.4:
        cost[~terrain.walkable] *= rng.choice([1e-9, 1e-3, 1e3, 1e9, np.inf])
    if rng.random() < 0.6:
        cost[rng.random(shape) < rng.choice([0.02, 0.15])] = np.inf
        if rng.random() < 0.5:
            cost[0, 0] = np.inf
    return cost


@kernel
def _suits_runs(grid: Grid):
    return suits_runs(grid)


def special_path(finder):
    """Which search the finder has been using, and where its infinite costs are."""
    search, costs = finder._search, finder._query.costs
    if costs.cheapest == costs.dearest:
        kind = "corners" if finder._algorithm == "ibp-b*" and _suits_runs(finder._query.grid) else "level"
    else:
        kind = "heap" if search.tree.visit else "buckets"
    if finder._algorithm == "a*" and kind == "heap" and costs.dearest <= 1e5 * costs.cheapest:
        kind = "buckets"  # it has only the heap, but must meet these costs too
    return kind, "first cell" if np.isinf(costs.scaled[0, 0]) else "elsewhere" if costs.has_infinite else "nowhere"


def assert_all_reached(reached, searches=("corners", "level", "buckets", "heap")):
    for search in searches:
        for infinite in ("first cell", "elsewhere", "nowhere"):
            assert reached[search, infinite] >= 3, (search, infinite)


def random_case(seed, neighbours, **options):
    rng = np.random.default_rng(seed)
    walkable = random_walkable(rng)
    terrain = dl.Terrain(walkable)
    cost = random_cost(rng, terrain, neighbours)
    finder = dl.Pathfinder(terrain, neighbours, **options)
    finder.set_cost(cost)
    return rng, walkable, cost, finder


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("algorithm", ["ibp-b*", "a*"])
def test_paths_match_dijkstra(neighbours, algorithm):
    found, reached = 0, Counter()
    for seed in range(250):
        rng, walkable, cost, finder = random_case(seed, neighbours, algorithm=algorithm)
        starts, goals = open_points(rng, walkable, 16), open_points(rng, walkable, 16)
        fields = least_costs(walkable, cost, neighbours, starts)
        for start, goal, field, path in zip(starts, goals, fields, finder.find_many(starts, goals), strict=True):
            best = field[goal[1], goal[0]] if np.isfinite(cost[start[1], start[0]]) else math.inf
            assert path.cost == pytest.approx(best, rel=1e-7), seed
            if path:
                found += 1
                assert (path.cells[[0, -1]] == [start, goal]).all()
                assert walked_cost(walkable, cost, neighbours, path.cells) == pytest.approx(best, rel=1e-7)
        reached[special_path(finder)] += 1
    assert found > 2000
    assert_all_reached(reached, ("level", "buckets", "heap") + ("corners",) * (algorithm == "ibp-b*"))


@pytest.mark.parametrize("neighbours", [4, 8])
def test_fields_and_sets_of_goals_match_dijkstra(neighbours):
    reached = Counter()
    for seed in range(250):
        rng, walkable, cost, finder = random_case(seed, neighbours)
        if not (walkable & np.isfinite(cost)).any():
            continue
        points = open_points(rng, walkable & np.isfinite(cost), 5)
        fields = least_costs(walkable, cost, neighbours, points)
        nearest = fields.min(axis=0)
        np.testing.assert_allclose(finder.distance_field(points), nearest, rtol=1e-7)
        limit = 1.0001 * np.median(nearest[np.isfinite(nearest)])
        np.testing.assert_allclose(
            finder.distance_field(points, limit=limit), np.where(nearest > limit, np.inf, nearest)
        )

        start, goals, field = points[0], points[1:], fields[0]
        assert finder.find_any(start, goals).cost == pytest.approx(field[goals[:, 1], goals[:, 0]].min(), rel=1e-7)
        centre = rng.integers(walkable.shape[::-1])
        rows, columns = np.indices(walkable.shape)
        distance = np.hypot(columns - centre[0], rows - centre[1])
        assert finder.find(start, centre, within=3).cost == pytest.approx(field[distance <= 3].min(), rel=1e-7)
        closest = distance[np.isfinite(field)].min()
        path = finder.find(start, centre, nearest=True)
        assert path.cost == pytest.approx(field[distance <= closest + 1e-9].min(), rel=1e-7)
        assert path.status == ("nearest" if closest else "found")
        reached[special_path(finder)] += 1
    assert_all_reached(reached)


@pytest.mark.parametrize("neighbours", [4, 8])
def test_level_ground_with_blocks_matches_dijkstra_as_terrain_changes(neighbours):
    rng = np.random.default_rng(neighbours)
    for _ in range(25):
        terrain = dl.Terrain(np.ones(rng.integers(12, 36, 2)))
        finder = dl.Pathfinder(terrain, neighbours)
        for _ in range(3):
            for _ in range(rng.integers(1, 7)):
                size = rng.permutation([rng.integers(1, 4), rng.integers(1, 12)])
                terrain.set((*rng.integers(terrain.shape[::-1] - size + 1), *size), "wall")
            walkable, cost = terrain.walkable, np.ones(terrain.shape)
            starts = open_points(rng, walkable, 6)
            for start, field in zip(starts, least_costs(walkable, cost, neighbours, starts), strict=True):
                for goal in open_points(rng, walkable, 12):
                    path = finder.find(start, goal)
                    assert path.cost == pytest.approx(field[goal[1], goal[0]])
                    assert not path or (path.cells[[0, -1]] == [start, goal]).all()
                assert not path or walked_cost(walkable, cost, neighbours, path.cells) == pytest.approx(path.cost)


def test_a_tolerance_bounds_the_extra_cost_and_saves_work():
    saved = 0
    for seed in range(60):
        rng, walkable, _, exact = random_case(seed, 8)
        loose = random_case(seed, 8, tolerance=0.3)[3]
        for start, goal in zip(open_points(rng, walkable, 8), open_points(rng, walkable, 8), strict=True):
            best, good = exact.find(start, goal), loose.find(start, goal)
            assert good.cost <= best.cost * 1.3 + 1e-9
            saved += best.expanded - good.expanded
    assert saved > 0


def test_breadth_first_search_takes_the_fewest_steps():
    rng = np.random.default_rng(0)
    for _ in range(40):
        walkable = random_walkable(rng)
        start, goal = open_points(rng, walkable, 2)
        best = least_costs(walkable, np.ones(walkable.shape), 4, [start])[0, goal[1], goal[0]]
        assert dl.Pathfinder(dl.Terrain(walkable), algorithm="bfs").find(start, goal).cost == best


def test_every_moving_ai_row(shared):
    files = sorted((shared / "maps/movingai").glob("*.scen"))
    assert files
    for file in files:
        finder = dl.Pathfinder(dl.load_map(file.with_suffix("")))
        for row in file.read_text().splitlines()[1:]:
            if row.strip():
                x, y, goal_x, goal_y, length = row.split()[-5:]
                path = finder.find((int(x), int(y)), (int(goal_x), int(goal_y)))
                assert path.cost == pytest.approx(float(length), abs=0.01), (file.name, row)
