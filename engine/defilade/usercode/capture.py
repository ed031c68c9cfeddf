"""A user's function with all that it refers to, as that now is: its helpers, constants and components.

The digest covers exactly what is captured, so code that is cached under it is never stale.
"""

import builtins
import dis
import enum
import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from defilade.ecs.component_tables import RowLayout
from defilade.errors import DefiladeError, ScriptError
from defilade.usercode.component_views import HEALTH, Shape, stand_in

_LARGEST_ARRAY = 10**6  # bytes, above which numba would refer to it by its address
_LIBRARIES = ("builtins", "math", "operator", "_operator", "numpy", "numba")
_UNREPEATABLE = ("random", "_random", "numpy.random", "time")
Wrap = Callable[[FunctionType], Any]


def is_debugging() -> bool:
    return os.environ.get("DEFILADE_DEBUG", "0") not in ("", "0")


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@functools.lru_cache(maxsize=1024)
def _references(code: CodeType, first_line: int) -> list[tuple[int, list[str]]]:
    """Each global or captured name, with the attributes that follow it and its line."""
    found: list[tuple[int, list[str]]] = []
    for inner in _codes_in(code):
        is_following = False
        for step in dis.get_instructions(inner):
            if step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_DEREF" and step.argval in code.co_freevars):
                found.append(((step.positions and step.positions.lineno) or first_line, [step.argval]))
                is_following = True
            elif is_following and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                found[-1][1].append(step.argval)
            else:
                is_following &= step.opname == "EXTENDED_ARG"
    return found


