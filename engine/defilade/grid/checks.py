"""Checks on what callers pass in. Kernels trust their arguments, so everything goes through here first."""

import math
import reprlib
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.errors import DefiladeError
from defilade.limits import MAX_CELLS, MAX_SIDE

Point = tuple[int, int]
PointLike = Sequence[int] | NDArray[Any]
Area = tuple[int, int, int, int]
_NUMBERS = (float, int, Real)


def check_size(width: int, height: int) -> None:
    """Refuse a map that is empty or past the limits. Call it before allocating."""
    if width < 1 or height < 1:
        raise DefiladeError(f"a map of {width}×{height} cells is empty")
    if max(width, height) > MAX_SIDE or width * height > MAX_CELLS:
        raise DefiladeError(
            f"a map of {width}×{height} cells is too large: "
            f"the limits are {MAX_CELLS:,} cells (4096×4096) and {MAX_SIDE:,} a side"
        )


def as_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """`values` as an array of real numbers, in whatever dtype they came."""
    # By attribute, since numpy.ma is slow to import.
    if isinstance(values, np.ndarray) and hasattr(values, "filled") and np.ma.is_masked(values):
        raise DefiladeError(f"{name} has masked values, which stand for no data; give them one with .filled(value)")
    try:
        array = np.asarray(values)
    except (ValueError, TypeError):
        raise DefiladeError(f"{name} must be a regular array of numbers, not {reprlib.repr(values)}") from None
    if array.dtype.kind not in "biuf":
        raise DefiladeError(f"{name} must hold real numbers, not {reprlib.repr(values)}")
    return array


def as_number(value: Any, name: str, least: float = 0, most: float = math.inf) -> float:
    """`value` as a float from `least` to `most`."""
    if (type(value) is float or type(value) is int) and least <= value <= most and value <= 1e308:
        return float(value)
    if isinstance(value, np.floating):
        value = float(value)  # or the limits would be cast to its type, and overflow
    if isinstance(value, _NUMBERS) and least <= cast(float, value) <= most:
        return float(min(cast(float, value), 1e308))
    allowed = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise DefiladeError(f"{name} must be a number {allowed}, not {reprlib.repr(value)}")


def as_count(value: object, name: str, least: int, most: int) -> int:
    """`value` as a whole number from `least` to `most`."""
    if not (type(value) is int or isinstance(value, Integral)) or not least <= int(value) <= most:
        raise DefiladeError(f"{name} must be a whole number from {least} to {most:,}, not {reprlib.repr(value)}")
    return int(value)


def as_neighbours(neighbours: Any) -> int:
    if not isinstance(neighbours, int | np.integer) or neighbours not in (4, 8):
        why = (
            ": cells are square, and hexagons are not supported" if type(neighbours) is int and neighbours == 6 else ""
        )
        raise DefiladeError(f"neighbours must be 4 or 8, not {neighbours!r}{why}")
    return int(neighbours)


def as_cells(points: Any, width: int, height: int, name: str) -> NDArray[np.int64]:
    """The flat indices, `y * width + x`, of an (n, 2) array of points."""
    if type(points) is list and len(points) == 1 and type(points[0]) is tuple and len(points[0]) == 2:
        x, y = points[0]  # numpy's checks take longer than a small search
        if type(x) is int is type(y) and 0 <= x < width and 0 <= y < height:
            return np.array((y * width + x,), np.int64)
    array = as_numbers(points, name)
    if array.shape in ((0,), (0, 2)):
        return np.empty(0, np.int64)
    if array.ndim != 2 or array.shape[1] != 2:
        raise DefiladeError(f"{name} must have shape (n, 2), a list of (x, y), not {array.shape}")
    if array.dtype.kind == "f":
        array = array.astype(np.float64)
        fractional = (array != np.floor(array)).any(axis=1)
        if fractional.any():
            raise DefiladeError(f"{name} {tuple(array[fractional][0].tolist())} is not a pair of whole numbers")
    whole = array.clip(-1, MAX_SIDE) if array.dtype.kind == "f" else array
    try:
        whole = whole.astype(np.int64, copy=False)
        return np.asarray(np.ravel_multi_index((whole[:, 1], whole[:, 0]), (height, width)))
    except ValueError:
        x, y = next((x, y) for x, y in array.tolist() if not (0 <= x < width and 0 <= y < height))
        raise DefiladeError(f"{name} ({x}, {y}) is off the {width}×{height} map") from None


def points_at(cells: ArrayLike, width: int) -> NDArray[np.int64]:
    """The (x, y) of flat indices, along a new last axis."""
    y, x = np.divmod(np.asarray(cells, np.int64), width)
    return np.stack([x, y], axis=-1)


def as_cell(point: Any, width: int, height: int, name: str) -> int:
    """The flat index of one (x, y)."""
    pair = point if type(point) is tuple else point.tolist() if type(point) is np.ndarray else point
    if (type(pair) is tuple or type(pair) is list) and len(pair) == 2:
        x, y = pair
        if type(x) is not int and isinstance(x, np.integer) and isinstance(y, np.integer):
            x, y = int(x), int(y)
        if type(x) is int is type(y) and 0 <= x < width and 0 <= y < height:
            return y * width + x
    array = as_numbers(point, name)
    if array.shape != (2,):
        raise DefiladeError(f"{name} must be one (x, y), not {reprlib.repr(point)}")
    return int(as_cells(array[None], width, height, name)[0])


def as_area(area: Any, width: int, height: int, name: str) -> Area:
    """An (x, y, width, height), or an (x, y) for one cell, that lies wholly on the map."""
    if type(area) in (tuple, list) and len(area) in (2, 4):
        x, y, across, down = area if len(area) == 4 else (*area, 1, 1)
        is_plain = type(x) is type(y) is type(across) is type(down) is int
        if is_plain and 0 <= x < x + across <= width and 0 <= y < y + down <= height:
            return x, y, across, down
    array = as_numbers(area, name)
    if array.shape not in ((2,), (4,)):
        raise DefiladeError(f"{name} must be (x, y) or (x, y, width, height), not {reprlib.repr(area)}")
    y, x = divmod(as_cell(array[:2], width, height, name), width)
    across, down = array[2:].tolist() or (1, 1)
    if not (1 <= across <= width - x and 1 <= down <= height - y) or across % 1 or down % 1:
        raise DefiladeError(
            f"{name} {tuple(array.tolist())} is not an area (x, y, width, height) on the {width}×{height} map"
        )
    return x, y, int(across), int(down)


def as_output(out: Any, shape: tuple[int, ...], dtype: type[np.generic]) -> NDArray[Any]:
    """The caller's `out=` array, if a kernel can write to it."""
    fits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype == dtype
    if not (fits and out.flags.c_contiguous and out.flags.writeable and out.flags.aligned):
        raise DefiladeError(f"out must be a writable C-ordered {np.dtype(dtype)} array of shape {shape}")
    return np.asarray(out)
