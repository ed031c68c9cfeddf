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
from defilade.grid.areas import Box, gap_to
from defilade.grid.footprints import nearest_part
from defilade.grid.moves import point_of, squared_distance

_WHOLE_MAP = 2.0**15


@inline
def _box_round(state: Basics, centre: int, radius: float) -> Box:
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
def list_known_round(state: KnowledgePart, team: int, box: Box, reach: float) -> int:
    """The enemies that a team believes to be within a squared distance of a box."""
    grid, around, nearby, count = state.grid, int(min(math.sqrt(reach), _WHOLE_MAP)), state.nearby, 0
    left, top = max(box[0] - around, 0), max(box[1] - around, 0)
    right, bottom = min(box[2] + around, grid.width - 1), min(box[3] + around, grid.height - 1)
    for down in range(top >> SECTOR_BITS, (bottom >> SECTOR_BITS) + 1):
        for across in range(left >> SECTOR_BITS, (right >> SECTOR_BITS) + 1):
            enemy = int(state.sectors[sector_index(state, team, across, down)] - 1)
            while enemy != NOBODY:
                contact, nearby[count] = contact_of(state, team, enemy), enemy
                x, y = point_of(contact.cell, grid)
                count += (contact.known != 0) & (gap_to(box, x, y) <= reach)
                enemy = contact.next_in_sector
    return count


@inline
def list_known_near(state: KnowledgePart, team: int, centre: int, radius: float) -> int:
    """The enemies that a team believes to be there."""
    x, y = point_of(centre, state.grid)
    return list_known_round(state, team, (x, y, x, y), float(radius * radius))
