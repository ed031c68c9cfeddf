"""The parts of a position query: where candidates come from, and what is measured about each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Annotated, Literal

from msgspec import Meta

from defilade.ecs.interrupts import Event
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import COMPASS, Compass
from defilade.grid.checks import Point, PointLike, as_cell, as_number
from defilade.limits import MAX_SIDE, MAX_SIGHT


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

REACHABLE, RING, COVER_SPOTS, POINTS = range(4)
(
    LAYER, FRIENDS_LAYER, THREAT, DANGER, GROUND, SHELTER, SIGHT, LINE_OF_FIRE, DISTANCE, RANGE, COVER, COVER_SIDE,
    FLANK, SPACING, OPENNESS, WALK, TRAVEL, ENEMY_DISTANCE, HEAD_START, PROGRESS,
    # These are about the unit, and so are the same for every candidate.
    HEALTH, SUPPRESSION, SEES_ENEMY, KNOWS_ENEMY, TARGET_IN_VIEW, HEARD, ENDED, CONSTANT,
    AMMO, USES_LEFT, COOLDOWN, HEARD_NOISE,
    # Replays store these numbers, so new ones go last.
    ELEVATION, HEIGHT_ABOVE, DEAD_GROUND, FIREPOWER, INCOMING, DRAWN_FIRE, ADVANTAGE, FRIENDLY, STANDOFF,
    FRIENDS_FIRING, BEST_THROW, TARGET_FIREPOWER, TARGET_RANGE, TARGET_SPEED, TARGET_IN_COVER,
    SUPPORT, SUPERIORITY,
) = range(49)  # fmt: skip
RAW, RISING, PEAK, FILTER = range(4)
_BUILT_IN_LAYERS = {
    "threat": THREAT,
    "danger": DANGER,
    "terrain": GROUND,
    "cover": SHELTER,
    "elevation": ELEVATION,
    "friendly": FRIENDLY,
}
_HUGE = 1e12
# Queries come back from replays too, so their fields say what kernels can take.
_Size = Annotated[float, Meta(ge=0, le=_HUGE)]


def as_point(point: PointLike) -> Point:
    y, x = divmod(as_cell(point, MAX_SIDE, MAX_SIDE, "point"), MAX_SIDE)
    return x, y


def as_place(place: Anchor | PointLike) -> Place:
    return place if isinstance(place, Anchor) else as_point(place)


def _number(value: float, name: str) -> float:
    return as_number(value, name, -_HUGE, _HUGE)


@dataclass(frozen=True)
class Candidates:
    """The cells that a query chooses among. Get them from `reachable`, `ring`, `arc`, `cover_spots` or `points`."""

    source: Annotated[int, Meta(ge=REACHABLE, le=POINTS)]
    centre: Place = SELF
    inner: _Size = 0
    outer: _Size = 0
    towards: Place | None = None
    least_cosine: float = -1
    points: tuple[Point, ...] = ()

    @property
    def radius(self) -> float:
        """How far from the unit they can lie."""
        return self.outer if self.source != POINTS and self.centre is SELF else math.inf


def reachable(within: float) -> Candidates:
    """Candidates for a query: the cells that the unit can walk to for a terrain cost of at most `within`.

    A straight step on open ground costs 1.
    """
    return Candidates(REACHABLE, outer=as_number(within, "within", most=_HUGE))


def ring(centre: Anchor | PointLike, inner: float, outer: float) -> Candidates:
    """Candidates for a query: the cells from `inner` to `outer` cells away from `centre`, an (x, y) or a place."""
    inner = as_number(inner, "inner")
    return Candidates(RING, as_place(centre), inner, as_number(outer, "outer", inner, 2 * MAX_SIDE))


def arc(
    centre: Anchor | PointLike, inner: float, outer: float, *, towards: Anchor | PointLike, degrees: float
) -> Candidates:
    """Candidates for a query: part of the ring from `inner` to `outer` cells round `centre`.

    The part is `degrees` wide in all, and is centred on the direction from the centre to the place `towards`.
    """
    # Rounded, because the last bits of a cosine differ from one platform to another.
    cosine = round(math.cos(math.radians(as_number(degrees, "degrees", most=360) / 2)), 9) - 1e-9
    return replace(ring(centre, inner, outer), towards=as_place(towards), least_cosine=cosine)


def cover_spots(centre: Anchor | PointLike, within: float) -> Candidates:
    """Candidates for a query: the cells `within` so many of `centre` that are beside low cover, or that give cover."""
    return replace(ring(centre, 0, within), source=COVER_SPOTS)


def points(places: Iterable[PointLike]) -> Candidates:
    """Candidates for a query: exactly these `places`, each an (x, y), such as a level designer's marked spots."""
    return Candidates(POINTS, points=tuple(dict.fromkeys(map(as_point, places))))


