"""IBP-B*, extended to cell costs and eight neighbours, and made exact.

Two frontiers run at each other. A move's rank is what it gives away against a straight run over the cheapest
ground, so a move of rank 0 is the paper's greedy step. Moves that the paper drops are deferred at their rank.
No cost may be below the search's `cheapest`. A link may cover ground for less, and then ranks go by its rate.
"""

import math

import numpy as np

from defilade.compiled import F64, I32, Int32, Record, Struct, Table, helper, inline, window
from defilade.grid.frontier import (
    BATCH,
    CACHED_CELLS,
    Frontier,
    branch,
    bucket_for,
    bucket_is_empty,
    descend,
    enqueue,
    fetch_ahead,
    follow_links,
    next_bucket,
    restart,
    seed,
    take_newest,
)
from defilade.grid.moves import NOWHERE, Grid, open_distance, point_of
from defilade.paths.greedy import GreedyWalker
from defilade.paths.tree import SearchTree

# Each mechanism can be switched off, so that tests and benchmarks can show what it does.
TWO_FRONTS, GREEDY_RUN, PRE_EXPLORATION, REBIRTH, PEER_WAITING, LEVEL_RUNS = 1, 2, 4, 8, 16, 32
ALL_MECHANISMS = 63
OUT_OF_ORDER = -1  # in place of a path's length: the costs are too far apart for buckets
ROUNDING = 1e-9
_SLACK = 1e-6
_FIRST_BATCH = 4
_WIDENING = 8.0  # more branches at once for each time that a frontier has covered the distance
# Buckets have lost their order when the work is this many times the cells seen, and a little more.
_MOST_VISITS, _SPARE_VISITS = 8, 1024
_BUCKETS_A_VISIT = 16
_HIGHEST_LABEL = 1e12  # times the cheapest cost; beyond it a cheap step is lost in rounding


class Turn(Record):
    """Where a run over level ground turned."""

    parent: Int32
    onward: Int32  # the directions worth taking from here


class Search(Struct):
    """The settings and scratch memory of every kind of search. No result depends on an earlier search."""

    runner: GreedyWalker
    tree: SearchTree
    turns: Table[Turn]
    forward: Frontier
    backward: Frontier
    mechanisms: int
    tolerance: float
    cheapest: float
    bucket_width: float
    start: int
    aim: int  # the goal, or one cell of a set of goals
    distance: float  # between them, as a cost over the cheapest ground
    buckets_a_cost: float
    widening: float
    lead: float  # the most by which a goal is nearer the start than `aim` is
    best: float
    meeting: int
    goals: I32
    goal_labels: F64  # that a field on the heap starts from; empty if they are all 0
    path: I32
    expanded: int
    cells_passed: int  # by runs over level ground, without being expanded

    def __init__(self, cells: int) -> None:
        self.forward, self.backward = Frontier(cells), Frontier(cells)
        self.runner, self.tree, self.turns = GreedyWalker(cells), SearchTree(cells), Turn.table(cells)
        self.mechanisms = ALL_MECHANISMS
        self.bucket_width, self.cheapest = 0.5, 1.0
        self.goals, self.goal_labels = np.zeros(cells, np.int32), np.zeros(0)
        self.path = np.zeros(cells + 1, np.int32)


@inline
def least_rate(search: Search, grid: Grid) -> float:
    """No way costs less than this for each cell of distance."""
    links = grid.links
    return min(search.cheapest, links.least_a_cell * links.scale) if links.count else search.cheapest


@inline
def _way_left(x: int, y: int, start: tuple[int, int], aim: tuple[int, int], shortcut: float) -> float:
    """How much further a cell is from the aim than from the start. Each frontier counts half, so that they cancel."""
    ahead_x, ahead_y = abs(float(x) - float(aim[0])), abs(float(y) - float(aim[1]))
    behind_x, behind_y = abs(float(x) - float(start[0])), abs(float(y) - float(start[1]))
    straight = (ahead_x + ahead_y) - (behind_x + behind_y)
    return straight - shortcut * (min(ahead_x, ahead_y) - min(behind_x, behind_y)) if shortcut else straight


@inline
def pre_explore(search: Search, frontier: Frontier) -> int:
    """How many branches advance together. A run that outlasts the distance is in a trap: scout beside it."""
    if not search.mechanisms & PRE_EXPLORATION:
        return 1
    return min(_FIRST_BATCH + int(frontier.expanded * search.widening), BATCH)


