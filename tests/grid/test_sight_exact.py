"""Sight over heights and through forests and smoke, against each line worked out alone in fractions."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage

import defilade as dl
from defilade.grid.relief import HEIGHT_GRAIN, MAX_HEIGHT
from defilade.grid.sight import Views, sees
from defilade.grid.tiles import SMOKE, Tileset
from oracles import line_is_clear

TILES = Tileset(
    {"hedge": {"blocks_sight": True}} | {f"forest{depth}": {"sight_depth": depth} for depth in (2, 3, 6, 16)}
)


def crossings(start, end):
    """Where a line meets each grid line of its major axis: how far along, the [y, x] either side, and how far over."""
    (x, y), (end_x, end_y) = start, end
    steps = max(abs(end_x - x), abs(end_y - y))
    for step in range(1, steps):
        along = Fraction(step, steps)
        at_x, at_y = x + along * (end_x - x), y + along * (end_y - y)
        yield along, (math.floor(at_y), math.floor(at_x)), (math.ceil(at_y), math.ceil(at_x)), at_x % 1 + at_y % 1


def forests_hide(depths, start, end):
    used = 0
    for _, low, high, over in crossings(start, end):
        depth = max(depths[cell] for cell, distance in ((low, over), (high, 1 - over)) if 2 * distance <= 1)
        used += Fraction(1, int(depth)) if 1 < depth < math.inf else 0
    return used >= 1


def ground_hides(heights, eye, start, end):
    first, last = (
        Fraction(heights[y, x]) + round(eye / HEIGHT_GRAIN) * Fraction(HEIGHT_GRAIN) for x, y in (start, end)
    )
    return any(
        Fraction(heights[low]) * (1 - over) + Fraction(heights[high]) * over > first * (1 - along) + last * along
        for along, low, high, over in crossings(start, end)
    )


def reference_sees(sight, start, end):
    terrain = sight.terrain
    depths = terrain.tileset.sight_depth[terrain.codes]
    if terrain.heights is not None and ground_hides(terrain.heights, sight.eye, start, end):
        return False
    return line_is_clear(depths > 1, start, end) and not forests_hide(depths, start, end)


def tilted(rng, shape, steepest):
    """A plane in whole grains. At eye 0 every line grazes it all the way."""
    return np.tensordot(rng.integers(-steepest, steepest, 2), np.indices(shape), 1) * HEIGHT_GRAIN


def scratches(rng, shape):
    return rng.choice([-HEIGHT_GRAIN, 0, HEIGHT_GRAIN], shape, p=[0.02, 0.96, 0.02])


GROUNDS = {
    "level": lambda rng, shape: None,
    "rough": lambda rng, shape: rng.random(shape) * 0.6,
    "hills": lambda rng, shape: ndimage.gaussian_filter(rng.normal(size=shape), 3) * 12,
    "terraces": lambda rng, shape: np.rint(ndimage.gaussian_filter(rng.normal(size=shape), 2) * 8) / 2,
    "spikes": lambda rng, shape: rng.choice([-MAX_HEIGHT, 0, MAX_HEIGHT], shape, p=[0.9, 0.05, 0.05]),
    "scratched plane": lambda rng, shape: tilted(rng, shape, 9000) + scratches(rng, shape),
    # Too steep for single precision to tell a scratch from none.
    "scratched cliff": lambda rng, shape: tilted(rng, shape, 10**9 // sum(shape)) + scratches(rng, shape),
}


def random_terrain(rng, shape, ground, clutter):
    opaque, forest = clutter * rng.choice([0, 0.02, 0.1]), clutter * rng.choice([0, 0.03, 0.12])
    shares = [1 - 2 * opaque - 4 * forest, opaque, opaque, *[forest] * 4]
    codes = rng.choice([0, 1, 6, 7, 8, 9, 10], shape, p=shares) + SMOKE * (rng.random(shape) < opaque)
    return terrain_of(codes, GROUNDS[ground](rng, shape))


def terrain_of(codes, heights):
    return dl.Terrain(np.ones(codes.shape), heights=heights, tileset=TILES).with_codes(codes.astype(np.uint8))


def standing_points(terrain):
    return [tuple(point) for point in np.argwhere(terrain.walkable)[:, ::-1].tolist()]


@pytest.mark.parametrize("ground", GROUNDS)
def test_views_match_the_reference_and_are_symmetric(ground):
    rng, outcomes = np.random.default_rng(0), set()
    for trial in range(24):
        terrain = random_terrain(rng, rng.integers(1, 15, 2), ground, clutter=trial % 2)
        sight, points = dl.Sight(terrain, rng.choice([0, 0, 0.2, 1.5, MAX_HEIGHT])), standing_points(terrain)
        radius = rng.choice([0, 1, 2, 3, 5.5, 9, 99, 99])
        seen = np.array([sight.field_of_view(point, radius)[terrain.walkable] for point in points])
        np.testing.assert_array_equal(seen, seen.T)
        for index in rng.permutation(len(points))[:2]:
            start = points[index]
            for end, is_seen in zip(points, seen[index], strict=True):
                expected = reference_sees(sight, start, end)
                assert sight.sees(start, end) == expected
                assert is_seen == (expected and math.dist(start, end) <= radius)
                outcomes.add(expected)
    assert outcomes == {False, True}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("shape", [(140, 150), (3, 1500)])
def test_long_views_match_the_reference_and_mirror(ground, shape):
    rng = np.random.default_rng(1)
    for eye, radius, clutter in [(0, math.inf, 0), (0.2, 70, 0.1)]:
        terrain = random_terrain(rng, shape, ground, clutter)
        points = standing_points(terrain)
        sight, (x, y) = dl.Sight(terrain, eye), points[rng.integers(len(points))]
        view = sight.field_of_view((x, y), radius)
        near = terrain.walkable & (np.hypot(*(np.indices(shape).T - (y, x)).T) <= radius)
        for is_seen in (False, True):
            for end_y, end_x in rng.permutation(np.argwhere(near & (view == is_seen)))[:8].tolist():
                assert reference_sees(sight, (x, y), (end_x, end_y)) == is_seen
        for turn, origin in [
            (np.fliplr, (shape[1] - 1 - x, y)),
            (np.flipud, (x, shape[0] - 1 - y)),
            (np.transpose, (y, x)),
        ]:
            turned = terrain_of(turn(terrain.codes), None if terrain.heights is None else turn(terrain.heights))
            np.testing.assert_array_equal(dl.Sight(turned, eye).field_of_view(origin, radius), turn(view))


@pytest.mark.parametrize("ground", GROUNDS)
def test_a_view_that_is_cut_from_a_longer_one_is_as_if_cast(ground):
    rng = np.random.default_rng(2)
    terrain = random_terrain(rng, (30, 140), ground, clutter=0.5)
    plain, cutting = dl.Sight(terrain), dl.Sight(terrain)
    cutting._views.usual_reach = 13 * 13
    for point in rng.permutation(standing_points(terrain))[:300].tolist():
        cutting.field_of_view(point, 13)
        radius = rng.uniform(0, 13)
        np.testing.assert_array_equal(cutting.field_of_view(point, radius), plain.field_of_view(point, radius))


def test_bounds_settle_nearly_every_line_over_hills():
    sight = dl.Sight(random_terrain(np.random.default_rng(2), (101, 101), "hills", clutter=0))
    sight.field_of_view((50, 50), 50)
    assert 0 < sight._views.horizons.walks < 400  # of 7,845


def test_a_crest_hides_only_if_it_is_above_the_line():
    for crest, seen in [(0.25, True), (0.25 + HEIGHT_GRAIN, False)]:
        terrain = dl.Terrain([[1, 1, 0]], heights=[[0, crest, 0]])
        sight = pickle.loads(pickle.dumps(dl.Sight(terrain, eye=0.25)))
        assert sight.sees((0, 0), (2, 0)) == seen
        assert sees(Views(terrain, eye=None), 0, 2, 4)


def test_cached_views_follow_tiles_and_smoke():
    rng = np.random.default_rng(3)
    terrain = random_terrain(rng, (30, 90), "hills", clutter=0)
    sight, points, changed = dl.Sight(terrain, eye=1), standing_points(terrain)[::97], 0
    before = [sight.field_of_view(point, 12) for point in points]
    for _ in range(40):
        terrain.write_codes((int(rng.integers(87)), int(rng.integers(27)), 3, 3), rng.choice([0, 1, 6, 7, 8, SMOKE]))
        fresh, after = dl.Sight(terrain, eye=1), [sight.field_of_view(point, 12) for point in points]
        np.testing.assert_array_equal(after, [fresh.field_of_view(point, 12) for point in points])
        changed, before = changed + (not np.array_equal(before, after)), after
    assert changed > 20
    assert sight._views.cache.hits > sight._views.cache.misses


def test_views_find_their_kernels_again_in_another_process():
    views = Views(terrain_of(np.array([[0, 7, 7, 0, 0]]), [[0, 0, 0, 9, 0]]))
    state = views.__getstate__() | {"hide_dead_ground": 0, "hide_behind_forests": 0}
    copy = Views.__new__(Views)
    copy.__setstate__(state)
    assert [sees(copy, *ends, 99) for ends in [(0, 2), (0, 3), (2, 4)]] == [True, False, False]


@pytest.mark.parametrize("depth", [2, 3, 6, 16])
def test_sight_goes_as_many_cells_into_a_forest_as_its_depth(depth):
    terrain = dl.Terrain(np.ones((1, 30)), tileset=TILES)
    sight = dl.Sight(terrain)
    assert sight.field_of_view((0, 0)).all()
    terrain.set((5, 0, 25, 1), f"forest{depth}")
    assert sight.field_of_view((0, 0)).sum() == 5 + depth


def test_views_take_their_own_depths_and_solids():
    terrain = dl.Terrain([[1, 1, 1, 1], [1, 0, 0, 0]])
    assert sees(Views(terrain), 0, 7, 99)
    assert not sees(Views(terrain, solid=np.zeros(256, bool)), 0, 7, 99)
    for depth, seen in [(2, False), (3, True)]:
        views = Views(terrain, depths=np.full(256, float(depth)))
        assert sees(views, 0, 3, 99) == sees(pickle.loads(pickle.dumps(views)), 0, 3, 99) == seen


@pytest.mark.parametrize("eye", [-0.1, math.nan, math.inf, 16_001, None, "tall"])
def test_a_bad_eye_is_refused(eye):
    with pytest.raises(dl.DefiladeError, match="eye must be a number from 0 to 16000"):
        dl.Sight(dl.Terrain([[1]]), eye=eye)
