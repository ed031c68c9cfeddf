"""How heat spreads from one source.

Leaving a cell costs heat in proportion to its open neighbours, so the fixed point is a shortest-path problem.
Its distances depend on terrain alone, not on strength, and are cached as a footprint for each source cell.
"""

import math

import numpy as np

from defilade.compiled import F64, Struct, helper, inline, top_bit, window
from defilade.grid.cache import CellCache, Entry, allot, entry_for, key_of
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import Grid, point_of
from defilade.grid.terrain import Terrain

# With round contours a diagonal is 7/5 of a straight step, so distances are whole fifths.
_ROUND_PARTS = 5
_ROUND_DIAGONAL = 7 / _ROUND_PARTS
_CURVE_LENGTH = 4096
_FARTHEST = 2**30
_LOW_HALF = 2**32 - 1


class Spread(Struct):
    grid: Grid
    open_neighbours: F64
    front: Front
    cache: CellCache  # a word of a footprint is a distance in its high half and a cell in its low half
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
        self.cache = CellCache(terrain.tiles.size, words_a_cell=1024)
        self.parts = _ROUND_PARTS if rounded else 1
        self.linear = linear
        self.grain = grain
        self.curve = np.zeros(_CURVE_LENGTH)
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
def _trace_footprint(spread: Spread, footprint: Entry, source: int, reach: int) -> None:
    front, width = spread.front, spread.grid.width
    restart(front, True, 0)
    seed(front, source, 0.0)
    flood(front, spread.grid, spread.open_neighbours, spread.grid.neighbours / 2, reach)
    allot(spread.cache, footprint, key_of(source, reach), front.seen_count)
    words = window(spread.cache.words, footprint.start, footprint.length)
    left, top = right, bottom = point_of(source, width)
    count = 0
    for index in range(front.seen_count):
        cell = front.seen[index]
        words[count] = (int(front.labels[cell] * spread.parts + 0.5) << 32) | cell
        count += front.labels[cell] < reach
        x, y = point_of(cell, width)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    spread.cache.used -= footprint.length - count
    footprint.length = count
    footprint.left, footprint.top, footprint.right, footprint.bottom = left, top, right, bottom


@inline
def value_at(spread: Spread, distance: int, strength: float, decay: float) -> float:
    lost = min(distance * decay / spread.parts, strength)
    if spread.linear:
        value = strength - lost
    else:
        value = strength * (1 / (lost * lost + 1) - 1 / (strength * strength + 1))
    return np.rint(value / spread.grain) * spread.grain if spread.grain else value  # type: ignore[no-any-return]


@inline
def _cached_reach(strength: float, decay: float) -> int:
    """The distance at which heat ends, rounded up a little so that like sources share footprints."""
    reach = math.ceil(min(strength / decay, _FARTHEST))
    spare_bits = max(top_bit(reach) - 3, 0)
    return max(-(-reach >> spare_bits) << spare_bits, 1)


@helper
def add_heat(spread: Spread, heat: F64, source: int, strength: float, decay: float, scale: float) -> Entry:
    """Add `scale` times one source's heat, or with a scale of 0 keep the greater. Returns the footprint."""
    reach = _cached_reach(strength, decay)
    footprint = entry_for(spread.cache, source, reach)
    if footprint.key == key_of(source, reach):
        spread.cache.hits += 1
    else:
        _trace_footprint(spread, footprint, source, reach)
    words, curve = window(spread.cache.words, footprint.start, footprint.length), spread.curve
    distances = reach * spread.parts + 1
    if distances > _CURVE_LENGTH or scale == 0:
        for index in range(len(words)):
            cell, value = words[index] & _LOW_HALF, value_at(spread, words[index] >> 32, strength, decay)
            heat[cell] = heat[cell] + scale * value if scale else max(heat[cell], value)
        return footprint
    if strength != spread.curve_strength or decay != spread.curve_decay:
        spread.curve_strength, spread.curve_decay = strength, decay
        for distance in range(distances):
            curve[distance] = value_at(spread, distance, strength, decay)
    for index in range(len(words)):
        word = words[index]
        heat[word & _LOW_HALF] += scale * curve[word >> 32]
    return footprint
