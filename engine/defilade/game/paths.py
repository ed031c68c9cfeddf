"""A friend's paths: a battle's own search, and where a game's rules spoil what that finds, one that heeds them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, direct, helper, inline, kernel, window
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import ScoringParts, TacticalParts
from defilade.ecs.state import State, cell_of, cost_of, is_free_for, nav_of
from defilade.errors import DefiladeError
from defilade.game.budgeted import NO_PATH, OUT_OF_LABELS, LabelSearch, search_labels
from defilade.game.setting import OURS
from defilade.game.walking import flood_from_unit, flood_walks, price_of
from defilade.grid.checks import as_numbers, points_at
from defilade.grid.frontier import Frontier, flood, restart, seed
from defilade.grid.moves import Grid, can_reach, cost_between, cost_of_path, squared_distance
from defilade.paths.path import Path, Status
from defilade.systems.destinations import nearest_reachable
from defilade.systems.routes import search_way
from defilade.tactics.board import OWN, has_board, is_blocked, is_dead_end, mark_others, walker_of
from defilade.tactics.candidates import friend_under

NO_EXTRA = np.zeros((0, 0))
_BUCKET_WIDTH = 4.0


def as_extra_cost(layer: ArrayLike, shape: tuple[int, int]) -> F64:
    """A layer that is to be added to the costs of a path."""
    extra = np.array(as_numbers(layer, "layer"), np.float64, order="C")
    if extra.shape != shape:
        raise DefiladeError(f"layer has shape {extra.shape}, not the map's {shape}")
    if not extra.min() >= 0:
        raise DefiladeError(f"a layer that is added to a path's cost must hold values from 0 to inf, not {extra.min()}")
    return extra


@kernel
def _search(state: ScoringParts, slot: int, goal: int, nearest: bool) -> tuple[int, float]:
    """The path's length and its cost; or 0 and inf."""
    grid, here = nav_of(state, slot).grid, cell_of(state, slot)
    if not grid.open[here] or not (nearest or can_reach(grid, here, goal)):
        return NO_PATH, math.inf
    count = search_way(state, slot, cost_of(state, slot), nearest_reachable(state, slot, goal, state.context.scratch))
    return count, cost_of_path(grid, cost_of(state, slot), window(state.work.search.path, 0, count))


@helper
def _is_unspoilt(state: TacticalParts, slot: int, count: int) -> bool:
    """Whether the search's path meets no unit, zone or claim, so that it is the cheapest under the rules too."""
    path, walker, cost = state.work.search.path, walker_of(state, slot, OWN), cost_of(state, slot)
    for index in range(1, count):
        cell = path[index]
        if is_blocked(state, walker, cell) or (index < count - 1 and is_dead_end(state, walker, cell)):
            return False
        if price_of(state, slot, cell) != cost[cell]:
            return False
    return True


@helper
def _price_cells(state: TacticalParts, slot: int, budget: float, extra: F64) -> int:
    """Fill in `local_cost` for the cells within the budget, and list them in the scratch. Returns how many."""
    context, walk, count = state.context, state.context.walk, 0
    flood_walks(state, slot, budget)
    for index in range(walk.seen_count):
        cell = walk.seen[index]
        if walk.labels[cell] <= budget and walk.labels[cell] < math.inf:
            context.local_cost[cell] = price_of(state, slot, cell) + (extra[cell] if len(extra) else 0.0)
            context.scratch[count] = cell
            count += 1
    return count


@inline
def _can_stop(state: TacticalParts, slot: int, cell: int) -> bool:
    return is_free_for(state, slot, cell) and friend_under(state, slot, cell) == NOBODY


@kernel
def _may_end_on(state: TacticalParts, slot: int, goal: int) -> bool:
    """Where units block or have zones, `nearest` gives no path to a goal that the unit could only pass through."""
    return not has_board(state) or goal == cell_of(state, slot) or _can_stop(state, slot, goal)


@helper
def _nearest_stop(state: TacticalParts, slot: int, goal: int) -> int:
    """The goal, if the unit can get to it. Else the nearest free cell that it can, and of those the cheapest."""
    frontier = state.context.other_frontier
    flood_from_unit(state, slot, frontier, state.context.local_cost, _BUCKET_WIDTH, math.inf)
    if frontier.labels[goal] < math.inf and _may_end_on(state, slot, goal):
        return goal
    best = cell_of(state, slot)
    least = squared_distance(best, goal, state.grid)
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        distance, cost = squared_distance(cell, goal, state.grid), frontier.labels[cell]
        is_better = distance < least or (distance == least and cost < frontier.labels[best])
        if is_better and cost < math.inf and _can_stop(state, slot, cell):
            best, least = cell, distance
    return best


@helper
def _flood_back(frontier: Frontier, grid: Grid, cost: F64, goal: int, limit: float) -> None:
    restart(frontier, True, 0)
    seed(frontier, goal, 0.0)
    flood(frontier, grid, cost, _BUCKET_WIDTH, limit)


