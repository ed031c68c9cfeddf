"""Who is in a battle, and what their scripts share. It holds no view, so views make no reference cycles."""

import functools
import operator
import random
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from defilade.behaviours.host import Group as Group
from defilade.behaviours.host import Host
from defilade.behaviours.registry import Registry
from defilade.ecs.components import PRESENT, TEAM_BITS
from defilade.ecs.events import BattleEvent, EventReader, Names, team_in, unit_name
from defilade.ecs.script_globals import BattleGlobals
from defilade.ecs.state import State
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import Area, Point, PointLike, as_area, as_cell
from defilade.orders.registry import order_kinds
from defilade.tactics.layers import Layers, OnKnownMap

PLUGINS = 0  # in place of a unit's key, as the owner of a random generator
MEASURES: Group = "measures", ""  # the owner of the board that holds them


def commander_key(team: int) -> int:
    """In place of a unit's key, as the owner of a random generator."""
    return -1 - team


def commander_board(team: str) -> Group:
    """The owner of the board that is a commander's memory."""
    return "commander", team


_name_of = functools.lru_cache(maxsize=512)(unit_name)


@functools.lru_cache(maxsize=512)
def _key_of(name: str, teams: tuple[str, ...]) -> int:
    """0 if it cannot be a unit's name."""
    team, _, number = name.rpartition("-")
    return (
        int(number) << TEAM_BITS | teams.index(team) if team in teams and number.isdecimal() and len(number) < 18 else 0
    )


class Board(dict[Any, Any]):
    """A blackboard: a dict that a squad or a team shares."""

    __slots__ = ("owner",)
    owner: Group

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


class _Slots(dict[int, int]):
    """The slot of each unit, by key. It is filled when first asked."""

    __slots__ = ("is_filled", "state")

    def __init__(self, state: State) -> None:
        self.state, self.is_filled = state, False

    def find(self, key: int) -> int | None:
        if not self.is_filled:
            units = self.state.in_use("identity")
            slots = np.flatnonzero(units["status"] == PRESENT)
            self.update(zip(units["key"][slots].tolist(), slots.tolist(), strict=True))
            self.is_filled = True
        return self.get(key)

    def __missing__(self, key: int) -> int:
        slot = self.find(key)
        if slot is None:
            raise DefiladeError(f"{unit_name(key, self.state.model.team_names)} is no longer in the battle")
        return slot


