"""Carrying out orders: the compiled half of the decisions phase."""

import math

import numpy as np

from defilade.compiled import I32, Struct, helper, inline, kernel
from defilade.ecs.chance import STAGGER, draw, key_for
from defilade.ecs.columns import ADVANCE, ATTACK, HOLD, HUNT, MOVE, NEVER, NOBODY, STEERED, TAKE, WAIT, UnitRow
from defilade.ecs.contacts import nearest_enemy
from defilade.ecs.events import CHECK, DONE, ENDINGS, ENEMY_LOST, ENEMY_SEEN, FAILED, TERRAIN_CHANGED, TIMEOUT
from defilade.ecs.state import State, claimant, contact_of, head_for, holds_seen_enemy, set_claim, team_board
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import bit_at
from defilade.systems.destinations import gathering_place, nearest_reachable, unexplored_cell
from defilade.tactics.chooser import NO_QUERY, Chooser
from defilade.tactics.planner import Planner
from defilade.tactics.scoring import ANY_DISTANCE, FINALISTS, choose

NEEDS_LAYERS = 1 << 16  # in place of an outcome: Python must first make the layers that the order's query reads
RESUME = -1
_BESIDE = 2
_ENGAGE_BEYOND_SIGHT = 3
_REST_AFTER_FULL_SEARCH = 50


class Orders(Struct):
    state: State
    chooser: Chooser
    plan_of: I32
    woken: I32  # pairs of a row and an outcome

    def __init__(self, state: State, planner: Planner) -> None:
        self.state, self.chooser, self.plan_of = state, planner.chooser, planner.plan_of
        self.woken = np.zeros((len(state.units) + 1, 2), np.int32)


@kernel
def give_order(orders: Orders, row: int, order: tuple[int, ...]) -> None:
    """A `kind` of RESUME keeps the unit's order, and changes only what wakes its script and how it fires."""
    kind, goal, reach, target, plan, every, ticks, until, watch, check_every, targeting = order
    state = orders.state
    unit = state.units[row]
    if kind != RESUME:
        unit.order, unit.goal, unit.goal_reach, unit.quarry = kind, goal, reach, target
        unit.aim, unit.crowded, unit.think_every = NOWHERE, False, every
        unit.gathers_at = unit.gathers_at if kind == WAIT else NOWHERE
        unit.think_at = NEVER if kind == WAIT else state.tick
        unit.ends_at = NEVER if ticks < 0 else min(state.tick + ticks, NEVER)
        unit.ordered_at, orders.plan_of[row] = state.tick, plan
    if kind == WAIT and unit.claim != unit.cell:
        _halt(state, row)
    unit.wake_on, unit.targeting = until | watch, targeting
    unit.events = until & (ENEMY_SEEN if unit.sees_enemy else ENEMY_LOST)  # what it waits for may already be so
    # Units take turns to look again, so that they do not all wake in one tick.
    unit.check_at = state.tick + check_every - (state.tick + row) % check_every if check_every else NEVER


@helper
def _halt(state: State, row: int) -> None:
    set_claim(state, row, NOWHERE)
    head_for(state.units[row], NOWHERE)


@helper
def _go_to_goal(orders: Orders, row: int) -> int:
    state, grid = orders.state, orders.state.grid
    unit = state.units[row]
    if unit.aim == NOWHERE:
        unit.aim = nearest_reachable(state, row, unit.goal, orders.chooser.scratch)
    if unit.gathers_at != unit.aim or holds_seen_enemy(state, unit.team, unit.claim):
        in_reach = squared_distance(unit.cell, unit.goal, grid) <= unit.goal_reach
        place = unit.cell
        if not (in_reach and claimant(state, unit.team, place) in (NOBODY, row)):
            if not (in_reach or unit.crowded or squared_distance(unit.cell, unit.aim, grid) <= _BESIDE):
                set_claim(state, row, NOWHERE)
                head_for(unit, unit.aim)
                return 0
            place = gathering_place(state, row, unit.aim, orders.chooser.walk)
        set_claim(state, row, place)
        if place == NOWHERE:
            return FAILED
        unit.gathers_at = unit.aim
    head_for(unit, unit.claim)
    if unit.cell != unit.claim:
        return 0
    return DONE if squared_distance(unit.aim, unit.goal, grid) <= unit.goal_reach else FAILED


@helper
def _take_position(orders: Orders, row: int, target: int) -> bool:
    state = orders.state
    unit = state.units[row]
    cell = choose(orders.chooser, row, orders.plan_of[row], target, unit.goal, FINALISTS)
    if cell != NOWHERE:
        set_claim(state, row, cell)
        head_for(unit, cell)
    return cell != NOWHERE


