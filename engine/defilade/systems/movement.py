"""Moving along routes, one unit to a cell. Wide units, and those held up at a link, go first; see `passing.py`.

All moves of a tick are bids on the same state. A contested cell goes by lot, a column follows its leader into
the cells that it leaves, and friends who block each other in a ring all move at once.
"""

import math

from defilade.compiled import helper, inline, prefetch
from defilade.ecs.chance import RIGHT_OF_WAY, key_for
from defilade.ecs.components import NOBODY, SNEAKING
from defilade.ecs.events import has_room
from defilade.ecs.parts import AimingParts, OrderParts, RoutePart, UnitPart
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import (
    State,
    can_stand,
    cell_of,
    extent_of,
    flip_presence,
    has_step,
    is_foe,
    nav_of,
    team_of,
)
from defilade.grid.moves import NOWHERE
from defilade.systems.crowds import must_change_places, sidestep
from defilade.systems.facing import turn_units
from defilade.systems.pacing import keep_pace
from defilade.systems.passing import make_way
from defilade.systems.steps import ROUNDING, price_of_step, ready_step, take_step, wait_to_step
from defilade.systems.system import System

SNEAKING_PACE = 0.5  # of its speed
_CACHED_MOVERS = 64
_AHEAD = 6
_PACE_EVERY = 2  # ticks


@helper
def _place(state: RoutePart, slot: int, cell: int, price: float) -> None:
    """Move a unit of one cell. The caller sees to the cell that it leaves."""
    flip_presence(state, team_of(state, slot), cell_of(state, slot))
    flip_presence(state, team_of(state, slot), cell)
    state.occupant[cell] = slot
    take_step(state, slot, cell, price)


@inline
def _is_worth_passing(state: RoutePart, slot: int, other: int) -> bool:
    movement = state.movement[slot]
    ahead = state.movement[other]
    is_slower, is_late = (
        ahead.speed * ahead.pace < movement.speed * movement.pace,
        2 * movement.waited >= movement.step_ticks,
    )
    return team_of(state, other) != team_of(state, slot) or not has_step(state.route[other]) or is_slower or is_late


@inline
def _right_of_way(state: UnitPart, slot: int) -> int:
    return key_for(state.seed, RIGHT_OF_WAY, state.tick, state.identity[slot].serial)


@helper
def _bid(state: State, slot: int) -> None:
    cell = ready_step(state, slot)
    other = NOBODY if cell == NOWHERE else state.occupant[cell]
    if other != NOBODY and _is_worth_passing(state, slot, other):
        sidestep(state, slot)
        cell = ready_step(state, slot)
    state.intents[slot].cell, state.intents[slot].trail = cell, 0
    if cell == NOWHERE:
        return
    rival = state.work.bids[cell] - 1
    if rival == NOBODY or _right_of_way(state, slot) > _right_of_way(state, rival):
        state.work.bids[cell] = slot + 1


@helper
def _fill(state: RoutePart, cell: int) -> None:
    """Let the winner into an empty cell, then the winner of the cell that it left, and so on."""
    bids = state.work.bids
    while state.occupant[cell] == NOBODY and bids[cell]:
        slot = bids[cell] - 1
        left = cell_of(state, slot)
        bids[cell], state.intents[slot].cell, state.occupant[left] = 0, NOWHERE, NOBODY
        _place(state, slot, cell, state.intents[slot].price)
        cell = left


@helper
def _can_step(state: AimingParts, slot: int, cell: int) -> bool:
    return price_of_step(state, slot, cell) < math.inf and can_stand(nav_of(state, slot), cell)


