"""Everything about a battle that more than one system reads."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from defilade.compiled import F64, I32, I64, U8, Struct, Table, helper, inline, window
from defilade.ecs.columns import NEVER, NOBODY, UNSEEN, Contact, Kind, Shot, Step, TeamRow, ThreatRow, UnitRow
from defilade.ecs.specs import Rules
from defilade.grid.cover import shelter_masks
from defilade.grid.moves import NOWHERE, Grid, point_of
from defilade.grid.sight import Views
from defilade.grid.terrain import Terrain, Tile
from defilade.influence.spread import Spread

SECTOR_BITS = 4
_HEAT_GRAIN = 2.0**-24
_MOST_ROUTE_STEPS = 2**22
_NO_CELL = ("goal", "aim", "claim", "gathers_at", "destination")


def _columns_of(table: Table[Any]) -> SimpleNamespace:
    return SimpleNamespace(**{name: table[name].data for name in np.asarray(table).dtype.names or ()})


class State(Struct):
    tick: int
    seed: int
    cells: int
    cover: float
    memory: int
    recovery: float

    grid: Grid
    views: Views
    spread: Spread
    ground: F64  # the cost of each cell without heat
    shelter: U8
    terrain_changed_at: int
    threats_changed_at: int

    kinds: Table[Kind]
    teams: Table[TeamRow]
    units: Table[UnitRow]
    threats: Table[ThreatRow]
    threat_count: int
    shots: Table[Shot]  # this tick's
    shot_count: int
    routes: Table[Step]
    route_room: int
    occupant: I32
    danger: F64  # damage a tick, from hazards and from blasts yet to come

    # These have a part for each team.
    heat: F64
    cost: F64
    claims: I32
    contacts: Table[Contact]
    sectors: I32  # the first known enemy in each square of the map
    sectors_across: int
    sectors_down: int
    board_words: int
    visible: I64
    explored: I64
    presence: I64  # and one more part, for all teams together

    def __init__(
        self, terrain: Terrain, rules: Rules, kinds: Table[Kind], teams: Table[TeamRow], units: Table[UnitRow]
    ) -> None:
        """`units` have their team, kind and cell, and are ordered by team."""
        self.terrain, self.rules = terrain, rules
        self.cells = terrain.tiles.size
        self.cover, self.memory, self.recovery = rules.cover, rules.memory, rules.recovery
        self.grid = Grid(terrain.walkable, rules.neighbours)
        self.views = Views(terrain)
        self.spread = Spread(terrain, rules.neighbours, grain=_HEAT_GRAIN)
        self._read_tiles()
        self.kinds, self.teams, self.units = kinds, teams, units
        self.threats = ThreatRow.table(0)
        self.shots = Shot.table(len(units))
        self.route_room = min(2 * (terrain.width + terrain.height), max(64, _MOST_ROUTE_STEPS // max(len(units), 1)))
        self.routes = Step.table(len(units) * self.route_room)
        self.danger = np.zeros(terrain.shape)
        self.heat = np.zeros((len(teams), *terrain.shape))
        self.cost = np.repeat(self.ground[None], len(teams), axis=0)
        self.claims = np.zeros((len(teams), *terrain.shape), np.int32)  # a unit's row plus 1
        self.contacts = Contact.table(len(teams) * len(units))
        self.contacts["seen_at"] = UNSEEN
        self.sectors_across, self.sectors_down = (((side - 1) >> SECTOR_BITS) + 1 for side in terrain.shape[::-1])
        self.sectors = np.zeros((len(teams), self.sectors_down, self.sectors_across), np.int32)
        self.board_words = terrain.height * self.views.row_words
        self.visible = np.zeros((len(teams), terrain.height, self.views.row_words), np.int64)
        self.explored = np.zeros_like(self.visible)
        for name in _NO_CELL:
            units[name] = NOWHERE
        units["target"] = units["quarry"] = NOBODY
        units["ends_at"] = units["check_at"] = units["think_at"] = NEVER
        self.index_positions()

    def index_positions(self) -> None:
        """Work out who is where from the units' cells."""
        rows = np.flatnonzero(self.units["alive"])
        cells, teams = self.units["cell"][rows].astype(np.int64), self.units["team"][rows]
        self.occupant = np.full(self.terrain.shape, NOBODY, np.int32)
        self.occupant.put(cells, rows)
        self.presence = np.zeros((len(self.teams) + 1, *self.visible.shape[1:]), np.int64)
        y, x = np.divmod(cells, self.terrain.width)
        for part in (teams, -1):
            np.bitwise_or.at(self.presence, (part, y, x >> 6), 1 << (x & 63))  # type: ignore[arg-type]

    def follow_terrain(self) -> None:
        self.grid.rebuild(self.terrain.walkable)
        self.views.follow(self.terrain)
        self.spread.follow(self.terrain)
        self._read_tiles()
        self.terrain_changed_at = self.tick

    def trade_caches(self, earlier: "State") -> None:
        """Take over what an earlier battle on the same map has worked out about sight and heat."""
        self.views.cache, earlier.views.cache = earlier.views.cache, self.views.cache
        self.spread.cache, earlier.spread.cache = earlier.spread.cache, self.spread.cache
        for area in earlier.terrain.changes_since(0):
            for cache in (self.views.cache, self.spread.cache, earlier.views.cache, earlier.spread.cache):
                cache.forget(area, margin=1)

    def _read_tiles(self) -> None:
        self.ground = np.where(self.terrain.tiles == Tile.SLOW, float(self.rules.slow_cost), 1.0)
        self.shelter = shelter_masks(self.terrain.tiles == Tile.COVER)

    def grow_threats(self, count: int) -> None:
        if count > len(self.threats):
            threats, shots = ThreatRow.table(2 * count), Shot.table(len(self.units) + 2 * count)
            threats[: len(self.threats)], shots[: len(self.shots)] = self.threats, self.shots
            self.threats, self.shots = threats, shots
        self.threat_count = count

    @cached_property
    def column(self) -> Any:
        """The units' columns as `column.name[row]`, which gives plain numbers several times faster than numpy."""
        return _columns_of(self.units)

    @cached_property
    def contact_column(self) -> Any:
        return _columns_of(self.contacts)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if not name.endswith("column")}


