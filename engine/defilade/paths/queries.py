"""The compiled side of a Pathfinder: from a checked query to a status and a list of points."""

import math

import numpy as np

from defilade.compiled import F64, I64, Struct, flat, kernel
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import Grid, point_of
from defilade.paths.costs import Costs
from defilade.paths.goals import goals_within, nearest_reach
from defilade.paths.greedy import greedy_run
from defilade.paths.ibp import Search, find_path
from defilade.paths.level import Corners, run_level_ground

# Where a count of cells is expected, these say why there are none.
UNREACHABLE, BLOCKED_START, BLOCKED_GOAL = 0, -1, -2
_SQRT2 = math.sqrt(2)


class Query(Struct):
    grid: Grid
    costs: Costs
    search: Search
    corners: Corners
    has_corners: int  # the ground is level, and its corners are measured and sparse
    points: I64
    cost: float
    fell_short: int

    def __init__(self, grid: Grid, costs: Costs) -> None:
        self.grid, self.costs = grid, costs
        self.keeps_corners = False  # they are measured, sparse or not, and must follow the grid
        self.search = Search(grid.open.size)
        self.points = np.zeros((grid.open.size + 1, 2), np.int64)


@kernel
def list_goals(query: Query, start: int, goal: int, reach: int, nearest: bool) -> int:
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
def write_points(query: Query, count: int) -> int:
    """Turn the search's path into points, and add up its cost."""
    path, points, scaled = query.search.path, query.points, query.costs.scaled
    last_x, last_y = point_of(path[0], query.grid)
    total = 0.0
    for index in range(count):
        x, y = point_of(path[index], query.grid)
        points[2 * index], points[2 * index + 1] = x, y
        if index:
            total += scaled[path[index]] * (_SQRT2 if (x != last_x) & (y != last_y) else 1.0)
        last_x, last_y = x, y
    query.cost = total * query.costs.cheapest
    return count


@kernel
def search_goals(query: Query, start: int, goal_count: int) -> int:
    search, grid, cost = query.search, query.grid, query.costs.scaled
    search.forward.is_level = search.backward.is_level = query.costs.is_level
    if not (query.has_corners and goal_count == 1):
        return write_points(query, find_path(search, grid, cost, start, goal_count, 0))
    count = greedy_run(search.runner, grid, cost, start, search.goals[0], search.path)
    search.expanded = search.runner.steps
    return write_points(query, count or run_level_ground(search, query.corners, grid, start, search.goals[0]))


@kernel
def answer(query: Query, start: int, goal: int, reach: int, nearest: bool) -> tuple[int, float, int, int]:
    """A whole query by the default algorithm, in one call: its count, cost, `fell_short` and cells expanded."""
    count = list_goals(query, start, goal, reach, nearest)
    if count > 0:
        count = search_goals(query, start, count)
    return count, query.cost, query.fell_short, query.search.expanded


@kernel
def fill_field(query: Query, source_count: int, bucket_width: float, limit: float, field: F64) -> None:
    front, cheapest = query.search.forward, query.costs.cheapest
    restart(front, False, 0)
    front.is_level = query.costs.is_level
    for index in range(source_count):
        seed(front, query.search.goals[index], 0.0)
    flood(front, query.grid, query.costs.scaled, bucket_width, limit / cheapest)
    labels, distances = front.labels, flat(field)
    for cell in range(len(distances)):
        distance = labels[cell] * cheapest
        distances[cell] = distance if distance <= limit else math.inf
