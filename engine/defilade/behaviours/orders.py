"""The orders that a script yields, or a tree holds. Compiled systems carry them out.

A goal is an (x, y), or GOAL, HOME, SELF, TARGET or NOISE, which is read when the order is given.

Every order takes:

- `until`: events that end it early, such as `Event.HURT | Event.ENEMY_SEEN`;
- `ticks`: a time after which it ends with `Event.TIMEOUT`;
- `fire`: False to hold fire, or a way to pick targets in place of the squad's;
- `sneak`, if it can move: True to go at half speed, without a sound;
- `together`, if it can move: True to slow down when it is ahead of others who keep together and are going the same way.
"""

import math
import numbers
from collections.abc import Generator
from typing import Any, NamedTuple, TypedDict, Unpack

from defilade.behaviours.views import Enemy, Unit
from defilade.ecs import components
from defilade.ecs.components import FOREVER, HOLD_FIRE, NOBODY, TARGETINGS, USUAL_TARGETING
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import Compass, as_heading
from defilade.grid.checks import PointLike, as_number
from defilade.grid.sight import reach_of
from defilade.limits import MAX_TICKS
from defilade.tactics.query import Query
from defilade.tactics.terms import TARGET, Anchor, cover_from, layer, line_of_fire, range_to, reachable, travel_cost

FIRING_POSITION = Query(
    reachable(4),
    line_of_fire(TARGET).required(),
    4 * cover_from(TARGET),
    -3 * layer("threat").rising(0, 10),
    -4 * travel_cost().rising(0, 40),
    -20 * layer("danger").rising(0, 0.5),
    range_to(TARGET).near(0.75, 0.5),
    name="firing position",
)


Goal = PointLike | Anchor
Target = Enemy | Unit | Anchor


class Order(NamedTuple):
    """What `wait`, `move`, `attack`, `use` and the rest give. Yield it, or put it in a tree."""

    kind: int
    goal: Goal | None
    reach: int
    target: int  # a unit's key, TARGET's value or NOBODY
    query: Query | None
    think_every: int
    until: int
    ticks: int
    targeting: int
    # Set by a priority list or a utility choice as the order passes through it.
    watch: int = 0
    check_every: int = 0
    resumed: bool = False
    via: tuple[Any, ...] = ()
    tree: Any = None  # that an order of kind TREE runs
    weapon: str = ""
    sneak: bool = False
    together: bool = False


Script = Generator[Order, Event, Any]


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
    until: Event | None = None, ticks: float | None = None, fire: bool | Targeting = True
) -> tuple[int, int, int]:
    if until is ticks is None and fire is True:
        return 0, FOREVER, USUAL_TARGETING
    if until is not None and type(until) is not Event:
        raise DefiladeError(f"until must be events, such as Event.HURT | Event.ENEMY_SEEN, not {until!r}")
    if isinstance(fire, bool):
        targeting = USUAL_TARGETING if fire else HOLD_FIRE
    elif isinstance(fire, str) and fire in TARGETINGS:
        targeting = TARGETINGS[fire]
    else:
        raise DefiladeError(unknown("targeting", fire, TARGETINGS))
    return 0 if until is None else int(until), FOREVER if ticks is None else as_ticks(ticks, "ticks"), targeting


def _order(
    kind: int, goal: Goal | None, reach: int, target: int, query: Query | None, every: int, weapon: str = "", /, *,
    sneak: bool = False, together: bool = False, **limits: Any,
) -> Order:  # fmt: skip
    if not (isinstance(sneak, bool) and isinstance(together, bool)):
        raise DefiladeError(f"sneak and together must be True or False, not {sneak!r} and {together!r}")
    return Order(
        kind, goal, reach, target, query, every, *_limits(**limits), 0, 0, False, (), None, weapon, sneak, together
    )


def target_code(target: Target | None) -> int:
    if isinstance(target, Enemy | Unit):
        return target.key
    if target is not None and target is not TARGET:
        raise DefiladeError(f"a target must be one of unit.enemies, or TARGET, not {target!r}")
    return NOBODY if target is None else int(TARGET.value)


def _required(value: Any, name: str) -> Any:
    if value is None:
        raise DefiladeError(f"{name} is None")
    return value


