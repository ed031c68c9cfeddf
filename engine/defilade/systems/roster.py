"""Units coming and going, and effects wearing off."""

import math

from defilade.compiled import I64, copy_items, helper, kernel, window
from defilade.compiled.indirect import ask_at
from defilade.ecs.chance import SPAWN as SPAWN_LOT
from defilade.ecs.chance import draw, key_for
from defilade.ecs.components import ACCURACY, FREE, GONE, NEVER, NOBODY, NONE, PRESENT, SIGHT, SPEED, TEAM_BITS
from defilade.ecs.events import REMOVAL, REVIVAL, SPAWN, emit, has_room
from defilade.ecs.interrupts import SIGNAL
from defilade.ecs.model import LONGEST_STEP
from defilade.ecs.nearby import list_units_near
from defilade.ecs.parts import (
    AimingParts,
    AllParts,
    ArmsPart,
    BehaviourPart,
    CombatParts,
    DecisionParts,
    RoutePart,
    UnitPart,
)
from defilade.ecs.schedule import NEEDS_ROOM, UPDATE_ROSTER
from defilade.ecs.state import (
    State,
    can_stand,
    contact_of,
    leave_map,
    now,
    occupant_of,
    set_occupant,
    team_of,
)
from defilade.grid.moves import NOWHERE, point_of
from defilade.systems.facing import heading_to_middle, set_heading, set_post
from defilade.systems.system import System
from defilade.systems.threats import free_ended_threats


@helper
def _set_stat(state: ArmsPart, slot: int, stat: int, value: float) -> None:
    movement, senses, weapon = state.movement[slot], state.senses[slot], state.weapon[slot]
    if stat == SPEED:
        movement.speed, movement.step_ticks = value, math.ceil(1 / max(value, 1 / LONGEST_STEP))
    elif stat == SIGHT:
        senses.radius, senses.reach = value, math.floor(value * value + 1e-9)
        weapon.view_reach = max(senses.reach, weapon.reach)
    elif stat == ACCURACY:
        weapon.accuracy = value
    else:
        weapon.damage = value


@helper
def _reset_stats(state: ArmsPart, slot: int) -> None:
    stats = state.stats[slot]
    values = stats.speed, stats.sight, stats.accuracy, stats.damage
    for stat in range(len(values)):
        _set_stat(state, slot, stat, values[stat])


@helper
def _update_effects(state: ArmsPart, tick: int) -> None:
    """Drop those that are over by `tick`. Of two on one stat, the later holds."""
    for number in range(state.effect_count):
        _reset_stats(state, state.effects[number].slot)
    kept, state.next_expiry = 0, NEVER
    for number in range(state.effect_count):
        effect = state.effects[number]
        if effect.ends_at <= tick or state.identity[effect.slot].status != PRESENT:
            state.stats[effect.slot].effects -= 1
            continue
        _set_stat(state, effect.slot, effect.stat, effect.value)
        state.next_expiry = min(state.next_expiry, effect.ends_at)
        place = state.effects[kept]
        place.slot, place.stat, place.ends_at, place.value = effect.slot, effect.stat, effect.ends_at, effect.value
        kept += 1
    state.effect_count = kept


@kernel
def apply_stats(state: ArmsPart, slot: int, stat: int, value: float) -> None:
    """After an effect was added, set that `stat`; after the unit's own Stats were changed, pass NONE."""
    if stat != NONE:
        _set_stat(state, slot, stat, value)
    elif state.stats[slot].effects:
        _update_effects(state, 0)
    else:
        _reset_stats(state, slot)


@kernel
def nearest_free(state: AimingParts, centre: int, kind: int) -> int:
    """The empty cell nearest `centre` for this kind of unit, or NOWHERE. One that it can get to from there is first."""
    nav = state.work.navs[state.model.kinds[kind].nav]
    grid, key = nav.grid, key_for(state.seed, SPAWN_LOT, state.tick, -1)
    centre_x, centre_y = point_of(centre, grid)
    for region in (int(grid.regions[centre]), 0):
        best, least = NOWHERE, math.inf
        for ring in range(max(grid.width, grid.height)):
            if ring * ring > least:
                break
            for y in range(max(centre_y - ring, 0), min(centre_y + ring + 1, grid.height)):
                for x in range(centre_x - ring, centre_x + ring + 1, 1 if abs(y - centre_y) == ring else 2 * ring):
                    cell = y * grid.width + x
                    if not (0 <= x < grid.width and can_stand(nav, cell)):
                        continue
                    if occupant_of(state, cell, nav.extent, NOBODY) != NOBODY:
                        continue
                    rank = (x - centre_x) * (x - centre_x) + (y - centre_y) * (y - centre_y) + draw(key, cell)
                    if rank < least and region in (0, grid.regions[cell]):
                        best, least = cell, rank
        if best != NOWHERE:
            return best
    return NOWHERE


