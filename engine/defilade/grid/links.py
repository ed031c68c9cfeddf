"""Links: steps between cells that need not be neighbours, such as stairs, ladders, portals and drops."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from defilade.compiled import I32, Int32, Record, Struct, Table, helper, inline
from defilade.compiled.apart import apart, load
from defilade.errors import DefiladeError
from defilade.grid.cache import CellCache, forget
from defilade.grid.checks import Area, Point, as_cell, as_number
from defilade.limits import MAX_LINKS

LEAST_LINK_COST, MOST_LINK_COST = 0.001, 1_000_000
LEAVING, ARRIVING = 0, 1
_NO_CELL = -1
_SPREAD = 0x9E3779B1  # its multiples spread evenly

Steps = dict[tuple[int, int], float]  # the cost of each, by the cells that it goes from and to
Changes = tuple[
    tuple[Point, Point, float], ...
]  # as files hold them: each step that differs, with 0 for one that is gone


class Link(NamedTuple):
    """A way from the cell `start` to the cell `end`, and back unless it is `one_way`. That step costs `cost` in all."""

    start: Point
    end: Point
    cost: float
    one_way: bool


class LinkStep(Record):
    """One direction of a link."""

    start: Int32
    end: Int32
    cost: float


NO_STEPS = LinkStep.table(0)


def ends_of(start: Any, end: Any, width: int, height: int) -> tuple[int, int]:
    """The cells that a link joins."""
    ends = as_cell(start, width, height, "a link's start"), as_cell(end, width, height, "a link's end")
    if ends[0] == ends[1]:
        raise DefiladeError(f"a link joins two cells, not {divmod(ends[0], width)[::-1]} to itself")
    return ends


def steps_for(ends: tuple[int, int], cost: Any, one_way: Any) -> Steps:
    checked = as_number(cost, "a link's cost", LEAST_LINK_COST, MOST_LINK_COST)
    if not isinstance(one_way, bool | np.bool_):
        raise DefiladeError(f"one_way must be True or False, not {one_way!r}")
    return dict.fromkeys((ends,) if one_way else (ends, ends[::-1]), checked)


def check_step_count(count: int) -> None:
    if count > 2 * MAX_LINKS:
        raise DefiladeError(f"a map can have {MAX_LINKS:,} links, or twice as many that go one way")


def table_of(steps: Steps) -> Table[LinkStep]:
    """In order, so that the same links give the same bytes however they were added."""
    return LinkStep.table_of([LinkStep.row(start=a, end=b, cost=cost) for (a, b), cost in sorted(steps.items())])


def steps_in(table: Table[LinkStep]) -> Steps:
    pairs = zip(table["start"].tolist(), table["end"].tolist(), strict=True)
    return dict(zip(pairs, table["cost"].tolist(), strict=True))


def changes_between(old: Steps, new: Steps, width: int) -> Changes:
    differing = sorted({ends for ends, _ in old.items() ^ new.items()})
    return tuple((divmod(a, width)[::-1], divmod(b, width)[::-1], new.get((a, b), 0.0)) for a, b in differing)


def with_changes(steps: Steps, changes: Changes, width: int, height: int) -> Steps:
    """They may come from a file, so each is checked."""
    changed = dict(steps)
    for start, end, cost in changes:
        ends = ends_of(start, end, width, height)
        changed.pop(ends, None)
        changed.update(steps_for(ends, cost, True) if cost else {})
    check_step_count(len(changed))
    return changed


def links_among(steps: Steps, width: int) -> Iterable[Link]:
    """Two opposite steps of one cost are one link."""
    for (start, end), cost in sorted(steps.items()):
        one_way = steps.get((end, start)) != cost
        if one_way or start < end:
            yield Link(divmod(start, width)[::-1], divmod(end, width)[::-1], cost, one_way)


def reversed_steps(table: Table[LinkStep]) -> Table[LinkStep]:
    turned: Any = np.array(table)
    turned["start"], turned["end"] = table["end"], table["start"]
    return cast(Table[LinkStep], np.sort(turned, order=["start", "end"]))


class _Region(Record):
    label: Int32  # 0 in a row that is not in use
    first: Int32  # of the steps that leave it
    visit: int  # the last search that reached it


class Links(Struct):
    """The links of one Grid. One can be taken when both of its cells are open."""

    count: int
    # Those that leave a cell lie together, and so do those that arrive at it, turned about. Row 0 is no step.
    steps: Table[LinkStep]
    first: I32  # for each cell, for LEAVING and ARRIVING: a row of `steps`
    scale: float  # from a link's own cost to that of a search
    cheapest: float
    least_a_cell: float  # of cost, for each cell of distance that a link covers

    # Which regions can be reached from which
    labels: I32  # the Grid's regions
    regions: Table[_Region]  # a hash table
    next_step: I32  # from the same region
    stack: I32
    is_indexed: int
    searched_from: int
    visit: int

    def __init__(self, table: Table[LinkStep], labels: I32, scale: float = 1) -> None:
        self.table, self.labels, shape = table, labels, labels.shape
        self.count, self.scale, self.cheapest = len(table), scale, math.inf
        if not self.count:
            return
        no_step = LinkStep.table_of([LinkStep.row(start=_NO_CELL)])
        self.steps = np.concatenate([no_step, table, no_step, reversed_steps(table), no_step])  # type: ignore[assignment]
        self.first = np.zeros((math.prod(shape), 2), np.int32)
        for way, row in ((LEAVING, 1), (ARRIVING, self.count + 2)):
            cells, rows = np.unique(self.steps["start"][row : row + self.count], return_index=True)
            self.first[cells, way] = row + rows
        (start_y, start_x), (end_y, end_x) = np.divmod(table["start"], shape[1]), np.divmod(table["end"], shape[1])
        self.cheapest = table["cost"].min()
        self.least_a_cell = (table["cost"] / (abs(start_x - end_x) + abs(start_y - end_y))).min()
        self.regions = _Region.table(4 << self.count.bit_length())
        self.next_step, self.stack = np.zeros((2, self.count + 1), np.int32)
        load(leads_to)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy need not keep the last search."""
        return Links, (self.table, self.labels, self.scale)


