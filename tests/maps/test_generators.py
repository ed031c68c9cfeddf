import numpy as np
import pytest
from scipy import ndimage

from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade.maps import generate_map
from defilade.maps.generators import KINDS, MIRRORS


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
        ({"seed": -1}, "seed must be"),
        ({"density": float("nan")}, "density must be"),
    ],
)
def test_bad_arguments_are_explained(change, message):
    with pytest.raises(DefiladeError, match=message):
        generate_map(**{"kind": "town", "width": 9, "height": 9} | change)
