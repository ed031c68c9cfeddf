"""A map as a graph of regions, which follows its terrain."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, I32, U8
from defilade.grid.checks import Point, PointLike, as_cell, as_count
from defilade.grid.mobility import ON_FOOT, Mobility, as_mobility
from defilade.grid.terrain import Terrain, as_terrain
from defilade.grid.tiles import Tileset
from defilade.topology.chokes import Choke, add_doors, gaps_between, links_between
from defilade.topology.merging import merge_basins
from defilade.topology.watershed import Watershed

_BLOCKED, _OPEN, _OPENS, _SHUT = range(4)  # what a tile is to a mobility; the last two are doors


class Region(NamedTuple):
    """A room, a corridor or an open area, as it was when it was asked for.

    - `label` is its number in `Regions.labels`, and `area` is its count of cells.
    - `centre` is the (x, y) of a cell in the middle of its widest part; of several, the nearest to its centroid.
    - `chokes` has every Choke that touches it.
    - `neighbours` has the labels of the regions that one can go to through those, in order.
    """

    label: int
    area: int
    centre: Point
    chokes: tuple[Choke, ...]
    neighbours: tuple[int, ...]


def _roles(tileset: Tileset, mobility: Mobility) -> U8:
    """By code. A door is a tile that it cannot stand on, and that opens to one that it can."""
    opener = Mobility(costs=mobility.costs, flies=mobility.flies, opens=[t.name for t in tileset.types if t.opens_to])
    costs = mobility.standing_costs(tileset), mobility.route_costs(tileset), opener.route_costs(tileset)
    return np.select(list(np.isfinite(costs)), [_OPEN, _OPENS, _SHUT], _BLOCKED).astype(np.uint8)


def _centres(labels: I32, widths: F32, areas: NDArray[np.intp]) -> list[Point]:
    flat_labels, peaks = labels.ravel(), np.zeros(len(areas), np.float32)
    np.maximum.at(peaks, flat_labels, widths)
    cells = np.flatnonzero((widths == peaks[flat_labels]) & (flat_labels > 0))
    owners, places = flat_labels[cells], np.divmod(cells, labels.shape[1])
    sums = (np.bincount(flat_labels, axis.ravel()) for axis in np.indices(labels.shape, np.int16))
    down, across = (place - total[owners] / areas[owners] for place, total in zip(places, sums, strict=True))
    order = np.lexsort((down * down + across * across, owners))
    y, x = (place[order[np.diff(owners[order], prepend=0) > 0]].tolist() for place in places)
    return list(zip(x, y, strict=True))


class _Partition:
    """What follows from the tiles alone."""

    def __init__(self, roles: U8, cliffs: U8 | None) -> None:
        shed = Watershed(roles == _OPEN, cliffs)
        self.roles, self.labels, self._widths = roles, merge_basins(shed).reshape(roles.shape), shed.widths
        self.chokes = gaps_between(shed, self.labels)
        self.chokes += add_doors(self.labels, roles == _OPENS, cliffs, is_shut=False)
        self.chokes += add_doors(self.labels, roles == _SHUT, cliffs, is_shut=True)
        self.labels.flags.writeable = False
        self.areas = np.bincount(self.labels.ravel())

    @functools.cached_property
    def centres(self) -> list[Point]:
        return _centres(self.labels, self._widths, self.areas)


class _Graph:
    """One version of the terrain. It is replaced whole, so another thread never reads half of it."""

    def __init__(self, terrain: Terrain, version: int, partition: _Partition) -> None:
        self.version, self.partition = version, partition
        self.chokes = (*partition.chokes, *links_between(terrain.links, partition.labels))

    @functools.cached_property
    def _touching(self) -> list[list[Choke]]:
        touching: list[list[Choke]] = [[] for _ in self.partition.areas]
        for choke in self.chokes:
            for label in choke.regions:
                touching[label].append(choke)
        return touching

    def region(self, label: int) -> Region:
        chokes, partition = tuple(self._touching[label]), self.partition
        exits = (each for each in chokes if not each.is_shut and not (each.one_way and each.regions[1] == label))
        neighbours = tuple(sorted({sum(each.regions) - label for each in exits}))
        return Region(label, partition.areas.item(label), partition.centres[label - 1], chokes, neighbours)


class Regions:
    """The rooms, corridors and open areas of `terrain` for `mobility`, and the chokepoints between them.

    `regions` makes one. It is a collection of Region: `len` counts them, a loop lists them, and `regions[label]` gives
    one by its label, from 1. Whatever is asked of it is of the terrain as it is now, so labels may change with that.
    """

    def __init__(self, terrain: Terrain, *, mobility: Mobility = ON_FOOT) -> None:
        self.terrain, self.mobility = as_terrain(terrain), as_mobility(mobility)
        self._roles, self._cliffs = _roles(terrain.tileset, self.mobility), self.mobility.cliffs(terrain.heights)
        self._graph = _Graph(terrain, terrain.version, _Partition(self._roles.take(terrain.codes), self._cliffs))

    def _current(self) -> _Graph:
        graph, version = self._graph, self.terrain.version
        if graph.version != version:
            roles, partition = self._roles.take(self.terrain.codes), graph.partition
            if not np.array_equal(roles, partition.roles):  # smoke, mud and links leave it as it is
                partition = _Partition(roles, self._cliffs)
            graph = self._graph = _Graph(self.terrain, version, partition)
        return graph

    @property
    def labels(self) -> I32:
        """A read-only array [y, x] of each cell's region, from 1. It is 0 on cells that cannot be entered."""
        return self._current().partition.labels

    @property
    def chokes(self) -> tuple[Choke, ...]:
        """Every way from one region to another: gaps, then doors, then links."""
        return self._current().chokes

    def at(self, point: PointLike) -> Region | None:
        """The Region that holds `point`, an (x, y); or None if that cell cannot be entered."""
        cell, graph = as_cell(point, self.terrain.width, self.terrain.height, "point"), self._current()
        return graph.region(label) if (label := graph.partition.labels.item(cell)) else None

    def __len__(self) -> int:
        return len(self._current().partition.areas) - 1

    def __iter__(self) -> Iterator[Region]:
        graph = self._current()
        return map(graph.region, range(1, len(graph.partition.areas)))

    def __getitem__(self, label: int) -> Region:
        graph = self._current()
        return graph.region(as_count(label, "a region's label", 1, len(graph.partition.areas) - 1))

    def __repr__(self) -> str:
        return f"<Regions of {self.terrain!r}: {len(self):,}; chokes: {len(self.chokes):,}>"

    def _repr_png_(self) -> bytes:
        from defilade.pictures.notebook import terrain_png  # now, as matplotlib is slow to import

        return terrain_png(self.terrain, self)


def regions(terrain: Terrain, *, mobility: Mobility = ON_FOOT) -> Regions:
    """Divide `terrain` into rooms, corridors and open areas, and find the chokepoints between them.

    The result has `labels`, an array [y, x] that is 0 on blocked cells, and `chokes`. It follows changes of the
    terrain and of its links, and `plot` draws it. `mobility` says what is blocked, which slopes are cliffs and which
    doors can be opened. A shut door between two regions is always a choke.

    >>> house = Terrain([[x != 4 or y == 2 for x in range(9)] for y in range(5)])
    >>> rooms = regions(house)
    >>> [(choke.cells, choke.regions, choke.width) for choke in rooms.chokes]
    [(((4, 2),), (1, 2), 1)]
    >>> rooms.at((0, 0)).neighbours
    (2,)
    """
    return Regions(terrain, mobility=mobility)
