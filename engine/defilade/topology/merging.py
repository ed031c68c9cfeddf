"""Joining basins into the regions that a person would draw."""

import numpy as np

from defilade.compiled import F32, I32, I64, Struct, helper, kernel
from defilade.topology.sets import flatten, root_of
from defilade.topology.watershed import Watershed, borders

_NARROW = 0.66  # a gap under this share of a place's width is a narrowing. A crossroads has 0.71, and is none
_LEAST_AREA = 8  # in cells; anything smaller is a nook of its neighbour
_CORRIDOR = 5  # a passage that is this many times as long as it is wide is a region, though it has no narrowing
# In sides of a square of its area. A region joins a neighbour if the gaps between them add up to the first, or if
# each has gaps all round that add up to the second.
_OPEN_SIDE, _OPEN_OUTLINE = 1.0, 2.0
_ROUNDS = 12  # of that joining, at most, so that its time is bounded
_GRAIN = 8  # gaps are sorted by so many parts of a cell, which fit 16 bits on the largest map


class _Merger(Struct):
    parents: I32  # by basin, as are the next two, which hold for roots
    areas: I32
    peaks: F32  # the greatest width

    def __init__(self, shed: Watershed) -> None:
        self.parents = np.arange(shed.count, dtype=np.int32)
        self.areas, self.peaks = np.zeros(shed.count, np.int32), np.zeros(shed.count, np.float32)
        _measure(self, shed)


@kernel
def _measure(merger: _Merger, shed: Watershed) -> None:
    for cell in range(len(shed.basins)):
        basin = shed.basins[cell]
        merger.areas[basin] += 1
        merger.peaks[basin] = max(merger.peaks[basin], shed.widths[cell])


@helper
def _join(merger: _Merger, one: int, other: int) -> None:
    if merger.areas[one] < merger.areas[other]:
        one, other = other, one
    merger.parents[other] = one
    merger.areas[one] += merger.areas[other]
    merger.peaks[one] = max(merger.peaks[one], merger.peaks[other])


@kernel
def _join_by_width(merger: _Merger, ones: I32, others: I32, gaps: F32) -> None:
    """The borders come widest first.

    Places of like width join first. So a corridor is whole by the time that a room could take it piece by piece.
    """
    areas, peaks = merger.areas, merger.peaks
    for takes_narrower in range(2):
        for border in range(len(gaps)):
            wide, narrow = root_of(merger.parents, ones[border]), root_of(merger.parents, others[border])
            if wide == narrow:
                continue
            if peaks[wide] < peaks[narrow]:
                wide, narrow = narrow, wide
            joins = gaps[border] >= _NARROW * peaks[wide]
            if takes_narrower:
                is_bay = gaps[border] >= _NARROW * peaks[narrow] and areas[narrow] < _CORRIDOR * peaks[narrow] ** 2
                joins = joins or is_bay or min(areas[wide], areas[narrow]) < _LEAST_AREA
            if joins:
                _join(merger, wide, narrow)


@kernel
def _join_pairs(merger: _Merger, ones: I64, others: I64) -> None:
    for index in range(len(ones)):
        one, other = root_of(merger.parents, ones[index]), root_of(merger.parents, others[index])
        if one != other:
            _join(merger, one, other)


@kernel
def _number(merger: _Merger, shed: Watershed, numbers: I32, labels: I32) -> None:
    count = 0
    for cell in range(len(labels)):
        root = merger.parents[shed.basins[cell]]
        if root and not numbers[root]:
            count += 1
            numbers[root] = count
        labels[cell] = numbers[root]


def pair_keys(ones: I32, others: I32, count: int) -> I64:
    """One number for each pair of numbers under `count`, whichever way round it is."""
    keys: I64 = np.minimum(ones, others).astype(np.int64) * count + np.maximum(ones, others)
    return keys


def _join_across_furniture(merger: _Merger, shed: Watershed, near: I32, far: I32) -> None:
    """A border that is far more gap than obstacle counts as one gap, so that a table does not divide a room."""
    count = len(merger.parents)
    pairs = pair_keys(merger.parents[shed.basins[near]], merger.parents[shed.basins[far]], count)
    order = np.argsort(pairs)
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    first, last = (np.array(np.divmod(end[order], shed.width + 1), np.int64) for end in shed.ends(near, far))
    gap = (np.add.reduceat(last - first, starts, axis=1) ** 2).sum(axis=0)
    span = ((np.maximum.reduceat(last, starts, axis=1) - np.minimum.reduceat(first, starts, axis=1)) ** 2).sum(axis=0)
    both = np.stack(np.divmod(pairs[order[starts]], count))
    joins = gap >= _NARROW**2 * np.maximum(span, merger.peaks[both].max(axis=0) ** 2)
    _join_pairs(merger, both[0, joins], both[1, joins])
    flatten(merger.parents)


def _join_porous(merger: _Merger, ones: I32, others: I32) -> None:
    """Each gap between boulders or trees is narrow, but together they leave the ground open."""
    count = len(merger.parents)
    for _ in range(_ROUNDS):
        ones, others = merger.parents[ones], merger.parents[others]
        ones, others = ones[apart := ones != others], others[apart]
        pairs, lengths = np.unique(pair_keys(ones, others, count), return_counts=True)
        both = np.stack(np.divmod(pairs, count))
        outlines, sides = np.bincount(both.ravel(), np.tile(lengths, 2))[both], np.sqrt(merger.areas[both])
        joins = (lengths >= _OPEN_SIDE * sides).any(axis=0) | (outlines >= _OPEN_OUTLINE * sides).all(axis=0)
        if not joins.any():
            break
        _join_pairs(merger, both[0, joins], both[1, joins])
        flatten(merger.parents)


def merge_basins(shed: Watershed) -> I32:
    """Each cell's region, flat. They are numbered from 1 in the order of their first cells."""
    merger, (near, far) = _Merger(shed), borders(shed.moves, shed.basins)
    gaps = shed.gaps(near, far)
    order = np.argsort(~(gaps * _GRAIN).astype(np.uint16), kind="stable")
    ones, others = shed.basins[near[order]], shed.basins[far[order]]
    _join_by_width(merger, ones, others, gaps[order])
    flatten(merger.parents)
    apart = merger.parents[ones] != merger.parents[others]
    _join_across_furniture(merger, shed, near[order[apart]], far[order[apart]])
    _join_porous(merger, ones[apart], others[apart])
    labels = np.empty_like(shed.basins)
    _number(merger, shed, np.zeros(shed.count, np.int32), labels)
    return labels
