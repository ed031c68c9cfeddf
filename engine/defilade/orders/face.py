"""Turning to face something."""

import numbers
from typing import Annotated, Unpack

from msgspec import Meta

from defilade.ecs.components import NONE
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.state import State, has_cone
from defilade.grid.angles import COMPASS, FULL_CIRCLE, HEADINGS, Compass, as_heading
from defilade.grid.moves import NOWHERE
from defilade.orders.order import Goal, Limits, Order, Target, as_aim, make_order, required
from defilade.orders.registry import Given, OrderKind, Parameter
from defilade.systems.actions import aim_of, stay, turn_to
from defilade.systems.facing import heading_to, set_heading, set_post

FACE = OrderKind("face", Parameter("heading", Annotated[int, Meta(ge=0, lt=FULL_CIRCLE)], default=NONE))
_heading_of = FACE.reader("heading")


def face(towards: Compass | float | Goal | Target, **limits: Unpack[Limits]) -> Order:
    """An order to stop and turn `towards` a direction such as "north", degrees clockwise from east, a place or a unit.

    It is DONE once the unit faces that way. For as long as it stays on that cell, it turns back after each distraction.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire; see `Order`. `sneak`
    and `together` are accepted, but the unit does not move.
    """
    if isinstance(towards, str | numbers.Real):
        return make_order(FACE, limits, arguments=(("heading", as_heading(towards)),))
    goal, target = as_aim(required(towards, "towards"))
    return make_order(FACE, limits, goal=goal, target=target)


@FACE.step
def _step(state: State, slot: int) -> int:
    heading, cell = _heading_of(state.order[slot]), aim_of(state, slot)
    if heading == NONE and cell == NOWHERE:
        return FAILED
    heading = heading_to(state, slot, cell) if heading == NONE else heading
    stay(state, slot)
    if heading != NONE:
        set_post(state, slot, heading)
        if has_cone(state, slot) and state.vision[slot].heading != heading:
            return turn_to(state, slot, heading)
        set_heading(state, slot, heading)
    return DONE


@FACE.words
def _words(given: Given) -> str:
    heading = given.argument("heading")
    if heading == NONE:
        return f"face {given.quarry or given.goal or 'nothing'}"
    return f"face {COMPASS[HEADINGS.index(heading)]}" if heading in HEADINGS else f"face {heading}°"
