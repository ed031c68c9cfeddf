"""The layer "friendly", for queries and trees."""

import math

from defilade.compiled import F64, I64, helper, inline, lowest_bit, window
from defilade.ecs.components import NOBODY, TOGETHER
from defilade.ecs.state import State, cell_of, keeps_together, nav_of, side_of, team_bitmap, team_part
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.influence.spread import add_heat

_RALLY_RADIUS = 30
_WHOLE_MAP = 2.0**15


@helper
def add_heat_of_kind(state: State, kind_number: int, cell: int, heat: F64, scale: float) -> None:
    kind = state.model.kinds[kind_number]
    add_heat(state.spread, heat, cell, kind.heat_strength, kind.heat_decay, kind.heat_reach, scale)


@inline
def recheck_friends(state: State) -> None:
    """Call it before `friendly_heat`, if units may have changed since that was last called."""
    state.work.friendly.visit += 1
    state.work.friendly.margin = 0


@helper
def _furthest_heat(state: State) -> int:
    """Heat goes furthest along a corridor, where each step costs two lots of decay."""
    furthest = 0.0
    for number in range(len(state.model.kinds)):
        kind = state.model.kinds[number]
        on_foot = kind.heat_strength / kind.heat_decay / 2 if kind.heat_strength else 0.0
        furthest = max(furthest, on_foot, math.sqrt(abs(kind.heat_reach)))
    return int(min(furthest, _WHOLE_MAP)) + 2


@inline
def _friend_on(state: State, side: int, cell: int, other_than: int) -> int:
    slot: int = state.occupant[cell]
    while slot != NOBODY and (slot == other_than or side_of(state, slot) != side):
        slot = state.next_on_cell[slot] - 1 if state.shares_cells else NOBODY
    return slot


@inline
def _cells_of_side(state: State, side: int) -> I64:
    """A bitmap that has the cells of a side's units, and may have others."""
    return state.anyone if state.shares_cells else team_bitmap(state, state.presence, side)


@helper
def _update_patch(state: State, side: int, top: int, column: int) -> None:
    """A patch is one word of a bitmap wide, and one sector high."""
    friendly, presence = state.work.friendly, _cells_of_side(state, side)
    heat, kinds = team_part(state, friendly.heat, side), window(friendly.kinds, side * state.cells, state.cells)
    sources = team_bitmap(state, friendly.sources, side)
    friendly.sides_used |= 1 << side
    for y in range(top, min(top + (1 << SECTOR_BITS), state.grid.height)):
        word = y * state.views.row_words + column
        cells = sources[word] | presence[word]
        while cells:
            cell, bit = y * state.grid.width + 64 * column + lowest_bit(cells), cells & -cells
            cells ^= bit
            slot = _friend_on(state, side, cell, NOBODY)
            kind = 0 if slot == NOBODY else state.identity[slot].kind + 1
            if kind != kinds[cell]:
                if kinds[cell]:
                    add_heat_of_kind(state, kinds[cell] - 1, cell, heat, -1.0)
                if kind:
                    add_heat_of_kind(state, kind - 1, cell, heat, 1.0)
                kinds[cell], sources[word] = kind, sources[word] | bit if kind else sources[word] & ~bit


@helper
def friendly_heat(state: State, side: int, cell: int, radius: int) -> F64:
    """The whole map, which is up to date only within a square of this radius round `cell`."""
    friendly, grid, row_words = state.work.friendly, state.grid, state.views.row_words
    friendly.margin = friendly.margin or _furthest_heat(state)
    (x, y), around = point_of(cell, grid), radius + friendly.margin
    for down in range(max(y - around, 0) >> SECTOR_BITS, (min(y + around, grid.height - 1) >> SECTOR_BITS) + 1):
        visits = window(friendly.visits, (side * state.sectors_down + down) * row_words, row_words)
        for column in range(max(x - around, 0) >> 6, (min(x + around, grid.width - 1) >> 6) + 1):
            if visits[column] != friendly.visit:
                visits[column] = friendly.visit
                _update_patch(state, side, down << SECTOR_BITS, column)
    return team_part(state, friendly.heat, side)


@inline
def _is_comrade(state: State, slot: int, other: int) -> bool:
    here, cell, regions = cell_of(state, slot), cell_of(state, other), nav_of(state, slot).grid.regions
    has_same_goal = state.identity[other].goal == state.identity[slot].goal
    is_near = (
        regions[cell] == regions[here] and squared_distance(here, cell, state.grid) <= _RALLY_RADIUS * _RALLY_RADIUS
    )
    return state.movement[other].manner & TOGETHER != 0 and has_same_goal and is_near


@helper
def strongest_friend(state: State, slot: int) -> int:
    """The cell of FRIENDS: of the units near it that keep together and have its goal, or NOWHERE."""
    side, grid, (x, y) = side_of(state, slot), state.grid, point_of(cell_of(state, slot), state.grid)
    if not keeps_together(state, side):
        return NOWHERE
    heat, presence = friendly_heat(state, side, cell_of(state, slot), _RALLY_RADIUS), _cells_of_side(state, side)
    best, most = NOBODY, 0.0
    for column in range(max(x - _RALLY_RADIUS, 0) >> 6, (min(x + _RALLY_RADIUS, grid.width - 1) >> 6) + 1):
        for row in range(max(y - _RALLY_RADIUS, 0), min(y + _RALLY_RADIUS + 1, grid.height)):
            cells = presence[row * state.views.row_words + column]
            while cells:
                cell = row * grid.width + 64 * column + lowest_bit(cells)
                cells &= cells - 1
                other = _friend_on(state, side, cell, slot)
                # Ties go by slot, as an order of cells would favour one side of the map.
                is_stronger = heat[cell] > most or (heat[cell] == most and other < best)
                if other != NOBODY and is_stronger and _is_comrade(state, slot, other):
                    best, most = other, heat[cell]
    return NOWHERE if best == NOBODY else cell_of(state, best)
