"""Whether Defilade and its peers gave the same answer to a query. Each check raises AssertionError if not."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.harness import OURS
from benchmarks.scenes import Point


def same_arrays(job: object, answers: dict[str, Any], tolerance: float = 1e-9) -> None:
    """Cells with no way to them must be infinite on both sides."""
    ours = answers[OURS]
    for name, theirs in answers.items():
        assert name == OURS or np.allclose(ours, theirs, tolerance, 1e-9), f"{name} differs on {job}"


def square(centre: Point, radius: int) -> tuple[slice, slice]:
    """The rows and columns that a view can reach."""
    x, y = centre
    return slice(max(y - radius, 0), y + radius + 1), slice(max(x - radius, 0), x + radius + 1)


def same_view(origin: Point, answers: dict[str, Any], radius: int, clear: NDArray[np.bool_]) -> None:
    """Ours is of the whole map, and tcod's of the square. Its circle leaves out its own edge, and it rounds slopes."""
    ours, theirs, crop = answers[OURS], answers["tcod"], square(origin, radius)
    assert ours.sum() == ours[crop].sum(), f"the view from {origin} goes too far"
    rows, columns = np.ogrid[: clear.shape[0], : clear.shape[1]]
    compared = (clear & ((columns - origin[0]) ** 2 + (rows - origin[1]) ** 2 < radius**2))[crop]
    differing = ((ours[crop] != theirs) & compared).sum()
    assert differing <= 0.01 * theirs.sum(), f"tcod differs in {differing} cells from {origin}"


def path_cost(cells: ArrayLike, ends: tuple[Point, Point], cost: NDArray[np.float64], neighbours: int) -> float:
    """What a path really costs, where walls cost inf. It is inf too if the path jumps, cuts a corner or stops short."""
    points = np.asarray(cells, np.int64)
    if not len(points) or (points[[0, -1]] != ends).any():
        return np.inf
    (x, y), steps = points.T, np.abs(np.diff(points, axis=0))
    sides = cost[y[1:], x[:-1]] + cost[y[:-1], x[1:]]
    if steps.max() > 1 or steps.sum(axis=1).max() > neighbours // 4 or np.isinf(sides).any():
        return np.inf
    return float(np.hypot(*steps.T) @ cost[y[1:], x[1:]])


def inexact_peers(
    ends: tuple[Point, Point], answers: dict[str, Any], cost: NDArray[np.float64], neighbours: int
) -> set[str]:
    """The peers whose path costs over 0.1% more than ours, which must be legal, cost what it says, and be the best."""
    ours = path_cost(answers[OURS].cells, ends, cost, neighbours)
    assert np.isfinite(ours) and np.isclose(ours, answers[OURS].cost, 1e-7), f"our path for {ends} is not what it says"
    theirs = {name: path_cost(cells, ends, cost, neighbours) for name, cells in answers.items() if name != OURS}
    inexact = {name for name, total in theirs.items() if total > ours * 1.001}
    assert ours <= min(theirs.values()) * (1 + 1e-7), f"a peer found a cheaper path for {ends}: {ours}, {theirs}"
    assert len(inexact) < len(theirs), f"no peer confirms our path for {ends}"
    return inexact
