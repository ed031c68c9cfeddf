"""Picking a target and firing, for units and turrets alike."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.chance import HIT, TARGET, draw, key_for
from defilade.ecs.columns import ATTACK, FOCUS, NEAREST, NOBODY, WEAKEST, Kind, UnitRow
from defilade.ecs.state import State, contact_of, team_board
from defilade.grid.cover import is_shielded
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view, view_from, word_index

ANY_TARGET = -1  # in place of a way of targeting, to learn only whether there is one
_ALREADY_DOOMED = 1e12
_TIE_BREAK = 1e-3


@inline
def _aimed_at(state: State, team: int, row: int) -> float:
    contact = contact_of(state, team, row)
    return contact.aimed if contact.aimed_at == state.tick else 0.0


@inline
def may_have_target(state: State, unit: UnitRow, kind: Kind) -> bool:
    """It sees an enemy itself, or outranges its own sight and has friends who might."""
    has_spotters = kind.weapon_reach > kind.sight_reach and state.teams[unit.team].known > 0
    return kind.weapon_reach > 0 and (unit.sees_enemy != 0 or has_spotters)


@helper
def pick_target(state: State, shooter: int, cell: int, team: int, kind: Kind, targeting: int) -> int:
    """An enemy in range with no wall between. A unit's team must also see it; a turret's row is below 0."""
    views, grid = state.views, state.grid
    view = view_from(views, cell, kind.view_reach)
    x, y = point_of(cell, grid)
    everyone, friends = (
        team_board(state, state.presence, len(state.teams)),
        team_board(state, state.presence, max(team, 0)),
    )
    spared = 0 if team == NOBODY else -1
    quarry = state.units[shooter].quarry if shooter >= 0 and state.units[shooter].order == ATTACK else NOBODY
    radius = int(kind.range)
    best, least, key = NOBODY, math.inf, 0
    for first_x in range(view.left & ~63, view.right + 1, 64):
        first_bit, last_bit = max(x - radius - first_x, 0), x + radius - first_x
        if first_bit > 63 or last_bit < 0:
            continue
        columns = (-1 << first_bit) & (-1 if last_bit >= 63 else ~(-2 << last_bit))
        for other_y in range(max(y - radius, view.top), min(y + radius, view.bottom) + 1):
            word = other_y * views.row_words + (first_x >> 6)
            enemies = views.cache.words[word_index(view, first_x, other_y)] & everyone[word] & ~(friends[word] & spared)
            enemies &= columns
            while enemies:
                bit = lowest_bit(enemies)
                enemies ^= 1 << bit
                distance = (first_x + bit - x) * (first_x + bit - x) + (other_y - y) * (other_y - y)
                if distance > kind.weapon_reach:
                    continue
                other = int(state.occupant[other_y * grid.width + first_x + bit])
                if shooter >= 0 and contact_of(state, team, other).seen_at != state.tick:
                    continue
                if other == quarry or targeting == ANY_TARGET:
                    return other
                rank = 0.0
                if targeting == NEAREST:
                    rank = float(distance)
                elif targeting == WEAKEST:
                    rank = state.units[other].health
                elif targeting == FOCUS:
                    left = state.units[other].health - _aimed_at(state, team, other)
                    rank = left if left > 0 else _ALREADY_DOOMED - left
                if rank < least:
                    key = key or key_for(state.seed, TARGET, state.tick, shooter)
                    rank += _TIE_BREAK * draw(key, other)
                    if rank < least:
                        best, least = other, rank
    return best


@helper
def _strike(state: State, shooter: int, team: int, row: int, damage: float, suppression: float) -> None:
    unit = state.units[row]
    unit.incoming += damage
    unit.pressure += suppression
    if shooter >= 0:
        state.units[shooter].damage_dealt += damage
    if team != NOBODY:
        state.teams[team].damage_dealt += damage


@helper
def _splash(state: State, shooter: int, team: int, kind: Kind, impact: int) -> None:
    view = view_from(state.views, impact, kind.splash_reach)
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left, view.right + 1):
            cell = y * state.grid.width + x
            other = state.occupant[cell]
            if (
                other != NOBODY
                and cell != impact
                and state.units[other].team != team
                and in_view(state.views, view, x, y)
            ):
                _strike(state, shooter, team, other, kind.damage, kind.suppression)


@helper
def fire(state: State, shooter: int, cell: int, team: int, kind: Kind, target: int) -> None:
    """One shot. What it does lands at the end of the tick, so every shot of a tick is fired at the same state."""
    impact = state.units[target].cell
    x, y = point_of(cell, state.grid)
    target_x, target_y = point_of(impact, state.grid)
    dx, dy = x - target_x, y - target_y
    chance = kind.accuracy * (1 - kind.falloff * math.sqrt(dx * dx + dy * dy) / kind.range)
    if shooter >= 0:
        chance *= 1 - state.units[shooter].suppression
    if not kind.splash_reach and is_shielded(state.shelter[impact], dx, dy):
        chance *= 1 - state.cover
    hit = draw(key_for(state.seed, HIT, state.tick, shooter), 0) < chance
    _strike(state, shooter, team, target, kind.damage if hit else 0.0, kind.suppression)
    if hit and kind.splash_reach:
        _splash(state, shooter, team, kind, impact)
    if shooter >= 0:
        contact = contact_of(state, team, target)
        contact.aimed, contact.aimed_at = _aimed_at(state, team, target) + chance * kind.damage, state.tick
    if team != NOBODY:
        state.teams[team].shots += 1
        state.teams[team].hits += hit
    shot = state.shots[state.shot_count]
    state.shot_count += 1
    shot.origin, shot.impact, shot.shooter, shot.hit = cell, impact, max(shooter, NOBODY), hit
    shot.splash_reach = kind.splash_reach