def _outline(code: CodeType) -> object:
    constants = [_outline(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount
    return code.co_code, code.co_exceptiontable, constants, names


class _Attributes(dict[str, Any]):
    """Those that are used of a module, a class or an object."""


class _Function:
    def __init__(self, original: FunctionType) -> None:
        self.original, self.names, self.defaults = original, _Attributes(), list[Any]()


class Capture:
    """`problem` says why it cannot be compiled, if that is already plain. `words` are all the names in its code."""

    def __init__(self, function: FunctionType, layout: RowLayout) -> None:
        self._layout, self._hasher, self._open = layout, hashlib.sha256(), list[FunctionType]()
        self._functions: dict[FunctionType, _Function] = {}
        self.problem, self.words, self._where = "", set[object](), ""
        self._root = self._function(function)
        self.digest = self._hasher.digest()

    def rebuilt(self, wrap: Wrap) -> Any:
        """A copy that refers only to what was captured. It and each of its helpers are put through `wrap`."""
        made: dict[_Function, Any] = {}

        def build(value: Any) -> Any:
            if isinstance(value, _Attributes):
                module = ModuleType("constants")
                vars(module).update({name: build(each) for name, each in value.items()})
                return module
            if isinstance(value, _Function) and value not in made:
                old, code = value.original, value.original.__code__
                space = {"__name__": "defilade.usercode", "__defilade_script__": True, "__builtins__": builtins}
                cells = {name: CellType() for name in code.co_freevars}
                new = FunctionType(code, space, old.__name__, tuple(map(build, value.defaults)), tuple(cells.values()))
                new.__kwdefaults__, made[value] = old.__kwdefaults__, wrap(new)
                for name, each in value.names.items():
                    space[name] = cells.get(name, CellType()).cell_contents = build(each)
            return made[value] if isinstance(value, _Function) else value

        return build(self._root)

    def _note(self, *facts: object) -> None:
        self._hasher.update(repr(facts).encode())

    def _refuse(self, problem: str) -> None:
        self.problem = self.problem or f"{self._where}: {problem}"

    def _function(self, function: FunctionType) -> _Function:
        if function in self._open:
            self._refuse(f"{function.__name__} calls itself; write it as a loop")
        if function in self._functions:
            self._note(list(self._functions).index(function))
            return self._functions[function]
        code, captured = function.__code__, self._functions.setdefault(function, _Function(function))
        self._note(_outline(code), function.__kwdefaults__)
        self.words.update(word for inner in _codes_in(code) for word in (*inner.co_names, *inner.co_consts))
        self._open.append(function)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for line, (name, *attributes) in _references(code, code.co_firstlineno):
            self._where = f"{code.co_filename} line {line}, in {code.co_name}"
            if name in cells and cells[name] != CellType():
                self._follow(captured.names, name, cells[name].cell_contents, attributes)
            elif name in function.__globals__:
                self._follow(captured.names, name, function.__globals__[name], attributes)
            elif not hasattr(builtins, name):
                self._refuse(f"{name} is not defined")
            elif name in ("print", "breakpoint"):
                self._refuse(f"{name} needs plain Python: set DEFILADE_DEBUG=1")
        captured.defaults = [self._value("a default", each) for each in function.__defaults__ or ()]
        self._open.pop()
        return captured

    def _follow(self, holder: _Attributes, name: str, value: Any, attributes: list[str]) -> None:
        is_whole = isinstance(value, np.ndarray | np.generic | tuple | list | dict | int | float | str)
        if attributes and not is_whole and hasattr(value, attributes[0]):
            if getattr(value, "__name__", "") in _UNREPEATABLE:
                self._refuse(f"{name} would not repeat from the seed; use unit.random or hit.random")
            if isinstance(inner := holder.setdefault(name, _Attributes()), _Attributes):
                self._follow(inner, attributes[0], getattr(value, attributes[0]), attributes[1:])
            else:
                self._refuse(f"{name}.{attributes[0]} cannot be read here; give it a name of its own")
        else:
            if isinstance(holder.get(name), _Attributes):
                self._refuse(f"an attribute of {name} cannot be read here; give that a name of its own")
            holder[name] = self._value(name, value)

    def _value(self, name: str, value: Any) -> Any:
        value = getattr(value, "py_func", value)  # of numba's own
        home = getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
        # A function that `exec` made with no `__name__` claims to be a builtin.
        is_librarys = home.partition(".")[0] in _LIBRARIES and (home, type(value)) != ("builtins", FunctionType)
        if isinstance(value, type) and home.startswith("defilade.") and value.__name__ == "Health":
            self._note("Health")
            return HEALTH
        if isinstance(value, type) and getattr(value, "defilade_component", False):
            try:
                column = self._layout.column_of(value)
            except DefiladeError as error:
                raise ScriptError(f"{self._where}: {error}") from None
            self._note(shape := Shape.of(value, column))
            return stand_in(shape)
        if callable(value) and home.startswith(_UNREPEATABLE):
            self._refuse(f"{name} would not repeat from the seed; use unit.random or hit.random")
        elif callable(value) and is_librarys and hasattr(value, "__name__"):
            self._note(home, value.__name__)
        elif isinstance(value, FunctionType):
            where, value = self._where, self._function(value)
            self._where = where
        else:
            return self._constant(name, value)
        return value

    def _constant(self, name: str, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return self._constant(name, value.value)
        if isinstance(value, list) and is_debugging():  # it may be a log
            return value
        if isinstance(value, tuple | list):
            self._note(len(value), getattr(value, "_fields", None))
            items = [self._constant(name, each) for each in value]
            return value._make(items) if hasattr(value, "_make") else tuple(items)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            if value.nbytes > _LARGEST_ARRAY:
                self._refuse(f"{name} has over {_LARGEST_ARRAY:,} bytes; make it a layer")
                return value
            value = np.array(value, order="C")
            value.flags.writeable = False
            self._note(value.dtype.str, value.shape, hashlib.sha256(value.data if value.size else b"").digest())
        elif value is None or isinstance(value, int | float | np.number | np.bool_):
            self._note(type(value).__name__, value)
        else:
            self._refuse(
                f"{name} is a {type(value).__name__}; a constant must be numbers, alone or in a tuple or an array"
            )
        return value
