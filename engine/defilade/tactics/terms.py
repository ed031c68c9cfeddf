"""What a query is made of: places, terms and conditions. `measures/` has the terms themselves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, ClassVar, Literal, Protocol, get_args

from msgspec import Meta, Struct

from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError
from defilade.grid.checks import Point, PointLike, as_cell, as_number
from defilade.limits import MAX_SIDE


class Anchor(Enum):
    """A place that is looked up when a query runs or an order is given.

    - SELF: where the unit is.
    - TARGET: the order's target, or else the nearest known enemy, where it was last seen.
    - GOAL: the order's goal, or else the unit's, or else HOME.
    - HOME: where the unit began.
    - NOISE: where the last noise that the unit heard seemed to come from.
    - FRIENDS: the main body of the friends that the unit keeps `together` with.

    If there is no such place, as when no enemy is known, a term about it is 0 and a ring round it is empty. The
    shares `advantage`, `fire_superiority` and `support` are then 1.
    """

    SELF = -2
    TARGET = -3
    GOAL = -4
    HOME = -5
    NOISE = -6
    FRIENDS = -7

    def __str__(self) -> str:
        return self.name.lower()


SELF = Anchor.SELF
"""A place for queries and orders: where the unit is."""
TARGET = Anchor.TARGET
"""A place for queries and orders: the order's target, or else the nearest known enemy, where it was last seen."""
GOAL = Anchor.GOAL
"""A place for queries and orders: the order's goal, or else the unit's, or else HOME."""
HOME = Anchor.HOME
"""A place for queries and orders: where the unit began."""
NOISE = Anchor.NOISE
"""A place for queries and orders: where the last noise that the unit heard seemed to come from."""
FRIENDS = Anchor.FRIENDS
"""A place for queries and orders: of the friends that the unit keeps `together` with, the one with most support."""
Place = Anchor | Point

Argument = Place | float | str | None
Curve = Literal["raw", "rising", "peak", "filter"]
CURVES: tuple[Curve, ...] = get_args(Curve)
HUGE = 1e12
_DEEPEST = 16  # of terms within terms


def as_point(point: PointLike) -> Point:
    y, x = divmod(as_cell(point, MAX_SIDE, MAX_SIDE, "point"), MAX_SIDE)
    return x, y


def as_place(place: Anchor | PointLike) -> Place:
    return place if isinstance(place, Anchor) else as_point(place)


def stored_place(place: Place) -> list[str | int]:
    return [str(place)] if isinstance(place, Anchor) else list(place)


def place_from(stored: Sequence[Any]) -> Place:
    """The inverse of `stored_place`."""
    if len(stored) == 1 and str(stored[0]).upper() in Anchor.__members__:
        return Anchor[stored[0].upper()]
    return as_point(stored)


def bounded(value: float, name: str) -> float:
    return as_number(value, name, -HUGE, HUGE)


class Measure(Protocol):
    """What a term measures: a compiled function, which replays know by its `name`."""

    name: str

    def row(self, term: "Term", siblings: Sequence["Term"], vocabulary: Vocabulary) -> dict[str, Any]:
        """The fields of a PlanTerm that say how to measure `term`, which is one of `siblings` in a query."""

    def layers(self, term: "Term") -> list[str]:
        """The names of those that Python must make for it."""


MEASURES: dict[str, Measure] = {}  # the engine's own, by name. Importing any term fills it.


class _Logic:
    __slots__ = ()

    def __and__(self, other: "Term | Condition") -> "Condition":
        return Condition("all", parts=(as_condition(self), as_condition(other)))

    def __or__(self, other: "Term | Condition") -> "Condition":
        return Condition("any", parts=(as_condition(self), as_condition(other)))

    def __invert__(self) -> "Condition":
        return Condition("not", parts=(as_condition(self),))


class StoredTerm(Struct):
    """A term as a replay has it."""

    name: str
    measure: str
    arguments: dict[str, list[str | int] | float | str | None] = {}
    parts: "list[StoredTerm]" = []
    weight: Annotated[float, Meta(ge=-1e300, le=1e300)] = 1.0
    curve: Curve = "raw"
    low: float = 0.0
    high: float = 0.0
    power: Annotated[int, Meta(ge=1, le=8)] = 1


