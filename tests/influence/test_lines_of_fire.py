import numba
import numpy as np
import pytest

import defilade as dl
from defilade.compiled import flat
from defilade.grid.sight import Views
from defilade.influence.spread import Lines, Spread, add_heat, fetch_footprint
from oracles import armed_heat, open_points, random_walkable

GRAIN = 2.0**-24


# Not a @kernel, whose cache on disk is meant for the engine's own files.
@numba.njit(_nrt=False)
def _add(spread, heat, source, strength, decay, weapon_reach, scale):
    fetch_footprint(spread, source, strength, decay, weapon_reach)
    box = add_heat(spread, flat(heat), source, strength, decay, weapon_reach, scale)
    return box.left, box.top, box.right, box.bottom


def lines_of(views, terrain):
    return Lines(views, views, terrain.tileset.walkable)


def heat_of(spread, source, strength, decay, weapon_reach):
    """One source's heat, which must lie in its box and come off again exactly."""
    heat = np.zeros(spread.grid.open.shape)
    arguments = source[1] * spread.grid.width + source[0], float(strength), float(decay), weapon_reach
    left, top, right, bottom = _add(spread, heat, *arguments, 1.0)
    assert np.count_nonzero(heat[top : bottom + 1, left : right + 1]) == np.count_nonzero(heat)
    added = heat.copy()
    _add(spread, heat, *arguments, -1.0)
    assert not heat.any()
    return added


@pytest.mark.parametrize("neighbours", [4, 8])
def test_heat_follows_lines_of_fire_as_terrain_changes(neighbours):
    rng = np.random.default_rng(neighbours)
    # Some share a footprint but not a last warm distance; the last two are too long to cache with a weapon.
    sources = [(10, 0.125), (10, 0.13), (5, 0.065), (10, 3), (0.01, 0.0002), (6, 0.002), (6, 0.0007)]
    for _ in range(15):
        walkable = random_walkable(rng, 15)
        terrain = dl.Terrain.from_tiles(np.where(walkable, 0, rng.choice([1, 3, 4], walkable.shape)))
        views = Views(terrain)
        spread = Spread(terrain, neighbours, lines=lines_of(views, terrain), grain=GRAIN)
        x, y = source = open_points(rng, walkable, 1)[0].tolist()
        for _ in range(4):
            for strength, decay in rng.permutation(sources)[:4]:
                for weapon_reach in rng.permutation([0, 8, 100, 2**30])[:3].tolist():
                    expected = armed_heat(terrain, source, strength, decay, neighbours, weapon_reach, GRAIN)
                    np.testing.assert_array_equal(heat_of(spread, source, strength, decay, weapon_reach), expected)
            for _ in range(3):
                terrain.set(rng.integers(terrain.shape[::-1]), rng.choice(["wall", "water", "open"]))
            terrain.set((x, y), "open")
            views.follow(terrain)
            spread.follow(terrain)


@pytest.mark.parametrize("options", [{}, {"grain": GRAIN}, {"rounded": True}, {"linear": True, "grain": 1}])
@pytest.mark.parametrize(("strength", "decay"), [(10, 0.125), (10, 50), (1e-3, 1e-4), (1e-12, 1), (1e-3, 1e-9), (0, 1)])
def test_every_cell_under_fire_is_warm_however_weak_the_source(options, strength, decay):
    terrain = dl.Terrain(np.ones((9, 60)))
    terrain.set((3, 0, 1, 9), "water")
    terrain.set((9, 4), "wall")
    under_fire = dl.Sight(terrain).field_of_view((1, 4), 50) & terrain.walkable
    heat = heat_of(
        Spread(terrain, 4, lines=lines_of(Views(terrain), terrain), **options), (1, 4), strength, decay, 50**2
    )
    np.testing.assert_array_equal(heat > 0, under_fire & (strength > 0))


def test_a_footprint_of_too_many_rows_to_cache_is_still_warm():
    terrain = dl.Terrain(np.ones((200, 4000)))
    spread = Spread(terrain, 8, lines=lines_of(Views(terrain), terrain), grain=GRAIN)
    heat = heat_of(spread, (100, 100), 10, 1, 90**2)
    np.testing.assert_array_equal(heat > 0, dl.Sight(terrain).field_of_view((100, 100), 90))
    assert spread.cache.misses == 0


def test_footprints_are_cached_for_each_weapon():
    terrain = dl.Terrain(np.ones((20, 20)))
    spread = Spread(terrain, 8, lines=lines_of(Views(terrain), terrain))
    for weapon_reach in (0, 16, 64) * 2:
        heat_of(spread, (9, 9), 10, 0.5, weapon_reach)
    assert (spread.cache.misses, spread.cache.hits) == (3, 9)


def test_a_weapon_without_views_is_an_error():
    with pytest.raises(ValueError, match="lines"):
        heat_of(Spread(dl.Terrain([[1, 1]]), 8), (0, 0), 10, 1, 4)
