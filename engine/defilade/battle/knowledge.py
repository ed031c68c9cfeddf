"""Rebuilding a battle from what one team knows, so that nothing else can show in it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from defilade.battle.entities import fill_world, own_components
from defilade.battle.units import add_squad, enlist, free_cell_near, schedule_arrivals
from defilade.behaviours.catalogue import Catalogue
from defilade.behaviours.views import Unit
from defilade.ecs.components import ABSENT, NEVER, NOBODY, NONE, TEAM_BITS, TEAM_MASK, team_bit
from defilade.ecs.state import State
from defilade.ecs.tables import Effect
from defilade.grid.moves import NOWHERE
from defilade.systems.shared_fields import CROWD, make_room_for_fields

if TYPE_CHECKING:
    from defilade.battle.battle import Battle

_COPIED = (
    "identity", "position", "health", "senses", "weapon", "movement", "stats", "order", "alerts", "brain", "script",
    "claim", "route",
)  # fmt: skip


def keep_known(battle: "Battle", team: int) -> None:
    """The team keeps its own units as they are. Known enemies stand where it believes them to be, as new ones would."""
    state, roster, librarian = battle.state, battle.roster, battle.roster.librarian
    # First, while their `finally` blocks still have their units and boards.
    for key in [key for key in battle.minds.scripts if key & TEAM_MASK != team]:
        battle.minds.dismiss(key)
    _post_trees_signals(battle)
    librarian.unname_signals(0)
    old, catalogue = state.copy(), librarian.catalogue
    own = [slot for _, slot in roster.members("team", team)]
    contacts = old.in_use("contacts")[team :: old.team_count]
    seen_dying = (contacts["seen_at"] == old.tick) & (old.in_use("health")["alive"] == 0)
    enemies = sorted(
        np.flatnonzero((contacts["known"] != 0) & ~seen_dying).tolist(), key=lambda slot: old.identity["key"][slot]
    )
    components = own_components(battle.world) if battle.has_world else {}

    _start_blank(state, old, team, len(own) + len(enemies))
    librarian.adopt(Catalogue())
    battle.state_was_replaced()
    if battle.has_world:
        battle.world.empty()
    squads = _keep_squads(battle, old, catalogue, team)
    _keep_own(state, old, own, squads)
    _keep_threats(state, old, team)
    _keep_memories(battle, team)
    if battle.has_world:
        fill_world(battle.world, roster)
        for slot, earlier in enumerate(own):
            if kept := components.get(int(old.identity["entity"][earlier])):
                battle.world.add(Unit(roster, int(state.identity["key"][slot])).entity, kept)
    slots = np.full(old.slot_count + 1, NOBODY)  # from old to new; the last stands for NOBODY
    slots[enemies] = [_add_enemy(battle, old, team, slot, contacts[slot]) for slot in enemies]
    for table, field in (("order", "quarry"), ("weapon", "target")):
        column = getattr(state, table)[field][: len(own)]
        column[:] = slots[column]
    librarian.rewrite_from(catalogue)
    schedule_arrivals(battle)
    battle.start_plugins()
    battle.result = None  # its hash is that of the truth
    battle.look_around()


def _post_trees_signals(battle: "Battle") -> None:
    """By name, because the bits that they have depend on the enemy's trees too."""
    catalogue, squads = battle.roster.librarian.catalogue, battle.state.in_use("squads")
    for squad, bits in zip(catalogue.squad_names, squads["signals"].tolist(), strict=True):
        names = sorted(name for bit, name in enumerate(catalogue.signals) if bits >> bit & 1)
        battle.roster.outbox += [(battle.tick, ("squad", squad), name, None) for name in names]
    squads["signals"] = 0


def _start_blank(state: State, old: State, team: int, units: int) -> None:
    state.start(units, old.reader_count)
    for name in ("tick", "seed", "map_key", "reason", "winner", "decided_at"):
        setattr(state, name, getattr(old, name))
    state.tiles[:], state.arrivals_from = old.tiles, old.arrivals_from & team_bit(team)
    state.cost.reshape(state.team_count, -1)[:] = state.attached().ground.ravel()
    state.teams["score"], state.teams[team] = old.teams["score"], old.teams[team]
    state.teams["damage_dealt"] = 0  # it counts splash on enemies that were not seen
    state.explored.reshape(state.team_count, -1)[team] = old.explored.reshape(state.team_count, -1)[team]


