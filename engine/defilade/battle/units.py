"""Adding units to a battle and taking them out: the Python half of the roster."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from defilade.battle.core import BattleCore
from defilade.battle.entities import add_unit_entity
from defilade.behaviours.views import Unit
from defilade.compiled import I64
from defilade.ecs.components import NEVER, NOBODY, NONE, STAT_NAMES, UNCHOSEN
from defilade.ecs.state import State, route_room_for
from defilade.ecs.tables import Effect, SquadRow
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number
from defilade.grid.moves import NOWHERE
from defilade.limits import MAX_CONTACTS, MAX_SIGHT, MAX_UNITS
from defilade.scenario.blueprint import SquadPlan
from defilade.systems.facing import turn_at_once
from defilade.systems.navigation import make_room_for_sharing
from defilade.systems.placing import bring_squad, schedule_arrivals
from defilade.systems.roster import add_units, apply_stats, nearest_free

_MOST = {"speed": 100, "sight": MAX_SIGHT, "accuracy": 1, "damage": 1e9}


def add_squad(battle: BattleCore, name: str, team: int, goal: int = NOWHERE, targeting: int = UNCHOSEN) -> int:
    registered = battle.roster.registry.own()
    number = battle.state.append(
        "squads", SquadRow.row(team=team, goal=goal, targeting=targeting, turn=NEVER, root=NONE)
    )
    registered.squads[name] = number
    registered.squad_names.append(name)
    return number


def add_planned_squads(battle: BattleCore) -> None:
    """The scenario's, with no units yet."""
    battle.state.make_room("squad_count", len(battle.blueprint.squads))
    for plan in battle.blueprint.squads:
        add_squad(battle, plan.name, plan.team, plan.goal, plan.targeting)


def free_cell_near(state: State, cell: int, kind: int) -> int:
    found = nearest_free(state.attached(), cell, kind)
    if found == NOWHERE:
        raise DefiladeError(f"there is no free cell on the map for a {state.model.type_names[kind]}")
    return found


def require_room(state: State, count: int) -> None:
    most = min(MAX_UNITS, MAX_CONTACTS // state.team_count)
    if state.slot_count + count > most and int(state.teams["members"].sum()) + state.gone + count > most:
        raise DefiladeError(f"this battle can hold {most:,} units at a time, counting bodies and those just removed")


def enlist(
    battle: BattleCore, kind: int, squad: int, cells: I64, goal: int, components: dict[str, Any], is_news: bool = True
) -> list[Unit]:
    """Put units with no behaviour on these free cells."""
    state, slots = battle.state, np.array(cells, np.int64)
    _make_room(state, len(slots), is_news)
    add_units(state.attached(), kind, squad, slots, goal, is_news)
    make_room_for_sharing(state, state.columns.squads.members[squad])
    return meet_units(battle, slots.tolist(), components)


def _make_room(state: State, units: int, is_news: bool) -> None:
    require_room(state, units)
    if units > 1 or state.first_free == NOBODY:
        _shorten_routes(state, state.slot_count + units)
        state.make_room("slot_count", units)
    state.make_room("event_count", units * is_news)


def meet_units(battle: BattleCore, slots: Iterable[int], components: dict[str, Any]) -> list[Unit]:
    """Give Python its part of units that the state has added."""
    roster, units, keys = battle.roster, [], battle.state.columns.identity.key
    layout, state = roster.model.vocabulary.layout, battle.state
    made = battle.make_components(components) if components else []
    is_in_tables = all(type(each) in layout.columns for each in made)
    row = layout.row_of(made) if made and is_in_tables else None
    for slot in slots:
        if row is not None:
            state.components[slot * layout.width : (slot + 1) * layout.width] = row
        roster.note_arrival(keys[slot], slot)
        units.append(unit := Unit(roster, keys[slot]))
        if battle.has_world:
            add_unit_entity(battle.world, unit)
        if not is_in_tables:
            battle.world.add(unit.entity, {type(each): each for each in made or battle.make_components(components)})
            made = []
    return units


def _shorten_routes(state: State, slots: int) -> None:
    """A battle that has outgrown its start keeps less of each route."""
    room = route_room_for(slots)
    if state.route_room >= 2 * room:
        kept, routes = state.in_use("steps").reshape(-1, state.route_room)[:, :room].copy(), state.in_use("route")
        routes["length"] = routes["length"].clip(max=room)
        routes["index"] = np.minimum(routes["index"], routes["length"])
        state.resize(route_room=room)
        state.route_room = room
        state.in_use("steps")[:] = kept.ravel()


def turn_all(state: State, units: Iterable[Unit], heading: int) -> None:
    """NONE leaves them facing the middle of the map."""
    for unit in units if heading != NONE else ():
        turn_at_once(state, unit.slot, heading)


def start_squad(battle: BattleCore, plan: SquadPlan, units: Iterable[Unit]) -> None:
    function = battle.scenario.library.behaviour(plan.spec.behaviour)
    battle.scheduler.assign(list(units), plan.spec.behaviour, function, plan.arguments)


def bring_reinforcements(battle: BattleCore) -> None:
    """Those that the roster system has left to Python, for their behaviours, their components or more room."""
    state, arrivals = battle.state, battle.state.model.arrivals
    for arrival in np.flatnonzero(arrivals["arrives"] == state.next_arrival).tolist():
        plan = battle.blueprint.squads[arrivals["number"][arrival]]
        if state.arrivals_from >> plan.team & 1:
            squad = battle.roster.squad_number(plan.name)
            _make_room(state, plan.size, True)
            count = bring_squad(state.attached(), arrival, squad)
            slots = state.found[:count].tolist()
            make_room_for_sharing(state, state.columns.squads.members[squad])
            start_squad(battle, plan, meet_units(battle, slots, plan.components))
    schedule_arrivals(state)


def forget_unit(battle: BattleCore, slot: int) -> None:
    """Drop what Python holds of a unit that the state has removed."""
    identity = battle.state.columns.identity
    key, entity = identity.key[slot], identity.entity[slot]
    if battle.has_world:
        battle.roster.slots[key] = slot  # for its components to take their values from
        battle.world.discard(entity)
    battle.roster.note_departure(key)
    battle.scheduler.scripts.pop(key, None)


def check_stat(name: str, value: float) -> float:
    if name not in STAT_NAMES:
        raise DefiladeError(unknown("stat", name, STAT_NAMES))
    return as_number(value, name, most=_MOST[name])


def set_stat(state: State, slot: int, name: str, value: float, ticks: int | None) -> None:
    if ticks is None:
        getattr(state.columns.stats, name)[slot] = value
        apply_stats(state, slot, -1, 0.0)
        return
    ends_at, stat = min(state.tick + 1 + ticks, NEVER), STAT_NAMES.index(name)
    state.append("effects", Effect.row(slot=slot, stat=stat, ends_at=ends_at, value=value))
    state.columns.stats.effects[slot] += 1
    state.next_expiry = min(state.next_expiry, ends_at)
    apply_stats(state, slot, stat, value)
