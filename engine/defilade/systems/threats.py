"""Hazards, timed blasts and turrets."""

from defilade.compiled import copy_items, helper, inline, kernel, window
from defilade.compiled.apart import apart, load
from defilade.ecs import specs
from defilade.ecs.arms import line_of_shot, loaded_at, spend_shot, take_aim
from defilade.ecs.components import (
    ABSENT,
    FREE,
    HARMING,
    NEAREST,
    NEVER,
    NOBODY,
    PRESENT,
    TEAM_MASK,
    WAITING,
    ThreatRow,
)
from defilade.ecs.events import BY_HAZARD, BY_SPLASH, emit_blast, has_room
from defilade.ecs.model import decay_for, heat_of, weapon_row
from defilade.ecs.parts import Basics, CombatParts, SightParts, ThreatPart, UnitPart
from defilade.ecs.rules import ruled_damage
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, cell_of, extent_of, is_foe
from defilade.errors import DefiladeError
from defilade.grid.cache import Entry
from defilade.grid.footprints import first_part_in, square_at
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.grid.sight import reach_of, view_from
from defilade.influence.spread import add_heat, value_at
from defilade.limits import MAX_SIGHT, MAX_THREATS
from defilade.systems.caution import keep_out_of_danger
from defilade.systems.system import System
from defilade.systems.targets import pick_target
from defilade.systems.weapons import has_room_to_fire, shoot, strike

_DEFAULT_HEAT = (6.0, 5.0)
_LEAST_BLAST = 1.5


def blast_reach_for(radius: float) -> int:
    """Of the tiles that a blast destroys, from the radius of its heat."""
    return reach_of(min(max(radius / 2, _LEAST_BLAST), MAX_SIGHT))


@inline
def has_room_for_threat(state: ThreatPart) -> bool:
    return state.first_free_threat != NOBODY or state.threat_count < min(len(state.threats), MAX_THREATS)


def load_threats() -> None:
    """The code that only battles with threats need."""
    load(map_harm, keep_out_of_danger)


def make_room_for_threat(state: State) -> None:
    load_threats()
    if state.first_free_threat == NOBODY:
        if state.threat_count >= MAX_THREATS:
            raise DefiladeError(f"a battle can hold {MAX_THREATS:,} threats at a time")
        state.make_room("threat_count")


@kernel
def new_threat(state: ThreatPart) -> int:
    """The slot of a blank threat with the next entity. There must be room."""
    slot = state.first_free_threat
    if slot == NOBODY:
        slot = state.threat_count
        state.threat_count += 1
    else:
        state.first_free_threat = state.threats[slot].next_free
    copy_items(window(state.threats, slot, 1), state.model.threat)
    copy_items(window(state.turrets, slot, 1), state.model.turret)
    state.threats[slot].entity = state.next_entity
    state.next_entity += 1
    return slot


def add_threat(state: State, threat: specs.Threat, cell: int, known_to: int, is_initial: bool = False) -> int:
    """Add a threat whose `starts` and `ends` count from this tick, with the next entity, and return its slot.

    It appears in the next tick at the earliest, unless it `is_initial`; no threat does harm before then.
    """
    tick, model = state.tick, state.model
    strength, radius = heat_of(specs.UnitType(), threat.weapon) if threat.weapon else _DEFAULT_HEAT
    strength, radius = threat.strength or strength, threat.radius or radius
    starts = tick + max(threat.starts, not is_initial)
    harms = max(tick + threat.starts + (threat.fuse or 0), tick + 1)
    spared = NOBODY if threat.team is None else model.team_names.index(threat.team)
    row = ThreatRow.row(
        entity=state.next_entity,
        status=PRESENT,
        cell=cell,
        strength=strength,
        decay=decay_for(strength, radius, model.rules.neighbours),
        damage=threat.damage,
        starts_at=min(starts, NEVER),
        harms_at=min(harms, NEVER),
        ends_at=min(
            NEVER if threat.ends is None else tick + threat.ends, NEVER if threat.fuse is None else harms + 1, NEVER
        ),
        known_to=known_to if spared == NOBODY else known_to & ~int(model.relations["allies"][spared]),
        blast_reach=0 if threat.fuse is None else blast_reach_for(radius),
        thrower_slot=NOBODY,
        team=spared,
        stage=WAITING if starts == tick else ABSENT,
    )
    make_room_for_threat(state)
    if threat.weapon and threat.weapon.hits != "all" and model.has_fliers and not state.has_air_heat:
        state.air_heat[:], state.has_air_heat = state.heat, True
    slot = new_threat(state)
    state.threats[slot] = row
    if threat.weapon:
        state.turrets[slot] = weapon_row(threat.weapon, 0)
    return slot


