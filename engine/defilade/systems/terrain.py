"""Doors that open and walls that fall."""

import esper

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
        state, terrain = self.state, self.state.terrain
        for area, tile in self.changes.pop(state.tick, ()):
            left, top, width, height = area
            self.closing = {
                (x, y): waiting
                for (x, y), waiting in self.closing.items()
                if not (left <= x < left + width and top <= y < top + height)
            }
            terrain.set(area, tile)
        if self.closing:
            for x, y in [(x, y) for x, y in self.closing if state.occupant[y, x] == NOBODY]:
                terrain.set((x, y), self.closing.pop((x, y)))
        if terrain.version != self._version:
            self._reopen_under_units()
            self._version = terrain.version
            state.follow_terrain()
            state.units["events"] |= TERRAIN_CHANGED

    def _reopen_under_units(self) -> None:
        state, terrain = self.state, self.state.terrain
        cells = state.units["cell"][state.units["alive"] != 0]
        for cell in cells[~terrain.walkable.take(cells)].tolist():
            y, x = divmod(cell, terrain.width)
            self.closing[x, y] = Tile(terrain.tiles[y, x])
            terrain.set((x, y), Tile.SLOW if state.ground[y, x] > 1 else Tile.OPEN)
