"""The words of a position query: where candidates come from, and what is measured about each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Point, PointLike, as_cell, as_number
from defilade.limits import MAX_SIDE


class Anchor(Enum):
    """A place that is known only when a query runs."""

    SELF = -2
    TARGET = -3  # the order's target, or else the nearest known enemy, where it was last seen
    GOAL = -4  # the order's `goal=`, or else the squad's goal, or else where the unit began

    def __str__(self) -> str:
        return self.name.lower()


SELF, TARGET, GOAL = Anchor.SELF, Anchor.TARGET, Anchor.GOAL
Place = Anchor | Point
Compass = Literal["east", "west", "south", "north", "southeast", "southwest", "northeast", "northwest"]
COMPASS = ("east", "west", "south", "north", "southeast", "southwest", "northeast", "northwest")

REACHABLE, RING, COVER_SPOTS, POINTS = range(4)
(
    LAYER, FRIENDS_LAYER, THREAT, DANGER, GROUND, SHELTER, SIGHT, LINE_OF_FIRE, DISTANCE, RANGE, COVER, COVER_SIDE,
    FLANK, SPACING, OPENNESS, WALK, TRAVEL, ENEMY_DISTANCE, HEAD_START,
) = range(19)  # fmt: skip
RAW, RISING, PEAK, FILTER = range(4)
_BUILT_IN_LAYERS = {"threat": THREAT, "danger": DANGER, "terrain": GROUND, "cover": SHELTER}
_HUGE = 1e12


def _as_point(point: PointLike) -> Point:
    y, x = divmod(as_cell(point, MAX_SIDE, MAX_SIDE, "point"), MAX_SIDE)
    return x, y


def _as_place(place: Anchor | PointLike) -> Place:
    return place if isinstance(place, Anchor) else _as_point(place)


def _number(value: float, name: str) -> float:
    return as_number(value, name, -_HUGE, _HUGE)


@dataclass(frozen=True)
class Candidates:
    source: int
    centre: Place = SELF
    inner: float = 0
    outer: float = 0
    towards: Place | None = None
    least_cosine: float = -1
    points: tuple[Point, ...] = ()

    @property
    def reach(self) -> float:
        """How far from the unit they can lie."""
        return self.outer if self.source != POINTS and self.centre is SELF else math.inf


def reachable(within: float) -> Candidates:
    """The cells that the unit can walk to for a terrain cost of at most `within`."""
    return Candidates(REACHABLE, outer=as_number(within, "within", most=_HUGE))


def ring(centre: Anchor | PointLike, inner: float, outer: float) -> Candidates:
    """The cells from `inner` to `outer` away from `centre`."""
    inner = as_number(inner, "inner")
    return Candidates(RING, _as_place(centre), inner, as_number(outer, "outer", inner, 2 * MAX_SIDE))


def arc(
    centre: Anchor | PointLike, inner: float, outer: float, *, towards: Anchor | PointLike, degrees: float
) -> Candidates:
    """The part of a ring, `degrees` wide, that faces `towards`."""
    # Rounded, because the last bits of a cosine differ from one platform to another.
    cosine = round(math.cos(math.radians(as_number(degrees, "degrees", most=360) / 2)), 9) - 1e-9
    return replace(ring(centre, inner, outer), towards=_as_place(towards), least_cosine=cosine)


def cover_spots(centre: Anchor | PointLike, within: float) -> Candidates:
    """The cells beside low cover that are `within` this distance of `centre`."""
    return replace(ring(centre, 0, within), source=COVER_SPOTS)


def points(places: Iterable[PointLike]) -> Candidates:
    """A designer's own list of (x, y)."""
    return Candidates(POINTS, points=tuple(dict.fromkeys(map(_as_point, places))))


