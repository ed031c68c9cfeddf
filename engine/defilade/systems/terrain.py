"""Doors that open and walls that fall."""

import esper
import numpy as np

from defilade.ecs.columns import NOBODY
from defilade.ecs.events import TERRAIN_CHANGED
from defilade.ecs.state import State
from defilade.grid.checks import Area, Point
from defilade.grid.terrain import Tile


class TerrainSystem(esper.Processor):
    """A cell is never closed on a unit: it closes once the unit has left."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.changes: dict[int, list[tuple[Area, Tile]]] = {}  # by tick
        self.closing: dict[Point, Tile] = {}
        self._version = state.terrain.version

    def schedule(self, tick: int, area: Area, tile: Tile) -> None:
        self.changes.setdefault(max(tick, self.state.tick + 1), []).append((area, tile))

    def process(self, battle: object) -> None:
        state = self.state
        for area, tile in self.changes.pop(state.tick, ()):
            self._change(area, tile)
        if self.closing:
            for x, y in [(x, y) for x, y in self.closing if state.occupant[y, x] == NOBODY]:
                state.terrain.set((x, y), self.closing.pop((x, y)))
        if state.terrain.version != self._version:
            self._version = state.terrain.version
            state.follow_terrain()
            state.units["events"] |= TERRAIN_CHANGED

    def _change(self, area: Area, tile: Tile) -> None:
        terrain = self.state.terrain
        left, top, width, height = area
        cells = np.s_[top : top + height, left : left + width]
        for x, y in list(self.closing):
            if left <= x < left + width and top <= y < top + height:
                del self.closing[x, y]
        before = terrain.tiles[cells].copy()
        terrain.set(area, tile)
        for y, x in np.argwhere((self.state.occupant[cells] != NOBODY) & ~terrain.walkable[cells]).tolist():
            terrain.set((left + x, top + y), Tile(before[y, x]))
            self.closing[left + x, top + y] = tile
