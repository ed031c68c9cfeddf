"""Moving along routes, one unit to a cell.

All moves of a tick are bids on the same state. A contested cell goes by lot, a column follows its leader into
the cells that it leaves, and friends who block each other in a ring all move at once.
"""

import numpy as np

from defilade.compiled import I32, Int32, Record, Struct, Table, helper, inline, kernel
from defilade.ecs.chance import RIGHT_OF_WAY, key_for
from defilade.ecs.columns import NOBODY, UnitRow
from defilade.ecs.state import State, flip_presence, head_for, route_of
from defilade.grid.moves import DIAGONAL, NOWHERE, STRAIGHT
from defilade.systems.compiled import CompiledSystem
from defilade.systems.crowds import direction_of_step, has_step, must_change_places, sidestep

_ROUNDING = 1e-9


class _Intent(Record):
    cell: Int32  # where a unit is ready to step now, or NOWHERE
    trail: Int32  # the unit whose chain of blockers led here, plus 1


class Traffic(Struct):
    state: State
    movers: I32
    intents: Table[_Intent]
    bids: I32  # for each cell, the winning row plus 1

    def __init__(self, state: State) -> None:
        self.state = state
        self.movers = np.zeros(len(state.units), np.int32)
        self.intents = _Intent.table(len(state.units))
        self.intents["cell"] = NOWHERE
        self.bids = np.zeros(state.cells, np.int32)


@inline
def _price(state: State, direction: int, cell: int) -> float:
    return float(state.ground[cell] * (1.0 if direction < STRAIGHT else DIAGONAL))


@helper
def _ready_step(state: State, row: int) -> int:
    """The next cell of a unit's route, if it has made the progress to enter it; else NOWHERE."""
    unit = state.units[row]
    if not has_step(unit) or unit.progress + _ROUNDING < 1:
        return NOWHERE
    cell = route_of(state, row)[unit.route_index].cell
    direction = direction_of_step(state.grid, unit.cell, cell)
    if direction == NOWHERE:  # the terrain has changed
        unit.route_index = unit.route_length = 0
        return NOWHERE
    return cell if unit.progress + _ROUNDING >= _price(state, direction, cell) else NOWHERE


@helper
def _place(state: State, row: int, cell: int) -> None:
    """Move a unit by one step. The caller sees to the cell that it leaves."""
    unit = state.units[row]
    direction = direction_of_step(state.grid, unit.cell, cell)
    flip_presence(state, unit.team, unit.cell)
    flip_presence(state, unit.team, cell)
    state.occupant[cell] = row
    unit.progress -= _price(state, direction, cell)
    unit.cell, unit.facing, unit.moved_at, unit.waited = cell, direction, state.tick, 0
    unit.route_index += has_step(unit)
    if cell == unit.destination:
        head_for(unit, NOWHERE)


@inline
def _is_worth_passing(state: State, unit: UnitRow, other: UnitRow) -> bool:
    kind = state.kinds[unit.kind]
    is_slower = state.kinds[other.kind].speed < kind.speed
    return other.team != unit.team or not has_step(other) or is_slower or 2 * unit.waited >= kind.step_ticks


@helper
def _bid(traffic: Traffic, row: int) -> None:
    state = traffic.state
    cell = _ready_step(state, row)
    other = NOBODY if cell == NOWHERE else state.occupant[cell]
    if other != NOBODY and _is_worth_passing(state, state.units[row], state.units[other]):
        sidestep(state, row)
        cell = _ready_step(state, row)
    traffic.intents[row].cell, traffic.intents[row].trail = cell, 0
    if cell == NOWHERE:
        return
    rival = traffic.bids[cell] - 1
    if rival == NOBODY or key_for(state.seed, RIGHT_OF_WAY, state.tick, row) > key_for(
        state.seed, RIGHT_OF_WAY, state.tick, rival
    ):
        traffic.bids[cell] = row + 1


@helper
def _fill(traffic: Traffic, cell: int) -> None:
    """Let the winner into an empty cell, then the winner of the cell that it left, and so on."""
    state = traffic.state
    while state.occupant[cell] == NOBODY and traffic.bids[cell]:
        row = traffic.bids[cell] - 1
        left = state.units[row].cell
        traffic.bids[cell], traffic.intents[row].cell, state.occupant[left] = 0, NOWHERE, NOBODY
        _place(state, row, cell)
        cell = left


@helper
def _unblock(traffic: Traffic, first: int) -> None:
    """Follow a blocked unit's chain of friends to its end: a ring to turn, or a friend at rest to deal with."""
    state, intents, team = traffic.state, traffic.intents, traffic.state.units[first].team
    row = first
    while intents[row].cell != NOWHERE and intents[row].trail == 0:
        intents[row].trail = first + 1
        cell = intents[row].cell
        other = int(state.occupant[cell])
        friend = state.units[other]
        if friend.team != team:
            return
        if friend.destination == NOWHERE:
            can_move = state.kinds[friend.kind].speed > 0 and friend.progress >= 0 and friend.moved_at != state.tick
            if can_move and must_change_places(state, row, other):
                traffic.bids[cell], intents[row].cell = 0, NOWHERE
                _place(state, other, state.units[row].cell)
                _place(state, row, cell)
            return
        row = other
    if intents[row].trail == first + 1:
        while intents[row].cell != NOWHERE:
            cell = intents[row].cell
            ahead = int(state.occupant[cell])
            traffic.bids[cell], intents[row].cell = 0, NOWHERE
            _place(state, row, cell)
            row = ahead


@helper
def _move_round(traffic: Traffic, count: int) -> None:
    state, movers, intents = traffic.state, traffic.movers, traffic.intents
    for index in range(count):
        _bid(traffic, movers[index])
    for index in range(count):
        if intents[movers[index]].cell != NOWHERE:
            _fill(traffic, intents[movers[index]].cell)
    for index in range(count):
        _unblock(traffic, movers[index])
    for index in range(count):
        intent, unit = intents[movers[index]], state.units[movers[index]]
        if intent.cell != NOWHERE:
            unit.waited += 1
            unit.progress = min(
                unit.progress, _price(state, direction_of_step(state.grid, unit.cell, intent.cell), intent.cell)
            )
            traffic.bids[intent.cell], intent.cell = 0, NOWHERE
        intent.trail = 0


@kernel
def _move_units(traffic: Traffic) -> None:
    state, movers = traffic.state, traffic.movers
    count = 0
    for row in range(len(state.units)):
        unit = state.units[row]
        unit.progress += state.kinds[unit.kind].speed * (1 - unit.suppression / 2)
        if not has_step(unit):
            unit.progress = min(unit.progress, 0.0)  # nothing is saved up at rest, but a nudge is paid off
        elif unit.progress + _ROUNDING >= 1:
            movers[count] = row
            count += 1
    steps = 0
    while count:
        _move_round(traffic, count)
        steps += 1
        faster = 0
        for index in range(count):
            unit = state.units[movers[index]]
            speed = state.kinds[unit.kind].speed
            if unit.moved_at == state.tick and unit.waited == 0:
                if steps < speed:
                    movers[faster] = movers[index]
                    faster += 1
                else:
                    unit.progress = min(unit.progress, speed)
        count = faster


class MovementSystem(CompiledSystem):
    def __init__(self, state: State) -> None:
        super().__init__(_move_units, Traffic(state))
