"""The whole truth of a battle, and the ways to change it. Systems receive it; scripts do not."""

import random
from collections.abc import Iterable
from typing import Any, TypeVar

import esper
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from defilade.behaviours.roster import Roster
from defilade.behaviours.script import Running
from defilade.behaviours.views import Team, Unit, living
from defilade.compiled import Table
from defilade.ecs.columns import NOBODY, Objective
from defilade.ecs.schedule import PHASES
from defilade.ecs.specs import Threat
from defilade.errors import DefiladeError
from defilade.grid.checks import PointLike, as_area, as_cell, as_number
from defilade.grid.terrain import Terrain, Tile
from defilade.systems.combat import CombatSystem
from defilade.systems.decisions import DecisionSystem
from defilade.systems.influence import InfluenceSystem
from defilade.systems.movement import MovementSystem
from defilade.systems.navigation import NavigationSystem
from defilade.systems.outcome import OutcomeSystem
from defilade.systems.perception import PerceptionSystem
from defilade.systems.terrain import TerrainSystem
from defilade.systems.threats import EVERY_TEAM, ThreatSystem, team_bit

Component = TypeVar("Component")


class Battle:
    def __init__(
        self,
        roster: Roster,
        scripts: list[Running],
        objectives: Table[Objective],
        max_ticks: int,
        score_to_win: int,
        plugins: Iterable[Any],
    ) -> None:
        self.roster = roster
        state = self.state = roster.state
        self.ground = TerrainSystem(state)
        self.threats = ThreatSystem(state)
        self.influence = InfluenceSystem(state, roster.planner)
        self.decisions = DecisionSystem(roster, scripts)
        self.navigation = NavigationSystem(state)
        self.outcome = OutcomeSystem(state, objectives, max_ticks, score_to_win)
        own = (
            self.ground, self.threats, PerceptionSystem(state), self.influence, self.decisions, self.navigation,
            MovementSystem(state), CombatSystem(state), self.outcome,
        )  # fmt: skip
        self.systems: dict[str, esper.Processor] = {}  # by name, in the order that they run
        for phase, system in zip(PHASES, own, strict=True):
            self.systems[phase] = system
            for marked in plugins:
                if marked.defilade_system == phase:
                    self.systems[f"{phase}/{marked.__name__}"] = marked.defilade_processor(marked)

    @property
    def tick(self) -> int:
        return self.state.tick

    @property
    def terrain(self) -> Terrain:
        return self.state.terrain

    @property
    def random(self) -> random.Random:
        """A generator for plugins, seeded from the battle's seed."""
        return self.roster.random_for("plugins")

    @property
    def units(self) -> list[Unit]:
        """The living, of every team."""
        return living(self.roster, range(len(self.state.units)))

    def team(self, name: str) -> Team:
        return Team(self.roster, self.roster.team_number(name))

    def each(self, kind: type[Component]) -> list[tuple[Unit, Component]]:
        """Each living unit that has a component of this class, with the component, in order of entity."""
        alive = self.state.column.alive
        return [
            (Unit(self.roster, entity - 1), component)
            for entity, component in self.entities(kind)
            if entity <= len(alive) and alive[entity - 1]
        ]

    def entities(self, kind: type[Component]) -> list[tuple[int, Component]]:
        """`esper.get_component`, in order of entity: esper's own order differs between a battle and its fork."""
        with self.roster.living_world():
            return sorted(esper.get_component(kind), key=lambda pair: pair[0])

    def near(self, point: PointLike, radius: float = 0) -> list[Unit]:
        """The living units within `radius` of `point`, through walls, in order of entity."""
        x, y = self.roster.point_at(self._cell(point))
        reach = int(min(as_number(radius, "radius"), 2**15))
        square = self.state.occupant[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        units = (Unit(self.roster, row) for row in np.sort(square[square != NOBODY]).tolist())
        return [unit for unit in units if unit.distance_to((x, y)) <= radius]

    def hurt(self, unit: Unit, damage: float) -> None:
        """Damage lands with the tick's shots, at the start of the outcome phase."""
        self.state.column.incoming[unit.row] += as_number(damage, "damage")

    def heal(self, unit: Unit, health: float) -> None:
        if unit.alive:
            self.state.column.health[unit.row] = min(unit.health + as_number(health, "health"), unit.type.health)

    def set_tile(self, area: ArrayLike, tile: Tile | str) -> None:
        """Change an (x, y) or an (x, y, width, height) at the start of the next tick."""
        self.ground.schedule(0, as_area(area, self.terrain.width, self.terrain.height, "area"), Tile.named(tile))

    def add_threat(self, at: PointLike, *, known_to: str | None = None, **fields: Any) -> int:
        """Add a threat from the next tick, and return its entity.

        `fields` are those of a scenario's threat, with `starts` and `ends` counted from now. If it is `known_to`
        one team, only that team feels its heat.
        """
        threat = as_threat(self.roster.point_at(self._cell(at)), fields)
        threat.check(self.roster.team_names)
        spared = NOBODY if threat.team is None else self.roster.team_number(threat.team)
        teams = EVERY_TEAM if known_to is None else team_bit(self.roster.team_number(known_to))
        with self.roster.living_world():
            return self.threats.add(threat, self._cell(at), spared, teams, self.tick)

    def remove_threat(self, entity: int) -> None:
        with self.roster.living_world():
            self.threats.remove(entity)

    def _cell(self, point: PointLike) -> int:
        return as_cell(point, self.terrain.width, self.terrain.height, "point")


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"{value!r} is not a number")
    return value.item()


def as_plain(fields: dict[str, Any]) -> dict[str, Any]:
    """A copy with numpy's numbers as Python's."""
    return dict(msgspec.to_builtins(fields, enc_hook=_plain))


def as_threat(at: tuple[int, int], fields: dict[str, Any]) -> Threat:
    try:
        return msgspec.convert({**as_plain(fields), "at": at}, Threat)
    except (msgspec.ValidationError, TypeError) as error:
        raise DefiladeError(f"threat {fields}: {error}") from None
