"""The cells that an object covers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from defilade.maps.tiled.model import Outline

Mask = NDArray[np.bool_]

_ON_EDGE = 1e-6  # cells; far more than rounding error and far less than a pixel
_CELLS_A_CROSSING = 8  # what testing one edge against one row or column costs


@dataclass(frozen=True, eq=False)
class Footprint:
    x: int
    y: int
    covered: Mask

    @property
    def cells(self) -> tuple[slice, slice]:
        height, width = self.covered.shape
        return slice(self.y, self.y + height), slice(self.x, self.x + width)


def footprint_cost(outline: Outline, width: int, height: int) -> int:
    """The work and memory that `footprint` needs, in cells."""
    columns, rows = _window(outline, width, height)
    edges = 0 if _is_upright_box(outline) else len(outline.points)
    return len(columns) * len(rows) + _CELLS_A_CROSSING * edges * (len(columns) + len(rows))


def footprint(outline: Outline, width: int, height: int) -> Footprint | None:
    """The cells whose centres are in or on a closed outline, or that an open one passes through.

    An outline that covers no centre takes the cell under its own. None if that is off the map.
    """
    columns, rows = _window(outline, width, height)
    xs, ys = zip(*outline.points, strict=True)
    if columns and rows:
        if _is_upright_box(outline):
            covered = np.outer(_between(rows, min(ys), max(ys)), _between(columns, min(xs), max(xs)))
        else:
            points = np.array(outline.points) - (columns.start + 0.5, rows.start + 0.5)
            covered = np.zeros((len(rows), len(columns)), np.bool_)
            if outline.rounding:
                _fill_rounded_box(covered, points, outline.rounding)
            elif outline.closed:
                _fill_polygon(covered, points)
            else:
                _trace_line(covered, points)
        if covered.any():
            return Footprint(columns.start, rows.start, covered)
    x, y = math.floor((min(xs) + max(xs)) / 2 + _ON_EDGE), math.floor((min(ys) + max(ys)) / 2 + _ON_EDGE)
    return Footprint(x, y, np.ones((1, 1), np.bool_)) if 0 <= x < width and 0 <= y < height else None


def _window(outline: Outline, width: int, height: int) -> tuple[range, range]:
    """The columns and rows of the map that the outline's box touches."""
    columns, rows = (
        range(max(math.floor(min(values)), 0), min(math.floor(max(values)) + 1, side))
        for values, side in zip(zip(*outline.points, strict=True), (width, height), strict=True)
    )
    return columns, rows


def _is_upright_box(outline: Outline) -> bool:
    if len(outline.points) != 4 or outline.rounding or not outline.closed:
        return False
    (left, top), second, (right, bottom), fourth = outline.points
    return {second, fourth} == {(right, top), (left, bottom)}


def _between(cells: range, low: float, high: float) -> Mask:
    centres = np.arange(cells.start + 0.5, cells.stop)
    return (centres >= low - _ON_EDGE) & (centres <= high + _ON_EDGE)


# Below, the centre of covered[y, x] is the point (x, y).


def _fill_rounded_box(covered: Mask, corners: NDArray[np.float64], radii: tuple[float, float]) -> None:
    sides = np.array([corners[1] - corners[0], corners[3] - corners[0]])
    if abs(np.linalg.det(sides)) < _ON_EDGE**2 or min(radii) < _ON_EDGE**2:
        return
    centre_x, centre_y = corners.mean(axis=0)
    xs, ys = np.arange(covered.shape[1]) - centre_x, np.arange(covered.shape[0])[:, None] - centre_y
    # Along each side: how far a point is past the straight part, in corner radii.
    squared_distance = sum(
        (np.maximum(abs(xs * per_x + ys * per_y) - (0.5 - radius), 0) / radius) ** 2
        for (per_x, per_y), radius in zip(np.linalg.inv(sides).T, radii, strict=True)
    )
    covered[:] = squared_distance <= 1 + _ON_EDGE


def _fill_polygon(covered: Mask, points: NDArray[np.float64]) -> None:
    ring = np.vstack([points, points[:1]])
    height, width = covered.shape
    # A centre is inside if an odd number of edges cross its row to its left.
    below = ring[:, 1] > np.arange(height)[:, None]
    ys, xs = _crossings(ring, below[:, :-1] != below[:, 1:])
    flips = np.zeros((height, width + 1), np.bool_)
    np.logical_xor.at(flips, (ys, np.ceil(xs).clip(0, width).astype(np.intp)), True)
    covered[:] = np.logical_xor.accumulate(flips, axis=1)[:, :-1]
    on_edges = _points_along(ring, height, width)
    _mark(covered, on_edges[(abs(on_edges - np.rint(on_edges)) <= _ON_EDGE).all(axis=1)])


def _trace_line(covered: Mask, points: NDArray[np.float64]) -> None:
    _mark(covered, _points_along(points, *covered.shape))


def _points_along(line: NDArray[np.float64], height: int, width: int) -> NDArray[np.float64]:
    """A line's corners, and where it meets the middle of each row and column."""
    found = [line]
    for turn, count in ((1, height), (-1, width)):
        turned = line[:, ::turn]
        side = np.sign(turned[:, 1] - np.arange(count)[:, None])
        ys, xs = _crossings(turned, side[:, :-1] != side[:, 1:])
        found.append(np.column_stack([xs, ys])[:, ::turn])
    return np.vstack(found)


def _crossings(line: NDArray[np.float64], crosses: Mask) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The y and x of each crossing, given whether [row, edge] is one."""
    ys, edges = np.nonzero(crosses)
    (start_x, start_y), (end_x, end_y) = line[edges].T, line[edges + 1].T
    return ys, start_x + (ys - start_y) / (end_y - start_y) * (end_x - start_x)


def _mark(covered: Mask, points: NDArray[np.float64]) -> None:
    cells = np.floor(points + 0.5 + _ON_EDGE)
    xs, ys = cells[((cells >= 0) & (cells < covered.shape[::-1])).all(axis=1)].astype(np.intp).T
    covered[ys, xs] = True
