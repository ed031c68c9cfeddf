"""A hazard or a blast on a tile that nobody can enter."""

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, squad


def loss(tile, area, unit_at, neighbours=8, **threat):
    sim = battle(field(11, 11), blue=[squad("walker", unit_at)], rules={"neighbours": neighbours, "elimination": False})
    sim.terrain.set(area, tile)
    sim.add_threat((5, 5), strength=2, radius=4, damage=10, **threat)
    return 100 - advance(sim, 3).unit("blue-1").health


@pytest.mark.parametrize("tile", ["cover", "water"])
@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("threat", [{}, {"fuse": 2}])
@pytest.mark.parametrize(("area", "unit_at"), [((5, 5), (6, 5)), ((5, 5), (4, 4)), ((4, 4, 3, 3), (7, 5))])
def test_it_harms_as_it_would_on_open_ground(tile, neighbours, threat, area, unit_at):
    on_open_ground = loss("open", area, unit_at, neighbours, **threat)
    # Beside an obstacle heat has fewer ways to go, so a little more of it may get round the corner.
    assert 0.999 * on_open_ground <= loss(tile, area, unit_at, neighbours, **threat) < 1.25 * on_open_ground
    assert on_open_ground > 0


def test_a_wall_still_shields_and_smothers():
    rows = "~~#..\n" * 3
    sim = battle(rows, blue=[squad("walker", (3, 1))], threats=[{"at": [1, 1], "damage": 10}])
    assert advance(sim, 3).unit("blue-1").health == 100
    sim.terrain.set((2, 1), "open")
    assert advance(sim, 1).unit("blue-1").health < 100
    assert loss("wall", (5, 5), (6, 5)) == 0


def test_a_game_feels_it_too():
    terrain = dl.Terrain(np.ones((5, 5)))
    terrain.set((2, 2), "cover")
    tactics = dl.Tactics(terrain)
    tactics.set_hazard("fire", (2, 2), damage=10)
    tactics.update({"a": (0, 0)})
    assert tactics.layer("danger")[2, 3] > 0
