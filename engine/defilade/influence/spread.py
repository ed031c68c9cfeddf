"""How heat spreads from one source.

Leaving a cell costs heat in proportion to its open neighbours, so the fixed point is a shortest-path problem.
Its distances depend on terrain alone, not on strength, and are cached as a footprint for each source cell.
"""

import math

import numpy as np

from defilade.compiled import F64, Struct, helper, inline, prefetch, top_bit, window
from defilade.grid.cache import CellCache, Entry, allot, entry_for, key_of
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import Grid, point_of
from defilade.grid.terrain import Terrain

# With round contours a diagonal is 7/5 of a straight step, so distances are whole fifths.
_ROUND_PARTS = 5
_ROUND_DIAGONAL = 7 / _ROUND_PARTS
_DISTANCE_BITS = 12
_DISTANCE = (1 << _DISTANCE_BITS) - 1
_MOST_OFFSET = 1 << (31 - _DISTANCE_BITS)
_LINES_FETCHED = 20
_FARTHEST = 2**30


class Spread(Struct):
    grid: Grid
    open_neighbours: F64
    front: Front
    cache: CellCache  # each half word of a footprint is an offset from its first row, above a distance
    parts: int  # distances are whole numbers of 1 / parts
    linear: int
    grain: float  # if not 0, values are multiples of it, so that adding and taking away are exact
    # The value at each distance, for the last strength and decay used.
    curve: F64
    curve_strength: float
    curve_decay: float

    def __init__(
        self, terrain: Terrain, neighbours: int, *, linear: bool = False, rounded: bool = False, grain: float = 0
    ) -> None:
        self.grid = Grid(terrain.walkable, neighbours, _ROUND_DIAGONAL if rounded else 1)
        self.front = Front(terrain.tiles.size)
        self.cache = CellCache(terrain.tiles.size, words_a_cell=512)
        self.parts = _ROUND_PARTS if rounded else 1
        self.linear = linear
        self.grain = grain
        self.curve = np.zeros(_DISTANCE + 1)
        self._count_neighbours()
        self.version = terrain.version

    def _count_neighbours(self) -> None:
        # At least 1, or a sealed cell would offer itself steps that cost nothing.
        self.open_neighbours = np.bitwise_count(self.grid.moves).clip(1).astype(np.float64)

    def follow(self, terrain: Terrain) -> None:
        if self.version != terrain.version:
            for area in terrain.changes_since(self.version):
                self.cache.forget(area, margin=1)  # a cell's moves depend on its neighbours
            self.grid.rebuild(terrain.walkable)
            self._count_neighbours()
            self.version = terrain.version


@helper
def _trace_footprint(spread: Spread, footprint: Entry, source: int, reach: int) -> bool:
    """Flood from a source and cache the result. False if it is too wide to cache, and is only in the front."""
    front, grid = spread.front, spread.grid
    restart(front, True, 0)
    seed(front, source, 0.0)
    flood(front, grid, spread.open_neighbours, grid.neighbours, reach - 1)  # a step costs at least 1
    left, top = right, bottom = point_of(source, grid)
    for index in range(front.seen_count):
        x, y = point_of(front.seen[index], grid)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    footprint.left, footprint.top, footprint.right, footprint.bottom = left, top, right, bottom
    if reach * spread.parts > _DISTANCE or (bottom + 1 - top) * grid.width > _MOST_OFFSET:
        footprint.key = footprint.length = 0
        return False
    allot(spread.cache, footprint, key_of(source, reach), front.seen_count // 2 + 2)
    steps, count = window(spread.cache.halves, 2 * footprint.start, 2 * footprint.length), 0
    for index in range(front.seen_count):
        cell = front.seen[index]
        steps[count] = ((cell - top * grid.width) << _DISTANCE_BITS) + int(front.labels[cell] * spread.parts + 0.5)
        count += front.labels[cell] < reach
    while count & 3:  # filled out to fours with steps too far to be warm
        steps[count] = reach * spread.parts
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
def fetch_footprint(spread: Spread, source: int, strength: float, decay: float) -> None:
    """Start bringing a footprint into the processor's cache, to be added shortly."""
    footprint = entry_for(spread.cache, source, _cached_reach(strength, decay))
    for line in range(_LINES_FETCHED):
        prefetch(spread.cache.words, footprint.start + 8 * line)


@inline
def _combine(heat: F64, cell: int, value: float, scale: float) -> None:
    heat[cell] = heat[cell] + scale * value if scale else max(heat[cell], value)


@helper
def add_heat(spread: Spread, heat: F64, source: int, strength: float, decay: float, scale: float) -> Entry:
    """Add `scale` times one source's heat, or with a scale of 0 keep the greater. Returns the footprint."""
    reach = _cached_reach(strength, decay)
    footprint = entry_for(spread.cache, source, reach)
    if footprint.key == key_of(source, reach):
        spread.cache.hits += 1
    elif not _trace_footprint(spread, footprint, source, reach):
        for index in range(spread.front.seen_count):
            cell = spread.front.seen[index]
            distance = int(spread.front.labels[cell] * spread.parts + 0.5)
            _combine(heat, cell, value_at(spread, distance, strength, decay), scale)
        return footprint
    steps, curve = window(spread.cache.halves, 2 * footprint.start, footprint.length), spread.curve
    if strength != spread.curve_strength or decay != spread.curve_decay:
        spread.curve_strength, spread.curve_decay = strength, decay
        for distance in range(reach * spread.parts):
            curve[distance] = value_at(spread, distance, strength, decay)
        curve[reach * spread.parts] = 0.0
    first = footprint.top * spread.grid.width
    rows = window(heat, first, len(heat) - first)
    for index in range(0, len(steps) if scale else 0, 4):
        for step in (steps[index], steps[index + 1], steps[index + 2], steps[index + 3]):
            rows[step >> _DISTANCE_BITS] += scale * curve[step & _DISTANCE]
    for index in range(0 if scale else len(steps)):
        _combine(rows, steps[index] >> _DISTANCE_BITS, curve[steps[index] & _DISTANCE], scale)
    return footprint