class Roster:
    def __init__(
        self, state: State, registry: Registry, battle: Host, on_known_map: OnKnownMap, globals: BattleGlobals
    ) -> None:
        self._on_known_map, self.globals = on_known_map, globals
        self.state, self.model, self.registry, self._battle = state, state.model, registry, weakref.ref(battle)
        self.slots, self.width, self._teams = _Slots(state), state.model.terrain.width, tuple(state.model.team_names)
        self._members: dict[tuple[str, int], list[tuple[int, int]]] = {}
        self._layers: Layers | None = None
        self.boards: dict[Group, Board] = {}
        self.randoms: dict[int, random.Random] = {}
        self.outbox: list[tuple[int, Group, str, Any]] = []  # each signal's tick, hearers, name and data
        self.messages: dict[int, dict[str, Any]] = {}  # by key: the data of the latest signal of each name

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """A view that is copied beside its Simulation belongs to the copy."""
        return operator.attrgetter("battle.roster"), (self.battle.simulation(),)

    @property
    def battle(self) -> Host:
        return _alive(self._battle)

    @property
    def is_orphan(self) -> bool:
        """Its views have outlived their Simulation, and can only be read."""
        return self._battle() is None

    @property
    def layers(self) -> Layers:
        if self._layers is None:  # cached_property would give it a dict, and slow every view's reads
            battle = self._battle
            self._layers = Layers(
                self.state, lambda team, name: _alive(battle).make_layer(team, name), self._on_known_map
            )
        return self._layers

    def forget_layers(self) -> None:
        if self._layers is not None:
            self._layers.forget()

    def note_arrival(self, key: int, slot: int) -> None:
        self.slots[key] = slot
        self._members.clear()

    def note_departure(self, key: int) -> None:
        for kept in (self.slots, self.randoms, self.messages, self.registry.inboxes):
            kept.pop(key, None)
        self._members.clear()

    def forget_memories(self) -> None:
        """Boards are emptied and not replaced, because a program may hold one."""
        for board in self.boards.values():
            board.clear()
        self.randoms, self.outbox, self.messages, self.registry.inboxes = {}, [], {}, {}

    def forget_slots(self) -> None:
        """The state was replaced."""
        self.slots.clear()
        self.slots.is_filled = False
        self._members.clear()
        self.forget_layers()

    def members(self, field: str = "status", value: int = PRESENT) -> list[tuple[int, int]]:
        """The key and slot of each unit, living or dead, whose Identity has this value; in order of entity."""
        if (field, value) not in self._members:
            units = self.state.in_use("identity")
            slots = np.flatnonzero((units[field] == value) & (units["status"] == PRESENT))
            slots = slots[np.argsort(units["entity"][slots])]
            self._members[field, value] = list(zip(units["key"][slots].tolist(), slots.tolist(), strict=True))
        return self._members[field, value]

    def living(self, group: Group, must_exist: bool = True) -> list[tuple[int, int]]:
        """The key and slot of each living unit of a group. `must_exist` is as for `key_named`."""
        if group[0] == "unit":
            key = self.key_named(group[1], must_exist)
            members = [] if (slot := self.slots.find(key)) is None else [(key, slot)]
        elif group[0] == "team":
            members = self.members("team", self.team_number(group[1]))
        else:
            members = self.members("squad", self.squad_number(group[1]))
        alive = self.state.columns.health.alive
        return [member for member in members if alive[member[1]]]

    def board(self, owner: Group) -> Board:
        if owner not in self.boards:
            self.boards[owner] = Board()
            self.boards[owner].owner = owner
        return self.boards[owner]

    def random_for(self, owner: int) -> random.Random:
        if owner not in self.randoms:
            self.randoms[owner] = random.Random(self.random_seed(owner))
        return self.randoms[owner]

    def random_seed(self, owner: int) -> str:
        return f"{self.state.seed} {owner or 'plugins'}"

    def events(self, first: int | None = None, end: int = 0, team: int | None = None) -> list[BattleEvent]:
        """Rows of the table of events; by default those of the last whole tick."""
        rows = self.state.in_use("events")
        rows = rows[rows["tick"] == self.state.now - 1] if first is None else rows[first:end]
        return self._reader.read(rows, team)

    @functools.cached_property
    def _reader(self) -> EventReader:
        model = self.model
        names = Names(
            self._teams, model.type_names, model.weapon_names, model.terrain.tileset.names, list(order_kinds())
        )
        return EventReader(names, self.width)

    def scores(self) -> dict[str, int]:
        return dict(zip(self._teams, self.state.teams["score"].tolist(), strict=True))

    def team_number(self, name: str) -> int:
        if name not in self.model.team_names:
            raise DefiladeError(unknown("team", name, self.model.team_names))
        return self.model.team_names.index(name)

    def squad_number(self, name: str) -> int:
        squads = self.registry.registered.squads
        if not isinstance(name, str) or name not in squads:
            raise DefiladeError(unknown("squad", name, squads))
        return squads[name]

    def name_of(self, key: int) -> str:
        return _name_of(key, self._teams)

    def key_of(self, name: str) -> int:
        """The key that a unit of this name has, had or will have."""
        if not (key := _key_of(str(name), self._teams)) >> TEAM_BITS:
            raise DefiladeError(f"{name!r} is not the name of a unit, such as '{self._teams[0]}-1'")
        return key

    def key_named(self, name: str, must_exist: bool = True) -> int:
        """The key of a unit, living or dead. One that has been removed is an error if it `must_exist`."""
        if type(name) is str and (key := _key_of(name, self._teams)) in self.slots:
            return key
        team, teams = team_in(str(name)), self.model.team_names
        if team not in teams:
            raise DefiladeError(unknown("unit", name, (f"{team}-1" for team in teams)))
        spawned = self.state.columns.teams.spawned[teams.index(team)]
        if not 1 <= (key := _key_of(str(name), self._teams)) >> TEAM_BITS <= spawned:
            has = f"{team}-1 to {team}-{spawned}" if spawned else "no units yet"
            raise DefiladeError(f"unknown unit {name!r}; team {team!r} has {has}")
        if must_exist:
            self.slots[key]  # raises for one that is gone
        return key

    def checked_cell(self, point: PointLike) -> int:
        return as_cell(point, self.width, self.model.terrain.height, "point")

    def checked_area(self, area: ArrayLike) -> Area:
        return as_area(area, self.width, self.model.terrain.height, "area")

    def point_at(self, cell: int) -> Point:
        return cell % self.width, cell // self.width


def _alive(battle: "weakref.ref[Host]") -> Host:
    found = battle()
    if found is None:
        raise DefiladeError("this view's Simulation is gone; keep a reference to it")
    return found
