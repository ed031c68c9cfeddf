"""Picking a target, for units and turrets alike. A turret is known by -1 less its slot."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import chance_at
from defilade.ecs.chance import TARGET, draw, key_for
from defilade.ecs.components import DEADLIEST, FOCUS, NEAREST, NOBODY, UNCHOSEN, WEAKEST, WeaponRow
from defilade.ecs.orders import SHOOTS_QUARRY
from defilade.ecs.parts import AimingParts, CombatParts, KnowledgePart, UnitPart
from defilade.ecs.rules import expected_damage, is_forbidden, may_be_forbidden, ruled_chance
from defilade.ecs.state import cell_of, contact_of, extent_of, has_cone, is_foe, is_neutral, team_bitmap, team_of
from defilade.grid.footprints import cone_from_square, gap_between, squared_gap, view_from_square
from defilade.grid.moves import point_of
from defilade.grid.sight import word_index
from defilade.grid.view import bits_between

ANY_TARGET = -1  # in place of a way of targeting, to learn only whether there is one
_ALREADY_DOOMED = 1e12
_TIE_BREAK = 1e-3
_LITTLE = 1e-2
_KEPT = 0.5  # of its rank, for the target that a weapon has spent time aiming at


@inline
def aimed_at(state: KnowledgePart, team: int, slot: int) -> float:
    contact = contact_of(state, team, slot)
    return contact.aimed if contact.aimed_at == state.tick else 0.0


@inline
def dice_key(state: UnitPart, shooter: int) -> int:
    return state.identity[shooter].serial if shooter >= 0 else shooter


@helper
def is_fair_game(state: UnitPart, team: int, slot: int) -> bool:
    """To a weapon of this team. A turret may have no team, or a neutral one."""
    if team == NOBODY or state.model.relations[team].is_neutral:
        return not is_neutral(state, slot)
    return is_foe(state, team, slot)


@inline
def may_have_target(state: UnitPart, slot: int, weapon: WeaponRow) -> bool:
    """It sees an enemy itself, or can hit what it does not see and has friends who might."""
    senses = state.senses[slot]
    has_spotters = (weapon.reach > senses.reach or weapon.indirect) and state.teams[team_of(state, slot)].known > 0
    return weapon.reach > 0 and bool(senses.sees_enemy or has_spotters) and not is_neutral(state, slot)


@helper
def _shots_for_firepower(state: AimingParts, slot: int, team: int, cell: int, weapon: WeaponRow, enemy: int) -> float:
    """The shots that it would take to kill an enemy, for each unit of the firepower that the enemy has."""
    left = state.health[enemy].points - aimed_at(state, team, enemy)
    if left <= 0:
        return _ALREADY_DOOMED / 2 - left
    there = cell_of(state, enemy)
    chance = ruled_chance(state, team, slot, cell, weapon, enemy, there, chance_at(state, weapon, cell, there))
    shots = max(left / max(expected_damage(state, team, slot, cell, weapon, enemy, there), _LITTLE), 1.0) / max(
        chance, _LITTLE
    )
    return shots / (state.model.kinds[state.identity[enemy].kind].firepower + _LITTLE)


@inline
def _others_in(state: UnitPart, team: int, word: int) -> int:
    """The cells of a word of the bitmaps that hold anyone not of this team, which may be NOBODY."""
    friends = team_bitmap(state, state.presence, max(team, 0))[word]
    return int(state.anyone[word] & ~(0 if team == NOBODY else friends))


@inline
def _busy_rows(state: UnitPart, team: int, first_word: int, rows: int, columns: int) -> int:
    """A bit for each of up to 64 rows that has others in these columns. It has no branch, as most have nobody."""
    busy = 0
    for row in range(rows):
        busy |= (_others_in(state, team, first_word + row * state.views.row_words) & columns != 0) << row
    return busy


@helper
def pick_target(
    state: CombatParts, shooter: int, cell: int, team: int, weapon: WeaponRow, targeting: int, in_cone: bool
) -> int:
    """An enemy in range and in the line of fire. A unit's team must also see it. A turret is its own spotter."""
    views, grid = state.work.lines, state.grid
    is_lone = shooter >= 0 and state.senses[shooter].is_lone != 0
    is_lobbed, reach = weapon.indirect and shooter >= 0 and not is_lone, int(weapon.reach)
    if is_lone:
        reach = min(reach, state.senses[shooter].reach)
    if weapon.indirect:
        views = state.views
    in_cone = in_cone and shooter >= 0 and has_cone(state, shooter)
    extent = extent_of(state, shooter) if shooter >= 0 else 0
    view = view_from_square(views, cell, weapon.reach if extent else weapon.view_reach, extent, 0)
    x, y = point_of(cell, grid)
    quarry = state.order[shooter].quarry if shooter >= 0 and state.order[shooter].traits & SHOOTS_QUARRY else NOBODY
    kept = (state.weapon[shooter] if shooter >= 0 else weapon).target if weapon.aim else NOBODY
    radius, has_rules = int(weapon.range) + extent, may_be_forbidden(state, weapon)
    left, top, right, bottom = view.left, view.top, view.right, view.bottom
    if is_lobbed:
        left, top, right, bottom = 0, 0, grid.width - 1, grid.height - 1
    best, least, key, knower = NOBODY, math.inf, 0, team if shooter >= 0 else NOBODY
    top, bottom, rows = max(y - radius, top), min(y + radius, bottom), views.row_words
    for first_x in range(left & ~63, right + 1, 64):
        columns = bits_between(x - radius - first_x, x + radius - first_x)
        if not columns:
            continue
        first_y, next_y, busy_rows = top, top, 0
        while busy_rows or next_y <= bottom:
            if not busy_rows:
                first_y, next_y = next_y, min(next_y + 64, bottom + 1)
                busy_rows = _busy_rows(state, team, first_y * rows + (first_x >> 6), next_y - first_y, columns)
                continue
            other_y, busy_rows = first_y + lowest_bit(busy_rows), busy_rows & busy_rows - 1
            across = int(math.sqrt(max(reach - gap_between(0, other_y - y, extent, 0), 0)))
            in_range = bits_between(x - across - first_x, x + extent + across - first_x)
            enemies = _others_in(state, team, other_y * rows + (first_x >> 6)) & columns & in_range
            if not is_lobbed:
                enemies &= views.cache.words[word_index(view, first_x, other_y)]
            if enemies and in_cone:
                vision = state.vision[shooter]
                enemies &= cone_from_square(vision.heading, vision.fov, first_x - x, other_y - y, extent)
            while enemies:
                bit = lowest_bit(enemies)
                enemies ^= 1 << bit
                distance = gap_between(first_x + bit - x, other_y - y, extent, 0)
                if distance > reach:
                    continue
                other = int(state.occupant[other_y * grid.width + first_x + bit])
                if weapon.least_reach and weapon.least_reach > squared_gap(
                    grid, cell, extent, cell_of(state, other), extent_of(state, other)
                ):
                    continue
                if contact_of(state, team, other).seen_at != state.tick if shooter >= 0 else is_neutral(state, other):
                    continue
                if has_rules and is_forbidden(state, knower, shooter, cell, weapon, other, cell_of(state, other)):
                    continue
                if other == quarry or targeting == ANY_TARGET:
                    return other
                rank = 0.0
                if targeting in (NEAREST, UNCHOSEN):
                    rank = float(distance)
                elif targeting == WEAKEST:
                    rank = state.health[other].points
                elif targeting == FOCUS:
                    spare = state.health[other].points - aimed_at(state, team, other)
                    rank = spare if spare > 0 else _ALREADY_DOOMED - spare
                elif targeting == DEADLIEST:
                    rank = _shots_for_firepower(state, shooter, team, cell, weapon, other)
                if other == kept:
                    rank = rank * (_KEPT * _KEPT if targeting in (NEAREST, UNCHOSEN) else _KEPT) - _TIE_BREAK
                if rank < least:
                    key = key or key_for(state.seed, TARGET, state.tick, dice_key(state, shooter))
                    rank += _TIE_BREAK * draw(key, state.identity[other].serial)
                    if rank < least:
                        best, least = other, rank
    return best