@helper
def free_ended_threats(state: ThreatPart) -> None:
    """A tick after a threat ends its heat is gone, and its slot can serve another. Its entity is listed for Python."""
    for slot in range(state.threat_count):
        threat = state.threats[slot]
        if threat.ends_at < state.tick and threat.status == PRESENT and not (threat.stage or threat.heating):
            threat.status, threat.next_free, state.first_free_threat = FREE, state.first_free_threat, slot
            state.expired[state.expired_count], threat.entity = threat.entity, 0
            state.expired_count += 1


@helper
def _spread_harm(state: Basics, threat: ThreatRow) -> Entry:
    """Put one threat's damage in `one_harm`, for the caller to take out again."""
    peak = max(value_at(state.spread, 0, threat.strength, threat.decay), 1e-300)
    scale = min(threat.damage / peak, 1e300)
    return add_heat(state.spread, state.work.one_harm, threat.cell, threat.strength, threat.decay, 0, scale)


@helper
def _paint_harm(state: SightParts, slot: int, is_adding: bool) -> None:
    threat, work = state.threats[slot], state.work
    box = _spread_harm(state, threat)
    for y in range(box.top, box.bottom + 1):
        for cell in range(y * state.grid.width + box.left, y * state.grid.width + box.right + 1):
            damage, work.one_harm[cell] = work.one_harm[cell], 0.0
            if threat.harm_reach and squared_distance(cell, threat.cell, state.grid) > threat.harm_reach:
                continue
            for team in range(state.team_count):
                at = team * state.cells + cell
                state.danger[at] = state.danger[at] + damage * (threat.known_to >> team & 1) if is_adding else 0.0
            if not is_adding:
                state.harm[cell] = work.worst_harm[cell] = 0.0
                continue
            if threat.stage == HARMING and damage > 0:
                if state.harm[cell] == 0 or damage > work.worst_harm[cell]:
                    state.harmed_by[cell], work.worst_harm[cell] = slot, damage
                state.harm[cell] += damage


@helper
def clear_harm(state: SightParts) -> None:
    """Empty the maps of danger and harm, where they are not empty. Do it before the terrain changes."""
    for slot in range(state.threat_count):
        if state.threats[slot].mapped:
            _paint_harm(state, slot, False)
            state.threats[slot].mapped = False
    state.harmful = False


@apart
def map_harm(state: SightParts) -> None:
    clear_harm(state)
    for slot in range(state.threat_count):
        threat = state.threats[slot]
        if threat.stage != ABSENT and threat.damage > 0:
            _paint_harm(state, slot, True)
            threat.mapped = True
            state.harmful |= threat.stage == HARMING


@inline
def _stage(threat: ThreatRow, tick: int) -> int:
    if not threat.starts_at <= tick < threat.ends_at:
        return ABSENT
    return HARMING if tick >= threat.harms_at else WAITING


@helper
def update_stages(state: SightParts) -> None:
    remap = False
    for slot in range(state.threat_count):
        threat = state.threats[slot]
        stage = _stage(threat, state.tick)
        if stage != threat.stage:
            threat.stage = stage
            for team in range(state.team_count):
                if threat.known_to >> team & 1:
                    state.teams[team].threats_changed_at = state.tick
            remap |= threat.damage > 0
    if remap:
        map_harm(state)


