"""The orders that a script yields, or a tree holds. Compiled systems carry them out."""

import math
import numbers
from collections.abc import Generator
from typing import Any, NamedTuple, TypedDict, Unpack

from defilade.behaviours.views import Enemy, Unit
from defilade.ecs import components
from defilade.ecs.components import FOREVER, HOLD_FIRE, NOBODY, TARGETINGS, USUAL_TARGETING
from defilade.ecs.formations import FORMATIONS, MOST_SPACING, Formation, pattern_of
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import Compass, as_heading
from defilade.grid.checks import PointLike, as_number
from defilade.grid.sight import reach_of
from defilade.limits import MAX_TICKS
from defilade.tactics.generators import reachable
from defilade.tactics.measures.geometry import cover_from, range_to
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.sight import line_of_fire
from defilade.tactics.measures.walking import travel_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import TARGET, Anchor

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
"""The query that `attack`, `advance` and `hunt` use by default: a nearby cell with a shot, cover and little threat."""


Goal = PointLike | Anchor
Target = Enemy | Unit | Anchor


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

    kind: int
    goal: Goal | None
    reach: int  # `within`, squared; for FACE, the heading plus 1
    target: int  # a unit's key, TARGET's value or NOBODY
    query: Query | None
    think_every: int  # ticks; for MARCH, the formation's pattern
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
    """An order to stay here and shoot. It is DONE after `ticks`, and by default never.

    It ends early on any event in `until`. `fire=False` holds fire; see `Order`.
    """
    return Order(components.WAIT, None, 0, NOBODY, None, 0, *_limits(until, ticks, fire))


def move(goal: Goal, *, within: float = 0, **limits: Unpack[Limits]) -> Order:
    """An order to go to `goal`, an (x, y) or a place such as HOME, by a route that avoids heat, shooting on the way.

    It is DONE on arrival, or once the unit is `within` that many cells of the goal. If friends fill the goal, the
    nearest free cell counts. If there is no way, it goes as near as it can and is FAILED.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    reach = reach_of(as_number(within, "within")) if within else 0
    return _order(components.MOVE, _required(goal, "the goal"), reach, NOBODY, None, 0, **limits)


def march(goal: Goal, formation: Formation = "column", spacing: int = 2, **limits: Unpack[Limits]) -> Order:
    """An order to go to `goal` in formation with the squad mates that have the same order, shooting on the way.

    `formation` is "column", "line" or "wedge", and `spacing` is the steps between neighbours, from 1 to 6. The shape
    turns with the route, narrows to pass doors and bridges, and keeps to the pace of its slowest unit.

    All are DONE together, in formation with their leader on the goal. If there is no way, they go as near as they can
    and are FAILED. A unit that has no speed is FAILED at once. A squad has one formation at a time: until that ends, a
    unit with another goal, shape or spacing goes as by `move`.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, and `sneak=True`
    moves silently at half speed; see `Order`. `together` is refused, as a march always keeps together.
    """
    if not isinstance(formation, str) or formation not in FORMATIONS:
        raise DefiladeError(unknown("formation", formation, FORMATIONS))
    if as_number(spacing, "spacing", 1, MOST_SPACING) % 1:
        raise DefiladeError(f"spacing must be a whole number of steps, not {spacing!r}")
    order = move(goal, **limits)
    if order.together or "within" in limits:
        raise DefiladeError("march takes neither together nor within: it keeps together, and ends on its goal")
    return order._replace(kind=components.MARCH, think_every=pattern_of(formation, int(spacing)))


def take(query: Query, *, target: Target | None = None, goal: Goal | None = None, **limits: Unpack[Limits]) -> Order:
    """An order to claim the best cell of `query` and go there. DONE on arrival; FAILED at once if no cell passes.

    In the query, TARGET stands for `target`, by default the nearest known enemy. GOAL stands for `goal`, by default the
    unit's.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _order(components.TAKE, goal, 0, target_code(target), _required(query, "the query"), 0, **limits)


def hold(query: Query, *, goal: Goal | None = None, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to stay on the best cell of `query`, which is run again `every` so many ticks. It never ends by itself.

    In the query, GOAL stands for `goal`, by default the unit's.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _fight(components.HOLD, goal, NOBODY, query, every, limits)


def attack(enemy: Target, *, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to close with one `enemy` and shoot it. DONE when it is seen to die; FAILED when lost or given up on.

    `enemy` is one of `unit.enemies`, or TARGET for the one that `hunt` would choose. In a tree it must be TARGET. The
    query `position` chooses where to shoot from, `every` so many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _fight(components.ATTACK, None, target_code(_required(enemy, "the enemy")), position, every, limits)


def advance(goal: Goal, *, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to attack-move: go to `goal`, but first fight each known enemy near the way.

    It is DONE on arrival. If there is no way, it goes as near as it can and is FAILED. The query `position` chooses
    where to shoot from, `every` so many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _fight(components.ADVANCE, _required(goal, "the goal"), NOBODY, position, every, limits)


def hunt(*, position: Query = FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to fight the nearest enemy that the unit can get a shot at, or else to search the map for one.

    It is DONE only if there is no other side to fight. The query `position` chooses where to shoot from, `every` so
    many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _fight(components.HUNT, None, NOBODY, position, every, limits)


def use(weapon: str, at: Goal | Target = TARGET, **limits: Unpack[Limits]) -> Order:
    """An order to use the weapon named `weapon` once: to throw a grenade or smoke, to heal, or to fire.

    `at` is a place or a unit. For a weapon that heals, TARGET is whoever has the least share of their health, of the
    unit and the friends within its sight range. For a grenade it is the enemy in range where it would do most damage,
    or else the nearest.

    The unit goes to the nearest cell with a shot, turns, waits for the weapon to be ready, and uses it. Then it is
    DONE. It is FAILED if the unit has no such weapon left, or can get no shot.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    if not isinstance(weapon, str) or not weapon:
        raise DefiladeError(f"use takes a weapon's name, not {weapon!r}")
    goal, target = _aim(_required(at, "at"))
    return _order(components.USE, goal, 0, target, None, 0, weapon, **limits)


def face(towards: Compass | float | Goal | Target, **limits: Unpack[Limits]) -> Order:
    """An order to stop and turn `towards` a direction such as "north", degrees clockwise from east, a place or a unit.

    It is DONE once the unit faces that way. For as long as it stays on that cell, it turns back after each distraction.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire; see `Order`. `sneak`
    and `together` are accepted, but the unit does not move.
    """
    if isinstance(towards, str | numbers.Real):
        return _order(components.FACE, None, as_heading(towards) + 1, NOBODY, None, 0, **limits)
    goal, target = _aim(_required(towards, "towards"))
    return _order(components.FACE, goal, 0, target, None, 0, **limits)


def open_door(at: Goal, **limits: Unpack[Limits]) -> Order:
    """An order to go up to the door `at` an (x, y) and open it, without going through.

    It is DONE once the door is open, and FAILED if the unit's type may not open it. Doors on a unit's route need no
    order.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return _order(components.OPEN, _required(at, "the door"), 0, NOBODY, None, 0, **limits)


def _aim(at: Goal | Target) -> tuple[Goal | None, int]:
    """A unit is followed as it moves; a place is not."""
    if at is TARGET or isinstance(at, Enemy | Unit):
        return None, target_code(at)
    return at, NOBODY


def _fight(kind: int, goal: Goal | None, target: int, query: Query, every: int, limits: Limits) -> Order:
    return _order(kind, goal, 0, target, _required(query, "the query"), as_ticks(every, "every", 1), **limits)
