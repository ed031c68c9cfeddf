"""Fighting whoever can be found."""

from typing import Unpack

from defilade.ecs.contacts import ANY_DISTANCE, best_quarry
from defilade.ecs.interrupts import DONE
from defilade.ecs.orders import FOLLOWS_PLAN, SEARCHES
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.ecs.state import State
from defilade.orders import queries
from defilade.orders.order import GOAL, Limits, Order, as_ticks, make_order
from defilade.orders.registry import OrderKind
from defilade.systems.pursuit import awaits_layers, fight_quarry, must_think, put_off_thinking
from defilade.systems.searching import search
from defilade.tactics.query import Query

HUNT = OrderKind("hunt", traits=SEARCHES | FOLLOWS_PLAN, has_query=True)


def hunt(*, position: Query = queries.FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to fight the nearest enemy that the unit can get a shot at, or else to search the map for one.

    It is DONE only if there is no other side to fight. The query `position` chooses where to shoot from, `every` so
    many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return make_order(HUNT, limits, goal=GOAL, query=position, every=as_ticks(every, "every", 1))


@HUNT.step
def _step(state: State, slot: int) -> int:
    if state.post[slot].role or not must_think(state, slot):
        return 0
    if awaits_layers(state, slot):
        return NEEDS_LAYERS
    put_off_thinking(state, slot, True)
    state.order[slot].quarry = best_quarry(state, slot, ANY_DISTANCE)
    if not fight_quarry(state, slot):
        if state.model.side_count == 1:
            return DONE
        search(state, slot)
    return 0
