"""Going to a goal, and fighting on the way."""

from typing import Unpack

from defilade.ecs.components import NOBODY
from defilade.ecs.interrupts import FAILED
from defilade.ecs.orders import FIGHTS_ON_THE_WAY, FOLLOWS_PLAN, GOES_TO_GOAL
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.ecs.state import State
from defilade.grid.moves import NOWHERE
from defilade.orders import queries
from defilade.orders.order import Goal, Limits, Order, as_ticks, make_order, required
from defilade.orders.registry import Given, OrderKind
from defilade.systems.actions import go_to_goal
from defilade.systems.pursuit import awaits_layers, choose_quarry_nearby, fight_quarry, must_think, put_off_thinking
from defilade.tactics.query import Query

ADVANCE = OrderKind("advance", traits=GOES_TO_GOAL | FIGHTS_ON_THE_WAY | FOLLOWS_PLAN, has_query=True)


def advance(
    goal: Goal, *, position: Query = queries.FIRING_POSITION, every: int = 20, **limits: Unpack[Limits]
) -> Order:
    """An order to attack-move: go to `goal`, but first fight each known enemy near the way.

    It is DONE on arrival. If there is no way, it goes as near as it can and is FAILED. The query `position` chooses
    where to shoot from, `every` so many ticks.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    goal = required(goal, "the goal")
    return make_order(ADVANCE, limits, goal=goal, query=position, every=as_ticks(every, "every", 1))


@ADVANCE.step
def _step(state: State, slot: int) -> int:
    order = state.order[slot]
    if order.goal == NOWHERE:
        return FAILED
    if state.post[slot].role:
        return 0
    if must_think(state, slot):
        if awaits_layers(state, slot):
            return NEEDS_LAYERS
        put_off_thinking(state, slot, True)
        choose_quarry_nearby(state, slot)
        fight_quarry(state, slot)
    return go_to_goal(state, slot, 0) if order.quarry == NOBODY else 0


@ADVANCE.words
def _words(given: Given) -> str:
    return "advance" if given.goal is None else f"advance to {given.goal}"
