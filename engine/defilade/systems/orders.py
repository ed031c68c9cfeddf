"""Giving an order, and carrying it out."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.chance import STAGGER, draw, key_for
from defilade.ecs.components import (
    ADVANCE,
    ATTACK,
    FOREVER,
    HOLD,
    HUNT,
    MARCH,
    MOVE,
    NEVER,
    NOBODY,
    NONE,
    STEERED,
    TAKE,
    TOGETHER,
    USE,
    USUAL_TARGETING,
    WAIT,
    OrderCode,
)
from defilade.ecs.contacts import ANY_DISTANCE, best_quarry, nearest_enemy
from defilade.ecs.events import ORDER, emit
from defilade.ecs.interrupts import DONE, ENEMY_LOST, ENEMY_SEEN, FAILED, TIMEOUT
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.ecs.state import (
    State,
    can_stand,
    cell_of,
    claimant,
    contact_of,
    head_for,
    holds_seen_stranger,
    lacks_layers,
    nav_of,
    now,
    set_claim,
    side_of,
    team_of,
)
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.systems.actions import BESIDE, act, natural_target, stay
from defilade.systems.destinations import gathering_place, nearest_reachable
from defilade.systems.formations import AS_MOVE, march
from defilade.systems.pursuit import choose_quarry, engage, take_position
from defilade.systems.searching import search
from defilade.tactics.candidates import AT_TARGET, resolve


@helper
def _begin(state: State, slot: int, code: OrderCode) -> None:
    kind, goal, reach, target, plan, every, ticks, until, targeting, manner = code
    order, weapon, tick = state.order[slot], state.weapon[slot], now(state)
    nearest = nearest_enemy(state, slot, ANY_DISTANCE) if target == AT_TARGET or goal == AT_TARGET else NOBODY
    if kind == USE and target == AT_TARGET:
        nearest = natural_target(state, slot, reach, nearest)
    order.kind, order.goal_reach, order.quarry = kind, reach, nearest if target == AT_TARGET else target
    if kind == ATTACK and target == AT_TARGET:
        order.quarry = best_quarry(state, slot, ANY_DISTANCE)
    order.goal = resolve(state, slot, goal, nearest, state.identity[slot].goal)
    order.aim, order.crowded, order.think_every, order.plan, order.until = NOWHERE, False, every, plan, until
    order.given_at, order.ticks, order.think_at = tick, ticks, NEVER if kind == WAIT else tick
    order.ends_at = NEVER if ticks == FOREVER else min(tick + ticks, NEVER)
    weapon.targeting = weapon.usual_targeting if targeting == USUAL_TARGETING else targeting
    state.movement[slot].manner, state.movement[slot].pace = manner, 1.0
    state.has_pacers |= manner & TOGETHER
    if state.has_cones:
        state.vision[slot].wanted = NONE
    if kind == WAIT:
        stay(state, slot)
    else:
        state.claim[slot].gathers_at = NOWHERE
    # What it waits for may already be so.
    state.alerts[slot].news = until & (ENEMY_SEEN if state.senses[slot].sees_enemy else ENEMY_LOST)


@helper
def give_order(state: State, slot: int, code: OrderCode) -> None:
    """There must be room for one event."""
    _begin(state, slot, code)
    order = state.order[slot]
    event = emit(state, ORDER, slot, order.kind, 0.0)
    event.origin, event.source_known_to = order.goal if order.kind != HUNT else NOWHERE, event.known_to
    if order.quarry != NOBODY:
        event.source_slot, event.source = order.quarry, state.identity[order.quarry].key


@helper
def rest(state: State, slot: int, ticks: int) -> None:
    """Stay and fire, for want of an order."""
    _begin(state, slot, (WAIT, NOWHERE, 0, NOBODY, NONE, 0, ticks, 0, USUAL_TARGETING, 0))


@helper
def _go_to_goal(state: State, slot: int) -> int:
    order, claim, nav, grid = state.order[slot], state.claim[slot], nav_of(state, slot), state.grid
    team, here = team_of(state, slot), cell_of(state, slot)
    if order.aim == NOWHERE:
        order.aim = nearest_reachable(state, slot, order.goal, state.chooser.scratch)
    if (
        claim.gathers_at != order.aim
        or not can_stand(state, nav, claim.cell)
        or holds_seen_stranger(state, team, claim.cell)
    ):
        in_reach = squared_distance(here, order.goal, grid) <= order.goal_reach
        place = here
        if not (in_reach and claimant(state, side_of(state, slot), place) in (NOBODY, slot)):
            if not (in_reach or order.crowded or squared_distance(here, order.aim, grid) <= BESIDE):
                set_claim(state, slot, NOWHERE)
                head_for(state, slot, order.aim)
                return 0
            place = gathering_place(state, slot, order.aim, state.chooser.walk)
        set_claim(state, slot, place)
        if place == NOWHERE:
            return FAILED
        claim.gathers_at = order.aim
    head_for(state, slot, claim.cell)
    if here != claim.cell:
        return 0
    return DONE if squared_distance(order.aim, order.goal, grid) <= order.goal_reach else FAILED


@inline
def _put_off_thinking(state: State, slot: int) -> None:
    """A unit with nothing to shoot at thinks again sooner. The jitter spreads a squad's thinking over ticks."""
    order = state.order[slot]
    delay = float(order.think_every)
    if state.weapon[slot].target == NOBODY and order.kind != HOLD:
        delay = min(delay, 2.0 * state.movement[slot].step_ticks)
    jitter = 0.75 + 0.5 * draw(key_for(state.seed, STAGGER, state.tick, state.identity[slot].serial), 0)
    order.think_at = min(state.tick + math.ceil(delay * jitter), NEVER)


