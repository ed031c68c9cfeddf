"""A behaviour tree as data. `tree.py` has the functions that make one."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from defilade.behaviours.orders import Order, Script
from defilade.ecs.components import DEADLIEST, FOREVER, HUNT, MARCH, NOBODY, TAKE, TREE, USUAL_TARGETING, WAIT
from defilade.ecs.interrupts import EVERY_EVENT
from defilade.ecs.nodes import BRANCH, CHECK, LEAF, NODE_NAMES, OPTION, TURNS, UTILITY, WHEN
from defilade.errors import DefiladeError
from defilade.limits import MAX_TICKS
from defilade.tactics.query import Query
from defilade.tactics.terms import Condition, Place, Term, as_place

_Ticks = Annotated[int, Meta(ge=0, le=MAX_TICKS)]
_MOST_GROUPS = 1000  # a turn is counted in 32 bits


class OrderData(Struct, frozen=True):
    """An Order that can be hashed and stored. It may come from a replay, so its fields say what kernels can take."""

    kind: Annotated[int, Meta(ge=WAIT, le=MARCH)]
    goal: Place | None
    reach: Annotated[int, Meta(ge=0, le=2**30)]
    target: int
    query: Query | None
    think_every: _Ticks
    until: Annotated[int, Meta(ge=0, le=EVERY_EVENT)]
    ticks: Annotated[int, Meta(ge=FOREVER, le=MAX_TICKS)]
    targeting: Annotated[int, Meta(ge=USUAL_TARGETING, le=DEADLIEST)]
    weapon: str = ""
    sneak: bool = False
    together: bool = False

    def __post_init__(self) -> None:
        if (self.query is None) == (TAKE <= self.kind <= HUNT) or not isinstance(self.query, Query | None):
            raise DefiladeError(f"expected a Query, not {self.query!r}")

    @classmethod
    def of(cls, order: Order) -> "OrderData":
        if type(order) is not Order or order.kind == TREE:
            raise DefiladeError(f"{order!r} is not an order, such as move((3, 4))")
        return cls(
            order.kind, None if order.goal is None else as_place(order.goal), order.reach, order.target, order.query,
            order.think_every, order.until, order.ticks, order.targeting, order.weapon, order.sneak, order.together,
        )  # fmt: skip


class Tree(Struct, frozen=True, cache_hash=True):
    """A behaviour tree, made with the functions of `defilade.tree`. It runs compiled, and costs nothing to copy.

    Return one from a `@behaviour` function, or pass one to `assign`. In a generator, `yield from` runs it to its end,
    and gives `Event.DONE` if it succeeded or else `Event.FAILED`.
    """

    is_immutable: ClassVar[bool] = True

    kind: Annotated[int, Meta(ge=LEAF, le=UTILITY)]
    children: "tuple[Tree, ...]" = ()
    order: OrderData | None = None
    condition: Condition | None = None
    scores: tuple[Term, ...] = ()
    name: str = ""  # its own, or a signal's
    number: _Ticks = 0  # how often it looks again, or the groups that take turns
    margin: float = 0

    def __post_init__(self) -> None:
        kind, count = self.kind, len(self.children)
        fits = (
            count == 0
            if kind < WHEN
            else count == 1
            if kind < BRANCH
            else 1 <= count <= (2 if kind == BRANCH else count)
        )
        lacks_condition = self.condition is None and kind in (CHECK, WHEN, BRANCH)
        if not fits or lacks_condition or (self.order is None) == (kind == LEAF) or (kind == TURNS and not self.number):
            raise DefiladeError(f"{NODE_NAMES[kind]} needs something to do")
        if self.scores and kind != OPTION:
            raise DefiladeError("only an option of utility has a score")
        if kind == TURNS and self.number > _MOST_GROUPS:
            raise DefiladeError(f"at most {_MOST_GROUPS:,} groups can take turns, not {self.number:,}")
        hash(self)  # it is kept, so hashing a deep tree does not overflow the C stack

    def __iter__(self) -> Script:
        return (yield Order(TREE, None, 0, NOBODY, None, 0, 0, FOREVER, USUAL_TARGETING, tree=self))

    def __repr__(self) -> str:
        return f"<Tree {self.name or NODE_NAMES[self.kind]}>"

    def as_data(self) -> str:
        """Internal: what stands for it in hashes and replays."""
        return repr(self)
