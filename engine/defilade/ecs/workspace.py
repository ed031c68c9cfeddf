"""What battles on one scenario share within a thread: caches by terrain, and scratch. No result depends on it."""

import itertools
import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, I64, U8, Int32, Record, Struct, Table, direct, helper, inline, kernel, window
from defilade.compiled.indirect import address_of, call_at
from defilade.ecs.calls import Call
from defilade.ecs.chance import mix
from defilade.ecs.edit_queue import FIRST_ROOM, EditQueue
from defilade.ecs.navgrid import Footing, NavGrid, forget_openness, update_nav
from defilade.ecs.planning import Planning
from defilade.ecs.specs import Rules
from defilade.grid.areas import AREA_NUMBERS, area_at, as_array, box_round, runs_of
from defilade.grid.checks import Area
from defilade.grid.cover import cover_by_code, shelter_masks, update_shelter
from defilade.grid.footprints import allow_squares
from defilade.grid.frontier import Frontier
from defilade.grid.links import LinkStep
from defilade.grid.sight import Views, reach_of, update_views
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import CODES, SMOKE
from defilade.influence.spread import Lines, Spread, update_spread
from defilade.paths.ibp import Search

SECTOR_BITS = 4
_HEAT_GRAIN = 2.0**-24
VIEW_EFFORT = 16  # for a view that may not be in the cache
NOT_WEIGHED = -2.0
NO_MAP = -1  # no map has this key
_KEY_BITS = 2**63 - 1
_MOST_SET_SINGLY = FIRST_ROOM


class Needs(NamedTuple):
    """What a scenario's unit types need of a Workspace."""

    footings: list[Footing]  # a walker's first
    cliffs: U8 | None  # that stop heat
    has_smoke: bool
    has_hearing: bool
    has_wide_units: bool
    usual_sight: float
    teams: int
    component_width: int


class CandidateRow(Record):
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


class PacingGroup(Record):
    """Units that keep together, by the steps that they have left."""

    least: Int32
    size: Int32
    count: Int32  # of those that are waited for
    total: int


class Friendly(Struct):
    """For each side, the heat of its own units. It is brought up to date, by differences, where a query needs it."""

    heat: F64
    kinds: I32  # for each side, for each cell: the kind of unit whose heat spreads from there, plus 1
    sources: I64  # for each side, a bitmap of those cells
    visit: int  # a new one begins wherever units may have moved
    visits: I64  # for each side, for each patch of the map: the last in which its sources were checked
    sides_used: int  # a bit for each
    changed: I32  # scratch for one patch: cells, each followed by what `kinds` held for it
    # Only a game's units can share a cell. These are the cell and kind of each friend that `kinds` leaves out.
    stacked: I32
    stacked_length: int

    def __init__(self, teams: int, shape: tuple[int, int], row_words: int) -> None:
        self.heat, self.kinds = np.zeros((teams, *shape)), np.zeros((teams, *shape), np.int32)
        self.sources = np.zeros((teams, shape[0], row_words), np.int64)
        self.changed, self.stacked = np.zeros(2 * 64 << SECTOR_BITS, np.int32), np.zeros(0, np.int32)
        self.visit, self.visits = 1, np.zeros((teams, ((shape[0] - 1) >> SECTOR_BITS) + 1, row_words), np.int64)

    def make_room_to_stack(self, units: int) -> None:
        if len(self.stacked) < 2 * units:
            self.stacked = np.pad(self.stacked, (0, 2 * units))


