"""A change of terrain gives what a fresh start would, and costs by what it touches."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

import defilade as dl
from defilade.compiled import U8, kernel
from defilade.grid.cache import CellCache, forget
from defilade.grid.checks import Area
from defilade.grid.cover import cover_by_code, shelter_masks, update_shelter
from defilade.grid.moves import STEPS, Grid, measure_corners
from oracles import least_costs, legal_moves, open_points, random_walkable


def change(rng, terrain, tiles=("wall", "open")):
    for _ in range(rng.choice([1, 1, 2, 12])):
        corner = rng.integers(terrain.shape[::-1])
        size = np.minimum(rng.choice([1, 1, 1, 2, 30], 2), terrain.shape[::-1] - corner)
        terrain.set((*corner, *size), rng.choice(tiles))


def assert_same_regions(regions, walkable):
    expected, count = ndimage.label(walkable)
    np.testing.assert_array_equal(regions > 0, walkable)
    assert not regions[~walkable].any()
    assert len(set(regions[walkable])) == len(set(zip(regions[walkable], expected[walkable], strict=True))) == count


@pytest.mark.parametrize("neighbours", [4, 8])
def test_an_updated_grid_matches_the_plain_rules(neighbours):
    rng = np.random.default_rng(neighbours)
    for _ in range(60):
        terrain = dl.Terrain(random_walkable(rng))
        grid = Grid(terrain.walkable, neighbours)
        is_open, moves, regions = grid.open, grid.moves, grid.regions
        measure_corners(grid)
        for _ in range(25):
            version = terrain.version
            change(rng, terrain)
            grid.update(terrain.walkable, terrain.changes_since(version))
            if rng.random() < 0.1:
                change(rng, terrain)
                grid.rebuild(terrain.walkable)
                measure_corners(grid)
            fresh = Grid(terrain.walkable, neighbours)
            measure_corners(fresh)
            assert (is_open == terrain.walkable).all() and (moves == fresh.moves).all()
            assert (grid.to_corner == fresh.to_corner).all()
            assert (grid.open_count, grid.corner_count) == (terrain.walkable.sum(), fresh.corner_count)
            assert_same_regions(regions, terrain.walkable)
        for (y, x), bits in np.ndenumerate(moves):
            steps = {(x + dx, y + dy) for turn, (dx, dy) in enumerate(STEPS) if bits >> turn & 1}
            assert steps == set(legal_moves(terrain.walkable, x, y, neighbours))


def test_a_split_or_a_merge_costs_by_the_smaller_side():
    walkable = np.ones((300, 300), bool)
    walkable[5, :6] = walkable[:6, 5] = False
    grid = Grid(walkable, 8)
    for is_open in (True, False, True):
        before, walkable[5, 2] = grid.incremental.visited, is_open
        grid.update(walkable, [(2, 5, 1, 1)])
        assert (grid.regions[0, 0] == grid.regions[99, 99]) == is_open
        assert 25 <= grid.incremental.visited - before <= 4 * 25


def test_a_huge_change_or_the_last_label_starts_again_in_place():
    grid = Grid(np.ones((100, 100), bool), 8)
    regions, walkable = grid.regions, np.random.default_rng(0).random((100, 100)) > 0.45
    grid.update(walkable, [(0, 0, 100, 100)])
    assert grid.incremental.visited < walkable.size
    assert_same_regions(regions, walkable)
    grid.incremental.last_label, walkable[:, 50] = 2**31 - 1, False
    grid.update(walkable, [(50, 0, 1, 100)])
    assert_same_regions(regions, walkable)


@kernel
def reshelter(shelter: U8, codes: U8, behind: U8, inside: U8, grid: Grid, area: Area):
    update_shelter(shelter, codes, behind, inside, grid, area)


@kernel
def forget_near(cache: CellCache, area: Area):
    forget(cache, area, 1)


def test_updated_shelter_matches_fresh_masks():
    rng = np.random.default_rng(0)
    for _ in range(40):
        terrain = dl.Terrain(random_walkable(rng, 12))
        shelter, grid = np.zeros(terrain.shape, np.uint8), Grid(terrain.walkable, 8)
        for _ in range(10):
            version = terrain.version
            change(rng, terrain, ("cover", "open", "wall"))
            for area in terrain.changes_since(version):
                reshelter(shelter, terrain.codes, *cover_by_code(terrain.tileset), grid, area)
            np.testing.assert_array_equal(shelter, shelter_masks(terrain.codes, terrain.tileset))


def test_thousands_of_changes_stay_local_in_bounded_memory():
    terrain = dl.Terrain(np.ones((300, 300)))
    areas = [(cell % 300, cell // 300, 1, 1) for cell in range(70_000)]
    for area in areas:
        terrain.set(area, "wall")
    for count in (0, 1, 65, 16_384):
        assert terrain.changes_since(terrain.version - count) == areas[len(areas) - count :]
    assert terrain.changes_since(0) == [(0, 0, 300, 300)]
    assert len(pickle.dumps(terrain)) < 3 * 300 * 300 + 2**18 + 1000


@pytest.mark.parametrize("area", [(3, 0), (0, -1), (1, 1, 3, 1), (1, 1, 1, 0), (2, 2, -1, 1), (0.5, 1), (1, 1, 1)])
def test_an_area_off_the_map_is_refused(area):
    with pytest.raises(dl.DefiladeError, match="area"):
        dl.Terrain(np.ones((3, 3))).set(area, "wall")


def test_caches_drop_exactly_the_entries_that_a_change_touches():
    rng = np.random.default_rng(0)
    terrain = dl.Terrain(rng.random((70, 90)) > 0.05)
    sight = dl.Sight(terrain)
    entries = sight._views.cache.entries
    for _ in range(30):
        for point in open_points(rng, terrain.walkable, 400):
            sight.field_of_view(point, rng.choice([0, 3, 7, 8, 16, 99]))
        (x, y), held = rng.integers(terrain.shape[::-1]).tolist(), entries["key"] != 0
        touched = (entries["left"] <= x + 3) & (entries["right"] >= x - 1)
        touched &= (entries["top"] <= y + 2) & (entries["bottom"] >= y - 1)
        forget_near(sight._views.cache, (x, y, 3, 2))
        np.testing.assert_array_equal(entries["key"] != 0, held & ~touched)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("cost_walls", [0, 0.03])
def test_a_pathfinder_follows_changes(size, cost_walls):
    rng = np.random.default_rng(size)
    for neighbours in (4, 8) * 4:
        terrain = dl.Terrain(np.ones(rng.integers(8, 24, 2)))
        cost = np.where(rng.random(terrain.shape) < cost_walls, np.inf, 1.0)
        finder = dl.Pathfinder(terrain, neighbours, size=size)
        finder.set_cost(cost)
        for _ in range(10):
            change(rng, terrain, ("wall", "open", "open"))
            padded = np.pad(terrain.walkable & np.isfinite(cost), (0, size - 1))
            fits = np.lib.stride_tricks.sliding_window_view(padded, (size, size)).all(axis=(2, 3))
            if fits.any():
                start, *goals = open_points(rng, fits, 9)
                field = least_costs(fits, cost, neighbours, [start])[0]
                for x, y in goals:
                    assert finder.find(start, (x, y)).cost == pytest.approx(field[y, x])
                np.testing.assert_allclose(finder.distance_field([start]), field)


def test_one_cell_costs_little_on_a_large_map():
    terrain = dl.Terrain(np.ones((512, 512)))
    sight, heatmap = dl.Sight(terrain), dl.HeatMap(terrain)
    finder, wide = dl.Pathfinder(terrain), dl.Pathfinder(terrain, size=2)
    wide.set_cost(np.where(np.eye(512, k=400), np.inf, 1))
    seen, heat = np.zeros(terrain.shape, bool), np.zeros(terrain.shape)
    points = np.argwhere(terrain.walkable[::8, ::8]) * 8

    def use(tile):
        terrain.set((100, 100), tile)
        assert sight.field_of_view((99, 100), 6, out=seen)[100, 101] == (tile == "open")
        assert (heatmap.rebuild([(99, 100)], out=heat)[100, 100] > 0) == (tile == "open")
        assert bool(finder.find((90, 90), (100, 100))) == bool(wide.find((90, 90), (99, 99))) == (tile == "open")

    use("open")
    use("wall")
    heatmap.rebuild(points)
    for point in points:
        sight.sees(point, point + 5)
    measure_corners(finder._query.grid)
    measured = finder._query.grid.corners_measured
    # Any pass over the whole map in numpy needs a temporary array of its size.
    tracemalloc.start()
    try:
        use("open")
        use("wall")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 512 * 512 / 8
    assert 0 < finder._query.grid.corners_measured - measured < 2 * 8 * 512
    for cache in (sight._views.cache, heatmap._spread.cache):
        assert 0 < cache.examined < len(points) / 20
    for grid in (finder._query.grid, wide._query.grid, heatmap._spread.grid):
        assert 0 < grid.incremental.visited < 200
