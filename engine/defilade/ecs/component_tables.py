"""Users' components whose fields are all numbers. On a unit, their values lie in the state, where kernels reach them.

A unit has one row for all such classes: for each, a 1 if it has that component, and then the fields. The objects that
Python sees are tied to the row for as long as they are on the unit, and are otherwise plain.
"""

import dataclasses
import functools
import numbers
import typing
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from defilade.compiled import F64
from defilade.errors import DefiladeError, unknown

_PLACE = "_defilade_place"


@dataclasses.dataclass(slots=True)
class Binding:
    """Of one component of one unit."""

    state: Any
    slots: Mapping[int, int]  # by key
    key: int
    column: int
    width: int  # of a unit's row

    @property
    def start(self) -> int:
        return self.slots[self.key] * self.width + self.column


def _as_float(value: Any, kind: type, name: str) -> float:
    if not isinstance(value, numbers.Real | np.bool_):
        raise DefiladeError(f"{kind.__name__}.{name} is declared as a number, so it cannot be {value!r}")
    return float(value)


def _numbers_of(component: Any, kind: type) -> list[float]:
    """Its part of a unit's row."""
    return [1.0, *(_as_float(getattr(component, name), kind, name) for name in fields_of(kind))]


class _Field:
    def __init__(self, name: str, offset: int, kind: type, default: Any) -> None:
        self._name, self._offset, self._kind, self._default = name, offset, kind, default

    def __get__(self, component: Any, owner: Any = None) -> Any:
        held = {} if component is None else component.__dict__
        if (at := held.get(_PLACE)) is not None:
            value = at.state.columns.components[at.slots[at.key] * at.width + at.column + self._offset]
            return value if self._kind is float or not value.is_integer() else self._kind(value)
        if self._name not in held and self._default is None:
            raise AttributeError(self._name)
        return held.get(self._name, self._default)

    def __set__(self, component: Any, value: Any) -> None:
        if (at := component.__dict__.get(_PLACE)) is None:
            component.__dict__[self._name] = value
        else:
            number = value if type(value) is float else _as_float(value, type(component), self._name)
            at.state.columns.components[at.slots[at.key] * at.width + at.column + self._offset] = number


def attributes_of(component: Any) -> dict[str, Any]:
    """Its `vars`, as they would be if it were on no unit."""
    held: dict[str, Any] = vars(component)
    if _PLACE not in held:
        return held
    return {name: getattr(component, name) for name in fields_of(type(component))} | extras_of(component)


def extras_of(component: Any) -> dict[str, Any]:
    """What has been set on one that is on a unit, beside its fields."""
    return {name: value for name, value in vars(component).items() if name != _PLACE}


def make_table_if_numbers(kind: type) -> None:
    """One with slots, or with code that runs as it is made or copied, stays an object."""
    try:
        hints = typing.get_type_hints(kind)
    except NameError:  # it names a class that is yet to be defined
        return
    fields = dataclasses.fields(kind)
    is_plain = not any(name in vars(each) for each in kind.__mro__[:-1] for name in ("__slots__", "__post_init__"))
    if (
        is_plain
        and kind.__getstate__ in (object.__getstate__, attributes_of)  # type: ignore[comparison-overlap]
        and all(
            hints[each.name] in (int, float, bool) and each.default_factory is dataclasses.MISSING for each in fields
        )
        and all(each.default is dataclasses.MISSING or isinstance(each.default, numbers.Real) for each in fields)
    ):
        for offset, each in enumerate(fields, 1):
            default = None if each.default is dataclasses.MISSING else each.default
            setattr(kind, each.name, _Field(each.name, offset, hints[each.name], default))
        kind.__getstate__ = attributes_of  # type: ignore[method-assign,assignment]
        kind.defilade_fields = {each.name: hints[each.name] for each in fields}  # type: ignore[attr-defined]


def is_table(kind: type) -> bool:
    return "defilade_fields" in vars(kind)


def fields_of(kind: type) -> dict[str, type]:
    """Of a class that `is_table`: whether each is an int, a float or a bool."""
    fields: dict[str, type] = vars(kind)["defilade_fields"]
    return fields


def is_tied(component: object) -> bool:
    return _PLACE in getattr(component, "__dict__", ())


def tied(component: Any, place: Binding) -> Any:
    """Move its values into a unit's row. One that is on another unit is copied."""
    kind = type(component)
    row = _numbers_of(component, kind)
    held = {name: value for name, value in extras_of(component).items() if name not in fields_of(kind)}
    if (earlier := vars(component).get(_PLACE, place)).state is not place.state or earlier.key != place.key:
        component = object.__new__(kind)
    place.state.components[place.start : place.start + len(row)] = row
    vars(component).clear()
    vars(component).update(held, **{_PLACE: place})
    return component


def view_of(kind: type, place: Binding) -> Any:
    """An object for what a unit's row already holds."""
    component: Any = object.__new__(kind)
    vars(component)[_PLACE] = place
    return component


def untie(component: object, clears_row: bool = False) -> None:
    """Give it its values back, if it is on a unit."""
    if is_tied(component):
        vars(component).update(attributes_of(component))
        place = vars(component).pop(_PLACE)
        if clears_row:
            place.state.components[place.start : place.start + 1 + len(fields_of(type(component)))] = 0


class RowLayout:
    """Where each of some classes lies in a unit's row."""

    def __init__(self, kinds: Iterable[type]) -> None:
        self.columns, self.width = dict[type, int](), 0
        for kind in kinds:
            self.columns[kind], self.width = self.width, self.width + 1 + len(fields_of(kind))

    def row_of(self, components: Iterable[Any]) -> F64:
        row = np.zeros(self.width)
        for each in components:
            self.write(row, type(each), each)
        return row

    def write(self, row: F64, kind: type, component: Any) -> None:
        column, values = self.column_of(kind), _numbers_of(component, kind)
        row[column : column + len(values)] = values

    def column_of(self, kind: type) -> int:
        if kind not in self.columns:
            require_table(kind)
            raise DefiladeError(
                f"the component {kind.__name__} is not known here; add it to using=[...] or to a script"
            )
        return self.columns[kind]

    def column_named(self, field: str) -> int:
        """Of a field such as "Armour.value"."""
        columns: Mapping[str, int] = {
            f"{kind.__name__}.{name}": column + offset
            for kind, column in self.columns.items()
            for offset, name in enumerate(fields_of(kind), 1)
        }
        if field not in columns:
            raise DefiladeError(f"{unknown('field', field, columns)}; its component must be in using=[...] or a script")
        return columns[field]


layout_of = functools.lru_cache(maxsize=64)(RowLayout)


def require_table(kind: object) -> None:
    if not (isinstance(kind, type) and is_table(kind)):
        raise DefiladeError(
            f"{getattr(kind, '__name__', kind)!r} is not a component of numbers: that is a @dl.component whose fields "
            "are all int, float or bool, with no slots, default_factory or __post_init__"
        )
