"""Where an order sends a unit: as near a goal as it can get, a free cell in a crowd, or one with a shot."""

import math

from defilade.compiled import I32, helper
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.parts import NavigationParts, TacticalParts, UnitPart
from defilade.ecs.state import cell_of, danger_to, is_free_for, nav_of
from defilade.grid.footprints import squared_gap, view_from_square
from defilade.grid.frontier import Frontier, flood, restart, seed
from defilade.grid.moves import NOWHERE, can_reach, point_of, squared_distance
from defilade.grid.sight import in_view
from defilade.paths.goals import goals_within, nearest_reach

_OWN_SIDE = 0.25  # how much a gathering unit prefers the side that it comes from
_DETOUR = 16  # cells that a unit will walk to keep out of a hazard
_TIE_BREAK = 1e-3


@helper
def nearest_reachable(state: UnitPart, slot: int, goal: int, scratch: I32) -> int:
    grid, start = nav_of(state, slot).grid, cell_of(state, slot)
    if can_reach(grid, start, goal):
        return goal
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    best, least = start, math.inf
    for index in range(goals_within(grid, start, goal, nearest_reach(grid, start, goal), scratch)):
        rank = squared_distance(start, scratch[index], grid) + draw(key, scratch[index])
        if rank < least:
            best, least = scratch[index], rank
    return best


@helper
def gathering_place(state: NavigationParts, slot: int, goal: int, frontier: Frontier) -> int:
    """The free cell that is the shortest walk from `goal`."""
    nav, here = nav_of(state, slot), cell_of(state, slot)
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    restart(frontier, False, 0)
    seed(frontier, goal, 0.0)
    best, least, limit = NOWHERE, math.inf, 0.0
    while best == NOWHERE:
        was_exhausted = frontier.waiting == 0
        flood(frontier, nav.grid, nav.ground, 1.0, limit)
        for index in range(frontier.seen_count):
            cell = frontier.seen[index]
            if frontier.labels[cell] > limit and not was_exhausted:
                continue
            rank = frontier.labels[cell] + _OWN_SIDE * math.sqrt(squared_distance(cell, here, state.grid))
            rank += _TIE_BREAK * draw(key, cell)
            if rank < least and is_free_for(state, slot, cell):
                best, least = cell, rank
        if was_exhausted:
            break
        limit += 1.5 + limit / 4
    return best


@helper
def place_in_range(
    state: TacticalParts, slot: int, target: int, extent: int, least_reach: int, reach: int, needs_line: bool
) -> int:
    """The free cell that is the unit's shortest walk, of those within these reaches of a square; or NOWHERE."""
    nav, frontier, lines = nav_of(state, slot), state.context.walk, state.work.lines
    key = key_for(state.seed, POSITION, 0, state.identity[slot].serial)
    view = view_from_square(lines, target, reach, extent, nav.extent)
    restart(frontier, False, 0)
    seed(frontier, cell_of(state, slot), 0.0)
    best, least, limit = NOWHERE, math.inf, 0.0
    while least > limit and frontier.waiting:
        limit += 4 + limit / 2
        flood(frontier, nav.grid, nav.ground, 1.0, limit)
        for index in range(frontier.seen_count):
            cell = frontier.seen[index]
            x, y = point_of(cell, nav.grid)
            distance = squared_gap(nav.grid, cell, nav.extent, target, extent)
            if least_reach <= distance <= reach and is_free_for(state, slot, cell):
                rank = (
                    frontier.labels[cell] + _DETOUR * (danger_to(state, slot)[cell] > 0) + _TIE_BREAK * draw(key, cell)
                )
                if rank < least and (not needs_line or in_view(lines, view, x, y)):
                    best, least = cell, rank
    return best
