"""The layer "friendly", for queries and trees."""

from defilade.compiled import F64, helper, window
from defilade.ecs.components import NOBODY, TOGETHER
from defilade.ecs.state import State, cell_of, keeps_together, nav_of, side_of, team_part
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.influence.spread import add_heat

_RALLY_REACH = 30 * 30


@helper
def add_heat_of_kind(state: State, kind_number: int, cell: int, heat: F64, scale: float) -> None:
    kind = state.model.kinds[kind_number]
    add_heat(state.spread, heat, cell, kind.heat_strength, kind.heat_decay, kind.heat_reach, scale)


@helper
def friendly_heat(state: State, side: int) -> F64:
    friendly, first = state.work.friendly, side * state.cells
    heat = team_part(state, friendly.heat, side)
    if (friendly.is_fresh >> side) & 1:
        return heat
    kinds, sources, count = window(friendly.kinds, first, state.cells), window(friendly.sources, first, state.cells), 0
    for index in range(friendly.counts[side]):
        cell, slot = sources[index], state.occupant[sources[index]]
        if slot != NOBODY and side_of(state, slot) == side and state.identity[slot].kind + 1 == kinds[cell]:
            sources[count] = cell
            count += 1
        else:
            add_heat_of_kind(state, kinds[cell] - 1, cell, heat, -1.0)
            kinds[cell] = 0
    for slot in range(state.slot_count):
        cell = cell_of(state, slot)
        if state.health[slot].alive and not kinds[cell] and side_of(state, slot) == side:
            add_heat_of_kind(state, state.identity[slot].kind, cell, heat, 1.0)
            kinds[cell], sources[count] = state.identity[slot].kind + 1, cell
            count += 1
    friendly.counts[side] = count
    friendly.is_fresh |= 1 << side
    return heat


@helper
def strongest_friend(state: State, slot: int) -> int:
    """The cell of FRIENDS: of the units near it that keep together and have its goal, or NOWHERE."""
    side, here, regions = side_of(state, slot), cell_of(state, slot), nav_of(state, slot).grid.regions
    if not keeps_together(state, side):
        return NOWHERE
    heat, best, most = friendly_heat(state, side), NOWHERE, 0.0
    for other in range(state.slot_count):
        cell = cell_of(state, other)
        if heat[cell] > most and other != slot and state.health[other].alive and side_of(state, other) == side:
            is_comrade = (
                state.movement[other].manner & TOGETHER and state.identity[other].goal == state.identity[slot].goal
            )
            if (
                is_comrade
                and regions[cell] == regions[here]
                and squared_distance(here, cell, state.grid) <= _RALLY_REACH
            ):
                best, most = cell, heat[cell]
    return best