@helper
def _engage(orders: Orders, row: int, enemy: int) -> bool:
    """Take a firing position against an enemy, or else close with it. False if the unit can do neither."""
    state, grid = orders.state, orders.state.grid
    unit = state.units[row]
    contact = contact_of(state, unit.team, enemy)
    distance, in_view = squared_distance(unit.cell, contact.cell, grid), contact.seen_at == state.tick
    worth_asking = state.kinds[unit.kind].range + orders.chooser.plans[orders.plan_of[row]].reach
    if in_view and distance <= worth_asking * worth_asking and _take_position(orders, row, enemy):
        return True
    if unit.order == ADVANCE and state.grid.regions[contact.cell] != state.grid.regions[unit.cell]:
        return False
    spot = nearest_reachable(state, row, contact.cell, orders.chooser.scratch)
    if not in_view and squared_distance(unit.cell, spot, grid) <= _BESIDE:
        contact.known = False  # the trail is cold
    set_claim(state, row, NOWHERE)
    # A small shift in a distant enemy is not worth a new path.
    if unit.destination == NOWHERE or 16 * squared_distance(unit.destination, spot, grid) > distance:
        head_for(unit, spot)
    return True


@helper
def _explore(state: State, row: int) -> None:
    unit = state.units[row]
    x, y = point_of(max(unit.aim, 0), state.grid)
    if unit.aim == NOWHERE or bit_at(team_board(state, state.explored, unit.team), state.views.row_words, x, y):
        unit.aim = unexplored_cell(state, row)
    if unit.aim == NOWHERE:
        unit.think_at += _REST_AFTER_FULL_SEARCH
    else:
        set_claim(state, row, NOWHERE)
    head_for(unit, unit.aim)


@inline
def _put_off_thinking(state: State, row: int, unit: UnitRow) -> None:
    """A unit with nothing to shoot at thinks again sooner. The jitter spreads a squad's thinking over ticks."""
    delay = float(unit.think_every)
    if unit.target == NOBODY and unit.order != HOLD:
        delay = min(delay, 2.0 * state.kinds[unit.kind].step_ticks)
    jitter = 0.75 + 0.5 * draw(key_for(state.seed, STAGGER, state.tick, row), 0)
    unit.think_at = min(state.tick + math.ceil(delay * jitter), NEVER)


@helper
def _think(orders: Orders, row: int) -> int:
    state = orders.state
    unit = state.units[row]
    kind = state.kinds[unit.kind]
    if unit.order in (MOVE, TAKE):
        unit.think_at = NEVER
        return FAILED if unit.order == TAKE and not _take_position(orders, row, unit.quarry) else 0
    _put_off_thinking(state, row, unit)
    if unit.order == HOLD:
        _take_position(orders, row, NOBODY)
        return 0
    if unit.order != ATTACK:
        near = math.sqrt(kind.view_reach) + _ENGAGE_BEYOND_SIGHT
        reach = ANY_DISTANCE if unit.order == HUNT else int(near * near)
        unit.quarry = nearest_enemy(state, row, reach) if kind.weapon_reach or unit.order == HUNT else NOBODY
    if unit.quarry != NOBODY and not _engage(orders, row, unit.quarry):
        unit.quarry = NOBODY
    if unit.quarry != NOBODY:
        unit.crowded = False
    elif unit.order == HUNT:
        if state.teams[unit.team].size == len(state.units):
            return DONE
        _explore(state, row)
    return 0


@helper
def _progress(orders: Orders, row: int, has_layers: bool) -> int:
    """Move one unit's order on, and return how it has ended, if it has."""
    state = orders.state
    unit = state.units[row]
    if unit.ends_at <= state.tick:
        return DONE if unit.order == WAIT else TIMEOUT
    if unit.order in (WAIT, STEERED):
        return 0
    if unit.order == ATTACK and not contact_of(state, unit.team, unit.quarry).known:
        return DONE if contact_of(state, unit.team, unit.quarry).killed else FAILED
    if unit.events & TERRAIN_CHANGED:
        unit.aim = NOWHERE
    is_fighting = unit.order not in (MOVE, TAKE)
    if unit.events & TERRAIN_CHANGED or (is_fighting and unit.events & ENEMY_SEEN):
        unit.think_at = state.tick
    if unit.think_at <= state.tick:
        plan = orders.plan_of[row]
        if plan != NO_QUERY and orders.chooser.plans[plan].needs_layers and not has_layers:
            return NEEDS_LAYERS
        ending = _think(orders, row)
        if ending:
            return ending
    if unit.order == MOVE or (unit.order == ADVANCE and unit.quarry == NOBODY):
        return _go_to_goal(orders, row)
    return DONE if unit.order == TAKE and unit.cell == unit.claim else 0


@kernel
def carry_out(orders: Orders, only: int, has_layers: bool) -> int:
    """Run one row's order and return its outcome; or for NOBODY run all, list those to wake and count them."""
    state = orders.state
    count = 0
    for row in range(max(only, 0), len(state.units)):
        unit = state.units[row]
        if unit.alive:
            outcome = _progress(orders, row, has_layers)
            if outcome != NEEDS_LAYERS:
                outcome |= (unit.events | (CHECK if unit.check_at <= state.tick else 0)) & unit.wake_on
                unit.events = 0
        else:
            outcome = 0 if unit.finished else ENDINGS
        if only != NOBODY:
            return outcome
        if outcome:
            orders.woken[2 * count], orders.woken[2 * count + 1] = row, outcome
            count += 1
    return count
