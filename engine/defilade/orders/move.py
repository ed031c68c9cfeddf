"""Going to a goal."""

from typing import Annotated, Unpack

from msgspec import Meta

from defilade.ecs.components import NEVER
from defilade.ecs.interrupts import FAILED
from defilade.ecs.orders import DECIDES_ONCE, GOES_TO_GOAL
from defilade.ecs.parts import DecisionParts
from defilade.grid.checks import as_number
from defilade.grid.moves import NOWHERE
from defilade.grid.sight import reach_of
from defilade.orders.order import Goal, Limits, Order, make_order, required
from defilade.orders.registry import Given, OrderKind, Parameter
from defilade.systems.actions import go_to_goal

MOVE = OrderKind(
    "move",
    Parameter("within", Annotated[float, Meta(ge=0)], lambda _, cells: reach_of(cells), default=0),
    traits=DECIDES_ONCE | GOES_TO_GOAL,
)
_reach_of = MOVE.reader("within")


def move(goal: Goal, *, within: float = 0, **limits: Unpack[Limits]) -> Order:
    """An order to go to `goal`, an (x, y) or a place such as HOME, by a route that avoids heat, shooting on the way.

    It is DONE on arrival, or once the unit is `within` that many cells of the goal. If friends fill the goal, the
    nearest free cell counts. If there is no way, it goes as near as it can and is FAILED.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    arguments = (("within", float(as_number(within, "within"))),) if within else ()
    return make_order(MOVE, limits, goal=required(goal, "the goal"), arguments=arguments)


@MOVE.step
def _step(state: DecisionParts, slot: int) -> int:
    order = state.order[slot]
    if order.goal == NOWHERE:
        return FAILED
    if order.think_at <= state.tick:
        order.think_at = NEVER
    return go_to_goal(state, slot, _reach_of(order))


@MOVE.words
def _words(given: Given) -> str:
    return "move" if given.goal is None else f"move to {given.goal}"