class Term(_Logic):
    """Something that a query measures at each candidate cell, from a function such as `cover_from` or `health`.

    As it stands it adds its value to the score. Multiply it by a number to weight it. `rising`, `falling` and `near`
    put it through a curve from 0 to 1. `at_least`, `at_most`, `between` and `required` make it a filter, as do `<`,
    `<=`, `>` and `>=`. A second curve or filter, or a weight on a filter, raises DefiladeError. A filter of a
    weighted term, such as `-health() > -0.5`, tests the weighted value.

    Terms multiply, add and subtract, to give a term that can have a curve of its own. A filter then counts as 1 where
    it passes, and else as 0.

    A behaviour tree measures it at the unit's own cell, as a score or as a condition. A filter holds if it passes, and
    any other term if it is above 0. Join filters and conditions with `&`, `|` and `~`.

    >>> from defilade import cover_from, health, layer
    >>> score = -3 * layer("threat").rising(0, 10)  # from 0 with no threat, to -3 at 10 or more
    >>> print((health() < 0.5) & ~cover_from())
    health() < 0.5 and not cover_from(target)
    """

    __slots__ = ("_hash", "_key", "arguments", "curve", "high", "low", "measure", "name", "parts", "power", "weight")
    is_immutable: ClassVar[bool] = True

    def __init__(
        self,
        name: str,
        measure: Measure,
        arguments: Mapping[str, Argument] | None = None,
        parts: "tuple[Term, ...]" = (),
        weight: float = 1.0,
        curve: Curve = "raw",
        low: float = 0.0,
        high: float = 0.0,
        power: int = 1,
    ) -> None:
        self.name, self.measure, self.arguments, self.parts = name, measure, dict(arguments or {}), parts
        self.weight, self.curve, self.low, self.high, self.power = weight, curve, low, high, power
        self._key = name, measure, tuple(self.arguments.items()), parts, weight, curve, low, high, power
        self._hash = hash(self._key)
        if parts and self._depth > _DEEPEST:
            raise DefiladeError(f"terms can be joined {_DEEPEST} deep")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, self._key

    def __repr__(self) -> str:
        return f"<Term {self._wording}>"

    def __mul__(self, factor: "float | Term | Condition") -> "Term":
        if isinstance(factor, Term | Condition):
            return _joined("product", " * ", self, as_term(factor))
        if self.curve == "filter":
            raise DefiladeError(f"{self.name} is a filter, so it has no weight")
        return self._with(weight=self.weight * bounded(factor, "a weight"))

    __rmul__ = __mul__

    def __add__(self, other: "float | Term") -> "Term":
        if not isinstance(other, Term):
            other = Term(f"{other}", MEASURES["constant"], weight=bounded(other, "what is added to a term"))
        return _joined("sum", " + ", self, other)

    __radd__ = __add__

    def __sub__(self, other: "float | Term") -> "Term":
        return self + -other

    def __rsub__(self, other: float) -> "Term":
        return -self + other

    def __neg__(self) -> "Term":
        return self * -1

    @property
    def layers(self) -> list[str]:
        """Internal: the names of those that Python must make for it and its parts."""
        return [*self.measure.layers(self), *(name for part in self.parts for name in part.layers)]

    def as_data(self) -> StoredTerm:
        """Internal: what stands for it in hashes and replays."""
        arguments = {
            name: stored_place(value) if isinstance(value, Anchor | tuple) else value
            for name, value in self.arguments.items()
        }
        parts = [part.as_data() for part in self.parts]
        return StoredTerm(self.name, self.measure.name, arguments, parts, *self._key[4:])

    @classmethod
    def from_data(cls, stored: StoredTerm, measure_named: Callable[[str], Measure]) -> "Term":
        """Internal: the inverse of `as_data`, for the `stored` term. `measure_named` finds what it measures."""
        arguments = {
            name: place_from(value) if isinstance(value, list) else value for name, value in stored.arguments.items()
        }
        parts = tuple(cls.from_data(part, measure_named) for part in stored.parts)
        shape = stored.weight, stored.curve, stored.low, stored.high, stored.power
        return cls(stored.name, measure_named(stored.measure), arguments, parts, *shape)

    @property
    def _depth(self) -> int:
        return max((1 + part._depth for part in self.parts), default=0)

    @property
    def _wording(self) -> str:
        return self.name if self.weight == 1 or self.measure.name == "constant" else f"{self.weight:g} * {self.name}"

    def _with(self, **changes: Any) -> "Term":
        return Term(**{name: getattr(self, name) for name in self.__slots__[2:]} | changes)

    def __le__(self, high: float) -> "Condition":
        return Condition("term", self.at_most(high))

    def __ge__(self, low: float) -> "Condition":
        return Condition("term", self.at_least(low))

    def __lt__(self, high: float) -> "Condition":
        below = math.nextafter(bounded(high, "high"), -math.inf)
        return Condition("term", self._shaped("filter", f" < {high}", -math.inf, below))

    def __gt__(self, low: float) -> "Condition":
        above = math.nextafter(bounded(low, "low"), math.inf)
        return Condition("term", self._shaped("filter", f" > {low}", above, math.inf))

    def rising(self, low: float, high: float, power: int = 1) -> "Term":
        """A curve from 0 at `low` to 1 at `high`, and level beyond them, raised to a whole `power` from 1 to 8."""
        if low == high or power not in range(1, 9):
            raise DefiladeError(f"a curve needs two different ends and a power from 1 to 8, not {low, high, power}")
        return self._shaped("rising", "", bounded(low, "low"), bounded(high, "high"), int(power))

    def falling(self, low: float, high: float, power: int = 1) -> "Term":
        """A curve from 1 at `low` to 0 at `high`, and level beyond them, raised to a whole `power` from 1 to 8."""
        return self.rising(high, low, power)

    def near(self, best: float, spread: float) -> "Term":
        """A curve that is 1 at `best`, and falls to 0 at `spread` either side of it."""
        return self._shaped("peak", "", bounded(best, "best"), as_number(spread, "spread", 1e-9, HUGE))

    def between(self, low: float, high: float) -> "Term":
        """A filter that keeps the candidates where this is from `low` to `high`, both included."""
        return self._shaped("filter", f" from {low} to {high}", bounded(low, "low"), as_number(high, "high", low))

    def at_least(self, low: float) -> "Term":
        """A filter that keeps the candidates where this is `low` or more."""
        return self._shaped("filter", f" >= {low}", bounded(low, "low"), math.inf)

    def at_most(self, high: float) -> "Term":
        """A filter that keeps the candidates where this is `high` or less."""
        return self._shaped("filter", f" <= {high}", -math.inf, bounded(high, "high"))

    def required(self) -> "Term":
        """A filter that keeps the candidates where this is true, or above 0."""
        return self._shaped("filter", "", 1e-12, math.inf)

    def _shaped(self, curve: Curve, suffix: str, low: float, high: float, power: int = 1) -> "Term":
        if self.curve != "raw":
            raise DefiladeError(f"{self.name} already has a curve or a limit")
        return self._with(name=self.name + suffix, curve=curve, low=low, high=high, power=power)