@helper
def _search_by_rules(state: TacticalParts, search: LabelSearch, slot: int, nearest: bool, extra: F64) -> int:
    context, nav, here, count = state.context, nav_of(state, slot), cell_of(state, slot), NO_PATH
    priced = _price_cells(state, slot, search.budget, extra)
    context.local_cost[here] = price_of(state, slot, here)  # it may stay where it is, whatever a layer says
    if nearest:
        search.goal = _nearest_stop(state, slot, search.goal)
    if context.local_cost[search.goal] < math.inf:
        _flood_back(context.other_frontier, nav.grid, context.local_cost, search.goal, math.inf)
        if search.budget < math.inf:
            _flood_back(context.walk, nav.grid, nav.ground, search.goal, search.budget + 1)
        count = search_labels(state, search, nav, walker_of(state, slot, OWN), here, state.work.search.path)
    for index in range(priced):
        context.local_cost[context.scratch[index]] = math.inf
    return count


@kernel
def _search_among_units(
    state: TacticalParts, search: LabelSearch, slot: int, plain: int, nearest: bool, extra: F64
) -> int:
    """`plain` is the length of a path to the goal that `_search` has just found, or NO_PATH."""
    mark_others(state, OURS, slot, 1)
    if plain and _is_unspoilt(state, slot, plain):
        count = plain
    else:
        count = _search_by_rules(state, search, slot, nearest, extra)
    mark_others(state, OURS, slot, -1)
    return count


@kernel
def _first_move(state: TacticalParts, slot: int, count: int, budget: float) -> int:
    """The last cell of the search's path that is within the budget, and that the unit can stop on."""
    nav, path, walk = nav_of(state, slot), state.work.search.path, 0.0
    last = int(path[0])
    for index in range(1, count):
        walk += cost_between(nav.grid, nav.ground, path[index - 1], path[index])
        if walk <= budget and _can_stop(state, slot, path[index]):
            last = path[index]
    return last


@kernel
def _is_shut_to(state: TacticalParts, slot: int, cell: int) -> bool:
    mark_others(state, OURS, slot, 1)
    is_shut = is_blocked(state, walker_of(state, slot, OWN), cell)
    mark_others(state, OURS, slot, -1)
    return is_shut


class PathPlanner:
    """Finds the paths of one Tactics. It keeps only scratch."""

    def __init__(self, has_rules: bool) -> None:
        self._has_rules = has_rules
        self._labels: LabelSearch | None = None

    def find(self, state: State, slot: int, goal: int, nearest: bool, budget: float, extra: F64) -> Path:
        is_open = state.work.navs[state.columns.movement.nav[slot]].grid.open.ravel()
        if not is_open[state.columns.position.cell[slot]]:
            return _no_path(Status.BLOCKED_START)
        if not (self._has_rules or extra.size or budget < math.inf):
            count, cost = _search(state, slot, goal, nearest)
            path = _path_of(state, count, cost, goal, state.work.search.expanded)
        else:
            path = self._by_rules(state, slot, goal, nearest and budget == math.inf, budget, extra)
            if nearest and budget < math.inf and not (path and _may_end_on(state, slot, goal)):
                whole = self._by_rules(state, slot, goal, True, math.inf, extra)
                path = self._by_rules(state, slot, _first_move(state, slot, len(whole), budget), False, budget, extra)
                path.status = Status.NEAREST
        if not path and (not is_open[goal] or (self._has_rules and _is_shut_to(state, slot, goal))):
            return _no_path(Status.BLOCKED_GOAL)
        return path

    def _by_rules(self, state: State, slot: int, goal: int, nearest: bool, budget: float, extra: F64) -> Path:
        search = self._labels = self._labels or LabelSearch(state.cells)
        search.budget, plain = budget, NO_PATH
        if budget == math.inf and not extra.size and (not nearest or _may_end_on(state, slot, goal)):
            plain, search.cost = _search(state, slot, goal, False)
            search.expanded = state.work.search.expanded
            if not (plain or nearest):
                return _no_path(Status.UNREACHABLE)
        while True:
            search.goal = goal
            run = direct(_search_among_units)
            if (count := run(state, search, slot, plain, nearest, extra)) != OUT_OF_LABELS:
                return _path_of(state, count, search.cost, goal, search.expanded)
            search.grow(budget)
            plain = NO_PATH


def _no_path(status: Status) -> Path:
    return Path(np.empty((0, 2), np.int64), math.inf, status)


def _path_of(state: State, count: int, cost: float, goal: int, expanded: int) -> Path:
    if count == NO_PATH:
        return _no_path(Status.UNREACHABLE)
    cells = state.work.search.path[:count]
    return Path(
        points_at(cells, state.grid.width), cost, Status.FOUND if cells[-1] == goal else Status.NEAREST, expanded
    )
