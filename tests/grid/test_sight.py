import numpy as np
from scipy import ndimage

import defilade as dl
from defilade.grid.regions import label_regions
from defilade.grid.sight import Views, sees
from defilade.maps import parse_rows
from defilade.replay.older.sight import unseal_corners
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
                assert seen == (near and line_is_clear(walkable, (x, y), other))


def test_nothing_is_seen_across_a_wall_that_feet_cannot_cross():
    rng = np.random.default_rng(3)
    for _ in range(60):
        walkable = rng.random(rng.integers(2, 40, 2)) > rng.choice([0.1, 0.4])
        walkable &= ~np.eye(*walkable.shape, rng.integers(-3, 4), bool)[:: rng.choice([1, -1])]
        sight, regions = dl.Sight(dl.Terrain(walkable)), ndimage.label(walkable)[0]
        for y, x in np.argwhere(walkable)[::5]:
            assert (regions[sight.field_of_view((x, y)) & walkable] == regions[y, x]).all()


def test_one_corner_hides_nothing_and_the_corners_of_a_room_are_seen():
    assert dl.Sight(parse_rows(".#\n..")).sees((0, 0), (1, 1))
    assert not dl.Sight(parse_rows(".#\n#.")).sees((0, 0), (1, 1))
    assert dl.Sight(parse_rows("####\n#..#\n#..#\n####")).field_of_view((1, 1)).all()


def test_the_unsealed_corners_of_format_1_let_lines_between_walls():
    rng = np.random.default_rng(4)
    leaks = 0
    for _ in range(40):
        walkable = random_walkable(rng, 13)
        views, width = Views(dl.Terrain(walkable)), walkable.shape[1]
        unseal_corners(views)
        for start, end in open_points(rng, walkable, 200).reshape(-1, 2, 2).tolist():
            seen = sees(views, start[1] * width + start[0], end[1] * width + end[0], 999)
            assert seen == line_is_clear(walkable, start, end, sealed_corners=False)
            leaks += seen and not line_is_clear(walkable, start, end)
    assert leaks > 20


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


def test_wedges_wider_than_a_word_follow_straight_lines():
    rng = np.random.default_rng(5)
    walkable = rng.random((170, 190)) > 0.002
    for start in open_points(rng, walkable, 3).tolist():
        view = dl.Sight(dl.Terrain(walkable)).field_of_view(start)
        np.testing.assert_array_equal(view.T, dl.Sight(dl.Terrain(walkable.T)).field_of_view(start[::-1]))
        for is_seen in (False, True):
            for end in open_points(rng, walkable & (view == is_seen), 25).tolist():
                assert line_is_clear(walkable, start, end) == is_seen
