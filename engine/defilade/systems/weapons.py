"""What a weapon does: it shoots, or has an effect. A turret is known by -1 less its slot, and only shoots."""

from defilade.compiled import helper, inline
from defilade.compiled.indirect import call_at
from defilade.ecs.arms import can_hit, chance_at, is_covered, line_of_shot, replace_spent_weapon, spend_shot, steadiness
from defilade.ecs.chance import BLAME, HIT, draw, key_for
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.contacts import notice
from defilade.ecs.events import (
    BY_SPLASH,
    DAMAGE,
    SHOT,
    USED,
    emit,
    emit_blast,
    emit_blow,
    emit_deed,
    has_room,
    witnesses,
)
from defilade.ecs.model import payload_of
from defilade.ecs.parts import AimingParts, CombatParts, EventPart, SightParts, UnitPart
from defilade.ecs.rules import cause_of, expected_damage, ruled_chance, ruled_damage
from defilade.ecs.state import State, cell_of, contact_of, extent_of, has_cone, team_of
from defilade.grid.cache import Entry
from defilade.grid.cover import direction_between
from defilade.grid.footprints import first_part_in
from defilade.grid.moves import point_of, step_offset
from defilade.grid.sight import is_opaque, view_from
from defilade.systems.targets import aimed_at, dice_key, is_fair_game


@inline
def has_room_to_fire(state: EventPart, weapon: WeaponRow) -> bool:
    """For the events of one shot. No circle holds more than five cells for each unit of its reach."""
    return has_room(state, 3 + min(5 * weapon.splash_reach, state.slot_count))


@helper
def strike(state: SightParts, slot: int, damage: float, cause: int, source_slot: int, source: int) -> None:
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
def splash_view(state: UnitPart, origin: int, impact: int, reach: int) -> Entry:
    """The cells that a splash reaches, as a view of the workspace's `walls`."""
    walls, centre = state.work.walls, impact
    # From within a wall it would reach both sides.
    while centre != origin and is_opaque(walls, centre) and state.occupant[centre] == NOBODY:
        centre += step_offset(state.grid.width, direction_between(centre, origin, state.grid))
    return view_from(walls, centre, reach)


@helper
def _pressure(state: AimingParts, shooter: int, origin: int, weapon: WeaponRow, cell: int) -> float:
    """The suppression of one shot."""
    pressure = weapon.suppression * steadiness(state, shooter, weapon)
    if state.model.suppression_in_cover < 1:
        (x, y), (target_x, target_y) = point_of(origin, state.grid), point_of(cell, state.grid)
        if is_covered(state, weapon, cell, x - target_x, y - target_y):
            return pressure * state.model.suppression_in_cover
    return pressure


@helper
def _splash(
    state: CombatParts, shooter: int, source: int, team: int, weapon: WeaponRow, origin: int, impact: int
) -> tuple[int, float]:
    """Strike the enemies round a cell. Returns how many it struck, and the damage."""
    walls, view, struck, dealt = state.work.walls, splash_view(state, origin, impact, weapon.splash_reach), 0, 0.0
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left, view.right + 1):
            cell = y * state.grid.width + x
            other = int(state.occupant[cell])
            if (
                other == NOBODY
                or first_part_in(walls, view, state.grid, cell_of(state, other), extent_of(state, other)) != cell
            ):
                continue
            if other != state.occupant[impact] and is_fair_game(state, team, other) and can_hit(state, weapon, other):
                damage = ruled_damage(state, NOBODY, shooter, origin, weapon, other, cell, weapon.damage, BY_SPLASH)
                strike(state, other, damage, BY_SPLASH, max(shooter, NOBODY), source)
                state.health[other].pressure += _pressure(state, shooter, origin, weapon, cell)
                struck, dealt = struck + 1, dealt + damage
    return struck, dealt


@helper
def _chance_to_hit(state: AimingParts, shooter: int, cell: int, weapon: WeaponRow, impact: int) -> float:
    chance = chance_at(state, weapon, cell, impact) * steadiness(state, shooter, weapon)
    return chance * (1 - state.health[shooter].suppression if shooter >= 0 else 1.0)


