"""Keeping together: of a side's units that are bound for the same part of the map, those in front slow down."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.components import JOINTLY, TOGETHER
from defilade.ecs.contacts import sector_index
from defilade.ecs.parts import NavigationParts, RoutePart
from defilade.ecs.state import has_step, side_of
from defilade.ecs.workspace import SECTOR_BITS, PacingGroup
from defilade.grid.moves import NOWHERE, point_of

_LEFT_BEHIND = 16  # steps behind the first, from which a unit is not waited for
_SLACK = 0.3  # steps that a unit may be ahead of the middle, times the root of their number, as a crowd needs depth
_COLUMN = 40  # units, for which a planner may be one more step ahead
_SLOWED = 0.25  # never 0, or a leader in a doorway would hold up those that it waits for


@inline
def _party_of(state: NavigationParts, slot: int) -> PacingGroup:
    x, y = point_of(state.route[slot].destination, state.grid)
    return state.work.parties[sector_index(state, side_of(state, slot), x >> SECTOR_BITS, y >> SECTOR_BITS)]


@inline
def _steps_left(state: RoutePart, slot: int) -> int:
    route = state.route[slot]
    return route.length - route.index + route.steps_beyond


@helper
def keep_pace(state: NavigationParts) -> None:
    pacers, count = state.listing, 0
    for slot in range(state.slot_count):
        movement, route = state.movement[slot], state.route[slot]
        if movement.manner & TOGETHER:
            movement.pace = 1.0
            # Not for a firing position, nor for a step out of danger by one that is bound nowhere.
            if has_step(route) and state.claim[slot].cell == NOWHERE and route.destination != NOWHERE:
                party, left = _party_of(state, slot), _steps_left(state, slot)
                party.size += 1
                party.least = left if party.least == 0 else min(party.least, left)
                pacers[count] = slot
                count += 1
    for index in range(count):
        party, left = _party_of(state, pacers[index]), _steps_left(state, pacers[index])
        # Slowing down for one that is queueing would only make the queue longer.
        if left < party.least + _LEFT_BEHIND and not (state.movement[pacers[index]].waited and left > party.least):
            party.total, party.count = party.total + left, party.count + 1
    for index in range(count):
        party = _party_of(state, pacers[index])
        slack = 0.5 + _SLACK * math.sqrt(party.count)
        if state.movement[pacers[index]].manner & JOINTLY:  # a long column would crawl, and its plan forms it up anyway
            slack += party.size * party.size / (_COLUMN * _COLUMN)
        if _steps_left(state, pacers[index]) < party.total / party.count - slack:
            state.movement[pacers[index]].pace = _SLOWED
    for index in range(count):
        party = _party_of(state, pacers[index])
        party.least = party.size = party.total = party.count = 0
