"""Picking a target and firing, for units and turrets alike. A turret is known by -1 less its slot."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.chance import BLAME, HIT, TARGET, draw, key_for
from defilade.ecs.components import ATTACK, FOCUS, NEAREST, NOBODY, WEAKEST, Weapon
from defilade.ecs.events import BY_SHOT, BY_SPLASH, DAMAGE, SHOT, emit, emit_blow, has_room, witnesses
from defilade.ecs.state import State, cell_of, contact_of, team_board, team_of
from defilade.grid.cover import is_shielded
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view, view_from, word_index

ANY_TARGET = -1  # in place of a way of targeting, to learn only whether there is one
_ALREADY_DOOMED = 1e12
_TIE_BREAK = 1e-3


@inline
def _aimed_at(state: State, team: int, slot: int) -> float:
    contact = contact_of(state, team, slot)
    return contact.aimed if contact.aimed_at == state.tick else 0.0


@inline
def _dice_key(state: State, shooter: int) -> int:
    return state.identity[shooter].serial if shooter >= 0 else shooter


@inline
def may_have_target(state: State, slot: int) -> bool:
    """It sees an enemy itself, or outranges its own sight and has friends who might."""
    reach, senses = state.weapon[slot].reach, state.senses[slot]
    has_spotters = reach > senses.reach and state.teams[team_of(state, slot)].known > 0
    return reach > 0 and (senses.sees_enemy != 0 or has_spotters)


@inline
def has_room_to_fire(state: State, weapon: Weapon) -> bool:
    """For the events of one shot. No circle holds more than five cells for each unit of its reach."""
    return has_room(state, 2 + min(5 * weapon.splash_reach, state.slot_count))


@helper
def pick_target(state: State, shooter: int, cell: int, team: int, weapon: Weapon, targeting: int) -> int:
    """An enemy in range with no wall between. A unit's team must also see it."""
    views, grid, anyone = state.views, state.grid, state.anyone
    view = view_from(views, cell, weapon.view_reach)
    x, y = point_of(cell, grid)
    friends, spared = team_board(state, state.presence, max(team, 0)), 0 if team == NOBODY else -1
    quarry = state.order[shooter].quarry if shooter >= 0 and state.order[shooter].kind == ATTACK else NOBODY
    radius = int(weapon.range)
    best, least, key = NOBODY, math.inf, 0
    for first_x in range(view.left & ~63, view.right + 1, 64):
        first_bit, last_bit = max(x - radius - first_x, 0), x + radius - first_x
        if first_bit > 63 or last_bit < 0:
            continue
        columns = (-1 << first_bit) & (-1 if last_bit >= 63 else ~(-2 << last_bit))
        for other_y in range(max(y - radius, view.top), min(y + radius, view.bottom) + 1):
            word = other_y * views.row_words + (first_x >> 6)
            enemies = views.cache.words[word_index(view, first_x, other_y)] & anyone[word] & ~(friends[word] & spared)
            enemies &= columns
            while enemies:
                bit = lowest_bit(enemies)
                enemies ^= 1 << bit
                distance = (first_x + bit - x) * (first_x + bit - x) + (other_y - y) * (other_y - y)
                if distance > weapon.reach:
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
                    rank = state.health[other].points
                elif targeting == FOCUS:
                    left = state.health[other].points - _aimed_at(state, team, other)
                    rank = left if left > 0 else _ALREADY_DOOMED - left
                if rank < least:
                    key = key or key_for(state.seed, TARGET, state.tick, _dice_key(state, shooter))
                    rank += _TIE_BREAK * draw(key, state.identity[other].serial)
                    if rank < least:
                        best, least = other, rank
    return best


@helper
def strike(state: State, slot: int, damage: float, cause: int, source_slot: int, source: int) -> None:
    """Damage that lands in the outcome phase. There must be room for one event."""
    if damage == 0:
        return
    health = state.health[slot]
    health.incoming += damage
    lot = key_for(state.seed, BLAME, state.tick, state.identity[slot].serial)
    if damage > health.blow or (damage == health.blow and draw(lot, source) > draw(lot, health.blow_from)):
        health.blow, health.blow_from, health.blow_slot, health.blow_cause = damage, source, source_slot, cause
    emit_blow(state, DAMAGE, slot, cause, damage, source_slot, source)


@helper
def _splash(state: State, shooter: int, source: int, team: int, weapon: Weapon, impact: int) -> int:
    """Returns how many it struck."""
    view, struck = view_from(state.views, impact, weapon.splash_reach), 0
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left, view.right + 1):
            cell = y * state.grid.width + x
            other = int(state.occupant[cell])
            is_enemy = other != NOBODY and cell != impact and team_of(state, other) != team
            if is_enemy and in_view(state.views, view, x, y):
                strike(state, other, weapon.damage, BY_SPLASH, max(shooter, NOBODY), source)
                state.health[other].pressure += weapon.suppression
                struck += 1
    return struck


@helper
def fire(state: State, shooter: int, cell: int, team: int, weapon: Weapon, target: int) -> None:
    """One shot. What it does lands at the end of the tick, so every shot of a tick is fired at the same state."""
    impact = cell_of(state, target)
    x, y = point_of(cell, state.grid)
    target_x, target_y = point_of(impact, state.grid)
    dx, dy = x - target_x, y - target_y
    chance = weapon.accuracy * (1 - weapon.falloff * math.sqrt(dx * dx + dy * dy) / weapon.range)
    if shooter >= 0:
        chance *= 1 - state.health[shooter].suppression
    if not weapon.splash_reach and is_shielded(state.shelter[impact], dx, dy):
        chance *= 1 - state.model.cover
    hit = draw(key_for(state.seed, HIT, state.tick, _dice_key(state, shooter)), 0) < chance
    source = state.identity[shooter].key if shooter >= 0 else -state.threats[-1 - shooter].entity

    shot = emit(state, SHOT, target, int(hit), float(weapon.splash_reach))
    shot.source_slot, shot.source, shot.origin = max(shooter, NOBODY), source, cell
    shot.known_to |= witnesses(state, target) & (witnesses(state, shooter) if shooter >= 0 else -1)
    shot.source_known_to = shot.known_to

    weapon.ready_at = state.tick + weapon.cooldown
    state.health[target].pressure += weapon.suppression
    struck = int(hit)
    if hit:
        strike(state, target, weapon.damage, BY_SHOT, max(shooter, NOBODY), source)
        if weapon.splash_reach:
            struck += _splash(state, shooter, source, team, weapon, impact)
    if shooter >= 0:
        contact = contact_of(state, team, target)
        contact.aimed, contact.aimed_at = _aimed_at(state, team, target) + chance * weapon.damage, state.tick
    if team != NOBODY:
        side = state.teams[team]
        side.shots += 1
        side.hits += hit
        side.damage_dealt += struck * weapon.damage
