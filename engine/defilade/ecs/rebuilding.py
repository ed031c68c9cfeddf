"""Users' objects from the plain data of a replay, by their classes' annotations: the inverse of `plain.py`."""

import contextlib
import copy
import dataclasses
import functools
import random
import typing
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np

from defilade.mistakes import convert

Makers = Mapping[type, Callable[[Any], object]]


@functools.cache
def _hints_of(kind: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(kind)
    except NameError:  # an annotation names what only a function had
        return dict(vars(kind).get("__annotations__", {}))


def _generator_from(data: Any) -> random.Random:
    generator, (words, spare) = random.Random(), data
    generator.setstate((generator.VERSION, tuple(np.frombuffer(words, "<u4").tolist()), spare))
    return generator


_MAKERS: Makers = {np.ndarray: np.array, random.Random: _generator_from}


def _value(hint: Any, data: Any, makers: Makers) -> Any:
    def make(kind: Any, inner: Any) -> object:
        kind = typing.get_origin(kind) or kind
        if kind in makers:
            return makers[kind](inner)
        return rebuilt(kind, inner, makers) if isinstance(inner, dict) else kind(inner)

    try:
        return msgspec.convert(data, hint, dec_hook=make)
    except (msgspec.ValidationError, TypeError):  # annotations are not enforced, so a field may hold something else
        return data


def rebuilt(kind: type, fields: Mapping[str, Any], makers: Makers) -> Any:
    """An instance with these fields, and defaults for the rest. Its `__init__` has run once, and is not run again."""
    made: Any = object.__new__(kind)
    hints, makers = _hints_of(kind), {**_MAKERS, **makers}
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if field.name not in fields and field.default_factory is not dataclasses.MISSING:
            object.__setattr__(made, field.name, field.default_factory())
        elif field.name not in fields and field.default is not dataclasses.MISSING:
            object.__setattr__(made, field.name, field.default)
    for name, data in fields.items():
        if name in hints or (hasattr(made, "__dict__") and not str(name).startswith("__")):
            object.__setattr__(made, str(name), _value(hints.get(name, Any), data, makers))
    return made


def _with_defaults(value: Any) -> Any:
    """msgspec leaves a dataclass's defaults on its class, where hashing and recording would miss them."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        with contextlib.suppress(AttributeError):  # and a cache, with which a notebook's class cannot be pickled
            del type(value).__msgspec_cache__  # type: ignore[attr-defined]
        for field in dataclasses.fields(value):
            if hasattr(value, field.name):
                object.__setattr__(value, field.name, _with_defaults(getattr(value, field.name)))
    elif isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            _with_defaults(inner)
    return value


def component_from(fields: Mapping[str, Any], kind: type) -> Any:
    """A new one, from a scenario's table of `fields`."""
    return _with_defaults(convert(copy.deepcopy(fields), kind))
