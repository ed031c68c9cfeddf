"""The layer "friendly", for queries and trees."""

from defilade.compiled import F64, helper, inline, lowest_bit, window
from defilade.ecs.components import NOBODY, TOGETHER
from defilade.ecs.heating import add_kind_heat, fetch_kind_heat
from defilade.ecs.nearby import list_units_near, next_on_cell
from defilade.ecs.parts import Basics, KnowledgePart, UnitPart
from defilade.ecs.state import cell_of, extent_of, keeps_together, nav_of, side_of, team_bitmap, team_part
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.footprints import value_on
from defilade.grid.moves import NOWHERE, can_reach, point_of

_RALLY_RADIUS = 30


@inline
def add_heat_of_kind(state: Basics, kind_number: int, cell: int, heat: F64, scale: float) -> None:
    add_kind_heat(state, heat, state.model.kinds[kind_number], cell, scale, False)


@inline
def recheck_friends(state: Basics) -> None:
    """Call it before `friendly_heat`, if units may have changed since that was last called."""
    state.work.friendly.visit += 1


@inline
def _first_from(state: UnitPart, side: int, cell: int) -> int:
    """The unit of a side whose heat the patches spread from a cell, or NOBODY."""
    slot = int(state.occupant[cell])
    while slot != NOBODY and side_of(state, slot) != side:
        slot = next_on_cell(state, slot)
    return slot if slot != NOBODY and cell_of(state, slot) == cell else NOBODY


@helper
def update_stacked(state: UnitPart, side: int) -> None:
    """For a game's one side, after its units or its map change: the heat of those who are not first on their cell."""
    friendly = state.work.friendly
    stacked, heat, length = friendly.stacked, team_part(state, friendly.heat, side), 0
    for index in range(0, friendly.stacked_length, 2):
        add_heat_of_kind(state, stacked[index + 1], stacked[index], heat, -1.0)
    for slot in range(state.slot_count if state.shares_cells else 0):
        cell, kind = cell_of(state, slot), state.identity[slot].kind
        if state.health[slot].alive and side_of(state, slot) == side and _first_from(state, side, cell) != slot:
            add_heat_of_kind(state, kind, cell, heat, 1.0)
            stacked[length], stacked[length + 1] = cell, kind
            length += 2
            friendly.sides_used |= 1 << side
    friendly.stacked_length = length


@helper
def _update_patch(state: UnitPart, side: int, top: int, column: int) -> None:
    """A patch is one word of a bitmap wide, and one sector high."""
    friendly = state.work.friendly
    presence = state.anyone if state.shares_cells else team_bitmap(state, state.presence, side)
    heat, kinds = team_part(state, friendly.heat, side), window(friendly.kinds, side * state.cells, state.cells)
    sources, changed, count = team_bitmap(state, friendly.sources, side), friendly.changed, 0
    friendly.sides_used |= 1 << side
    for y in range(top, min(top + (1 << SECTOR_BITS), state.grid.height)):
        word = y * state.views.row_words + column
        cells = sources[word] | presence[word]
        while cells:
            cell, bit = y * state.grid.width + 64 * column + lowest_bit(cells), cells & -cells
            cells ^= bit
            slot = _first_from(state, side, cell)
            kind = 0 if slot == NOBODY else state.identity[slot].kind + 1
            if kind != kinds[cell]:
                changed[count], changed[count + 1] = cell, kinds[cell]
                kinds[cell], sources[word] = kind, sources[word] | bit if kind else sources[word] & ~bit
                count += 2
    for index in range(0, count, 2):
        if index + 2 < count:
            soon = changed[index + 2]
            fetch_kind_heat(state, state.model.kinds[(kinds[soon] or changed[index + 3]) - 1], soon)
        cell, before = changed[index], changed[index + 1]
        if before:
            add_heat_of_kind(state, before - 1, cell, heat, -1.0)
        if kinds[cell]:
            add_heat_of_kind(state, kinds[cell] - 1, cell, heat, 1.0)


@helper
def friendly_heat(state: KnowledgePart, side: int, cell: int, radius: int) -> F64:
    """The whole map, which is up to date only within a square of this radius round `cell`."""
    friendly, grid, row_words = state.work.friendly, state.grid, state.views.row_words
    (x, y), around = (
        point_of(cell, grid),
        state.cells if grid.links.count else radius + state.model.furthest_heat + 2 * state.model.widest,
    )
    for down in range(max(y - around, 0) >> SECTOR_BITS, (min(y + around, grid.height - 1) >> SECTOR_BITS) + 1):
        visits = window(friendly.visits, (side * state.sectors_down + down) * row_words, row_words)
        for column in range(max(x - around, 0) >> 6, (min(x + around, grid.width - 1) >> 6) + 1):
            if visits[column] != friendly.visit:
                visits[column] = friendly.visit
                _update_patch(state, side, down << SECTOR_BITS, column)
    return team_part(state, friendly.heat, side)


@helper
def strongest_friend(state: KnowledgePart, slot: int) -> int:
    """The cell of FRIENDS: of the units near it that keep together and have its goal, or NOWHERE."""
    side, here, grid = side_of(state, slot), cell_of(state, slot), nav_of(state, slot).grid
    if not keeps_together(state, side):
        return NOWHERE
    heat, best, most = friendly_heat(state, side, here, _RALLY_RADIUS), NOBODY, 0.0
    for index in range(list_units_near(state, here, float(_RALLY_RADIUS))):
        other = state.nearby[index]
        cell = cell_of(state, other)
        # Ties go by slot, as an order of cells would favour one side of the map.
        felt = value_on(grid, heat, cell, extent_of(state, other))
        is_stronger = felt > most or (felt == most and other < best)
        if is_stronger and other != slot and side_of(state, other) == side and can_reach(grid, here, cell):
            has_same_goal = state.identity[other].goal == state.identity[slot].goal
            if has_same_goal and state.movement[other].manner & TOGETHER:
                best, most = other, felt
    return NOWHERE if best == NOBODY else cell_of(state, best)