@dataclass(frozen=True)
class Term:
    """A measure of a candidate. As it stands it adds its value to the score; multiply it to weigh it.

    `rising`, `falling` and `near` put it through a curve from 0 to 1. `at_least`, `at_most`, `between` and
    `required` make it a filter.
    """

    name: str
    measure: int
    place: Place | None = None
    other: Place | None = None
    number: float = 0
    layer: str = ""
    weight: float = 1
    curve: int = RAW
    low: float = 0
    high: float = 0
    power: int = 1

    def __mul__(self, weight: float) -> "Term":
        if self.curve == FILTER:
            raise DefiladeError(f"{self.name} is a filter, so it has no weight")
        return replace(self, weight=self.weight * _number(weight, "a weight"))

    __rmul__ = __mul__

    def __neg__(self) -> "Term":
        return self * -1

    def rising(self, low: float, high: float, power: int = 1) -> "Term":
        """0 at `low`, 1 at `high`, and level beyond them. A `power` of 2 or 3 bends the line."""
        if low == high or power not in range(1, 9):
            raise DefiladeError(f"a curve needs two different ends and a power from 1 to 8, not {low, high, power}")
        return self._shaped(RISING, "", _number(low, "low"), _number(high, "high"), int(power))

    def falling(self, low: float, high: float, power: int = 1) -> "Term":
        """1 at `low`, 0 at `high`, and level beyond them."""
        return self.rising(high, low, power)

    def near(self, best: float, spread: float) -> "Term":
        """1 at `best`, down to 0 at `spread` either side of it."""
        return self._shaped(PEAK, "", _number(best, "best"), as_number(spread, "spread", 1e-9, _HUGE))

    def between(self, low: float, high: float) -> "Term":
        return self._shaped(FILTER, f" from {low} to {high}", _number(low, "low"), as_number(high, "high", low))

    def at_least(self, low: float) -> "Term":
        return self._shaped(FILTER, f" >= {low}", _number(low, "low"), math.inf)

    def at_most(self, high: float) -> "Term":
        return self._shaped(FILTER, f" <= {high}", -math.inf, _number(high, "high"))

    def required(self) -> "Term":
        """Keep the candidates where this is true, or above 0."""
        return self._shaped(FILTER, "", 1e-12, math.inf)

    def _shaped(self, curve: int, suffix: str, low: float, high: float, power: int = 1) -> "Term":
        if self.curve != RAW:
            raise DefiladeError(f"{self.name} already has a curve or a limit")
        return replace(self, name=self.name + suffix, curve=curve, low=low, high=high, power=power)


def _about(name: str, measure: int, place: Anchor | PointLike) -> Term:
    return Term(f"{name}({_as_place(place)})", measure, _as_place(place))


def layer(name: str, *, without_self: bool = False) -> Term:
    """The value of one of the team's layers. `without_self` takes the unit's own share out of "friendly"."""
    if without_self and name != "friendly":
        raise DefiladeError(f"a unit has a share only in the layer 'friendly', not in {name!r}")
    measure = _BUILT_IN_LAYERS.get(name, FRIENDS_LAYER if without_self else LAYER)
    return Term(f"layer({name})", measure, layer="" if name in _BUILT_IN_LAYERS else name)


def sight_of(place: Anchor | PointLike = TARGET) -> Term:
    """1 where the unit would see `place`, else 0."""
    return _about("sight_of", SIGHT, place)


def line_of_fire(place: Anchor | PointLike = TARGET) -> Term:
    """1 where `place` would be in range of the unit's weapon with no wall between, else 0."""
    return _about("line_of_fire", LINE_OF_FIRE, place)


def distance_to(place: Anchor | PointLike = TARGET) -> Term:
    """In cells, in a straight line."""
    return _about("distance_to", DISTANCE, place)


def range_to(place: Anchor | PointLike = TARGET) -> Term:
    """The distance as a share of the weapon's range: 1 is at its limit."""
    return _about("range_to", RANGE, place)


def cover_from(place: Anchor | PointLike | Compass = TARGET) -> Term:
    """1 where low cover shields the unit from a place, or from a direction such as "north", else 0."""
    if not isinstance(place, str):
        return _about("cover_from", COVER, place)
    if place not in COMPASS:
        raise DefiladeError(unknown("direction", place, COMPASS))
    return Term(f"cover_from({place})", COVER_SIDE, number=COMPASS.index(place))


def flank_angle(place: Anchor | PointLike = TARGET, *, front: Anchor | PointLike | None = None) -> Term:
    """Degrees round `place` from its front: 0 is head on and 180 is behind.

    Its front lies towards `front`; by default, where the target was last seen to face, or towards the unit.
    """
    if front is None and place is not TARGET:
        front = SELF
    return replace(_about("flank_angle", FLANK, place), other=None if front is None else _as_place(front))


def spacing(up_to: float = 3) -> Term:
    """The distance to the nearest cell that a friend has claimed or is crossing, counted `up_to` this far."""
    return Term("spacing()", SPACING, number=as_number(up_to, "up_to", most=MAX_SIDE))


def openness() -> Term:
    """The share of the cells within 4 that are open and in view: low in corners and dead ends."""
    return Term("openness()", OPENNESS)


def walk_cost() -> Term:
    """The terrain cost of the way there."""
    return Term("walk_cost()", WALK)


def travel_cost() -> Term:
    """The cost of the way there with heat added, by cells no further to walk than the furthest candidate."""
    return Term("travel_cost()", TRAVEL)


def enemy_distance(up_to: float = 40) -> Term:
    """How far the nearest known enemy would have to walk, counted `up_to` this far."""
    return Term("enemy_distance()", ENEMY_DISTANCE, number=as_number(up_to, "up_to", most=_HUGE))


def head_start(up_to: float = 40) -> Term:
    """By how many ticks the unit gets there before any known enemy that is `up_to` this far from it."""
    return Term("head_start()", HEAD_START, number=as_number(up_to, "up_to", most=_HUGE))
