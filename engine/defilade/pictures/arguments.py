"""Checks on what `plot` is given, so that a mistake is refused before anything is drawn."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import as_numbers
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_TEAMS

Points = NDArray[np.float64]  # (n, 2)
Named = list[tuple[str | None, Points]]


def as_layer(values: Any, terrain: Terrain) -> NDArray[Any]:
    """Masked cells become nan, as they have no value to draw."""
    if isinstance(values, str):
        raise DefiladeError(f"a Terrain has no layer {values!r}; pass an array [y, x], or plot a battle")
    if np.ma.is_masked(values):
        values = np.where(values.mask, np.nan, as_numbers(values.data, "layer"))
    array = as_numbers(values, "layer")
    if array.shape != terrain.shape:
        hint = "; arrays are [y, x], so try its .T" * (array.shape == terrain.shape[::-1])
        raise DefiladeError(f"layer must have the terrain's shape {terrain.shape}, not {array.shape}{hint}")
    return array


def _listed(values: Any) -> Any:
    """A set, a generator or a dict's values as a list, and a stack of paths too."""
    if isinstance(values, np.ndarray):
        return list(values) if values.ndim > 2 else values
    is_list_like = isinstance(values, Iterable) and not (isinstance(values, str | Mapping) or hasattr(values, "shape"))
    return list(values) if is_list_like else values


def _as_points(values: Any, terrain: Terrain, name: str) -> Points:
    points = as_numbers(_listed(values), name).astype(np.float64)
    if points.shape in ((0,), (2,)):
        points = points.reshape(-1, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise DefiladeError(f"{name} must be a list of (x, y), not {reprlib.repr(values)}")
    is_on_map = ((points >= -0.5) & (points < terrain.shape[::-1])).all(axis=1)
    if not is_on_map.all():
        x, y = points[np.argmin(is_on_map)]
        raise DefiladeError(f"{name}: ({x:g}, {y:g}) is off the {terrain.width}×{terrain.height} map")
    return points


def _is_path(value: Any) -> bool:
    """A Path or a list of points, as against one point."""
    if isinstance(value, np.ndarray):
        return value.ndim > 1
    return hasattr(value, "cells") or (isinstance(value, list | tuple) and not any(map(np.isscalar, value[:1])))


def as_paths(paths: Any, terrain: Terrain) -> Named:
    """From one path, or a list or a dict of them."""
    paths = _listed(paths)
    named: list[tuple[str | None, Any]] = [] if paths is None else [(None, paths)]
    if isinstance(paths, Mapping):
        named = [(str(name), path) for name, path in paths.items()]
    elif isinstance(paths, list) and all(map(_is_path, paths[:1])):
        named = [(None, path) for path in paths]
    return [(name, _as_points(getattr(path, "cells", path), terrain, "a path")) for name, path in named]


def as_units(units: Any, terrain: Terrain) -> Named:
    if not isinstance(units, Mapping):
        return [] if units is None else [(None, _as_points(units, terrain, "units"))]
    if len(units) > MAX_TEAMS:
        raise DefiladeError(f"units has {len(units):,} groups, and {MAX_TEAMS} can be told apart; pass its values()")
    return [(str(name), _as_points(points, terrain, f"units[{name!r}]")) for name, points in units.items()]
