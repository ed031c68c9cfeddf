import numpy as np
import pytest

import defilade as dl
from oracles import curved_heat, linear_heat, open_points, random_walkable


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize(
    ("options", "reference", "combine", "diagonal"),
    [
        ({}, curved_heat, np.sum, 1),
        ({"combine": "max"}, curved_heat, np.max, 1),
        ({"curve": "linear"}, linear_heat, np.sum, 1),
        ({"rounded": True}, curved_heat, np.sum, 1.4),
    ],
)
def test_heat_matches_the_plain_rule_as_terrain_changes(neighbours, options, reference, combine, diagonal):
    rng = np.random.default_rng(neighbours)
    for _ in range(12):
        terrain = dl.Terrain(random_walkable(rng, 16))
        heatmap = dl.HeatMap(terrain, neighbours, **options)
        sources = open_points(rng, terrain.walkable, 4)
        strengths, decays = rng.uniform(0.5, 12, 4), rng.choice([0.0007, 0.05, 0.125, 0.4, 3], 4)
        for _ in range(4):
            each = zip(sources, strengths, decays, strict=True)
            expected = combine([reference(terrain.walkable, *one, neighbours, diagonal) for one in each], axis=0)
            np.testing.assert_allclose(heatmap.rebuild(sources, strengths, decays), expected, atol=1e-9)
            for _ in range(rng.choice([1, 3, 100])):
                terrain.set(rng.integers(terrain.shape[::-1]), rng.choice(["wall", "open", "open"]))


def test_radius_is_the_reach_in_open_ground():
    heat = dl.HeatMap(dl.Terrain(np.ones((21, 21)))).rebuild([(10, 10)], strength=6, radius=5)
    assert heat[10, 14] > 0
    assert heat[10, 15] == 0
    assert heat[10, 10] == pytest.approx(6 * (1 - 1 / 37))


def test_a_cache_that_overflows_still_gives_the_same_heat():
    terrain = dl.Terrain(np.ones((40, 40)))
    sources = np.argwhere(terrain.walkable)
    heatmap = dl.HeatMap(terrain)
    whole = heatmap.rebuild(sources, radius=60)
    parts = sum(dl.HeatMap(terrain).rebuild(part, radius=60) for part in np.array_split(sources, 4))
    np.testing.assert_allclose(whole, parts)
    np.testing.assert_array_equal(heatmap.rebuild(sources, radius=60), whole)


def test_results_are_kept_unless_out_is_passed():
    heatmap = dl.HeatMap(dl.Terrain(np.ones((5, 5))))
    first = heatmap.rebuild([(0, 0)])
    kept = first.copy()
    second = heatmap.rebuild([(4, 4)])
    np.testing.assert_array_equal(first, kept)
    assert heatmap.rebuild([(4, 4)], out=first) is first
    np.testing.assert_array_equal(first, second)
    assert not heatmap.rebuild([]).any()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"positions": [(5, 0)]}, r"\(5, 0\) is off"),
        ({"positions": [(-1, 0)]}, r"\(-1, 0\) is off"),
        ({"positions": [(0.5, 0)]}, "0.5"),
        ({"positions": [1, 2, 3]}, r"\(3,\)"),
        ({"strength": float("nan")}, "nan"),
        ({"strength": -2}, "-2"),
        ({"strength": [1, 2]}, r"\(2,\)"),
        ({"decay": 0}, "decay.* 0"),
        ({"decay": 1, "radius": 2}, "not both"),
        ({"out": np.zeros((5, 5), np.float32)}, "float64"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(dl.DefiladeError, match=words):
        dl.HeatMap(dl.Terrain(np.ones((5, 5)))).rebuild(**{"positions": [(1, 1)], **arguments})


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (1, 5), (7, 1), (9, 13), (40, 60), (15, 3001)])
def test_many_rebuilds_give_to_the_bit_what_a_new_heatmap_gives(shape):
    rng, stamped = np.random.default_rng(0), 0
    for options in ({}, {"neighbours": 4, "curve": "linear"}, {"rounded": True}):
        terrain = dl.Terrain(rng.random(shape) > 0.15)
        heatmap = dl.HeatMap(terrain, **options)
        places = np.vstack([rng.integers(shape[::-1], size=(10, 2)), [[0, 0], [shape[1] - 1, shape[0] - 1]]])
        for strength, decay, tile in [(10, 0.125, None), (10, 0.125, "wall"), (3, 0.125, None), (3, 0.002, None)]:
            if tile:
                terrain.set(places[0], tile)
            for _ in range(8):
                points = places[rng.integers(len(places), size=30)]
                heat = heatmap.rebuild(points, strength, decay)
            np.testing.assert_array_equal(heat, dl.HeatMap(terrain, **options).rebuild(points, strength, decay))
            stamped += heatmap._stamps.steps_used > 0
    assert (stamped > 0) == (shape[0] * shape[1] >= 4)
