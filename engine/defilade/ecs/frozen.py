"""Copying users' Python objects from one battle to another, closures included.

Pickle does the walking, in memory only. Code is shared between the copies, and a reference to the battle itself,
however deeply buried, becomes a reference to the battle that the value is thawed into.
"""

import functools
import io
import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from defilade.errors import DefiladeError

SCRIPT_MODULE = "defilade_script"  # the `__name__` of every script file
NameOf = Callable[[object], Hashable | None]  # of a part of the battle; None for anything else
PartNamed = Callable[[Any], object]


@dataclass(frozen=True)
class _Code:
    """All of a function but its closure and defaults, which would keep the battle that it came from alive."""

    code: CodeType
    names: dict[str, Any] = field(compare=False)


def _shared(index: int) -> Any:
    """Stands for the look-up that thawing supplies."""


def _part(name: Hashable) -> Any:
    """Stands for the look-up that thawing supplies."""


def _function_like(index: int, closure: tuple[CellType, ...] | None) -> Any:
    """Stands for the maker that thawing supplies."""


def _empty_cell() -> CellType:
    return CellType()


def _set_attributes(target: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def _empty_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


_CACHED_FUNCTION = type(functools.cache(_empty_cell))
_OWN = (_empty_cache, _shared, _part, _function_like, _empty_cell, _set_attributes)


class _Freezer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, name_of: NameOf) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.name_of, self.shared = name_of, list[Any]()

    def _share(self, value: object) -> int:
        self.shared.append(value)
        return len(self.shared) - 1

    def reducer_override(self, value: Any) -> Any:
        if type(value) is FunctionType:
            if value in _OWN:
                return NotImplemented
            holds_nothing = not (value.__closure__ or value.__defaults__ or value.__kwdefaults__)
            if "<" not in value.__qualname__ or holds_nothing or hasattr(value, "defilade_is_shared"):
                return _shared, (self._share(value),)
            names = ("__defaults__", "__kwdefaults__", "__dict__", "__name__", "__qualname__")
            attributes = {name: getattr(value, name) for name in names}
            code = self._share(_Code(value.__code__, value.__globals__))
            return _function_like, (code, value.__closure__), attributes, None, None, _set_attributes
        if type(value) is _CACHED_FUNCTION and value.__module__ == SCRIPT_MODULE:
            return _empty_cache, (value.__wrapped__, value.cache_parameters())
        if type(value) is CellType:
            contents = {} if value == CellType() else {"cell_contents": value.cell_contents}
            return _empty_cell, (), contents, None, None, _set_attributes
        if isinstance(value, type | ModuleType) or getattr(type(value), "is_immutable", False):
            return _shared, (self._share(value),)
        name = self.name_of(value)
        return NotImplemented if name is None else (_part, (name,))


class _Thawer(pickle.Unpickler):
    def __init__(self, frozen: "Frozen", part_named: PartNamed) -> None:
        super().__init__(io.BytesIO(frozen.data))
        shared = frozen.shared
        self._supplied: dict[str, Any] = {
            "_shared": shared.__getitem__,
            "_part": part_named,
            "_function_like": lambda index, closure: FunctionType(
                shared[index].code, shared[index].names, closure=closure
            ),
        }

    def find_class(self, module: str, name: str) -> Any:
        is_supplied = module == __name__ and name in self._supplied
        return self._supplied[name] if is_supplied else super().find_class(module, name)


class Frozen(NamedTuple):
    data: bytes
    shared: tuple[Any, ...]

    def is_like(self, other: "Frozen") -> bool:
        """True only if they hold the same."""
        return self.data == other.data and self.shared == other.shared

    def thaw(self, part_named: PartNamed) -> Any:
        return _Thawer(self, part_named).load()


def _walk(value: object, stream: io.BytesIO, name_of: NameOf) -> _Freezer:
    freezer = _Freezer(stream, name_of)
    try:
        freezer.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise DefiladeError(f"it holds something that cannot be copied: {error}") from None
    return freezer


def ids_in(value: object, name_of: NameOf) -> set[int]:
    """Those of the objects that `value` holds, however deeply."""
    return set(_walk(value, io.BytesIO(), name_of).memo.copy())


def freeze(value: object, name_of: NameOf) -> Frozen:
    freezer = _walk(value, stream := io.BytesIO(), name_of)
    return Frozen(stream.getvalue(), tuple(freezer.shared))
