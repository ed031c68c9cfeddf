"""What each command does. One that is refused changes nothing."""

import inspect
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from defilade.battle.core import BattleCore
from defilade.battle.entities import add_threat_entity
from defilade.battle.knowledge import keep_known
from defilade.battle.loading import load_frame
from defilade.battle.steering import steer_slots
from defilade.battle.units import (
    add_squad,
    check_stat,
    enlist,
    forget_unit,
    free_cell_near,
    require_room,
    set_stat,
    turn_all,
)
from defilade.behaviours.nodes import Tree
from defilade.behaviours.roster import MEASURES, Group
from defilade.behaviours.script import Behaviour, wants_goal
from defilade.behaviours.stock.travel import travel_to
from defilade.behaviours.tree import named
from defilade.behaviours.views import Unit
from defilade.compiled import kernel
from defilade.compiled.apart import load
from defilade.control import commands
from defilade.ecs import specs
from defilade.ecs.components import (
    EVERY_TEAM,
    LEAST_HEALTH,
    NEVER,
    NOBODY,
    NONE,
    STAT_NAMES,
    TARGETINGS,
    TEAM_MASK,
    team_bit,
)
from defilade.ecs.events import BY_PLUGIN
from defilade.ecs.parts import SightParts
from defilade.ecs.presets import PRESETS
from defilade.ecs.schedule import PHASES
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import HEADINGS
from defilade.grid.checks import as_number
from defilade.grid.links import steps_in, table_of, with_changes
from defilade.grid.moves import NOWHERE, STEPS
from defilade.scenario.blueprint import check_squad_name, components_of
from defilade.scenario.letter_case import spelling
from defilade.systems.links import relink
from defilade.systems.outcome import DECLARED
from defilade.systems.passing import make_way
from defilade.systems.roster import lift_unit, put_unit, remove_unit
from defilade.systems.terrain import change_terrain, put_off
from defilade.systems.threats import add_threat
from defilade.systems.weapons import strike

_MOST_MEASURES, _LONGEST_MEASURE = 200, 100

_HANDLERS: dict[type, Callable[[Any, BattleCore], Any]] = {}


def carry_out(command: commands.Command, battle: BattleCore) -> Any:
    handle = _HANDLERS.get(type(command))
    if handle is None:
        raise DefiladeError(f"{command!r} is not a command")
    return handle(command, battle)


def _handler(function: Callable[[Any, BattleCore], Any]) -> Callable[[Any, BattleCore], Any]:
    """Register a function for the class that its `command` is annotated with."""
    _HANDLERS[function.__annotations__["command"]] = function
    return function


def _living(battle: BattleCore, name: str) -> Unit:
    unit = battle.unit(name)
    if not unit.alive:
        raise DefiladeError(f"{name} is dead")
    return unit


def _members(battle: BattleCore, who: Group) -> list[tuple[int, int]]:
    if who[0] == "unit":
        _living(battle, who[1])
    return battle.roster.living(who)


@_handler
def _set_tile(command: commands.SetTile, battle: BattleCore) -> None:
    put_off(
        battle.state, battle.roster.checked_area(command.area), battle.state.model.terrain.tileset.number(command.tile)
    )


@_handler
def _edit_terrain(command: commands.EditTerrain, battle: BattleCore) -> None:
    edits = [
        (battle.roster.checked_area(area), battle.state.model.terrain.tileset.number(tile))
        for area, tile in command.edits
    ]
    change_terrain(battle.state, edits)
    battle.catch_up()


@_handler
def _relink(command: commands.Relink, battle: BattleCore) -> None:
    state, grid = battle.state, battle.state.grid
    steps = table_of(with_changes(steps_in(state.link_steps), command.changes, grid.width, grid.height))
    load(make_way)
    relink(state, steps)
    battle.catch_up()


@_handler
def _add_threat(command: commands.AddThreat, battle: BattleCore) -> int:
    state, roster = battle.state, battle.roster
    fields = PRESETS[roster.model.rules.preset].fill_armed(command.fields)
    try:
        threat = msgspec.convert({**fields, "at": command.at}, specs.Threat)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise DefiladeError(f"threat {command.fields}: {error}") from None
    threat.check(roster.model.team_names)
    known_to = EVERY_TEAM if command.known_to is None else team_bit(roster.team_number(command.known_to))
    slot = add_threat(state, threat, battle.roster.checked_cell(command.at), known_to)
    if battle.has_world:
        add_threat_entity(battle.world, roster, slot, state.next_entity - 1)
    return state.next_entity - 1


