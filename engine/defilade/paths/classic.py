"""A* and breadth-first search, as the textbooks have them."""

import math

import numpy as np

from defilade.compiled import F64, helper, kernel
from defilade.compiled.apart import apart
from defilade.grid.links import ARRIVING, LEAVING, first_link, is_link_of
from defilade.grid.moves import (
    NOWHERE,
    STRAIGHT,
    Grid,
    open_distance,
    point_of,
    step_cost,
    step_offset,
)
from defilade.paths.ibp import Search, least_rate
from defilade.paths.tree import SearchTree, improve, pop, push


@helper
def _begin(tree: SearchTree, search: Search) -> None:
    """Start a search from the goals: a path then reads off forwards, and ends at the one start."""
    tree.visit += 1
    tree.queued = search.expanded = 0


@helper
def _read_path(tree: SearchTree, search: Search, cell: int) -> int:
    count = 0
    while cell != NOWHERE:
        search.path[count] = cell
        count += 1
        cell = tree.nodes[cell].parent
    return count


@helper
def _estimate(grid: Grid, cell: int, target: int) -> float:
    if target == NOWHERE:
        return 0.0
    x, y = point_of(cell, grid)
    target_x, target_y = point_of(target, grid)
    return open_distance(x - target_x, y - target_y, grid.shortcut)


@apart
def a_star(search: Search, grid: Grid, cost: F64, start: int, goal_count: int) -> int:
    """A* on a binary heap. With NOWHERE for a start it labels every cell with its cost from `search.goals`."""
    tree, links, rate = search.tree, grid.links, least_rate(search, grid)
    _begin(tree, search)
    for index in range(goal_count):
        label = search.goal_labels[index] if len(search.goal_labels) else 0.0
        if improve(tree, search.goals[index], NOWHERE, label):
            push(tree, search.goals[index], label + rate * _estimate(grid, search.goals[index], start))
    while tree.queued:
        cell = pop(tree)
        if cell == start:
            return _read_path(tree, search, cell)
        search.expanded += 1
        for direction in range(grid.neighbours):
            if grid.moves[cell] & (1 << direction):
                neighbour = cell + step_offset(grid.width, direction)
                entered = neighbour if start == NOWHERE else cell
                label = tree.nodes[cell].label + step_cost(grid, cost, entered, direction >= STRAIGHT)
                if improve(tree, neighbour, cell, label):
                    push(tree, neighbour, label + rate * _estimate(grid, neighbour, start))
        row = first_link(links, cell, LEAVING if start == NOWHERE else ARRIVING)
        while is_link_of(links, row, cell):
            neighbour, label = links.steps[row].end, tree.nodes[cell].label + links.steps[row].cost * links.scale
            is_open = grid.open[neighbour] and cost[neighbour if start == NOWHERE else cell] < math.inf
            if is_open and improve(tree, neighbour, cell, label):
                push(tree, neighbour, label + rate * _estimate(grid, neighbour, start))
            row += 1
    return 0


def labels_of(tree: SearchTree) -> F64:
    return np.where(tree.nodes["visit"] == tree.visit, tree.nodes["label"], math.inf)


@kernel
def breadth_first(search: Search, grid: Grid, start: int, goal_count: int) -> int:
    """A path of the fewest steps."""
    tree = search.tree
    _begin(tree, search)
    for index in range(goal_count):
        if improve(tree, search.goals[index], NOWHERE, 0.0):
            tree.queue[tree.queued] = search.goals[index]
            tree.queued += 1
    while search.expanded < tree.queued:
        cell = tree.queue[search.expanded]
        if cell == start:
            return _read_path(tree, search, cell)
        search.expanded += 1
        for direction in range(grid.neighbours):
            neighbour = cell + step_offset(grid.width, direction)
            if grid.moves[cell] & (1 << direction) and improve(tree, neighbour, cell, 0.0):
                tree.queue[tree.queued] = neighbour
                tree.queued += 1
        row = first_link(grid.links, cell, ARRIVING)
        while is_link_of(grid.links, row, cell):
            neighbour, row = grid.links.steps[row].end, row + 1
            if grid.open[neighbour] and improve(tree, neighbour, cell, 0.0):
                tree.queue[tree.queued] = neighbour
                tree.queued += 1
    return 0
