"""A unit's weapons. It has one cooldown, which is in its main weapon, and a magazine for each."""

from defilade.compiled import copy_items, helper, inline, window
from defilade.ecs.components import Weapon
from defilade.ecs.state import State

MAIN_PLACE, NO_WEAPON = -1, -2  # the other places, from 0, are those of its spares


@inline
def weapon_at(state: State, slot: int, place: int) -> Weapon:
    return state.weapon[slot] if place == MAIN_PLACE else state.spares[slot * state.spare_count + place]


@helper
def place_of(state: State, slot: int, name: int) -> int:
    for place in range(MAIN_PLACE, state.spare_count):
        if weapon_at(state, slot, place).name == name:
            return place
    return NO_WEAPON


@inline
def loaded_at(weapon: Weapon) -> int:
    """The first tick in which its magazine has a shot."""
    return weapon.fired_at + weapon.reload if weapon.ammo and not weapon.loaded else 0


@helper
def shots_loaded(weapon: Weapon, tick: int) -> int:
    """In the magazine of a weapon that has one. It is filled when it is next fired, so that reloading takes no work."""
    shots = weapon.loaded if weapon.loaded or tick < loaded_at(weapon) else weapon.ammo
    return min(shots, weapon.uses) if weapon.uses >= 0 else shots


@inline
def spend_shot(weapon: Weapon, tick: int) -> None:
    if weapon.ammo:
        weapon.loaded = shots_loaded(weapon, tick) - 1
    weapon.fired_at = tick
    if weapon.uses > 0:
        weapon.uses -= 1
        weapon.reach *= weapon.uses > 0


@helper
def replace_spent_weapon(state: State, slot: int) -> None:
    """Make the next automatic weapon the main one, so that the unit fights at its range."""
    main, stats = state.weapon[slot], state.stats[slot]
    for place in range(state.spare_count):
        spare = weapon_at(state, slot, place)
        if spare.automatic and spare.reach:
            spent = main.name, main.noise, main.fired_at, main.ammo
            kept = main.ready_at, main.target, main.targeting, main.usual_targeting
            copy_items(window(state.weapon, slot, 1), window(state.spares, slot * state.spare_count + place, 1))
            spare.name, spare.noise, spare.fired_at, spare.ammo = spent
            main.ready_at, main.target, main.targeting, main.usual_targeting = kept
            spare.reach = spare.uses = spare.loaded = 0
            main.view_reach = max(main.reach, state.senses[slot].reach)
            stats.accuracy, stats.damage = main.accuracy, main.damage
            return
