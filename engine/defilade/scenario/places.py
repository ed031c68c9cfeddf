"""From a scenario's areas, points and map rules to cells."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I64
from defilade.ecs.specs import UnitType
from defilade.grid.checks import Area, Point, as_area, as_cell
from defilade.grid.regions import label_regions
from defilade.grid.terrain import Terrain
from defilade.maps.symbols import is_symbol_rule
from defilade.paths.clearance import room_for

Marks = Mapping[str, list[I64]]  # for each map rule, the cells of each object that it matches


class Places:
    def __init__(self, terrain: Terrain, marks: Marks) -> None:
        self.terrain, self.marks = terrain, marks

    def cells(self, area: Area | str) -> I64:
        if isinstance(area, str):
            return np.unique(np.concatenate(self.marks[area]))
        x, y, width, height = as_area(area, self.terrain.width, self.terrain.height, "the area")
        return (np.arange(y, y + height)[:, None] * self.terrain.width + np.arange(x, x + width)).ravel()

    def open_cells(self, area: Area | str, unit_type: UnitType) -> I64:
        """Where so many units of a type can all stand at once."""
        terrain, cells, size = self.terrain, self.cells(area), unit_type.size
        can_stand = np.isfinite(unit_type.standing_costs(terrain.tileset))
        if size == 1:
            return cells[can_stand[terrain.tiles.take(cells)]]
        return self.berths(area, size, room_for(size, can_stand[terrain.tiles], unit_type.cliffs(terrain.heights))[0])

    def berths(self, area: Area | str, size: int, has_room: NDArray[np.bool_] | None = None) -> I64:
        """The top left cells of squares that do not overlap: wholly within a box, or placed on a rule's cells."""
        if size == 1:
            return self.cells(area)
        terrain, cells = self.terrain, self.cells(area)
        left, top, width, height = (0, 0, terrain.width, terrain.height) if isinstance(area, str) else self.box(area)
        y, x = np.divmod(cells, terrain.width)
        cells = cells[(x + size <= left + width) & (y + size <= top + height)]
        berths, taken = [], np.zeros(terrain.shape, np.bool_)
        for cell in (cells if has_room is None else cells[has_room.take(cells)]).tolist():
            row, column = divmod(cell, terrain.width)
            if not (taken[row, column] or taken[row, column + size - 1]):
                berths.append(cell)
                taken[row : row + size, column : column + size] = True
        return np.array(berths, np.int64)

    def covered(self, cells: I64, size: int) -> I64:
        """For each, a row with the cells of its square."""
        return cells[:, None] + (np.arange(size)[:, None] * self.terrain.width + np.arange(size)).ravel()

    def middles(self, place: Point | str) -> list[int]:
        """The point's cell; or for each object of a rule, its open cell that is nearest its middle."""
        if not isinstance(place, str):
            return [as_cell(place, self.terrain.width, self.terrain.height, "the point")]
        middles = []
        for cells in self.marks[place]:
            y, x = np.divmod(cells, self.terrain.width)
            offsets = (x - x.mean()) ** 2 + (y - y.mean()) ** 2
            middles.append(int(cells[np.lexsort((offsets, ~self.terrain.walkable.take(cells)))[0]]))
        return middles

    def point(self, place: Point | str) -> Point:
        y, x = divmod(self.middles(place)[0], self.terrain.width)
        return x, y

    def box(self, area: Area | str) -> Area:
        if not isinstance(area, str):
            return as_area(area, self.terrain.width, self.terrain.height, "the area")
        y, x = np.divmod(self._first_block(area) if is_symbol_rule(area) else self.marks[area][0], self.terrain.width)
        return int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1

    def _first_block(self, rule: str) -> I64:
        """The first cell of a symbol, and all that are joined to it by more of the same."""
        cells = self.cells(rule)
        y, x = np.divmod(cells, self.terrain.width)
        y, x = y - y.min(), x - x.min()
        marked = np.zeros((y.max() + 1, x.max() + 1), np.bool_)
        marked[y, x] = True
        blocks = label_regions(marked)[y, x]
        return np.compress(blocks == blocks[0], cells)

    def boxes(self, area: Area | str) -> list[Area]:
        """Boxes that cover exactly the area."""
        if not isinstance(area, str):
            return [self.box(area)]
        return [(cell % self.terrain.width, cell // self.terrain.width, 1, 1) for cell in self.cells(area).tolist()]

    def head_count(self, area: Area | str, count: int | None) -> int:
        return count or (len(self.marks[area]) if isinstance(area, str) else 1)
