"""Stamps: the heat of one source as finished values, for rebuild after rebuild with the same strength and decay.

A footprint is added a cell at a time, and a stamp two cells at a time. The values are the same and are added in the
same order, so the sum is the same to the last bit. Few pairs of values occur, so each is kept once, and they all stay
in the processor's nearest cache.
"""

import numpy as np

from defilade.compiled import F64, I16, Int32, Record, Struct, Table, helper, inline, prefetch, window
from defilade.compiled.floats import add_pair, bits_of
from defilade.grid.cache import Entry
from defilade.influence.spread import Spread, add_heat

_MOST_STEPS = 2**22  # 8 MB
_STEPS_A_CELL = 512
_MOST_INDEX = 2**15  # of a cell from a stamp's first, and of a value
_STEP = 3  # numbers
_USES_TO_PAY = 8  # by then a source has cost about as much as making its stamp will
_LINES_FETCHED = 10
_MIX = 0x2545F4914F6CDD1D


class _Stamp(Record):
    series: int  # the other fields hold only if this is the current one
    uses: int
    first_cell: Int32
    start: Int32
    length: Int32  # of its part of `steps`; 0 until it is made


class Stamps(Struct):
    """Sources that it has no room for go on using their footprints."""

    by_source: Table[_Stamp]
    # A step is four cells: their offset from the stamp's first cell, then the index of each pair's values.
    steps: I16
    steps_used: int
    values: F64
    values_used: int
    by_hash: I16  # indices of values, or 0
    blank: F64
    series: int
    # What the series is for.
    strength: float
    decay: float
    version: int

    def __init__(self, cells: int) -> None:
        self.by_source, self.blank = _Stamp.table(cells), np.zeros(cells)
        self.steps = np.empty(min(cells * _STEPS_A_CELL, _MOST_STEPS) if cells >= 4 else 0, np.int16)
        self.by_hash, self.values = np.empty(_MOST_INDEX, np.int16), np.empty(_MOST_INDEX)

    def __reduce__(self) -> tuple[type["Stamps"], tuple[int]]:
        """A copy starts empty: no result depends on what a cache holds."""
        return Stamps, (len(self.blank),)


@inline
def continue_series(stamps: Stamps, strength: float, decay: float, version: int) -> bool:
    """Whether the last rebuild had these too, `version` being the terrain's. If not, every stamp is dropped."""
    if stamps.series and strength == stamps.strength and decay == stamps.decay and version == stamps.version:
        return True
    stamps.strength, stamps.decay, stamps.version = strength, decay, version
    stamps.series, stamps.steps_used, stamps.values_used = stamps.series + 1, 0, 0
    return False


@inline
def _index_of(stamps: Stamps, first: float, second: float) -> int:
    """Where two values are kept. There must be room to add them."""
    mixed, values = (bits_of(first) >> 7) * _MIX ^ bits_of(second), stamps.values
    place = ((mixed ^ mixed >> 32) * _MIX >> 40) & (_MOST_INDEX - 1)
    while stamps.by_hash[place]:
        index = int(stamps.by_hash[place])
        if values[index] == first and values[index + 1] == second:
            return index
        place = (place + 1) & (_MOST_INDEX - 1)
    index = stamps.by_hash[place] = stamps.values_used
    values[index], values[index + 1], stamps.values_used = first, second, index + 2
    return index


@inline
def _has_room(stamps: Stamps, box: Entry, width: int) -> bool:
    rows = box.bottom - box.top + 1
    most = rows * ((box.right - box.left) // 4 + 2)
    fits = stamps.values_used + 4 * most < _MOST_INDEX and stamps.steps_used + _STEP * most < len(stamps.steps)
    return fits and rows * width + 4 < _MOST_INDEX


@helper
def _make_stamp(stamps: Stamps, spread: Spread, source: int) -> None:
    if not stamps.values_used:
        stamps.values_used = 2  # so that no index is 0
        for place in range(_MOST_INDEX):
            stamps.by_hash[place] = 0
    blank, steps, width, stamp = stamps.blank, stamps.steps, spread.grid.width, stamps.by_source[source]
    box = add_heat(spread, blank, source, stamps.strength, stamps.decay, 0, 1.0)
    has_room, start, end = _has_room(stamps, box, width), stamps.steps_used, stamps.steps_used
    stamp.first_cell = max(box.top * width - 3, 0)
    for y in range(box.top, box.bottom + 1):
        row = window(blank, y * width + box.left, box.right - box.left + 1)
        # Pairs start at even cells, so that none lies across two of the processor's cache lines.
        for even in range((y * width + box.left) & ~1, y * width + box.right + 1 if has_room else 0, 2):
            if blank[even] + blank[min(even + 1, len(blank) - 1)]:
                cell = min(even, len(blank) - 4)
                steps[end], four = cell - stamp.first_cell, window(blank, cell, 4)
                steps[end + 1] = _index_of(stamps, four[0], four[1])
                steps[end + 2] = _index_of(stamps, four[2], four[3])
                four[0] = four[1] = four[2] = four[3] = 0.0
                end += _STEP
        for index in range(0 if has_room else len(row)):
            row[index] = 0.0
    stamp.start, stamp.length, stamps.steps_used = start, end - start, end


@inline
def fetch_stamp(stamps: Stamps, source: int) -> None:
    """Start bringing a stamp into the processor's cache, to be added shortly."""
    for line in range(_LINES_FETCHED):
        prefetch(stamps.steps, stamps.by_source[source].start + 32 * line)


@inline
def add_stamp(stamps: Stamps, spread: Spread, heat: F64, source: int) -> bool:
    """Add a source's heat. False, having added nothing, if it has no stamp."""
    stamp = stamps.by_source[source]
    if stamp.series != stamps.series:
        stamp.series, stamp.uses, stamp.length = stamps.series, 0, 0
    stamp.uses += 1
    if stamp.uses == _USES_TO_PAY:
        _make_stamp(stamps, spread, source)
    steps, values = window(stamps.steps, stamp.start, stamp.length), stamps.values
    cells = window(heat, stamp.first_cell, len(heat) - stamp.first_cell)
    for index in range(0, len(steps), _STEP):
        cell, first, second = steps[index], steps[index + 1], steps[index + 2]
        add_pair(window(cells, cell, 2), window(values, first, 2))
        add_pair(window(cells, cell + 2, 2), window(values, second, 2))
    return len(steps) > 0