@_handler
def _remove_threat(command: commands.RemoveThreat, battle: BattleCore) -> None:
    state, threats = battle.state, battle.state.in_use("threats")
    for slot in np.flatnonzero(threats["entity"] == command.entity) if command.entity else ():
        threats["ends_at"][slot] = min(threats["ends_at"][slot], state.tick + 1)
        if command.with_entity:
            threats["entity"][slot] = 0
            if battle.has_world:
                battle.world.discard(command.entity)


@_handler
def _spawn(command: commands.Spawn, battle: BattleCore) -> Unit:
    state, roster, model = battle.state, battle.roster, battle.state.model
    unit_type, team = spelling(command.unit_type, model.type_names), roster.team_number(command.team)
    if unit_type not in model.type_names:
        raise DefiladeError(unknown("unit type", unit_type, model.type_names))
    if command.targeting not in (None, *TARGETINGS):
        raise DefiladeError(unknown("targeting", command.targeting, TARGETINGS))
    name, kind = (
        f"{command.team}-spawned" if command.squad is None else command.squad,
        model.type_names.index(unit_type),
    )
    check_squad_name(name, model.team_names)
    squad = roster.registry.registered.squads.get(name)
    if squad is not None and state.columns.squads.team[squad] != team:
        raise DefiladeError(f"the squad {name!r} is not of the team {command.team!r}")
    given = command.components
    if not all(isinstance(each, str) and isinstance(fields, dict) for each, fields in given.items()):
        raise DefiladeError(f"components are tables of fields by class name, not {given!r}")
    components = components_of(model.types[kind], given)
    battle.make_components(components)
    goal = None if command.goal is None else battle.roster.checked_cell(command.goal)
    cell = free_cell_near(state, battle.roster.checked_cell(command.at), kind)
    require_room(state, 1)
    squad = add_squad(battle, name, team) if squad is None else squad
    goal = state.columns.squads.goal[squad] if goal is None else goal
    (unit,) = enlist(battle, kind, squad, np.array([cell]), goal, components)
    turn_all(state, [unit], NONE if command.heading is None else command.heading)
    if command.targeting is not None:
        weapons = state.columns.weapon
        weapons.targeting[unit.slot] = weapons.usual_targeting[unit.slot] = TARGETINGS[command.targeting]
    return unit


@_handler
def _remove(command: commands.Remove, battle: BattleCore) -> None:
    unit, state = battle.unit(command.unit), battle.state
    battle.scheduler.dismiss(unit.key)
    state.make_room("event_count")
    remove_unit(state.attached(), slot := unit.slot)
    forget_unit(battle, slot)


@_handler
def _move(command: commands.Move, battle: BattleCore) -> None:
    state, slot, cell = battle.state, _living(battle, command.unit).slot, battle.roster.checked_cell(command.to)
    lift_unit(state.attached(), slot)
    put_unit(state, slot, free_cell_near(state, cell, state.columns.identity.kind[slot]), 0.0)


@_handler
def _revive(command: commands.Revive, battle: BattleCore) -> None:
    state, unit = battle.state, battle.unit(command.unit)
    if unit.alive:
        raise DefiladeError(f"{unit.name} is alive")
    health = as_number(unit.type.health if command.health is None else command.health, "health", LEAST_HEALTH)
    cell = free_cell_near(state, battle.roster.checked_cell(unit.position), state.columns.identity.kind[unit.slot])
    state.make_room("event_count")
    put_unit(state, unit.slot, cell, min(health, unit.type.health))
    battle.scheduler.restart(unit)


@_handler
def _modify(command: commands.Modify, battle: BattleCore) -> None:
    if not command.stats:
        raise DefiladeError(f"give at least one of {', '.join(STAT_NAMES)}")
    for name, value in command.stats.items():
        check_stat(name, value)
    slots = (
        [battle.unit(command.who[1]).slot]
        if command.who[0] == "unit"
        else [slot for _, slot in _members(battle, command.who)]
    )
    for slot in slots:
        for name, value in command.stats.items():
            set_stat(battle.state, slot, name, value, command.ticks)


