"""Making a battle from a saved one. That may come from a file, so every name and cell is checked."""

import math
from typing import Any

import msgspec
import numpy as np

from defilade.battle.core import BattleCore
from defilade.battle.entities import fill_world
from defilade.battle.units import add_planned_squads, add_squad, check_stat, enlist, free_cell_near, set_stat, turn_all
from defilade.behaviours.views import Squad, Team, Unit
from defilade.compiled import U8, kernel
from defilade.control.commands import LoadFrame
from defilade.control.saved import TEAM_FIGURES, THREAT_FIGURES, SavedAim, SavedThreat, SavedUnit, SavedWeapon
from defilade.ecs import specs
from defilade.ecs.arms import replace_spent_weapon
from defilade.ecs.components import (
    ABSENT,
    EVERY_TEAM,
    HARMING,
    NEVER,
    NOBODY,
    TARGETINGS,
    TEAM_BITS,
    TEAM_MASK,
    UNCHOSEN,
    UNSEEN,
    WAITING,
    team_bit,
)
from defilade.ecs.events import BLAST, OPENING, USED
from defilade.ecs.parts import ArmsPart
from defilade.ecs.rebuilding import rebuilt
from defilade.ecs.state import State
from defilade.ecs.tables import EventRow
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Point, as_number
from defilade.grid.links import steps_in, table_of, with_changes
from defilade.grid.moves import NOWHERE
from defilade.grid.sight import reach_of
from defilade.grid.tiles import SMOKE
from defilade.limits import MAX_SIGHT
from defilade.systems.noticing import believe
from defilade.systems.outcome import DECLARED, REASONS
from defilade.systems.placing import schedule_arrivals
from defilade.systems.roster import lift_unit
from defilade.systems.terrain import lay_map, put_off
from defilade.systems.threats import add_threat


def load_frame(battle: BattleCore, save: LoadFrame) -> None:
    """All but its boards and behaviours, which are commands of their own."""
    state, roster, model = battle.state, battle.roster, battle.state.model
    if list(save.teams) != model.team_names:
        raise DefiladeError(f"the save is of other teams: {', '.join(save.teams)}")
    battle.forget_scripts()
    battle.clear_state(len(save.units))
    battle.start_plugins()
    for plugin in battle.plugins:
        if plugin.name in save.systems and hasattr(plugin.instance, "__dict__"):
            attributes = save.systems[plugin.name].get(battle.parts)
            vars(plugin.instance).update(attributes if isinstance(attributes, dict) else {})
    battle.clear_state(len(save.units))  # of whatever the systems made as they started
    state.tick = save.at
    battle.set_seed(save.seed)
    _lay_maps(battle, save)
    add_planned_squads(battle)
    for name, team in save.squads.items():
        if name not in roster.registry.registered.squads:
            add_squad(battle, name, roster.team_number(team))
    # The dead first, as each needs a free cell for a moment.
    for unit in sorted(save.units, key=lambda unit: unit.died_at is None):
        _add_unit(battle, unit)
    for unit in save.units:
        _load_aim(battle, state.weapon[roster.slots[roster.key_of(unit.name)]], unit.aim)
    for threat in save.threats:
        _add_threat(battle, threat)
    for number, figures in enumerate(save.teams.values()):
        for name in TEAM_FIGURES:
            state.teams[name][number] = getattr(figures, name)
    state.teams["met_at"] = state.teams["stirred_at"] = state.tick
    state.next_entity, state.components[:] = save.next_entity, 0
    if battle.has_world:
        fill_world(battle.world, roster)
    battle.globals.call(_add_components, battle, save.components)
    _add_deeds(battle, save)
    _plan_ahead(battle, save)
    battle.look_around()


def _codes(state: State, data: bytes) -> U8:
    codes = np.frombuffer(data, np.uint8)
    if len(codes) != state.cells or (codes & (SMOKE - 1)).max() >= len(state.model.terrain.tileset):
        raise DefiladeError("the save's map is not of this scenario")
    return codes if state.smoke_cells else codes & np.uint8(SMOKE - 1)


def _lay_maps(battle: BattleCore, save: LoadFrame) -> None:
    state, terrain = battle.state, battle.state.model.terrain
    codes, until = _codes(state, save.codes), np.zeros(state.smoke_cells, np.int32)
    if len(save.smoke_until) != len(smoky := np.flatnonzero(codes >= SMOKE)):
        raise DefiladeError("the save's smoke is not of its map")
    until[smoky] = np.clip(save.smoke_until, 1, None)
    links = with_changes(steps_in(terrain.link_steps), save.links, terrain.width, terrain.height)
    lay_map(state, codes, table_of(links), until)
    for side, team in zip(state.model.side_numbers, save.teams.values(), strict=True):
        if team.known_codes:
            known = _codes(state, team.known_codes)
            believe(state, side, np.flatnonzero(known != codes), known[known != codes])
    for area, tile in save.changes:
        put_off(state, battle.roster.checked_area(area), terrain.tileset.number(tile))
    battle.state_was_replaced()


