"""Which search answers a query. Pathfinder, battles and games all ask here.

Each choice is made from the grid, the costs and the query alone, so no answer depends on what ran before. Each search
gives a least-cost path or none, so a poor choice costs only time.
"""

from defilade.compiled import F64, I32, helper, inline, window
from defilade.compiled.floats import rough_exp, rough_log
from defilade.grid.moves import Grid, point_of, squared_distance
from defilade.paths.classic import a_star
from defilade.paths.greedy import greedy_run
from defilade.paths.hop import LONGEST_HOP, hop
from defilade.paths.ibp import GREEDY_RUN, LEVEL_RUNS, OUT_OF_ORDER, Search, run_frontiers
from defilade.paths.level import run_level_ground, suits_runs

_SAMPLES = 16
_FEW_STEPS = 5 * 5  # squared
_DEAREST_TYPICAL = 1e5  # beyond it, all the cheap ground would share one bucket
_BUCKET_SHARE = 0.5  # of a typical step


@inline
def _typical_cost(grid: Grid, cost: F64, start: int, aim: int) -> float:
    """The geometric mean cost of some open cells on a straight line, which a few very expensive ones do not sway."""
    x, y = point_of(start, grid)
    aim_x, aim_y = point_of(aim, grid)
    logs, count = rough_log(cost[start]), 1
    for sample in range(1, _SAMPLES + 1):
        # Rounded towards the start, so that a mirror image takes the same samples.
        cell = start + int((aim_y - y) * sample / _SAMPLES) * grid.width + int((aim_x - x) * sample / _SAMPLES)
        logs, count = logs + rough_log(cost[cell]) * grid.open[cell], count + grid.open[cell]
    return rough_exp(logs // count)


@inline
def _is_all_cheapest(cost: F64, path: I32) -> bool:
    for index in range(1, len(path)):  # noqa: SIM110
        if cost[path[index]] != 1:
            return False
    return True


@helper
def find_path(search: Search, grid: Grid, cost: F64, start: int, goal_count: int, mirror: int) -> int:
    """Put in `search.path` a least-cost path to any of `search.goals`, and return its length.

    There must be a way to each. `search.aim` guides the search; any cell gives the same cost.
    """
    goal, is_direct = search.goals[0], goal_count == 1 and not grid.links.count
    is_plain = is_direct and search.cheapest == 1
    search.expanded = search.cells_passed = 0
    if is_plain and search.mechanisms & GREEDY_RUN:
        count = greedy_run(search.runner, grid, cost, start, goal, search.path)
        search.expanded = search.runner.steps
        if count:
            return count
    distance = squared_distance(start, goal, grid)
    if is_direct and 0 < distance <= LONGEST_HOP:
        count = hop(grid, cost, start, goal, mirror, search.path)
        search.expanded += 2
        if count:
            return count
    typical = min(cost[start], cost[goal])
    if goal_count > 1 or distance > _FEW_STEPS or typical == 1:
        typical = _typical_cost(grid, cost, start, search.aim)
    if is_plain and typical == 1 and search.mechanisms & LEVEL_RUNS and suits_runs(grid):
        # A shortest path that stays on the cheapest ground is also a least-cost one.
        count = run_level_ground(search, grid, start, goal, mirror)
        if _is_all_cheapest(cost, window(search.path, 0, count)):
            return count
    # Wide buckets make for full batches, and spare a step through heat from crossing scores of empty ones.
    search.bucket_width = _BUCKET_SHARE * typical
    count = run_frontiers(search, grid, cost, start, goal_count, mirror) if typical < _DEAREST_TYPICAL else OUT_OF_ORDER
    if count == OUT_OF_ORDER:
        wasted = search.expanded
        count = a_star(search, grid, cost, start, goal_count)
        search.expanded += wasted
    return count
