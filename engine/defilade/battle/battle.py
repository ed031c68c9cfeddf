"""The whole truth of a battle, and the owner of all that is in it. Systems receive it; scripts do not."""

import numbers
import random
import threading
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import esper
import numpy as np

from defilade.battle import commands
from defilade.battle.boards import note_board_changes, watch_boards
from defilade.battle.changes import carry_out, heal
from defilade.battle.commands import Command, History, TakeOver, held_in
from defilade.battle.controls import Controls
from defilade.battle.digest import state_hash
from defilade.battle.entities import BUILT_IN, Hazard, add_threat_entity, fill_world
from defilade.battle.minds import Minds
from defilade.battle.outcome import Result, figures_of
from defilade.battle.parts import Parts
from defilade.battle.processors import ENGINE_SYSTEMS, OwnSystem, PluginSystem, is_added, make_plugins
from defilade.battle.runner import CHECK_COMPONENTS_EVERY, Runner, require_between_ticks
from defilade.battle.setup import populate
from defilade.battle.staff import Staff
from defilade.battle.terrain import BattleTerrain, KnownTerrain
from defilade.battle.units import meet_units
from defilade.behaviours.catalogue import Catalogue, Librarian
from defilade.behaviours.plugins import make_layer
from defilade.behaviours.roster import PLUGINS, Group, Roster
from defilade.behaviours.views import Team, Unit
from defilade.compiled import entry
from defilade.ecs.components import NOBODY, PRESENT
from defilade.ecs.events import BattleEvent
from defilade.ecs.frozen import Frozen
from defilade.ecs.plain import pack_components
from defilade.ecs.state import State
from defilade.ecs.world import Components, World
from defilade.errors import DefiladeError
from defilade.grid.checks import PointLike, as_cell, as_number
from defilade.grid.terrain import Terrain
from defilade.scenario.scenario import Scenario
from defilade.systems.loop import entry_to, look_around
from defilade.systems.noticing import on_known_map
from defilade.systems.outcome import DECLARED, REASONS
from defilade.systems.roster import list_near

if TYPE_CHECKING:
    from defilade.simulation import Simulation

Component = TypeVar("Component")


def as_seed(seed: object) -> int:
    if not isinstance(seed, numbers.Integral) or not -(2**63) <= int(seed) < 2**64:
        raise DefiladeError(f"seed must be a whole number of at most 64 bits, not {seed!r}")
    return int(seed)


