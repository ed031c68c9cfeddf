"""A map as one way of moving finds it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, U8, Struct
from defilade.errors import DefiladeError
from defilade.grid.areas import cells_of
from defilade.grid.cache import CellCache
from defilade.grid.checks import Area
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.moves import Grid
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_MOBILITIES, MAX_TEAM_CELLS

OPENNESS_RADIUS = 4


class Footing(NamedTuple):
    """What a NavGrid is made from. Threads share it."""

    standing: F64  # by code, as are the route costs
    route: F64
    cliffs: U8 | None = None
    slopes: F64 | None = None

    @classmethod
    def of(cls, mobility: Mobility, terrain: Terrain) -> "Footing":
        tileset, heights = terrain.tileset, terrain.heights
        costs = mobility.standing_costs(tileset), mobility.route_costs(tileset)
        return cls(*costs, mobility.cliffs(heights), mobility.slope_factors(heights))

    @property
    def cheapest(self) -> float:
        """No step costs less."""
        return min(float(self.route.min()), 1.0)


def distinct_mobilities(
    mobilities: Iterable[Mobility], terrain: Terrain, teams: int
) -> tuple[list[Mobility], list[int]]:
    """A walker's and those that differ from it on this terrain; and for each of the given ones, its place there."""
    distinct: dict[object, tuple[int, Mobility]] = {}
    places = []
    for each in (ON_FOOT, *mobilities):
        on_slopes = None if terrain.heights is None or each.flies else (each.climb, each.slope_cost)
        key = each.standing_costs(terrain.tileset).tobytes(), each.route_costs(terrain.tileset).tobytes(), on_slopes
        places.append(distinct.setdefault(key, (len(distinct), each))[0])
    if len(distinct) > (most := min(MAX_MOBILITIES, MAX_TEAM_CELLS // (teams * terrain.tiles.size))):
        raise DefiladeError(
            f"{len(distinct)} ways of moving, a walker's included, are too many: "
            f"{teams} teams on a map of this size can have {most}"
        )
    return [each for _, each in distinct.values()], places[1:]


class NavGrid(Struct):
    grid: Grid  # a shut door that it may open counts as open
    ground: F64  # the cost of each cell without heat; 1 where it is blocked
    can_stand: U8  # by code
    can_enter: U8  # by code, if need be by opening it
    openness: U8  # a cache: for each cell, 1 more than the open cells in view near it, or 0
    walks: CellCache  # for each cell within a short walk, its y and x in one word, then the cost of the walk
    opens_doors: int
    cheapest: float

    def __init__(self, footing: Footing, terrain: Terrain, neighbours: int) -> None:
        self._slopes, self._can_enter = footing.slopes, footing.route < math.inf
        self._costs = np.where(self._can_enter, footing.route, 1.0)
        self.can_stand, self.can_enter = (footing.standing < math.inf).view(np.uint8), self._can_enter.view(np.uint8)
        self.opens_doors, self.cheapest = bool((self._can_enter != self.can_stand).any()), footing.cheapest
        self._open, self.ground = np.zeros(terrain.shape, np.bool_), np.zeros(terrain.shape)
        self.openness = np.zeros(terrain.shape, np.uint8)
        self.walks = CellCache(terrain.tiles.size, words_a_cell=128)
        self._read(terrain.codes, (0, 0, terrain.width, terrain.height))
        self.grid = Grid(self._open, neighbours, cliffs=footing.cliffs)

    def follow(self, codes: U8, areas: Sequence[Area]) -> None:
        for area in areas:
            self._read(codes, area)
            self.walks.forget(area, margin=1)
        self.grid.update(self._open, areas)

    def _read(self, codes: U8, area: Area) -> None:
        cells = cells_of(area)
        self._open[cells], self.ground[cells] = self._can_enter[codes[cells]], self._costs[codes[cells]]
        if self._slopes is not None:
            self.ground[cells] *= self._slopes[cells]
