"""The ground that a side has searched, and how it grows worth searching again.

`explored` is what it has seen lately, and `swept` what it saw earlier in this sweep of the map. Cells that nobody can
stand on count as explored.
"""

import math

from defilade.compiled import count_bits, helper
from defilade.ecs.parts import KnowledgePart
from defilade.ecs.state import team_bitmap
from defilade.grid.footprints import view_from_square
from defilade.grid.moves import point_of
from defilade.grid.sight import words_across

_UNSWEPT_WORTH = 64  # of a cell, where one that has only gone stale is worth 1
_FIRST_STALE_AFTER = 600
_SLIPS_AWAY = 10  # cells round a lost enemy that are searched again


@helper
def _forget_explored(state: KnowledgePart, side: int) -> None:
    explored, visible = team_bitmap(state, state.explored, side), team_bitmap(state, state.visible, side)
    for word in range(len(explored)):
        explored[word] = visible[word] if state.teams[side].stale_at else explored[word]
    for y in range(state.grid.height):
        for x in range(state.grid.width):
            is_void = not state.spread.inhabited[y * state.grid.width + x]
            explored[y * state.views.row_words + (x >> 6)] |= int(is_void) << (x & 63)
    # The wait doubles, so that in the end there is time for the last corners.
    team = state.teams[side]
    team.stale_at = state.tick + _FIRST_STALE_AFTER + (state.tick - team.sweep_began_at)


@helper
def start_sweep(state: KnowledgePart, side: int) -> None:
    swept = team_bitmap(state, state.swept, side)
    for word in range(len(swept)):
        swept[word] = 0
    state.teams[side].sweep_began_at = state.tick
    _forget_explored(state, side)


@helper
def age_coverage(state: KnowledgePart, side: int) -> None:
    """Let what was explored go stale, if that is due."""
    if state.teams[side].stale_at <= state.tick:
        explored, swept = team_bitmap(state, state.explored, side), team_bitmap(state, state.swept, side)
        for word in range(len(swept)):
            swept[word] |= explored[word]
        _forget_explored(state, side)


@helper
def reopen(state: KnowledgePart, side: int, cell: int) -> None:
    """Count the ground round a lost enemy as never searched."""
    grid, first = state.grid, side * state.bitmap_words
    centre_x, centre_y = point_of(cell, grid)
    for y in range(max(centre_y - _SLIPS_AWAY, 0), min(centre_y + _SLIPS_AWAY + 1, grid.height)):
        half = int(math.sqrt(_SLIPS_AWAY * _SLIPS_AWAY - (y - centre_y) * (y - centre_y)))
        for x in range(max(centre_x - half, 0), min(centre_x + half + 1, grid.width)):
            word = first + y * state.views.row_words + (x >> 6)
            kept = ~(int(state.spread.inhabited[y * grid.width + x] != 0) << (x & 63))
            state.explored[word] &= kept
            state.swept[word] &= kept


@helper
def survey(state: KnowledgePart, side: int, cell: int, reach: int, extent: int) -> tuple[int, bool]:
    """What looking round from a cell is worth, and whether it shows ground that is not swept."""
    views, first = state.views, side * state.bitmap_words
    view = view_from_square(views, cell, reach, extent, 0)
    across, stale, unswept = words_across(view), 0, 0
    for column in range(across):
        y, left = int(view.top), (view.left >> 6) + column
        for index in range(view.start + column, view.start + view.length, across):
            word = first + y * views.row_words + left
            shown = views.cache.words[index] & ~state.explored[word]
            stale += count_bits(shown)
            unswept += count_bits(shown & ~state.swept[word])
            y += 1
    return stale + (_UNSWEPT_WORTH - 1) * unswept, unswept > 0


@helper
def write_off(state: KnowledgePart, side: int, cell: int, reach: int, extent: int) -> None:
    """Count as explored what a cell would show."""
    views = state.views
    view = view_from_square(views, cell, reach, extent, 0)
    across, explored = words_across(view), team_bitmap(state, state.explored, side)
    for index in range(view.length):
        word = (view.top + index // across) * views.row_words + (view.left >> 6) + index % across
        explored[word] |= views.cache.words[view.start + index]
