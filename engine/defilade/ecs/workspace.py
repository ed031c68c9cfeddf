"""What battles on one scenario share within a thread: caches by terrain, and scratch. No result depends on it."""

import itertools
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, I64, U8, Int32, Record, Struct, Table
from defilade.ecs.navgrid import OPENNESS_RADIUS, Footing, NavGrid
from defilade.ecs.specs import Rules
from defilade.grid.areas import box_round, cells_of, runs_of
from defilade.grid.checks import Area
from defilade.grid.cover import shelter_masks, update_shelter
from defilade.grid.front import Front
from defilade.grid.sight import Views
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import CODES, SMOKE
from defilade.influence.spread import Lines, Spread
from defilade.paths.ibp import Search

SECTOR_BITS = 4
_HEAT_GRAIN = 2.0**-24
NOT_WEIGHED = -2.0
NO_MAP = -1  # the key of a map that is being changed
_MOST_SET_SINGLY = 1000


class Needs(NamedTuple):
    """What a scenario's unit types need of a Workspace."""

    footings: list[Footing]  # a walker's first
    cliffs: U8 | None  # that stop heat
    has_smoke: bool
    has_hearing: bool
    teams: int


class Spot(Record):
    cell: Int32
    x: Int32
    y: Int32
    verdict: Int32
    score: float
    walk: float  # its cost, if the candidates are those within a walk
    # Damage a tick: that the unit could do from here, that could be done to it, and by those with no other target.
    firepower: float
    incoming: float
    drawn: float


class Party(Record):
    """Units that keep together, by the steps that they have left."""

    least: Int32
    count: Int32
    total: int


class Friendly(Struct):
    """For each side, the heat of its own units. It is brought up to date, by differences, where a query needs it."""

    heat: F64
    kinds: I32  # for each side, for each cell: the kind of unit whose heat spreads from there, plus 1
    sources: I64  # for each side, a bitmap of those cells
    visit: int  # a new one begins wherever units may have moved
    visits: I64  # for each side, for each patch of the map: the last in which its sources were checked
    sides_used: int  # a bit for each

    def __init__(self, teams: int, shape: tuple[int, int], row_words: int) -> None:
        self.heat, self.kinds = np.zeros((teams, *shape)), np.zeros((teams, *shape), np.int32)
        self.sources = np.zeros((teams, shape[0], row_words), np.int64)
        self.visit, self.visits = 1, np.zeros((teams, ((shape[0] - 1) >> SECTOR_BITS) + 1, row_words), np.int64)

    def clear(self) -> None:
        for side in range(len(self.heat)):
            if self.sides_used >> side & 1:
                self.heat[side] = self.kinds[side] = self.sources[side] = 0
        self.visit, self.sides_used = self.visit + 1, 0


class Chooser(Struct):
    """The position query that is running."""

    slot: int
    target: int
    nearest_to: int  # the slot, plus 1, whose nearest enemy is known in this visit to it
    nearest: int
    has_stand_in: int  # the target is some enemy, and may not be the nearest
    goal: int
    plan: int
    spots: Table[Spot]
    spot_count: int
    passing: I32  # indices of the spots that no filter has rejected
    passing_count: int
    values: F64  # for each term, its measure of each spot
    is_on_own_cell: int  # that is the one spot, as it has been since the unit's tree began to think

    # What the spots' figures of fire hold for: a `lead`, or NOT_WEIGHED; and whether they count cover.
    fire_weighed_for: float
    fire_counts_cover: int
    # Bitmaps, true only within the spots' box: those that pass; and of them, those where the unit's firepower is not
    # yet full, and those where the enemy that is being weighed has yet to find a shot.
    spot_bits: I64
    improvable: I64
    unshot: I64
    joined: I64  # a bitmap for adding views together
    improvable_count: int
    in_line: I32  # indices of the spots that one view holds

    walk: Front
    has_walked: int
    walk_radius: float  # that the candidates lie within, or -1 if they were not found by walking
    other_front: Front
    local_cost: F64
    scratch: I32

    def __init__(self, cells: int, bitmap_words: int) -> None:
        self.spots, self.values = Spot.table(1), np.zeros(1)
        self.passing, self.in_line = np.zeros((2, 1), np.int32)
        self.spot_bits, self.improvable, self.unshot, self.joined = np.zeros((4, bitmap_words), np.int64)
        self.walk, self.other_front = Front(cells), Front(cells)
        self.local_cost = np.full(cells, math.inf)
        self.scratch = np.zeros(cells, np.int32)

    def make_room(self, spots: int, terms: int) -> None:
        if spots > len(self.spots):
            self.spots, (self.passing, self.in_line) = Spot.table(spots), np.zeros((2, spots), np.int32)
        if spots * terms > len(self.values):
            self.values = np.zeros(spots * terms)


