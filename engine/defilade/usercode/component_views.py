"""What stands for a component's class in a compiled function, and the views that `component` then gives."""

import functools
import math
import types
from typing import Any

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


@functools.lru_cache(maxsize=256)
def stand_in(kind: type, column: int) -> View:
    """For a class of numbers that lies at this `column`."""
    is_frozen, fields = kind.__dataclass_params__.frozen, fields_of(kind).items()  # type: ignore[attr-defined]

    def finder(can_be_set: bool) -> Any:
        members = {name: _field(at, each, can_be_set) for at, (name, each) in enumerate(fields, column + 1)}
        component = _class(kind.__name__, RowView, members)
        return lambda _, owner: component(owner, owner._row._index) if owner._row._read(column) else None

    members = {"_to_read": finder(False), "_to_change": finder(not is_frozen)}
    return view_at(_class(f"class {kind.__name__}", StateView, members)._numba_type_.name, 0, 0)


class HealthClass(StateView):
    def _to_read(self, owner: Any) -> HealthView:
        return HealthView(owner, owner._own_slot)

    def _to_change(self, owner: Any) -> SettableHealth:
        return SettableHealth(owner, owner._own_slot)


HEALTH = view_at(HealthClass.__name__, 0, 0)
