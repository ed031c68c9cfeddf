"""Threat heatmaps."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, I64, direct, kernel
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_cells, as_neighbours, as_numbers, as_output, points_at
from defilade.grid.lock import Lock
from defilade.grid.mobility import ON_FOOT
from defilade.grid.terrain import Terrain, as_terrain
from defilade.influence.spread import Spread, add_heat, fetch_footprint
from defilade.influence.stamps import Stamps, add_stamp, continue_series, fetch_stamp

_INT64 = np.dtype(np.int64)
_DEFAULT_DECAY = 0.125
_LEAST, _MOST = 1e-100, 1e100  # their squares and quotients stay finite


@kernel
def _add_sources(
    spread: Spread, stamps: Stamps, heat: F64, points: I64, strengths: F64, decays: F64, scale: float
) -> bool:
    """False, having done nothing, if a point is off the map. One strength or decay stands for every source's."""
    grid, count = spread.grid, len(points) // 2
    for index in range(count):
        if not (0 <= points[2 * index] < grid.width and 0 <= points[2 * index + 1] < grid.height):
            return False
    for cell in range(len(heat)):
        heat[cell] = 0.0
    is_stamped = scale == 1 and len(strengths) == len(decays) == 1
    is_stamped = is_stamped and continue_series(stamps, strengths[0], decays[0], spread.version)
    for index in range(count):
        strength = strengths[min(index, len(strengths) - 1)]
        decay = decays[min(index, len(decays) - 1)]
        if strength > 0:
            after = min(index + 1, count - 1)
            source = points[2 * index + 1] * grid.width + points[2 * index]
            next_source = points[2 * after + 1] * grid.width + points[2 * after]
            if is_stamped:
                fetch_stamp(stamps, next_source)
            if not (is_stamped and add_stamp(stamps, spread, heat, source)):
                fetch_footprint(spread, next_source, strength, decay, 0)
                add_heat(spread, heat, source, strength, decay, 0, scale)
    return True


@lru_cache(maxsize=16)
def _alone(value: float) -> F64:
    return np.array([value], np.float64)


def _as_points(positions: ArrayLike, terrain: Terrain) -> I64:
    return points_at(as_cells(positions, terrain.width, terrain.height, "position"), terrain.width)


def _for_each_source(values: Any, count: int, name: str, least: float) -> F64:
    if type(values) in (int, float) and least <= values <= _MOST:
        return _alone(values)
    array = as_numbers(values, name)
    if array.shape not in ((), (count,)):
        raise DefiladeError(f"{name} must be one number, or {count}: one a source; its shape is {array.shape}")
    array = np.array(array, np.float64, ndmin=1)
    fine = (array >= least) & (array <= _MOST)
    if not fine.all():
        raise DefiladeError(f"{name} must be finite and {'above' if least else 'at least'} 0, not {array[~fine][0]}")
    return array


class HeatMap:
    """Heat that carries far down corridors, fades in the open and never crosses a wall or a cliff.

    Leaving a cell loses `decay` for each legal move out of it. Where a source of strength H has lost d, its heat is
    H × (1/(d² + 1) - 1/(H² + 1)), down to 0 at d = H. Call `rebuild` with the sources as often as they move. It follows
    the changes of `terrain`, and threads that share one take turns.

    - `neighbours`: 4 or 8, the moves by which heat spreads. It goes only where a walker can, and along links.
    - `cut_corners`: it goes diagonally past the corners of walls too.
    - `combine`: "sum" adds the sources' heat, and "max" takes the greatest.
    - `curve`: "linear" gives H - d in place of the inverse-square curve.
    - `rounded`: a diagonal step loses 1.4 times as much, for rounder contours on eight neighbours.

    >>> terrain = Terrain([[1, 1, 1, 1, 1], [0, 0, 1, 0, 1]])
    >>> HeatMap(terrain, neighbours=4, curve="linear").rebuild([(0, 0)], strength=10, decay=1)
    array([[10.,  9.,  7.,  4.,  2.],
           [ 0.,  0.,  4.,  0.,  0.]])
    """

    def __init__(
        self,
        terrain: Terrain,
        neighbours: int = 8,
        *,
        combine: Literal["sum", "max"] = "sum",
        curve: Literal["inverse-square", "linear"] = "inverse-square",
        rounded: bool = False,
        cut_corners: bool = False,
    ) -> None:
        if curve not in ("inverse-square", "linear"):
            raise DefiladeError(unknown("curve", curve, ("inverse-square", "linear")))
        self.terrain = as_terrain(terrain)
        self._neighbours = as_neighbours(neighbours)
        self._scale = _scale_for(combine)
        cliffs = ON_FOOT.cliffs(terrain.heights)
        self._spread = Spread(
            terrain,
            self._neighbours,
            cliffs=cliffs,
            linear=curve == "linear",
            rounded=rounded,
            cuts_corners=bool(cut_corners),
        )
        self._stamps, self._lock = Stamps(terrain.tiles.size), Lock()

    def rebuild(
        self,
        positions: ArrayLike,
        strength: ArrayLike = 10,
        decay: ArrayLike | None = None,
        *,
        radius: ArrayLike | None = None,
        combine: Literal["sum", "max"] | None = None,
        out: F64 | None = None,
    ) -> F64:
        """The heat, as an array [y, x], of sources at `positions`, an (n, 2) array or a list of (x, y).

        `strength` and `decay` (0.125 by default) are each one number, or one for each source. `radius`, the reach in
        cells over open ground, may stand for `decay`. `combine` overrides the HeatMap's own, and `out` is a float64
        array to fill and return. A source on a blocked cell heats that cell alone; one off the map raises
        DefiladeError. Earlier calls never affect the result.
        """
        terrain = self.terrain
        # The usual array goes straight to the kernel, which checks its values.
        if type(positions) is np.ndarray and positions.dtype is _INT64 and positions.shape[1:] == (2,):
            points: I64 = positions.copy()
        else:
            points = _as_points(positions, terrain)
        strengths = _for_each_source(strength, len(points), "strength", 0)
        if radius is None:
            decays = _for_each_source(_DEFAULT_DECAY if decay is None else decay, len(points), "decay", _LEAST)
        elif decay is None:
            decays = strengths / (self._neighbours * _for_each_source(radius, len(points), "radius", _LEAST))
        else:
            raise DefiladeError("give decay or radius, not both")
        scale = self._scale if combine is None else _scale_for(combine)
        out = np.empty(terrain.shape) if out is None else as_output(out, terrain.shape, np.float64)
        with self._lock:
            self._spread.follow(terrain)
            if not direct(_add_sources)(self._spread, self._stamps, out, points, strengths, decays, scale):
                _as_points(points, terrain)  # raises, naming the point
        return out


def _scale_for(combine: str) -> float:
    if combine not in ("sum", "max"):
        raise DefiladeError(unknown("combine", combine, ("sum", "max")))
    return float(combine == "sum")
