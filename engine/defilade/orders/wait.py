"""Staying put."""

from defilade.ecs.components import NEVER
from defilade.ecs.interrupts import Event
from defilade.ecs.orders import WAIT_TRAITS
from defilade.ecs.parts import OrderParts
from defilade.ecs.specs import Targeting
from defilade.orders.order import Order, make_order
from defilade.orders.registry import OrderKind
from defilade.systems.actions import stay

WAIT = OrderKind("wait", traits=WAIT_TRAITS)


def wait(ticks: float | None = None, *, until: Event | None = None, fire: bool | Targeting = True) -> Order:
    """An order to stay here and shoot. It is DONE after `ticks`, and by default never.

    It ends early on any event in `until`. `fire=False` holds fire; see `Order`.
    """
    return make_order(WAIT, {"until": until, "ticks": ticks, "fire": fire})


@WAIT.start
def _start(state: OrderParts, slot: int, target: int) -> None:
    state.order[slot].think_at = NEVER
    stay(state, slot)
