"""What a plugin's system sees of a battle."""

import random
from functools import cached_property
from typing import TypeVar

import esper

from defilade.battle.outcome import Result
from defilade.battle.terrain import BattleTerrain
from defilade.behaviours.roster import PLUGINS
from defilade.behaviours.views import Unit
from defilade.compiled import direct
from defilade.control.controls import Controls
from defilade.ecs.events import BattleEvent
from defilade.ecs.state import State
from defilade.ecs.world import World
from defilade.grid.checks import PointLike, as_cell, as_number
from defilade.grid.terrain import Terrain
from defilade.scenario.scenario import Scenario
from defilade.systems.roster import list_near

Component = TypeVar("Component")


class Battle(Controls):
    """What a plugin's system is given. It sees everything, and has the same ways to change it as a Simulation.

    `result` is None until it is decided. esper's own functions work on its entities too, and list them in order.
    """

    result: Result | None = None
    scenario: Scenario
    state: State
    world: World
    unread: tuple[int, int] | None = None  # the events that the running plugin has not seen
    _views: tuple[object, list[tuple[Unit, int]]] = None, []  # of the members that the roster last listed

    def __dir__(self) -> list[str]:
        return [*(name for name in dir(Battle) if name != "unread"), "scenario"]

    @property
    def tick(self) -> int:
        """The tick that is running, or else the last one run."""
        return self.state.tick

    @cached_property
    def terrain(self) -> Terrain:
        """The map. A change made with its `set` holds at once; `set_tile` waits for the next tick."""
        return BattleTerrain(self.roster)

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
        count = direct(list_near)(self.state, centre, as_number(radius, "radius"))
        if not count:
            return []
        identity = self.state.columns.identity
        slots = sorted(self.state.columns.nearby[:count], key=identity.entity.__getitem__)
        return [Unit(roster, identity.key[slot]) for slot in slots]