def _keep_squads(battle: "Battle", old: State, catalogue: Catalogue, team: int) -> NDArray[np.int64]:
    """Returns the new number of each."""
    numbers = np.full(old.squad_count, NONE)
    for earlier in np.flatnonzero(old.in_use("squads")["team"] == team).tolist():
        numbers[earlier] = add_squad(battle, catalogue.squad_names[earlier], team)
        battle.state.squads[int(numbers[earlier])] = old.squads[earlier]
    if (battle.state.in_use("squads")["members"] >= CROWD).any():
        make_room_for_fields(battle.state)
    return numbers


def _keep_own(state: State, old: State, own: list[int], squads: NDArray[np.int64]) -> None:
    count = state.slot_count = len(own)
    for name in _COPIED:
        state.in_use(name)[:] = getattr(old, name)[own]
    identity, health, routes = state.in_use("identity"), state.in_use("health"), state.in_use("route")
    identity["serial"], identity["entity"] = np.arange(count), np.arange(1, count + 1)
    identity["squad"], state.next_serial, state.next_entity = squads[identity["squad"]], count, count + 1
    for field in ("incoming", "pressure", "blow", "blow_from", "blow_slot", "blow_cause"):
        health[field] = 0
    room = min(state.route_room, old.route_room)
    state.in_use("steps").reshape(count, state.route_room)[:, :room] = old.steps.reshape(-1, old.route_room)[own, :room]  # type: ignore[attr-defined]
    routes["length"] = routes["length"].clip(max=room)
    routes["index"] = np.minimum(routes["index"], routes["length"])
    routes["queued"] = routes["next_in_queue"] = 0
    state.in_use("contacts")[:], state.in_use("intents")["cell"] = state.model.contact[0], NOWHERE
    places = {slot: place for place, slot in enumerate(own)}
    for effect in old.in_use("effects"):
        if effect["slot"] in places:
            fields = {name: effect[name] for name in ("stat", "ends_at", "value")}
            state.append("effects", Effect.row(slot=places[effect["slot"]], **fields))
    state.next_expiry = int(state.in_use("effects")["ends_at"].min(initial=NEVER))
    state.index_units()


def _keep_threats(state: State, old: State, team: int) -> None:
    threats = old.in_use("threats")
    is_known = (threats["known_to"] >> team & 1 != 0) | (threats["team"] == team)
    slots = np.flatnonzero(is_known & (threats["stage"] != ABSENT) & (threats["entity"] != 0))
    slots = slots[np.argsort(threats["entity"][slots])]
    state.make_room("threat_count", len(slots))
    state.threat_count = len(slots)
    kept, turrets = state.in_use("threats"), state.in_use("turrets")
    kept[:], turrets[:] = threats[slots], old.turrets[slots]
    kept["entity"], state.next_entity = state.next_entity + np.arange(len(slots)), state.next_entity + len(slots)
    kept["heating"] = kept["mapped"] = kept["next_free"] = turrets["ready_at"] = 0


def _keep_memories(battle: "Battle", team: int) -> None:
    """Of what Python holds, only what is the team's own."""
    roster = battle.roster
    own = {key for key, _ in roster.members()}
    name = roster.model.team_names[team]

    def is_own(group: tuple[str, str]) -> bool:
        kind, who = group
        return (
            who in roster.librarian.catalogue.squads
            if kind == "squad"
            else name == (who if kind == "team" else who.rpartition("-")[0])
        )

    kept: dict[int, Any]
    for kept in (roster.generators, roster.messages, roster.librarian.inboxes):
        for key in [key for key in kept if key not in own]:
            del kept[key]
    for owner, board in roster.boards.items():
        if not is_own(owner):
            board.clear()
    roster.outbox[:] = [letter for letter in roster.outbox if is_own(letter[1])]
    battle.state.has_mail = bool(roster.outbox)


def _add_enemy(battle: "Battle", old: State, team: int, earlier: int, contact: Any) -> int:
    state, model = battle.state, battle.state.model
    key, side, kind = (int(old.identity[field][earlier]) for field in ("key", "team", "kind"))
    name, squads = f"{model.team_names[side]}-known", battle.roster.librarian.catalogue.squads
    while name in squads and state.squads["team"][squads[name]] != side:
        name += "-too"
    squad = squads[name] if name in squads else add_squad(battle, name, side)
    state.teams["spawned"][side] = (key >> TEAM_BITS) - 1  # so that it keeps its name
    cell = np.array([free_cell_near(state, int(contact["cell"]))])
    (unit,) = enlist(battle, kind, squad, cell, NOWHERE, model.types[kind].components, is_news=False)
    slot, index = unit.slot, unit.slot * state.team_count + team
    state.health["points"][slot], state.position["facing"][slot] = contact["health"], contact["facing"]
    for field in ("known", "facing", "cell", "seen_at", "noticed_at", "health"):
        state.contacts[field][index] = contact[field]
    return slot
