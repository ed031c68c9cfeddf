"""A map as one way of moving finds it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, I64, U8, Struct, helper
from defilade.errors import DefiladeError
from defilade.grid.areas import AREA_NUMBERS, area_at
from defilade.grid.cache import CellCache, forget
from defilade.grid.checks import Area
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.moves import Grid, update_grid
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
    cost_by_code: F64
    slopes: F64  # a factor for each cell; empty if they are all 1
    can_stand: U8  # by code
    can_enter: U8  # by code, if need be by opening it
    openness: U8  # a cache: for each cell, 1 more than the open cells in view near it, or 0
    walks: CellCache  # for each cell within a short walk, its y and x in one word, then the cost of the walk
    opens_doors: int
    cheapest: float

    def __init__(self, footing: Footing, terrain: Terrain, neighbours: int) -> None:
        can_enter = footing.route < math.inf
        self.cost_by_code = np.where(can_enter, footing.route, 1.0)
        self.can_stand, self.can_enter = (footing.standing < math.inf).view(np.uint8), can_enter.view(np.uint8)
        self.opens_doors, self.cheapest = bool((can_enter != self.can_stand).any()), footing.cheapest
        self.ground, self.slopes = self.cost_by_code[terrain.codes], np.zeros(0)
        if footing.slopes is not None:
            self.ground, self.slopes = self.ground * footing.slopes, footing.slopes
        self.openness = np.zeros(terrain.shape, np.uint8)
        self.walks = CellCache(terrain.tiles.size, words_a_cell=128)
        self.grid = Grid(can_enter[terrain.codes], neighbours, cliffs=footing.cliffs)


@helper
def update_nav(nav: NavGrid, codes: U8, areas: I64) -> None:
    """Follow the cells' `codes`, which have changed only within `areas`."""
    grid = nav.grid
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = area = area_at(areas, at)
        for y in range(top, top + down):
            for cell in range(y * grid.width + left, y * grid.width + left + across):
                grid.open[cell] = nav.can_enter[codes[cell]]
                nav.ground[cell] = nav.cost_by_code[codes[cell]] * (nav.slopes[cell] if len(nav.slopes) else 1.0)
        forget(nav.walks, area, 1)
    update_grid(grid, areas)


@helper
def forget_openness(nav: NavGrid, area: Area) -> None:
    """Of the cells that may see into an area."""
    (left, top, across, down), width = area, nav.grid.width
    for y in range(max(top - OPENNESS_RADIUS, 0), min(top + down + OPENNESS_RADIUS, nav.grid.height)):
        for x in range(max(left - OPENNESS_RADIUS, 0), min(left + across + OPENNESS_RADIUS, width)):
            nav.openness[y * width + x] = 0
