"""From a scenario's areas, points and map rules to cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from defilade.compiled import I64
from defilade.ecs.chance import draw_for_cells
from defilade.grid.checks import Area, Point, as_area, as_cell
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.terrain import Terrain
from defilade.mistakes import Key, Mistake

Marks = Mapping[str, list[I64]]  # for each map rule, the cells of each object that it matches


class Places:
    def __init__(self, terrain: Terrain, marks: Marks) -> None:
        self.terrain, self.marks = terrain, marks

    def cells(self, area: Area | str) -> I64:
        if isinstance(area, str):
            return np.unique(np.concatenate(self.marks[area]))
        x, y, width, height = as_area(area, self.terrain.width, self.terrain.height, "the area")
        return (np.arange(y, y + height)[:, None] * self.terrain.width + np.arange(x, x + width)).ravel()

    def open_cells(self, area: Area | str, mobility: Mobility = ON_FOOT) -> I64:
        cells = self.cells(area)
        return cells[np.isfinite(mobility.standing_costs(self.terrain.tileset))[self.terrain.tiles.take(cells)]]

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
        y, x = np.divmod(self.marks[area][0], self.terrain.width)
        return int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1

    def boxes(self, area: Area | str) -> list[Area]:
        """Boxes that cover exactly the area."""
        if not isinstance(area, str):
            return [self.box(area)]
        return [(cell % self.terrain.width, cell // self.terrain.width, 1, 1) for cell in self.cells(area).tolist()]

    def head_count(self, area: Area | str, count: int | None) -> int:
        return count or (len(self.marks[area]) if isinstance(area, str) else 1)


def draw_cells(seed: int, lot: int, cells: I64, count: int) -> I64:
    """Up to `count` of these cells, at random."""
    ranks = np.zeros(len(cells))
    draw_for_cells(seed, lot, cells, ranks)
    return cells[np.argsort(ranks, kind="stable")[:count]]


def spawn(places: Places, squads: Sequence[tuple[Key, Area | str, int, Mobility]], seed: int | None) -> list[I64]:
    """A cell for each unit of each (key, area, count, mobility), by lot.

    Where areas overlap and the lot leaves a squad short, or with no seed, cells that fewer squads want go first.
    """
    areas = [places.open_cells(area, mobility) for _, area, _, mobility in squads]
    taken = np.zeros(places.terrain.tiles.size, np.bool_)
    wanted = np.zeros(len(taken), np.int32)
    if seed is None:
        for cells in areas:
            wanted[cells] += 1
    chosen = list(areas)
    for number in sorted(range(len(squads)), key=lambda number: len(areas[number])):
        (key, area, count, _), free = squads[number], areas[number][~taken[areas[number]]]
        if len(free) < count and seed is not None:
            return spawn(places, squads, None)
        if len(free) < count:
            for_it = " that its units can enter" if squads[number][3].costs else ""
            shared = f", {len(free)} of them left by other squads" if len(free) < len(areas[number]) else ""
            raise Mistake(
                (*key, "area"),
                f"{list(area) if isinstance(area, tuple) else area} has {len(areas[number])} open cells"
                f"{for_it}{shared}, too few for {count} units; widen it or lower the count",
            )
        ranks = wanted[free].astype(np.float64)
        if seed is not None:
            draw_for_cells(seed, number, free, ranks)
            if isinstance(area, str) and count >= len(places.marks[area]):
                ranks -= np.isin(free, places.middles(area))  # each object gets a unit first
        chosen[number] = free[np.argsort(ranks, kind="stable")[:count]]
        taken[chosen[number]] = True
    return chosen
