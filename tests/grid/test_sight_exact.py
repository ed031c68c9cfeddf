"""Sight through forests and smoke, against each line worked out alone in fractions."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import defilade as dl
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


def reference_sees(terrain, start, end):
    depths = terrain.tileset.sight_depth[terrain.codes]
    return line_is_clear(depths > 1, start, end) and not forests_hide(depths, start, end)


def random_terrain(rng, shape):
    opaque, forest = rng.choice([0, 0.02, 0.1]), rng.choice([0, 0.03, 0.12])
    shares = [1 - 2 * opaque - 4 * forest, opaque, opaque, *[forest] * 4]
    codes = rng.choice([0, 1, 6, 7, 8, 9, 10], shape, p=shares) + SMOKE * (rng.random(shape) < opaque)
    return dl.Terrain(np.ones(shape), tileset=TILES).with_codes(codes.astype(np.uint8))


def standing_points(terrain):
    return [tuple(point) for point in np.argwhere(terrain.walkable)[:, ::-1].tolist()]


def test_views_match_the_reference_and_are_symmetric():
    rng = np.random.default_rng(0)
    for _ in range(40):
        terrain = random_terrain(rng, rng.integers(1, 15, 2))
        sight, radius, points = dl.Sight(terrain), rng.choice([3, 5.5, 99]), standing_points(terrain)
        seen = np.array([sight.field_of_view(point, radius)[terrain.walkable] for point in points])
        np.testing.assert_array_equal(seen, seen.T)
        for index in rng.permutation(len(points))[:4]:
            start = points[index]
            expected = [math.dist(start, end) <= radius and reference_sees(terrain, start, end) for end in points]
            assert seen[index].tolist() == expected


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