def _joined(measure: str, word: str, *terms: Term, name: str = "") -> Term:
    """Terms of the same kind are taken apart, so that a long chain is one term."""
    is_like = [term.measure.name == measure != "not" and term.curve == "raw" and term.weight == 1 for term in terms]
    parts = tuple(part for term, like in zip(terms, is_like, strict=True) for part in (term.parts if like else (term,)))
    words = word.join(part._wording for part in parts)
    return Term(name or (f"({words})" if measure == "sum" else words), MEASURES[measure], parts=parts)


@dataclass(frozen=True)
class Condition(_Logic):
    """A filter of a query, or what a tree tests, made from terms: `(health() < 0.5) & sees_enemy()`.

    Join conditions with `&`, `|` and `~`. Python's `and`, `or`, `not` and `if` raise DefiladeError, because a condition
    has no value until it is tested.
    """

    operator: Literal["term", "not", "all", "any"]
    term: Term | None = None
    parts: "tuple[Condition, ...]" = ()

    def __post_init__(self) -> None:
        if (self.term is not None, len(self.parts)) != {"term": (True, 0), "not": (False, 1)}.get(
            self.operator, (False, 2)
        ):
            raise DefiladeError("make a condition from terms, with <, >, &, | and ~")

    def __bool__(self) -> bool:
        raise DefiladeError(f"{self} is tested later: write &, | and ~ in place of and, or and not")

    def __mul__(self, factor: "Term | Condition") -> Term:
        return as_term(self) * factor

    def __str__(self) -> str:
        if self.term is not None:
            return self.term.name
        words = [
            f"({part})" if len(part.parts) > 1 and part.operator != self.operator else str(part) for part in self.parts
        ]
        return (
            f"not {words[0]}" if self.operator == "not" else (" and " if self.operator == "all" else " or ").join(words)
        )


def as_condition(condition: object) -> Condition:
    if isinstance(condition, Condition):
        return condition
    if not isinstance(condition, Term):
        raise DefiladeError(f"{condition!r} is not a condition, such as health() < 0.5; a tree runs no Python")
    return Condition("term", condition)


def _as_truth(condition: Condition) -> Term:
    if condition.term is not None:
        return condition.term
    return _joined(condition.operator, "", *map(_as_truth, condition.parts), name=str(condition))


def as_term(given: object) -> Term:
    """A condition becomes a filter."""
    if isinstance(given, Condition):
        return _as_truth(given) if given.term is not None else _as_truth(given).required()
    if not isinstance(given, Term):
        hint = "; call a term's function, and put @dl.term above one of your own" if callable(given) else ""
        raise DefiladeError(f"{given!r} is not a term of a query, such as cover_from(TARGET){hint}")
    return given