@_handler
def _reveal(command: commands.Reveal, battle: BattleCore) -> None:
    state, model, team = battle.state, battle.state.model, battle.roster.team_number(command.to)
    members = _members(battle, command.who)
    if any(not model.relations["watchers"][key & TEAM_MASK] >> team & 1 for key, _ in members):
        raise DefiladeError(f"{command.who[1]} is no enemy of {command.to}, so there is nothing to reveal")
    first = state.tick + (state.phase > PHASES.index("perception"))
    until = state.in_use("contacts")["revealed_until"].reshape(-1, state.team_count)
    until[np.ix_([slot for _, slot in members], model.allies_of(team))] = min(first + command.ticks, NEVER)


@kernel
def _strike(state: SightParts, slot: int, damage: float, source_slot: int, source: int) -> None:
    strike(state, slot, damage, BY_PLUGIN, source_slot, source)


@_handler
def _hurt(command: commands.Hurt, battle: BattleCore) -> None:
    state, unit, damage = battle.state, battle.unit(command.unit), as_number(command.damage, "damage")
    source = None if command.by is None else battle.unit(command.by)
    if unit.alive:
        state.make_room("event_count")
        _strike(
            state, unit.slot, damage, NOBODY if source is None else source.slot, 0 if source is None else source.key
        )
        if source is not None:
            state.columns.teams.damage_dealt[state.columns.identity.team[source.slot]] += damage


@_handler
def _heal(command: commands.Heal, battle: BattleCore) -> None:
    heal(battle, battle.unit(command.unit).slot, as_number(command.health, "health"))


def heal(battle: BattleCore, slot: int, health: float) -> None:
    columns = battle.state.columns
    table = columns.health
    if not table.alive[slot]:
        name = battle.roster.name_of(columns.identity.key[slot])
        raise DefiladeError(f"{name} is dead, so it cannot be healed; revive it, or check unit.alive first")
    if health:
        full = battle.roster.model.types[columns.identity.kind[slot]].health
        table.points[slot] = min(table.points[slot] + health, full)


@_handler
def _set_condition(command: commands.SetCondition, battle: BattleCore) -> None:
    unit, columns = _living(battle, command.unit), battle.state.columns
    health = as_number(unit.health if command.health is None else command.health, "health")
    suppression = unit.suppression if command.suppression is None else command.suppression
    columns.health.suppression[unit.slot] = as_number(suppression, "suppression", most=1)
    columns.health.points[unit.slot] = min(max(health, min(unit.health, LEAST_HEALTH)), unit.type.health)
    if command.facing in STEPS:
        turn_all(battle.state, [unit], HEADINGS[STEPS.index(command.facing)])


@_handler
def _give_order(command: commands.GiveOrder, battle: BattleCore) -> None:
    battle.scheduler.order(_members(battle, command.who), command.order)


@_handler
def _order_move(command: commands.OrderMove, battle: BattleCore) -> None:
    _send([_living(battle, command.unit)], command, battle)


def _send(units: list[Unit], command: commands.OrderMove, battle: BattleCore) -> None:
    battle.scheduler.assign(units, "move", named("move", travel_to(command.to)), {})


def behaviour_of(
    command: commands.Assign, battle: BattleCore, has_goal: bool
) -> tuple[Behaviour | Tree, dict[str, Any]]:
    """The behaviour that a command names, and its checked arguments."""
    library = battle.scenario.library
    params = {} if command.params is None else command.params.get(battle.parts)
    if command.tree is not None:
        if params:
            raise DefiladeError("a tree takes no params")
        return command.tree, {}
    if not isinstance(params, dict):
        raise DefiladeError(f"params must be a dict, not {params!r}")
    if command.function is not None and command.function.is_here:
        function = command.function.original(battle.parts)
        try:
            inspect.signature(function).bind(None, **params)
        except (TypeError, ValueError) as error:
            raise DefiladeError(f"behaviour {command.name!r} takes a unit and then its params: {error}") from None
    elif command.function is not None and command.name not in library.behaviours:
        raise DefiladeError(f"{command.name!r} is a function that the battle was given; pass it again, in using=[...]")
    else:
        function, params = library.behaviour(command.name), library.arguments(command.name, params)
    if not has_goal and wants_goal(function, params):
        raise DefiladeError(f"{command.name!r} needs a goal=(x, y)")
    return function, params


