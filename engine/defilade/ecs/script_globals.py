"""Each battle's own globals of a scenario's script files.

The files are run once, so that their functions and classes are the same in every battle. Whatever they hold that can
change is lent to them by the battle whose code is running, as esper is lent its world. That takes in the attributes of
their classes and functions, default arguments, and what their closures capture.
"""

import dataclasses
import enum
import functools
import io
import pathlib
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from defilade.ecs.frozen import SCRIPT_MODULE, freeze
from defilade.ecs.plain import outline
from defilade.errors import DefiladeError

LOCK = threading.RLock()  # for these and for esper's world, as a process has only one of each
Answer = TypeVar("Answer")
Place = tuple[int, str]  # a holder's number, and its attribute
Values = dict[Place, Any]
_DEFAULTS = ("__defaults__", "__kwdefaults__")
_CONSTANTS = (
    type(None), int, float, complex, str, bytes, range, type, enum.Enum, np.generic, pathlib.PurePath, re.Pattern,
    ModuleType, FunctionType, type(threading.Lock()), type(LOCK),
)  # fmt: skip


class _Deleted:
    """In place of a value."""


def _is_constant(value: Any) -> bool:
    if isinstance(value, _CONSTANTS) or getattr(type(value), "is_immutable", False):
        return True
    if isinstance(value, tuple | frozenset):
        return all(map(_is_constant, value))
    if isinstance(value, np.ndarray):
        return not value.flags.writeable
    if isinstance(value, io.IOBase):  # a log, which all battles write to
        return value.closed or not value.readable()
    is_frozen = dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen  # type: ignore[union-attr]
    return is_frozen and all(_is_constant(getattr(value, field.name, None)) for field in dataclasses.fields(value))


@functools.lru_cache(maxsize=4096)
def _is_machinery(name: str) -> bool:
    """Python and the engine keep notes of their own on modules and classes."""
    return name.startswith(("__", "defilade_", "_abc_")) and name not in _DEFAULTS


def _attributes(holder: Any) -> Mapping[str, Any]:
    if type(holder) is CellType:
        return {} if holder == CellType() else {"cell_contents": holder.cell_contents}
    if type(holder) is FunctionType:
        return vars(holder) | {"__defaults__": holder.__defaults__, "__kwdefaults__": holder.__kwdefaults__}
    attributes: Mapping[str, Any] = vars(holder)
    return attributes


def _holders_in(modules: Mapping[str, ModuleType]) -> dict[int, tuple[str, Any]]:
    """By id, each with what to call it: the modules, and the classes, functions and closures that they define."""
    files, found = {module.__file__ for module in modules.values()}, dict[int, tuple[str, Any]]()
    waiting: list[tuple[str, Any]] = list(modules.items())
    for label, holder in waiting:
        if id(holder) in found:
            continue
        found[id(holder)] = label, holder
        if type(holder) is FunctionType and holder.__code__.co_filename in files:
            cells = zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True)
            waiting += [(f"{label}.{name}", cell) for name, cell in cells]
        for name, value in _attributes(holder).items():
            while not isinstance(value, type | FunctionType) and "__wrapped__" in dir(value):
                value = value.__wrapped__  # a static method, a cached function
            is_class = isinstance(value, type) and not issubclass(value, enum.Enum)
            is_function = type(value) is FunctionType and (value.__code__.co_filename in files or vars(value))
            if (is_class or is_function) and value.__module__ == SCRIPT_MODULE:
                waiting.append((label if name.startswith("__") else f"{label}.{name}", value))
    return found