class _Logic:
    def __and__(self, other: "Term | Condition") -> "Condition":
        return Condition("all", parts=(as_condition(self), as_condition(other)))

    def __or__(self, other: "Term | Condition") -> "Condition":
        return Condition("any", parts=(as_condition(self), as_condition(other)))

    def __invert__(self) -> "Condition":
        return Condition("not", parts=(as_condition(self),))


@dataclass(frozen=True)
class Term(_Logic):
    """Something that a query measures at each candidate cell, from a function such as `cover_from` or `health`.

    As it stands it adds its value to the score. Multiply it by a number to weight it. `rising`, `falling` and `near`
    put it through a curve from 0 to 1. `at_least`, `at_most`, `between` and `required` make it a filter, as do `<`,
    `<=`, `>` and `>=`. A second curve or filter, or a weight on a filter, raises DefiladeError. A filter of a
    weighted term, such as `-health() > -0.5`, tests the weighted value.

    A behaviour tree measures it at the unit's own cell, as a score or as a condition. A filter holds if it passes, and
    any other term if it is above 0. Join conditions with `&`, `|` and `~`.

    >>> score = -3 * layer("threat").rising(0, 10)  # from 0 with no threat, to -3 at 10 or more
    >>> print((health() < 0.5) & ~cover_from())
    health() < 0.5 and not cover_from(target)
    """

    name: str
    measure: Annotated[int, Meta(ge=LAYER, le=SUPERIORITY)]
    place: Place | None = None
    other: Place | None = None
    number: _Size = 0
    layer: str = ""
    signal: str = ""
    weight: float = 1
    curve: Annotated[int, Meta(ge=RAW, le=FILTER)] = RAW
    low: float = 0
    high: float = 0
    power: Annotated[int, Meta(ge=1, le=8)] = 1
    weapon: str = ""

    def __mul__(self, weight: float) -> "Term":
        if self.curve == FILTER:
            raise DefiladeError(f"{self.name} is a filter, so it has no weight")
        return replace(self, weight=self.weight * _number(weight, "a weight"))

    __rmul__ = __mul__

    def __neg__(self) -> "Term":
        return self * -1

    def __le__(self, high: float) -> "Condition":
        return Condition("term", self.at_most(high))

    def __ge__(self, low: float) -> "Condition":
        return Condition("term", self.at_least(low))

    def __lt__(self, high: float) -> "Condition":
        below = math.nextafter(_number(high, "high"), -math.inf)
        return Condition("term", self._shaped(FILTER, f" < {high}", -math.inf, below))

    def __gt__(self, low: float) -> "Condition":
        above = math.nextafter(_number(low, "low"), math.inf)
        return Condition("term", self._shaped(FILTER, f" > {low}", above, math.inf))

    def rising(self, low: float, high: float, power: int = 1) -> "Term":
        """A curve from 0 at `low` to 1 at `high`, and level beyond them, raised to a whole `power` from 1 to 8."""
        if low == high or power not in range(1, 9):
            raise DefiladeError(f"a curve needs two different ends and a power from 1 to 8, not {low, high, power}")
        return self._shaped(RISING, "", _number(low, "low"), _number(high, "high"), int(power))

    def falling(self, low: float, high: float, power: int = 1) -> "Term":
        """A curve from 1 at `low` to 0 at `high`, and level beyond them, raised to a whole `power` from 1 to 8."""
        return self.rising(high, low, power)

    def near(self, best: float, spread: float) -> "Term":
        """A curve that is 1 at `best`, and falls to 0 at `spread` either side of it."""
        return self._shaped(PEAK, "", _number(best, "best"), as_number(spread, "spread", 1e-9, _HUGE))

    def between(self, low: float, high: float) -> "Term":
        """A filter that keeps the candidates where this is from `low` to `high`, both included."""
        return self._shaped(FILTER, f" from {low} to {high}", _number(low, "low"), as_number(high, "high", low))

    def at_least(self, low: float) -> "Term":
        """A filter that keeps the candidates where this is `low` or more."""
        return self._shaped(FILTER, f" >= {low}", _number(low, "low"), math.inf)

    def at_most(self, high: float) -> "Term":
        """A filter that keeps the candidates where this is `high` or less."""
        return self._shaped(FILTER, f" <= {high}", -math.inf, _number(high, "high"))

    def required(self) -> "Term":
        """A filter that keeps the candidates where this is true, or above 0."""
        return self._shaped(FILTER, "", 1e-12, math.inf)

    def _shaped(self, curve: int, suffix: str, low: float, high: float, power: int = 1) -> "Term":
        if self.curve != RAW:
            raise DefiladeError(f"{self.name} already has a curve or a limit")
        return replace(self, name=self.name + suffix, curve=curve, low=low, high=high, power=power)


