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
    MOVE,
    NEVER,
    NOBODY,
    NONE,
    STEERED,
    TAKE,
    USE,
    USUAL_TARGETING,
    WAIT,
    OrderCode,
)
from defilade.ecs.contacts import ANY_DISTANCE, nearest_enemy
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
    team_board,
    team_of,
)
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import bit_at
from defilade.systems.actions import BESIDE, act, heals, neediest_friend, stay
from defilade.systems.destinations import gathering_place, nearest_reachable, place_to_back_off_to, unexplored_cell
from defilade.tactics.candidates import AT_TARGET, resolve
from defilade.tactics.scoring import FINALISTS, choose

_ENGAGE_BEYOND_SIGHT = 3
_REST_AFTER_FULL_SEARCH = 50


@helper
def _begin(state: State, slot: int, code: OrderCode) -> None:
    kind, goal, reach, target, plan, every, ticks, until, targeting, sneaks = code
    order, weapon, tick = state.order[slot], state.weapon[slot], now(state)
    nearest = nearest_enemy(state, slot, ANY_DISTANCE) if target == AT_TARGET or goal == AT_TARGET else NOBODY
    if kind == USE and target == AT_TARGET and heals(state, slot, reach):
        nearest = neediest_friend(state, slot)
    order.kind, order.goal_reach, order.quarry = kind, reach, nearest if target == AT_TARGET else target
    order.goal = resolve(state, slot, goal, nearest, state.identity[slot].goal)
    order.aim, order.crowded, order.think_every, order.plan, order.until = NOWHERE, False, every, plan, until
    order.given_at, order.ticks, order.think_at = tick, ticks, NEVER if kind == WAIT else tick
    order.ends_at = NEVER if ticks == FOREVER else min(tick + ticks, NEVER)
    weapon.targeting = weapon.usual_targeting if targeting == USUAL_TARGETING else targeting
    state.movement[slot].sneaks = sneaks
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


@helper
def _take_position(state: State, slot: int, target: int) -> bool:
    cell = choose(state, slot, state.order[slot].plan, target, state.order[slot].goal, FINALISTS)
    if cell != NOWHERE:
        set_claim(state, slot, cell)
        head_for(state, slot, cell)
    return cell != NOWHERE


@helper
def _engage(state: State, slot: int, enemy: int) -> bool:
    """Take a firing position against an enemy, or else close with it. False if the unit can do neither."""
    order, grid, here = state.order[slot], nav_of(state, slot).grid, cell_of(state, slot)
    contact = contact_of(state, team_of(state, slot), enemy)
    distance, in_view = squared_distance(here, contact.cell, grid), contact.seen_at == state.tick
    worth_asking = state.weapon[slot].range + state.plans[order.plan].radius
    if in_view and distance <= worth_asking * worth_asking and _take_position(state, slot, enemy):
        return True
    if in_view and distance < state.weapon[slot].least_reach:
        place = place_to_back_off_to(state, slot, contact.cell)
        if place != NOWHERE:
            set_claim(state, slot, place)
            head_for(state, slot, place)
            return True
    if order.kind == ADVANCE and grid.regions[contact.cell] != grid.regions[here]:
        return False
    spot, destination = (
        nearest_reachable(state, slot, contact.cell, state.chooser.scratch),
        state.route[slot].destination,
    )
    if not in_view and squared_distance(here, spot, grid) <= BESIDE:
        contact.known = False  # the trail is cold
    set_claim(state, slot, NOWHERE)
    # A small shift in a distant enemy is not worth a new path.
    if destination == NOWHERE or 16 * squared_distance(destination, spot, grid) > distance:
        head_for(state, slot, spot)
    return True


@helper
def _explore(state: State, slot: int) -> None:
    order, explored = state.order[slot], team_board(state, state.explored, team_of(state, slot))
    x, y = point_of(max(order.aim, 0), state.grid)
    if order.aim == NOWHERE or bit_at(explored, state.views.row_words, x, y):
        order.aim = unexplored_cell(state, slot)
    regions = nav_of(state, slot).grid.regions
    if order.aim != NOWHERE and regions[order.aim] != regions[cell_of(state, slot)]:
        # What lies over the water may be seen from the shore.
        shore, order.aim = nearest_reachable(state, slot, order.aim, state.chooser.scratch), NOWHERE
        if state.danger[shore] == 0:
            order.think_at += _REST_AFTER_FULL_SEARCH
            set_claim(state, slot, NOWHERE)
            head_for(state, slot, shore)
            return
    if order.aim == NOWHERE:
        order.think_at += _REST_AFTER_FULL_SEARCH
    else:
        set_claim(state, slot, NOWHERE)
    head_for(state, slot, order.aim)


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
    order, weapon = state.order[slot], state.weapon[slot]
    if order.kind in (MOVE, TAKE):
        order.think_at = NEVER
        return FAILED if order.kind == TAKE and not _take_position(state, slot, order.quarry) else 0
    _put_off_thinking(state, slot)
    if order.kind == HOLD:
        _take_position(state, slot, NOBODY)
        return 0
    if order.kind != ATTACK:
        near = math.sqrt(weapon.view_reach) + _ENGAGE_BEYOND_SIGHT
        reach = ANY_DISTANCE if order.kind == HUNT else int(near * near)
        order.quarry = nearest_enemy(state, slot, reach) if weapon.reach or order.kind == HUNT else NOBODY
    if order.quarry != NOBODY and not _engage(state, slot, order.quarry):
        order.quarry = NOBODY
    if order.quarry != NOBODY:
        order.crowded = False
    elif order.kind == HUNT:
        if state.model.side_count == 1:
            return DONE
        _explore(state, slot)
    return 0


@inline
def carry_out(state: State, slot: int) -> int:
    """Move a unit's order on. Returns how it has ended, or 0, or a request."""
    order = state.order[slot]
    if order.ends_at <= state.tick:
        return DONE if order.kind == WAIT else TIMEOUT
    if order.kind in (WAIT, STEERED):
        return 0
    if order.kind >= USE:
        return act(state, slot)
    if order.goal == NOWHERE or (order.kind == ATTACK and order.quarry == NOBODY):
        return FAILED
    if order.kind == ATTACK and not contact_of(state, team_of(state, slot), order.quarry).known:
        return DONE if contact_of(state, team_of(state, slot), order.quarry).killed else FAILED
    if order.kind not in (MOVE, TAKE) and state.alerts[slot].news & ENEMY_SEEN:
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
