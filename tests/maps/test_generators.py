import zlib

import numpy as np
import pytest
from scipy import ndimage

from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile, Tileset
from defilade.maps import generate_map
from defilade.maps.generators import KINDS, MIRRORS
from maps.height_regions import regions_by_scipy


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mirror", [None, *MIRRORS])
def test_maps_are_connected_and_mirrored(kind, mirror):
    random = np.random.default_rng(0)
    for seed in range(60):
        width, height = random.choice([1, 2, 3, 4, 7, 12, 31, 60, 101], 2)
        density = random.choice([None, 0, 0.3, 0.55, 0.8, 1])
        terrain = generate_map(kind, width, height, seed=seed, mirror=mirror, density=density)
        assert terrain.shape == (height, width)
        assert ndimage.label(terrain.walkable)[1] == 1
        for axis in mirror or "":
            assert (terrain.tiles == np.flip(terrain.tiles, "yx".index(axis))).all()


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_map(kind):
    first, again, other = (str(generate_map(kind, 60, 40, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("kind", KINDS)
def test_denser_maps_have_more_walls(kind):
    sparse, dense = (generate_map(kind, 100, 100, density=density).tiles for density in (0.1, 0.4))
    assert (dense == Tile.WALL).sum() > 2 * (sparse == Tile.WALL).sum() > 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mirror", [None, *MIRRORS])
def test_hills_are_mirrored_and_cliffs_cut_nothing_off(kind, mirror):
    random = np.random.default_rng(0)
    for seed in range(25):
        width, height = random.choice([1, 2, 3, 7, 12, 31, 60], 2)
        relief = random.choice([0.5, 4, 15, 16_000])
        terrain = generate_map(kind, width, height, seed=seed, mirror=mirror, relief=relief)
        assert regions_by_scipy(terrain.walkable, terrain.heights).max() == 1
        assert terrain.heights.min() >= 0 and (terrain.heights.max() == relief or max(width, height) < 3)
        assert str(terrain) == str(generate_map(kind, width, height, seed=seed, mirror=mirror, relief=0))
        for axis in mirror or "":
            assert (terrain.heights == np.flip(terrain.heights, "yx".index(axis))).all()


def test_the_usual_hills_hide_much_and_have_few_cliffs():
    for seed in range(10):
        heights = generate_map("hills", 60, 40, seed=seed).heights
        assert (abs(np.diff(heights)) > 1).mean() < 0.01
        lines = np.lib.stride_tricks.sliding_window_view(heights, 16, axis=1)
        eye_lines = np.linspace(lines[..., 0], lines[..., -1], 16, axis=-1) + 0.2
        assert 0.3 < (lines > eye_lines).any(axis=-1).mean() < 0.8


@pytest.mark.parametrize(
    ("kind", "checksum"), [("town", 3669693982), ("caves", 2796855812), ("scatter", 1439215927), ("hills", 3347437780)]
)
def test_a_seed_gives_the_same_map_everywhere(kind, checksum):
    terrain = generate_map(kind, 61, 40, seed=3, mirror="x")
    heights = b"" if terrain.heights is None else terrain.heights.astype("<f8").tobytes()
    assert zlib.crc32(terrain.tiles.tobytes() + heights) == checksum


def test_a_generated_map_can_be_given_new_tiles():
    terrain = generate_map("hills", 2, 1, density=0, tileset=Tileset({"road": {"symbol": "="}}))
    terrain.set((0, 0), "road")
    assert str(terrain) == "=."


def test_a_town_has_walls_cover_and_slow_ground():
    assert set(str(generate_map("town", 90, 60))) == set(".#o,\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "cave"}, "did you mean 'caves'"),
        ({"mirror": "z"}, "unknown mirror"),
        ({"width": 2.5}, "width must be a whole number"),
        ({"height": 0}, "empty"),
        ({"width": 10**9}, "too large"),
        ({"relief": -1}, "relief must be"),
        ({"tileset": {}}, "must be a Tileset"),
        ({"seed": -1}, "seed must be"),
        ({"density": float("nan")}, "density must be"),
    ],
)
def test_bad_arguments_are_explained(change, message):
    with pytest.raises(DefiladeError, match=message):
        generate_map(**{"kind": "town", "width": 9, "height": 9} | change)
