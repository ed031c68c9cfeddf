"""What a script can see and touch: its unit, its squad, its team, and the enemies that the team knows of."""

import builtins
import math
import random
from typing import Any, NamedTuple, TypeVar

import esper
import numpy as np

from defilade.behaviours.roster import Roster, SquadEntry
from defilade.compiled import F64, flat, kernel
from defilade.ecs.columns import NOBODY
from defilade.ecs.contacts import nearest_enemy
from defilade.ecs.specs import UnitType
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.grid.checks import Point, PointLike, as_cell
from defilade.grid.moves import NOWHERE, STEPS
from defilade.grid.terrain import Terrain
from defilade.influence.spread import add_heat
from defilade.tactics.query import Explanation, Query
from defilade.tactics.scoring import ANY_DISTANCE, FINALISTS
from defilade.tactics.terms import FRIENDS_LAYER
from defilade.tactics.terms import layer as layer_term

Component = TypeVar("Component")


@kernel
def _nearest_enemy(state: State, row: int) -> int:
    return nearest_enemy(state, row, ANY_DISTANCE)


@kernel
def _take_own_heat(state: State, row: int, layer: F64) -> None:
    unit = state.units[row]
    kind = state.kinds[unit.kind]
    add_heat(state.spread, flat(layer), unit.cell, kind.heat_strength, kind.heat_decay, -1.0)


class Enemy(NamedTuple):
    """An enemy as the team last knew it. It is a snapshot: ask again after a `yield`."""

    row: int
    team: str
    type_name: str
    type: UnitType
    position: Point
    facing: Point
    health: float
    visible: bool
    age: int  # ticks since it was seen or heard


def row_of(enemy: Enemy | None) -> int:
    if enemy is not None and not isinstance(enemy, Enemy):
        raise DefiladeError(f"a target must be one of unit.enemies, not {enemy!r}")
    return NOBODY if enemy is None else enemy.row


class Team:
    __slots__ = ("_number", "_roster")

    def __init__(self, roster: Roster, number: int) -> None:
        self._roster, self._number = roster, number

    @property
    def name(self) -> str:
        return self._roster.team_names[self._number]

    @property
    def board(self) -> dict[Any, Any]:
        """A blackboard that the whole team shares."""
        return self._roster.team_boards[self._number]

    @property
    def terrain(self) -> Terrain:
        return self._roster.state.terrain

    @property
    def units(self) -> list["Unit"]:
        """The living."""
        return living(self._roster, self._roster.rows_of(self._number))

    @property
    def enemies(self) -> list[Enemy]:
        """Those that the team sees or remembers."""
        state = self._roster.state
        count = len(state.units)
        known = state.contacts["known"][self._number * count : (self._number + 1) * count]
        return [self._enemy(row) for row in np.flatnonzero(known).tolist()]

    def layer(self, name: str) -> F64:
        """A read-only array [y, x], made once a tick at most."""
        return self._roster.planner.layers[self._number].get(name)

    def _enemy(self, row: int) -> Enemy:
        roster = self._roster
        state, squad, index = roster.state, roster.squad_of[row], self._number * len(roster.squad_of) + row
        contact, tick = state.contact_column, state.tick
        return Enemy(
            row,
            roster.team_names[squad.team],
            squad.type_name,
            squad.type,
            roster.point_at(contact.cell[index]),
            STEPS[contact.facing[index]],
            contact.health[index],
            contact.seen_at[index] == tick,
            tick - contact.noticed_at[index],
        )


class Squad:
    __slots__ = ("_entry", "_roster")

    def __init__(self, roster: Roster, entry: SquadEntry) -> None:
        self._roster, self._entry = roster, entry

    @property
    def board(self) -> dict[Any, Any]:
        """A blackboard that the squad shares."""
        return self._entry.board

    @property
    def units(self) -> list["Unit"]:
        """The living."""
        return living(self._roster, self._entry.rows)

    def signal(self, name: str) -> None:
        """Tell the whole squad, the sender too. It arrives next tick; see `Unit.heard`."""
        self._roster.outbox.append((self._entry.rows, str(name)))


