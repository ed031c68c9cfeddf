"""Users' Python objects as plain data, which is the same in every process, for the state hash and for replays."""

import collections
import datetime
import decimal
import enum
import fractions
import functools
import pathlib
import random
import uuid
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any

import msgspec
import numpy as np

from defilade.errors import DefiladeError

_DEEPEST = 64
_AS_TEXT = (
    decimal.Decimal, fractions.Fraction, complex, range, pathlib.PurePath, uuid.UUID,
    datetime.date, datetime.time, datetime.timedelta,
)  # fmt: skip
_HEAP_TYPE = 1 << 9  # the flag of a class that is written in Python


class _NotDataError(Exception):
    """Its arguments are the problem, and the path to it."""


@functools.cache
def _slots_of(cls: type) -> tuple[str, ...]:
    names = (getattr(each, "__slots__", ()) for each in cls.__mro__)
    return tuple(name for each in names for name in ((each,) if isinstance(each, str) else each) if name[:2] != "__")


def _hashable(data: Any) -> Any:
    if isinstance(data, dict):
        data = list(data.items())
    return tuple(map(_hashable, data)) if isinstance(data, list | tuple) else data


class _Walk:
    def __init__(self, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._open: dict[int, int] = {}  # the objects being walked, and their depths
        self._done: dict[int, tuple[object, int]] = {}

    def data(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (float, bool, bytes) or (kind is int and -(2**63) <= value < 2**63):
            return value
        if kind is str:
            return value if value.isascii() else value.encode(errors="backslashreplace").decode()
        if isinstance(value, enum.Enum):
            return self.data(value.value)
        if isinstance(value, int):
            return hex(value)
        if hasattr(kind, "as_data"):
            return value.as_data()
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist() if value.dtype.kind in "bif" else self.data(value.tolist())
        if isinstance(value, (*_AS_TEXT, str)):
            return str(value)
        if id(value) in self._open:
            return f"<{len(self._open) - self._open[id(value)]} levels up>"
        if id(value) in self._done and not isinstance(value, tuple | frozenset) and not self._is_strict:
            return f"<object {self._done[id(value)][1]}>"
        if len(self._open) == _DEEPEST:
            return self._refuse(f"data nested over {_DEEPEST} deep")
        self._open[id(value)] = len(self._open)
        try:
            return self._contents(value)
        finally:
            del self._open[id(value)]
            if not isinstance(value, tuple | frozenset):
                self._done[id(value)] = value, len(self._done)

    def _contents(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {_hashable(self.data(key)): self.data(inner) for key, inner in value.items()}
        if isinstance(value, set | frozenset):
            return sorted((_Walk(self._is_strict).data(each) for each in value), key=repr)
        if isinstance(value, list | tuple | collections.deque | bytearray):
            return [self.data(each) for each in value]
        if isinstance(value, random.Random):
            return self.data(value.getstate())
        if isinstance(value, np.random.Generator):
            return self.data(value.bit_generator.state)
        if isinstance(value, type):
            return value.__qualname__
        if isinstance(value, FunctionType | MethodType):
            return self._refuse("a function", value.__qualname__)
        if isinstance(value, ModuleType) or not type(value).__flags__ & _HEAP_TYPE:
            return self._refuse(f"a {type(value).__name__}")
        names = getattr(value, "__struct_fields__", None) or _slots_of(type(value))
        fields = {name: getattr(value, name, None) for name in names} | getattr(value, "__dict__", {})
        if not fields and not hasattr(value, "__dict__") and not hasattr(value, "__slots__"):
            return self._refuse(f"a {type(value).__name__}")
        return {name: self._field(name, inner) for name, inner in fields.items()}

    def _field(self, name: str, value: Any) -> Any:
        try:
            return self.data(value)
        except _NotDataError as error:
            raise _NotDataError(error.args[0], f".{name}{error.args[1]}") from None

    def _refuse(self, what: str, label: str = "") -> str:
        if self._is_strict:
            raise _NotDataError(what, "")
        return label or what


def outline(value: object) -> bytes:
    """Bytes that differ when the data in `value` does. What is not data, such as a function, counts by its name."""
    return msgspec.msgpack.encode(_Walk(is_strict=False).data(value))


def component_data(component: object, owner: str) -> dict[str, Any]:
    """A component's fields. One that is not data is refused by name."""
    try:
        data = _Walk(is_strict=True).data(component)
    except _NotDataError as error:
        raise DefiladeError(
            f"component {type(component).__name__}{error.args[1]}, of {owner}, holds {error.args[0]}. A component "
            "is hashed, copied and recorded, so it may hold numbers, text, containers, arrays, units and objects "
            "made of those"
        ) from None
    return data if isinstance(data, dict) else {"value": data}


_SORTED = msgspec.msgpack.Encoder(order="deterministic")


def pack_components(components: dict[str, list[tuple[int, Any]]], owner_of: Callable[[int], str]) -> bytes:
    """Each class's entities and components, as MessagePack."""
    packed = {}
    for name, owners in components.items():
        try:
            packed[name] = msgspec.Raw(_SORTED.encode(owners))  # twenty times faster, where it knows every type
        except (TypeError, ValueError, OverflowError, RecursionError):
            data = [(entity, component_data(each, owner_of(entity))) for entity, each in owners]
            packed[name] = msgspec.Raw(msgspec.msgpack.encode(data))
    return msgspec.msgpack.encode(packed)
