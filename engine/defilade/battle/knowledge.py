"""Rebuilding a battle from what one team knows, so that nothing else can show in it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.battle.core import BattleCore
from defilade.battle.entities import fill_world, own_components
from defilade.battle.units import add_squad, enlist, free_cell_near, turn_all
from defilade.behaviours.nodes import Tree
from defilade.behaviours.registry import RegistryContents
from defilade.behaviours.roster import Group, Roster, commander_key
from defilade.behaviours.script import Behaviour
from defilade.behaviours.views import Unit
from defilade.compiled import kernel
from defilade.control.controls import Controls
from defilade.ecs.components import ABSENT, EVERY_TEAM, JOINTLY, NEVER, NOBODY, NONE, TEAM_BITS, TEAM_MASK, team_bit
from defilade.ecs.contacts import bystanders_of
from defilade.ecs.events import OPENING, USED, team_in
from defilade.ecs.parts import RoutePart
from defilade.ecs.planning import NO_ROLE
from defilade.ecs.state import State, cell_of, index_units, nav_of, steps_of
from defilade.ecs.tables import Effect
from defilade.grid.angles import HEADINGS
from defilade.grid.links import link_cost
from defilade.grid.moves import NOWHERE, is_move
from defilade.grid.tiles import SMOKE
from defilade.systems.navigation import make_room_for_sharing
from defilade.systems.placing import schedule_arrivals
from defilade.systems.terrain import lay_map

_COPIED = (
    "identity", "position", "health", "senses", "weapon", "movement", "stats", "order", "alerts", "brain", "script",
    "claim", "route", "spares", "vision", "hearing", "marcher", "pursuit", "post", "components",
)  # fmt: skip
_KNOWN = ("known", "facing", "cell", "seen_at", "noticed_at", "moved_at", "health", "error", "revealed_until")


def keep_known(battle: BattleCore, team: int) -> None:
    """Its side keeps its units as they are. Known enemies stand where it believes them to be, as new ones would."""
    state, roster, registry = battle.state, battle.roster, battle.roster.registry
    allies = state.model.allies_of(team)
    # First, while their `finally` blocks still have their units and boards.
    for key in [key for key in battle.scheduler.scripts if key & TEAM_MASK not in allies]:
        battle.scheduler.dismiss(key)
    _post_trees_signals(battle)
    registry.unname_signals(0)
    old, registered = state.copy(), registry.registered
    own = [slot for key, slot in roster.members() if key & TEAM_MASK in allies]
    contacts = old.in_use("contacts")[team :: old.team_count]
    seen_dying = (contacts["seen_at"] == old.tick) & (old.in_use("health")["alive"] == 0)
    enemies = sorted(
        np.flatnonzero((contacts["known"] != 0) & ~seen_dying).tolist(), key=lambda slot: old.identity["key"][slot]
    )
    bystanders = bystanders_of(old, team)
    components = own_components(battle.world) if battle.has_world else {}

    battle.clear_state(len(own) + len(enemies) + len(bystanders))
    battle.globals.replace(None)  # scripts and plugins may have kept the truth in them
    _keep_figures(state, old, allies)
    _keep_map(state, old, team, own)
    battle.state_was_replaced()
    squads = _keep_squads(battle, old, registered, allies)
    _keep_own(state, old, own, squads)
    if old.is_behind(team):
        _drop_unknown_routes(state.attached())
    _keep_threats(state, old, team, own)
    _keep_memories(battle, allies)
    if battle.has_world:
        fill_world(battle.world, roster)
        for slot, earlier in enumerate(own):
            if kept := components.get(int(old.identity["entity"][earlier])):
                battle.world.add(Unit(roster, int(state.identity["key"][slot])).entity, kept)
    slots = np.full(old.slot_count + 1, NOBODY)  # from old to new; the last stands for NOBODY
    slots[own] = np.arange(len(own))
    slots[enemies] = [_add_enemy(battle, old, allies, slot, contacts[slot]) for slot in enemies]
    for slot in bystanders:
        slots[slot] = _add_stranger(battle, old, slot, old.position[slot], old.health["points"][slot])
    _keep_deeds(state, old, allies, slots)
    _keep_shots(state, old, enemies, slots, len(own))
    aims = state.order["quarry"][: len(own)], state.weapon["target"][: len(own)], state.in_use("turrets")["target"]
    posts = state.post[: len(own)]
    for column in (*aims, posts["foe"], posts["leader"]):
        column[:] = slots[column]
    posts["role"][posts["foe"] == NOBODY] = NO_ROLE
    registry.rewrite_from(registered)
    schedule_arrivals(state)
    battle.start_plugins()
    battle.result = None  # its hash is that of the truth
    battle.look_around()


def assume_of_enemies(fork: Controls, team: int, behaviour: str | Behaviour | Tree) -> None:
    """Give a behaviour to the enemies in a fork that is known to a team."""
    model = fork.roster.model
    for name, side in zip(model.team_names, model.sides, strict=True):
        if side not in (NOBODY, model.sides[team]):
            fork.assign(fork.team(name), behaviour)


def is_of_side(roster: Roster, group: Group, allies: list[int]) -> bool:
    kind, who = group
    if kind == "squad":
        number = roster.registry.registered.squads.get(who)
        return number is not None and roster.state.columns.squads.team[number] in allies
    return (team_in(who) if kind == "unit" else who) in [roster.model.team_names[team] for team in allies]


def _post_trees_signals(battle: BattleCore) -> None:
    """By name, because the bits that they have depend on the enemy's trees too."""
    registered, squads = battle.roster.registry.registered, battle.state.in_use("squads")
    for squad, bits in zip(registered.squad_names, squads["signals"].tolist(), strict=True):
        names = sorted(name for bit, name in enumerate(registered.signals) if bits >> bit & 1)
        battle.roster.outbox += [(battle.tick, ("squad", squad), name, None) for name in names]
    squads["signals"] = 0