@dataclass(frozen=True)
class Condition(_Logic):
    """What a behaviour tree tests, made from terms: `(health() < 0.5) & sees_enemy()`, for example.

    Join conditions with `&`, `|` and `~`. Python's `and`, `or`, `not` and `if` raise DefiladeError, because a condition
    has no value until a tree tests it.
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
        raise DefiladeError(f"{self} is tested later, by a tree: write &, | and ~ in place of and, or and not")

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


def _about(name: str, measure: int, place: Anchor | PointLike) -> Term:
    return Term(f"{name}({as_place(place)})", measure, as_place(place))


def layer(name: str, *, without_self: bool = False) -> Term:
    """The value of the team's layer called `name`: one made with `team_layer`, or one of these.

    - "threat": heat from hazards, turrets and known enemies.
    - "friendly": the same heat from the team and its allies. `without_self` leaves the unit's own out.
    - "front": the lesser of those two, which peaks where the sides meet.
    - "danger": damage a tick from hazards, and the damage of blasts to come.
    - "exposure": how many known enemies and turrets could shoot at the cell. An enemy fades with its memory.
    - "cover": the share of directions that are shielded.
    - "terrain" and "elevation": the cost and the height of the ground.
    - "visible": 1 where the team sees. "dead_ground": as `dead_ground()`.
    - "lost": the chance that an enemy that has gone out of sight is in the cell.

    A layer of your own may hold inf and -inf, as a distance field does. Curves and filters take them as they would any
    huge value, a weight of 0 makes them 0, and a score that gets both is -inf.
    """
    if without_self and name != "friendly":
        raise DefiladeError(f"a unit has a share only in the layer 'friendly', not in {name!r}")
    measure = FRIENDS_LAYER if without_self else _BUILT_IN_LAYERS.get(name, LAYER)
    return Term(f"layer({name})", measure, layer="" if name in _BUILT_IN_LAYERS else name)


def sight_of(place: Anchor | PointLike = TARGET) -> Term:
    """1 where the unit would see `place` if it faced that way, else 0."""
    return _about("sight_of", SIGHT, place)


def line_of_fire(place: Anchor | PointLike = TARGET) -> Term:
    """1 where `place` would be in range of the unit's main weapon with nothing in the way, else 0."""
    return _about("line_of_fire", LINE_OF_FIRE, place)


def distance_to(place: Anchor | PointLike = TARGET) -> Term:
    """The straight-line distance to `place`, in cells."""
    return _about("distance_to", DISTANCE, place)


def range_to(place: Anchor | PointLike = TARGET) -> Term:
    """The distance to `place` as a share of the range of the unit's main weapon: 1 is at its limit.

    An unarmed unit counts as having a range of 1.
    """
    return _about("range_to", RANGE, place)


def cover_from(place: Anchor | PointLike | Compass = TARGET) -> Term:
    """1 where low cover shields the unit from `place`, which may also be a direction such as "north"; else 0."""
    if not isinstance(place, str):
        return _about("cover_from", COVER, place)
    if place not in COMPASS:
        raise DefiladeError(unknown("direction", place, COMPASS))
    return Term(f"cover_from({place})", COVER_SIDE, number=COMPASS.index(place))


def flank_angle(place: Anchor | PointLike = TARGET, *, front: Anchor | PointLike | None = None) -> Term:
    """How far round `place` the cell is from its front, in degrees: 0 is head on, 90 beside it and 180 behind.

    Its front faces the place `front`. By default TARGET faces as it was last seen to, and any other place faces the
    unit.
    """
    if front is None and place is not TARGET:
        front = SELF
    return replace(_about("flank_angle", FLANK, place), other=None if front is None else as_place(front))


def elevation() -> Term:
    """The height of the ground, in cell widths; 0 on a map without heights."""
    return Term("elevation()", ELEVATION)


def height_above(place: Anchor | PointLike = TARGET) -> Term:
    """By how much the ground is higher than at `place`, in cell widths; negative if it is lower."""
    return _about("height_above", HEIGHT_ABOVE, place)