@kernel
def _replace_spent_weapon(state: ArmsPart, slot: int) -> None:
    replace_spent_weapon(state, slot)


def _load_weapon(row: Any, saved: SavedWeapon) -> None:
    row["uses"], row["loaded"], row["fired_at"] = saved.uses, min(saved.loaded, row["ammo"]), saved.fired_at


def _load_aim(battle: BattleCore, row: Any, saved: SavedAim | None) -> None:
    if saved is not None and (target := battle.roster.slots.find(battle.roster.key_of(saved.target))) is not None:
        row["target"], row["target_since"] = target, min(saved.since, battle.state.tick)


def _add_unit(battle: BattleCore, saved: SavedUnit) -> None:
    state, roster, model = battle.state, battle.roster, battle.state.model
    if saved.type not in model.type_names:
        raise DefiladeError(unknown("unit type", saved.type, model.type_names))
    kind, squad, key = model.type_names.index(saved.type), roster.squad_number(saved.squad), roster.key_of(saved.name)
    team, cell = key & TEAM_MASK, roster.checked_cell(saved.at)
    if state.columns.squads.team[squad] != team or roster.slots.find(key) is not None:
        raise DefiladeError(f"the save has {saved.name} twice, or in another team's squad")
    state.teams["spawned"][team], state.next_entity = (key >> TEAM_BITS) - 1, saved.entity
    goal = NOWHERE if saved.goal is None else roster.checked_cell(saved.goal)
    (unit,) = enlist(battle, kind, squad, np.array([free_cell_near(state, cell, kind)]), goal, {}, is_news=False)
    slot, columns = unit.slot, state.columns
    turn_all(state, [unit], saved.heading)
    columns.identity.home[slot] = roster.checked_cell(saved.home)
    columns.health.points[slot], columns.health.suppression[slot] = (
        min(saved.health, unit.type.health),
        saved.suppression,
    )
    if saved.died_at is not None:
        lift_unit(state, slot)
        columns.position.cell[slot], columns.health.alive[slot], columns.health.died_at[slot] = cell, 0, saved.died_at
        columns.teams.alive[team] -= 1
    for row in (state.weapon[slot], *state.spares[slot * state.spare_count :][: state.spare_count]):
        if row["reach"] and (weapon := saved.weapons.get(model.weapon_names[row["name"]])):  # type: ignore[index]
            _load_weapon(row, weapon)
            row["reach"] *= weapon.uses != 0  # type: ignore[index]
    columns.weapon.ready_at[slot], columns.movement.walked_at[slot] = saved.ready_at, min(saved.walked_at, state.tick)
    targeting = UNCHOSEN if saved.targeting is None else TARGETINGS[saved.targeting]
    columns.weapon.targeting[slot] = columns.weapon.usual_targeting[slot] = targeting
    if not columns.weapon.reach[slot]:
        _replace_spent_weapon(state, slot)
    for name, value in saved.stats.items():
        set_stat(state, slot, name, check_stat(name, value), None)
    for name, value, ends_at in saved.effects:
        set_stat(state, slot, name, check_stat(name, value), ends_at - state.tick - 1)
    for known in saved.contacts:
        if model.relations["watchers"][team] >> (watcher := roster.team_number(known.team)) & 1:
            contact = state.contacts[slot * state.team_count + watcher :][:1]
            contact["known"], contact["cell"], contact["error"] = True, roster.checked_cell(known.at), known.error
            contact["noticed_at"], contact["health"] = min(known.noticed_at, state.tick), known.health
            contact["seen_at"] = UNSEEN if known.error else contact["noticed_at"]
            contact["facing"], contact["revealed_until"] = columns.position.facing[slot], known.revealed_until


