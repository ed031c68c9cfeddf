"""Whom an agent would heal or throw at, and which door it would open."""

from defilade.battle.steering import WEAPON_BITS, is_in_sight, sees_unit_itself
from defilade.compiled import helper, inline
from defilade.ecs.arms import NO_WEAPON, can_hit, loaded_at, place_of, weapon_at
from defilade.ecs.components import NOBODY, NONE, WeaponRow
from defilade.ecs.nearby import list_units_near
from defilade.ecs.parts import AimingParts
from defilade.ecs.state import cell_of, extent_of, is_foe, is_friend, nav_of, team_of
from defilade.grid.footprints import square_at
from defilade.grid.moves import squared_distance
from defilade.rl.setting import Setting
from defilade.systems.actions import has_shot_from


@inline
def _door_beside(state: AimingParts, slot: int) -> int:
    nav, grid = nav_of(state, slot), state.grid
    left, top, right, bottom = square_at(grid, cell_of(state, slot), extent_of(state, slot))
    for y in range(max(top - 1, 0), min(bottom + 1, grid.height)):
        for cell in range(y * grid.width + max(left - 1, 0), y * grid.width + min(right + 1, grid.width)):
            if nav.can_enter[state.tiles[cell]] and not nav.can_stand[state.tiles[cell]]:
                return cell
    return NOBODY


@inline
def _rank(state: AimingParts, slot: int, weapon: WeaponRow, other: int) -> float:
    """The least is best, and from 1 up will not do."""
    team, health = team_of(state, slot), state.health[other].points
    if weapon.is_for_friends:
        return health / state.model.kinds[state.identity[other].kind].health if is_friend(state, team, other) else 1.0
    if not (is_foe(state, team, other) and is_in_sight(state, team, other) and can_hit(state, weapon, other)):
        return 1.0
    return -1 / (1 + squared_distance(cell_of(state, slot), cell_of(state, other), state.grid))


@helper
def target_of_use(state: AimingParts, setting: Setting, slot: int, action: int, last_tick: int) -> int:
    """As its verb takes it, or NOBODY: a door beside it; or in range, the worst hurt friend or the nearest enemy."""
    name = setting.weapons[action - setting.interface.first_use]
    if name == NONE:
        return _door_beside(state, slot)
    place = place_of(state, slot, name)
    if place == NO_WEAPON:
        return NOBODY
    weapon, here, best, least = weapon_at(state, slot, place), cell_of(state, slot), NOBODY, 1.0
    if not weapon.reach or max(state.weapon[slot].ready_at, loaded_at(weapon)) > last_tick:
        return NOBODY
    for index in range(list_units_near(state, here, weapon.range + 2 * extent_of(state, slot))):
        other = int(state.nearby[index])
        rank, there, extent = _rank(state, slot, weapon, other), cell_of(state, other), extent_of(state, other)
        if rank >= least or (setting.interface.is_lone and not sees_unit_itself(state, slot, other)):
            continue
        if has_shot_from(state, slot, here, there, extent, weapon.least_reach, weapon.reach, not weapon.indirect):
            best, least = other, rank
    return NOBODY if best == NOBODY else best << WEAPON_BITS | name
