"""Marking a function as a behaviour, running one, and saying where one went wrong."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import GeneratorType
from typing import Any, TypeVar, overload

from defilade.behaviours.nodes import Tree
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import EVERY_EVENT, Event
from defilade.errors import DefiladeError, ScriptError, blame, location_in
from defilade.orders.order import Order, Script

Behaviour = Callable[..., Script | Tree]
Marked = TypeVar("Marked", bound=Behaviour)
EVENTS = [Event(bits) for bits in range(EVERY_EVENT + 1)]


@overload
def behaviour(function: Marked, /) -> Marked: ...
@overload
def behaviour(*, needs_goal: bool = False, per_type: bool = False) -> Callable[[Marked], Marked]: ...
def behaviour(function: Any = None, /, *, needs_goal: bool = False, per_type: bool = False) -> Any:
    """Mark `function` as a behaviour, which scenarios can name. It takes a `Unit`, then the squad's `params`.

    It is called once for each unit, and is either a generator that yields orders or a function that returns a tree.

    - `needs_goal`: a unit that has no goal is refused, unless its `params` name a place `to`.
    - `per_type`: a promise that units get the same tree if they have the same squad, type, goal and targeting. It is
      then called for only one of them, so large armies start sooner. It does not affect generators.

    >>> import defilade as dl
    >>> @dl.behaviour(needs_goal=True)
    ... def there_and_back(unit):
    ...     outcome = yield dl.move(unit.goal)
    ...     print(outcome, "at", unit.position)
    ...     yield dl.move(unit.home)
    >>> scenario = dl.parse_scenario('''
    ...     map.rows = "........"
    ...     units.scout = {}
    ...     teams.blue.squads = [{ unit = "scout", area = [0, 0, 1, 1], behaviour = "there_and_back", goal = [7, 0] }]
    ... ''', using=[there_and_back])
    >>> result = dl.Simulation(scenario).run()
    DONE at (7, 0)
    """

    def mark(function: Any) -> Any:
        marked: Any = function if inspect.isgeneratorfunction(function) else _naming_its_tree(function)
        marked.defilade_behaviour = {"needs_goal": needs_goal, "per_type": per_type}
        return marked

    return mark if function is None else mark(function)


def _naming_its_tree(function: Behaviour) -> Behaviour:
    @functools.wraps(function)
    def build(*args: Any, **params: Any) -> Script | Tree:
        made = function(*args, **params)
        return Tree("named", (made,), name=name_of(function)) if isinstance(made, Tree) else made

    return build


def name_of(function: Behaviour) -> str:
    return str(getattr(function, "__name__", "behaviour"))


def not_an_order(yielded: object) -> str:
    hint = "; to run another behaviour, write `yield from`" if isinstance(yielded, GeneratorType | Tree) else ""
    return f"it yielded {yielded!r}, not an order such as wait(1){hint}"


def begin(unit: Unit, name: str, function: Behaviour, params: dict[str, Any]) -> Script | Tree:
    """Call a behaviour for a unit."""
    try:
        made = function(unit, **params)
        if not isinstance(made, GeneratorType | Tree):
            raise DefiladeError(f"behaviour {name!r} must yield its orders or return a tree; it returned {made!r}")
    except (Exception, SystemExit) as error:
        raise blame(f"unit {unit.name}, tick {unit.tick}", error) from error
    return made


class Running:
    """One unit's generator, and what it takes to start it again."""

    __slots__ = ("function", "generator", "name", "order", "params", "unit")

    def __init__(self, unit: Unit, name: str, function: Behaviour, params: dict[str, Any]) -> None:
        self.unit, self.name, self.function, self.params = unit, name, function, params
        self.generator: Script | None = None
        self.order: Order | None = None

    def __del__(self) -> None:
        """Python would close the generator anyway, but with whichever battle's globals the files then had."""
        if self.generator is not None and not self.generator.gi_running:  # type: ignore[attr-defined]
            self.unit._roster.globals.call(self.generator.close)

    def resume(self, outcome: int) -> Order | None:
        """The next order, or None if the script has ended."""
        assert self.generator is not None
        try:
            order = next(self.generator) if self.order is None else self.generator.send(EVENTS[outcome])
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
            if generator is not None and not generator.gi_running:  # type: ignore[attr-defined]
                generator.close()
        except (Exception, SystemExit) as error:
            raise blame(self._who(), error) from error

    def doing(self) -> str:
        """The behaviours that are running, outermost first."""
        names = [generator.gi_code.co_name for generator in self._generators()]
        return " > ".join(name for name in names if name.isidentifier() and not name.startswith("_"))

    def fault(self, problem: str) -> ScriptError:
        """An error about the order that the script has just yielded."""
        frames = [(each.gi_frame, each.gi_frame.f_lineno) for each in self._generators() if each.gi_frame]
        return ScriptError(f"{self._who()}{location_in(frames)}: {problem}")

    def variables(self) -> list[dict[str, Any]]:
        """The local variables of each of its generators. Those of enclosing functions count as globals."""
        frames = (each.gi_frame for each in self._generators() if each.gi_frame)
        return [
            {name: value for name, value in sorted(frame.f_locals.items()) if name not in frame.f_code.co_freevars}
            for frame in frames
        ]

    def _generators(self) -> Iterator[Any]:
        for generator in (self.generator, *(self.order.via if self.order else ())):
            while isinstance(generator, GeneratorType):
                yield generator
                generator = generator.gi_yieldfrom

    def _who(self) -> str:
        return f"unit {self.unit.name}, tick {self.unit.tick}"


def wants_goal(function: object, params: Mapping[str, Any]) -> bool:
    """Whether a behaviour with these arguments can run only for a unit that has a goal."""
    return getattr(function, "defilade_behaviour", {}).get("needs_goal", False) and not params.get("to")
