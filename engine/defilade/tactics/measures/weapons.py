"""Terms about the unit's weapons. One is known by its number among the scenario's names, or NONE for the main."""

from defilade.compiled import helper
from defilade.ecs.arms import MAIN_PLACE, NO_WEAPON, loaded_at, place_of, shots_loaded, weapon_at
from defilade.ecs.components import NONE, UNLIMITED
from defilade.ecs.parts import ArmsPart, TacticalParts
from defilade.ecs.state import now
from defilade.errors import DefiladeError
from defilade.tactics.declaring import Declared, Parameters, WeaponNumber, measure
from defilade.tactics.terms import Term
from defilade.tactics.throws import best_victim

ENDLESS = 1e12


class _OfWeapon(Parameters):
    weapon: WeaponNumber


def _about_weapon(declared: Declared, weapon: str | None) -> Term:
    if weapon is not None and not (isinstance(weapon, str) and weapon):
        raise DefiladeError(f"{declared.name} takes a weapon's name, not {weapon!r}")
    return declared(f"{declared.name}({weapon or ''})", weapon=weapon)


@helper
def _place_if_usable(state: ArmsPart, slot: int, name: int) -> int:
    place = MAIN_PLACE if name == NONE else place_of(state, slot, name)
    return place if place != NO_WEAPON and weapon_at(state, slot, place).reach else NO_WEAPON


@helper
def uses_of(state: ArmsPart, slot: int, name: int) -> float:
    place = _place_if_usable(state, slot, name)
    uses = 0 if place == NO_WEAPON else weapon_at(state, slot, place).uses
    return ENDLESS if uses == UNLIMITED else float(uses)


@helper
def shots_left(state: ArmsPart, slot: int, name: int) -> float:
    place = _place_if_usable(state, slot, name)
    if place == NO_WEAPON or not weapon_at(state, slot, place).ammo:
        return uses_of(state, slot, name)
    return float(shots_loaded(weapon_at(state, slot, place), now(state)))


@helper
def ticks_to_fire(state: ArmsPart, slot: int, name: int) -> float:
    place = _place_if_usable(state, slot, name)
    if place == NO_WEAPON:
        return ENDLESS
    return float(max(max(state.weapon[slot].ready_at, loaded_at(weapon_at(state, slot, place))) - now(state), 0))


@measure("ammo")
def _ammo(state: TacticalParts, given: _OfWeapon) -> float:
    return shots_left(state, state.context.slot, given.weapon)


def ammo(weapon: str | None = None) -> Term:
    """The shots in the magazine of `weapon`, by default the main one: 0 while it reloads.

    For a weapon with no magazine it is the same as `uses_left`.
    """
    return _about_weapon(_ammo, weapon)


@measure("uses_left")
def _uses_left(state: TacticalParts, given: _OfWeapon) -> float:
    return uses_of(state, state.context.slot, given.weapon)


def uses_left(weapon: str | None = None) -> Term:
    """The shots left in `weapon`, by default the main one: 0 if the unit has no such weapon, and 1e12 with no limit."""
    return _about_weapon(_uses_left, weapon)


@measure("cooldown")
def _cooldown(state: TacticalParts, given: _OfWeapon) -> float:
    return ticks_to_fire(state, state.context.slot, given.weapon)


def cooldown(weapon: str | None = None) -> Term:
    """The ticks until `weapon`, by default the main one, can fire: 0 if it is ready, and 1e12 if it never will be.

    Reloading is included.
    """
    return _about_weapon(_cooldown, weapon)


@measure("best_throw")
def _best_throw(state: TacticalParts, given: _OfWeapon) -> float:
    return best_victim(state, state.context.slot, given.weapon)[1]


def best_throw(weapon: str) -> Term:
    """An estimate of the damage that the grenade named `weapon` would do, less twice that to friends and neutrals.

    It is for the best throw at an enemy in view, from where the unit is now, and is 0 if none would pay. Damage is
    taken to fall evenly to 0 at 1 cell beyond the `splash`. Enemies count if they are within the splash with no wall
    between, up to the health that they have left. To be safe, for friends it falls to 0 at 2 cells beyond, whatever
    is between.
    """
    return _about_weapon(_best_throw, weapon)