@inline
def _emit_shot(
    state: SightParts, shooter: int, source: int, cell: int, weapon: WeaponRow, impact: int, target: int, hit: bool
) -> None:
    """A shot into the dark names no target, and one that is lobbed does not tell its target where from."""
    is_aimed = target != NOBODY and (
        shooter < 0 or contact_of(state, team_of(state, shooter), target).seen_at == state.tick
    )
    shot = emit(state, SHOT, target if is_aimed else NOBODY, int(hit), float(weapon.splash_reach))
    shot.source_slot, shot.source, shot.origin, shot.cell = max(shooter, NOBODY), source, cell, impact
    shot.weapon, shot.known_to = weapon.name + 1, witnesses(state, shooter) if shooter >= 0 else -1
    if is_aimed:
        shot.known_to &= witnesses(state, target)
    if target != NOBODY and not weapon.indirect:
        shot.known_to |= state.model.relations[team_of(state, target)].allies
    shot.source_known_to = shot.known_to


@helper
def shoot(state: CombatParts, shooter: int, cell: int, team: int, weapon: WeaponRow, impact: int) -> None:
    """One shot. What it does lands at the end of the tick, so every shot of a tick is fired at the same state."""
    target = int(state.occupant[impact])
    if target != NOBODY and not (is_fair_game(state, team, target) and can_hit(state, weapon, target)):
        target = NOBODY
    chance = _chance_to_hit(state, shooter, cell, weapon, impact)
    chance = ruled_chance(state, NOBODY, shooter, cell, weapon, target, impact, chance)
    hit = draw(key_for(state.seed, HIT, state.tick, dice_key(state, shooter)), 0) < chance
    source = state.identity[shooter].key if shooter >= 0 else -state.threats[-1 - shooter].entity
    _emit_shot(state, shooter, source, cell, weapon, impact, target, hit)
    struck, dealt, cause = 0, 0.0, cause_of(weapon)
    if target != NOBODY:
        state.health[target].pressure += _pressure(state, shooter, cell, weapon, impact)
        if hit:
            struck, dealt = 1, ruled_damage(state, NOBODY, shooter, cell, weapon, target, impact, weapon.damage, cause)
            strike(state, target, dealt, cause, max(shooter, NOBODY), source)
        if shooter >= 0:
            contact = contact_of(state, team, target)
            damage = dealt if hit else expected_damage(state, team, shooter, cell, weapon, target, impact)
            contact.aimed, contact.aimed_at = aimed_at(state, team, target) + chance * damage, state.tick
            if not weapon.indirect:
                # A side that is shot at learns where from.
                notice(state, team_of(state, target), shooter, cell_of(state, shooter), 0)
    if hit and weapon.splash_reach:
        others, splashed = _splash(state, shooter, source, team, weapon, cell, impact)
        struck, dealt = struck + others, dealt + splashed
        emit_blast(state, impact, weapon.splash_reach, weapon.damage, max(shooter, NOBODY), source)
    if team != NOBODY:
        side = state.teams[team]
        side.shots += 1
        side.hits += hit
        if struck and shooter >= 0:
            side.stirred_at = state.tick
        side.damage_dealt += dealt


@helper
def _throw(state: CombatParts, slot: int, weapon: WeaponRow, here: int, cell: int) -> None:
    """It falls short of what it cannot lie on, and a miss rolls one cell."""
    grid = state.spread.grid
    key = key_for(state.seed, HIT, state.tick, state.identity[slot].serial)
    misses = draw(key, 0) >= _chance_to_hit(state, slot, here, weapon, cell)
    while not grid.open[cell] and cell != here:
        cell += step_offset(grid.width, direction_between(cell, here, grid))
    roll = int(grid.neighbours * draw(key, 1))
    if misses and (grid.moves[cell] >> roll) & 1:
        cell += step_offset(grid.width, roll)
    event = emit_deed(state, USED, slot, cell)
    event.weapon, event.amount = weapon.name + 1, state.identity[slot].kind


@helper
def discharge(state: State, slot: int, weapon: WeaponRow, aim: int, extent: int) -> None:
    """Use one of a unit's weapons on a square. It must be ready and in range, and there must be room to fire."""
    main, team = state.weapon[slot], team_of(state, slot)
    here, cell = line_of_shot(state, weapon, cell_of(state, slot), extent_of(state, slot), aim, extent)
    if cell != here and not has_cone(state, slot):
        state.position[slot].facing = direction_between(here, cell, state.grid)
    if weapon.is_thrown:
        _throw(state, slot, weapon, here, cell)
    elif weapon.has_effect:
        payload = payload_of(state.model, state.identity[slot].kind, weapon.name)
        call_at(payload.action, (state, payload, slot, cell))
    else:
        shoot(state, slot, here, team, weapon, cell)
    spend_shot(weapon, state.tick)
    main.ready_at = state.tick + weapon.cooldown
    if not main.reach:
        replace_spent_weapon(state, slot)
