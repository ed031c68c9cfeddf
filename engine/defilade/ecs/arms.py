"""A unit's weapons. It has one cooldown, which is in its main weapon, and a magazine for each."""

import math

from defilade.compiled import copy_items, helper, inline, window
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.parts import ArmsPart, MapPart, UnitPart
from defilade.ecs.state import altitude_of
from defilade.grid.cover import best_cover, direction_of, is_past_corner, is_shielded
from defilade.grid.footprints import nearest_line
from defilade.grid.moves import point_of

MAIN_PLACE, NO_WEAPON = -1, -2  # the other places, from 0, are those of its spares


@inline
def weapon_at(state: ArmsPart, slot: int, place: int) -> WeaponRow:
    return state.weapon[slot] if place == MAIN_PLACE else state.spares[slot * state.spare_count + place]


@helper
def place_of(state: ArmsPart, slot: int, name: int) -> int:
    for place in range(MAIN_PLACE, state.spare_count):
        if weapon_at(state, slot, place).name == name:
            return place
    return NO_WEAPON


@inline
def can_hit(state: UnitPart, weapon: WeaponRow, slot: int) -> bool:
    """As far as the unit's altitude goes."""
    return not (weapon.cannot_hit and weapon.cannot_hit >> altitude_of(state, slot) & 1)


@inline
def loaded_at(weapon: WeaponRow) -> int:
    """The first tick in which its magazine has a shot."""
    return weapon.fired_at + weapon.reload if weapon.ammo and not weapon.loaded else 0


@helper
def shots_loaded(weapon: WeaponRow, tick: int) -> int:
    """In the magazine of a weapon that has one. It is filled when it is next fired, so that reloading takes no work."""
    shots = weapon.loaded if weapon.loaded or tick < loaded_at(weapon) else weapon.ammo
    return min(shots, weapon.uses) if weapon.uses >= 0 else shots


@inline
def spend_shot(weapon: WeaponRow, tick: int) -> None:
    if weapon.ammo:
        weapon.loaded = shots_loaded(weapon, tick) - 1
    weapon.fired_at = tick
    if weapon.uses > 0:
        weapon.uses -= 1
        weapon.reach *= weapon.uses > 0


@helper
def replace_spent_weapon(state: ArmsPart, slot: int) -> None:
    """Make the next automatic weapon the main one, so that the unit fights at its range."""
    main, stats = state.weapon[slot], state.stats[slot]
    for place in range(state.spare_count):
        spare = weapon_at(state, slot, place)
        if spare.automatic and spare.reach:
            spent = main.name, main.noise, main.fired_at, main.ammo
            kept = main.ready_at, main.target, main.target_since, main.targeting, main.usual_targeting
            copy_items(window(state.weapon, slot, 1), window(state.spares, slot * state.spare_count + place, 1))
            spare.name, spare.noise, spare.fired_at, spare.ammo = spent
            main.ready_at, main.target, main.target_since, main.targeting, main.usual_targeting = kept
            spare.reach = spare.uses = spare.loaded = 0
            main.view_reach = max(main.reach, state.senses[slot].reach)
            stats.accuracy, stats.damage = main.accuracy, main.damage
            return


@inline
def is_pinned(state: UnitPart, slot: int) -> bool:
    return state.health[slot].suppression >= state.model.pinning_suppression


@inline
def steadiness(state: UnitPart, shooter: int, weapon: WeaponRow) -> float:
    """What walking leaves of a shot's accuracy and suppression. After a halt it takes the time to aim to settle."""
    if weapon.moving_accuracy == 1 or shooter < 0:
        return 1.0
    return weapon.moving_accuracy if state.movement[shooter].walked_at >= max(state.tick - weapon.aim, 1) else 1.0


@inline
def take_aim(holder: WeaponRow, target: int, weapon: WeaponRow, tick: int) -> bool:
    """Keep or change the target of a main weapon or a turret. Returns whether `weapon` has had the time to aim."""
    if holder.target != target:
        holder.target, holder.target_since = target, tick
    return target != NOBODY and tick - holder.target_since >= weapon.aim


@helper
def _cover_towards(state: MapPart, cell: int, direction: int) -> float:
    """The share of hits that the best of a cell's cover stops, from a shooter that is on the map."""
    model, work = state.model, state.work
    best = best_cover(state.tiles, model.cover, work.navs[0].can_stand, state.grid, cell, direction)
    if model.corner_cover > best and is_past_corner(
        state.tiles, work.shields_behind, state.grid.width, cell, direction
    ):
        return model.corner_cover
    return best


@inline
def is_covered(state: MapPart, weapon: WeaponRow, cell: int, dx: int, dy: int) -> bool:
    """Whether cover shields a cell from a weapon at this offset from it."""
    return not (weapon.splash_reach or weapon.indirect) and is_shielded(state.shelter[cell], dx, dy)


@inline
def share_past_cover(state: MapPart, weapon: WeaponRow, cell: int, dx: int, dy: int) -> float:
    """Of the hits on a cell from a shooter at this offset from it."""
    if not is_covered(state, weapon, cell, dx, dy):
        return 1.0
    return 1 - _cover_towards(state, cell, direction_of(dx, dy))


@helper
def chance_at(state: MapPart, weapon: WeaponRow, origin: int, cell: int) -> float:
    """To hit, for a shooter that is standing, and not suppressed."""
    (x, y), (target_x, target_y) = point_of(origin, state.grid), point_of(cell, state.grid)
    dx, dy = x - target_x, y - target_y
    chance = weapon.accuracy * (1 - weapon.falloff * math.sqrt(dx * dx + dy * dy) / weapon.range)
    return chance * share_past_cover(state, weapon, cell, dx, dy)


@inline
def line_of_shot(
    state: UnitPart, weapon: WeaponRow, cell: int, extent: int, other: int, other_extent: int
) -> tuple[int, int]:
    """The cell of one square that a shot leaves from, and the cell of another that it is aimed at."""
    if not (extent or other_extent):
        return cell, other
    return nearest_line(
        state.work.lines, state.grid, cell, extent, other, other_extent, weapon.reach, not weapon.indirect
    )
