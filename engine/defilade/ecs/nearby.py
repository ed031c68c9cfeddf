"""Who is near a cell, at a cost that goes by the radius and not by the size of the armies.

Each function lists slots in `state.nearby`, in no useful order, and returns how many.
"""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.components import NOBODY
from defilade.ecs.contacts import sector_index
from defilade.ecs.parts import Basics, KnowledgePart, UnitPart
from defilade.ecs.state import cell_of, contact_of, extent_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.footprints import nearest_part
from defilade.grid.moves import point_of, squared_distance

_WHOLE_MAP = 2.0**15


@inline
def _box_round(state: Basics, centre: int, radius: float) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, all on the map."""
    grid, (x, y), around = state.grid, point_of(centre, state.grid), int(min(radius, _WHOLE_MAP))
    return max(x - around, 0), max(y - around, 0), min(x + around, grid.width - 1), min(y + around, grid.height - 1)


@inline
def next_on_cell(state: UnitPart, slot: int) -> int:
    """Another unit on the same cell, or NOBODY. The list begins at the cell's occupant."""
    return state.next_on_cell[slot] - 1 if state.shares_cells else NOBODY


@helper
def list_units_near(state: UnitPart, centre: int, radius: float) -> int:
    """The living of every team, by their nearest cells."""
    (left, top, right, bottom), count = _box_round(state, centre, radius), 0
    for column in range(left >> 6, (right >> 6) + 1):
        for row in range(top, bottom + 1):
            cells = state.anyone[row * state.views.row_words + column]
            while cells:
                cell = row * state.grid.width + 64 * column + lowest_bit(cells)
                cells &= cells - 1
                slot = (
                    state.occupant[cell] if math.sqrt(squared_distance(centre, cell, state.grid)) <= radius else NOBODY
                )
                while slot != NOBODY:
                    if nearest_part(state.grid, cell_of(state, slot), extent_of(state, slot), centre) == cell:
                        state.nearby[count] = slot
                        count += 1
                    slot = next_on_cell(state, slot)
    return count


@helper
def list_known_near(state: KnowledgePart, team: int, centre: int, radius: float) -> int:
    """The enemies that a team believes to be there."""
    (left, top, right, bottom), count = _box_round(state, centre, radius), 0
    for down in range(top >> SECTOR_BITS, (bottom >> SECTOR_BITS) + 1):
        for across in range(left >> SECTOR_BITS, (right >> SECTOR_BITS) + 1):
            enemy = int(state.sectors[sector_index(state, team, across, down)] - 1)
            while enemy != NOBODY:
                contact = contact_of(state, team, enemy)
                if contact.known and squared_distance(centre, contact.cell, state.grid) <= radius * radius:
                    state.nearby[count] = enemy
                    count += 1
                enemy = contact.next_in_sector
    return count
