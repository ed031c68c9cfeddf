"""Users' Python objects as plain data, which is the same in every process, for the state hash and for replays."""

import collections
import dataclasses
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

from defilade.ecs.component_tables import attributes_of
from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain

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


@functools.cache
def _is_tool(cls: type) -> bool:
    """One of the engine's own objects, such as a Pathfinder. What it holds is caches and addresses."""
    is_record = dataclasses.is_dataclass(cls) or issubclass(cls, msgspec.Struct)
    return not is_record and any(each.__module__.startswith("defilade.") for each in cls.__mro__)


@functools.cache
def _can_change(cls: type) -> bool:
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    return not (is_frozen or issubclass(cls, tuple | frozenset | FunctionType) or getattr(cls, "is_immutable", False))


def _hashable(data: Any) -> Any:
    if isinstance(data, dict):
        data = list(data.items())
    return tuple(map(_hashable, data)) if isinstance(data, list | tuple) else data


@functools.lru_cache(maxsize=1024)
def _is_leaf(kind: type) -> bool:
    return hasattr(kind, "as_data") or issubclass(kind, (enum.Enum, int, str, np.ndarray, np.generic, *_AS_TEXT))


@functools.lru_cache(maxsize=1024)
def _is_record(kind: type) -> bool:
    """A plain dataclass, as most components are."""
    return dataclasses.is_dataclass(kind) and kind.__bases__ == (object,) and not _is_tool(kind)


class _Walk:
    """One that `is_strict` refuses what is not data. One that `is_exact` also tells apart what only looks alike."""

    def __init__(self, is_strict: bool, is_exact: bool) -> None:
        self._is_strict, self._is_exact = is_strict, is_exact
        self._open: dict[int, int] = {}  # the objects being walked, and their depths
        self._done: dict[int, tuple[object, int]] = {}

    def data(self, value: Any) -> Any:
        kind: type = type(value)
        if value is None or kind in (float, bool, bytes) or (kind is int and -(2**63) <= value < 2**63):
            return value
        if kind is str:
            return value if value.isascii() else value.encode(errors="backslashreplace").decode()
        if _is_leaf(kind):
            return self._leaf(value)
        if id(value) in self._open:
            return f"<{len(self._open) - self._open[id(value)]} levels up>"
        if id(value) in self._done:
            return f"<object {self._done[id(value)][1]}>"
        if len(self._open) == _DEEPEST:
            return self._refuse(f"data nested over {_DEEPEST} deep")
        self._open[id(value)] = len(self._open)
        try:
            return self._contents(value)
        finally:
            del self._open[id(value)]
            if not self._is_strict and _can_change(kind):
                self._done[id(value)] = value, len(self._done)

    def _leaf(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return self.data(value.value)
        if isinstance(value, int):
            return hex(value)
        if hasattr(type(value), "as_data"):
            return self.data(value.as_data())
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and not self._is_strict:
            return [value.shape, value.dtype.str, value.tobytes()]  # a script may keep a large one
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist() if value.dtype.kind in "bif" else self.data(value.tolist())
        return str(value)

    def _contents(self, value: Any) -> Any:
        kind: type = type(value)
        if kind is tuple or kind is list:
            return [self.data(each) for each in value]
        if _is_record(kind):
            return self._fields(value)
        if isinstance(value, dict) and self._is_exact:
            return {"items": [(self.data(key), self.data(inner)) for key, inner in value.items()]}
        if isinstance(value, dict):
            return {_hashable(self.data(key)): self.data(inner) for key, inner in value.items()}
        if isinstance(value, set | frozenset):
            return sorted((_Walk(self._is_strict, self._is_exact).data(each) for each in value), key=repr)
        if isinstance(value, list | tuple | collections.deque | bytearray):
            return [self.data(each) for each in value]
        if isinstance(value, random.Random):
            _, words, spare = value.getstate()
            return [np.array(words, "<u4").tobytes(), spare]
        if isinstance(value, np.random.Generator):
            return self.data(value.bit_generator.state)
        if isinstance(value, type):
            return value.__qualname__
        if isinstance(value, FunctionType | MethodType) or hasattr(kind, "cache_info"):
            return self._refuse("a function", value.__qualname__)
        if isinstance(value, Terrain):
            return value.tiles.tobytes()
        if _is_tool(kind) and not _can_change(kind):
            return f"{kind.__name__} {getattr(value, 'name', '')}"
        if isinstance(value, ModuleType) or not kind.__flags__ & _HEAP_TYPE or _is_tool(kind):
            return self._refuse(f"a {kind.__name__}")
        return self._fields(value)

    def _fields(self, value: Any) -> Any:
        kind: type = type(value)
        names = getattr(value, "__struct_fields__", None) or _slots_of(kind)
        fields = {name: getattr(value, name, None) for name in names} | (
            attributes_of(value) if hasattr(value, "__dict__") else {}
        )
        if not fields and not hasattr(value, "__dict__") and not hasattr(value, "__slots__"):
            return self._refuse(f"a {kind.__name__}")
        data = {name: self._field(name, inner) for name, inner in fields.items()}
        return {kind.__name__: data} if self._is_exact else data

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
    return msgspec.msgpack.encode(_Walk(is_strict=False, is_exact=True).data(value))


def component_data(component: object, owner: str, is_exact: bool = False) -> dict[str, Any]:
    """A component's fields. One that is not data is refused by name. If `is_exact`, with the names of classes."""
    try:
        data = _Walk(True, is_exact).data(component)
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