class Workspace(Struct):
    """Its map is that of the last battle to use it. Its scratch is blank, or of no account, between kernels."""

    navs: tuple[NavGrid, ...]
    sound: NavGrid
    views: Views  # of sight
    lines: Views  # of aimed fire, which needs a clear line for both sight and shots
    walls: Views  # of splashes and smoke, which only the tiles that stop shots hold in
    spread: Spread
    shelter: U8
    chooser: Chooser
    search: Search
    bids: I32  # for each cell, the slot that wins it, plus 1
    one_harm: F64
    worst_harm: F64
    parties: Table[Party]  # for each team, for each sector
    friendly: Friendly
    # For each row of the map, the columns whose heat has changed.
    changed_from: I32
    changed_to: I32

    # Work done, for the profiler.
    searches: int
    fields: int
    guides: int
    expanded: int
    queries: int
    heat_sources: int
    tree_steps: int
    wakes: int

    def __init__(self, terrain: Terrain, rules: Rules, needs: Needs) -> None:
        self.terrain, self.map_key = terrain.copy(), 0
        self.thread = threading.get_ident()  # a later thread with this number may take it over
        self._version, cells, tileset = self.terrain.version, terrain.tiles.size, terrain.tileset
        self.navs = tuple(NavGrid(footing, terrain, rules.neighbours) for footing in needs.footings)
        self._grids = list(self.navs)
        self.sound = self.navs[0]
        if needs.has_hearing:
            carries = 1 + tileset.column("muffles")
            self.sound = NavGrid(Footing(carries, carries), terrain, neighbours=8)
            self._grids.append(self.sound)
        inhabited = np.min([footing.standing for footing in needs.footings], axis=0) < math.inf
        self._make_views(rules, needs, inhabited)
        self.spread = Spread(
            self.terrain,
            rules.neighbours,
            lines=Lines(self.lines, self.walls, inhabited),
            cliffs=needs.cliffs,
            grain=_HEAT_GRAIN,
        )
        self.shelter = shelter_masks(terrain.codes, tileset)
        self.chooser, self.search = Chooser(cells, terrain.height * self.views.row_words), Search(cells)
        self.bids = np.zeros(cells, np.int32)
        sectors = math.prod(((side - 1) >> SECTOR_BITS) + 1 for side in terrain.shape)
        self.parties = Party.table(needs.teams * sectors)
        self.friendly = Friendly(needs.teams, terrain.shape, self.views.row_words)
        self.one_harm, self.worst_harm = np.zeros(cells), np.zeros(cells)
        self.changed_from = np.full(terrain.height, terrain.width, np.int32)
        self.changed_to = np.zeros(terrain.height, np.int32)

    def _make_views(self, rules: Rules, needs: Needs, inhabited: NDArray[np.bool_]) -> None:
        """Kinds of line that the same things stop share one cache."""
        terrain, tileset = self.terrain, self.terrain.tileset
        possible = (np.arange(CODES) < SMOKE) | needs.has_smoke
        made: dict[tuple[bytes, float | None], Views] = {}

        def views_of(depths: F64, eye: float | None) -> Views:
            key = depths[possible].tobytes(), None if terrain.heights is None else eye
            if key not in made:
                solid = (depths == 1) & ~inhabited & ((tileset.column("sight_depth") == 1) | tileset.blocks_shots)
                made[key] = Views(terrain, depths=depths, solid=solid, eye=eye)
            return made[key]

        self.views = views_of(tileset.sight_depth, rules.eye)
        self.lines = views_of(np.where(tileset.blocks_shots, 1, tileset.sight_depth), rules.eye)
        self.walls = views_of(np.where(tileset.blocks_shots, 1, math.inf), None)
        self._all_views = list(made.values())

    def switch_map(self, tiles: U8, map_key: int) -> None:
        """Take up another battle's tiles, keeping all that was worked out away from where they differ."""
        terrain, self.map_key = self.terrain, NO_MAP
        codes = tiles.reshape(terrain.shape)
        differs = codes != terrain.codes
        areas = list(itertools.islice(runs_of(differs, 0, 0), _MOST_SET_SINGLY))
        self.show(codes, areas if len(areas) < _MOST_SET_SINGLY else [box_round(differs) or areas[0]], map_key)

    def show(self, codes: U8, areas: Sequence[Area], map_key: int, only_smoke: bool = False) -> None:
        """Copy some areas of a battle's tiles, after which this is the map that `map_key` stands for."""
        terrain, self.map_key = self.terrain, NO_MAP
        for area in areas:
            terrain.write_codes(area, codes[cells_of(area)])
        areas, codes = terrain.changes_since(self._version), terrain.codes
        self.friendly.clear()
        for views in self._all_views:
            views.follow(terrain)
        self.spread.follow(terrain)
        for nav, area in itertools.product(self.navs, areas):
            nav.openness[cells_of(area, OPENNESS_RADIUS)] = 0
        if not only_smoke:
            for nav in self._grids:
                nav.follow(codes, areas)
            for area in areas:
                update_shelter(self.shelter, codes, terrain.tileset, area)
        self._version, self.map_key = terrain.version, map_key
