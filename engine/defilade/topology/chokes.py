"""The ways between regions: gaps, shut doors and links."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, I64, U8, kernel
from defilade.grid.checks import Point
from defilade.grid.links import Link
from defilade.grid.regions import label_regions
from defilade.topology.distances import clear_corners, straight_moves
from defilade.topology.merging import pair_keys
from defilade.topology.sets import flatten, root_of
from defilade.topology.watershed import Watershed, borders


class Choke(NamedTuple):
    """A chokepoint: one way between two regions.

    - `cells` has the (x, y) of a line of cells across it. For a link they are its start and its end.
    - `regions` has the labels of the two regions, the lower first. For a link they are those of its start and its end.
    - `width` is the gap between its obstacles, in cells: in x or in y, whichever is more. A link's is 1.
    - `is_link` marks a link, and `one_way` one that leads only from the first of `regions` to the second.
    - `is_shut` marks a shut door that this mobility cannot open, so that for now there is no way through.
    """

    cells: tuple[Point, ...]
    regions: tuple[int, int]
    width: int
    is_link: bool = False
    one_way: bool = False
    is_shut: bool = False


def _distinct(groups: I32, cells: I32, size: int) -> tuple[I64, I64]:
    """Each group and cell of it once, in order."""
    keys = np.sort(groups.astype(np.int64) * size + cells)
    return np.divmod(keys[np.diff(keys, prepend=-1) != 0], size)


def _lines(groups: I32, cells: I32, shape: tuple[int, ...]) -> list[tuple[Point, ...]]:
    """The cells of each group, in the order of their numbers."""
    owners, places = _distinct(groups, cells, shape[0] * shape[1])
    starts, (y, x) = np.flatnonzero(np.diff(owners, prepend=-1)), np.divmod(places, shape[1])
    points = tuple(zip(x.tolist(), y.tolist(), strict=True))
    return [points[start:end] for start, end in itertools.pairwise([*starts.tolist(), len(points)])]


def _extents(groups: I32, ends: I32, corners_across: int) -> I32:
    """At each group's number, how far its edges stretch in x or in y, whichever is more."""
    extents = np.zeros(len(groups), np.int32)
    for first, last in np.divmod(ends, corners_across):
        least, most = first.copy(), last.copy()
        np.minimum.at(least, groups, first)
        np.maximum.at(most, groups, last)
        np.maximum(extents, most - least, out=extents)
    return extents


@kernel
def _chain(pairs: I64, ends: I32, clear: U8, last: I32, parents: I32) -> None:
    """Join edges of one pair of regions that meet at a corner clear of obstacles. They come sorted by pair."""
    for edge in range(len(pairs)):
        for corner in (ends[edge], ends[len(pairs) + edge]):
            if clear[corner] and last[corner] >= 0 and pairs[last[corner]] == pairs[edge]:
                one, other = root_of(parents, edge), root_of(parents, last[corner])
                parents[max(one, other)] = min(one, other)
            last[corner] = edge


def gaps_between(shed: Watershed, labels: I32) -> list[Choke]:
    """One for each stretch of border from obstacle to obstacle."""
    flat_labels, count = labels.ravel(), int(labels.max()) + 1
    near, far = borders(shed.moves, flat_labels)
    pairs = pair_keys(flat_labels[near], flat_labels[far], count)
    order = np.argsort(pairs, kind="stable")
    near, far, pairs, groups = near[order], far[order], pairs[order], np.arange(len(order), dtype=np.int32)
    ends = np.stack(shed.ends(near, far))
    _chain(pairs, ends, clear_corners(shed.moves).view(np.uint8), np.full_like(shed.squares, -1), groups)
    flatten(groups)
    # Its cells are those of the shorter side, or else the more hemmed in: the doorway, not the row in front of it.
    low, high = np.where(flat_labels[near] < flat_labels[far], (near, far), (far, near))
    low_count, high_count = (np.bincount(_distinct(groups, side, labels.size)[0]) for side in (low, high))
    excess = 2 * (low_count - high_count) + np.sign(np.bincount(groups, shed.levels[low] - shed.levels[high]))
    lines = _lines(groups, np.where(excess[groups] <= 0, low, high), labels.shape)
    firsts = groups == np.arange(len(groups))
    widths, (lower, higher) = _extents(groups, ends, labels.shape[1] + 1)[firsts], np.divmod(pairs[firsts], count)
    regions = zip(lower.tolist(), higher.tolist(), strict=True)
    return list(dict.fromkeys(map(Choke, lines, regions, widths.tolist())))  # a cell may be the whole of two gaps


def add_doors(labels: I32, doors: NDArray[np.bool_], cliffs: U8 | None, is_shut: bool) -> list[Choke]:
    """A choke for each pair of regions that a run of `doors` touches.

    Unless they stay shut, their cells are labelled too: as the first of those regions, or else as a new one.
    """
    if not doors.any():
        return []
    runs, flat_labels, count = label_regions(doors, cliffs).ravel(), labels.ravel(), int(labels.max()) + 1
    near, far = borders(straight_moves(doors | (labels > 0), cliffs), runs)
    touches = np.maximum(runs[near], runs[far]).astype(np.int64) * count + flat_labels[near] + flat_labels[far]
    cells = np.flatnonzero(runs).astype(np.int32)
    lines = _lines(runs[cells], cells, labels.shape)
    touched: list[dict[int, int]] = [{} for _ in lines]  # the edges that each run shares with each region
    for touch, edges in zip(*(each.tolist() for each in np.unique(touches, return_counts=True)), strict=True):
        touched[touch // count - 1][touch % count] = edges
    if not is_shut:
        unused = itertools.count(count)
        flat_labels[cells] = np.array([min(each) if each else next(unused) for each in touched])[runs[cells] - 1]
    return [
        Choke(line, (one, other), min(shared[one], shared[other], len(line)), is_shut=is_shut)
        for line, shared in zip(lines, touched, strict=True)
        for one, other in _pairs_among(list(shared))
    ]


def _pairs_among(regions: list[int]) -> Iterable[tuple[int, int]]:
    """A single cell touches four at most. A wall of doors may touch thousands, so it pairs them with its first only."""
    return itertools.combinations(regions, 2) if len(regions) <= 4 else ((regions[0], each) for each in regions[1:])


def links_between(links: Iterable[Link], labels: I32) -> Iterator[Choke]:
    """Those whose ends are open, and in different regions."""
    for link in links:
        start, end = labels.item(link.start[::-1]), labels.item(link.end[::-1])
        if start and end and start != end:
            yield Choke((link.start, link.end), (start, end), 1, is_link=True, one_way=link.one_way)