@helper
def _culprit(state: UnitPart, threat: ThreatRow) -> tuple[int, int]:
    """The slot and the source that its events name."""
    if not threat.thrower:
        return NOBODY, -threat.entity
    is_there = threat.thrower_slot != NOBODY and state.identity[threat.thrower_slot].key == threat.thrower
    return threat.thrower_slot if is_there else NOBODY, threat.thrower


@helper
def _go_off(state: SightParts, slot: int) -> None:
    """Its damage is in the map of harm. A grenade keeps its suppression where a turret has its weapon."""
    threat, suppression, walls = state.threats[slot], state.turrets[slot].suppression, state.work.walls
    source_slot, source = _culprit(state, threat)
    emit_blast(state, threat.cell, threat.blast_reach, threat.damage, source_slot, source)
    if suppression:
        view = view_from(walls, threat.cell, threat.blast_reach)
        for other in range(state.slot_count):
            part = first_part_in(walls, view, state.grid, cell_of(state, other), extent_of(state, other))
            if state.health[other].alive and part != NOWHERE:
                state.health[other].pressure += suppression


@helper
def _fire_turret(state: CombatParts, slot: int) -> None:
    threat, turret = state.threats[slot], state.turrets[slot]
    target = pick_target(state, -1 - slot, threat.cell, threat.team, turret, NEAREST, False)
    if take_aim(turret, target, turret, state.tick):
        impact = line_of_shot(state, turret, threat.cell, 0, cell_of(state, target), extent_of(state, target))[1]
        shoot(state, -1 - slot, threat.cell, threat.team, turret, impact)
        reach = turret.reach
        spend_shot(turret, state.tick)
        turret.reach = reach  # its heat must keep its shape
        turret.ready_at = max(state.tick + turret.cooldown, loaded_at(turret)) if turret.uses else NEVER


@inline
def _most_harmed_cell(state: SightParts, slot: int) -> int:
    worst = cell_of(state, slot)
    left, top, right, bottom = square_at(state.grid, worst, extent_of(state, slot))
    for y in range(top, bottom):
        for cell in range(y * state.grid.width + left, y * state.grid.width + right):
            worst = cell if state.harm[cell] > state.harm[worst] else worst
    return worst


@helper
def _harm(state: SightParts, slot: int, cell: int) -> None:
    threat = state.threats[state.harmed_by[cell]]
    source_slot, source = _culprit(state, threat)
    cause, no_weapon = BY_SPLASH if threat.thrower else BY_HAZARD, state.model.turret[0]
    damage = ruled_damage(state, NOBODY, source_slot, threat.cell, no_weapon, slot, cell, state.harm[cell], cause)
    strike(state, slot, damage, cause, source_slot, source)
    if threat.thrower and is_foe(state, threat.thrower & TEAM_MASK, slot):
        state.teams[threat.thrower & TEAM_MASK].damage_dealt += damage


@helper
def run_threats(state: CombatParts) -> int:
    return _run_some(state) if state.threat_count else 0


@apart
def _run_some(state: CombatParts) -> int:
    """The cursor counts the threats, and then the units."""
    count = state.threat_count
    update_stages(state)
    for slot in range(state.cursor, count):
        threat, turret = state.threats[slot], state.turrets[slot]
        goes_off = threat.blast_reach and threat.harms_at == state.tick
        if threat.stage == HARMING and (goes_off or (turret.reach and turret.ready_at <= state.tick)):
            if not has_room_to_fire(state, turret):
                state.cursor = slot
                return NEEDS_ROOM
            if goes_off:
                _go_off(state, slot)
            else:
                _fire_turret(state, slot)
    for slot in range(max(state.cursor - count, 0), state.slot_count if state.harmful else 0):
        cell = _most_harmed_cell(state, slot)
        if state.harm[cell] and state.health[slot].alive:
            if not has_room(state, 1):
                state.cursor = count + slot
                return NEEDS_ROOM
            _harm(state, slot, cell)
    return 0


THREATS = System(
    "threats",
    run_threats,
    reads="identity position senses movement weapon order vision occupant presence anyone visible tiles",
    writes="threats turrets danger harm harmed_by health contacts teams events",
)