@helper
def _clear_friendly(friendly: Friendly, cells: int, bitmap_words: int) -> None:
    for side in range(len(friendly.heat) // cells):
        if friendly.sides_used >> side & 1:
            for cell in range(side * cells, (side + 1) * cells):
                friendly.heat[cell], friendly.kinds[cell] = 0.0, 0
            for word in range(side * bitmap_words, (side + 1) * bitmap_words):
                friendly.sources[word] = 0
    friendly.visit, friendly.sides_used, friendly.stacked_length = friendly.visit + 1, 0, 0


class QueryContext(Struct):
    """The position query that is running."""

    slot: int
    target: int
    nearest_to: int  # the slot, plus 1, whose nearest enemy is known in this visit to it
    nearest: int
    has_stand_in: int  # the target is some enemy, and may not be the nearest
    goal: int
    plan: int
    candidates: Table[CandidateRow]
    candidate_count: int
    passing: I32  # indices of the candidates that no filter has rejected
    passing_count: int
    values: F64  # for each term, its measure of each candidate
    is_on_own_cell: int  # that is the one candidate, as it has been since the unit's tree began to think

    # What the candidates' figures of fire hold for: a `lead`, or NOT_WEIGHED; and whether they count cover.
    fire_weighed_for: float
    fire_counts_cover: int
    # Bitmaps, true only within the candidates' box: those that pass; and of them, those where the unit's firepower
    # is not yet full, and where the enemy that is being weighed has yet to find a shot.
    candidate_bits: I64
    improvable: I64
    unshot: I64
    joined: I64  # a bitmap for adding views together
    improvable_count: int
    in_line: I32  # indices of the candidates that one view holds

    walk: Frontier
    has_walked: int
    walk_radius: float  # that the candidates lie within, or -1 if they were not found by walking
    other_frontier: Frontier
    local_cost: F64
    scratch: I32

    # A game's rules for walking among units; see tactics/board.py. In a battle all are 0 or empty.
    board: I64
    is_board_marked: int
    foes_block: int
    friends_block: int
    has_zones: int
    friend_cost: float
    narrow_candidates: int  # the address of what drops those that the rules put out of reach
    flood_travel: int  # and of what floods `local_cost` by them
    # While one list of candidates is tried against several targets: `threatened` at each, or -1; and for what `move`.
    keeps_threats: int
    kept_threats: F64
    kept_move: float

    def __init__(self, cells: int, bitmap_words: int) -> None:
        self.candidates, self.values = CandidateRow.table(1), np.zeros(1)
        self.passing, self.in_line = np.zeros((2, 1), np.int32)
        self.candidate_bits, self.improvable, self.unshot, self.joined = np.zeros((4, bitmap_words), np.int64)
        self.walk, self.other_frontier = Frontier(cells), Frontier(cells)
        self.local_cost = np.full(cells, math.inf)
        self.scratch = np.zeros(cells, np.int32)

    def make_room(self, candidates: int, terms: int) -> None:
        if candidates > len(self.candidates):
            self.candidates, (self.passing, self.in_line) = (
                CandidateRow.table(candidates),
                np.zeros((2, candidates), np.int32),
            )
        if candidates * terms > len(self.values):
            self.values = np.zeros(candidates * terms)


class Workspace(Struct):
    """Its map is that of the last battle to use it. Its scratch is blank, or of no account, between kernels."""

    map_key: int
    links_key: int
    codes: U8
    navs: tuple[NavGrid, ...]
    sound: NavGrid
    all_navs: tuple[NavGrid, ...]  # each once
    views: Views  # of sight
    lines: Views  # of aimed fire, which needs a clear line for both sight and shots
    walls: Views  # of splashes and smoke, which only the tiles that stop shots hold in
    all_views: tuple[Views, ...]  # each once
    spread: Spread
    shelter: U8
    shields_behind: U8  # by code
    shields_inside: U8
    edits: EditQueue
    context: QueryContext
    call: Call
    search: Search
    bids: I32  # for each cell, the slot that wins it, plus 1
    one_harm: F64
    worst_harm: F64
    parties: Table[PacingGroup]  # for each team, for each sector
    friendly: Friendly
    planning: Planning
    # For each row of the map, the columns whose heat has changed.
    changed_from: I32
    changed_to: I32

    effort: int  # see systems/budget.py
    is_working: int
    effort_spent: int
    # Work done, for the profiler.
    searches: int
    fields: int
    guides: int
    expanded: int
    queries: int
    plans: int
    put_off: int
    heat_sources: int
    tree_steps: int
    wakes: int

    def __init__(self, terrain: Terrain, rules: Rules, needs: Needs) -> None:
        self.codes, self.call = terrain.codes.copy(), Call(needs.component_width)
        self.thread = threading.get_ident()  # a later thread with this number may take it over
        cells, tileset = terrain.tiles.size, terrain.tileset
        self.navs = tuple(NavGrid(footing, terrain, rules) for footing in needs.footings)
        self.sound, self.all_navs = self.navs[0], self.navs
        if needs.has_hearing:
            carries = 1 + tileset.column("muffles")
            self.sound = NavGrid(Footing(carries, carries), terrain, Rules())
            self.all_navs = (*self.navs, self.sound)
        inhabited = np.min([footing.standing for footing in needs.footings], axis=0) < math.inf
        self._make_views(terrain, rules, needs, inhabited)
        self.spread = Spread(
            terrain,
            rules.neighbours,
            lines=Lines(self.lines, self.walls, inhabited),
            cliffs=needs.cliffs,
            grain=_HEAT_GRAIN,
            cuts_corners=rules.cut_corners,
        )
        self.shelter, self.edits = shelter_masks(terrain.codes, tileset, rules.corner_cover > 0), EditQueue()
        self.shields_behind, self.shields_inside = cover_by_code(tileset, rules.corner_cover > 0)
        self.context, self.search = QueryContext(cells, terrain.height * self.views.row_words), Search(cells)
        self.bids = np.zeros(cells, np.int32)
        sectors = math.prod(((side - 1) >> SECTOR_BITS) + 1 for side in terrain.shape)
        self.parties = PacingGroup.table(needs.teams * sectors)
        self.friendly = Friendly(needs.teams, terrain.shape, self.views.row_words)
        self.planning = Planning(cells, terrain.height * self.views.row_words)
        self.one_harm, self.worst_harm = np.zeros(cells), np.zeros(cells)
        self.changed_from = np.full(terrain.height, terrain.width, np.int32)
        self.changed_to = np.zeros(terrain.height, np.int32)

    def _make_views(self, terrain: Terrain, rules: Rules, needs: Needs, inhabited: NDArray[np.bool_]) -> None:
        """Kinds of line that the same things stop share one cache."""
        tileset = terrain.tileset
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
        self.all_views, self.views.usual_reach = tuple(made.values()), reach_of(needs.usual_sight)
        for views in self.all_views if needs.has_wide_units else ():
            allow_squares(views)

    def switch_map(self, tiles: U8, links: Table[LinkStep], map_key: int, links_key: int) -> None:
        """Take up another battle's map, keeping all that was worked out away from where they differ."""
        follow, address, areas = direct(follow_map), address_of(follow_codes), list[Area]()
        self.map_key, old = NO_MAP, self.navs[0].grid.links.table
        if (len(links) or len(old)) and not np.array_equal(links, old):
            changed, differs = np.setxor1d(links, old), np.zeros(self.codes.shape, np.bool_)
            differs.put(np.concatenate([changed["start"], changed["end"]]), True)
            areas = list(itertools.islice(runs_of(differs, 0, 0), _MOST_SET_SINGLY))
            areas = [box_round(differs) or areas[0]] if len(areas) == _MOST_SET_SINGLY else areas
            self.edits.areas[: len(areas)] = as_array(areas)
            links = links[:].copy()  # type: ignore[assignment]
            self.spread.set_links(links)
            for nav in self.all_navs:
                nav.set_links(links)
        self.links_key = links_key
        follow(self, tiles, map_key, len(areas), address)


@inline
def key_change(cell: int, old_code: int, new_code: int) -> int:
    """What to xor into a map's key when a cell changes. So the key depends on the tiles alone; the first map's is 0."""
    return (mix(cell, old_code) ^ mix(cell, new_code)) & _KEY_BITS


@kernel
def follow_codes(work: Workspace, area_count: int, only_smoke: bool) -> None:
    """Bring all that follows from `codes` up to date. They have changed only in the first few of `edits.areas`."""
    codes, areas = work.codes, window(work.edits.areas, 0, AREA_NUMBERS * area_count)
    _clear_friendly(work.friendly, len(codes), work.views.height * work.views.row_words)
    for number in range(len(work.all_views)):
        update_views(work.all_views[number], codes, areas)
    update_spread(work.spread, codes, areas)
    for number in range(0 if only_smoke else len(work.all_navs)):
        update_nav(work.all_navs[number], codes, areas)
    for at in range(0, len(areas), AREA_NUMBERS):
        area = area_at(areas, at)
        for number in range(len(work.navs)):
            forget_openness(work.navs[number], area)
        if not only_smoke:
            update_shelter(work.shelter, codes, work.shields_behind, work.shields_inside, work.spread.grid, area)


@inline
def _add_run(areas: I64, count: int, left: int, y: int, right: int) -> int:
    """Add cells of a row to a list of areas. Past `_MOST_SET_SINGLY`, the last grows to hold them."""
    area = window(areas, min(count, _MOST_SET_SINGLY - 1) * AREA_NUMBERS, AREA_NUMBERS)
    top, bottom = y, y + 1
    if count == _MOST_SET_SINGLY:
        right, bottom = max(right, area[0] + area[2]), max(bottom, area[1] + area[3])
        left, top = min(left, area[0]), min(top, area[1])
    area[0], area[1], area[2], area[3] = left, top, right - left, bottom - top
    return min(count + 1, _MOST_SET_SINGLY)


@kernel
def follow_map(work: Workspace, tiles: U8, map_key: int, count: int, follow_codes: int) -> None:
    """Take up these tiles, by the kernel at `follow_codes`. The first so many of `edits.areas` have changed too."""
    width, changed_bits = work.views.width, SMOKE - 1 if count else 0
    for y in range(work.views.height):
        old, new, bits, left = window(work.codes, y * width, width), window(tiles, y * width, width), 0, 0
        for x in range(width):
            bits |= old[x] ^ new[x]
        for x in range(width + 1 if bits else 0):
            if x == width or old[x] == new[x]:
                count, left = _add_run(work.edits.areas, count, left, y, x) if left < x else count, x + 1
            else:
                old[x] = new[x]
        changed_bits |= bits
    if count:
        call_at(follow_codes, (work, count, changed_bits == SMOKE))
    work.map_key = map_key
