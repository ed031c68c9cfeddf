"""Finding the enemies that a team knows of."""

import math

import numpy as np

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.chance import NEAREST_ENEMY, draw, key_for
from defilade.ecs.components import NOBODY, UNSEEN, Contact
from defilade.ecs.model import kind_against, weapon_against
from defilade.ecs.orders import FIGHTS_ON_THE_WAY
from defilade.ecs.parts import ArmsPart, Basics, KnowledgePart, OrderParts
from defilade.ecs.state import State, altitude_of, cell_of, contact_of, extent_of, is_free_for, nav_of, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.moves import can_reach, point_of, squared_distance
from defilade.grid.sight import in_view

ANY_DISTANCE = 2**31
FADE_LEVELS = 4
_UNSEEN_PENALTY = 4  # on squared distance: an enemy in view counts as half as far as a remembered one
_NO_SHOT_PENALTY = 1.5  # for any but the one that it is shooting at
_HARMLESS_PENALTY = 4.0
_BAIT_PENALTY = 64.0
_SET_IN_ITS_WAYS = 60  # ticks of a chase without a shot, for each time further off that other enemies count


@inline
def fade_level(state: Basics, contact: Contact) -> int:
    """FADE_LEVELS for an enemy in view, falling to 0 as it is forgotten."""
    if not contact.known:
        return 0
    if contact.noticed_at == state.tick:
        return FADE_LEVELS
    return FADE_LEVELS - (state.tick - contact.noticed_at) * FADE_LEVELS // (state.model.memory + 1)


@inline
def sector_index(state: KnowledgePart, team: int, across: int, down: int) -> int:
    return (team * state.sectors_down + down) * state.sectors_across + across


@helper
def notice(state: KnowledgePart, team: int, slot: int, cell: int, error: int) -> None:
    """Tell a team, and allies who share all, that an enemy is within `error` of `cell`, unless they see it."""
    teams = 1 << team if state.model.has_reports else state.model.relations[team].allies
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
def can_get_shot(state: OrderParts, slot: int, enemy: int, reach: int, needs_line: bool) -> bool:
    """Whether a unit can walk to a free cell within `reach` of a known enemy, and beyond its weapon's least range."""
    target, extent, own = (
        contact_of(state, team_of(state, slot), enemy).cell,
        extent_of(state, enemy),
        extent_of(state, slot),
    )
    grid, lines, radius = nav_of(state, slot).grid, state.work.lines, int(math.sqrt(reach)) + max(extent, own)
    view, here = view_from_square(lines, target, reach, extent, own), cell_of(state, slot)
    target_x, target_y = point_of(target, grid)
    for y in range(max(target_y - radius, 0), min(target_y + radius + 1, grid.height)):
        for x in range(max(target_x - radius, 0), min(target_x + radius + 1, grid.width)):
            cell, distance = y * grid.width + x, gap_between(x - target_x, y - target_y, extent, own)
            is_in_range = state.weapon[slot].least_reach <= distance <= reach and can_reach(grid, here, cell)
            if is_in_range and (not needs_line or in_view(lines, view, x, y)) and is_free_for(state, slot, cell):
                return True
    return False


@inline
def _is_shooting_at(state: ArmsPart, enemy: int, slot: int) -> bool:
    """Only by direct fire, which gives the shooter away."""
    weapon = state.weapon[enemy]
    return weapon.target == slot and weapon.ready_at >= state.tick and not weapon.indirect


