"""The owner of all that is in a battle. The files beside this one work on it, and `runtime.py` joins them."""

import numbers
import weakref
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import esper

from defilade.battle.battle import Battle
from defilade.battle.commanders import Commanders
from defilade.battle.entities import BUILT_IN, Hazard, fill_world
from defilade.battle.preloading import link_model, load_for_scripts
from defilade.battle.processors import ENGINE_SYSTEMS, OwnSystem, PluginSystem, RunsPhases, is_added, make_plugins
from defilade.battle.scheduler import ScriptScheduler
from defilade.battle.terrain import BattleTerrain, KnownTerrain
from defilade.behaviours.plugins import make_layer
from defilade.behaviours.registry import Registry, RegistryContents
from defilade.behaviours.roster import Group, Roster
from defilade.behaviours.views import Team, Unit
from defilade.compiled import direct
from defilade.control import commands
from defilade.control.commands import History, TakeOver
from defilade.control.controls import Controls
from defilade.control.parts import Parts
from defilade.ecs.frozen import Frozen
from defilade.ecs.plain import pack_components
from defilade.ecs.state import State
from defilade.ecs.world import Components, World
from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.scenario.scenario import Scenario
from defilade.systems.loop import advance, look_around
from defilade.systems.noticing import on_known_map

CHECK_COMPONENTS_EVERY = 16  # ticks


def as_seed(seed: object) -> int:
    if not isinstance(seed, numbers.Integral) or not -(2**63) <= int(seed) < 2**64:
        raise DefiladeError(f"seed must be a whole number of at most 64 bits, not {seed!r}")
    return int(seed)


