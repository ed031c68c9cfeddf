"""One side's units as a game gives them, and the same as checked arrays."""

import itertools
import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from defilade.compiled import F64, I64
from defilade.ecs.components import NONE
from defilade.ecs.model import Model
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import FULL_CIRCLE, as_heading
from defilade.grid.checks import PointLike, as_cell, as_cells, as_numbers
from defilade.grid.terrain import Terrain
from defilade.limits import MAX_UNITS

Positions = Mapping[Any, PointLike] | ArrayLike
_NO_HEADINGS, _NO_HEALTH = np.zeros(0, np.int64), np.zeros(0)


@dataclass(slots=True)
class Troops:
    """One side's units for `Tactics.update`, when there is more to say than where they are.

    `positions` is a dict of (x, y) by id, or an (n, 2) array. An array's ids are `ids`, or else its row numbers.
    A unit is in the cell that its position lies in, so (3.7, 4.2) is (3, 4). A wide one has its top left cell there.

    Each of the rest is one value for all, a dict by id, or a list or array in the order of `positions`. A dict may
    leave units out, and may hold others.

    - `types`: names from the `types` of the Tactics. By default, the first.
    - `health`: points, up to the type's `health`, which is the default. At 0 or less a unit is dead: its position is
      not read, and an enemy is forgotten at once.
    - `facing`: degrees clockwise from east, or a point of the compass; in a dict or a list, also a vector (dx, dy).
      By default a unit faces the way that it last moved, and at first the middle of the map.
    - `components`: such values for each of the classes in the Tactics' `using`, as in `{Armour: {"bob": Armour(5)}}`.
      None, like a unit that is left out, stands for its type's.

    >>> troops = Troops({"ann": (3, 4), "bob": (5, 4)}, health={"bob": 40}, facing="east")
    """

    positions: Positions
    _: KW_ONLY
    ids: Sequence[Any] | np.ndarray[Any, Any] | None = None
    types: Any = None
    health: Mapping[Any, float] | ArrayLike | None = None
    facing: Mapping[Any, Any] | ArrayLike | None = None
    components: Mapping[type, Any] | None = None


class Roll(NamedTuple):
    """The living, column by column. `headings` and `health` are empty if none was given."""

    ids: list[Any]
    kinds: list[int]
    cells: I64
    headings: I64
    health: F64
    dead: list[Any]
    components: F64  # a row for each


def read_roll(given: Troops | Positions, kinds: Mapping[Any, int], terrain: Terrain, model: Model) -> Roll:
    troops = given if isinstance(given, Troops) else Troops(given)
    ids, points = _ids_and_points(troops)
    health = _NO_HEALTH if troops.health is None else _health(troops.health, ids)
    numbers = [0] * len(ids) if troops.types is None else _kinds(troops.types, ids, kinds)
    headings = _NO_HEADINGS if troops.facing is None else _headings(troops.facing, ids)
    dead, has_rows = [], len(model.components) > 0 or troops.components is not None
    rows = _components(troops.components or {}, ids, numbers, model) if has_rows else _NO_HEALTH
    if len(health) and health.min() <= 0:
        alive = health > 0
        dead = list(itertools.compress(ids, ~alive))
        ids, points, numbers = (list(itertools.compress(column, alive)) for column in (ids, points, numbers))
        health, headings = health[alive], headings[alive[: len(headings)]]
        rows = rows[alive[: len(rows)]]
    cells = _cells(points, ids, terrain)
    if model.widest:
        _require_room(cells, model.kinds["extent"][numbers], ids, terrain)
    return Roll(ids, numbers, cells, headings, health, dead, rows)


def _require_room(cells: I64, extents: Any, ids: list[Any], terrain: Terrain) -> None:
    y, x = np.divmod(cells, terrain.width)
    for index in np.flatnonzero((x + extents >= terrain.width) | (y + extents >= terrain.height)).tolist():
        size, place = extents[index] + 1, f"({x[index]}, {y[index]})"
        raise DefiladeError(
            f"unit {ids[index]!r}: it fills {size}×{size} cells from {place}, so part of it is off the "
            f"{terrain.width}×{terrain.height} map"
        )


def require_id(given: object) -> None:
    try:
        hash(given)
    except TypeError:
        raise DefiladeError(f"{reprlib.repr(given)} cannot be an id, as it is not hashable") from None