@kernel
def list_near(state: UnitPart, centre: int, radius: float) -> int:
    """`list_units_near`, for Python."""
    return list_units_near(state, centre, radius)


@helper
def _enter_map(state: UnitPart, slot: int, cell: int) -> None:
    state.position[slot].cell = cell
    set_occupant(state, slot, slot)
    state.movement[slot].progress, state.movement[slot].moved_at = 0.0, state.tick


@helper
def _fill_slot(state: DecisionParts, slot: int, kind: int) -> None:
    model = state.model
    copy_items(window(state.health, slot, 1), window(model.health, kind, 1))
    copy_items(window(state.weapon, slot, 1), window(model.weapon, kind, 1))
    copy_items(window(state.stats, slot, 1), window(model.stats, kind, 1))
    copy_items(window(state.senses, slot, 1), model.senses)
    copy_items(window(state.movement, slot, 1), model.movement)
    copy_items(window(state.order, slot, 1), model.order)
    copy_items(window(state.post, slot, 1), model.post)
    copy_items(window(state.pursuit, slot, 1), model.pursuit)
    copy_items(window(state.alerts, slot, 1), model.alerts)
    copy_items(window(state.brain, slot, 1), model.brain)
    copy_items(window(state.script, slot, 1), model.script)
    copy_items(window(state.claim, slot, 1), model.claim)
    copy_items(window(state.route, slot, 1), model.route)
    state.position[slot].extent = model.kinds[kind].extent
    spares, state.movement[slot].nav = state.spare_count, model.kinds[kind].nav
    copy_items(window(state.spares, slot * spares, spares), window(model.spares, kind * spares, spares))
    width = state.component_width
    copy_items(window(state.components, slot * width, width), window(model.components, kind * width, width))
    if state.has_cones:
        vision = state.vision[slot]
        vision.fov, vision.turn, vision.wanted = model.kinds[kind].fov, model.kinds[kind].turn, NONE
    if state.has_hearing:
        hearing = state.hearing[slot]
        hearing.heard_at, hearing.cell, hearing.cause, hearing.loudness = 0, NOWHERE, 0, 0.0
    for team in range(state.team_count):
        copy_items(window(state.contacts, slot * state.team_count + team, 1), model.contact)
    state.chose_at[slot] = 0
    state.intents[slot].cell, state.intents[slot].trail = NOWHERE, 0
    _reset_stats(state, slot)


@helper
def stand(state: UnitPart, slot: int, cell: int, heading: int) -> None:
    """Put a new unit on its first cell. With the heading NONE it faces the middle of the map."""
    _enter_map(state, slot, cell)
    heading, state.identity[slot].home = heading_to_middle(state, cell) if heading == NONE else heading, cell
    set_heading(state, slot, heading)
    set_post(state, slot, heading)


@helper
def add_unit(state: State, kind: int, squad_number: int, cell: int, goal: int, heading: int, is_news: bool) -> int:
    """Put a unit on a free cell, and return its slot. There must be room."""
    squad, slot = state.squads[squad_number], state.first_free
    side = state.teams[squad.team]
    if slot == NOBODY:
        slot = state.slot_count
        state.slot_count += 1
    else:
        state.first_free = state.identity[slot].next_free
    _fill_slot(state, slot, kind)
    side.spawned, side.members, side.alive = side.spawned + 1, side.members + 1, side.alive + 1
    unit = state.identity[slot]
    unit.key, unit.entity, unit.status = (side.spawned << TEAM_BITS) | squad.team, state.next_entity, PRESENT
    unit.team, unit.kind, unit.squad, unit.index = squad.team, kind, squad_number, squad.joined
    unit.goal, unit.gone_at, unit.next_free = goal, 0, 0
    unit.serial, state.next_serial = state.next_serial, state.next_serial + 1
    state.next_entity, squad.joined, squad.members = state.next_entity + 1, squad.joined + 1, squad.members + 1
    state.weapon[slot].targeting = state.weapon[slot].usual_targeting = squad.targeting
    stand(state, slot, cell, heading)
    if is_news:
        emit(state, SPAWN, slot, 0, float(kind))
        state.has_spawned = True
    return slot