@helper
def _think(state: State, slot: int) -> int:
    order = state.order[slot]
    if order.kind in (MOVE, TAKE):
        order.think_at = NEVER
        return FAILED if order.kind == TAKE and not take_position(state, slot, order.quarry) else 0
    _put_off_thinking(state, slot)
    if order.kind == HOLD:
        take_position(state, slot, NOBODY)
        return 0
    if state.has_cones:
        state.vision[slot].wanted = NONE
    if order.kind != ATTACK:
        choose_quarry(state, slot)
    if order.quarry != NOBODY and not engage(state, slot):
        order.quarry = NOBODY
        if order.kind == ATTACK:
            return FAILED
    if order.quarry != NOBODY:
        order.crowded = False
    elif order.kind == HUNT:
        if state.model.side_count == 1:
            return DONE
        search(state, slot)
    return 0


@inline
def _has_run_out_of_way(state: State, slot: int) -> bool:
    """It has just come to where a chase or a search was taking it, and that is no place to stay."""
    has_arrived = state.route[slot].destination == NOWHERE and state.movement[slot].moved_at == state.tick - 1
    return has_arrived and state.claim[slot].cell == NOWHERE


@inline
def carry_out(state: State, slot: int) -> int:
    """Move a unit's order on. Returns how it has ended, or 0, or a request."""
    order = state.order[slot]
    if order.ends_at <= state.tick:
        return DONE if order.kind == WAIT else TIMEOUT
    if order.kind in (WAIT, STEERED):
        return 0
    if order.kind == MARCH:
        ending = march(state, slot)
        return _go_to_goal(state, slot) if ending == AS_MOVE else ending
    if order.kind >= USE:
        return act(state, slot)
    if order.goal == NOWHERE or (order.kind == ATTACK and order.quarry == NOBODY):
        return FAILED
    if order.kind == ATTACK and not contact_of(state, team_of(state, slot), order.quarry).known:
        return DONE if contact_of(state, team_of(state, slot), order.quarry).killed else FAILED
    if order.kind not in (MOVE, TAKE) and (state.alerts[slot].news & ENEMY_SEEN or _has_run_out_of_way(state, slot)):
        order.think_at = state.tick
    if order.think_at <= state.tick:
        if order.plan != NONE and lacks_layers(state, slot, state.plans[order.plan].layers):
            return NEEDS_LAYERS
        ending = _think(state, slot)
        if ending:
            return ending
    if order.kind == MOVE or (order.kind == ADVANCE and order.quarry == NOBODY):
        return _go_to_goal(state, slot)
    return DONE if order.kind == TAKE and cell_of(state, slot) == state.claim[slot].cell else 0
