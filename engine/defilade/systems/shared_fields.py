"""A large squad with one distant goal shares one backward front, run to its end, in place of a search each."""

import math

import numpy as np

from defilade.compiled import F64, Record, Struct, Table, helper
from defilade.ecs.columns import HUNT, UnitRow
from defilade.ecs.state import State, team_part
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import NOWHERE, squared_distance

SHORT_TRIP = 12 * 12
_CROWD = 32
_FIELD_LIFE = 60
_FIELD_KEPT = 8
_MOST_FIELD_CELLS = 2**23


class _Field(Record):
    goal: int
    made_at: int
    used_at: int


class SharedFields(Struct):
    fields: Table[_Field]
    a_team: int
    labels: F64
    made: int

    def __init__(self, state: State) -> None:
        if (state.units["crowd"] >= _CROWD).any():
            self.a_team = min(max(_MOST_FIELD_CELLS // (state.cells * len(state.teams)), 1), 32)
        self.fields = _Field.table(len(state.teams) * self.a_team)
        self.fields["goal"], self.fields["used_at"] = NOWHERE, -_FIELD_KEPT
        self.labels = np.zeros(len(self.fields) * state.cells)


@helper
def field_for(shared: SharedFields, state: State, unit: UnitRow, front: Front) -> int:
    """The number of a fresh field that leads to the unit's destination, or NOWHERE if a search is the better buy."""
    distance = squared_distance(unit.cell, unit.destination, state.grid)
    if unit.crowd < _CROWD or unit.destination != unit.aim or unit.order == HUNT or distance <= SHORT_TRIP:
        return NOWHERE
    stale_at = max(state.tick - _FIELD_LIFE, state.terrain_changed_at - 1, state.threats_changed_at - 1)
    spare = first = unit.team * shared.a_team
    for number in range(first, first + shared.a_team):
        field = shared.fields[number]
        if field.goal == unit.destination and field.made_at > stale_at:
            field.used_at = state.tick
            return number
        if field.used_at < shared.fields[spare].used_at:
            spare = number
    field = shared.fields[spare]
    if field.used_at > state.tick - _FIELD_KEPT or unit.crowd * distance < 2 * state.cells:
        return NOWHERE
    restart(front, True, 0)
    seed(front, unit.destination, 0.0)
    flood(front, state.grid, team_part(state, state.cost, unit.team), 4.0, math.inf)
    labels = team_part(state, shared.labels, spare)
    for cell in range(state.cells):
        labels[cell] = front.labels[cell]
    field.goal, field.made_at, field.used_at = unit.destination, state.tick, state.tick
    shared.made += 1
    return spare
