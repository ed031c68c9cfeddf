"""The measures that are about the unit, and so are the same for every candidate."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import MAIN_PLACE, NO_WEAPON, loaded_at, place_of, shots_loaded, weapon_at
from defilade.ecs.components import NOBODY, NONE, UNLIMITED
from defilade.ecs.state import State, cell_of, contact_of, now, team_bitmap, team_of
from defilade.ecs.tables import PlanTerm
from defilade.grid.moves import point_of
from defilade.tactics.terms import (
    AMMO,
    BEST_THROW,
    COOLDOWN,
    ELEVATION,
    ENDED,
    FILTER,
    FRIENDS_FIRING,
    HEALTH,
    HEARD,
    HEARD_NOISE,
    KNOWS_ENEMY,
    SEES_ENEMY,
    STANDOFF,
    SUPPRESSION,
    TARGET_FIREPOWER,
    TARGET_IN_COVER,
    TARGET_IN_VIEW,
    TARGET_RANGE,
    TARGET_SPEED,
    USES_LEFT,
)
from defilade.tactics.throws import best_victim

ENDLESS = 1e12


@inline
def is_about_unit(measure: int) -> bool:
    return HEALTH <= measure < ELEVATION or STANDOFF <= measure < TARGET_IN_COVER


@helper
def about_weapon(state: State, slot: int, name: int, measure: int) -> float:
    """NONE names its main weapon."""
    place = MAIN_PLACE if name == NONE else place_of(state, slot, name)
    if place == NO_WEAPON or not weapon_at(state, slot, place).reach:
        return ENDLESS if measure == COOLDOWN else 0.0
    weapon = weapon_at(state, slot, place)
    if measure == COOLDOWN:
        return float(max(max(state.weapon[slot].ready_at, loaded_at(weapon)) - now(state), 0))
    if measure == AMMO and weapon.ammo:
        return float(shots_loaded(weapon, now(state)))
    return ENDLESS if weapon.uses == UNLIMITED else float(weapon.uses)


@helper
def _friends_firing(state: State, slot: int, radius: float, enough: float) -> int:
    (x, y), count, row_words = point_of(cell_of(state, slot), state.grid), 0, state.views.row_words
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    for row in range(max(y - int(radius), 0), min(y + int(radius) + 1, state.grid.height)):
        for column in range(max(x - int(radius), 0) >> 6, min((x + int(radius) >> 6) + 1, row_words)):
            friends = presence[row * row_words + column]
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                friend = state.occupant[row * state.grid.width + friend_x]
                is_near = (friend_x - x) * (friend_x - x) + (row - y) * (row - y) <= radius * radius
                count += is_near and friend != slot and state.weapon[friend].target != NOBODY
        if count > enough:
            break
    return count


@helper
def _about_target(state: State, target: int, measure: int) -> float:
    kind = state.identity[target].kind
    if measure == TARGET_RANGE:
        return state.model.weapon[kind].range
    return state.model.kinds[kind].speed if measure == TARGET_SPEED else state.model.kinds[kind].firepower


@helper
def about_unit(state: State, term: PlanTerm) -> float:
    chooser = state.chooser
    slot, measure, target = chooser.slot, term.measure, chooser.target
    if measure == HEALTH:
        return state.health[slot].points / state.model.kinds[state.identity[slot].kind].health
    if measure == SUPPRESSION:
        return state.health[slot].suppression
    if measure in (AMMO, USES_LEFT, COOLDOWN):
        return about_weapon(state, slot, term.layer, measure)
    if measure == STANDOFF:
        return float(state.tick - state.teams[team_of(state, slot)].stirred_at)
    if measure == FRIENDS_FIRING:
        # A condition such as "any" needs no full count.
        is_test = chooser.is_on_own_cell and term.curve == FILTER and term.weight == 1
        enough = (term.high if term.high < math.inf else term.low) if is_test else math.inf
        return float(_friends_firing(state, slot, term.number, enough))
    if measure == BEST_THROW:
        return best_victim(state, slot, term.layer)[1]
    if measure >= TARGET_FIREPOWER:
        return 0.0 if target == NOBODY else _about_target(state, target, measure)
    holds = True
    if measure == SEES_ENEMY:
        holds = state.senses[slot].sees_enemy != 0
    elif measure == KNOWS_ENEMY:
        holds = target != NOBODY
    elif measure == TARGET_IN_VIEW:
        holds = target != NOBODY and contact_of(state, team_of(state, slot), target).seen_at == state.tick
    elif measure == HEARD:
        holds = (state.alerts[slot].heard >> term.layer) & 1 != 0
    elif measure == HEARD_NOISE:
        heard_at = state.hearing[slot].heard_at if state.has_hearing else 0
        holds = heard_at > 0 and state.tick - heard_at <= term.number
    elif measure == ENDED:
        holds = state.order[slot].ended & int(term.number) != 0
    return 1.0 * holds
