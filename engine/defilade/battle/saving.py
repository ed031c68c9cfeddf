"""Writing a battle down by names, for a release that cannot run it again. `loading.py` reads it back."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from defilade.battle.core import BattleCore
from defilade.behaviours.views import Unit
from defilade.control.commands import Held, KeepKnown, LoadFrame, WriteBoard, literal_of
from defilade.control.saved import (
    TEAM_FIGURES,
    THREAT_FIGURES,
    SavedAim,
    SavedContact,
    SavedTeam,
    SavedThreat,
    SavedUnit,
    SavedWeapon,
)
from defilade.ecs import specs
from defilade.ecs.components import EVERY_TEAM, NOBODY, NONE, PRESENT, STAT_NAMES
from defilade.ecs.events import Blast, Opening, Use
from defilade.ecs.plain import pack_components
from defilade.grid.links import changes_between, steps_in
from defilade.grid.tiles import SMOKE

_TURRET_KEYS = ("range", "damage", "accuracy", "cooldown", "falloff", "suppression", "reload", "noise", "aim")


def save_of(battle: BattleCore) -> LoadFrame:
    """Between ticks. It has no `behaviours`, which follow from the commands and from what each unit is `doing`."""
    state, roster, model, result = battle.state, battle.roster, battle.state.model, battle.result
    squad_teams = [model.team_names[team] for team in state.in_use("squads")["team"]]
    classes, effects = battle.scenario.library.components, defaultdict[int, list[Any]](list)
    for effect in state.in_use("effects"):
        effects[effect["slot"]].append((STAT_NAMES[effect["stat"]], float(effect["value"]), int(effect["ends_at"])))
    threats, events = state.in_use("threats"), roster.events() if state.has_impacts else []
    return LoadFrame(
        0,
        state.tick,
        battle.seed,
        state.next_entity,
        state.tiles.tobytes(),
        tuple(state.smoke_until[state.tiles >= SMOKE].tolist()) if state.smoke_cells else (),
        {name: _team(battle, number) for number, name in enumerate(model.team_names)},
        dict(zip(roster.registry.registered.squad_names, squad_teams, strict=True)),
        tuple(_unit(battle, Unit(roster, key), slot, effects[slot]) for key, slot in roster.members()),
        tuple(_threat(battle, slot) for slot, row in enumerate(threats) if row["status"] == PRESENT and row["entity"]),
        pack_components({name: battle.entities(kind) for name, kind in classes.items()}, battle.owner_of),
        known_to=_viewpoint(battle),
        ending=None if result is None else (result.winner, result.reason, result.ticks),
        boards=tuple(
            WriteBoard(0, owner, Held.of_literal(literal_of(([], _literals(board)))))
            for owner, board in sorted(roster.boards.items())
            if board and owner[0] != "commander"
        ),
        systems={
            plugin.name: Held.of_literal(literal_of(_literals(vars(plugin.instance))))
            for plugin in battle.plugins
            if hasattr(plugin.instance, "__dict__")
        },
        links=changes_between(steps_in(model.terrain.link_steps), steps_in(state.link_steps), model.terrain.width),
        changes=tuple((row[:4], model.terrain.tileset.names[row[4]]) for row in state.in_use("changes").tolist()),
        uses=tuple(each for each in events if type(each) is Use),
        openings=tuple(each for each in events if type(each) is Opening),
        blasts=tuple(each for each in events if type(each) is Blast),
    )


def _literals(entries: Mapping[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in entries.items() if literal_of((key, value))}


def _viewpoint(battle: BattleCore) -> str | None:
    team = None
    for command in battle.history.since() if battle.state.arrivals_from != EVERY_TEAM else ():
        if isinstance(command, KeepKnown | LoadFrame):
            team = command.team if isinstance(command, KeepKnown) else command.known_to
    return team


def _team(battle: BattleCore, team: int) -> SavedTeam:
    state = battle.state
    known = state.known_tiles_of(team).tobytes() if state.is_behind(team) else b""
    return SavedTeam(**{name: getattr(state.columns.teams, name)[team] for name in TEAM_FIGURES}, known_codes=known)


def _aim(battle: BattleCore, weapons: Any, slot: int) -> SavedAim | None:
    target, identity = weapons.target[slot], battle.state.columns.identity
    if target == NOBODY or identity.status[target] != PRESENT:
        return None
    return SavedAim(battle.roster.name_of(identity.key[target]), weapons.target_since[slot])


def _unit(battle: BattleCore, unit: Unit, slot: int, effects: list[Any]) -> SavedUnit:
    state, roster, columns, unit_type = battle.state, battle.roster, battle.state.columns, unit.type
    places = [
        (columns.weapon, slot),
        *((columns.spares, slot * state.spare_count + n) for n in range(state.spare_count)),
    ]
    weapons = {
        roster.model.weapon_names[table.name[row]]: SavedWeapon(table.uses[row], table.loaded[row], table.fired_at[row])
        for table, row in places
        if table.name[row] != NONE
    }
    usual = {"speed": unit_type.speed, "sight": unit_type.sight}
    if columns.weapon.name[slot] != NONE:
        main = unit_type.arsenal[next(iter(weapons))]
        usual |= {"accuracy": main.accuracy, "damage": main.damage}
    stats: dict[Any, float] = {name: getattr(columns.stats, name)[slot] for name in usual}
    known, first = columns.contacts, slot * state.team_count
    contacts = (
        SavedContact(
            team, roster.point_at(known.cell[row]), known.noticed_at[row], known.error[row], known.health[row],
            known.revealed_until[row],
        )
        for row, team in enumerate(roster.model.team_names, first)
        if known.known[row]
    )  # fmt: skip
    return SavedUnit(
        unit.name, unit.type_name, unit.entity, unit.squad.name, unit.position, unit.home, weapons, unit.health,
        None if columns.health.alive[slot] else columns.health.died_at[slot], unit.heading, unit.suppression,
        columns.weapon.ready_at[slot], unit.goal, unit.targeting, battle.scheduler.doing(slot),
        {name: value for name, value in stats.items() if value != usual[name]}, tuple(effects), tuple(contacts),
        _aim(battle, columns.weapon, slot) if unit_type.longest_aim else None, columns.movement.walked_at[slot],
    )  # fmt: skip


def _threat(battle: BattleCore, slot: int) -> SavedThreat:
    roster, teams = battle.roster, battle.state.model.team_names
    threat, turret = (
        {name: getattr(table, name)[slot] for name in table.__slots__}
        for table in (battle.state.columns.threats, battle.state.columns.turrets)
    )
    weapon = shots = None
    if turret["reach"]:
        weapon = specs.Weapon(
            **{name: turret[name] for name in _TURRET_KEYS},
            splash=math.sqrt(turret["splash_reach"]),
            min_range=min(math.sqrt(turret["least_reach"]), turret["range"]),
            ammo=turret["ammo"] or None,
            indirect=bool(turret["indirect"]),
            hits=specs.HITS[turret["cannot_hit"]],
        )
        shots = SavedWeapon(turret["uses"], turret["loaded"], turret["fired_at"])
    return SavedThreat(
        **{name: threat[name] for name in ("entity", *THREAT_FIGURES)},
        at=roster.point_at(threat["cell"]),
        known_to=tuple(name for team, name in enumerate(teams) if threat["known_to"] >> team & 1),
        thrower=roster.name_of(threat["thrower"]) if threat["thrower"] else None,
        suppression=0.0 if weapon else turret["suppression"],
        weapon=weapon,
        shots=shots,
        team=None if threat["team"] == NOBODY else teams[threat["team"]],
        aim=_aim(battle, battle.state.columns.turrets, slot) if turret["aim"] else None,
    )
