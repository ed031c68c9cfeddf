"""Other libraries' exact searches. A job is a start, a goal and the number of a grid of costs, in which inf is a wall.

Each library gets the grids in the form that it reads fastest, made beforehand.
"""

from collections.abc import Callable, Sequence
from typing import Any

import dijkstra3d
import numpy as np
import pyastar2d
from numpy.typing import NDArray
from w9_pathfinding import envs, pf

from benchmarks.scenes import Point

Job = tuple[Point, Point, int]
Runner = Callable[[Job], Any]


def _w9(algorithm: str, weights: list[list[list[float]]], neighbours: int) -> Runner:
    diagonals = envs.DiagonalMovement.only_when_no_obstacle if neighbours == 8 else envs.DiagonalMovement.never
    grid = envs.Grid(weights[0], diagonal_movement=diagonals)
    grid.diagonal_movement_cost_multiplier = 2**0.5
    find = getattr(pf, algorithm)(grid).find_path

    def with_new_costs(job: Job) -> Any:
        grid.weights = weights[job[2]]
        return find(job[0], job[1])

    return with_new_costs if len(weights) > 1 else lambda job: find(job[0], job[1])


def peers(costs: Sequence[NDArray[np.float64]], neighbours: int) -> dict[str, Runner]:
    lists = [np.where(np.isinf(cost), -1, cost).tolist() for cost in costs]
    runners = {f"w9 {name}": _w9(name, lists, neighbours) for name in ("AStar", "BiAStar", "BiDijkstra")}
    if neighbours == 4:  # these two charge a diagonal as one step
        # Transposed, so that they take and give (x, y) with no work in between.
        by_row = [np.ascontiguousarray(cost.T, np.float32) for cost in costs]
        by_column = [np.asfortranarray(weights) for weights in by_row]
        runners["pyastar2d"] = lambda job: pyastar2d.astar_path(by_row[job[2]], job[0], job[1])
        runners["dijkstra3d"] = lambda job: dijkstra3d.dijkstra(
            by_column[job[2]], job[0], job[1], connectivity=4, bidirectional=True
        )
    return runners
