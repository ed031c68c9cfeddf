"""How heat spreads from one source.

Leaving a cell costs heat in proportion to its open neighbours, so the fixed point is a shortest-path problem.
Its distances depend on terrain alone, not on strength, and are cached as a footprint for each source cell.

A source with a weapon also heats every cell that it can shoot at, as if across open ground. One without, that lies
where heat cannot go, such as a blast on water or on cover, sets out from every cell that no wall hides from it.

Where there can be dead ground, being seen matters more than being near. A cell under fire then has at least half of
the source's peak. One that a crest, smoke or foliage hides is warm only within a few steps of the source.
"""

import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import (
    F64,
    I64,
    U8,
    Struct,
    Table,
    helper,
    inline,
    kernel,
    lowest_bit,
    prefetch,
    top_bit,
    window,
)
from defilade.compiled.apart import apart
from defilade.grid.areas import AREA_NUMBERS, area_at, as_array
from defilade.grid.cache import CellCache, Entry, allot, entry_for, forget, key_of
from defilade.grid.frontier import Frontier, flood, restart, seed
from defilade.grid.links import LinkStep, forget_linked, reversed_steps
from defilade.grid.moves import STRAIGHT, Grid, point_of, update_grid
from defilade.grid.sight import Views, in_view, is_opaque, view_from
from defilade.grid.terrain import Terrain
from defilade.grid.view import disc_bits, word_index

# With round contours a diagonal is 7/5 of a straight step, so distances are whole fifths.
_ROUND_PARTS = 5
_ROUND_DIAGONAL = 7 / _ROUND_PARTS
_DISTANCE_BITS = 12
_DISTANCE = (1 << _DISTANCE_BITS) - 1
_MOST_OFFSET = 1 << (31 - _DISTANCE_BITS)
_LINES_FETCHED = 20
_FARTHEST = 2**30
_DEAD_GROUND = 4  # times as far, at least
_DEAD_GROUND_STEPS = 3  # from the source, beyond which dead ground is cold, however long the weapon's range
_UNDER_FIRE = 0.5  # the least share of the peak
_MOST_WEAPON_REACH = 2**24 - 1  # all that a key has room for
_FAINTEST = sys.float_info.min
# For each value of a cell's moves. At least 1, or a sealed cell would offer itself steps that cost nothing.
_OPEN_NEIGHBOURS = np.bitwise_count(np.arange(256)).clip(1).astype(np.float64)


class Lines(NamedTuple):
    """What sources with weapons need. The owner keeps the views up to date."""

    fire: Views
    walls: Views  # the same, but for what only hides
    inhabited: NDArray[np.bool_]  # by code: some unit can stand there


class Spread(Struct):
    """The footprints of heat on one terrain."""

    version: int  # of the terrain
    grid: Grid
    views: Views
    walls: Views
    has_views: int
    has_dead_ground: int
    has_heights: int
    passes_by_code: U8
    inhabited_by_code: U8
    inhabited: U8
    open_neighbours: F64
    frontier: Frontier
    cache: CellCache  # each half word of a footprint is an offset from its first row, above a place in `curve`
    parts: int  # distances are whole numbers of 1 / parts
    linear: int
    grain: float  # if not 0, values are multiples of it, so that adding and taking away are exact
    # For the last strength and decay used, the value at each distance on foot; then at each distance under fire.
    curve: F64
    curve_strength: float
    curve_decay: float
    curve_has_fire: int

    def __init__(
        self,
        terrain: Terrain,
        neighbours: int,
        *,
        lines: Lines | None = None,
        cliffs: U8 | None = None,
        linear: bool = False,
        rounded: bool = False,
        grain: float = 0,
        cuts_corners: bool = False,
    ) -> None:
        self.version = terrain.version
        inhabited = passes = terrain.tileset.walkable
        if lines is not None:
            self.views, self.walls, inhabited = lines
            self.has_views, self.has_dead_ground = True, lines.fire is not lines.walls
            self.has_heights = terrain.heights is not None
            passes = passes | (lines.inhabited & ~terrain.tileset.blocks_shots)
        self.passes_by_code, self.inhabited_by_code = passes.astype(np.uint8), inhabited.astype(np.uint8)
        self.inhabited = self.inhabited_by_code[terrain.codes]
        self.grid = Grid(passes[terrain.codes], neighbours, _ROUND_DIAGONAL if rounded else 1, cliffs, cuts_corners)
        self.frontier = Frontier(terrain.tiles.size)
        self.cache = CellCache(terrain.tiles.size, words_a_cell=512)
        self.parts = _ROUND_PARTS if rounded else 1
        self.linear = linear
        self.grain = grain
        self.curve = np.zeros(_DISTANCE + 1)
        self.open_neighbours = _OPEN_NEIGHBOURS.take(self.grid.moves)
        self.set_links(terrain.link_steps)

    def set_links(self, steps: Table[LinkStep]) -> None:
        """Along a link heat loses what it would over open ground of that cost. The caller sees to the cache."""
        turned = reversed_steps(steps)  # as heat floods backward
        turned["cost"][:] = np.maximum(np.rint(turned["cost"] * self.grid.neighbours), 1)
        self._link_steps = steps
        self.grid.set_links(turned)

    def follow(self, terrain: Terrain) -> None:
        """Catch up with the terrain's changes, at a cost that goes by what they touch. The views are left alone."""
        version = terrain.version
        if self.version != version:
            if self._link_steps is not terrain.link_steps:
                self.set_links(terrain.link_steps)
            _follow(self, terrain.codes, as_array(terrain.changes_since(self.version)))
            self.version = version


