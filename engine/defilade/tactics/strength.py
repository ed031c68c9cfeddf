"""How strong a force is, by Lanchester's square law: its fire times its health, under the battle's own rules."""

import math

from defilade.compiled import I32, helper, inline
from defilade.ecs.arms import can_hit, chance_at
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.model import kind_against, weapon_against
from defilade.ecs.parts import AimingParts, Basics
from defilade.ecs.rules import expected_damage, ruled_chance
from defilade.ecs.state import altitude_of, cell_of, contact_of, is_friend
from defilade.grid.moves import point_of, squared_distance

_MOST_TRIED = 64  # of a force, in looking for the nearest


@inline
def has_own_rules(state: Basics) -> bool:
    return state.model.ask_chance != 0 or state.model.ask_damage != 0


@inline
def rules_go_by_place(state: Basics) -> bool:
    """Whether users' rules may give one shooter and one target other figures from other cells."""
    return state.model.ask_chance != 0 or state.model.damage_goes_by_place != 0


@inline
def rate_of(weapon: WeaponRow) -> float:
    """Its damage a tick at point-blank range in the open, reloading included."""
    if not weapon.reach:
        return 0.0
    reloading = max(weapon.reload - weapon.cooldown, 0) / weapon.ammo if weapon.ammo else 0.0
    return weapon.damage * weapon.accuracy / (weapon.cooldown + reloading)


@inline
def share_at_distance(weapon: WeaponRow, distance: float) -> float:
    """Of its hits at point-blank range. Falloff ends at full range."""
    return 1 - weapon.falloff * min(distance / weapon.range, 1.0) if weapon.falloff else 1.0


@helper
def ruled_share(
    state: Basics, team: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int, share: float
) -> float:
    """What users' rules make of a `share` of a weapon's rate, as far as a team knows."""
    if not weapon.accuracy * weapon.damage:
        return share
    chance = ruled_chance(state, team, shooter, origin, weapon, target, cell, weapon.accuracy * share)
    damage = expected_damage(state, team, shooter, origin, weapon, target, cell) if chance else 0.0
    return chance * damage / (weapon.accuracy * weapon.damage)


@helper
def brought_within(state: Basics, origin: int, cell: int, range_: float) -> int:
    """The cell on the way from `origin` to `cell` that is first within a range of it."""
    distance = math.sqrt(squared_distance(origin, cell, state.grid))
    if distance <= range_:
        return origin
    (x, y), (far_x, far_y) = point_of(cell, state.grid), point_of(origin, state.grid)
    return (y + int((far_y - y) * range_ / distance)) * state.grid.width + x + int((far_x - x) * range_ / distance)


@inline
def odds_of(fire: float, health: float, other_fire: float, other_health: float) -> float:
    """One force's share of the strength of two. Above a half, it is expected to win."""
    own, other = fire * health, other_fire * other_health
    return own / (own + other) if own + other else 0.5


@inline
def _believed_cell(state: AimingParts, team: int, slot: int) -> int:
    return cell_of(state, slot) if is_friend(state, team, slot) else contact_of(state, team, slot).cell


@helper
def weigh_force(state: AimingParts, team: int, force: I32, others: I32) -> tuple[float, float]:
    """A force's damage a tick and its health, as a team knows them. Each fires on the nearest of the others.

    One that is out of range is taken to have walked until it is not. The health counts for one unit more, as a unit
    fires in full until its last point is gone.
    """
    fire = health = 0.0
    for index in range(len(force)):
        slot, is_own = force[index], is_friend(state, team, force[index])
        here, kind, target, least = _believed_cell(state, team, slot), state.identity[slot].kind, NOBODY, math.inf
        health += state.health[slot].points if is_own else contact_of(state, team, slot).health
        for other in range(0, len(others), len(others) // _MOST_TRIED + 1):
            cell = _believed_cell(state, team, others[other])
            gap = squared_distance(here, cell, state.grid) + cell / state.cells  # so that their order does not matter
            if gap < least and weapon_against(state.model, kind, altitude_of(state, others[other])).reach:
                target, least = others[other], gap
        if target == NOBODY:
            continue
        altitude, there = altitude_of(state, target), _believed_cell(state, team, target)
        is_in_hand = is_own and can_hit(state, state.weapon[slot], target)
        weapon = state.weapon[slot] if is_in_hand else weapon_against(state.model, kind, altitude)
        origin = brought_within(state, here, there, min(weapon.range, kind_against(state.model, kind, altitude).range))
        if weapon.reach and weapon.accuracy:
            share = chance_at(state, weapon, origin, there) / weapon.accuracy
            fire += rate_of(weapon) * ruled_share(state, team, slot, origin, weapon, target, there, share)
    return fire, health * (len(force) + 1) / max(len(force), 1)