def wait(ticks: float | None = None, *, until: Event | None = None, fire: bool | Targeting = True) -> Order:
    """Stay here and shoot. DONE after `ticks`."""
    return Order(components.WAIT, None, 0, NOBODY, None, 0, *_limits(until, ticks, fire))


def move(goal: Goal, *, within: float = 0, **limits: Unpack[Limits]) -> Order:
    """Go to `goal`, shooting on the way; if friends are there, to the nearest free cell.

    DONE on arrival. If there is no way, it goes as near as it can and is FAILED.
    """
    reach = reach_of(as_number(within, "within")) if within else 0
    return _order(components.MOVE, _required(goal, "the goal"), reach, NOBODY, None, 0, **limits)


def take(query: Query, *, target: Target | None = None, goal: Goal | None = None, **limits: Unpack[Limits]) -> Order:
    """Claim the query's best cell and go there. DONE on arrival; FAILED at once if none is found."""
    return _order(components.TAKE, goal, 0, target_code(target), _required(query, "the query"), 0, **limits)


def hold(query: Query, *, goal: Goal | None = None, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """Keep to the query's best cell, asking again `every` so many ticks. It does not end by itself."""
    return _fight(components.HOLD, goal, NOBODY, query, every, limits)


def attack(enemy: Target, *, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """Close with one enemy and shoot it. DONE when it is seen to die; FAILED when it is lost or given up on.

    TARGET stands for the known enemy that `hunt` would choose.
    """
    return _fight(components.ATTACK, None, target_code(_required(enemy, "the enemy")), position, every, limits)


def advance(goal: Goal, *, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """Fight to `goal`: like `move`, but it first deals with each enemy that it comes near."""
    return _fight(components.ADVANCE, _required(goal, "the goal"), NOBODY, position, every, limits)


def hunt(*, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """Fight the nearest enemy that it can get a shot at, or else search the map. DONE only with no other side."""
    return _fight(components.HUNT, None, NOBODY, position, every, limits)


def use(weapon: str, at: Goal | Target = TARGET, **limits: Unpack[Limits]) -> Order:
    """Use one of the unit's weapons once: throw a grenade or smoke, heal, or fire. `at` is a place or a unit.

    It first goes to the nearest cell from which it can, turns, and waits for the weapon to be ready. Then it is
    DONE. It is FAILED if the unit has no such weapon left, or can get no shot. For a weapon that heals, TARGET is
    the friend within the unit's sight range, or itself, that has the least share of its health.
    """
    if not isinstance(weapon, str) or not weapon:
        raise DefiladeError(f"use takes a weapon's name, not {weapon!r}")
    goal, target = _aim(_required(at, "at"))
    return _order(components.USE, goal, 0, target, None, 0, weapon, **limits)


def face(towards: Compass | float | Goal | Target, **limits: Unpack[Limits]) -> Order:
    """Stop and turn: to a direction such as "north", to degrees clockwise from east, or to a place or a unit.

    DONE once it faces that way. It turns back to it after each distraction, for as long as it stays on that cell.
    """
    if isinstance(towards, str | numbers.Real):
        return _order(components.FACE, None, as_heading(towards) + 1, NOBODY, None, 0, **limits)
    goal, target = _aim(_required(towards, "towards"))
    return _order(components.FACE, goal, 0, target, None, 0, **limits)


def open_door(at: Goal, **limits: Unpack[Limits]) -> Order:
    """Go up to a door and open it, without going through. DONE once it is open; FAILED if the unit may not open it.

    No order is needed to open the doors on a route.
    """
    return _order(components.OPEN, _required(at, "the door"), 0, NOBODY, None, 0, **limits)


def _aim(at: Goal | Target) -> tuple[Goal | None, int]:
    """A unit is followed as it moves; a place is not."""
    if at is TARGET or isinstance(at, Enemy | Unit):
        return None, target_code(at)
    return at, NOBODY


def _fight(kind: int, goal: Goal | None, target: int, query: Query, every: int, limits: Limits) -> Order:
    return _order(kind, goal, 0, target, _required(query, "the query"), as_ticks(every, "every", 1), **limits)
