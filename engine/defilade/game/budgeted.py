"""The cheapest path among those whose walk is within a budget: A* over labels, several to a cell.

A label is one way to a cell, with its cost and its walk. Labels leave a heap in order of the least cost that they could
come to, so one is of use only if its walk is shorter than that of every label that left its cell before it.
"""

import math

import numpy as np

from defilade.compiled import F64, I32, Int32, Record, Struct, Table, helper, inline
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.parts import QueryPart
from defilade.errors import DefiladeError
from defilade.grid.links import LEAVING, first_link, is_link_of
from defilade.grid.moves import STRAIGHT, step_length, step_offset
from defilade.tactics.board import Walker, is_dead_end

MOST_LABELS = 2**22
NO_PATH, OUT_OF_LABELS = 0, -1
_FIRST_ROOM = 2**12
_ROUNDING = 1 + 1e-12  # a walk that is summed from both ends may differ in its last bits


class _Label(Record):
    cost: float
    walk: float
    rank: float
    cell: Int32
    parent: Int32


class LabelSearch(Struct):
    labels: Table[_Label]
    label_count: int
    heap: I32
    heap_count: int
    least_walk: F64  # of the labels that have left the heap, for each cell; inf between searches
    expanded: int
    cost: float  # of the path that was found

    # The question. With an infinite budget walks count as 0, so one label leaves each cell.
    budget: float
    goal: int

    def __init__(self, cells: int) -> None:
        self.least_walk = np.full(cells, math.inf)
        self.labels, self.heap = _Label.table(_FIRST_ROOM), np.zeros(_FIRST_ROOM, np.int32)

    def grow(self, budget: float) -> None:
        """After a search that ran out of labels. One with no budget needs only a few for each cell."""
        if len(self.labels) >= MOST_LABELS and budget < math.inf:
            raise DefiladeError(
                f"a budget of {budget:g} leaves over {MOST_LABELS:,} part-ways to compare; give a smaller one, or none"
            )
        self.labels, self.heap = _Label.table(4 * len(self.labels)), np.zeros(4 * len(self.labels), np.int32)


@inline
def _is_before(search: LabelSearch, number: int, other: int) -> bool:
    """Of equals, the one that has come further goes first, so that ties do not spread the search."""
    one, two = search.labels[number], search.labels[other]
    return one.rank < two.rank or (one.rank == two.rank and one.cost > two.cost)


@helper
def _push(search: LabelSearch, cell: int, parent: int, cost: float, walk: float, rank: float) -> None:
    number, place, heap = search.label_count, search.heap_count, search.heap
    label = search.labels[number]
    label.cell, label.parent, label.cost, label.walk, label.rank = cell, parent, cost, walk, rank
    while place and _is_before(search, number, heap[(place - 1) >> 1]):
        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
    heap[place], search.label_count, search.heap_count = number, number + 1, search.heap_count + 1


@helper
def _pop(search: LabelSearch) -> int:
    heap, count = search.heap, search.heap_count - 1
    first, last, place, child = int(heap[0]), heap[count], 0, 1
    while child < count:
        child += child + 1 < count and _is_before(search, heap[child + 1], heap[child])
        if not _is_before(search, heap[child], last):
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place], search.heap_count = last, count
    return first


@helper
def _offer(state: QueryPart, search: LabelSearch, parent: int, cell: int, price: float, length: float) -> bool:
    """Extend a label by one step, unless that can be of no use. False if there is no room."""
    context, label = state.context, search.labels[parent]
    cost, walk = label.cost + price, label.walk + length if search.budget < math.inf else 0.0
    rank = cost + context.other_frontier.labels[cell]
    if context.local_cost[cell] == math.inf or rank == math.inf or walk >= search.least_walk[cell]:
        return True
    if walk > search.budget or walk + context.walk.labels[cell] > search.budget * _ROUNDING:
        return True
    if search.label_count == len(search.labels):
        return False
    _push(search, cell, parent, cost, walk, rank)
    return True


@inline
def _extend(state: QueryPart, search: LabelSearch, nav: NavGrid, number: int) -> bool:
    grid, cell, has_room = nav.grid, search.labels[number].cell, True
    for direction in range(grid.neighbours):
        if grid.moves[cell] >> direction & 1:
            entered, length = cell + step_offset(grid.width, direction), step_length(grid, direction >= STRAIGHT)
            price = length * state.context.local_cost[entered]
            has_room &= _offer(state, search, number, entered, price, length * nav.ground[entered])
    row = first_link(grid.links, cell, LEAVING)
    while is_link_of(grid.links, row, cell):
        step = grid.links.steps[row]
        has_room &= _offer(state, search, number, step.end, step.cost, step.cost)
        row += 1
    return has_room


@inline
def _trace(search: LabelSearch, last: int, path: I32) -> int:
    count, number = 1, last
    while number:
        count, number = count + 1, search.labels[number].parent
    number = last
    for index in range(count - 1, -1, -1):
        path[index], number = search.labels[number].cell, search.labels[number].parent
    search.cost = search.labels[last].cost
    return count


@helper
def search_labels(state: QueryPart, search: LabelSearch, nav: NavGrid, walker: Walker, start: int, path: I32) -> int:
    """Write the path to the search's goal, and return its length, or NO_PATH, or OUT_OF_LABELS.

    The context's `local_cost` has each cell's price, which is inf if it cannot be entered. Its `other_frontier` must
    have lower bounds of the cost from each cell to the goal, and with a budget its `walk` those of the walk.
    """
    search.label_count = search.heap_count = search.expanded = 0
    _push(search, start, 0, 0.0, 0.0, 0.0)
    count = NO_PATH
    while search.heap_count and count == NO_PATH:
        number = _pop(search)
        label = search.labels[number]
        if label.walk >= search.least_walk[label.cell]:
            continue
        search.least_walk[label.cell], search.expanded = label.walk, search.expanded + 1
        if label.cell == search.goal:
            count = _trace(search, number, path)
        elif (number == 0 or not is_dead_end(state, walker, label.cell)) and not _extend(state, search, nav, number):
            count = OUT_OF_LABELS
    for number in range(search.label_count):
        search.least_walk[search.labels[number].cell] = math.inf
    return count
