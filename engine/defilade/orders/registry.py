"""Declaring a kind of order, and finding all that are declared."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from defilade.compiled import Table, helper, inline
from defilade.compiled.cache import sources_digest
from defilade.ecs.components import OrderRow
from defilade.ecs.orders import TABLE_ROWS, OrderEntry, order_id
from defilade.ecs.state import State
from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Point

Arguments = tuple[tuple[str, str | int | float], ...]  # by the names of parameters
_MOST_PARAMETERS = 3  # that an Order has room for
_DECLARED: dict[str, "OrderKind"] = {}


class Parameter(NamedTuple):
    """Something that one kind of order takes, beyond what any may."""

    name: str
    type: Any  # as msgspec checks it, since a value may come from a replay
    number: Callable[[Vocabulary, Any], int] = lambda _, value: int(value)  # what kernels get, in 32 bits
    default: int | None = None  # what they get if it is left out; None if it may not be


class Given(Protocol):
    """A unit's order, as it is to be put into words."""

    @property
    def goal(self) -> Point | None: ...
    @property
    def quarry(self) -> str | None: ...
    @property
    def query_name(self) -> str: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    def argument(self, name: str) -> int:
        """As kernels get it."""


Start = TypeVar("Start", bound=Callable[[State, int, int], None])
Step = TypeVar("Step", bound=Callable[[State, int], int])
Words = TypeVar("Words", bound=Callable[[Given], str])


class OrderKind:
    """A kind of order. Make one in a file of this package, and decorate its `start`, `step` and `words`, if it has any.

    `traits` are bits from `ecs/orders.py`. With `has_query` it must be given a query, and without, it may not be. One
    that is not `can_be_given` is a state that the engine puts units in.
    """

    def __init__(
        self, name: str, *parameters: Parameter, traits: int = 0, has_query: bool = False, can_be_given: bool = True
    ) -> None:
        self.name, self.id, self.traits = name, order_id(name), traits
        self.has_query, self.can_be_given = has_query, can_be_given
        if len(parameters) > _MOST_PARAMETERS or self.id in (kind.id for kind in _DECLARED.values()):
            raise ValueError(f"{name!r} needs a name of its own, and at most {_MOST_PARAMETERS} parameters")
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.places = {name: place for place, name in enumerate(self.parameters)}
        self.defaults = [each.default or 0 for each in parameters] + [0] * (_MOST_PARAMETERS - len(parameters))
        self.helpers: dict[str, tuple[Any, list[Any]]] = {}  # by field of OrderEntry, with the hints of their arguments
        self.describe: Callable[[Given], str] = lambda _: name
        _DECLARED[name] = self

    def start(self, function: Start) -> Start:
        """Compile what runs once the unit's Order is filled in. Its last argument is the target as it was given."""
        self.helpers["start"] = helper(function), [State, int, int]
        return function

    def step(self, function: Step) -> Step:
        """Compile what runs for a slot in each tick. It returns DONE, FAILED, 0 to go on, or a system's request."""
        self.helpers["step"] = helper(function), [State, int]
        return function

    def words(self, function: Words) -> Words:
        """What `why` says of the order, before its limits. By default that is its name."""
        self.describe = function
        return function

    def reader(self, parameter: str) -> Callable[[OrderRow], int]:
        """A helper that gives a parameter's number, from the row of a unit that has this kind of order."""
        place = self.places[parameter]
        return inline(lambda order: (order.argument_0, order.argument_1, order.argument_2)[place])

    def numbers(self, vocabulary: Vocabulary, arguments: Arguments) -> list[int]:
        """What kernels get for its parameters."""
        numbers = self.defaults.copy()
        for name, value in arguments:
            numbers[self.places[name]] = self.parameters[name].number(vocabulary, value)
        return numbers


@functools.cache
def order_kinds() -> Mapping[str, OrderKind]:
    """All that the files of this package declare, in order of name."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return dict(sorted(_DECLARED.items()))


@functools.cache
def kind_named(name: str) -> OrderKind:
    """One that can be given."""
    kinds = {kind.name: kind for kind in order_kinds().values() if kind.can_be_given}
    if name not in kinds:
        raise DefiladeError(unknown("order", name, kinds))
    return kinds[name]


@functools.cache
def kind_with_id(number: int) -> OrderKind:
    """The kind of a unit's order."""
    return next(kind for kind in order_kinds().values() if kind.id == number)


def order_helpers() -> list[tuple[Any, Sequence[Any]]]:
    """Every kind's compiled helpers, to be linked."""
    return [each for kind in order_kinds().values() for each in kind.helpers.values()]


def orders_digest() -> bytes:
    """Of all that `order_helpers` depend on."""
    return b"".join(sources_digest(Path(each.py_func.__code__.co_filename)) for each, _ in order_helpers())


def order_table(addresses: Iterable[int]) -> Table[OrderEntry]:
    """What `entry_of` looks in, from the addresses of `order_helpers`."""
    table, address = OrderEntry.table(TABLE_ROWS), iter(addresses)
    for kind in order_kinds().values():
        row = kind.id % TABLE_ROWS
        while table["kind"][row]:
            row = (row + 1) % TABLE_ROWS
        table[row] = OrderEntry.row(kind=kind.id, traits=kind.traits, **{role: next(address) for role in kind.helpers})
    return table