class Unit:
    """A live view of one unit. Two views of one unit are equal."""

    __slots__ = ("_roster", "row")

    def __init__(self, roster: Roster, row: int) -> None:
        self._roster, self.row = roster, row

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit) and (self._roster, self.row) == (other._roster, other.row)

    def __hash__(self) -> int:
        return self.row

    def __repr__(self) -> str:
        return f"<Unit {self.name}>"

    @property
    def name(self) -> str:
        """Such as "blue-3"."""
        return self._roster.name_of(self.row)

    @property
    def entity(self) -> int:
        return self.row + 1

    @property
    def team(self) -> Team:
        return Team(self._roster, self._roster.state.column.team[self.row])

    @property
    def squad(self) -> Squad:
        return Squad(self._roster, self._roster.squad_of[self.row])

    @property
    def index(self) -> int:
        """Its place in its squad, from 0."""
        return self.row - self._roster.squad_of[self.row].rows.start

    @property
    def type(self) -> UnitType:
        return self._roster.squad_of[self.row].type

    @property
    def type_name(self) -> str:
        return self._roster.squad_of[self.row].type_name

    @property
    def home(self) -> Point:
        """Where it began."""
        return self._roster.point_at(self._roster.homes[self.row])

    @property
    def goal(self) -> Point | None:
        """Its squad's."""
        return self._roster.squad_of[self.row].goal

    @property
    def tick(self) -> int:
        return self._roster.state.tick

    @property
    def random(self) -> random.Random:
        """Its own generator, seeded from the battle's seed."""
        return self._roster.random_for(self.row)

    @property
    def position(self) -> Point:
        return self._roster.point_at(self._roster.state.column.cell[self.row])

    @property
    def alive(self) -> bool:
        return bool(self._roster.state.column.alive[self.row])

    @property
    def health(self) -> float:
        return float(self._roster.state.column.health[self.row])

    @property
    def suppression(self) -> float:
        """From 0 to 1. It costs that share of the unit's accuracy, and half that share of its speed."""
        return float(self._roster.state.column.suppression[self.row])

    @property
    def sees_enemy(self) -> bool:
        return bool(self._roster.state.column.sees_enemy[self.row])

    @property
    def enemies(self) -> list[Enemy]:
        """Those that the team sees or remembers, nearest first."""
        here = self.position
        return sorted(self.team.enemies, key=lambda enemy: math.dist(here, enemy.position))

    @property
    def nearest_enemy(self) -> Enemy | None:
        """The nearest known enemy; one in view counts as half as far as one remembered."""
        row = _nearest_enemy(self._roster.state, self.row)
        return None if row == NOBODY else self.team._enemy(row)

    def distance_to(self, other: "PointLike | Enemy | Unit") -> float:
        """In a straight line."""
        (x, y), (other_x, other_y) = self.position, getattr(other, "position", other)  # type: ignore[misc]
        return math.sqrt((x - other_x) * (x - other_x) + (y - other_y) * (y - other_y))

    def heard(self, signal: str) -> bool:
        """Whether this signal has come since the unit last asked about it."""
        inbox = self._roster.inboxes.get(self.row, set())
        came = signal in inbox
        inbox.discard(signal)
        return came

    def layer(self, name: str, *, without_self: bool = False) -> F64:
        """One of the team's layers. `without_self` takes the unit's own share out of "friendly"."""
        layer = self.team.layer(name)
        if layer_term(name, without_self=without_self).measure == FRIENDS_LAYER and self.alive:
            layer = layer.copy()
            _take_own_heat(self._roster.state, self.row, layer)
        return layer

    def best(self, query: Query, *, target: Enemy | None = None, goal: PointLike | None = None) -> Point | None:
        """The cell that `query` would choose, or None. It claims nothing; the orders `take` and `hold` do."""
        cell = self._roster.planner.best(
            self.row, query, row_of(target), goal_cell(self._roster, self.row, goal), FINALISTS
        )
        return None if cell == NOWHERE else self._roster.point_at(cell)

    def explain(self, query: Query, *, target: Enemy | None = None, goal: PointLike | None = None) -> Explanation:
        """Each candidate's score, term by term, or the filter that rejected it."""
        return self._roster.planner.explain(self.row, query, row_of(target), goal_cell(self._roster, self.row, goal))

    def component(self, kind: builtins.type[Component]) -> Component | None:
        """Its component of a plugin's class, if it has one."""
        with self._roster.living_world():
            return esper.try_component(self.entity, kind)


def living(roster: Roster, rows: range) -> list[Unit]:
    alive = roster.state.column.alive
    return [Unit(roster, row) for row in rows if alive[row]]


def goal_cell(roster: Roster, row: int, goal: PointLike | None) -> int:
    """An order's goal, or else the squad's, or else where the unit began."""
    if goal is None:
        goal = roster.squad_of[row].goal
    terrain = roster.state.terrain
    return roster.homes[row] if goal is None else as_cell(goal, terrain.width, terrain.height, "goal")
