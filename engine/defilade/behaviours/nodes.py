"""A behaviour tree as data. `tree.py` has the functions that make one."""

from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Struct

from defilade.ecs.components import FOREVER, HOLD_FIRE, TARGETINGS, USUAL_TARGETING
from defilade.ecs.interrupts import Event
from defilade.ecs.nodes import NodeKind
from defilade.ecs.specs import Targeting
from defilade.errors import DefiladeError, unknown
from defilade.limits import MAX_TICKS
from defilade.orders.order import Order, Script, Whom
from defilade.orders.registry import Arguments, kind_named
from defilade.tactics.query import Query
from defilade.tactics.terms import Condition, Place, Term, as_place

_Ticks = Annotated[int, Meta(ge=0, le=MAX_TICKS)]
_MOST_GROUPS = 1000  # a turn is counted in 32 bits
_TARGETING_BY_FIRE: dict[Any, int] = {True: USUAL_TARGETING, False: HOLD_FIRE, **TARGETINGS}
_FIRE_BY_TARGETING = {targeting: fire for fire, targeting in _TARGETING_BY_FIRE.items()}
_MOST_CHILDREN = {
    **dict.fromkeys(("order", "condition", "signal", "forget"), 0),
    **dict.fromkeys(("when", "repeat", "attempt", "take_turns", "named", "option", "wary", "jointly"), 1),
    "branch": 2,
}


class OrderData(Struct, frozen=True, omit_defaults=True):
    """An Order that can be hashed and stored, all by name. It may come from a replay, so it checks itself."""

    kind: str
    goal: Place | None = None
    target: Whom = None
    query: Query | None = None
    every: _Ticks = 0
    arguments: Arguments = ()
    until: tuple[str, ...] = ()
    ticks: _Ticks | None = None
    fire: bool | Targeting = True
    sneak: bool = False
    together: bool = False

    def __post_init__(self) -> None:
        kind, given = kind_named(self.kind), dict(self.arguments)
        if not (isinstance(self.query, Query) if kind.has_query else self.query is None):
            raise DefiladeError(f"expected {'a' if kind.has_query else 'no'} Query, not {self.query!r}")
        needed = {name for name, parameter in kind.parameters.items() if parameter.default is None}
        if not needed <= given.keys() <= kind.parameters.keys():
            raise DefiladeError(f"{kind.name} takes {list(kind.parameters)}, not {list(given)}")
        for name, value in self.arguments:
            try:
                msgspec.convert(value, kind.parameters[name].type)
            except msgspec.ValidationError as error:
                raise DefiladeError(f"the {name} of {kind.name}: {error}") from None
        for name in self.until:
            if name not in Event.__members__:
                raise DefiladeError(unknown("event", name, Event.__members__))

    @classmethod
    def of(cls, order: Order) -> "OrderData":
        if type(order) is not Order or order.tree is not None:
            raise DefiladeError(f"{order!r} is not an order, such as move((3, 4))")
        return cls(
            kind=order.kind,
            goal=None if order.goal is None else as_place(order.goal),
            target=order.target,
            query=order.query,
            every=order.every,
            arguments=order.arguments,
            until=tuple(str(event.name) for event in Event(order.until)) if order.until else (),
            ticks=None if order.ticks == FOREVER else order.ticks,
            fire=_FIRE_BY_TARGETING[order.targeting],
            sneak=order.sneak,
            together=order.together,
        )

    def as_order(self) -> Order:
        until, ticks = sum(Event[name].value for name in set(self.until)), FOREVER if self.ticks is None else self.ticks
        return Order(
            self.kind, self.goal, self.target, self.query, self.every, self.arguments, until, ticks,
            _TARGETING_BY_FIRE[self.fire], self.sneak, self.together,
        )  # fmt: skip


class Tree(Struct, frozen=True, cache_hash=True):
    """A behaviour tree, made with the functions of `defilade.tree`. It runs compiled, and costs nothing to copy.

    Return one from a `@behaviour` function, or pass one to `assign`. In a generator, `yield from` runs it to its end,
    and gives `Event.DONE` if it succeeded or else `Event.FAILED`.
    """

    is_immutable: ClassVar[bool] = True

    kind: NodeKind
    children: "tuple[Tree, ...]" = ()
    order: OrderData | None = None
    condition: Condition | None = None
    scores: tuple[Term, ...] = ()
    name: str = ""  # its own, or a signal's
    number: _Ticks = 0  # how often it looks again, the groups that take turns, or what `jointly` ignores
    margin: float = 0

    def __post_init__(self) -> None:
        kind, count = self.kind, len(self.children)
        most = _MOST_CHILDREN.get(kind, max(count, 1))
        lacks_condition = self.condition is None and kind in ("condition", "when", "branch")
        lacks_groups = kind == "take_turns" and not self.number
        fits = min(most, 1) <= count <= most and (self.order is not None) == (kind == "order")
        if not fits or lacks_condition or lacks_groups:
            raise DefiladeError(f"{kind} needs something to do")
        if self.scores and kind != "option":
            raise DefiladeError("only an option of utility has a score")
        if kind == "take_turns" and self.number > _MOST_GROUPS:
            raise DefiladeError(f"at most {_MOST_GROUPS:,} groups can take turns, not {self.number:,}")
        hash(self)  # it is kept, so hashing a deep tree does not overflow the C stack

    def __iter__(self) -> Script:
        return (yield Order("tree", tree=self))

    def __repr__(self) -> str:
        return f"<Tree {self.name or self.kind}>"

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return repr(self)
