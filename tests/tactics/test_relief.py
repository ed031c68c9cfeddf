"""Queries and layers about height, against the array API."""

import numpy as np
import pytest

import defilade as dl
from battles import battle, field, squad

EVERYWHERE = dl.ring(dl.SELF, 0, 60)


def on_hills(seed, **keys):
    terrain = dl.generate_map("hills", 30, 20, seed=seed, density=0)
    return battle(str(terrain), heights=terrain.heights, blue=[squad("walker", (2, 2))], **keys)


def values(sim, term, **keys):
    grid = np.full(sim.terrain.shape, np.nan)
    for each in sim.unit("blue-1").explain(dl.Query(EVERYWHERE, term), **keys).candidates:
        grid[each.point[::-1]] = np.nan if each.score is None else each.score
    return grid


def assert_agree(measured, expected):
    counted = ~np.isnan(measured)
    assert counted.sum() > 500
    np.testing.assert_allclose(measured[counted], expected[counted], atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_height_and_dead_ground_from_a_place(seed):
    sim = on_hills(seed)
    heights, hidden = sim.terrain.heights, ~dl.Sight(sim.terrain).field_of_view((25, 15), 60)
    assert 0.1 < hidden.mean() < 0.99
    assert_agree(values(sim, dl.elevation()), heights)
    assert_agree(values(sim, dl.layer("elevation")), sim.team("blue").layer("elevation"))
    assert_agree(values(sim, dl.height_above((25, 15))), heights - heights[15, 25])
    assert_agree(values(sim, dl.dead_ground((25, 15))), hidden)


@pytest.mark.parametrize("seed", range(4))
def test_dead_ground_from_all_who_are_known_and_no_others(seed):
    red = [squad("rifleman", at) for at in ((25, 15), (14, 3), (29, 0))]
    sim = on_hills(
        seed, red=red, threats=[{"at": [5, 18], "weapon": {"range": 9, "damage": 0}}], units={"walker": {"sight": 0}}
    )
    for name in ("red-1", "red-2"):
        sim.reveal(name, to="blue")
    sim.step()
    sight = dl.Sight(sim.terrain)
    seen = sight.field_of_view((25, 15), 12) | sight.field_of_view((14, 3), 12) | sight.field_of_view((5, 18), 9)
    assert_agree(values(sim, dl.dead_ground()), ~seen)
    assert np.array_equal(sim.team("blue").layer("dead_ground"), ~seen)
    shot_at = sum(sight.field_of_view(at, 8).astype(int) for at in ((25, 15), (14, 3)))
    assert np.array_equal(sim.team("blue").layer("exposure"), shot_at + sight.field_of_view((5, 18), 9))


def test_a_level_map_has_no_high_ground():
    sim = battle(field(30, 20), blue=[squad("walker", (2, 2))])
    for term in (dl.elevation(), dl.height_above((3, 3)), dl.dead_ground((3, 3)), dl.layer("elevation")):
        assert_agree(values(sim, term), np.zeros((20, 30)))