@inline
def team_part(state: State, layers: F64, team: int) -> F64:
    return window(layers, team * state.cells, state.cells)


@inline
def team_board(state: State, boards: I64, team: int) -> I64:
    return window(boards, team * state.board_words, state.board_words)


@inline
def contact_of(state: State, team: int, row: int) -> Contact:
    return state.contacts[team * len(state.units) + row]


@inline
def route_of(state: State, row: int) -> Table[Step]:
    return window(state.routes, row * state.route_room, state.route_room)


@helper
def flip_presence(state: State, team: int, cell: int) -> None:
    x, y = point_of(cell, state.grid)
    word = y * state.views.row_words + (x >> 6)
    state.presence[team * state.board_words + word] ^= 1 << (x & 63)
    state.presence[len(state.teams) * state.board_words + word] ^= 1 << (x & 63)


@inline
def claimant(state: State, team: int, cell: int) -> int:
    return int(state.claims[team * state.cells + cell] - 1)


@helper
def set_claim(state: State, row: int, cell: int) -> None:
    """Take `cell`, which no friend has claimed, for a unit; NOWHERE gives its claim up."""
    unit = state.units[row]
    if unit.claim != NOWHERE:
        state.claims[unit.team * state.cells + unit.claim] = 0
    if cell != NOWHERE:
        state.claims[unit.team * state.cells + cell] = row + 1
    unit.claim, unit.gathers_at = cell, NOWHERE


@helper
def head_for(unit: UnitRow, cell: int) -> None:
    """Leave it to the navigation system to bring a unit to `cell`; NOWHERE halts it."""
    if cell == unit.cell:
        cell = NOWHERE
    if unit.destination != cell:
        unit.destination = cell
        unit.route_index = unit.route_length = unit.waited = unit.reversals = 0


@helper
def holds_seen_enemy(state: State, team: int, cell: int) -> bool:
    other = state.occupant[cell]
    if other == NOBODY or state.units[other].team == team:
        return False
    return contact_of(state, team, other).seen_at == state.tick
