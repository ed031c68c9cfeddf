"""On a small map a large squad with one distant goal shares a distance field, in place of a search each."""

import math

from defilade.compiled import copy_items, inline
from defilade.compiled.apart import apart
from defilade.ecs.orders import SEARCHES
from defilade.ecs.parts import OrderParts
from defilade.ecs.state import State, cell_of, cost_of, nav_of, team_of, team_part
from defilade.grid.frontier import Frontier, field_bucket_width, flood, restart, seed
from defilade.grid.moves import NOWHERE, squared_distance

SHORT_TRIP = 12 * 12
LARGE_SQUAD = 32
FRESH_FOR = 60  # ticks
_FIELD_KEPT = 8
_MOST_FIELD_CELLS = 2**23


def make_room_for_fields(state: State) -> None:
    if not state.field_count:
        count = state.team_count * min(max(_MOST_FIELD_CELLS // (state.cells * state.team_count), 1), 32)
        state.make_room("field_count", count)
        state.field_count, state.fields["goal"], state.fields["used_at"] = count, NOWHERE, -_FIELD_KEPT


@inline
def shares_way(state: OrderParts, slot: int) -> bool:
    """Whether a unit is one of a large squad, on a long trip to its order's goal."""
    goal, order = state.route[slot].destination, state.order[slot]
    is_far = squared_distance(cell_of(state, slot), goal, state.grid) > SHORT_TRIP
    is_large = state.squads[state.identity[slot].squad].members >= LARGE_SQUAD
    return is_far and is_large and goal == order.aim and not order.traits & SEARCHES


@apart
def field_for(state: OrderParts, slot: int, frontier: Frontier) -> int:
    """The number of a fresh field that leads to the unit's destination, or NOWHERE if a search is the better buy."""
    goal, crowd = state.route[slot].destination, state.squads[state.identity[slot].squad].members
    distance = squared_distance(cell_of(state, slot), goal, state.grid)
    stale_at = max(state.tick - FRESH_FOR, state.teams[team_of(state, slot)].threats_changed_at - 1)
    a_team, nav = state.field_count // state.team_count, state.movement[slot].nav
    spare = first = team_of(state, slot) * a_team
    for number in range(first, first + a_team):
        field = state.fields[number]
        if field.goal == goal and field.nav == nav and field.made_at > stale_at and field.map_key == state.map_key:
            field.used_at = state.tick
            return number
        if field.used_at < state.fields[spare].used_at:
            spare = number
    field = state.fields[spare]
    if field.used_at > state.tick - _FIELD_KEPT or crowd * distance < 2 * state.cells:
        return NOWHERE
    restart(frontier, True, 0)
    seed(frontier, goal, 0.0)
    grid, cost = nav_of(state, slot).grid, cost_of(state, slot)
    flood(frontier, grid, cost, field_bucket_width(grid, cost), math.inf)
    copy_items(team_part(state, state.field_labels, spare), frontier.labels)
    field.goal, field.made_at, field.used_at = goal, state.tick, state.tick
    field.nav, field.map_key = nav, state.map_key
    state.work.fields += 1
    return spare
