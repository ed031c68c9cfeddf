"""A map as one way of moving finds it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, I64, U8, Struct, Table, helper
from defilade.ecs.specs import Rules, UnitType
from defilade.errors import DefiladeError
from defilade.grid.areas import AREA_NUMBERS, area_at, corners_over
from defilade.grid.cache import CellCache, forget
from defilade.grid.checks import Area
from defilade.grid.links import LinkStep, forget_linked
from defilade.grid.moves import NO_CLIFFS, Grid, update_grid
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_MOBILITIES, MAX_TEAM_CELLS
from defilade.paths.clearance import ACROSS_SQUARE, room_for
from defilade.paths.pathfinder import Pathfinder

OPENNESS_RADIUS = 4


class Footing(NamedTuple):
    """What a NavGrid is made from. Threads share it."""

    standing: F64  # by code, as are the route costs
    route: F64
    cliffs: U8 | None = None
    slopes: F64 | None = None
    size: int = 1
    flies: bool = False

    @classmethod
    def of(cls, mobility: UnitType, terrain: Terrain) -> "Footing":
        tileset, heights = terrain.tileset, terrain.heights
        costs = mobility.standing_costs(tileset), mobility.route_costs(tileset)
        return cls(*costs, mobility.cliffs(heights), mobility.slope_factors(heights), mobility.size, mobility.flies)

    @property
    def cheapest(self) -> float:
        """No step costs less."""
        return min(float(self.route.min()), 1.0)


def distinct_mobilities(
    mobilities: Iterable[UnitType], terrain: Terrain, teams: int
) -> tuple[list[UnitType], list[int]]:
    """A walker's and those that differ from it on this terrain; and for each of the given ones, its place there."""
    distinct: dict[object, tuple[int, UnitType]] = {}
    places = []
    for each in (UnitType(), *mobilities):
        on_slopes = None if terrain.heights is None or each.flies else (each.climb, each.slope_cost)
        key = each.standing_costs(terrain.tileset).tobytes(), each.route_costs(terrain.tileset).tobytes(), on_slopes
        places.append(distinct.setdefault((key, each.size, each.flies), (len(distinct), each))[0])
    if len(distinct) > (most := min(MAX_MOBILITIES, MAX_TEAM_CELLS // (teams * terrain.tiles.size))):
        raise DefiladeError(
            f"{len(distinct)} ways of moving and sizes, a walker's included, are too many: "
            f"{teams} teams on a map of this size can have {most}"
        )
    return [each for _, each in distinct.values()], places[1:]


def finder_for(unit_type: UnitType, rules: Rules, terrain: Terrain) -> Pathfinder:
    """One that takes the steps that such a unit would."""
    return Pathfinder(
        terrain,
        rules.neighbours,
        size=unit_type.size,
        mobility=unit_type,
        cut_corners=rules.cut_corners,
        diagonal_cost=rules.diagonal_cost,
    )


class NavGrid(Struct):
    """For a wide unit, a cell stands for the square that has it at the top left."""

    grid: Grid  # a shut door that it may open counts as open
    stands: U8  # for each cell: as the grid's `open`, but not on shut doors
    ground: F64  # the cost of each cell without heat; 1 where it is blocked
    cost_by_code: F64
    slopes: F64  # a factor for each cell; empty if they are all 1
    cliffs: U8  # as a Grid's. A wide unit's grid has none, as its square can never lie across one
    can_stand: U8  # by code
    can_enter: U8  # by code, if need be by opening it
    openness: U8  # a cache: for each cell, 1 more than the open cells in view near it, or 0
    walks: CellCache  # for each cell within a short walk, its y and x in one word, then the cost of the walk
    opens_doors: int
    extent: int
    altitude: int
    cheapest: float  # no step costs less, by a link or not

    def __init__(self, footing: Footing, terrain: Terrain, rules: Rules) -> None:
        can_enter, can_stand = footing.route < math.inf, footing.standing < math.inf
        self.cost_by_code, self._footing = np.where(can_enter, footing.route, 1.0), footing
        self.can_stand, self.can_enter = can_stand.view(np.uint8), can_enter.view(np.uint8)
        self.opens_doors, self.extent, self.altitude = (
            bool((can_enter != can_stand).any()),
            footing.size - 1,
            footing.flies,
        )
        self.ground, self.slopes = self.cost_by_code[terrain.codes], np.zeros(0)
        if footing.slopes is not None:
            self.ground, self.slopes = self.ground * footing.slopes, footing.slopes
        self.openness = np.zeros(terrain.shape, np.uint8)
        self.walks = CellCache(terrain.tiles.size, words_a_cell=128)
        self.cliffs = NO_CLIFFS if footing.cliffs is None else footing.cliffs
        is_open, cliffs = room_for(footing.size, can_enter[terrain.codes], footing.cliffs)
        self.grid = Grid(is_open, rules.neighbours, rules.diagonal_cost, cliffs, rules.cut_corners)
        self.stands = self.grid.open
        if self.opens_doors:
            self.stands = room_for(footing.size, can_stand[terrain.codes], footing.cliffs)[0].astype(np.uint8)
        self.set_links(terrain.link_steps)

    def set_links(self, steps: Table[LinkStep]) -> None:
        """The caller sees to the caches."""
        self.grid.set_links(steps)
        self.cheapest = min(self._footing.cheapest, self.grid.links.cheapest)


@helper
def _fits(nav: NavGrid, by_code: U8, codes: U8, left: int, top: int) -> bool:
    right, bottom, width = left + nav.extent, top + nav.extent, nav.grid.width
    fits = right < width and bottom < nav.grid.height
    for y in range(top, bottom + 1 if fits else top):
        for x in range(left, right + 1):
            fits &= by_code[codes[y * width + x]] != 0
            fits &= not (len(nav.cliffs) and x < right and y < bottom and nav.cliffs[y * width + x] & ACROSS_SQUARE)
    return fits


@helper
def update_nav(nav: NavGrid, codes: U8, areas: I64) -> None:
    """Follow the cells' `codes`, which have changed only within `areas`."""
    grid = nav.grid
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = area = corners_over(area_at(areas, at), nav.extent)
        for y in range(top, top + down):
            for x in range(left, left + across):
                cell = y * grid.width + x
                nav.stands[cell] = nav.opens_doors and _fits(nav, nav.can_stand, codes, x, y)
                grid.open[cell] = _fits(nav, nav.can_enter, codes, x, y)
                nav.ground[cell] = nav.cost_by_code[codes[cell]] * (nav.slopes[cell] if len(nav.slopes) else 1.0)
        forget(nav.walks, area, 1)
        if grid.links.count:
            forget_linked(nav.walks, grid.links, grid.width, area)
    update_grid(grid, areas, nav.extent)


@helper
def forget_openness(nav: NavGrid, area: Area) -> None:
    """Of the cells that may see into an area."""
    (left, top, across, down), width = corners_over(area, nav.extent), nav.grid.width
    for y in range(max(top - OPENNESS_RADIUS, 0), min(top + down + OPENNESS_RADIUS, nav.grid.height)):
        for x in range(max(left - OPENNESS_RADIUS, 0), min(left + across + OPENNESS_RADIUS, width)):
            nav.openness[y * width + x] = 0