@helper
def update_spread(spread: Spread, codes: U8, areas: I64) -> None:
    """Follow the cells' `codes`, which have changed only within `areas`. The views are left alone."""
    grid = spread.grid
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = area_at(areas, at)
        for y in range(top, top + down):
            for cell in range(y * grid.width + left, y * grid.width + left + across):
                grid.open[cell] = spread.passes_by_code[codes[cell]]
                spread.inhabited[cell] = spread.inhabited_by_code[codes[cell]]
    update_grid(grid, areas, 0)
    for at in range(0, len(areas), AREA_NUMBERS):
        left, top, across, down = area = area_at(areas, at)
        forget(spread.cache, area, 1)  # a cell's moves depend on its neighbours
        if grid.links.count:
            forget_linked(spread.cache, grid.links, grid.width, area)
        for y in range(max(top - 1, 0), min(top + down + 1, grid.height)):
            for cell in range(y * grid.width + max(left - 1, 0), y * grid.width + min(left + across + 1, grid.width)):
                spread.open_neighbours[cell] = _OPEN_NEIGHBOURS[grid.moves[cell]]


@kernel
def _follow(spread: Spread, codes: U8, areas: I64) -> None:
    update_spread(spread, codes, areas)


@inline
def _shape_of(reach: int, weapon_reach: int) -> int:
    """All that a footprint depends on but its source, as one number. Those too great to cache share one."""
    weapon = 2 * min(abs(weapon_reach), _MOST_WEAPON_REACH) + (weapon_reach < 0)
    return min(reach, _DISTANCE + 1) + (weapon << (_DISTANCE_BITS + 1))


@inline
def _take_in(footprint: Entry, view: Entry) -> None:
    """A change anywhere in a view's box may open a line of fire."""
    footprint.left, footprint.top = min(footprint.left, view.left), min(footprint.top, view.top)
    footprint.right, footprint.bottom = max(footprint.right, view.right), max(footprint.bottom, view.bottom)


