"""The order to move in formation."""

from typing import Unpack

from defilade.behaviours.orders import Goal, Limits, Order, move
from defilade.ecs.components import MARCH
from defilade.ecs.formations import FORMATIONS, MOST_SPACING, Formation, pattern_of
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number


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
    return order._replace(kind=MARCH, think_every=pattern_of(formation, int(spacing)))