@inline
def defer(search: Search, frontier: Frontier, other: Frontier, grid: Grid, cost: F64, count: int) -> None:
    """Queue each improved cell at its rank, and note where the frontiers meet."""
    shortcut, scale, best = grid.shortcut, search.buckets_a_cost, search.best
    start, aim = point_of(search.start, grid), point_of(search.aim, grid)
    half = least_rate(search, grid) * (-0.5 if frontier.backward else 0.5)
    least = search.distance / 2 - (search.lead if frontier.backward else 0.0)
    furthest, is_large = frontier.furthest, len(cost) > CACHED_CELLS
    # On a large map the other frontier's labels are far off in memory, so look at them only where it may have been.
    in_touch = _SLACK - other.furthest if is_large else math.inf
    for index in range(count):
        cell = frontier.improved[index]
        x, y = point_of(cell, grid)
        label, left = frontier.labels[cell], half * _way_left(x, y, start, aim, shortcut)
        if left <= in_touch and label + other.labels[cell] < best:
            best = search.best = label + other.labels[cell]
            search.meeting = cell
        if is_large:
            fetch_ahead(frontier, grid, cost, cell)
        frontier.buckets[index] = bucket_for(frontier, (label + left - least) * scale)
        furthest = min(furthest, left)
    frontier.furthest = furthest
    enqueue(frontier, count)


@inline
def rebirth(search: Search, frontier: Frontier) -> bool:
    """When every run has died, bring the best deferred branches back. False if there are none."""
    if not bucket_is_empty(frontier):
        return True
    if not (frontier.waiting and search.mechanisms & REBIRTH):
        return False
    next_bucket(frontier)
    return True


@inline
def peers_are_waiting(search: Search) -> bool:
    """Whether something queued could still beat the best path by more than the tolerance."""
    if not search.mechanisms & PEER_WAITING:
        return search.meeting == NOWHERE
    given_away = (search.forward.bucket + search.backward.bucket) * search.bucket_width
    return (search.distance - search.lead + given_away) * (1 + search.tolerance + ROUNDING) < search.best


@inline
def choose_frontier(search: Search) -> tuple[Frontier, Frontier]:
    """The frontier with fewer branches goes next: it is the one that terrain has hemmed in."""
    if search.mechanisms & TWO_FRONTS and search.backward.waiting < search.forward.waiting:
        return search.backward, search.forward
    return search.forward, search.backward


@helper
def _plant(search: Search, grid: Grid, start: int, goal_count: int, mirror: int) -> None:
    shortcut, cheapest = grid.shortcut, least_rate(search, grid)
    restart(search.forward, False, mirror)
    restart(search.backward, True, mirror)
    home, target = point_of(start, grid), point_of(search.aim, grid)
    search.start, search.best, search.meeting = start, math.inf, NOWHERE
    search.distance = cheapest * open_distance(home[0] - target[0], home[1] - target[1], shortcut)
    search.lead, search.widening = 0.0, _WIDENING / (search.distance + 1)
    for index in range(goal_count):
        x, y = point_of(search.goals[index], grid)
        search.lead = max(search.lead, (search.distance + cheapest * _way_left(x, y, home, target, shortcut)) / 2)
    search.forward.furthest, search.backward.furthest = search.distance / 2, search.distance / 2 - search.lead
    search.buckets_a_cost = 1 / search.bucket_width
    seed(search.forward, start, 0.0)
    for index in range(goal_count):
        x, y = point_of(search.goals[index], grid)
        rank = search.lead - (search.distance + cheapest * _way_left(x, y, home, target, shortcut)) / 2
        seed(search.backward, search.goals[index], rank / search.bucket_width)
    if search.backward.labels[start] == 0:
        search.best, search.meeting = 0.0, start


@inline
def reverse(cells: I32) -> None:
    last = len(cells) - 1
    for index in range(len(cells) // 2):
        cells[index], cells[last - index] = cells[last - index], cells[index]


@helper
def _trace(search: Search, grid: Grid, cost: F64, mirror: int) -> int:
    path, meeting = search.path, search.meeting
    path[0] = meeting
    count = 1 + descend(grid, search.forward.labels, cost, meeting, False, mirror, window(path, 1, len(path) - 1))
    reverse(window(path, 0, count))
    rest = window(path, count, len(path) - count)
    return count + descend(grid, search.backward.labels, cost, meeting, True, mirror, rest)


@helper
def run_frontiers(search: Search, grid: Grid, cost: F64, start: int, goal_count: int, mirror: int) -> int:
    """Put in `search.path` a least-cost path to any of `search.goals`. Returns its length, 0 or OUT_OF_ORDER."""
    _plant(search, grid, start, goal_count, mirror)
    is_in_order = True
    while is_in_order and peers_are_waiting(search):
        frontier, other = choose_frontier(search)
        batch_size = take_newest(frontier, pre_explore(search, frontier))
        count = branch(frontier, grid, cost, batch_size)
        while True:
            defer(search, frontier, other, grid, cost, count)
            count = follow_links(frontier, grid, cost, batch_size) if grid.links.count else 0
            if not count:
                break
        if not rebirth(search, frontier):
            break
        work = frontier.expanded + frontier.bucket // _BUCKETS_A_VISIT
        is_in_order = work < _MOST_VISITS * frontier.seen_count + _SPARE_VISITS
    search.expanded += search.forward.expanded + search.backward.expanded
    if is_in_order and search.meeting == NOWHERE:
        return 0
    is_in_order &= search.best < _HIGHEST_LABEL * search.cheapest
    return _trace(search, grid, cost, mirror) if is_in_order else OUT_OF_ORDER
