import numpy as np

from defilade.maps.tiled.footprint import footprint
from defilade.maps.tiled.model import Outline

SIDE = 8


def covers(corners, x, y):
    """Whether a polygon holds a point, in exact whole-number arithmetic."""
    inside = False
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        turn = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        if turn == 0 and min(x0, x1) <= x <= max(x0, x1) and min(y0, y1) <= y <= max(y0, y1):
            return True
        inside ^= (y0 > y) != (y1 > y) and (turn > 0) == (y1 > y0)
    return inside


def test_polygons_match_exact_arithmetic():
    random = np.random.default_rng(0)
    for _ in range(500):
        half_cells = random.integers(-3, 2 * SIDE + 3, (random.integers(3, 7), 2)).tolist()
        expected = [[covers(half_cells, 2 * x + 1, 2 * y + 1) for x in range(SIDE)] for y in range(SIDE)]
        if np.any(expected):
            found = footprint(Outline([(x / 2, y / 2) for x, y in half_cells]), SIDE, SIDE)
            covered = np.zeros((SIDE, SIDE), bool)
            covered[found.cells] = found.covered
            assert covered.tolist() == expected, half_cells
