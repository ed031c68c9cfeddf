"""From a user's function to an address that kernels call, and from its failure to a ScriptError."""

import dis
import hashlib
import inspect
import math
import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn

from defilade.compiled import inline
from defilade.compiled.cache import sources_digest
from defilade.compiled.guarded import MET_NONE, RETURNED, Guarded, callable_from_kernels, try_call
from defilade.compiled.linking import Linked
from defilade.compiled.views import View, view_at
from defilade.ecs.component_tables import RowLayout
from defilade.ecs.frozen import SCRIPT_MODULE
from defilade.ecs.state import State
from defilade.errors import ScriptError, blame
from defilade.usercode.capture import Capture, is_debugging

# Runs the function on the view of this index. It gives the last argument if the function does not apply.
Attempt = Callable[[State, int, float], float]
_VERSIONS_KEPT = 16
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_CODES: dict[int, "Code"] = {}  # by key
_pending = threading.local()


class _Pending(Exception):
    """A kernel can raise only a class. Making this one gives the error that Python has just met."""

    def __new__(cls, *made: Any) -> Any:
        return _pending.error


def _run_in_python(address: int, key: int, index: int, otherwise: float) -> float:
    """NaN, if an error is pending."""
    try:
        return _CODES[key].run_in_python(address, index, otherwise)
    except BaseException as error:
        _pending.error = error
        return math.nan


_ask_python = callable_from_kernels(_run_in_python)


def _short(function: FunctionType, error: Exception) -> str:
    """Where numba gave up, and one line of why."""
    code, text, place = function.__code__, _COLOURS.sub("", str(error)), getattr(error, "loc", None)
    lines = re.findall(rf'{re.escape(Path(code.co_filename).name)}(?:", line | \()(\d+)', text)
    line = place.line if place and place.filename == code.co_filename else lines[0] if lines else code.co_firstlineno
    if found := re.search(r"(\w+) cannot be set here", text):
        stores = (each for each in dis.get_instructions(code) if (each.opname, each.argval) == ("STORE_ATTR", found[1]))
        line, reason = next((each.positions.lineno for each in stores if each.positions), line), found[0]
    elif found := re.search(r"Unknown attribute '(\w+)' of type (?:OptionalType\()?(?:Changing|Settable)?(\w+)", text):
        reason = (
            "Health is a system's or a term's own unit's"
            if found[1] == "_own_slot"
            else f"{found[2].removesuffix('View')} has no {found[1]}"
        )
    elif "NRT required" in text or re.search(r">>> (zeros|ones|empty|full|array|arange|linspace)(_like)?\(", text):
        reason = "it cannot make lists, dicts, text or arrays"
    elif found := re.search(
        r"No implementation of function .*?(\w+)(?: at \w+)?['>)]+ found.*\s+>>> \w+(\(.*\))", text
    ):
        reason = f"{found[1]} cannot take {found[2]}"
    else:
        reason = next((each for each in text.splitlines() if each.strip() and not each.startswith("Failed in")), "")
    return f"{code.co_filename} line {line}, in {code.co_name}: {reason.strip()[:200]}"


def _with_arguments(function: Any, kinds: Sequence[type], gives_number: bool, wrap: Callable[[Any], Any]) -> Any:
    """A function of a view alone, that gives a float."""

    def and_one(earlier: Any, place: int, kind: Any) -> Any:
        return wrap(lambda view: earlier(view) + (kind(view._argument(place)),))  # noqa: RUF005

    arguments = wrap(lambda view: (view,))
    for place, kind in enumerate(kinds):
        arguments = and_one(arguments, place, kind)

    def for_effect(view: View) -> float:
        function(view)
        return 0.0

    return wrap((lambda view: 1.0 * function(*arguments(view))) if gives_number else for_effect)


