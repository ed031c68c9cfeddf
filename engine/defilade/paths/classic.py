"""A* and breadth-first search, as the textbooks have them."""

import math

import numpy as np

from defilade.compiled import F64, I32, Int32, Record, Struct, Table, flat, helper, inline, kernel
from defilade.grid.moves import NOWHERE, STRAIGHT, Grid, diagonal_shortcut, open_distance, point_of, step_offset
from defilade.paths.ibp import Search

_NOT_QUEUED = -1


class _Node(Record):
    visit: int  # the other fields hold only if this is the tree's visit
    label: float
    estimate: float
    parent: Int32
    place: Int32  # in the heap


class Tree(Struct):
    nodes: Table[_Node]
    queue: I32
    queued: int
    visit: int

    def __init__(self, cells: int) -> None:
        self.nodes = _Node.table(cells)
        self.queue = np.zeros(cells, np.int32)


@helper
def _begin(tree: Tree, search: Search) -> None:
    """Start a search from the goals: a path then reads off forwards, and ends at the one start."""
    tree.visit += 1
    tree.queued = search.expanded = 0


@inline
def _reach(tree: Tree, cell: int, parent: int, label: float) -> bool:
    node = tree.nodes[cell]
    if node.visit != tree.visit:
        node.visit, node.place = tree.visit, _NOT_QUEUED
    elif node.label <= label:
        return False
    node.label, node.parent = label, parent
    return True


@helper
def _read_path(tree: Tree, search: Search, cell: int) -> int:
    count = 0
    while cell != NOWHERE:
        search.path[count] = cell
        count += 1
        cell = tree.nodes[cell].parent
    return count


@inline
def _goes_first(node: _Node, other: _Node) -> bool:
    # Deeper first among equals; without that A* floods every tie on open ground.
    return node.estimate < other.estimate or (node.estimate == other.estimate and node.label > other.label)


@inline
def _place(tree: Tree, cell: int, place: int) -> None:
    tree.queue[place] = cell
    tree.nodes[cell].place = place


@helper
def _sift_up(tree: Tree, cell: int, estimate: float) -> None:
    node = tree.nodes[cell]
    node.estimate = estimate
    place = int(node.place)
    if place == _NOT_QUEUED:
        place = tree.queued
        tree.queued += 1
    while place and _goes_first(node, tree.nodes[tree.queue[(place - 1) >> 1]]):
        _place(tree, tree.queue[(place - 1) >> 1], place)
        place = (place - 1) >> 1
    _place(tree, cell, place)


@helper
def _pop(tree: Tree) -> int:
    nodes, queue = tree.nodes, tree.queue
    first = int(queue[0])
    tree.queued -= 1
    last, place = queue[tree.queued], 0
    while 2 * place + 1 < tree.queued:
        child = 2 * place + 1
        child += child + 1 < tree.queued and _goes_first(nodes[queue[child + 1]], nodes[queue[child]])
        if not _goes_first(nodes[queue[child]], nodes[last]):
            break
        _place(tree, queue[child], place)
        place = child
    _place(tree, last, place)
    nodes[first].place = _NOT_QUEUED
    return first


@helper
def _estimate(grid: Grid, cell: int, target: int) -> float:
    if target == NOWHERE:
        return 0.0
    x, y = point_of(cell, grid)
    target_x, target_y = point_of(target, grid)
    return open_distance(x - target_x, y - target_y, diagonal_shortcut(grid))


@kernel
def a_star(tree: Tree, search: Search, grid: Grid, cost_grid: F64, start: int, goal_count: int) -> int:
    """A* on a binary heap. With NOWHERE for a start it labels every cell with its cost from `search.goals`."""
    cost = flat(cost_grid)
    _begin(tree, search)
    for index in range(goal_count):
        if _reach(tree, search.goals[index], NOWHERE, 0.0):
            _sift_up(tree, search.goals[index], _estimate(grid, search.goals[index], start))
    while tree.queued:
        cell = _pop(tree)
        if cell == start:
            return _read_path(tree, search, cell)
        search.expanded += 1
        for direction in range(grid.neighbours):
            if grid.moves[cell] & (1 << direction):
                neighbour = cell + step_offset(grid.width, direction)
                length = 1.0 if direction < STRAIGHT else grid.diagonal
                label = tree.nodes[cell].label + length * cost[neighbour if start == NOWHERE else cell]
                if _reach(tree, neighbour, cell, label):
                    _sift_up(tree, neighbour, label + _estimate(grid, neighbour, start))
    return 0


def labels_of(tree: Tree) -> F64:
    return np.where(tree.nodes["visit"] == tree.visit, tree.nodes["label"], math.inf)


@kernel
def breadth_first(tree: Tree, search: Search, grid: Grid, start: int, goal_count: int) -> int:
    """A path of the fewest steps."""
    _begin(tree, search)
    for index in range(goal_count):
        if _reach(tree, search.goals[index], NOWHERE, 0.0):
            tree.queue[tree.queued] = search.goals[index]
            tree.queued += 1
    while search.expanded < tree.queued:
        cell = tree.queue[search.expanded]
        if cell == start:
            return _read_path(tree, search, cell)
        search.expanded += 1
        for direction in range(grid.neighbours):
            neighbour = cell + step_offset(grid.width, direction)
            if grid.moves[cell] & (1 << direction) and _reach(tree, neighbour, cell, 0.0):
                tree.queue[tree.queued] = neighbour
                tree.queued += 1
    return 0
