"""Finding the enemies that a team knows of."""

import math

import numpy as np

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.chance import NEAREST_ENEMY, draw, key_for
from defilade.ecs.components import NOBODY, UNSEEN, Contact
from defilade.ecs.state import State, cell_of, contact_of, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.moves import point_of, squared_distance

ANY_DISTANCE = 2**31
FADE_LEVELS = 4
_UNSEEN_PENALTY = 4  # on squared distance: an enemy in view counts as half as far as a remembered one


@inline
def fade_level(state: State, contact: Contact) -> int:
    """FADE_LEVELS for an enemy in view, falling to 0 as it is forgotten."""
    if not contact.known:
        return 0
    if contact.noticed_at == state.tick:
        return FADE_LEVELS
    return FADE_LEVELS - (state.tick - contact.noticed_at) * FADE_LEVELS // (state.model.memory + 1)


@inline
def sector_index(state: State, team: int, across: int, down: int) -> int:
    return (team * state.sectors_down + down) * state.sectors_across + across


@helper
def notice(state: State, team: int, slot: int, cell: int, error: int) -> None:
    """Tell a team and its allies that an enemy is at `cell`, give or take `error` cells, unless they see it."""
    teams = state.model.stances[team].allies
    while teams:
        contact = contact_of(state, lowest_bit(teams), slot)
        teams &= teams - 1
        if contact.seen_at != state.tick:
            contact.known, contact.cell, contact.error = True, cell, error
            contact.noticed_at, contact.killed = state.tick, False
            if error == 0:
                contact.facing = state.position[slot].facing
            if contact.seen_at == UNSEEN:
                contact.health = state.model.kinds[state.identity[slot].kind].health


@helper
def nearest_enemy(state: State, slot: int, reach: int) -> int:
    """The nearest enemy that a unit's team knows of, within squared distance `reach`, or NOBODY."""
    team, cell, grid = team_of(state, slot), cell_of(state, slot), state.grid
    if state.teams[team].known == 0:
        return NOBODY
    x, y = point_of(cell, grid)
    across, down = x >> SECTOR_BITS, y >> SECTOR_BITS
    key = key_for(state.seed, NEAREST_ENEMY, 0, state.identity[slot].serial)
    nearest, least = NOBODY, math.inf
    for ring in range(max(state.sectors_across, state.sectors_down)):
        gap = max(ring - 1, 0) << SECTOR_BITS
        if gap * gap > min(least, reach):
            break
        for sector_y in range(max(down - ring, 0), min(down + ring + 1, state.sectors_down)):
            for sector_x in range(across - ring, across + ring + 1, 1 if abs(sector_y - down) == ring else 2 * ring):
                if not 0 <= sector_x < state.sectors_across:
                    continue
                other = int(state.sectors[sector_index(state, team, sector_x, sector_y)] - 1)
                while other != NOBODY:
                    contact = contact_of(state, team, other)
                    distance = squared_distance(cell, contact.cell, grid)
                    rank = float(distance if contact.seen_at == state.tick else distance * _UNSEEN_PENALTY)
                    if contact.known and distance <= reach and rank < least:
                        rank += draw(key, state.identity[other].serial)
                        if rank < least:
                            nearest, least = other, rank
                    other = contact.next_in_sector
    return nearest


def bystanders_of(state: State, team: int) -> list[int]:
    """The slots of the living neutrals of other teams that a team sees, in order of key."""
    units, is_neutral = state.in_use("identity"), state.model.stances["is_neutral"] != 0
    slots = np.flatnonzero(is_neutral[units["team"]] & (units["team"] != team) & (state.in_use("health")["alive"] != 0))
    y, x = np.divmod(state.position["cell"][slots].astype(np.int64), state.grid.width)
    slots = slots[state.visible[team * state.board_words + y * state.views.row_words + (x >> 6)] >> (x & 63) & 1 != 0]
    return list(map(int, slots[np.argsort(units["key"][slots])]))
