"""Choosing whom to throw a grenade at."""

import math

from defilade.compiled import helper
from defilade.ecs.arms import NO_WEAPON, place_of, weapon_at
from defilade.ecs.chance import TARGET, draw, key_for
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.events import BY_SPLASH
from defilade.ecs.parts import AimingParts, KnowledgePart
from defilade.ecs.rules import ruled_damage
from defilade.ecs.state import cell_of, contact_of, danger_to, is_foe, team_of, team_sees
from defilade.grid.moves import point_of, squared_distance
from defilade.grid.sight import in_view, view_from

_FRIENDLY_FIRE = 2.0  # times as bad as the same harm to an enemy is good


@helper
def _worth_of_throw(state: KnowledgePart, slot: int, weapon: WeaponRow, cell: int) -> float:
    """Neutrals count as friends. Harm that is already on its way is not counted again."""
    team, (x, y), radius = team_of(state, slot), point_of(cell, state.grid), math.sqrt(weapon.splash_reach)
    worth, around, walls = 0.0, int(radius) + 2, state.work.walls
    for near_y in range(max(y - around, 0), min(y + around + 1, state.grid.height)):
        for near_x in range(max(x - around, 0), min(x + around + 1, state.grid.width)):
            near = near_y * state.grid.width + near_x
            other = int(state.occupant[near])
            if other == NOBODY:
                continue
            distance = math.sqrt(squared_distance(cell, near, state.grid))
            if not is_foe(state, team, other):
                if team_sees(state, team, near):
                    worth -= _FRIENDLY_FIRE * weapon.damage * max(1 - distance / (radius + 2), 0.0)
            elif (
                distance <= radius
                and contact_of(state, team, other).seen_at == state.tick
                and (near == cell or in_view(walls, view_from(walls, cell, weapon.splash_reach), near_x, near_y))
            ):
                contact = contact_of(state, team, other)
                left = contact.health - danger_to(state, slot)[near] - contact.aimed * (contact.aimed_at == state.tick)
                damage = weapon.damage * (1 - distance / (radius + 1))
                damage = ruled_damage(state, team, slot, cell, state.model.turret[0], other, near, damage, BY_SPLASH)
                worth += min(damage, max(left, 0.0))
    return worth


@helper
def best_victim(state: AimingParts, slot: int, name: int) -> tuple[int, float]:
    """Of the enemies in view that a unit could throw a grenade at from where it stands, the best and its worth."""
    place, team, here, lines = place_of(state, slot, name), team_of(state, slot), cell_of(state, slot), state.work.lines
    best, most = NOBODY, 0.0
    if place == NO_WEAPON or not weapon_at(state, slot, place).is_thrown or weapon_at(state, slot, place).is_harmless:
        return best, most
    weapon = weapon_at(state, slot, place)
    (x, y), radius = point_of(here, state.grid), int(weapon.range)
    for near_y in range(max(y - radius, 0), min(y + radius + 1, state.grid.height) if weapon.reach else 0):
        for near_x in range(max(x - radius, 0), min(x + radius + 1, state.grid.width)):
            cell = near_y * state.grid.width + near_x
            other = int(state.occupant[cell])
            if (
                other == NOBODY
                or not is_foe(state, team, other)
                or contact_of(state, team, other).seen_at != state.tick
            ):
                continue
            in_range = weapon.least_reach <= squared_distance(here, cell, state.grid) <= weapon.reach
            if in_range and (
                weapon.indirect or in_view(lines, view_from(lines, here, weapon.view_reach), near_x, near_y)
            ):
                worth = _worth_of_throw(state, slot, weapon, cell)
                worth *= 1 + 1e-9 * draw(key_for(state.seed, TARGET, state.tick, state.identity[other].serial), 0)
                if worth > most:
                    best, most = other, worth
    return best, most