class Code:
    """One version of a user's function. `caller` makes the helper that kernels call, and its arguments' hints."""

    def __init__(
        self,
        role: str,
        function: FunctionType,
        capture: Capture,
        view: type[View],
        kinds: Sequence[type],
        caller: Callable[[Attempt], tuple[Any, Sequence[Any]]],
    ) -> None:
        self.name, self.words = f"{role} {function.__name__}", capture.words
        self._function, self._capture, self._view, self._kinds = function, capture, view, kinds
        self._gives_number, self._is_plain, self._failure = role != "system", is_debugging(), ""
        self._plain = _with_arguments(capture.rebuilt(lambda each: each), kinds, self._gives_number, lambda each: each)
        self._caller = caller

    def link(self, digest: bytes, key: int) -> None:
        if self._capture.problem and not self._is_plain:
            self._refuse(self._capture.problem)
        label = re.sub(r"[^\w]", "_", self.name, flags=re.ASCII)[:64]
        self._linked = Linked(f"user.{label}", digest, lambda: [self._caller(self._attempt(key))], _VERSIONS_KEPT)
        try:
            (self.address,) = self._linked.addresses
        except Exception:
            if not self._failure:
                raise
            self._refuse(self._failure)

    def _refuse(self, problem: str) -> NoReturn:
        raise ScriptError(f"{self.name} cannot be compiled: {problem}") from None

    def _note_failure(self, function: FunctionType, error: Exception) -> None:
        """The innermost function fails first."""
        code = self._function.__code__
        no_number = f"{code.co_filename} line {code.co_firstlineno}, in {code.co_name}: it must return a number"
        self._failure = self._failure or (no_number if function.__module__ == __name__ else _short(function, error))

    def _attempt(self, key: int) -> Attempt:
        @inline
        def in_python(state: State, index: int, otherwise: float) -> float:
            value = _ask_python(state, key, index, otherwise)
            if math.isnan(value):
                raise _Pending
            return value

        if self._is_plain:
            return in_python

        def guarded(function: Any) -> Any:
            return Guarded(function, self._note_failure)

        run, view = (
            _with_arguments(self._capture.rebuilt(guarded), self._kinds, self._gives_number, guarded),
            self._view,
        )

        @inline
        def attempt(state: State, index: int, otherwise: float) -> float:
            ending, value = try_call(run, view(state, index))
            if ending == RETURNED and not math.isnan(value):
                return value
            return otherwise if ending == MET_NONE else in_python(state, index, otherwise)

        return attempt

    def run_in_python(self, address: int, index: int, otherwise: float) -> float:
        """Unless debugging, the compiled code has just failed, and this is to find the line."""
        view: Any = view_at(self._view.__name__, address, index)
        problem = "it raised an error, though not when it was run again to find the line"
        try:
            value: float = self._plain(view)
        except Exception as error:
            if not (isinstance(error, AttributeError) and str(error).startswith("'NoneType' object")):
                raise blame(f"{self.name}, tick {view.tick}", error) from error
            value = otherwise
        if self._is_plain and not math.isnan(value):
            return value
        code, problem = self._function.__code__, "it returned NaN" if math.isnan(value) else problem
        raise ScriptError(f"{self.name}, tick {view.tick}, {code.co_filename} line {code.co_firstlineno}: {problem}")


def capture_of(function: FunctionType, layout: RowLayout) -> Capture:
    """A script cannot be edited once it is loaded, and its globals are each battle's own, so it is captured once."""
    if function.__module__ != SCRIPT_MODULE:
        return Capture(function, layout)
    captures: dict[RowLayout, Capture] = vars(function).setdefault("defilade_captures", {})
    if layout not in captures:
        captures[layout] = Capture(function, layout)
    return captures[layout]


def code_of(
    role: str,
    function: FunctionType,
    layout: RowLayout,
    view: type[View],
    caller: Callable[[Attempt], tuple[Any, Sequence[Any]]],
    kinds: Sequence[type] = (),
    setting: object = None,
) -> Code:
    """As the function now is, compiled or from the cache. `setting` is whatever else the `caller` is made from."""
    capture, code = capture_of(function, layout), function.__code__
    facts = role, function.__name__, code.co_filename, code.co_firstlineno, kinds, setting, is_debugging()
    digest = sources_digest(Path(inspect.getfile(caller))) + capture.digest + repr(facts).encode()
    key = int.from_bytes(hashlib.sha256(digest).digest()[:7])
    if key not in _CODES or is_debugging():
        made = Code(role, function, capture, view, kinds, caller)
        made.link(digest, key)
        _CODES[key] = made
    return _CODES[key]
