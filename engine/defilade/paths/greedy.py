"""The greedy run: B*'s first move, straight at the goal with no queue at all."""

import numpy as np

from defilade.compiled import F64, I32, U8, Struct, helper
from defilade.grid.moves import STRAIGHT, Grid, point_of, step_offset

_STEPS_ALLOWED = 4  # times the distance, before the frontiers take over


class GreedyWalker(Struct):
    is_dead_end: U8
    dead_ends: I32
    steps: int

    def __init__(self, cells: int) -> None:
        self.is_dead_end = np.zeros(cells, np.uint8)
        self.dead_ends = np.zeros(cells, np.int32)


@helper
def _direct_moves(grid: Grid, start: int, goal: int) -> tuple[int, int, int, int]:
    """The two directions that a shortest path over open ground is made of, and how many steps of each."""
    x, y = point_of(start, grid)
    goal_x, goal_y = point_of(goal, grid)
    across, down, west, north = abs(goal_x - x), abs(goal_y - y), int(goal_x < x), int(goal_y < y)
    if not grid.shortcut:
        return west, across, 2 + north, down
    return STRAIGHT + west + 2 * north, min(across, down), west if across > down else 2 + north, abs(across - down)


@helper
def greedy_run(runner: GreedyWalker, grid: Grid, cost: F64, start: int, goal: int, path: I32) -> int:
    """Run at `goal` by moves that give nothing away: direct ones, over the cheapest ground.

    No path can beat one that arrives, so its length is returned; otherwise 0. It holds its heading until
    something stops it, and backs out of dead ends.
    """
    heading, heading_left, other, other_left = _direct_moves(grid, start, goal)
    allowed = _STEPS_ALLOWED * (heading_left + other_left)
    cell = path[0] = start
    length, dead_count, steps, has_swerved = 1, 0, 0, False
    while cell != goal and steps < allowed:
        steps += 1
        # Among obstacles, keep some of each kind of step in hand to get round the next one.
        if heading_left == 0 or (has_swerved and 2 * heading_left < other_left):
            heading, heading_left, other, other_left = other, other_left, heading, heading_left
        for _ in range(2):
            ahead = cell + step_offset(grid.width, heading)
            if (
                heading_left
                and grid.moves[cell] & (1 << heading)
                and cost[ahead] == 1
                and not runner.is_dead_end[ahead]
            ):
                cell = path[length] = ahead
                length, heading_left = length + 1, heading_left - 1
                break
            heading, heading_left, other, other_left = other, other_left, heading, heading_left
            has_swerved = True
        else:
            if length == 1:
                break
            runner.is_dead_end[cell], runner.dead_ends[dead_count] = True, cell
            dead_count, length = dead_count + 1, length - 1
            came_by_heading = cell - path[length - 1] == step_offset(grid.width, heading)
            heading_left, other_left = heading_left + came_by_heading, other_left + (not came_by_heading)
            cell = path[length - 1]
    for index in range(dead_count):
        runner.is_dead_end[runner.dead_ends[index]] = False
    runner.steps = steps
    return length if cell == goal else 0
