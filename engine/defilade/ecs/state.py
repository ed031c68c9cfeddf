"""The one home of a battle's state, and the small rules that keep its indexes true."""

import threading
from typing import Annotated

import numpy as np

from defilade.compiled import (
    F32,
    F64,
    I32,
    I64,
    U8,
    UNHASHED,
    Block,
    Contents,
    Rows,
    Struct,
    Table,
    helper,
    inline,
    lowest_bit,
    window,
)
from defilade.ecs.components import (
    NEVER,
    NOBODY,
    Alerts,
    Brain,
    Claim,
    Contact,
    Health,
    Hearing,
    Identity,
    Movement,
    Order,
    Position,
    Pursuit,
    Route,
    Script,
    Senses,
    Stats,
    Step,
    Threat,
    Vision,
    Weapon,
)
from defilade.ecs.formations import TRACK_ROOM
from defilade.ecs.model import Model
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.schedule import BETWEEN_TICKS
from defilade.ecs.tables import (
    Change,
    Cloud,
    Effect,
    EventRow,
    Field,
    Guide,
    Intent,
    Marcher,
    Node,
    Plan,
    PlanTerm,
    Queue,
    Squad,
    Team,
)
from defilade.ecs.workspace import SECTOR_BITS, Chooser, Workspace
from defilade.errors import DefiladeError
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.moves import NOWHERE, Grid, point_of
from defilade.grid.sight import Views, bit_at
from defilade.influence.spread import Spread

MOST_NODES = 4096  # in one tree
_MOST_ROUTE_STEPS = 2**22
_LEAST_ROUTE_ROOM = 64
_FAN_OUT_AFTER = 600  # ticks

_SPARE_ROWS = 8  # so that the first grenade or cloud does not make its tick copy every table
_UNITS, _THREATS = Rows("slot_count"), Rows("threat_count")
_UNIT_SCRATCH = Rows("slot_count", hashed=False)
_CELLS = Rows("cells", grows=False, hashed=False)
_TEAM_CELLS = Rows("cells", "team_count", grows=False, hashed=False)
_TEAM_BITMAPS = Rows("bitmap_words", "team_count", grows=False)
_Unhashed = Annotated[int, UNHASHED]


class Loans(Struct):
    """What Python lends one battle's kernels. A copy of the battle has none of it."""

    log: F32  # of position queries; empty unless someone is listening
    log_length: int
    layers: F64  # whole maps, one after another
    places: I32  # of each team's layers among those, 64 to a team
    lent: I64  # for each team, a bit for each layer that is up to date
    tick: int  # in whose decisions they are
    clock: int  # the address of one, if the battle is being timed
    stamps: (
        I64  # when each phase last began, then the closing, then each plugin's system, commander and compiled system
    )
    stamped: int  # the phase of the latest

    def __init__(self, teams: int) -> None:
        self.log, self.layers, self.tick = np.zeros(0, np.float32), np.zeros(0), -1
        self.stamps, self.stamped = np.zeros(0, np.int64), -1
        self.places, self.lent = np.zeros((teams, 64), np.int32), np.zeros(teams, np.int64)


NO_LOANS = Loans(0)


