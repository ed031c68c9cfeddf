"""The truth of a battle as arrays: for a critic, and to look at."""

import numpy as np

from defilade.compiled import F32, U8
from defilade.grid.tiles import SMOKE, Tile
from defilade.simulation import Simulation

_PICTURE_SIDE = 720
_TILE_COLOURS = {
    Tile.OPEN: (222, 220, 208), Tile.WALL: (52, 54, 62), Tile.SLOW: (190, 178, 140), Tile.WATER: (140, 180, 215),
    Tile.COVER: (128, 140, 104), Tile.DOOR: (140, 100, 60),
}  # fmt: skip
# Okabe and Ito's, which colour-blind viewers can tell apart.
_TEAM_COLOURS = np.array([(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0)], np.uint8)


def grid_of(sim: Simulation, obstructions: F32) -> F32:
    state = sim.battle.state
    picture = np.zeros((state.cells, 1 + state.team_count), np.float32)
    picture[:, 0] = obstructions[state.tiles & (SMOKE - 1)]
    slots = np.flatnonzero(state.in_use("health")["alive"])
    shares = state.health["points"][slots] / state.model.kinds["health"][state.identity["kind"][slots]]
    picture[state.position["cell"][slots], 1 + state.identity["team"][slots]] = shares
    return picture.reshape(*state.model.terrain.shape, -1)


def picture_of(sim: Simulation) -> U8:
    picture = sim.terrain.tileset.colours(_TILE_COLOURS)[sim.terrain.tiles]
    for number, team in enumerate(sim.scenario.spec.teams):
        x, y = sim.positions(team).T
        picture[y, x] = _TEAM_COLOURS[number % len(_TEAM_COLOURS)]
    zoom = max(_PICTURE_SIDE // max(picture.shape[:2]), 1)
    return picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
