"""What battles on one scenario share within a thread: caches by terrain, and scratch. No result depends on it."""

import math
import threading

import numpy as np

from defilade.compiled import F64, I32, U8, Int32, Record, Struct, Table
from defilade.ecs.specs import Rules
from defilade.grid.cover import shelter_masks, update_shelter
from defilade.grid.front import Front
from defilade.grid.moves import Grid
from defilade.grid.sight import Views
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile
from defilade.influence.spread import Spread
from defilade.paths.ibp import Search

_HEAT_GRAIN = 2.0**-24
NO_MAP = -1  # the key of a map that is being changed
_MOST_SET_SINGLY = 1000


class Spot(Record):
    cell: Int32
    x: Int32
    y: Int32
    verdict: Int32
    score: float


class Chooser(Struct):
    """The position query that is running."""

    slot: int
    target: int
    goal: int
    plan: int
    spots: Table[Spot]
    spot_count: int
    passing: I32  # indices of the spots that no filter has rejected
    passing_count: int
    values: F64  # for each term, its measure of each spot

    walk: Front
    has_walked: int
    walk_limit: float
    other_front: Front
    local_cost: F64
    scratch: I32

    def __init__(self, cells: int) -> None:
        self.spots, self.passing, self.values = Spot.table(1), np.zeros(1, np.int32), np.zeros(1)
        self.walk, self.other_front = Front(cells), Front(cells)
        self.local_cost = np.full(cells, math.inf)
        self.scratch = np.zeros(cells, np.int32)

    def make_room(self, spots: int, terms: int) -> None:
        if spots > len(self.spots):
            self.spots, self.passing = Spot.table(spots), np.zeros(spots, np.int32)
        if spots * terms > len(self.values):
            self.values = np.zeros(spots * terms)


class Workspace(Struct):
    """Its map is that of the last battle to use it. Its scratch is blank, or of no account, between kernels."""

    grid: Grid
    views: Views
    spread: Spread
    ground: F64  # the cost of each cell without heat
    shelter: U8
    chooser: Chooser
    search: Search
    bids: I32  # for each cell, the slot that wins it, plus 1
    one_harm: F64
    worst_harm: F64
    # For each row of the map, the columns whose heat has changed.
    changed_from: I32
    changed_to: I32

    # Work done, for the profiler.
    searches: int
    fields: int
    expanded: int
    queries: int
    heat_sources: int
    tree_steps: int
    wakes: int

    def __init__(self, terrain: Terrain, rules: Rules, sealed_corners: bool) -> None:
        self.terrain, self.map_key, self._slow_cost = terrain.copy(), 0, float(rules.slow_cost)
        self.thread = threading.get_ident()  # a later thread with this number may take it over
        self._version, cells = self.terrain.version, terrain.tiles.size
        self.grid = Grid(terrain.walkable, rules.neighbours)
        self.views = Views(self.terrain, sealed_corners=sealed_corners)
        self.spread = Spread(self.terrain, rules.neighbours, views=self.views, grain=_HEAT_GRAIN)
        self.ground = self._ground_of(terrain.tiles)
        self.shelter = shelter_masks(terrain.tiles == Tile.COVER)
        self.chooser, self.search = Chooser(cells), Search(cells)
        self.bids = np.zeros(cells, np.int32)
        self.one_harm, self.worst_harm = np.zeros(cells), np.zeros(cells)
        self.changed_from = np.full(terrain.height, terrain.width, np.int32)
        self.changed_to = np.zeros(terrain.height, np.int32)

    def switch_map(self, tiles: U8, map_key: int) -> None:
        """Take up another battle's tiles, keeping all that was worked out away from where they differ."""
        terrain, self.map_key = self.terrain, NO_MAP
        cells = np.flatnonzero(tiles != terrain.tiles.ravel())
        if len(cells) > _MOST_SET_SINGLY:
            terrain.assign(tiles.reshape(terrain.shape))
        else:
            for cell in cells.tolist():
                terrain.set((cell % terrain.width, cell // terrain.width), Tile(tiles[cell]))
        self.follow_terrain(map_key)

    def follow_terrain(self, map_key: int) -> None:
        """Catch up with changes to `terrain`, which then is the map that `map_key` stands for."""
        terrain = self.terrain
        areas, tiles = terrain.changes_since(self._version), terrain.tiles
        self.grid.update(terrain.walkable, areas)
        self.views.follow(terrain)
        self.spread.follow(terrain)
        for area in areas:
            x, y, width, height = area
            self.ground[y : y + height, x : x + width] = self._ground_of(tiles[y : y + height, x : x + width])
            update_shelter(self.shelter, tiles, area)
        self._version, self.map_key = terrain.version, map_key

    def _ground_of(self, tiles: U8) -> F64:
        return np.where(tiles == Tile.SLOW.value, self._slow_cost, 1.0)