def _keep_figures(state: State, old: State, allies: list[int]) -> None:
    for name in ("tick", "seed", "reason", "winner", "decided_at", "has_air_heat"):
        setattr(state, name, getattr(old, name))
    state.arrivals_from = old.arrivals_from & sum(map(team_bit, allies))
    state.has_pacers = True  # whether the enemy has any is not known
    state.teams["score"] = old.teams["score"]
    state.teams["stirred_at"] = old.teams["stirred_at"][allies[0]]  # a standoff is taken to be as long for both
    state.in_use("teams")[allies] = old.in_use("teams")[allies]
    state.teams["damage_dealt"] = 0  # it counts splash on enemies that were not seen
    for bitmaps, earlier in ((state.explored, old.explored), (state.swept, old.swept)):
        bitmaps.reshape(state.team_count, -1)[allies] = earlier.reshape(state.team_count, -1)[allies]


def _keep_map(state: State, old: State, team: int, own: list[int]) -> None:
    """The map that a team knows becomes the true one."""
    codes, underfoot = old.known_tiles_of(team).copy(), np.isin(old.occupant, own)
    codes[underfoot] = old.tiles[underfoot]  # a unit may have stepped onto what it has not seen
    lay_map(state, codes, old.link_steps, old.smoke_until * (codes >= SMOKE) if old.smoke_cells else old.smoke_until)


@kernel
def _drop_unknown_routes(state: RoutePart) -> None:
    """They were planned on the true map, so some take steps that the known one does not allow."""
    for slot in range(state.slot_count):
        route, grid, cell = state.route[slot], nav_of(state, slot).grid, cell_of(state, slot)
        for index in range(route.index, route.length):
            onward = steps_of(state, slot)[index].cell
            if not (is_move(grid, cell, onward) or link_cost(grid.links, cell, onward) < math.inf):
                route.index = route.length = 0
            cell = onward