@helper
def _cool_dead_ground(spread: Spread, footprint: Entry, source: int, reach: int, weapon_reach: int) -> None:
    frontier, radius = spread.frontier, min(reach // spread.grid.neighbours + 1, 2**12)
    # Two views can be held at once, as they are in different caches.
    fire = view_from(spread.views, source, max(weapon_reach, radius * radius))
    walls = view_from(spread.walls, source, max(weapon_reach, radius * radius))
    times_as_far = max(_DEAD_GROUND, radius // _DEAD_GROUND_STEPS)
    for index in range(frontier.seen_count):
        x, y = point_of(frontier.seen[index], spread.grid)
        # Heat goes round a wall on level ground. On hills a boulder's shadow would be a hot streak across dead ground.
        if (spread.has_heights or in_view(spread.walls, walls, x, y)) and not in_view(spread.views, fire, x, y):
            frontier.labels[frontier.seen[index]] = min(times_as_far * frontier.labels[frontier.seen[index]], reach)
    _take_in(footprint, fire)


@helper
def _mark_fire(spread: Spread, footprint: Entry, source: int, reach: int, weapon_reach: int) -> None:
    """Add to the frontier the cells that the source can shoot at, and make their labels negative: -1 - distance."""
    if not spread.has_views:
        raise ValueError("a source with a weapon needs a Spread with lines")
    if spread.has_dead_ground and weapon_reach > 0:
        _cool_dead_ground(spread, footprint, source, reach, weapon_reach)
    frontier, grid, view = spread.frontier, spread.grid, view_from(spread.views, source, abs(weapon_reach))
    source_x, source_y = point_of(source, grid)
    labels, seen, count = frontier.labels, frontier.seen, frontier.seen_count
    for first_x in range(view.left & ~63, view.right + 1, 64):
        for y in range(view.top, view.bottom + 1):
            down = (y - source_y) * (y - source_y)
            cells = spread.views.cache.words[word_index(view, first_x, y)]
            if down <= -weapon_reach:
                cells |= disc_bits(view, first_x, source_x, -weapon_reach - down)
            while cells:
                x = first_x + lowest_bit(cells)
                cell, cells = y * grid.width + x, cells & (cells - 1)
                if spread.inhabited[cell]:
                    label, direct = labels[cell], math.sqrt((x - source_x) * (x - source_x) + down)
                    seen[count], labels[cell] = cell, -1 - min(label, np.rint(grid.neighbours * direct), reach)
                    count += label == math.inf
    frontier.seen_count = count
    _take_in(footprint, view)


@inline
def _distance_of(spread: Spread, label: float) -> int:
    return int((-1 - label if label < 0 else label) * spread.parts + 0.5)


@helper
def _view_round(spread: Spread, source: int, reach: int) -> Entry:
    steps = min(reach // spread.grid.neighbours, 2**12)
    return view_from(spread.walls, source, 2 * steps * steps)


@helper
def _seed_round(spread: Spread, source: int, reach: int) -> None:
    """Begin at the open cells in view of a source that is on a closed one, as if the ground between were open."""
    grid, view, (source_x, source_y) = spread.grid, _view_round(spread, source, reach), point_of(source, spread.grid)
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left, view.right + 1):
            across, down = abs(x - source_x), abs(y - source_y)
            distance = grid.neighbours * (across + down if grid.neighbours == STRAIGHT else max(across, down))
            if distance < reach and grid.open[y * grid.width + x] and in_view(spread.walls, view, x, y):
                seed(spread.frontier, y * grid.width + x, 0.0)
                spread.frontier.labels[y * grid.width + x] = distance


@apart
def trace_footprint(spread: Spread, footprint: Entry, source: int, reach: int, weapon_reach: int) -> bool:
    """Flood from a source and cache the result. False if it is too wide to cache, and is only in the frontier."""
    frontier, grid, cold = spread.frontier, spread.grid, reach * spread.parts
    restart(frontier, True, 0)
    seed(frontier, source, 0.0)
    frontier.adds_own_cost = not grid.links.count
    is_stranded = spread.has_views != 0 and not (weapon_reach or grid.open[source] or is_opaque(spread.walls, source))
    if is_stranded:
        _seed_round(spread, source, reach)
    flood(frontier, grid, spread.open_neighbours, grid.neighbours, reach - 1 / spread.parts)
    left, top = right, bottom = point_of(source, grid)
    for index in range(frontier.seen_count):
        x, y = point_of(frontier.seen[index], grid)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    footprint.key = footprint.length = 0
    footprint.left, footprint.top, footprint.right, footprint.bottom = left, top, right, bottom
    if is_stranded:
        _take_in(footprint, _view_round(spread, source, reach))
    if weapon_reach:
        _mark_fire(spread, footprint, source, reach, weapon_reach)
    first, end = footprint.top * grid.width, (footprint.bottom + 1) * grid.width
    last_place = 2 * cold + 1 if weapon_reach else cold
    if last_place > _DISTANCE or end - first > _MOST_OFFSET or abs(weapon_reach) >= _MOST_WEAPON_REACH:
        return False
    allot(spread.cache, source, _shape_of(reach, weapon_reach), frontier.seen_count // 2 + 2)
    steps, count = window(spread.cache.halves, 2 * footprint.start, 2 * footprint.length), 0
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        label = frontier.labels[cell]
        steps[count] = ((cell - first) << _DISTANCE_BITS) + _distance_of(spread, label) + (label < 0) * (cold + 1)
        count += label < reach
    while count & 3:  # filled out to fours with steps too far to be warm
        steps[count] = cold
        count += 1
    spread.cache.used, footprint.length = footprint.start + count // 2, count
    return True


@inline
def value_at(spread: Spread, distance: int, strength: float, decay: float) -> float:
    lost = min(distance * decay / spread.parts, strength)
    if spread.linear:
        value = strength - lost
    else:
        value = strength * (1 / (lost * lost + 1) - 1 / (strength * strength + 1))
    return np.rint(value / spread.grain) * spread.grain if spread.grain else value


@inline
def _cached_reach(strength: float, decay: float) -> int:
    """The distance at which heat ends, rounded up a little so that like sources share footprints."""
    reach = math.ceil(min(strength / decay, _FARTHEST))
    spare_bits = max(top_bit(reach) - 3, 0)
    return max(-(-reach >> spare_bits) << spare_bits, 1)


@helper
def _last_warmth(spread: Spread, strength: float, decay: float, cold: int) -> float:
    """The value at the greatest distance below `cold` that has any."""
    if strength == 0:
        return 0.0
    warm, least = -1, spread.grain if spread.grain else _FAINTEST  # for a source too weak to warm its own cell
    while warm + 1 < cold:
        middle = (warm + cold) >> 1
        value = value_at(spread, middle, strength, decay)
        if value > 0:
            warm, least = middle, value
        else:
            cold = middle
    return least


@helper
def _least_under_fire(spread: Spread, strength: float, decay: float, cold: int) -> float:
    floor = _UNDER_FIRE * value_at(spread, 0, strength, decay) if spread.has_dead_ground else 0.0
    floor = np.rint(floor / spread.grain) * spread.grain if spread.grain else floor
    return max(floor, _last_warmth(spread, strength, decay, cold))


@helper
def fetch_footprint(spread: Spread, source: int, strength: float, decay: float, weapon_reach: int) -> None:
    """Start bringing a footprint into the processor's cache, to be added shortly."""
    footprint = entry_for(spread.cache, source, _shape_of(_cached_reach(strength, decay), weapon_reach))
    for line in range(_LINES_FETCHED):
        prefetch(spread.cache.words, footprint.start + 8 * line)


@inline
def _combine(heat: F64, cell: int, value: float, scale: float) -> None:
    heat[cell] = heat[cell] + scale * value if scale else max(heat[cell], value)


@helper
def _add_frontier(spread: Spread, heat: F64, strength: float, decay: float, cold: int, scale: float) -> None:
    """Add a footprint that is only in the frontier."""
    frontier, least = spread.frontier, _least_under_fire(spread, strength, decay, cold)
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        label = frontier.labels[cell]
        distance = _distance_of(spread, label)
        value = value_at(spread, distance, strength, decay) if distance < cold else 0.0
        _combine(heat, cell, max(value, least) if label < 0 else value, scale)


@inline
def _prepare_curve(spread: Spread, strength: float, decay: float, cold: int, weapon_reach: int) -> None:
    curve = spread.curve
    if strength != spread.curve_strength or decay != spread.curve_decay:
        spread.curve_strength, spread.curve_decay, spread.curve_has_fire = strength, decay, False
        for distance in range(cold):
            curve[distance] = value_at(spread, distance, strength, decay)
        curve[cold] = 0.0
    if weapon_reach and not spread.curve_has_fire:
        spread.curve_has_fire = True
        least = _least_under_fire(spread, strength, decay, cold)
        for distance in range(cold + 1):
            curve[cold + 1 + distance] = max(curve[distance], least)


@helper
def add_heat(
    spread: Spread, heat: F64, source: int, strength: float, decay: float, weapon_reach: int, scale: float
) -> Entry:
    """Add `scale` times one source's heat, or with a scale of 0 keep the greater.

    `weapon_reach` is a squared distance, negative for indirect fire, or 0 for heat that goes only on foot. Unless it
    is 0 this may call `view_from`, so hold no view across it. Returns the footprint, whose box holds every heated cell.
    """
    reach = _cached_reach(strength, decay)
    shape = _shape_of(reach, weapon_reach)
    footprint = entry_for(spread.cache, source, shape)
    if footprint.key == key_of(source, shape):
        spread.cache.hits += 1
    elif not trace_footprint(spread, footprint, source, reach, weapon_reach):
        _add_frontier(spread, heat, strength, decay, reach * spread.parts, scale)
        return footprint
    _prepare_curve(spread, strength, decay, reach * spread.parts, weapon_reach)
    steps, curve = window(spread.cache.halves, 2 * footprint.start, footprint.length), spread.curve
    first = footprint.top * spread.grid.width
    rows = window(heat, first, len(heat) - first)
    for index in range(0, len(steps) if scale else 0, 4):
        for step in (steps[index], steps[index + 1], steps[index + 2], steps[index + 3]):
            rows[step >> _DISTANCE_BITS] += scale * curve[step & _DISTANCE]
    for index in range(0 if scale else len(steps)):
        _combine(rows, steps[index] >> _DISTANCE_BITS, curve[steps[index] & _DISTANCE], scale)
    return footprint
