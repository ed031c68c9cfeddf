"""Cliffs part regions, on a fresh grid and on one that follows changes."""

import numpy as np
import pytest

import defilade as dl
from defilade.grid.moves import Grid
from defilade.grid.regions import label_regions
from defilade.grid.relief import hillshade
from maps.height_regions import regions_by_scipy
from oracles import random_walkable


@pytest.mark.parametrize("neighbours", [4, 8])
def test_regions_stop_at_cliffs_as_cells_open_and_close(neighbours):
    rng = np.random.default_rng(neighbours)
    for _ in range(60):
        walkable = random_walkable(rng)
        heights = rng.integers(0, rng.choice([3, 4, 30]), walkable.shape).astype(float)
        cliffs = dl.Mobility().cliffs(heights)
        np.testing.assert_array_equal(label_regions(walkable, cliffs), regions_by_scipy(walkable, heights))
        grid = Grid(walkable, neighbours, cliffs=cliffs)
        for x, y in rng.integers(walkable.shape[::-1], size=(25, 2)).tolist():
            walkable[y, x] ^= True
            grid.update(walkable, [(x, y, 1, 1)])
            expected = regions_by_scipy(walkable, heights)
            pairs = set(zip(grid.regions.flat, expected.flat, strict=True))
            assert len(pairs) == len(set(expected.flat)) == len(set(grid.regions.flat))
            np.testing.assert_array_equal(grid.moves, Grid(walkable, neighbours, cliffs=cliffs).moves)


def test_a_hill_is_lit_from_the_top_left():
    down, across = np.mgrid[-4:5, -4:5]
    shade = hillshade(-50 * np.hypot(across, down))
    assert 1 >= shade[2, 2] > shade[2, 6] > shade[6, 6] >= 0.4
    assert (hillshade(np.full((1, 3), 7.0)) == 1).all()