def _is_column(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0


def _as_list(values: Any) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _ids_and_points(troops: Troops) -> tuple[list[Any], Any]:
    positions: Any = troops.positions
    is_by_id = isinstance(positions, Mapping)
    if not (is_by_id or _is_column(positions)):
        raise DefiladeError(f"give a dict of (x, y) by id, an (n, 2) array or Troops, not {reprlib.repr(positions)}")
    if len(positions) > MAX_UNITS:
        raise DefiladeError(f"{len(positions):,} units are too many; the limit is {MAX_UNITS:,} a side")
    if is_by_id:
        if troops.ids is not None:
            raise DefiladeError("the keys of a dict of positions are its ids; drop ids=")
        return list(positions), list(positions.values())
    points = positions if isinstance(positions, list | tuple) else np.asanyarray(positions)
    if troops.ids is None:
        return list(range(len(points))), points
    if not _is_column(troops.ids) or len(troops.ids) != len(points):
        raise DefiladeError(f"ids must be a list or an array of {len(points)}, not {reprlib.repr(troops.ids)}")
    ids = _as_list(troops.ids)
    try:
        is_distinct = len(set(ids)) == len(ids)
    except TypeError:
        raise DefiladeError(f"ids must be hashable, as numbers and strings are, not {reprlib.repr(ids)}") from None
    if not is_distinct:
        last = {each: index for index, each in enumerate(ids)}
        twice = next(each for index, each in enumerate(ids) if last[each] != index)
        raise DefiladeError(f"the id {twice!r} is given twice")
    return ids, points


def _rounded_down(points: Any, name: str) -> Any:
    array = as_numbers(points, name)
    return np.floor(array) if array.dtype.kind == "f" else array


def cell_under(point: Any, terrain: Terrain, name: str) -> int:
    """The cell that an (x, y) lies in, whether or not its numbers are whole."""
    if not (type(point) is tuple and len(point) == 2 and type(point[0]) is int is type(point[1])):
        array = as_numbers(point, name)
        if array.shape == (2,) and array.dtype.kind == "f":
            if not (0 <= array[0] < terrain.width and 0 <= array[1] < terrain.height):
                raise DefiladeError(f"{name} {tuple(array.tolist())} is off the {terrain.width}×{terrain.height} map")
            point = np.floor(array)
    return as_cell(point, terrain.width, terrain.height, name)


def _cells(points: Any, ids: list[Any], terrain: Terrain) -> I64:
    try:
        return as_cells(_rounded_down(points, "position"), terrain.width, terrain.height, "position")
    except DefiladeError:
        for each, point in zip(ids, points, strict=True):  # to name the one that is wrong
            cell_under(point, terrain, f"unit {each!r}: its position")
        raise


def _column(values: Any, ids: list[Any], name: str, default: Any) -> Any:
    """A value for each id."""
    if isinstance(values, Mapping):
        return [values.get(each, default) for each in ids]
    if not _is_column(values):
        return [values] * len(ids)
    if len(values) != len(ids):
        raise DefiladeError(f"{name} has {len(values)} values for {len(ids)} units")
    return values


def _kinds(types: Any, ids: list[Any], kinds: Mapping[Any, int]) -> list[int]:
    names = _as_list(_column(types, ids, "types", next(iter(kinds))))
    try:
        return [kinds[name] for name in names]
    except KeyError as error:
        raise DefiladeError(unknown("unit type", error.args[0], map(str, kinds))) from None
    except TypeError:
        raise DefiladeError(f"types must be names, one for each unit, not {reprlib.repr(names)}") from None


def _health(given: Any, ids: list[Any]) -> F64:
    health = as_numbers(_column(given, ids, "health", math.inf), "health").astype(np.float64)
    if health.ndim != 1 or np.isnan(health).any():
        raise DefiladeError(f"health must be a number for each unit, not {reprlib.repr(given)}")
    return health


def _components(given: Any, ids: list[Any], kinds: list[int], model: Model) -> F64:
    layout = model.vocabulary.layout
    if not isinstance(given, Mapping):
        raise DefiladeError(f"components must be a dict by class, not {reprlib.repr(given)}")
    rows = model.components.reshape(len(model.types), layout.width)[kinds]
    for kind, values in given.items():
        layout.column_of(kind)
        for row, each in zip(rows, _column(values, ids, kind.__name__, None), strict=True):
            if isinstance(each, kind):
                layout.write(row, kind, each)
            elif each is not None:
                raise DefiladeError(f"expected a {kind.__name__}, not {reprlib.repr(each)}")
    return rows


def _headings(given: Any, ids: list[Any]) -> I64:
    facing = _column(given, ids, "facing", None)
    if isinstance(facing, np.ndarray) and facing.ndim == 1 and facing.dtype.kind in "iuf" and np.isfinite(facing).all():
        return np.asarray(np.rint(facing, dtype=np.float64) % FULL_CIRCLE, np.int64)
    return np.array([_heading(each) for each in _as_list(facing)], np.int64)


def _heading(facing: Any) -> int:
    if facing is None:
        return NONE
    if isinstance(facing, str) or not hasattr(facing, "__len__"):
        return as_heading(facing)
    try:
        dx, dy = facing
        return as_heading(math.degrees(math.atan2(dy, dx))) if dx or dy else NONE
    except (TypeError, ValueError, OverflowError):
        raise DefiladeError(
            f"facing must be degrees, a compass point or (dx, dy), not {reprlib.repr(facing)}"
        ) from None