def dead_ground(place: Anchor | PointLike | None = None) -> Term:
    """1 where a crest, a wall, foliage or smoke hides the unit from `place`, at any distance; else 0.

    With no `place`: 1 where no known enemy or turret has both a clear line and the sight or the range to use it.
    """
    return Term("dead_ground()", DEAD_GROUND) if place is None else _about("dead_ground", DEAD_GROUND, place)


def firepower() -> Term:
    """The unit's chance to hit the easiest known enemy, as a share of its best: 0 with no shot, and 1 in the open.

    Cover and falloff lower it, and so does the age of a memory.
    """
    return Term("firepower()", FIREPOWER)


def incoming_fire(lead: float = 0, *, cover: bool = True) -> Term:
    """The damage a tick that known enemies and turrets could do to the unit there, if all aimed at it.

    It counts their main weapons, with reloading and falloff, and cover unless `cover` is false. An enemy fades with its
    memory.

    An enemy that has no shot, but could walk to one within `lead` ticks, as by coming round a corner, counts in part.
    If it can walk for a terrain cost of W in that time, and its nearest shot costs w, that part is 1 - w / (W + 1).
    Cover and falloff are taken from where it is now, as if at no more than its range.
    """
    return Term("incoming_fire()", INCOMING, SELF if cover else None, number=as_number(lead, "lead", most=MAX_SIDE))


def drawn_fire(lead: float = 0, *, cover: bool = True) -> Term:
    """The part of `incoming_fire` from enemies that now have no shot at a friend, or at a cell that one has claimed.

    This is the extra fire that the unit would bring on its side by standing there. `lead` and `cover` are as for
    `incoming_fire`.
    """
    return Term("drawn_fire()", DRAWN_FIRE, SELF if cover else None, number=as_number(lead, "lead", most=MAX_SIDE))


def advantage(place: Anchor | PointLike = TARGET) -> Term:
    """The layer "friendly" at the candidate, as a share of that plus the layer "threat" at `place`.

    It is 0.5 where the unit's group is as strong as the enemy's round `place`, and 1 where there is no threat.
    """
    return _about("advantage", ADVANTAGE, place)


def fire_superiority(place: Anchor | PointLike = TARGET) -> Term:
    """The layer "friendly" at `place`, as a share of that plus the layer "threat" at the candidate.

    `advantage` compares the two groups. This compares what each can bring to bear on the other.
    """
    return _about("fire_superiority", SUPERIORITY, place)


def support() -> Term:
    """The layer "friendly" at the candidate, as a share of its value at FRIENDS: low for a unit that has strayed.

    It is at most 1, and is 1 if there are no FRIENDS.
    """
    return _about("support", SUPPORT, FRIENDS)


def spacing(up_to: float = 3) -> Term:
    """The distance in cells to the nearest cell that a friend is in or has claimed; at most `up_to`."""
    return Term("spacing()", SPACING, number=as_number(up_to, "up_to", most=MAX_SIDE))


def openness() -> Term:
    """The share of the cells within 4 that are open and in view: low in corners and dead ends."""
    return Term("openness()", OPENNESS)


def walk_cost() -> Term:
    """The terrain cost of walking from the unit to the cell. A straight step on open ground costs 1."""
    return Term("walk_cost()", WALK)


def travel_cost() -> Term:
    """The cost of walking from the unit to the cell, with heat added as it is for paths.

    Detours keep to the cells of `reachable`. With other candidates, they keep to those that are no further to walk to
    than the furthest candidate that the filters have left.
    """
    return Term("travel_cost()", TRAVEL)


def enemy_distance(up_to: float = 40) -> Term:
    """The least terrain cost for which a known enemy could walk to the cell, in its own way; at most `up_to`."""
    return Term("enemy_distance()", ENEMY_DISTANCE, number=as_number(up_to, "up_to", most=_HUGE))


def head_start(up_to: float = 40) -> Term:
    """By how many ticks the unit would get to the cell before the first known enemy, each at its own speed.

    Only enemies that could walk there for a terrain cost of `up_to` or less count. One who would never get there, be it
    the unit or the enemy, is taken to need a million ticks.
    """
    return Term("head_start()", HEAD_START, number=as_number(up_to, "up_to", most=_HUGE))


def progress_to(place: Anchor | PointLike = GOAL) -> Term:
    """By how much the walk to `place` is shorter from the candidate than from the unit; 0 if there is no way."""
    return _about("progress_to", PROGRESS, place)


