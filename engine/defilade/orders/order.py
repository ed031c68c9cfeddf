"""An order as a script holds it, and the checks of what any order may take."""

import functools
import math
from collections.abc import Callable, Generator
from typing import Annotated, Any, Final, Literal, NamedTuple, Protocol, TypedDict

from msgspec import Meta

from defilade.ecs.components import FOREVER, HOLD_FIRE, TARGETINGS, USUAL_TARGETING
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import PointLike, as_number
from defilade.limits import MAX_TICKS
from defilade.orders.registry import Arguments, OrderKind
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL as GOAL
from defilade.tactics.terms import TARGET as TARGET
from defilade.tactics.terms import Anchor


class Someone(Protocol):
    """A Unit, or an Enemy."""

    @property
    def key(self) -> int: ...


Goal = PointLike | Anchor
Target = Someone | Anchor
# A unit's key, or whoever the order finds when it is given.
Whom = Annotated[int, Meta(ge=1)] | Literal["TARGET"] | None
ANY_TARGET: Final = "TARGET"


class Order(NamedTuple):
    """One thing for a unit to do, from `wait`, `move`, `attack` and the like. Making one has no effect.

    Yield it from a generator, put it in a tree, or pass it to `Simulation.order`. A `yield` gives back the `Event` that
    ended it: DONE, FAILED, TIMEOUT, or one of `until`. Orders take these keywords:

    - `until`: events that end it early, such as `Event.HURT | Event.ENEMY_SEEN`.
    - `ticks`: a time limit, after which it ends with TIMEOUT.
    - `fire`: False holds fire. "nearest", "weakest", "random", "focus" or "deadliest" replaces the squad's targeting.
    - `sneak`: True moves at half speed, without a sound.
    - `together`: True slows the unit while it is ahead of friends who also have `together` and are going the same way.

    A goal is an (x, y), or a place such as GOAL, HOME or TARGET, which is read when the order is given. A bad argument
    raises DefiladeError.

    >>> import defilade as dl
    >>> sim = dl.Simulation(dl.parse_scenario('''
    ...     map.rows = "........"
    ...     units.scout = {}
    ...     teams.blue.squads = [{ unit = "scout", area = [0, 0, 1, 1] }]
    ... '''))
    >>> sim.order("blue-1", dl.move((5, 0), sneak=True, ticks=100))
    >>> sim.run().reason, sim.unit("blue-1").position
    ('done', (5, 0))
    """

    kind: str
    goal: Goal | None = None
    target: Whom = None
    query: Query | None = None
    every: int = 0  # ticks between runs of the query
    arguments: Arguments = ()  # for its kind's own parameters
    until: int = 0
    ticks: int = FOREVER
    targeting: int = USUAL_TARGETING
    sneak: bool = False
    together: bool = False
    tree: Any = None  # a generator yields one in place of an order, to hand over to it
    # Set by a priority list or a utility choice as the order passes through it.
    watch: int = 0
    check_every: int = 0
    via: tuple[Any, ...] = ()
    resumed: bool = False


order_from: Callable[[tuple[Any, ...]], Order] = functools.partial(tuple.__new__, Order)  # all its fields; the fast way
_AS_YIELDED = tuple(Order._field_defaults[name] for name in Order._fields[Order._fields.index("tree") :])

Script = Generator[Order, Event, Any]
"""The return type of a generator behaviour. It yields Orders, and each `yield` gives the Event that ended one."""


class Limits(TypedDict, total=False):
    until: Event | None
    ticks: float | None
    fire: bool | Targeting
    sneak: bool
    together: bool


def as_ticks(ticks: float, name: str, least: int = 0) -> int:
    if type(ticks) is int and least <= ticks <= MAX_TICKS:
        return ticks
    return math.ceil(as_number(ticks, name, least, MAX_TICKS))


def _limits(
    until: Event | None = None,
    ticks: float | None = None,
    fire: bool | Targeting = True,
    sneak: bool = False,
    together: bool = False,
) -> tuple[int, int, int, bool, bool]:
    """The fields of an Order from `until` to `together`."""
    if not (isinstance(sneak, bool) and isinstance(together, bool)):
        raise DefiladeError(f"sneak and together must be True or False, not {sneak!r} and {together!r}")
    if until is not None and type(until) is not Event:
        raise DefiladeError(f"until must be events, such as Event.HURT | Event.ENEMY_SEEN, not {until!r}")
    if isinstance(fire, bool):
        targeting = USUAL_TARGETING if fire else HOLD_FIRE
    elif isinstance(fire, str) and fire in TARGETINGS:
        targeting = TARGETINGS[fire]
    else:
        raise DefiladeError(unknown("targeting", fire, TARGETINGS))
    ticks = FOREVER if ticks is None else as_ticks(ticks, "ticks")
    return 0 if until is None else int(until), ticks, targeting, sneak, together


_NO_LIMITS = _limits()


def make_order(
    kind: OrderKind,
    limits: Limits,
    *,
    goal: Goal | None = None,
    target: Whom = None,
    query: Query | None = None,
    every: int = 0,
    arguments: Arguments = (),
) -> Order:
    """What an order's public function returns, once it has checked its own `arguments`."""
    if query is None and kind.has_query:
        raise DefiladeError("the query is None")
    checked = _limits(**limits) if limits else _NO_LIMITS
    return order_from((kind.name, goal, target, query, every, arguments) + checked + _AS_YIELDED)  # noqa: RUF005


def required(value: Any, name: str) -> Any:
    if value is None:
        raise DefiladeError(f"{name} is None")
    return value


def as_whom(target: Any) -> Whom:
    if target is None or target is TARGET:
        return None if target is None else ANY_TARGET
    if not hasattr(target, "key"):
        raise DefiladeError(f"a target must be one of unit.enemies, or TARGET, not {target!r}")
    return int(target.key)


def as_aim(at: Any) -> tuple[Goal | None, Whom]:
    """A goal or a target. A unit is followed as it moves; a place is not."""
    return (None, as_whom(at)) if at is TARGET or hasattr(at, "key") else (at, None)