@_handler
def _assign(command: commands.Assign, battle: BattleCore) -> None:
    _assign_to([Unit(battle.roster, key) for key, _ in _members(battle, command.who)], command, battle)


def _assign_to(units: list[Unit], command: commands.Assign, battle: BattleCore) -> None:
    state, slots = battle.state, [unit.slot for unit in units]
    before = [state.columns.identity.goal[slot] for slot in slots]
    behaviour, params = behaviour_of(command, battle, command.goal is not None or NOWHERE not in before)
    if command.goal is not None:
        state.identity["goal"][slots] = battle.roster.checked_cell(command.goal)
    try:
        battle.scheduler.assign(units, command.name, behaviour, params)
    except DefiladeError:
        state.identity["goal"][slots] = before
        raise


@_handler
def _signal(command: commands.Signal, battle: BattleCore) -> None:
    roster, (kind, name) = battle.roster, command.who
    {"team": roster.team_number, "squad": roster.squad_number}.get(kind, roster.key_named)(name)
    data = None if command.data is None else command.data.get(battle.parts)
    roster.outbox.append((battle.tick, command.who, command.name, data))
    battle.state.has_mail = True


@_handler
def _end(command: commands.End, battle: BattleCore) -> None:
    state = battle.state
    winner = NOBODY if command.winner is None else battle.roster.team_number(command.winner)
    if battle.result is not None and not state.in_tick:
        raise DefiladeError(f"the battle was decided at tick {battle.result.ticks}")
    if not state.reason:
        state.reason, state.winner, state.decided_at, battle.reason = DECLARED, winner, state.tick, command.reason


@_handler
def _measure(command: commands.Measure, battle: BattleCore) -> None:
    name, measures = command.name, battle.roster.boards.get(MEASURES, ())
    if not (name.isidentifier() and len(name) <= _LONGEST_MEASURE):
        raise DefiladeError(
            f"a measure's name must be one word of up to {_LONGEST_MEASURE} letters, not {name[:200]!r}"
        )
    if name not in measures and len(measures) == _MOST_MEASURES:
        raise DefiladeError(f"a battle can have {_MOST_MEASURES} measures")
    battle.roster.board(MEASURES)[name] = command.value


@_handler
def _write_board(command: commands.WriteBoard, battle: BattleCore) -> None:
    board = battle.roster.board(command.owner)
    try:
        gone, written = command.changes.get(battle.parts)
        for key in gone:
            board.pop(key, None)
        board.update(written)
    except (TypeError, ValueError) as error:
        raise DefiladeError(f"a blackboard cannot be written: {error}") from None


@_handler
def _reseed(command: commands.Reseed, battle: BattleCore) -> None:
    battle.set_seed(command.seed)
    for owner, generator in battle.roster.randoms.items():
        generator.seed(battle.roster.random_seed(owner))


@_handler
def _keep_known(command: commands.KeepKnown, battle: BattleCore) -> None:
    keep_known(battle, battle.roster.team_number(command.team))


@_handler
def _load_frame(command: commands.LoadFrame, battle: BattleCore) -> None:
    load_frame(battle, command)
    for written in command.boards:
        _write_board(written, battle)
    for given, names in command.behaviours:
        units = [battle.unit(name) for name in names]  # the dead too, in case they are revived
        if isinstance(given, commands.GiveOrder):
            battle.scheduler.order([(unit.key, unit.slot) for unit in units if unit.alive], given.order)
        elif isinstance(given, commands.OrderMove):
            _send(units, given, battle)
        else:
            _assign_to(units, given, battle)


@_handler
def _take_over(command: commands.TakeOver, battle: BattleCore) -> None:
    raise DefiladeError("agents can take over only as a battle starts")


@_handler
def _steer(command: commands.Steer, battle: BattleCore) -> None:
    steer_slots(battle.roster, command.verbs, command.targets, command.ticks)