def health() -> Term:
    """The unit's share of its full health, from 0 to 1."""
    return Term("health()", HEALTH)


def suppression() -> Term:
    """How pinned down the unit is, from 0 to 1."""
    return Term("suppression()", SUPPRESSION)


def sees_enemy() -> Term:
    """1 if the unit itself sees an enemy, else 0."""
    return Term("sees_enemy()", SEES_ENEMY)


def knows_enemy() -> Term:
    """1 if the team sees or remembers an enemy, so that there is a TARGET, else 0."""
    return Term("knows_enemy()", KNOWS_ENEMY)


def target_in_view() -> Term:
    """1 if the team sees TARGET now, else 0."""
    return Term("target_in_view()", TARGET_IN_VIEW)


def _about_weapon(name: str, measure: int, weapon: str | None) -> Term:
    if weapon is not None and not (isinstance(weapon, str) and weapon):
        raise DefiladeError(f"{name} takes a weapon's name, not {weapon!r}")
    return Term(f"{name}({weapon or ''})", measure, weapon=weapon or "")


def ammo(weapon: str | None = None) -> Term:
    """The shots in the magazine of `weapon`, by default the main one: 0 while it reloads.

    For a weapon with no magazine it is the same as `uses_left`.
    """
    return _about_weapon("ammo", AMMO, weapon)


def uses_left(weapon: str | None = None) -> Term:
    """The shots left in `weapon`, by default the main one: 0 if the unit has no such weapon, and 1e12 with no limit."""
    return _about_weapon("uses_left", USES_LEFT, weapon)


def cooldown(weapon: str | None = None) -> Term:
    """The ticks until `weapon`, by default the main one, can fire: 0 if it is ready, and 1e12 if it never will be.

    Reloading is included.
    """
    return _about_weapon("cooldown", COOLDOWN, weapon)


def heard_noise(within: float = 20) -> Term:
    """1 if the unit has heard a noise `within` this many ticks, so that NOISE is fresh; else 0."""
    return Term(f"heard_noise({within})", HEARD_NOISE, number=as_number(within, "within", most=_HUGE))


def standoff() -> Term:
    """The ticks for which the team has known of an enemy without hitting one.

    The count goes on through a loss of contact of up to 60 ticks.
    """
    return Term("standoff()", STANDOFF)


def friends_firing(within: float = 8) -> Term:
    """How many other units of its side, `within` this distance of the unit, have a target."""
    return Term(f"friends_firing({within})", FRIENDS_FIRING, number=as_number(within, "within", most=MAX_SIGHT))


def best_throw(weapon: str) -> Term:
    """An estimate of the damage that the grenade named `weapon` would do, less twice that to friends and neutrals.

    It is for the best throw at an enemy in view, from where the unit is now, and is 0 if none would pay. Damage is
    taken to fall evenly to 0 at 1 cell beyond the `splash`. Enemies count if they are within the splash with no wall
    between, up to the health that they have left. To be safe, for friends it falls to 0 at 2 cells beyond, whatever
    is between.
    """
    return _about_weapon("best_throw", BEST_THROW, weapon)


def target_firepower() -> Term:
    """The damage a tick that TARGET's type does with its main weapon; 0 if it is unarmed, or there is no target."""
    return Term("target_firepower()", TARGET_FIREPOWER)


def target_range() -> Term:
    """The range of TARGET's main weapon, in cells."""
    return Term("target_range()", TARGET_RANGE)


def target_speed() -> Term:
    """The speed of TARGET's type, in cells a tick."""
    return Term("target_speed()", TARGET_SPEED)


def target_in_cover() -> Term:
    """1 where low cover would shield TARGET from the unit, else 0."""
    return Term("target_in_cover()", TARGET_IN_COVER, TARGET)


def heard(signal: str) -> Term:
    """1 from when the signal named `signal` comes until `tree.forget` or `Unit.heard` clears it, else 0."""
    return Term(f"heard({signal})", HEARD, signal=str(signal))


def ended(event: Event) -> Term:
    """1 if the unit's last order ended with `event`, else 0. For any of several, pass `Event.DONE | Event.TIMEOUT`."""
    if not isinstance(event, Event):
        raise DefiladeError(f"ended takes events, such as Event.DONE | Event.TIMEOUT, not {event!r}")
    return Term(f"ended({event})", ENDED, number=int(event))


def constant(value: float) -> Term:
    """A score that is always `value`, as a baseline for `tree.utility`."""
    return Term(f"{value}", CONSTANT, weight=_number(value, "value"))
