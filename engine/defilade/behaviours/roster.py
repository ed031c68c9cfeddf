"""Who is in a battle, and what their scripts share. It holds no view, so views make no reference cycles."""

import random
import weakref
from dataclasses import dataclass, field
from typing import Any

from defilade.ecs.specs import UnitType
from defilade.ecs.state import State
from defilade.ecs.world import World
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Point
from defilade.tactics.planner import Planner


@dataclass
class SquadEntry:
    team: int
    rows: range
    type_name: str
    type: UnitType
    goal: Point | None
    targeting: int
    board: dict[Any, Any] = field(default_factory=dict)


class Roster:
    world: "weakref.ref[World]"

    def __init__(self, state: State, team_names: list[str], squads: list[SquadEntry]) -> None:
        self.state, self.team_names, self.squads = state, team_names, squads
        self.planner = Planner(state)
        self.squad_of = [squad for squad in squads for _ in squad.rows]
        firsts_and_sizes = state.teams["first"].tolist(), state.teams["size"].tolist()
        self._team_rows = [range(first, first + size) for first, size in zip(*firsts_and_sizes, strict=True)]
        self.homes: list[int] = state.units["cell"].tolist()
        self.team_boards: list[dict[Any, Any]] = [{} for _ in team_names]
        self.outbox: list[tuple[range, str]] = []
        self.inboxes: dict[int, set[str]] = {}
        self.generators: dict[object, random.Random] = {}

    def living_world(self) -> World:
        world = self.world()
        if world is None:
            raise DefiladeError("this unit's Simulation is gone, and its components with it")
        return world

    def random_for(self, owner: object) -> random.Random:
        if owner not in self.generators:
            self.generators[owner] = random.Random(f"{self.state.seed} {owner}")
        return self.generators[owner]

    def team_number(self, name: str) -> int:
        if name not in self.team_names:
            raise DefiladeError(unknown("team", name, self.team_names))
        return self.team_names.index(name)

    def rows_of(self, team: int) -> range:
        return self._team_rows[team]

    def name_of(self, row: int) -> str:
        team = self.squad_of[row].team
        return f"{self.team_names[team]}-{row - self.rows_of(team).start + 1}"

    def row_named(self, name: str) -> int:
        team, _, number = str(name).rpartition("-")
        if team not in self.team_names:
            raise DefiladeError(unknown("unit", name, (f"{team}-1" for team in self.team_names)))
        rows = self.rows_of(self.team_number(team))
        if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(rows)):
            raise DefiladeError(f"unknown unit {name!r}; team {team!r} has {team}-1 to {team}-{len(rows)}")
        return rows[int(number) - 1]

    def point_at(self, cell: int) -> Point:
        y, x = divmod(cell, self.state.terrain.width)
        return x, y
