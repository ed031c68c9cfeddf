"""A search tree with a binary heap, which keeps its order whatever the costs."""

import numpy as np

from defilade.compiled import I32, Int32, Record, Struct, Table, helper, inline

_NOT_QUEUED = -1


class _Node(Record):
    visit: int  # the other fields hold only if this is the tree's visit
    label: float
    estimate: float
    parent: Int32
    place: Int32  # in the heap


class SearchTree(Struct):
    nodes: Table[_Node]
    queue: I32
    queued: int
    visit: int

    def __init__(self, cells: int) -> None:
        self.nodes = _Node.table(cells)
        self.queue = np.zeros(cells, np.int32)

    def __reduce__(self) -> tuple[type["SearchTree"], tuple[int]]:
        """A copy starts empty: nothing carries over from one search to the next."""
        return SearchTree, (len(self.queue),)


@inline
def improve(tree: SearchTree, cell: int, parent: int, label: float) -> bool:
    node = tree.nodes[cell]
    if node.visit != tree.visit:
        node.visit, node.place = tree.visit, _NOT_QUEUED
    elif node.label <= label:
        return False
    node.label, node.parent = label, parent
    return True


@inline
def _goes_first(node: _Node, other: _Node) -> bool:
    # Deeper first among equals; without that A* floods every tie on open ground.
    return node.estimate < other.estimate or (node.estimate == other.estimate and node.label > other.label)


@inline
def _place(tree: SearchTree, cell: int, place: int) -> None:
    tree.queue[place] = cell
    tree.nodes[cell].place = place


@helper
def push(tree: SearchTree, cell: int, estimate: float) -> None:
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
def pop(tree: SearchTree) -> int:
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
