"""Turning "within this range of" and "as near as I can get" into goal cells."""

import math

from defilade.compiled import I32, helper
from defilade.grid.moves import Grid, can_reach, point_of, squared_distance


@helper
def goals_within(grid: Grid, start: int, centre: int, reach: int, goals: I32) -> int:
    """List the cells that `start` can get to within squared distance `reach` of `centre`; return how many."""
    centre_x, centre_y = point_of(centre, grid)
    radius, count = int(math.sqrt(reach)), 0
    for y in range(max(centre_y - radius, 0), min(centre_y + radius + 1, grid.height)):
        half = int(math.sqrt(reach - (y - centre_y) * (y - centre_y)))
        for x in range(max(centre_x - half, 0), min(centre_x + half + 1, grid.width)):
            if can_reach(grid, start, y * grid.width + x):
                goals[count] = y * grid.width + x
                count += 1
    return count


@helper
def nearest_reach(grid: Grid, start: int, centre: int) -> int:
    """The squared distance from `centre` to the nearest cell that `start` can get to."""
    centre_x, centre_y = point_of(centre, grid)
    best, ring = squared_distance(start, centre, grid), 0
    while ring * ring < best:
        for y in range(max(centre_y - ring, 0), min(centre_y + ring + 1, grid.height)):
            whole_row = abs(y - centre_y) == ring
            for x in range(centre_x - ring, centre_x + ring + 1, 1 if whole_row else 2 * ring):
                if 0 <= x < grid.width and can_reach(grid, start, y * grid.width + x):
                    best = min(best, (x - centre_x) * (x - centre_x) + (y - centre_y) * (y - centre_y))
        ring += 1
    return best