class State(Block):
    """Everything that the engine's systems carry from one tick to the next.

    Arrays that are not hashed are scratch, or follow from those that are.
    """

    tick: int
    seed: int
    phase: int
    cursor: int  # the slot at which a paused system goes on
    own_systems_run: _Unhashed  # in this tick
    wanted_layers: int
    reason: int  # why the battle ended, or 0
    winner: int
    decided_at: int
    next_entity: int
    # If kernels have changed the map, or added entities, since Python last looked: the first such entity. Else 0.
    unreported_from: _Unhashed
    leaves_changes: _Unhashed  # to Python, as the loop's caller cannot follow new units or a new map

    # Units
    slot_count: int
    first_free: int
    next_serial: int
    gone: int  # slots that are yet to be freed
    has_spawned: int  # since old bodies were last cleared
    identity: Annotated[Table[Identity], _UNITS]
    position: Annotated[Table[Position], _UNITS]
    health: Annotated[Table[Health], _UNITS]
    senses: Annotated[Table[Senses], _UNITS]
    weapon: Annotated[Table[Weapon], _UNITS]
    spare_count: int
    spares: Annotated[Table[Weapon], Rows("slot_count", "spare_count")]  # its other weapons
    has_cones: int
    vision: Annotated[Table[Vision], Rows("slot_count", "has_cones")]
    has_hearing: int
    hearing: Annotated[Table[Hearing], Rows("slot_count", "has_hearing")]
    movement: Annotated[Table[Movement], _UNITS]
    stats: Annotated[Table[Stats], _UNITS]
    order: Annotated[Table[Order], _UNITS]
    pursuit: Annotated[Table[Pursuit], _UNITS]
    alerts: Annotated[Table[Alerts], _UNITS]
    brain: Annotated[Table[Brain], _UNITS]
    script: Annotated[Table[Script], _UNITS]
    claim: Annotated[Table[Claim], _UNITS]
    route: Annotated[Table[Route], _UNITS]
    marcher: Annotated[Table[Marcher], _UNITS]
    component_width: int
    components: Annotated[F64, Rows("slot_count", "component_width")]  # see ecs/component_tables.py
    shares_cells: int  # only a game's units can
    next_on_cell: Annotated[I32, _UNITS]  # then a slot, plus 1, in a list that begins at the cell's occupant
    route_room: int
    steps: Annotated[Table[Step], Rows("slot_count", "route_room", hashed=False)]  # see `route_checksum`
    contacts: Annotated[Table[Contact], Rows("slot_count", "team_count")]
    effect_count: int
    next_expiry: int
    effects: Annotated[Table[Effect], Rows("effect_count")]

    # Threats
    threat_count: int
    first_free_threat: int
    harmful: int
    threats: Annotated[Table[Threat], _THREATS]
    turrets: Annotated[Table[Weapon], _THREATS]

    # Teams and squads
    team_count: int
    teams: Annotated[Table[Team], Rows("team_count", grows=False)]
    ignores_heat: Annotated[U8, Rows("team_count", grows=False)]  # 1 for RL agents with no use for enemies' heat
    squad_count: int
    squads: Annotated[Table[Squad], Rows("squad_count")]
    track_room: int
    tracks: Annotated[I32, Rows("squad_count", "track_room")]  # of formations
    mustered_at: int
    has_signals: int  # from trees
    has_pacers: int  # some order has been given with `together`
    has_mail: int  # signals that Python holds
    next_arrival: int  # the tick of the next reinforcements
    awaits_fighters: int  # some that are yet to come are not neutral
    arrivals_from: int  # the teams whose reinforcements come
    objective_count: int
    holders: Annotated[I32, Rows("objective_count", grows=False)]
    queue_count: int
    queues: Annotated[Table[Queue], Rows("queue_count", grows=False)]
    field_count: int
    fields: Annotated[Table[Field], Rows("field_count")]
    field_labels: Annotated[F64, Rows("field_count", "cells", hashed=False)]  # see `route_checksum`
    guide_count: int
    guide_room: int
    guides: Annotated[Table[Guide], Rows("guide_count")]
    waypoints: Annotated[I32, Rows("guide_count", "guide_room")]
    bitmap_words: int
    visible: Annotated[I64, _TEAM_BITMAPS]
    explored: Annotated[I64, _TEAM_BITMAPS]
    swept: Annotated[I64, _TEAM_BITMAPS]

    # Terrain
    cells: int
    map_key: int  # depends on the tiles alone, and is 0 for the first map
    next_change: int  # the tick of the scenario's next change
    tiles: Annotated[U8, Rows("cells", grows=False)]  # as codes
    known_tiles: Annotated[U8, Rows("cells", "team_count", grows=False)]  # by side: the map as it last saw it
    sides_behind: int  # a bit for each side whose known tiles may not be the true ones
    has_impacts: int  # some of the last tick's events change the terrain, or add a blast
    smoke_cells: int
    smoke_until: Annotated[I32, Rows("smoke_cells", grows=False)]
    cloud_count: int
    clouds: Annotated[Table[Cloud], Rows("cloud_count")]
    change_count: int
    changes: Annotated[Table[Change], Rows("change_count")]

    # The last tick's events and this one's
    event_count: int
    events_dropped: int
    events: Annotated[Table[EventRow], Rows("event_count")]
    reader_count: int
    events_read: Annotated[I64, Rows("reader_count", grows=False)]  # by each plugin's system

    # Queries and trees. The tables may hold some that are no longer in use, so they are not hashed.
    plan_count: _Unhashed
    plans: Annotated[Table[Plan], Rows("plan_count", hashed=False)]
    term_count: _Unhashed
    terms: Annotated[Table[PlanTerm], Rows("term_count", hashed=False)]
    point_count: _Unhashed
    points: Annotated[I32, Rows("point_count", hashed=False)]
    node_count: _Unhashed
    nodes: Annotated[Table[Node], Rows("node_count", hashed=False)]
    most_spots: _Unhashed
    most_terms: _Unhashed
    takes_turns: int  # some unit has
    turns_counted_at: int

    # Derived
    occupant: Annotated[I32, _CELLS]
    unnoticed: Annotated[
        I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)
    ]  # by side: where they differ
    danger: Annotated[F64, _TEAM_CELLS]  # damage a tick, from known hazards and from known blasts yet to come
    harm: Annotated[F64, _CELLS]  # damage this tick
    harmed_by: Annotated[I32, _CELLS]  # the threat that does most of it
    heat: Annotated[F64, _TEAM_CELLS]
    nav_count: int
    cost_count: int
    cost: Annotated[F64, Rows("cells", "cost_count", grows=False, hashed=False)]  # for each team, for each NavGrid
    claims: Annotated[I32, _TEAM_CELLS]  # by side: a slot plus 1
    # For each team, the units that it does not count as enemies.
    presence: Annotated[I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)]
    claimed: Annotated[I64, Rows("bitmap_words", "team_count", grows=False, hashed=False)]  # by side
    anyone: Annotated[I64, Rows("bitmap_words", grows=False, hashed=False)]  # the presence of all teams
    sectors_across: int
    sectors_down: int
    sector_count: int
    sectors: Annotated[I32, Rows("sector_count", "team_count", grows=False, hashed=False)]  # first enemies, plus 1

    # Scratch
    listed: int
    listing: Annotated[I32, _UNIT_SCRATCH]  # slots that a system is working on, or hands to Python
    found: Annotated[I32, _UNIT_SCRATCH]  # for one phase, such as the chains of formations
    nearby: Annotated[I32, _UNIT_SCRATCH]  # for one question
    intents: Annotated[Table[Intent], _UNIT_SCRATCH]
    chose_at: Annotated[I32, _UNIT_SCRATCH]  # the tick of each unit's last query, for a recording
    expired: Annotated[I64, Rows("threat_count", hashed=False)]  # entities of threats, for Python
    expired_count: int
    marks: int  # words of `begun` that are in use
    begun_words: int
    begun: Annotated[I64, Rows("begun_words", grows=False, hashed=False)]  # a bit for each node of a tree

    model: Model
    loans: Loans
    work: Workspace
    # Parts of the workspace, within easy reach.
    grid: Grid  # a walker's; for a unit's own moves, see `nav_of`
    views: Views
    spread: Spread
    shelter: U8
    chooser: Chooser

    def __init__(self, model: Model) -> None:
        """It holds nothing until it is started or loaded."""
        self.model, self.loans = model, NO_LOANS
        self._borrow(model.workspace())

    def start(self, units: int, readers: int = 0, is_for_layers: bool = False) -> None:
        """Become a battle at tick 0 with no units yet, and room for so many."""
        model, terrain, teams = self.model, self.model.terrain, len(self.model.team_names)
        self.clear_numbers()
        self.sectors_across, self.sectors_down = (((side - 1) >> SECTOR_BITS) + 1 for side in terrain.shape[::-1])
        fixed = {
            "cells": terrain.tiles.size,
            "team_count": teams,
            "queue_count": 2 * teams,
            "objective_count": len(model.objectives),
            "bitmap_words": terrain.height * ((terrain.width + 63) // 64),
            "sector_count": self.sectors_across * self.sectors_down,
            "reader_count": readers,
            "spare_count": model.spare_count,
            "component_width": model.vocabulary.layout.width,
            "has_cones": int(model.has_cones),
            "has_hearing": int(model.best_hearing > 0),
            "smoke_cells": terrain.tiles.size * model.has_smoke,
            "nav_count": len(model.footings),
            "cost_count": teams * len(model.footings),
            "track_room": TRACK_ROOM,
            "begun_words": MOST_NODES // 64,
            "route_room": 0 if is_for_layers else min(2 * (terrain.width + terrain.height), route_room_for(units)),
        }
        for name, value in fixed.items():
            setattr(self, name, value)
        empty = dict.fromkeys(("field_count", "guide_count", "guide_room", "point_count"), 0)
        few = dict.fromkeys(("effect_count", "threat_count", "change_count", "cloud_count"), _SPARE_ROWS)
        self.allocate(
            **fixed, **empty, **few, slot_count=units, event_count=4 * units + 64, squad_count=4,
            plan_count=16, term_count=160, node_count=96,  # room for a stock tree
        )  # fmt: skip
        self.phase, self.next_entity = BETWEEN_TICKS, 1
        self.next_expiry = self.next_arrival = self.next_change = NEVER
        self.winner = self.first_free = self.first_free_threat = NOBODY
        self.tiles[:], self.teams["heat_weight"] = terrain.codes.ravel(), model.heat_weights
        self.known_tiles.reshape(teams, -1)[:] = self.tiles
        self.occupant[:] = self.holders[:] = self.queues["first"] = NOBODY
        self.reset_costs()

    def make_event_room(self) -> None:
        """For a kernel that has returned NEEDS_ROOM."""
        self.make_room("event_count", len(self.events) - self.event_count + 1)

    def reset_costs(self) -> None:
        """To those of the ground, in a state without heat."""
        for number, nav in enumerate(self.attached().work.navs):
            self.cost.reshape(self.team_count, self.nav_count, -1)[:, number] = nav.ground.ravel()

    def known_tiles_of(self, team: int) -> U8:
        """The map as a team's side last saw it."""
        return self.known_tiles[self.model.side_numbers[team] * self.cells :][: self.cells]

    def known_map_key_of(self, team: int) -> int:
        """The same only for the same `known_tiles_of` the team."""
        return int(self.columns.teams.known_map_key[self.model.side_numbers[team]])

    def is_behind(self, team: int) -> bool:
        """Whether the map has changes that a team's side has not noticed."""
        return bool(self.sides_behind >> self.model.side_numbers[team] & 1)

    def index_units(self) -> None:
        """Work out who is where, and who has claimed what, in a state whose indexes are empty."""
        slots = np.flatnonzero(self.in_use("health")["alive"])
        cells, teams = self.position["cell"][slots].astype(np.int64), self.identity["team"][slots].astype(np.int64)
        self.occupant[cells] = slots
        y, x = np.divmod(cells, self.grid.width)
        words, bits = y * self.views.row_words + (x >> 6), 1 << (x & 63)
        np.bitwise_or.at(self.anyone, words, bits)
        stances = self.model.stances[teams]
        for team in range(self.team_count):
            shown = stances["others"] >> team & 1 != 0
            np.bitwise_or.at(self.presence, team * self.bitmap_words + words[shown], bits[shown])
        has_claim = self.claim["cell"][slots] != NOWHERE
        sides, claims = (
            stances["side"][has_claim].astype(np.int64),
            self.claim["cell"][slots[has_claim]].astype(np.int64),
        )
        self.claims[sides * self.cells + claims] = slots[has_claim] + 1
        y, x = np.divmod(claims, self.grid.width)
        np.bitwise_or.at(self.claimed, sides * self.bitmap_words + y * self.views.row_words + (x >> 6), 1 << (x & 63))

    # The thread that is running the battle, if one is.
    runner = None  # type: int | None

    def attached(self) -> "State":
        """Itself, ready for a kernel: with this thread's workspace, and that on this battle's map."""
        if self.work.thread != threading.get_ident():
            self.require_this_thread()
            self._borrow(self.model.workspace())
        if (work := self.work).map_key != self.map_key:
            work.switch_map(self.tiles, self.map_key)
        return self

    def copy(self) -> "State":
        twin = super().copy()
        if twin.loans is not NO_LOANS:
            twin.loans = NO_LOANS
        return twin

    def load(self, contents: Contents) -> None:
        super().load(contents)
        if self.work.thread == threading.get_ident():  # another thread's workspace may be in use
            self.chooser.make_room(self.most_spots, self.most_terms)
        else:
            self._borrow(self.model.workspace())

    def in_place(self) -> Contents:
        """What `save` would copy: for a kernel to fill from a state of the same capacities."""
        return Contents(self._arrangement.capacities, self._words[self._numbers], self._parts)

    def place_of(self, name: str) -> slice:
        """The bytes of an array, within its part of the contents."""
        return self._arrangement.places[name]

    def require_this_thread(self) -> None:
        if self.runner not in (None, threading.get_ident()):
            raise DefiladeError("another thread is running this battle; give each thread a fork of its own")

    def borrowed(self) -> Loans:
        """This battle's own loans, to be changed."""
        if self.loans is NO_LOANS:
            self.loans = Loans(self.team_count)
        return self.loans

    @property
    def in_tick(self) -> bool:
        return self.phase != BETWEEN_TICKS

    @property
    def now(self) -> int:
        """The tick that a change belongs to: this one, or between ticks the next."""
        return self.tick + (self.phase == BETWEEN_TICKS)

    def _borrow(self, work: Workspace) -> None:
        self.work, self.grid, self.views, self.spread = work, work.navs[0].grid, work.views, work.spread
        self.shelter, self.chooser = work.shelter, work.chooser
        work.chooser.make_room(self.most_spots, self.most_terms)


def route_room_for(units: int) -> int:
    """The most steps that a route can hold. A longer trip is planned again on the way."""
    return max(_LEAST_ROUTE_ROOM, _MOST_ROUTE_STEPS // max(units, 1))


@inline
def now(state: State) -> int:
    """As `State.now`."""
    return state.tick + (state.phase == BETWEEN_TICKS)


@inline
def report_from_here(state: State) -> None:
    """Call it before changing the map or adding an entity, for Python's views to catch up when the loop returns."""
    state.unreported_from = state.unreported_from or state.next_entity


@inline
def team_part(state: State, layers: F64, team: int) -> F64:
    return window(layers, team * state.cells, state.cells)


@inline
def team_bitmap(state: State, bitmaps: I64, team: int) -> I64:
    return window(bitmaps, team * state.bitmap_words, state.bitmap_words)


@inline
def team_of(state: State, slot: int) -> int:
    return state.identity[slot].team


@inline
def side_of(state: State, slot: int) -> int:
    return state.model.stances[team_of(state, slot)].side


@inline
def is_foe(state: State, team: int, slot: int) -> bool:
    return bool((state.model.stances[team_of(state, slot)].foes >> team) & 1)


@inline
def is_watched(state: State, team: int, slot: int) -> bool:
    """Whether a team keeps a contact for a unit. A neutral team does for all who fight."""
    return bool((state.model.stances[team_of(state, slot)].watchers >> team) & 1)


@inline
def is_neutral(state: State, slot: int) -> bool:
    return state.model.stances[team_of(state, slot)].is_neutral != 0


@inline
def has_cone(state: State, slot: int) -> bool:
    return state.has_cones != 0 and state.vision[slot].fov < FULL_CIRCLE


@inline
def nav_of(state: State, slot: int) -> NavGrid:
    return state.work.navs[state.movement[slot].nav]


@inline
def cost_of(state: State, slot: int) -> F64:
    """Of each cell, to this unit, with its team's heat."""
    return team_part(state, state.cost, team_of(state, slot) * state.nav_count + state.movement[slot].nav)


@inline
def danger_to(state: State, slot: int) -> F64:
    """Of each cell, as far as this unit's team knows."""
    return team_part(state, state.danger, team_of(state, slot))


@inline
def can_stand(state: State, nav: NavGrid, cell: int) -> bool:
    return bool(nav.can_stand[state.tiles[cell]])


@inline
def team_sees(state: State, team: int, cell: int) -> bool:
    x, y = point_of(cell, state.grid)
    return bit_at(team_bitmap(state, state.visible, team), state.views.row_words, x, y) != 0


@inline
def cell_of(state: State, slot: int) -> int:
    return state.position[slot].cell


@inline
def contact_of(state: State, team: int, slot: int) -> Contact:
    return state.contacts[slot * state.team_count + team]


@inline
def steps_of(state: State, slot: int) -> Table[Step]:
    return window(state.steps, slot * state.route_room, state.route_room)


@inline
def has_step(route: Route) -> bool:
    return route.index < route.length


@helper
def flip_presence(state: State, team: int, cell: int) -> None:
    x, y = point_of(cell, state.grid)
    word = y * state.views.row_words + (x >> 6)
    state.anyone[word] ^= 1 << (x & 63)
    teams = state.model.stances[team].others
    while teams:
        state.presence[lowest_bit(teams) * state.bitmap_words + word] ^= 1 << (x & 63)
        teams &= teams - 1


@inline
def claimant(state: State, side: int, cell: int) -> int:
    return int(state.claims[side * state.cells + cell] - 1)


@helper
def set_claim(state: State, slot: int, cell: int) -> None:
    """Take `cell`, which no friend has claimed, for a unit; NOWHERE gives its claim up."""
    claim, side = state.claim[slot], side_of(state, slot)
    for changed, owner in ((claim.cell, 0), (cell, slot + 1)):
        if changed != NOWHERE:
            state.claims[side * state.cells + changed] = owner
            x, y = point_of(changed, state.grid)
            state.claimed[side * state.bitmap_words + y * state.views.row_words + (x >> 6)] ^= 1 << (x & 63)
    claim.is_chosen &= cell == claim.cell
    claim.cell, claim.gathers_at = cell, NOWHERE


@helper
def head_for(state: State, slot: int, cell: int) -> None:
    """Leave it to the navigation system to bring a unit to `cell`; NOWHERE halts it."""
    route = state.route[slot]
    if cell == cell_of(state, slot):
        cell = NOWHERE
    if route.destination != cell:
        route.destination = cell
        route.index = route.length = route.steps_beyond = route.reversals = state.movement[slot].waited = 0


@helper
def halt(state: State, slot: int) -> None:
    set_claim(state, slot, NOWHERE)
    head_for(state, slot, NOWHERE)


@helper
def leave_map(state: State, slot: int) -> None:
    """Take a living unit off its cell."""
    state.occupant[cell_of(state, slot)] = NOBODY
    flip_presence(state, team_of(state, slot), cell_of(state, slot))
    halt(state, slot)
    state.route[slot].index = state.route[slot].length = 0


@helper
def holds_seen_stranger(state: State, team: int, cell: int) -> bool:
    """Whether a team sees a unit of another side in a cell."""
    other = state.occupant[cell]
    if other == NOBODY or side_of(state, other) == state.model.stances[team].side:
        return False
    if is_watched(state, team, other):
        return contact_of(state, team, other).seen_at == state.tick
    return team_sees(state, team, cell)


@inline
def lacks_layers(state: State, slot: int, layers: int) -> bool:
    """Whether Python must first make some of these layers for a unit's team. If so, they are asked for."""
    if layers == 0 or (state.loans.tick == state.tick and not layers & ~state.loans.lent[team_of(state, slot)]):
        return False
    state.wanted_layers = layers
    return True


@inline
def is_free_for(state: State, slot: int, cell: int) -> bool:
    """Whether a unit could stand on a cell, and knows of no other that has or holds it."""
    owner = claimant(state, side_of(state, slot), cell)
    if owner not in (NOBODY, slot) or not can_stand(state, nav_of(state, slot), cell):
        return False
    return state.occupant[cell] == NOBODY or not holds_seen_stranger(state, team_of(state, slot), cell)


@inline
def keeps_together(state: State, side: int) -> bool:
    """After long enough without meeting an enemy, a side fans out to search."""
    return state.tick - state.teams[side].met_at < _FAN_OUT_AFTER