class Battle(Controls):
    """What a plugin's system is given. It sees everything, and has the same ways to change it as a Simulation.

    esper's own functions work on its entities too, and list them in order.
    """

    result: Result | None = None
    history = History()
    reason = ""  # that `end` was given
    first_seed = seed = 0
    has_world = _is_commanding = False
    runner: Runner | None = None  # while it runs processors
    record_tick: "weakref.WeakMethod[Callable[[], None]] | None" = None  # its Recorder's `step`
    _views: tuple[object, list[tuple[Unit, int]]] = None, []  # of the members that the roster last listed
    epoch = 0  # how often the state has been replaced
    unread: tuple[int, int] | None = None  # the events that the running plugin has not seen
    owner: "weakref.ref[Simulation] | None" = None

    def __init__(self, scenario: Scenario, state: State | None = None) -> None:
        """With no `state` it is blank, and needs `start` or a snapshot."""
        if state is None:
            scenario.follow_edits()
        self.scenario, self.blueprint = scenario, scenario.blueprint
        self._systems = list(dict.fromkeys(scenario.library.systems.values()))
        self.state = State(self.blueprint.model) if state is None else state
        self.globals = scenario.library.globals_for_battle()
        self.roster = Roster(self.state, Librarian(self.state, _EMPTY_CATALOGUE), self, on_known_map, self.globals)
        self.minds, self.staff, self.advance = Minds(self.roster), Staff(self.roster), entry_to(self.state)
        self.plugins: list[PluginSystem] = make_plugins(self._systems) if self._systems else []
        self.known_terrains: dict[int, KnownTerrain] = {}  # by side, of those that were asked for
        self.watched: dict[Group, Frozen] = {}  # boards that were handed out between ticks, as they last were

    # What a plugin reads

    @property
    def tick(self) -> int:
        """The tick that is running, or else the last one run."""
        return self.state.tick

    @cached_property
    def terrain(self) -> Terrain:
        """The map. A change made with its `set` holds at once; `set_tile` waits for the next tick."""
        return BattleTerrain(self.roster)

    def terrain_known_to(self, team: int) -> Terrain:
        """Internal: a live view of the map as the side of the team numbered `team` knows it."""
        side = self.state.model.side_numbers[team]
        if side not in self.known_terrains:
            self.known_terrains[side] = KnownTerrain(self.roster, side)
        return self.known_terrains[side]

    @property
    def random(self) -> random.Random:
        """A generator for plugins, seeded from the battle's seed."""
        return self.roster.random_for(PLUGINS)

    @property
    def units(self) -> list[Unit]:
        """The living, of every team, in order of entity."""
        members, alive = self.roster.members(), self.state.columns.health.alive
        if members is not self._views[0]:
            self._views = members, [(Unit(self.roster, key), slot) for key, slot in members]
        return [unit for unit, slot in self._views[1] if alive[slot]]

    @property
    def bodies(self) -> list[Unit]:
        """The dead that are still there to be revived, in order of entity."""
        roster, alive = self.roster, self.state.columns.health.alive
        return [Unit(roster, key) for key, slot in roster.members() if not alive[slot]]

    @property
    def events(self) -> list[BattleEvent]:
        """In a system, all that has happened since it last ran, so that it reads each once. Else the last tick's."""
        if self.unread is None:
            return self.roster.events()
        first, end = (max(count - self.state.events_dropped, 0) for count in self.unread)
        return self.roster.events(first, end) if first < end else []

    def each(self, kind: type[Component]) -> list[tuple[Unit, Component]]:
        """Each living unit that has a component of the class `kind`, with the component, in order of entity."""
        entities = self.world.entities
        pairs = [(entities[entity].get(Unit), component) for entity, component in self.entities(kind)]
        return [(unit, component) for unit, component in pairs if unit is not None and unit.alive]

    def entities(self, kind: type[Component]) -> list[tuple[int, Component]]:
        """Each entity that has a component of the class `kind`, with the component, in order."""
        if self.unread is not None and self.world.is_current:
            return list(esper.get_component(kind))
        return self.world.call(lambda: list(esper.get_component(kind)))

    def near(self, point: PointLike, radius: float = 0) -> list[Unit]:
        """The living units within `radius` of `point`, through walls, in order of entity."""
        roster, terrain = self.roster, self.roster.model.terrain
        centre = as_cell(point, terrain.width, terrain.height, "point")
        count = entry(list_near, self.state, 0, 0.0)(self.state, centre, as_number(radius, "radius"))
        if not count:
            return []
        identity = self.state.columns.identity
        slots = sorted(self.state.columns.nearby[:count], key=identity.entity.__getitem__)
        return [Unit(roster, identity.key[slot]) for slot in slots]

    # Starting and changing

    def heal(self, unit: Unit | str, health: float) -> None:
        """Give a living `unit` so many points of `health`, up to its type's. For the dead there is `revive`."""
        # Systems heal many units every tick, and what a system does need not be made into a command.
        if self.unread is not None and type(unit) is Unit and self.state.runner == threading.get_ident():
            heal(self, self.roster.slots[unit.key], as_number(health, "health"))
        else:
            super().heal(unit, health)

    def start(self, seed: int, agents: TakeOver | None = None, looks: bool = True) -> None:
        """Internal: become the scenario at tick 0, from `seed`. Processors and handlers that a program added stay.

        `agents` is then its first command. If not `looks`, sight is not worked out before the first tick.
        """
        roster, seed = self.roster, as_seed(seed)
        steered = [] if agents is None else [roster.team_number(name) for name in agents.teams]
        self.clear(sum(plan.size for plan in self.blueprint.squads if not plan.spec.arrives))
        self.set_seed(seed)
        self.first_seed, self.history = self.seed, History()
        if agents is not None:
            self.history = self.history.add(agents)
            self.state.ignores_heat[steered] = not (agents.needs_heat or self.plugins)
        populate(self, steered, looks)
        self.staff.due = {team: 1 for team in self.scenario.commanders if team not in steered}
        self.start_plugins()
        self.check_components()
        watch_boards(self)

    def clear(self, units: int) -> None:
        """Internal: become an empty battle at tick 0, with room for so many `units`. Its history stays."""
        self.minds.scripts.clear()
        self.result, self.reason = None, ""
        self.roster.forget_memories()
        self.globals.replace(None)
        self.clear_state(units)

    def clear_state(self, units: int) -> None:
        """Internal: as `clear`, with room for so many `units`, but keep what scripts hold."""
        self.state.start(units, len(self._systems))
        self.roster.librarian.adopt(Catalogue())
        self.state_was_replaced()
        if self.has_world:
            self.world.empty()

    def make_components(self, tables: dict[str, dict[str, Any]]) -> list[Any]:
        """Internal: new components from `tables` of fields, by class name."""
        return self.globals.call(self.scenario.library.make_components, tables)

    def start_plugins(self) -> None:
        """Internal: start each plugin's system."""
        for plugin in self.plugins:
            plugin.start(self)

    def set_seed(self, seed: int) -> None:
        """Internal: draw random numbers from `seed` from now on."""
        self.seed = as_seed(seed)
        self.state.seed = (self.seed + 2**63) % 2**64 - 2**63

    def state_was_replaced(self) -> None:
        """Internal: drop what was cached from the old state."""
        self.epoch += 1
        self.staff.notes = []
        self.roster.forget_slots()
        if isinstance(terrain := vars(self).get("terrain"), BattleTerrain):
            terrain.catch_up()

    def look_around(self) -> None:
        """Bring sight, heat and danger up to date, so that teams know at once what they can see."""
        look_around(self.state.attached())

    def command(self, command: Command) -> Any:
        """Carry out `command`, and between ticks record it."""
        state = self.state
        if state.runner == threading.get_ident() or self._is_commanding:
            return carry_out(command, self)
        require_between_ticks(self)
        if self.watched:
            note_board_changes(self)
        held = held_in(command)
        for each in held:
            each.seal(self.parts)
        self._is_commanding = True  # what a script's `finally` block then does is part of this command
        try:
            answer = carry_out(command, self)
        finally:
            self._is_commanding = False
        for each in held:
            each.release()
        self.keep(command)
        if self.watched:
            watch_boards(self)
        if self.result is None and state.reason:
            self.note_result()
        return answer

    def keep(self, command: Command) -> None:
        """Internal: record `command`, which has been carried out between ticks."""
        self.history = self.history.add(command)
        self.roster.forget_layers()

    def catch_up(self) -> None:
        """Internal: show `terrain`, the roster and the world what kernels have changed and added."""
        state = self.state
        first, state.unreported_from = state.unreported_from, 0
        if isinstance(terrain := vars(self).get("terrain"), BattleTerrain):
            terrain.catch_up()
        if 0 < first < state.next_entity:
            units, threats = state.in_use("identity"), state.in_use("threats")["entity"]
            slots = np.flatnonzero((units["entity"] >= first) & (units["status"] == PRESENT))
            meet_units(self, slots[units["entity"][slots].argsort()].tolist(), {})
            for slot in np.flatnonzero(threats >= first).tolist() if self.has_world else ():
                add_threat_entity(self.world, self.roster, slot, int(threats[slot]))

    def note_result(self) -> None:
        """Internal: make `result` from the state of a battle that has just been decided."""
        state = self.state
        winner = None if state.winner == NOBODY else state.model.team_names[state.winner]
        reason = self.reason if state.reason == DECLARED else REASONS[state.reason]
        winners = (
            ()
            if winner is None
            else tuple(state.model.team_names[team] for team in state.model.allies_of(state.winner))
        )
        self.result = Result(winner, reason, state.decided_at, state_hash(self), figures_of(state), winners)

    def make_layer(self, team: int, name: str) -> object:
        """Internal: call the plugin's layer `name` for the team numbered `team`."""
        function = self.scenario.library.layers[name]
        return self.globals.call(make_layer, function, Team(self.roster, self.state.model.team_names[team]))

    # The esper world, which is built when someone first needs it

    @cached_property
    def world(self) -> World:
        """Internal: the esper world, which is built when it is first needed."""
        battle = weakref.proxy(self)
        world = World(
            self.state, self.globals, lambda *args: battle._on_delete(*args), lambda entity: battle._on_doom(entity)
        )
        fill_world(world, self.roster)
        world.set_processors(self.systems.values())
        self.has_world = True
        return world

    @property
    def systems(self) -> dict[str, OwnSystem]:
        """By name, in the order that they run."""
        return {each.name: each for each in sorted((*ENGINE_SYSTEMS, *self.plugins), key=lambda each: each.phase)}

    @property
    def has_added_processors(self) -> bool:
        """Internal: whether a program has added processors through esper."""
        return len(self.world.processors) > len(ENGINE_SYSTEMS) + len(self.plugins)

    @property
    def needs_world(self) -> bool:
        """Whether all of the next tick must run with this battle as esper's current world."""
        return bool(self.plugins or self.world.doomed) or self.has_added_processors

    def added_processors(self) -> list[esper.Processor]:
        """Internal: the processors that a program has added through esper."""
        return [each for each in self.world.processors if is_added(each)]

    def set_added_processors(self, added: list[esper.Processor]) -> None:
        """Internal: replace the processors that a program has added by `added`."""
        self.world.set_processors([*self.systems.values(), *added])

    def owner_of(self, entity: int) -> str:
        """Internal: what to call `entity` in an error."""
        unit = self.world.entities[entity].get(Unit)
        return f"entity {entity}" if unit is None else str(unit.name)

    def check_components(self) -> None:
        """Refuse a component that is not data, before a hash or a replay meets it. A call checks one of each class."""
        for kind, owners in self.world.owners.items() if self.has_world else ():
            if kind not in BUILT_IN and owners:
                entity = list(owners)[self.tick // CHECK_COMPONENTS_EVERY % len(owners)]
                pack_components({"": [(entity, self.world.entities[entity][kind])]}, self.owner_of)

    def _on_delete(self, entity: int, components: Components) -> None:
        if Unit in components:
            self.remove(components[Unit])
        elif Hazard in components:
            self.command(commands.RemoveThreat(self.tick, entity, with_entity=True))

    def _on_doom(self, entity: int) -> None:
        """Between ticks, a unit or a threat goes at once, so that its going is a command."""
        if self.state.runner is None and not BUILT_IN.isdisjoint(self.world.entities.get(entity, ())):
            self.world.doomed.discard(entity)
            esper.delete_entity(entity, immediate=True)

    # Users' objects

    def simulation(self) -> "Simulation":
        """Internal: the Simulation that holds it."""
        sim = None if self.owner is None else self.owner()
        if sim is None:
            raise DefiladeError("this battle's Simulation is gone; keep a reference to it")
        return sim

    @property
    def parts(self) -> Parts:
        """Internal: what copies users' objects for this battle."""
        return Parts(self)

    def watch_board(self, owner: Group) -> None:
        """Internal: the blackboard of `owner` is being handed out between ticks. Writes to it become commands."""
        if owner not in self.watched and not self._is_commanding:
            watch_boards(self, [owner])


_EMPTY_CATALOGUE = Catalogue()  # a blank battle's; being shared, it is copied before anything is added
_EMPTY_CATALOGUE.is_shared = True
