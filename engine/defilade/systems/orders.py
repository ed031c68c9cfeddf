"""Giving an order, and carrying it out. What each kind does is in `defilade.orders`, and is called by address."""

from defilade.compiled import helper, inline
from defilade.compiled.indirect import ask_at, call_at
from defilade.ecs.components import FOREVER, JOINTLY, NEVER, NOBODY, NONE, TOGETHER, USUAL_TARGETING, WARY
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
from defilade.ecs.events import ORDER, emit
from defilade.ecs.interrupts import DONE, ENEMY_LOST, ENEMY_SEEN, TIMEOUT
from defilade.ecs.orders import IDLE, SEARCHES, WAIT, OrderCode, entry_of
from defilade.ecs.planning import NO_ROLE
from defilade.ecs.state import State, now, team_of
from defilade.grid.moves import NOWHERE
from defilade.systems.budget import pay_for_work
from defilade.tactics.candidates import AT_TARGET, resolve


@helper
def _begin(state: State, slot: int, code: OrderCode) -> None:
    order, weapon, tick = state.order[slot], state.weapon[slot], now(state)
    entry = entry_of(state.model.order_kinds, code.kind)
    nearest = nearest_enemy(state, slot, ANY_DISTANCE) if code.target == AT_TARGET or code.goal == AT_TARGET else NOBODY
    order.kind, order.traits, order.plan, order.until = code.kind, entry.traits, code.plan, code.until
    order.argument_0, order.argument_1, order.argument_2 = code.argument_0, code.argument_1, code.argument_2
    order.quarry = nearest if code.target == AT_TARGET else code.target
    order.goal = resolve(state, slot, code.goal, nearest, state.identity[slot].goal)
    order.aim, order.crowded = NOWHERE, False
    order.given_at, order.ticks, order.think_at, order.think_every = tick, code.ticks, tick, code.think_every
    order.ends_at = NEVER if code.ticks == FOREVER else min(tick + code.ticks, NEVER)
    weapon.targeting = weapon.usual_targeting if code.targeting == USUAL_TARGETING else code.targeting
    state.movement[slot].manner, state.movement[slot].pace = code.manner, 1.0
    state.has_pacers |= code.manner & TOGETHER
    state.has_planners |= code.manner & JOINTLY
    if not code.manner & JOINTLY:
        state.post[slot].role = NO_ROLE
    if state.has_cones:
        state.vision[slot].wanted = NONE
    if not order.traits & IDLE:
        state.claim[slot].gathers_at = NOWHERE
    if entry.start:
        call_at(entry.start, (state, slot, code.target))
    # What it waits for may already be so.
    state.alerts[slot].news = code.until & (ENEMY_SEEN if state.senses[slot].sees_enemy else ENEMY_LOST)


@helper
def give_order(state: State, slot: int, code: OrderCode) -> None:
    """There must be room for one event."""
    _begin(state, slot, code)
    order = state.order[slot]
    event = emit(state, ORDER, slot, 0, float(order.kind))
    event.origin, event.source_known_to = NOWHERE if order.traits & SEARCHES else order.goal, event.known_to
    if order.quarry != NOBODY:
        event.source_slot, event.source = order.quarry, state.identity[order.quarry].key


@inline
def plain_order(kind: int, goal: int, target: int, plan: int, think_every: int, ticks: int) -> OrderCode:
    """One with no interrupts, no manner and no arguments of its own."""
    return OrderCode(kind, goal, target, plan, think_every, ticks, 0, USUAL_TARGETING, 0, 0, 0, 0)


@helper
def rest(state: State, slot: int, ticks: int) -> None:
    """Stay and fire, for want of an order. A wary unit stays so."""
    wary = state.movement[slot].manner & WARY
    _begin(state, slot, plain_order(WAIT, NOWHERE, NOBODY, NONE, 0, ticks))
    state.movement[slot].manner = wary


@inline
def carry_out(state: State, slot: int) -> int:
    """Move a unit's order on. Returns how it has ended, or 0, or a request."""
    order = state.order[slot]
    if order.ends_at <= state.tick:
        return DONE if order.traits & IDLE else TIMEOUT
    step = entry_of(state.model.order_kinds, order.kind).step
    outcome = ask_at(step, (state, slot)) if step else 0
    if state.work.is_working:
        pay_for_work(state, team_of(state, slot))
    return outcome
