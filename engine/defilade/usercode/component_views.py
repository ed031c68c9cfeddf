"""What stands for a component's class in a compiled function, and the views that `component` then gives."""

import functools
import math
import types
from typing import Any, NamedTuple

from defilade.compiled.views import View, view_at
from defilade.ecs.component_tables import fields_of
from defilade.usercode.views import HealthView, RowView, SettableHealth, StateView


def _class(name: str, base: type, members: dict[str, Any]) -> Any:
    return types.new_class(name, (base,), {"is_made_at_run_time": True}, lambda space: space.update(members))


def _field(column: int, kind: Any, can_be_set: bool) -> property:
    def read(row: RowView) -> Any:
        return kind(row._read(column))

    def write(row: RowView, value: float) -> None:
        if math.isnan(1.0 * value):
            raise ValueError("a component's field cannot be NaN")
        row._write(column, 1.0 * value)

    return property(read, write if can_be_set else None)


class Shape(NamedTuple):
    """All that compiled code knows of a class of numbers. A script makes its classes anew each time that it is run."""

    name: str
    fields: tuple[tuple[str, type], ...]
    is_frozen: bool
    column: int

    @classmethod
    def of(cls, kind: type, column: int) -> "Shape":
        return cls(kind.__name__, tuple(fields_of(kind).items()), vars(kind)["__dataclass_params__"].frozen, column)


@functools.cache
def stand_in(shape: Shape) -> View:
    title, fields, is_frozen, column = shape

    def finder(can_be_set: bool) -> Any:
        members = {name: _field(at, each, can_be_set) for at, (name, each) in enumerate(fields, column + 1)}
        component = _class(title, RowView, members)
        return lambda _, owner: component(owner, owner._row._index) if owner._row._read(column) else None

    members = {"_to_read": finder(False), "_to_change": finder(not is_frozen)}
    return view_at(_class(f"class {title}", StateView, members)._numba_type_.name, 0, 0)


class HealthClass(StateView):
    def _to_read(self, owner: Any) -> HealthView:
        return HealthView(owner, owner._own_slot)

    def _to_change(self, owner: Any) -> SettableHealth:
        return SettableHealth(owner, owner._own_slot)


HEALTH = view_at(HealthClass.__name__, 0, 0)
