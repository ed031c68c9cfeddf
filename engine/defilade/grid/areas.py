"""Rectangles of cells."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I64, inline
from defilade.grid.checks import Area

Box = tuple[int, int, int, int]  # left, top, right and bottom, all included
AREA_NUMBERS = 4  # a kernel takes a list of areas as one array, with this many numbers for each


def as_array(areas: Sequence[Area]) -> I64:
    """Areas as a kernel takes them."""
    return np.array(areas, np.int64).reshape(-1, AREA_NUMBERS)


@inline
def area_at(areas: I64, at: int) -> Area:
    """The area whose numbers begin at `at`."""
    return areas[at], areas[at + 1], areas[at + 2], areas[at + 3]


def covering(area: Area, extent: int) -> Area:
    """Where the top left cell of a square is when it covers some of an area. `extent` is its side less 1."""
    left, top = max(area[0] - extent, 0), max(area[1] - extent, 0)
    return left, top, area[0] + area[2] - left, area[1] + area[3] - top


corners_over = inline(covering)  # in a kernel


def cells_of(area: Area, margin: int = 0) -> tuple[slice, slice]:
    """The index, in an array [y, x], of `area` and the cells within `margin` of it."""
    x, y, width, height = area
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)


def box_round(cells: NDArray[np.bool_]) -> Area | None:
    """The least area that holds every true cell, if there is one."""
    rows, columns = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))
    if not len(rows):
        return None
    return int(columns[0]), int(rows[0]), int(columns[-1] - columns[0]) + 1, int(rows[-1] - rows[0]) + 1


def box_of(areas: Sequence[Area]) -> Area:
    """The least area that holds all of these."""
    left, top = min(area[0] for area in areas), min(area[1] for area in areas)
    return (
        left,
        top,
        max(x + width for x, _, width, _ in areas) - left,
        max(y + height for _, y, _, height in areas) - top,
    )


def runs_of(cells: NDArray[np.bool_], left: int, top: int) -> Iterator[Area]:
    """The true cells, as areas one row high. The array's first cell is at (left, top)."""
    padded = np.zeros((cells.shape[0], cells.shape[1] + 2), np.bool_)
    padded[:, 1:-1] = cells
    y, x = (padded[:, 1:] != padded[:, :-1]).nonzero()
    for row, start, end in zip(y[::2].tolist(), x[::2].tolist(), x[1::2].tolist(), strict=True):
        yield left + start, top + row, end - start, 1


@inline
def gap_to(box: Box, x: int, y: int) -> int:
    """The squared distance from a point to the nearest cell of a box."""
    dx, dy = max(box[0] - x, x - box[2], 0), max(box[1] - y, y - box[3], 0)
    return dx * dx + dy * dy
