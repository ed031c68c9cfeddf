"""Distance fields: from some cells, or from a value for every cell."""

import math

import numpy as np

from defilade.compiled import F64, I64, direct, inline, kernel, window
from defilade.grid.frontier import BUCKETS, enqueue_one, field_bucket_width, flood, restart, seed, skip_to
from defilade.grid.moves import NOWHERE, STRAIGHT
from defilade.paths.classic import labels_of
from defilade.paths.queries import PathQuery, search_by_heap, take_up_costs

# Past this ratio of dearest to cheapest, buckets lose their order and a heap is the quicker way to a field.
_WIDEST_FOR_BUCKETS = 1e5
_LAST_BUCKET = 2.0**52  # a float holds every whole number up to it


def fill_from_sources(query: PathQuery, cells: I64, limit: float, field: F64) -> None:
    costs, goals = query.costs, query.search.goals
    if len(cells) > len(goals):
        cells = np.unique(cells)
    if costs.dearest > _WIDEST_FOR_BUCKETS * costs.cheapest:
        _fill_by_heap(query, cells[query.grid.open.take(cells) != 0], np.zeros(0), limit, field)
    else:
        goals[: len(cells)] = cells
        direct(_flood_from_sources)(query, len(cells), limit, field)


def fill_from_values(query: PathQuery, initial: F64, limit: float, field: F64) -> bool:
    """`field` may be `initial`. False, having done nothing, if a value is nan."""
    costs, goals = query.costs, query.search.goals
    count = _list_lowest(query, initial)
    if count < 0:
        return False
    if costs.dearest > _WIDEST_FOR_BUCKETS * costs.cheapest:
        cells = np.flatnonzero(np.isfinite(initial) & (query.grid.open != 0))
        _fill_by_heap(query, cells, initial.take(cells) / costs.cheapest, limit, field)
    else:
        goals[:count] = goals[:count][initial.take(goals[:count]).argsort()]
        _flood_from_lowest(query, initial, count, limit, field)
    return True


def _fill_by_heap(query: PathQuery, cells: I64, labels: F64, limit: float, field: F64) -> None:
    search = query.search
    search.goals[: len(cells)], search.goal_labels = cells, labels
    try:
        search_by_heap(query, NOWHERE, len(cells))
    finally:
        search.goal_labels = np.zeros(0)
    field[...] = labels_of(search.tree).reshape(field.shape) * query.costs.cheapest
    field[field > limit] = math.inf


@inline
def _bucket_width(query: PathQuery) -> float:
    """Their ring must span the most expensive step."""
    costs = query.costs
    take_up_costs(query)
    return max(field_bucket_width(query.grid, costs.scaled), 8 * costs.dearest / costs.cheapest / BUCKETS)


@kernel
def _flood_from_sources(query: PathQuery, source_count: int, limit: float, field: F64) -> None:
    frontier, cheapest, width = query.search.forward, query.costs.cheapest, _bucket_width(query)
    restart(frontier, False, 0)
    for index in range(source_count):
        if query.grid.open[query.search.goals[index]]:
            seed(frontier, query.search.goals[index], 0.0)
    flood(frontier, query.grid, query.costs.scaled, width, limit / cheapest)
    labels = frontier.labels
    for cell in range(len(field)):
        distance = labels[cell] * cheapest
        field[cell] = distance if distance <= limit else math.inf


@kernel
def _list_lowest(query: PathQuery, initial: F64) -> int:
    """Label the cells with their values, and put in the search's goals those that no neighbour improves; -1 for a nan.

    The flood reaches every other cell from one of those, so they are the only ones to sort. A flee map has few.
    """
    grid, costs, goals, count = query.grid, query.costs, query.search.goals, 0
    frontier, labels, has_nan = query.search.forward, query.search.forward.labels, False
    restart(frontier, False, 0)
    frontier.seen_count = len(labels)  # so that the next search clears them all
    for cell in range(len(initial)):
        has_nan |= math.isnan(initial[cell])
        labels[cell] = initial[cell] / costs.cheapest if grid.open[cell] and initial[cell] > -math.inf else math.inf
    for cell in range(len(initial)):
        if labels[cell] == math.inf:
            continue
        steps, straight, diagonal = window(grid.offsets, 8 * grid.moves[cell], 8), math.inf, math.inf
        for direction in range(STRAIGHT):
            straight = min(straight, labels[cell + steps[direction]])
            diagonal = min(diagonal, labels[cell + steps[STRAIGHT + direction]])
        goals[count], cost = cell, costs.scaled[cell]
        count += min(straight + cost, diagonal + grid.diagonal * cost) >= labels[cell]
    return -1 if has_nan else count


@kernel
def _flood_from_lowest(query: PathQuery, initial: F64, count: int, limit: float, field: F64) -> None:
    """Each of the search's goals, in order of value, joins the flood when that has come up to it."""
    frontier, cheapest, width = query.search.forward, query.costs.cheapest, _bucket_width(query)
    labels, last = frontier.labels, limit / cheapest + width
    frontier.seen_count = 0
    for index in range(count + 1):
        cell = query.search.goals[index] if index < count else 0
        label = initial[cell] / cheapest if index < count else math.inf
        flood(frontier, query.grid, query.costs.scaled, width, min(label - width, last))
        if index == count or label > last:
            break
        if labels[cell] == label:
            rank = min(max(label / width, -_LAST_BUCKET), _LAST_BUCKET)
            if not frontier.waiting:
                skip_to(frontier, math.floor(rank))
            enqueue_one(frontier, cell, rank)
    frontier.seen_count = len(labels)
    for cell in range(len(field)):
        distance = initial[cell] if labels[cell] == initial[cell] / cheapest else labels[cell] * cheapest
        field[cell] = distance if distance <= limit else math.inf