class BattleCore(Battle):
    history = History()
    reason = ""  # that `end` was given
    first_seed = seed = 0
    has_world = False
    runner: RunsPhases | None = None  # while it runs processors
    record_tick: "weakref.WeakMethod[Callable[[], None]] | None" = None  # its Recorder's `step`
    epoch = 0  # how often the state has been replaced
    owner: "weakref.ref[Controls] | None" = None  # its Simulation

    def __init__(self, scenario: Scenario, state: State | None = None) -> None:
        """With no `state` it is blank, and needs `start` or a snapshot."""
        if state is None:
            scenario.follow_edits()
        self.scenario, self.blueprint = scenario, scenario.blueprint
        self._systems = list(dict.fromkeys(scenario.library.systems.values()))
        self.state = State(self.blueprint.model) if state is None else state
        self.globals = scenario.library.globals_for_battle()
        self.roster = Roster(self.state, Registry(self.state, _NOTHING_REGISTERED), self, on_known_map, self.globals)
        self.scheduler, self.commanders = ScriptScheduler(self.roster), Commanders(self.roster, scenario)
        link_model(self.state, scenario)
        self.advance = direct(advance)
        self.plugins: list[PluginSystem] = make_plugins(self._systems) if self._systems else []
        self.known_terrains: dict[int, KnownTerrain] = {}  # by side, of those that were asked for
        self.watched: dict[Group, Frozen] = {}  # boards that were handed out between ticks, as they last were

    @abstractmethod
    def start(self, seed: int, agents: TakeOver | None = None, looks: bool = True) -> None: ...
    @abstractmethod
    def catch_up(self) -> None: ...
    @abstractmethod
    def note_result(self) -> None: ...
    @abstractmethod
    def watch_board(self, owner: Group) -> None: ...
    @abstractmethod
    def check_assignment(self, command: commands.Assign, has_goal: bool) -> None: ...

    def has_behaviour(self, name: str, function: object) -> bool:
        """Whether the scenario knows a function by this name."""
        return self.scenario.library.behaviours.get(name) is function

    def shared_parts(self) -> dict[Any, object]:
        """What users' objects may refer to, by the names that `Parts` stores. A side's terrain goes by its number."""
        named = {"battle": self, "roster": self.roster, "terrain": vars(self).get("terrain")}
        parts: dict[Any, object] = {**named, "simulation": self.owner and self.owner(), **self.known_terrains}
        return {name: part for name, part in parts.items() if part is not None}

    def terrain_known_to(self, team: int) -> Terrain:
        """A live view of the map as the side of the team numbered `team` knows it."""
        side = self.state.model.side_numbers[team]
        if side not in self.known_terrains:
            self.known_terrains[side] = KnownTerrain(self.roster, side)
        return self.known_terrains[side]

    def forget_scripts(self) -> None:
        """Drop its result, and all that scripts hold."""
        self.scheduler.scripts.clear()
        self.result, self.reason = None, ""
        self.roster.forget_memories()
        self.globals.replace(None)

    def clear_state(self, units: int) -> None:
        """Become an empty battle at tick 0, with room for so many `units`. What scripts hold stays."""
        self.state.start(units, len(self._systems))
        self.roster.registry.adopt(RegistryContents())
        self.state_was_replaced()
        if self.has_world:
            self.world.empty()

    def make_components(self, tables: dict[str, dict[str, Any]]) -> list[Any]:
        """New components from `tables` of fields, by class name."""
        return self.globals.call(self.scenario.library.make_components, tables)

    def start_plugins(self) -> None:
        """Start each plugin's system."""
        for plugin in self.plugins:
            plugin.start(self)

    def set_seed(self, seed: int) -> None:
        """Draw random numbers from `seed` from now on."""
        self.seed = as_seed(seed)
        self.state.seed = (self.seed + 2**63) % 2**64 - 2**63

    def state_was_replaced(self) -> None:
        """Drop what was cached from the old state."""
        self.epoch += 1
        self.commanders.notes = []
        self.forget_views()

    def forget_views(self) -> None:
        """Drop what was cached of the units and the map. That is all that a battle with no world has to catch up."""
        self.state.unreported_from = 0
        self.roster.forget_slots()
        self._update_terrain_view()

    def _update_terrain_view(self) -> None:
        """If `terrain` has been asked for."""
        if isinstance(terrain := vars(self).get("terrain"), BattleTerrain):
            terrain.catch_up()

    def look_around(self) -> None:
        """Bring sight, heat and danger up to date, so that teams know at once what they can see."""
        look_around(self.state.attached())

    def make_layer(self, team: int, name: str) -> object:
        """Call the plugin's layer `name` for the team numbered `team`."""
        function = self.scenario.library.layers[name]
        return self.globals.call(make_layer, function, Team(self.roster, self.state.model.team_names[team]))

    @cached_property
    def world(self) -> World:  # type: ignore[override]
        """The esper world, which is built when it is first needed."""
        load_for_scripts()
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
        """Whether a program has added processors through esper."""
        return len(self.world.processors) > len(ENGINE_SYSTEMS) + len(self.plugins)

    @property
    def needs_world(self) -> bool:
        """Whether all of the next tick must run with this battle as esper's current world."""
        return bool(self.plugins or self.world.doomed) or self.has_added_processors

    def added_processors(self) -> list[esper.Processor]:
        """The processors that a program has added through esper."""
        return [each for each in self.world.processors if is_added(each)]

    def set_added_processors(self, added: list[esper.Processor]) -> None:
        """Replace the processors that a program has added by `added`."""
        self.world.set_processors([*self.systems.values(), *added])

    def owner_of(self, entity: int) -> str:
        """What to call `entity` in an error."""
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

    def simulation(self) -> Controls:
        """The Simulation that holds it."""
        sim = None if self.owner is None else self.owner()
        if sim is None:
            raise DefiladeError("this battle's Simulation is gone; keep a reference to it")
        return sim

    @property
    def parts(self) -> Parts:
        """What copies users' objects for this battle."""
        return Parts(self.roster)


_NOTHING_REGISTERED = RegistryContents()  # a blank battle's; being shared, it is copied before anything is added
_NOTHING_REGISTERED.is_shared = True