@helper
def _unblock(state: OrderParts, first: int) -> None:
    """Follow a blocked unit's chain of friends to its end: a ring to turn, or a friend at rest to deal with."""
    intents, bids = state.intents, state.work.bids
    slot = first
    while intents[slot].cell != NOWHERE and intents[slot].trail == 0:
        intents[slot].trail = first + 1
        cell = intents[slot].cell
        other = int(state.occupant[cell])
        if is_foe(state, team_of(state, slot), other) or extent_of(state, other):
            return
        if state.route[other].destination == NOWHERE:
            friend = state.movement[other]
            can_move = friend.speed > 0 and friend.progress >= 0 and friend.moved_at != state.tick
            if can_move and must_change_places(state, slot, other) and _can_step(state, other, cell_of(state, slot)):
                bids[cell], intents[slot].cell = 0, NOWHERE
                _place(state, other, cell_of(state, slot), price_of_step(state, other, cell_of(state, slot)))
                _place(state, slot, cell, intents[slot].price)
            return
        slot = other
    if intents[slot].trail == first + 1:
        while intents[slot].cell != NOWHERE:
            cell = intents[slot].cell
            ahead = int(state.occupant[cell])
            bids[cell], intents[slot].cell = 0, NOWHERE
            _place(state, slot, cell, intents[slot].price)
            slot = ahead


@inline
def _fetch_ahead(state: RoutePart, soon: int, later: int) -> None:
    """A large army outgrows the processor's cache: fetch a unit's step, and later that cell, ahead of time."""
    prefetch(state.steps, later * state.route_room + state.route[later].index)
    cell = state.steps[soon * state.route_room + min(state.route[soon].index, state.route_room - 1)].cell
    prefetch(state.occupant, cell)
    prefetch(state.work.bids, cell)
    prefetch(nav_of(state, soon).ground, cell)
    prefetch(state.occupant, cell_of(state, soon))
    prefetch(nav_of(state, soon).grid.moves, cell_of(state, soon))


@helper
def _move_round(state: State, count: int) -> None:
    movers, intents = state.listing, state.intents
    for index in range(count):
        if count > _CACHED_MOVERS and index + 2 * _AHEAD < count:
            _fetch_ahead(state, movers[index + _AHEAD], movers[index + 2 * _AHEAD])
        _bid(state, movers[index])
    for index in range(count):
        if intents[movers[index]].cell != NOWHERE:
            _fill(state, intents[movers[index]].cell)
    for index in range(count):
        _unblock(state, movers[index])
    for index in range(count):
        slot = movers[index]
        intent = intents[slot]
        if intent.cell != NOWHERE:
            wait_to_step(state, slot)
            state.work.bids[intent.cell], intent.cell = 0, NOWHERE
        intent.trail = 0


@helper
def move_units(state: State) -> int:
    if state.model.has_doors and not has_room(state, state.slot_count):
        return NEEDS_ROOM
    if state.has_pacers and state.tick % _PACE_EVERY == 0:
        keep_pace(state)
    movers, count, cheapest = state.listing, 0, min(state.model.cheapest, state.grid.links.cheapest)
    for slot in range(state.slot_count):
        if not state.health[slot].alive:
            continue
        movement = state.movement[slot]
        speed = movement.speed * (min(movement.pace, SNEAKING_PACE) if movement.manner & SNEAKING else movement.pace)
        progress = movement.progress + speed * (1 - state.health[slot].suppression / 2)
        if has_step(state.route[slot]):
            movement.progress, movement.under_way = progress, True
            movers[count] = slot
            count += progress + ROUNDING >= cheapest and movement.speed > 0
        else:
            # At rest nothing is saved up. A step that was cut short is kept, and a nudge is paid off.
            movement.progress = min(progress, max(movement.progress, 0.0) if movement.under_way else 0.0)
    steps = 0
    while count:
        _move_round(state, make_way(state, count) if state.model.widest or state.grid.links.count else count)
        steps += 1
        faster = 0
        for index in range(count):
            movement = state.movement[movers[index]]
            if movement.moved_at == state.tick and movement.waited == 0:
                if steps * cheapest < movement.speed:
                    movers[faster] = movers[index]
                    faster += 1
                else:
                    movement.progress = min(movement.progress, movement.speed)
        count = faster
    if state.has_cones:
        turn_units(state)
    return 0


MOVEMENT = System(
    "movement",
    move_units,
    reads="identity health weapon hearing contacts sectors teams tiles cost pursuit senses visible danger",
    writes="position movement route steps order claim claims claimed occupant presence anyone "
    "listing intents vision events",
)
