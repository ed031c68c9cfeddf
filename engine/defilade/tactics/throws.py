"""Choosing whom to throw a grenade at, or where."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.arms import NO_WEAPON, can_hit, line_of_shot, place_of, weapon_at
from defilade.ecs.chance import TARGET, draw, key_for
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.events import BY_SPLASH
from defilade.ecs.nearby import list_units_near, next_on_cell
from defilade.ecs.parts import AimingParts, Basics, KnowledgePart, UnitPart
from defilade.ecs.rules import ruled_damage
from defilade.ecs.state import cell_of, contact_of, danger_to, extent_of, is_foe, team_of, team_sees
from defilade.grid.footprints import nearest_part, squared_gap
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import in_view, view_from
from defilade.tactics.aiming import has_line

_FRIENDLY_FIRE = 2.0  # times as bad as the same harm to an enemy is good
_TIE_BREAK = 1e-9


@inline
def _box_round(state: Basics, cell: int, extent: int, around: int) -> tuple[int, int, int, int]:
    """The cells within so many of a square: left, top, and one past the right and the bottom."""
    (x, y), grid = point_of(cell, state.grid), state.grid
    right, bottom = min(x + extent + around + 1, grid.width), min(y + extent + around + 1, grid.height)
    return max(x - around, 0), max(y - around, 0), right, bottom


@inline
def _is_nearest_part(state: UnitPart, other: int, part: int, towards: int) -> bool:
    """So that a search of cells counts a wide unit once."""
    return nearest_part(state.grid, cell_of(state, other), extent_of(state, other), towards) == part


@inline
def _is_seen_foe(state: KnowledgePart, team: int, other: int) -> bool:
    return is_foe(state, team, other) and contact_of(state, team, other).seen_at == state.tick


@inline
def _worth_of_harm(state: KnowledgePart, slot: int, weapon: WeaponRow, cell: int, other: int, near: int) -> float:
    """Of a throw at `cell`, to the unit on `near`. Neutrals count as friends. Harm on its way is not counted again."""
    team, radius, walls = team_of(state, slot), math.sqrt(weapon.splash_reach), state.work.walls
    distance, (x, y) = math.sqrt(squared_distance(cell, near, state.grid)), point_of(near, state.grid)
    if not is_foe(state, team, other):
        return -_FRIENDLY_FIRE * weapon.damage * max(1 - distance / (radius + 2), 0.0) * team_sees(state, team, near)
    if distance > radius or not (_is_seen_foe(state, team, other) and can_hit(state, weapon, other)):
        return 0.0
    if near != cell and not in_view(walls, view_from(walls, cell, weapon.splash_reach), x, y):
        return 0.0
    contact = contact_of(state, team, other)
    left = contact.health - danger_to(state, slot)[near] - contact.aimed * (contact.aimed_at == state.tick)
    damage = weapon.damage * (1 - distance / (radius + 1))
    damage = ruled_damage(state, team, slot, cell, state.model.turret[0], other, near, damage, BY_SPLASH)
    return float(min(damage, max(left, 0.0)))


@helper
def _worth_of_throw(state: KnowledgePart, slot: int, weapon: WeaponRow, cell: int) -> float:
    (left, top, right, bottom), worth = _box_round(state, cell, 0, int(math.sqrt(weapon.splash_reach)) + 2), 0.0
    for y in range(top, bottom):
        for near in range(y * state.grid.width + left, y * state.grid.width + right):
            other = int(state.occupant[near])
            while other != NOBODY:
                if _is_nearest_part(state, other, near, cell):
                    worth += _worth_of_harm(state, slot, weapon, cell, other, near)
                other = next_on_cell(state, other)
    return worth


@helper
def best_victim(state: AimingParts, slot: int, name: int) -> tuple[int, float]:
    """Of the enemies in view that a unit could throw a grenade at from where it stands, the best and its worth."""
    place, team, here, own = (
        place_of(state, slot, name),
        team_of(state, slot),
        cell_of(state, slot),
        extent_of(state, slot),
    )
    best, most = NOBODY, 0.0
    if place == NO_WEAPON or not weapon_at(state, slot, place).is_thrown or weapon_at(state, slot, place).is_harmless:
        return best, most
    weapon = weapon_at(state, slot, place)
    left, top, right, bottom = _box_round(state, here, own, int(weapon.range))
    for y in range(top, bottom if weapon.reach else top):
        for cell in range(y * state.grid.width + left, y * state.grid.width + right):
            other = int(state.occupant[cell])
            if other == NOBODY or not (_is_seen_foe(state, team, other) and _is_nearest_part(state, other, cell, here)):
                continue
            there, extent = cell_of(state, other), extent_of(state, other)
            if has_line(state, weapon, here, own, there, extent):
                worth = _worth_of_throw(state, slot, weapon, line_of_shot(state, weapon, here, own, there, extent)[1])
                worth *= 1 + _TIE_BREAK * draw(key_for(state.seed, TARGET, state.tick, state.identity[other].serial), 0)
                if worth > most:
                    best, most = other, worth
    return best, most


@helper
def _spares_friends(state: UnitPart, slot: int, weapon: WeaponRow, cell: int) -> bool:
    for index in range(list_units_near(state, cell, math.sqrt(weapon.splash_reach))):
        if not is_foe(state, team_of(state, slot), state.nearby[index]):
            return False
    return True


@helper
def best_cell(state: AimingParts, slot: int, weapon: WeaponRow) -> int:
    """The best for a unit to throw at from where it stands, with no friend in the splash; or NOWHERE."""
    grid, here, own, best, most = state.grid, cell_of(state, slot), extent_of(state, slot), NOWHERE, 0.0
    for enemy in range(state.slot_count):
        if not (state.health[enemy].alive and _is_seen_foe(state, team_of(state, slot), enemy)):
            continue
        there, extent = cell_of(state, enemy), extent_of(state, enemy)
        left, top, right, bottom = _box_round(state, there, extent, int(math.sqrt(weapon.splash_reach)))
        for y in range(top, bottom):
            for cell in range(y * grid.width + left, y * grid.width + right):
                if state.spread.grid.open[cell] and has_line(state, weapon, here, own, cell, 0):
                    worth = _worth_of_throw(state, slot, weapon, cell)
                    worth *= 1 - _TIE_BREAK * squared_gap(grid, cell, 0, there, extent)  # a sure kill is surer if near
                    if worth > most and _spares_friends(state, slot, weapon, cell):
                        best, most = cell, worth
    return best
