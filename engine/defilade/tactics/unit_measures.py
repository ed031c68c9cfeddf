"""The measures that are about the unit, and so are the same for every candidate."""

from defilade.compiled import helper
from defilade.ecs.arms import MAIN_PLACE, NO_WEAPON, loaded_at, place_of, shots_loaded, weapon_at
from defilade.ecs.components import NOBODY, NONE, UNLIMITED
from defilade.ecs.state import State, contact_of, now, team_of
from defilade.ecs.tables import PlanTerm
from defilade.tactics.terms import (
    AMMO,
    COOLDOWN,
    ENDED,
    HEALTH,
    HEARD,
    HEARD_NOISE,
    KNOWS_ENEMY,
    SEES_ENEMY,
    SUPPRESSION,
    TARGET_IN_VIEW,
    USES_LEFT,
)

ENDLESS = 1e12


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
def about_unit(state: State, term: PlanTerm) -> float:
    chooser = state.chooser
    slot, measure, target = chooser.slot, term.measure, chooser.target
    if measure == HEALTH:
        return state.health[slot].points / state.model.kinds[state.identity[slot].kind].health
    if measure == SUPPRESSION:
        return state.health[slot].suppression
    if measure in (AMMO, USES_LEFT, COOLDOWN):
        return about_weapon(state, slot, term.layer, measure)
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