@helper
def _reluctance(state: OrderParts, slot: int, enemy: int, distance: int) -> float:
    """How many times further off, in squared distance, an enemy counts as a quarry: at least 1, and inf for never."""
    contact, weapon, pursuit = contact_of(state, team_of(state, slot), enemy), state.weapon[slot], state.pursuit[slot]
    if weapon.target == enemy or not weapon.reach:
        return 1.0
    if not weapon_against(state.model, state.identity[slot].kind, altitude_of(state, enemy)).reach:
        return math.inf
    is_seen = contact.seen_at == state.tick
    if not can_reach(nav_of(state, slot).grid, cell_of(state, slot), contact.cell):
        reach = weapon.reach if is_seen else min(weapon.reach, state.senses[slot].reach)
        if not can_get_shot(state, slot, enemy, reach, not (weapon.indirect and is_seen)):
            return math.inf
    if _is_shooting_at(state, enemy, slot):
        return 1.0
    key, kind = (
        state.identity[enemy].key,
        kind_against(state.model, state.identity[enemy].kind, altitude_of(state, slot)),
    )
    has_goal, is_harmless = state.order[slot].traits & FIGHTS_ON_THE_WAY != 0, kind.firepower == 0
    if state.tick < pursuit.resumes_at and (has_goal or key == pursuit.shunned):
        return math.inf
    is_bait = is_harmless and kind.speed > state.movement[slot].speed and distance > weapon.reach
    if is_bait and has_goal:
        return math.inf
    reluctance = _BAIT_PENALTY if is_bait else _HARMLESS_PENALTY if is_harmless else 1.0
    if weapon.target != NOBODY:
        return reluctance * _NO_SHOT_PENALTY
    if key != pursuit.quarry and pursuit.quarry:
        # The way round a wall to one enemy may lead past another, so the longer a chase, the more it takes to turn.
        reluctance *= 1 + max(state.tick - max(pursuit.began_at, weapon.ready_at), 0) / _SET_IN_ITS_WAYS
    return reluctance


@inline
def nearest_enemy(state: OrderParts, slot: int, reach: int) -> int:
    """The nearest enemy that a unit's team knows of, within squared distance `reach`, or NOBODY."""
    return _nearest(state, slot, reach, False)


@inline
def best_quarry(state: OrderParts, slot: int, reach: int) -> int:
    """As `nearest_enemy`, of those that are worth going for."""
    return _nearest(state, slot, reach, True)


@inline
def _gap_to_sector(x: int, y: int, across: int, down: int) -> int:
    """The squared distance from a point to the nearest cell of a sector."""
    dx = max((across << SECTOR_BITS) - x, x + 1 - (across + 1 << SECTOR_BITS), 0)
    dy = max((down << SECTOR_BITS) - y, y + 1 - (down + 1 << SECTOR_BITS), 0)
    return dx * dx + dy * dy


@helper
def _nearest(state: OrderParts, slot: int, reach: int, is_choosy: bool) -> int:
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
                if other == NOBODY or _gap_to_sector(x, y, sector_x, sector_y) > min(least, reach):
                    continue
                while other != NOBODY:
                    contact = contact_of(state, team, other)
                    distance = squared_distance(cell, contact.cell, grid)
                    rank = float(distance if contact.seen_at == state.tick else distance * _UNSEEN_PENALTY)
                    if contact.known and distance <= reach and rank < least:
                        if is_choosy:
                            rank = (rank + 1) * _reluctance(state, slot, other, distance)
                        rank += draw(key, state.identity[other].serial)
                        if rank < least:
                            nearest, least = other, rank
                    other = contact.next_in_sector
    return nearest


def bystanders_of(state: State, team: int) -> list[int]:
    """The slots of the living neutrals of other teams that a team sees, in order of key."""
    units, is_neutral = state.in_use("identity"), state.model.relations["is_neutral"] != 0
    slots = np.flatnonzero(is_neutral[units["team"]] & (units["team"] != team) & (state.in_use("health")["alive"] != 0))
    y, x = np.divmod(state.position["cell"][slots].astype(np.int64), state.grid.width)
    slots = slots[state.visible[team * state.bitmap_words + y * state.views.row_words + (x >> 6)] >> (x & 63) & 1 != 0]
    return list(map(int, slots[np.argsort(units["key"][slots])]))
