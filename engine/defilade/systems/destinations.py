"""Where an order sends a unit: as near a goal as it can get, a free cell in a crowd, or ground not yet seen."""

import math

from defilade.compiled import I32, helper, lowest_bit
from defilade.ecs.chance import EXPLORE, POSITION, draw, key_for
from defilade.ecs.state import State, cell_of, is_free_for, nav_of, team_board, team_of
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import in_view, view_from
from defilade.paths.goals import goals_within, nearest_reach

_OWN_SIDE = 0.25  # how much a gathering unit prefers the side that it comes from
_TIE_BREAK = 1e-3


@helper
def nearest_reachable(state: State, slot: int, goal: int, scratch: I32) -> int:
    grid, start = nav_of(state, slot).grid, cell_of(state, slot)
    if grid.regions[goal] == grid.regions[start]:
        return goal
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    best, least = start, math.inf
    for index in range(goals_within(grid, start, goal, nearest_reach(grid, start, goal), scratch)):
        rank = squared_distance(start, scratch[index], grid) + draw(key, scratch[index])
        if rank < least:
            best, least = scratch[index], rank
    return best


@helper
def gathering_place(state: State, slot: int, goal: int, front: Front) -> int:
    """The free cell that is the shortest walk from `goal`."""
    nav, here = nav_of(state, slot), cell_of(state, slot)
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    restart(front, False, 0)
    seed(front, goal, 0.0)
    best, least, limit = NOWHERE, math.inf, 0.0
    while best == NOWHERE:
        was_exhausted = front.waiting == 0
        flood(front, nav.grid, nav.ground, 1.0, limit)
        for index in range(front.seen_count):
            cell = front.seen[index]
            if front.labels[cell] > limit and not was_exhausted:
                continue
            rank = front.labels[cell] + _OWN_SIDE * math.sqrt(squared_distance(cell, here, state.grid))
            rank += _TIE_BREAK * draw(key, cell)
            if rank < least and is_free_for(state, slot, cell):
                best, least = cell, rank
        if was_exhausted:
            break
        limit += 1.5 + limit / 4
    return best


@helper
def place_in_range(state: State, slot: int, target: int, least_reach: int, reach: int, needs_line: bool) -> int:
    """The free cell that is the unit's shortest walk, of those within these reaches of `target`; or NOWHERE."""
    nav, front, lines = nav_of(state, slot), state.chooser.walk, state.work.lines
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    view = view_from(lines, target, reach)
    restart(front, False, 0)
    seed(front, cell_of(state, slot), 0.0)
    best, least, limit = NOWHERE, math.inf, 0.0
    while least > limit and front.waiting:
        limit += 4 + limit / 2
        flood(front, nav.grid, nav.ground, 1.0, limit)
        for index in range(front.seen_count):
            cell = front.seen[index]
            x, y = point_of(cell, nav.grid)
            if least_reach <= squared_distance(cell, target, nav.grid) <= reach and is_free_for(state, slot, cell):
                rank = front.labels[cell] + _TIE_BREAK * draw(key, cell)
                if rank < least and (not needs_line or in_view(lines, view, x, y)):
                    best, least = cell, rank
    return best


@helper
def place_to_back_off_to(state: State, slot: int, target: int) -> int:
    """Where its main weapon is no longer too near, without losing an enemy that it may be alone in seeing."""
    weapon, senses = state.weapon[slot], state.senses[slot]
    reach = min(weapon.reach, senses.reach) if senses.sees_enemy else weapon.reach
    if reach < weapon.least_reach:
        return NOWHERE
    needs_line = senses.sees_enemy != 0 or not weapon.indirect
    return place_in_range(state, slot, target, weapon.least_reach, reach, needs_line)


@helper
def unexplored_cell(state: State, slot: int) -> int:
    """A cell that the team has not seen, near a random point by the unit, so that hunters fan out.

    When it can get to none the team starts over, and this returns one that it cannot get to, or else NOWHERE.
    """
    team, here = team_of(state, slot), cell_of(state, slot)
    grid, row_words = nav_of(state, slot).grid, state.views.row_words
    explored, key = (
        team_board(state, state.explored, team),
        key_for(state.seed, EXPLORE, state.tick, state.identity[slot].serial),
    )
    spread = 4 * math.sqrt(state.senses[slot].reach) + 8
    here_x, here_y = point_of(here, grid)
    near_x = min(max(here_x + spread * (draw(key, -1) - 0.5), 0.0), grid.width - 1.0)
    near_y = min(max(here_y + spread * (draw(key, -2) - 0.5), 0.0), grid.height - 1.0)
    best, least, beyond, least_beyond = NOWHERE, math.inf, NOWHERE, math.inf
    for turn in range(2 * grid.height + 1):
        y = int(near_y) + ((turn + 1) >> 1 if turn & 1 else -(turn >> 1))
        down = (y - near_y) * (y - near_y)
        if (turn // 2 - 1) * (turn // 2 - 1) > least:
            break
        for word in range(row_words if 0 <= y < grid.height else 0):
            gap = max(64 * word - near_x, near_x - 64 * word - 63, 0.0)
            unseen = ~explored[y * row_words + word] if gap * gap + down < least else 0
            while unseen:
                bit = lowest_bit(unseen)
                unseen ^= 1 << bit
                x = 64 * word + bit
                cell, distance = y * grid.width + x, (x - near_x) * (x - near_x) + down
                if x >= grid.width or not state.spread.inhabited[cell]:
                    explored[y * row_words + word] |= 1 << bit  # no need to look at it again
                elif distance < least and grid.regions[cell] == grid.regions[here] and state.danger[cell] == 0:
                    best, least = cell, distance
                elif distance < least_beyond and grid.regions[cell] != grid.regions[here]:
                    beyond, least_beyond = cell, distance
    if best == NOWHERE:
        for word in range(len(explored)):
            explored[word] = 0
        return beyond
    return best
