"""The compiled side of a Pathfinder: from a checked query to a status and a list of points."""

import numpy as np

from defilade.compiled import I64, Struct, inline, kernel, window
from defilade.grid.moves import Grid, can_reach, cost_of_path, point_of
from defilade.paths.classic import a_star
from defilade.paths.costs import Costs
from defilade.paths.goals import goals_within, nearest_reach
from defilade.paths.ibp import Search
from defilade.paths.policy import find_path

# Where a count of cells is expected, these say why there are none.
UNREACHABLE, BLOCKED_START, BLOCKED_GOAL = 0, -1, -2


class PathQuery(Struct):
    grid: Grid
    costs: Costs
    search: Search
    points: I64
    cost: float
    fell_short: int

    def __init__(self, grid: Grid, costs: Costs) -> None:
        self.grid, self.costs = grid, costs
        self.search = Search(grid.open.size)
        self.points = np.zeros((grid.open.size + 1, 2), np.int64)


@inline
def take_up_costs(query: PathQuery) -> None:
    """Tell the frontiers and the links how the costs are scaled."""
    search, costs = query.search, query.costs
    search.forward.is_level = search.backward.is_level = costs.cheapest == costs.dearest
    query.grid.links.scale = 1 / costs.cheapest


@kernel
def list_goals(query: PathQuery, start: int, goal: int, reach: int, nearest: bool) -> int:
    grid, goals = query.grid, query.search.goals
    if not grid.open[start]:
        return BLOCKED_START
    query.search.aim = goal
    count = goals_within(grid, start, goal, reach, goals)
    query.fell_short = count == 0
    if count == 0 and nearest:
        return goals_within(grid, start, goal, nearest_reach(grid, start, goal), goals)
    return count if count or grid.open[goal] or reach else BLOCKED_GOAL


@kernel
def write_points(query: PathQuery, count: int) -> int:
    """Turn the search's path into points, and add up its cost."""
    path, points = window(query.search.path, 0, count), query.points
    for index in range(count):
        points[2 * index], points[2 * index + 1] = point_of(path[index], query.grid)
    query.cost = cost_of_path(query.grid, query.costs.scaled, path) * query.costs.cheapest
    return count


@kernel
def search_goals(query: PathQuery, start: int, goal_count: int) -> int:
    search = query.search
    take_up_costs(query)
    return write_points(query, find_path(search, query.grid, query.costs.scaled, start, goal_count, 0))


@kernel
def search_by_heap(query: PathQuery, start: int, goal_count: int) -> int:
    take_up_costs(query)
    return a_star(query.search, query.grid, query.costs.scaled, start, goal_count)


@kernel
def answer(query: PathQuery, start: int, goal: int, reach: int, nearest: bool) -> tuple[int, float, int, int]:
    """A whole query by the default algorithm, in one call: its count, cost, `fell_short` and cells expanded."""
    count = list_goals(query, start, goal, reach, nearest)
    if count > 0:
        count = search_goals(query, start, count)
    return count, query.cost, query.fell_short, query.search.expanded


@kernel
def keep_reachable(query: PathQuery, start: int, goal_count: int) -> int:
    """Drop the search's goals that there is no way to, and return how many are left."""
    goals, kept = query.search.goals, 0
    for index in range(goal_count):
        goals[kept] = goals[index]
        kept += can_reach(query.grid, start, goals[index])
    return kept