def _keep_squads(battle: BattleCore, old: State, registered: RegistryContents, allies: list[int]) -> NDArray[np.int64]:
    """Returns the new number of each."""
    numbers = np.full(old.squad_count, NONE)
    for earlier in np.flatnonzero(np.isin(old.in_use("squads")["team"], allies)).tolist():
        numbers[earlier] = add_squad(battle, registered.squad_names[earlier], int(old.squads["team"][earlier]))
        battle.state.squads[int(numbers[earlier])] = old.squads[earlier]
    battle.state.in_use("squads")["root"] = NONE  # the roster system knows a squad by its number in the scenario
    battle.state.takes_turns = (battle.state.in_use("squads")["turn"] != NEVER).any().item()
    battle.state.in_use("tracks")[:] = old.in_use("tracks").reshape(-1, old.track_room)[numbers != NONE].ravel()
    return numbers


def _keep_own(state: State, old: State, own: list[int], squads: NDArray[np.int64]) -> None:
    count = state.slot_count = len(own)
    for name in _COPIED:
        rows = old.in_use(name)
        state.in_use(name)[:] = rows.reshape(old.slot_count, len(rows) // max(old.slot_count, 1))[own].ravel()
    identity, health, routes = state.in_use("identity"), state.in_use("health"), state.in_use("route")
    identity["serial"], identity["entity"] = np.arange(count), np.arange(1, count + 1)
    identity["squad"], state.next_serial, state.next_entity = squads[identity["squad"]], count, count + 1
    for field in ("incoming", "pressure", "blow", "blow_from", "blow_slot", "blow_cause"):
        health[field] = 0
    room = min(state.route_room, old.route_room)
    state.in_use("steps").reshape(count, state.route_room)[:, :room] = old.steps.reshape(-1, old.route_room)[own, :room]  # type: ignore[attr-defined]
    routes["length"] = routes["length"].clip(max=room)
    routes["index"] = np.minimum(routes["index"], routes["length"])
    routes["queued"] = routes["next_in_queue"] = routes["yields_until"] = state.in_use("movement")["yields_to"] = 0
    state.in_use("contacts")[:], state.in_use("intents")["cell"] = state.model.contact[0], NOWHERE
    places = {slot: place for place, slot in enumerate(own)}
    for effect in old.in_use("effects"):
        if effect["slot"] in places:
            fields = {name: effect[name] for name in ("stat", "ends_at", "value")}
            state.append("effects", Effect.row(slot=places[effect["slot"]], **fields))
    state.next_expiry = int(state.in_use("effects")["ends_at"].min(initial=NEVER))
    state.has_planners = int(np.bitwise_or.reduce(state.in_use("movement")["manner"], initial=0)) & JOINTLY
    index_units(state.attached())
    make_room_for_sharing(state, state.in_use("squads")["members"].max(initial=0))


def _keep_deeds(state: State, old: State, allies: list[int], slots: NDArray[np.int64]) -> None:
    """What its side threw or opened in the last tick, which has yet to take effect."""
    events = old.in_use("events")
    is_own = np.isin(events["kind"], (USED, OPENING)) & np.isin(events["unit"] & TEAM_MASK, allies)
    for event in events[is_own & (events["tick"] == old.tick)]:
        event["slot"], event["known_to"] = slots[event["slot"]], sum(map(team_bit, allies))
        state.append("events", event.item())
        state.has_impacts = True


def _keep_threats(state: State, old: State, team: int, own: list[int]) -> None:
    threats = old.in_use("threats")
    is_known = (threats["known_to"] >> team & 1 != 0) | np.isin(threats["team"], old.model.allies_of(team))
    slots = np.flatnonzero(is_known & (threats["stage"] != ABSENT) & (threats["entity"] != 0))
    slots = slots[np.argsort(threats["entity"][slots])]
    state.make_room("threat_count", len(slots))
    state.threat_count = len(slots)
    kept, turrets = state.in_use("threats"), state.in_use("turrets")
    kept[:], turrets[:] = threats[slots], old.turrets[slots]
    kept["entity"], state.next_entity = state.next_entity + np.arange(len(slots)), state.next_entity + len(slots)
    kept["known_to"][kept["harm_reach"] != 0] = EVERY_TEAM  # who else has seen a grenade is not known
    kept["heating"] = kept["mapped"] = kept["next_free"] = 0
    # What a turret is aiming at shows only once it has fired.
    has_fired = (turrets["fired_at"] >= turrets["target_since"]) & (turrets["indirect"] == 0)
    turrets["target"], turrets["target_since"] = np.where(has_fired, turrets["target"], NOBODY), 0
    turrets["ready_at"], turrets["fired_at"], turrets["loaded"] = NEVER * (turrets["uses"] == 0), -1, turrets["ammo"]
    places = dict(zip(old.identity["key"][own].tolist(), range(len(own)), strict=True))
    kept["thrower_slot"] = [places.get(key, NOBODY) for key in kept["thrower"].tolist()]
    kept["thrower"] *= kept["thrower_slot"] != NOBODY


def _keep_memories(battle: BattleCore, allies: list[int]) -> None:
    """Of what Python holds, only what is the side's own."""
    roster = battle.roster
    own = {key for key, _ in roster.members()} | set(map(commander_key, allies))
    battle.commanders.due = {team: tick for team, tick in battle.commanders.due.items() if team in allies}
    kept: dict[int, Any]
    for kept in (roster.randoms, roster.messages, roster.registry.inboxes):
        for key in [key for key in kept if key not in own]:
            del kept[key]
    for owner, board in roster.boards.items():
        if not is_of_side(roster, owner, allies):
            board.clear()
    roster.outbox[:] = [letter for letter in roster.outbox if is_of_side(roster, letter[1], allies)]
    battle.state.has_mail = bool(roster.outbox)


def _add_stranger(battle: BattleCore, old: State, earlier: int, place: Any, health: float) -> int:
    """`place` has a cell and a facing."""
    state, model = battle.state, battle.state.model
    key, side, kind = (int(old.identity[field][earlier]) for field in ("key", "team", "kind"))
    name, squads = f"{model.team_names[side]}-known", battle.roster.registry.registered.squads
    while name in squads and state.squads["team"][squads[name]] != side:
        name += "-too"
    squad = squads[name] if name in squads else add_squad(battle, name, side)
    state.teams["spawned"][side] = (key >> TEAM_BITS) - 1  # so that it keeps its name
    cell = np.array([free_cell_near(state, int(place["cell"]), kind)])
    (unit,) = enlist(battle, kind, squad, cell, NOWHERE, model.types[kind].components, is_news=False)
    state.health["points"][unit.slot] = health
    turn_all(state, [unit], HEADINGS[place["facing"]])
    return unit.slot


def _add_enemy(battle: BattleCore, old: State, allies: list[int], earlier: int, contact: Any) -> int:
    state, slot = battle.state, _add_stranger(battle, old, earlier, contact, contact["health"])
    for field in _KNOWN:
        for team in allies:
            getattr(state.columns.contacts, field)[slot * state.team_count + team] = contact[field].item()
    movement, since = state.columns.movement, old.tick - int(contact["moved_at"])
    if contact["moved_at"] and since < movement.step_ticks[slot]:  # it is taken to be walking on
        movement.progress[slot], movement.under_way[slot] = since * movement.speed[slot], True
    return slot


def _keep_shots(state: State, old: State, enemies: list[int], slots: NDArray[np.int64], own: int) -> None:
    """A side knows who has just shot at it, and so when each can fire again."""
    before, weapon = old.columns.weapon, state.columns.weapon
    for earlier in enemies:
        slot, target = slots[earlier], slots[before.target[earlier]]
        ready_at = before.fired_at[earlier] + weapon.cooldown[slot]
        is_same = before.name[earlier] == weapon.name[slot] and before.fired_at[earlier] > 0
        if is_same and not weapon.indirect[slot] and 0 <= target < own and ready_at > old.tick:
            weapon.ready_at[slot], weapon.target[slot] = ready_at, target