@inline
def first_link(links: Links, cell: int, way: int) -> int:
    """Go on from this row of `links.steps` for as long as its `start` is `cell`. Its `end` is the other cell."""
    return int(links.first[2 * cell + way]) if links.count else 0


@inline
def is_link_of(links: Links, row: int, cell: int) -> bool:
    return row != 0 and links.steps[row].start == cell


@helper
def link_cost(links: Links, cell: int, entered: int) -> float:
    """inf if there is no such link."""
    row = first_link(links, cell, LEAVING)
    while is_link_of(links, row, cell):
        if links.steps[row].end == entered:
            return links.steps[row].cost * links.scale
        row += 1
    return math.inf


@helper
def forget_linked(cache: CellCache, links: Links, width: int, area: Area) -> None:
    """Drop the entries that hold the far end of a link into an area, as a change there may have opened it."""
    left, top, across, down = area
    for y in range(top, top + down):
        for cell in range(y * width + left, y * width + left + across):
            for way in (LEAVING, ARRIVING):
                row = first_link(links, cell, way)
                while is_link_of(links, row, cell):
                    forget(cache, (links.steps[row].end % width, links.steps[row].end // width, 1, 1), 0)
                    row += 1


@inline
def _region_of(links: Links, label: int) -> _Region:
    """Its row, or the free one that it would have."""
    place = (label * _SPREAD >> 8) & (len(links.regions) - 1)
    while links.regions[place].label not in (0, label):
        place = (place + 1) & (len(links.regions) - 1)
    return links.regions[place]


@helper
def _index(links: Links) -> None:
    labels = links.labels
    for place in range(len(links.regions)):
        links.regions[place].label = links.regions[place].first = 0
    for row in range(1, links.count + 1):
        start, end = labels[links.steps[row].start], labels[links.steps[row].end]
        if start and end and start != end:
            _region_of(links, end).label = end
            region = _region_of(links, start)
            region.label, links.next_step[row], region.first = start, region.first, row
    links.is_indexed, links.searched_from = True, 0


@apart
def leads_to(links: Links, start: int, goal: int) -> bool:
    """Whether links lead from the region with one label to that with another."""
    if not (start and goal):
        return False
    if not links.is_indexed:
        _index(links)
    if links.searched_from != start:
        links.searched_from, links.visit, links.stack[0], waiting = start, links.visit + 1, start, 1
        while waiting:
            waiting -= 1
            row = int(_region_of(links, links.stack[waiting]).first)
            while row:
                region = _region_of(links, links.labels[links.steps[row].end])
                if region.visit != links.visit:
                    region.visit, links.stack[waiting] = links.visit, region.label
                    waiting += 1
                row = links.next_step[row]
    return _region_of(links, goal).visit == links.visit