class ScriptFiles:
    """A scenario's `modules`, just run. They own all that they hold but what is in the modules `imported`.

    `run_again` gives a new one, for the values that cannot be copied.
    """

    def __init__(
        self, modules: Mapping[str, ModuleType], imported: Iterable[ModuleType], run_again: Callable[[], "ScriptFiles"]
    ) -> None:
        self._labels, self.holders = (list(each) for each in zip(*_holders_in(modules).values(), strict=True))
        others = {id(value) for module in imported for value in vars(module).values()}
        self._constants = [
            {
                name: value
                for name, value in _attributes(holder).items()
                if _is_machinery(name)
                or _is_constant(value)
                or id(value) in others
                or (isinstance(holder, type) and hasattr(value, "__get__"))
            }
            for holder in self.holders
        ]
        for holder in self.holders:
            if type(holder) is FunctionType:
                vars(holder)["defilade_is_shared"] = True  # what it captures is lent to it
        self._run_again, loaded = run_again, self.read()
        self._uncopyable = list(uncopyable(loaded))
        self._loaded = freeze({at: value for at, value in loaded.items() if at not in self._uncopyable}, _no_part)
        self.running: BattleGlobals | None = None
        self._lender: Callable[[], BattleGlobals | None] = lambda: None

    def label(self, place: Place) -> str:
        holder, name = self._labels[place[0]], place[1]
        return holder if name == "cell_contents" else f"{holder}.{name}"

    def read(self) -> Values:
        """All that they now hold but their constants."""
        found: Values = {}
        for number, (holder, constants) in enumerate(zip(self.holders, self._constants, strict=True)):
            attributes = _attributes(holder)
            for name, value in attributes.items():
                if constants.get(name, _Deleted) is not value and not _is_machinery(name):
                    found[number, name] = value
            if not attributes.keys() >= constants.keys():
                found |= {(number, name): _Deleted for name in constants.keys() - attributes.keys()}
        return found

    def as_loaded(self) -> Values:
        values: Values = self._loaded.thaw(_no_part)
        if self._uncopyable:
            values |= {at: value for at, value in self._run_again().read().items() if at in self._uncopyable}
        return values

    @functools.cached_property
    def outlines_as_loaded(self) -> dict[Place, bytes]:
        return {place: outline(value) for place, value in self.as_loaded().items()}

    def holds(self, lender: "BattleGlobals") -> bool:
        return self._lender() is lender

    def borrow(self, lender: "BattleGlobals", values: Values) -> None:
        """Give back what the last battle lent, and take up another's."""
        held, last = self.read(), self._lender()
        if last is not None:
            last.kept = held
        wanted = {(number, name): self._constants[number].get(name, _Deleted) for number, name in held} | values
        for (number, name), value in wanted.items():
            if value is not _Deleted:
                setattr(self.holders[number], name, value)
            elif name in _attributes(self.holders[number]):
                delattr(self.holders[number], name)
        self._lender = weakref.ref(lender)

    def disown(self) -> None:
        self._lender = lambda: None


def _no_part(value: object) -> None:
    """Before a battle, nothing is a part of one."""


def uncopyable(values: Values, freezer: Callable[[object], object] | None = None) -> Iterator[Place]:
    for place, value in values.items():
        try:
            freezer(value) if freezer else freeze(value, _no_part)
        except DefiladeError:
            yield place


class BattleGlobals:
    """One battle's. Any code that may be a script's must run inside `call`, or between `enter` and `leave`."""

    __slots__ = ("__weakref__", "files", "kept")

    def __init__(self, files: ScriptFiles | None) -> None:
        self.files = files
        self.kept: Values | None = None  # None while they are as loaded; out of date while they are lent

    def call(self, function: Callable[..., Answer], *args: Any) -> Answer:
        if self.files is None:
            return function(*args)
        with LOCK:
            earlier = self.files.running
            try:
                self.enter()
                return function(*args)
            finally:
                self.leave(earlier)

    @property
    def running(self) -> "BattleGlobals | None":
        """The battle whose code is running in the same files, to give to `leave`. Hold the LOCK."""
        return None if self.files is None else self.files.running

    def enter(self) -> None:
        if (files := self.files) is not None:
            if not files.holds(self):
                self.kept = files.as_loaded() if self.kept is None else self.kept
                files.borrow(self, self.kept)
            files.running = self

    def leave(self, earlier: "BattleGlobals | None") -> None:
        """They stay lent until another battle needs the files, as the same one is likely to be next."""
        if earlier is not None:
            earlier.enter()
        elif self.files is not None:
            self.files.running = None

    def values(self) -> Values:
        """Empty if no script has run."""
        if self.files is None or self.kept is None:
            return {}
        with LOCK:
            return self.files.read() if self.files.holds(self) else self.kept

    def replace(self, values: Values | None) -> None:
        """None makes them as they were when the files had just been run."""
        if self.files is not None:
            with LOCK:
                self.kept = values
                if self.files.holds(self):
                    self.files.disown()
                if self.files.running is self:
                    self.enter()

    def changed(self) -> list[tuple[str, bytes]]:
        """For the state hash: the name and the outline of each that is not as it was loaded."""
        if self.files is None:
            return []
        outlines = {place: outline(value) for place, value in self.values().items()}
        loaded = self.files.outlines_as_loaded if outlines else {}
        return sorted((self.files.label(at), each) for at, each in outlines.items() if each != loaded.get(at))

    def require_copyable(self, freezer: Callable[[object], object]) -> None:
        for place in uncopyable(values := self.values(), freezer):
            assert self.files is not None
            raise DefiladeError(
                f"the battle cannot be copied, because the global {self.files.label(place)} of a script cannot: it is "
                f"a {type(values[place]).__name__}. Keep data there that pickle can copy, or move it to a module that "
                "the script imports, which all battles share"
            )
