"""Marking a function as a behaviour, running one, and saying where one went wrong."""

import copy
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType, GeneratorType
from typing import Any, TypeVar, overload

from defilade.behaviours.orders import Order, Script
from defilade.behaviours.views import Unit
from defilade.ecs.events import CHECK, Event
from defilade.errors import DefiladeError, ScriptError

Behaviour = Callable[..., Script]
Marked = TypeVar("Marked", bound=Behaviour)
EVENTS = [Event(bits) for bits in range(2 * CHECK)]
_ENGINE = Path(__file__).parent.parent
_MOST_OUTCOMES_KEPT = 64


@overload
def behaviour(function: Marked, /) -> Marked: ...
@overload
def behaviour(*, fixed: bool = False, needs_goal: bool = False) -> Callable[[Marked], Marked]: ...
def behaviour(function: Any = None, /, *, fixed: bool = False, needs_goal: bool = False) -> Any:
    """Let scenarios name this generator function. It takes a `Unit`, then the squad's `params`.

    `fixed` promises that its orders follow from its parameters, the unit's goal, home and type, and how its
    earlier orders ended, and that it changes nothing else. A fork can then copy it rather than rerun the battle.
    """

    def mark(function: Any) -> Any:
        function.defilade_behaviour = {"fixed": fixed, "needs_goal": needs_goal}
        return function

    return mark if function is None else mark(function)


def _place(frames: list[tuple[FrameType, int]]) -> str:
    """The innermost line that is the user's, or failing that the innermost of all."""
    if not frames:
        return ""
    users = [entry for entry in frames if "__defilade_script__" in entry[0].f_globals]
    outside = [entry for entry in frames if not Path(entry[0].f_code.co_filename).is_relative_to(_ENGINE)]
    frame, line = (users or outside or frames)[-1]
    return f", {frame.f_code.co_filename} line {line}, in {frame.f_code.co_name}"


def blame(who: str, error: BaseException) -> ScriptError:
    """An exception from a user's code, with the line of theirs that it came through."""
    problem = str(error) if isinstance(error, DefiladeError) else f"{type(error).__name__}: {error}"
    return ScriptError(f"{who}{_place(list(traceback.walk_tb(error.__traceback__)))}: {problem}")


def not_an_order(yielded: object) -> str:
    hint = "; to run another behaviour, write `yield from`" if isinstance(yielded, GeneratorType) else ""
    return f"it yielded {yielded!r}, not an order such as wait(1){hint}"


class Running:
    """One unit's script."""

    __slots__ = ("function", "generator", "name", "order", "outcomes", "params", "unit")

    def __init__(self, unit: Unit, name: str, function: Behaviour, params: dict[str, Any]) -> None:
        self.unit, self.name, self.function, self.params = unit, name, function, params
        self.generator: Script | None = None
        self.order: Order | None = None
        # How each order ended, for as long as that is enough to rebuild the generator.
        self.outcomes: list[int] | None = [] if getattr(function, "defilade_behaviour", {}).get("fixed") else None

    @property
    def can_be_copied(self) -> bool:
        return self.generator is None or self.outcomes is not None

    def __deepcopy__(self, memo: dict[int, Any]) -> "Running":
        """A new generator, brought to the same point by hearing how each order ended."""
        unit = Unit(copy.deepcopy(self.unit._roster, memo), self.unit.row)
        twin = Running(unit, self.name, self.function, copy.deepcopy(self.params, memo) if self.params else {})
        for outcome in (self.outcomes or ()) if self.generator else ():
            twin.resume(outcome)
        return twin

    def resume(self, outcome: int) -> Order | None:
        """The next order, or None if the script has ended."""
        if self.outcomes is not None:
            self.outcomes.append(outcome)
            if len(self.outcomes) > _MOST_OUTCOMES_KEPT:
                self.outcomes = None
        try:
            if self.generator is None:
                self.generator = self._start()
                order = next(self.generator)
            else:
                order = self.generator.send(EVENTS[outcome])
        except StopIteration:
            self.generator = self.order = None
            return None
        except (Exception, SystemExit) as error:
            raise blame(self._who(), error) from error
        if type(order) is not Order:
            raise self.fault(not_an_order(order))
        self.order = order
        return order

    def stop(self) -> None:
        """End the script where it is; its `finally` blocks run."""
        generator, self.generator, self.order = self.generator, None, None
        try:
            if generator is not None:
                generator.close()
        except Exception as error:
            raise blame(self._who(), error) from error

    def doing(self) -> str:
        """The behaviours that are running, outermost first."""
        names = [generator.gi_code.co_name for generator in self._generators()]
        return " > ".join(name for name in names if name.isidentifier() and not name.startswith("_"))

    def fault(self, problem: str) -> ScriptError:
        """An error about the order that the script has just yielded."""
        frames = [(each.gi_frame, each.gi_frame.f_lineno) for each in self._generators() if each.gi_frame]
        return ScriptError(f"{self._who()}{_place(frames)}: {problem}")

    def _start(self) -> Script:
        generator = self.function(self.unit, **self.params)
        if type(generator) is not GeneratorType:
            raise DefiladeError(f"behaviour {self.name!r} must yield its orders; it returned {generator!r}")
        return generator

    def _generators(self) -> Iterator[Any]:
        for generator in (self.generator, *(self.order.via if self.order else ())):
            while isinstance(generator, GeneratorType):
                yield generator
                generator = generator.gi_yieldfrom

    def _who(self) -> str:
        return f"unit {self.unit.name}, tick {self.unit.tick}"