@kernel
def add_units(state: State, kind: int, squad_number: int, cells: I64, goal: int, is_news: bool) -> None:
    """Put a unit on each of these free cells, and their slots in place of the cells. There must be room."""
    for index in range(len(cells)):
        cells[index] = add_unit(state, kind, squad_number, cells[index], goal, NONE, is_news)


@helper
def _remove(state: State, slot: int) -> None:
    unit, health = state.identity[slot], state.health[slot]
    emit(state, REMOVAL, slot, 0, 0.0)
    if health.alive:
        leave_map(state, slot)
        state.teams[unit.team].alive -= 1
    health.alive, health.incoming = False, 0.0
    unit.status, unit.gone_at, state.script[slot].running = GONE, now(state), False
    state.brain[slot].root = state.brain[slot].node = state.order[slot].plan = NONE
    state.teams[unit.team].members -= 1
    state.squads[unit.squad].members -= 1
    state.gone += 1
    for team in range(state.team_count):
        contact_of(state, team, slot).known = False


@kernel
def remove_unit(state: State, slot: int) -> None:
    _remove(state, slot)


@kernel
def lift_unit(state: RoutePart, slot: int) -> None:
    """Take a living unit off its cell, to be put down again at once."""
    leave_map(state, slot)


@kernel
def put_unit(state: CombatParts, slot: int, cell: int, points: float) -> None:
    """Put a lifted unit on a free cell, or bring a dead one back to life there with so much health."""
    health, order = state.health[slot], state.order[slot]
    _enter_map(state, slot, cell)
    order.aim, order.crowded, order.think_at = NOWHERE, False, min(order.think_at, now(state))
    if not health.alive:
        health.alive, health.points, health.suppression, state.alerts[slot].news = True, points, 0.0, 0
        state.weapon[slot].target = NOBODY
        state.teams[team_of(state, slot)].alive += 1
        state.teams[team_of(state, slot)].lost -= 1
        emit(state, REVIVAL, slot, 0, points)


@helper
def _free_slots(state: AllParts) -> None:
    """A slot is free once every system has run since its unit went, so that no heat, contact or event is left."""
    _update_effects(state, state.tick)
    for slot in range(state.threat_count):
        turret = state.turrets[slot]
        if turret.target != NOBODY and state.identity[turret.target].status != PRESENT:
            turret.target = NOBODY
    for slot in range(state.slot_count):
        order, weapon, unit = state.order[slot], state.weapon[slot], state.identity[slot]
        if order.quarry != NOBODY and state.identity[order.quarry].status != PRESENT:
            order.quarry = NOBODY
        if weapon.target != NOBODY and state.identity[weapon.target].status != PRESENT:
            weapon.target = NOBODY
        if unit.status == GONE and unit.gone_at < state.tick - 1 and not state.route[slot].queued:
            unit.status, unit.next_free, state.first_free = FREE, state.first_free, slot
            state.gone -= 1


@helper
def _deliver_signals(state: BehaviourPart) -> None:
    for slot in range(state.slot_count):
        signals = state.squads[state.identity[slot].squad].signals
        if signals and state.health[slot].alive:
            state.alerts[slot].heard |= signals
            state.alerts[slot].news |= SIGNAL
    for number in range(state.squad_count):
        state.squads[number].signals = 0
    state.has_signals = False


@helper
def keep_roster(state: State) -> int:
    """Lists the bodies that it clears, for Python to forget them too."""
    for slot in range(state.cursor, state.slot_count if state.has_spawned else 0):
        health = state.health[slot]
        if (
            not health.alive
            and state.identity[slot].status == PRESENT
            and state.tick - health.died_at > state.model.bodies
            and not state.script[slot].running  # its `finally` blocks are yet to run
        ):
            if not has_room(state, 1):
                state.cursor = slot
                return NEEDS_ROOM
            _remove(state, slot)
            state.listing[state.listed] = slot
            state.listed += 1
    state.has_spawned = False
    if state.gone:
        _free_slots(state)
    elif state.next_expiry <= state.tick:
        _update_effects(state, state.tick)
    if state.has_signals:
        _deliver_signals(state)
    free_ended_threats(state)
    has_arrivals = state.next_arrival <= state.tick and not ask_at(state.model.reinforce, (state,))
    return UPDATE_ROSTER if has_arrivals or state.listed or state.expired_count or state.has_mail else 0


ROSTER = System(
    "roster",
    keep_roster,
    reads="",
    writes="identity position health senses weapon spares vision hearing movement stats order pursuit alerts brain "
    "script claim claims claimed route contacts effects threats turrets teams squads events occupant presence anyone "
    "listing found expired ignores_heat chose_at intents components post",
)
