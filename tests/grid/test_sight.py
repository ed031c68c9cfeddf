import numpy as np
from scipy import ndimage

import defilade as dl
from defilade.grid.regions import label_regions
from oracles import line_is_clear, open_points, random_walkable


def test_sight_is_symmetric_and_follows_straight_lines():
    rng = np.random.default_rng(0)
    for _ in range(25):
        walkable = random_walkable(rng, 13)
        sight, radius = dl.Sight(dl.Terrain(walkable)), rng.choice([3, 5.5, 99])
        points = [tuple(point) for point in np.argwhere(walkable)[:, ::-1].tolist()]
        views = {point: sight.field_of_view(point, radius) for point in points}
        for x, y in points:
            for other in points:
                seen = views[x, y][other[1], other[0]]
                assert seen == views[other][y, x]
                near = np.hypot(x - other[0], y - other[1]) <= radius
                assert (near and line_is_clear(walkable, (x, y), other)) in (seen, None)


def test_views_cross_word_boundaries_mirror_and_follow_terrain():
    rng = np.random.default_rng(1)
    terrain = dl.Terrain(rng.random((30, 200)) > 0.03)
    sight = dl.Sight(terrain)
    points = open_points(rng, terrain.walkable, 20)
    for _ in range(4):
        flipped = dl.Sight(dl.Terrain(terrain.walkable[:, ::-1]))
        for x, y in points:
            view = sight.field_of_view((x, y), 70)
            np.testing.assert_array_equal(view, flipped.field_of_view((199 - x, y), 70)[:, ::-1])
            assert sight.sees((x, y), (x // 2 + 50, 15)) == view[15, x // 2 + 50]
        terrain.set((rng.integers(190), rng.integers(25), 1, 5), "wall")


def test_water_and_low_cover_stop_feet_but_not_sight():
    for tile, seen in [("water", True), ("cover", True), ("door", False), ("wall", False)]:
        terrain = dl.Terrain([[1, 1, 1]])
        terrain.set((1, 0), tile)
        assert dl.Sight(terrain).sees((0, 0), (2, 0)) == seen
        assert not dl.Pathfinder(terrain).find((0, 0), (2, 0))


def test_regions_match_scipy():
    rng = np.random.default_rng(2)
    for _ in range(200):
        walkable = random_walkable(rng)
        np.testing.assert_array_equal(label_regions(walkable), ndimage.label(walkable)[0])
