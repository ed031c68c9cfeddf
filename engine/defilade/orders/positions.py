"""Taking the cell that a query chooses, once or again and again."""

from typing import Unpack

from defilade.ecs.components import NEVER, NOBODY
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.orders import DECIDES_ONCE
from defilade.ecs.parts import DecisionParts
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.ecs.state import State, cell_of
from defilade.grid.moves import NOWHERE
from defilade.orders.order import GOAL, Goal, Limits, Order, Target, as_ticks, as_whom, make_order
from defilade.orders.registry import Given, OrderKind
from defilade.systems.budget import unit_has_turn
from defilade.systems.pursuit import awaits_layers, must_think, put_off_thinking, take_position
from defilade.tactics.query import Query

TAKE = OrderKind("take", traits=DECIDES_ONCE, has_query=True)
HOLD = OrderKind("hold", has_query=True)


def take(query: Query, *, target: Target | None = None, goal: Goal | None = None, **limits: Unpack[Limits]) -> Order:
    """An order to claim the best cell of `query` and go there. DONE on arrival; FAILED at once if no cell passes.

    In the query, TARGET stands for `target`, by default the nearest known enemy. GOAL stands for `goal`, by default the
    unit's.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return make_order(TAKE, limits, goal=GOAL if goal is None else goal, target=as_whom(target), query=query)


@TAKE.step
def _take(state: DecisionParts, slot: int) -> int:
    order = state.order[slot]
    if order.goal == NOWHERE:
        return FAILED
    if order.think_at <= state.tick:
        if not unit_has_turn(state, slot):
            return 0
        if awaits_layers(state, slot):
            return NEEDS_LAYERS
        order.think_at = NEVER
        if not take_position(state, slot, order.quarry):
            return FAILED
    return DONE if cell_of(state, slot) == state.claim[slot].cell else 0


@TAKE.words
def _taking(given: Given) -> str:
    return f"take the position that {given.query_name!r} chooses"


def hold(query: Query, *, goal: Goal | None = None, every: int = 20, **limits: Unpack[Limits]) -> Order:
    """An order to stay on the best cell of `query`, which is run again `every` so many ticks. It never ends by itself.

    In the query, GOAL stands for `goal`, by default the unit's.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return make_order(HOLD, limits, goal=GOAL if goal is None else goal, query=query, every=as_ticks(every, "every", 1))


@HOLD.step
def _hold(state: State, slot: int) -> int:
    if state.order[slot].goal == NOWHERE:
        return FAILED
    if must_think(state, slot):
        if awaits_layers(state, slot):
            return NEEDS_LAYERS
        put_off_thinking(state, slot, False)
        take_position(state, slot, NOBODY)
    return 0


@HOLD.words
def _holding(given: Given) -> str:
    return f"hold the position that {given.query_name!r} chooses"
