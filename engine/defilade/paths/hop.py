"""Trips of one or two steps, which are most of a fight's, settled without a queue."""

import math

from defilade.compiled import F64, I32, helper
from defilade.grid.moves import NOWHERE, STRAIGHT, Grid, is_move, mirrored, squared_distance, step_cost, step_offset

LONGEST_HOP = 8  # squared


@helper
def hop(grid: Grid, cost: F64, start: int, goal: int, mirror: int, path: I32) -> int:
    """Write the best path of one or two steps, and return its length; or 0 if a longer one might cost less."""
    best, via = math.inf, NOWHERE
    # A longer path pays for a first step, and apart from that for a neighbour of the goal and the step from it.
    least_first = least_last = math.inf
    for turn in range(grid.neighbours):
        direction = mirrored(turn, mirror)
        offset, is_diagonal = step_offset(grid.width, direction), direction >= STRAIGHT
        if grid.moves[goal] & (1 << direction):
            least_last = min(least_last, cost[goal + offset] + step_cost(grid, cost, goal, is_diagonal))
        if grid.moves[start] & (1 << direction):
            cell = start + offset
            total = step_cost(grid, cost, cell, is_diagonal)
            least_first, left = min(least_first, total), squared_distance(cell, goal, grid)
            if left > 2:
                continue
            if left:
                total += step_cost(grid, cost, goal, left > 1)
            if total < best and (not left or is_move(grid, cell, goal)):
                best, via = total, cell
    if via == NOWHERE or best > least_first + least_last:
        return 0
    path[0], path[1], path[2] = start, via, goal
    return 2 if via == goal else 3