def _add_threat(battle: BattleCore, saved: SavedThreat) -> None:
    state, roster, teams = battle.state, battle.roster, battle.state.model.team_names
    threat = specs.Threat(saved.at, weapon=saved.weapon, team=saved.team)
    threat.check(teams)
    state.next_entity = saved.entity
    slot = add_threat(state, threat, roster.checked_cell(saved.at), 0)
    row, turret = state.threats[slot:][:1], state.turrets[slot:][:1]
    for name in THREAT_FIGURES:
        row[name] = getattr(saved, name)
    knowing = set(map(roster.team_number, saved.known_to))
    row["known_to"] = EVERY_TEAM if len(knowing) == len(teams) else sum(map(team_bit, knowing))
    is_present = saved.starts_at <= state.tick < saved.ends_at
    row["stage"] = ABSENT if not is_present else HARMING if state.tick >= saved.harms_at else WAITING
    if saved.thrower is not None:
        thrower = roster.slots.find(key := roster.key_of(saved.thrower))
        row["thrower"], row["thrower_slot"] = key, NOBODY if thrower is None else thrower
    if saved.weapon is None:
        turret["suppression"] = saved.suppression
    elif (shots := saved.shots) is not None:
        _load_weapon(turret[0], shots)
        _load_aim(battle, turret[0], saved.aim)
        pause = max(saved.weapon.cooldown, saved.weapon.reload if saved.weapon.ammo and not shots.loaded else 0)
        turret["ready_at"] = NEVER if shots.uses == 0 else min(shots.fired_at + pause, NEVER) * (shots.fired_at > 0)


def _add_components(battle: BattleCore, data: bytes) -> None:
    roster, classes = battle.roster, battle.scenario.library.components
    views = {
        Unit: lambda name: Unit(roster, roster.key_of(name)),
        Squad: lambda name: Squad(roster, name),
        Team: lambda name: Team(roster, name),
    }
    try:
        recorded = msgspec.msgpack.decode(data, type=dict[str, list[tuple[int, dict[Any, Any]]]]) if data else {}
    except (msgspec.MsgspecError, RecursionError) as error:
        raise DefiladeError(f"the save's components are damaged: {error}") from None
    for name, owners in recorded.items():
        for entity, fields in owners:
            if name not in classes:
                raise DefiladeError(f"the save has an {unknown('component', name, classes)}")
            battle.world.add(entity, {classes[name]: rebuilt(classes[name], fields, views)})


def _add_deeds(battle: BattleCore, save: LoadFrame) -> None:
    """As events of the saved tick, which the next terrain phase carries out and no plugin reads again."""
    state, roster, model = battle.state, battle.roster, battle.state.model

    def add(kind: int, at: Point, doer: str | None = None, **fields: Any) -> None:
        key = 0 if doer is None else roster.key_of(doer)
        slot = roster.slots.find(key)
        fields |= {"unit": key, "slot": NOBODY if slot is None else slot, "cell": roster.checked_cell(at)}
        known_to = model.relations["allies"][key & TEAM_MASK] if key else 0
        state.append("events", EventRow.row(tick=save.at, kind=kind, known_to=known_to, source_slot=NOBODY, **fields))

    kinds = {unit.name: model.type_names.index(unit.type) for unit in save.units}
    for use in save.uses:
        weapon = model.types[kinds[use.unit]].arsenal.get(use.weapon) if use.unit in kinds else None
        if weapon is not None and weapon.effect is not None and weapon.effect.is_thrown:
            number = model.weapon_names.index(use.weapon) + 1
            add(USED, use.at, use.unit, origin=roster.checked_cell(use.origin), weapon=number, amount=kinds[use.unit])
    for opening in save.openings:
        if model.terrain.tileset[tile := int(state.tiles[roster.checked_cell(opening.at)] & (SMOKE - 1))].opens_to:
            add(OPENING, opening.at, opening.unit, detail=tile)
    for blast in save.blasts:
        reach = reach_of(as_number(blast.radius, "radius", most=MAX_SIGHT))
        add(BLAST, blast.at, origin=reach, amount=as_number(blast.damage, "damage", most=math.inf))
    state.has_impacts, state.events_read[:] = state.event_count > 0, state.event_count


def _plan_ahead(battle: BattleCore, save: LoadFrame) -> None:
    """Its scheduled changes, reinforcements and commanders, and its ending if it has had one."""
    state, roster, teams = battle.state, battle.roster, range(battle.state.team_count)
    if save.known_to is None:
        state.arrivals_from, kept = EVERY_TEAM, list(teams)
        state.next_change = next((tick for tick in state.model.change_ticks.tolist() if tick > state.tick), NEVER)
    else:
        kept = state.model.allies_of(roster.team_number(save.known_to))
        state.arrivals_from = sum(map(team_bit, kept))
    schedule_arrivals(state)
    battle.commanders.due = {team: state.tick + 1 for team in battle.scenario.commanders if team in kept}
    if save.ending is not None:
        winner, reason, state.decided_at = save.ending
        state.winner = NOBODY if winner is None else roster.team_number(winner)
        is_declared = reason not in REASONS[1:]
        state.reason, battle.reason = (DECLARED, reason) if is_declared else (REASONS.index(reason), "")
