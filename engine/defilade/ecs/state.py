"""The one home of a battle's state, and the small rules that keep its indexes true."""

import hashlib
import threading
from typing import cast

import numpy as np

from defilade.compiled import (
    F64,
    I64,
    U8,
    Block,
    Contents,
    Table,
    helper,
    inline,
    kernel,
    lowest_bit,
    window,
)
from defilade.ecs.components import (
    IN_AIR,
    NEVER,
    NOBODY,
    Contact,
    Route,
    Step,
)
from defilade.ecs.formations import TRACK_ROOM
from defilade.ecs.model import Model
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.parts import (
    NO_BUFFERS,
    AllParts,
    Basics,
    ExternalBuffers,
    KnowledgePart,
    NavigationParts,
    RoutePart,
    UnitPart,
)
from defilade.ecs.schedule import BETWEEN_TICKS
from defilade.ecs.workspace import SECTOR_BITS, Workspace
from defilade.errors import DefiladeError
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.footprints import square_at
from defilade.grid.links import NO_STEPS, LinkStep
from defilade.grid.moves import NOWHERE, point_of
from defilade.grid.sight import bit_at
from defilade.limits import MAX_SIDE

MOST_NODES = 4096  # in one tree
_MOST_ROUTE_STEPS = 2**22
_LEAST_ROUTE_ROOM = 64
_FAN_OUT_AFTER = 600  # ticks

_SPARE_ROWS = 8  # so that the first grenade or cloud does not make its tick copy every table


class State(AllParts, Block):
    """Everything that the engine's systems carry from one tick to the next. `ecs/parts.py` has its fields."""

    def __init__(self, model: Model) -> None:
        """It holds nothing until it is started or loaded."""
        self.model, self.buffers = model, NO_BUFFERS
        self.use_workspace(model.workspace())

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
            "sighting_room": model.has_detection + model.report_delay * model.has_reports,
            "smoke_cells": terrain.tiles.size * model.has_smoke,
            "air_cells": terrain.tiles.size * model.has_fliers,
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
            link_count=len(terrain.link_steps),
            plan_count=16, term_count=160, node_count=96,  # room for a stock tree
        )  # fmt: skip
        self.phase, self.next_entity = BETWEEN_TICKS, 1
        self.next_expiry = self.next_arrival = self.next_change = NEVER
        self.winner = self.first_free = self.first_free_threat = NOBODY
        self.tiles[:], self.teams["heat_weight"] = terrain.codes.ravel(), model.heat_weights
        self.known_tiles.reshape(teams, -1)[:] = self.tiles
        self.occupant[:] = self.holders[:] = self.queues["first"] = NOBODY
        self.has_air_heat = model.has_fliers and bool(model.weapon["cannot_hit"].any())
        if len(terrain.link_steps):
            self.extend("links", terrain.link_steps)
        self.reset_costs()

    def make_event_room(self) -> None:
        """For a kernel that has returned NEEDS_ROOM."""
        self.make_room("event_count", len(self.events) - self.event_count + 1)

    def reset_costs(self) -> None:
        """To those of the ground, in a state without heat."""
        for number, nav in enumerate(self.attached().work.navs):
            self.cost.reshape(self.team_count, self.nav_count, -1)[:, number] = nav.ground.ravel()

    @property
    def link_steps(self) -> Table[LinkStep]:
        """A copy of those that its map now has."""
        return cast(Table[LinkStep], self.in_use("links").copy()) if self.link_count else NO_STEPS

    def set_links(self, steps: Table[LinkStep]) -> None:
        """Give its map these links, and the key that goes with them. Nothing that follows from the map is changed."""
        changed, key = np.setxor1d(steps, self.model.terrain.link_steps), 0
        if len(changed):
            key = int.from_bytes(hashlib.sha256(changed.tobytes()).digest()[:7])
        self.link_count, change = 0, self.links_key ^ key
        self.extend("links", steps)
        self.links_key, self.map_key = key, self.map_key ^ change
        self.teams["known_map_key"] ^= change

    def known_tiles_of(self, team: int) -> U8:
        """The map as a team's side last saw it."""
        return self.known_tiles[self.model.side_numbers[team] * self.cells :][: self.cells]

    def known_map_key_of(self, team: int) -> int:
        """The same only for the same `known_tiles_of` the team."""
        return int(self.columns.teams.known_map_key[self.model.side_numbers[team]])

    def is_behind(self, team: int) -> bool:
        """Whether the map has changes that a team's side has not noticed."""
        return bool(self.sides_behind >> self.model.side_numbers[team] & 1)

    # The thread that is running the battle, if one is.
    runner = None  # type: int | None

    def attached(self) -> "State":
        """Itself, ready for a kernel: with this thread's workspace, and that on this battle's map."""
        if (work := self.work).thread != threading.get_ident():
            self.require_this_thread()
            self.use_workspace(work := self.model.workspace())
        if work._ints[_WORKS_MAP] != self._ints[_OWN_MAP]:  # the attributes would double the time of each call
            work.switch_map(self.tiles, self.link_steps, self.map_key, self.links_key)
        return self

    def copy(self) -> "State":
        twin = super().copy()
        if twin.buffers is not NO_BUFFERS:
            twin.buffers = NO_BUFFERS
        return twin

    def load(self, contents: Contents) -> None:
        super().load(contents)
        if self.work.thread == threading.get_ident():  # another thread's workspace may be in use
            self.context.make_room(self.most_candidates, self.most_terms)
        else:
            self.use_workspace(self.model.workspace())

    def in_place(self) -> Contents:
        """What `save` would copy: for a kernel to fill from a state of the same capacities."""
        return Contents(self._arrangement.capacities, self._words[self._numbers], self._parts)

    def references(self) -> I64:
        """The words that lead kernels to its model and its workspace."""
        return self._words[self._spans.stop :]

    def place_of(self, name: str) -> slice:
        """The bytes of an array, within its part of the contents."""
        return self._arrangement.places[name]

    def require_this_thread(self) -> None:
        if self.runner not in (None, threading.get_ident()):
            raise DefiladeError("another thread is running this battle; give each thread a fork of its own")

    def borrowed(self) -> ExternalBuffers:
        """This battle's own buffers, to be changed."""
        if self.buffers is NO_BUFFERS:
            self.buffers = ExternalBuffers(self.team_count)
        return self.buffers

    @property
    def in_tick(self) -> bool:
        return self.phase != BETWEEN_TICKS

    @property
    def now(self) -> int:
        """The tick that a change belongs to: this one, or between ticks the next."""
        return self.tick + (self.phase == BETWEEN_TICKS)

    def use_workspace(self, work: Workspace) -> None:
        self.work, self.grid, self.views, self.spread = work, work.navs[0].grid, work.views, work.spread
        self.shelter, self.context = work.shelter, work.context
        work.context.make_room(self.most_candidates, self.most_terms)


def route_room_for(units: int) -> int:
    """The most steps that a route can hold. A longer trip is planned again on the way."""
    return max(_LEAST_ROUTE_ROOM, _MOST_ROUTE_STEPS // max(units, 1))


_OWN_MAP, _WORKS_MAP = State.word_of("map_key"), Workspace.word_of("map_key")


@inline
def now(state: Basics) -> int:
    """As `State.now`."""
    return state.tick + (state.phase == BETWEEN_TICKS)


@inline
def report_from_here(state: Basics) -> None:
    """Call it before changing the map or adding an entity, for Python's views to catch up when the loop returns."""
    state.unreported_from = state.unreported_from or state.next_entity


@inline
def team_part(state: Basics, layers: F64, team: int) -> F64:
    return window(layers, team * state.cells, state.cells)


@inline
def team_bitmap(state: Basics, bitmaps: I64, team: int) -> I64:
    return window(bitmaps, team * state.bitmap_words, state.bitmap_words)


@inline
def team_of(state: UnitPart, slot: int) -> int:
    return state.identity[slot].team


@inline
def side_of(state: UnitPart, slot: int) -> int:
    return state.model.relations[team_of(state, slot)].side


@inline
def is_friend(state: UnitPart, team: int, slot: int) -> bool:
    """Whether a unit is of a team's side."""
    return side_of(state, slot) == state.model.relations[team].side


@inline
def is_foe(state: UnitPart, team: int, slot: int) -> bool:
    return bool((state.model.relations[team_of(state, slot)].foes >> team) & 1)


@inline
def is_watched(state: UnitPart, team: int, slot: int) -> bool:
    """Whether a team keeps a contact for a unit. A neutral team does for all who fight."""
    return bool((state.model.relations[team_of(state, slot)].watchers >> team) & 1)


@inline
def is_neutral(state: UnitPart, slot: int) -> bool:
    return state.model.relations[team_of(state, slot)].is_neutral != 0


@inline
def has_cone(state: UnitPart, slot: int) -> bool:
    return state.has_cones != 0 and state.vision[slot].fov < FULL_CIRCLE


@inline
def nav_of(state: UnitPart, slot: int) -> NavGrid:
    return state.work.navs[state.movement[slot].nav]


@inline
def cost_of(state: KnowledgePart, slot: int) -> F64:
    """Of each cell, to this unit, with its team's heat."""
    return team_part(state, state.cost, team_of(state, slot) * state.nav_count + state.movement[slot].nav)


@inline
def danger_to(state: KnowledgePart, slot: int) -> F64:
    """Of each cell, as far as this unit's team knows."""
    return team_part(state, state.danger, team_of(state, slot))


@inline
def can_stand(nav: NavGrid, cell: int) -> bool:
    return bool(nav.stands[cell])


@inline
def furthest_walk(state: Basics, cost: float) -> float:
    """No walk of this cost ends more cells away."""
    return float(MAX_SIDE) * 2 if cost >= state.grid.links.cheapest else cost / state.model.cheapest


@inline
def extent_of(state: UnitPart, slot: int) -> int:
    """Its size less 1."""
    return state.position[slot].extent


@inline
def altitude_of(state: UnitPart, slot: int) -> int:
    return state.model.kinds[state.identity[slot].kind].altitude


@inline
def heat_on(state: KnowledgePart, slot: int) -> F64:
    """Of each cell, from what its team knows of that could hit this unit."""
    is_air = state.has_air_heat and altitude_of(state, slot) == IN_AIR
    return team_part(state, state.air_heat if is_air else state.heat, team_of(state, slot))


@inline
def team_sees(state: KnowledgePart, team: int, cell: int) -> bool:
    x, y = point_of(cell, state.grid)
    return bit_at(team_bitmap(state, state.visible, team), state.views.row_words, x, y) != 0


@inline
def cell_of(state: UnitPart, slot: int) -> int:
    return state.position[slot].cell


@inline
def contact_of(state: KnowledgePart, team: int, slot: int) -> Contact:
    return state.contacts[slot * state.team_count + team]


@inline
def steps_of(state: RoutePart, slot: int) -> Table[Step]:
    return window(state.steps, slot * state.route_room, state.route_room)


@inline
def has_step(route: Route) -> bool:
    return route.index < route.length


@helper
def flip_presence(state: UnitPart, team: int, cell: int) -> None:
    x, y = point_of(cell, state.grid)
    word = y * state.views.row_words + (x >> 6)
    state.anyone[word] ^= 1 << (x & 63)
    teams = state.model.relations[team].others
    while teams:
        state.presence[lowest_bit(teams) * state.bitmap_words + word] ^= 1 << (x & 63)
        teams &= teams - 1


@helper
def set_occupant(state: UnitPart, slot: int, occupant: int) -> None:
    """Put a unit on all the cells of its position, with its own slot; or take it off them, with NOBODY."""
    left, top, right, bottom = square_at(state.grid, cell_of(state, slot), extent_of(state, slot))
    for y in range(top, bottom):
        for cell in range(y * state.grid.width + left, y * state.grid.width + right):
            state.occupant[cell] = occupant
            flip_presence(state, team_of(state, slot), cell)


@helper
def _first_other(state: UnitPart, slot: int, cell: int, extent: int) -> int:
    left, top, right, bottom = square_at(state.grid, cell, extent)
    for y in range(top, bottom):
        for part in range(y * state.grid.width + left, y * state.grid.width + right):
            if state.occupant[part] != NOBODY and state.occupant[part] != slot:
                return int(state.occupant[part])
    return NOBODY


@inline
def occupant_of(state: UnitPart, cell: int, extent: int, besides: int) -> int:
    """A unit in a square, or NOBODY. In one wider than a cell it passes over the unit `besides`."""
    return _first_other(state, besides, cell, extent) if extent else int(state.occupant[cell])


@helper
def _sees_square(state: KnowledgePart, team: int, cell: int, extent: int) -> bool:
    (left, top, right, bottom), visible = square_at(state.grid, cell, extent), team_bitmap(state, state.visible, team)
    seen = 0
    for y in range(top, bottom):
        for x in range(left, right):
            seen |= bit_at(visible, state.views.row_words, x, y)
    return seen != 0


@inline
def team_sees_unit(state: KnowledgePart, team: int, slot: int) -> bool:
    """Any of its cells."""
    cell, extent = cell_of(state, slot), extent_of(state, slot)
    return _sees_square(state, team, cell, extent) if extent else team_sees(state, team, cell)


@inline
def claimant(state: RoutePart, side: int, cell: int) -> int:
    return int(state.claims[side * state.cells + cell] - 1)


@helper
def set_claim(state: RoutePart, slot: int, cell: int) -> None:
    """Take the square at `cell`, of which no friend has claimed any, for a unit; NOWHERE gives its claim up."""
    claim, side = state.claim[slot], side_of(state, slot)
    for changed, owner in ((claim.cell, 0), (cell, slot + 1)):
        if changed != NOWHERE:
            left, top, right, bottom = square_at(state.grid, changed, extent_of(state, slot))
            for y in range(top, bottom):
                for x in range(left, right):
                    state.claims[side * state.cells + y * state.grid.width + x] = owner
                    state.claimed[side * state.bitmap_words + y * state.views.row_words + (x >> 6)] ^= 1 << (x & 63)
    claim.is_chosen &= cell == claim.cell
    claim.cell, claim.gathers_at = cell, NOWHERE


@helper
def head_for(state: RoutePart, slot: int, cell: int) -> None:
    """Leave it to the navigation system to bring a unit to `cell`; NOWHERE halts it."""
    route = state.route[slot]
    if cell == cell_of(state, slot):
        cell = NOWHERE
    if route.destination != cell:
        route.destination, route.steps_beyond, route.reversals = cell, 0, 0
        if route.yields_until <= state.tick:
            route.index = route.length = state.movement[slot].waited = 0


@inline
def next_cell_of(state: RoutePart, slot: int) -> int:
    """On its route, which must have a step."""
    return steps_of(state, slot)[state.route[slot].index].cell


@inline
def is_keeping_safe(state: RoutePart, slot: int) -> bool:
    """Whether a unit has left its route to get out of danger, or to wait short of it."""
    return state.route[slot].yields_until > state.tick and state.movement[slot].yields_to == slot


@helper
def halt(state: RoutePart, slot: int) -> None:
    set_claim(state, slot, NOWHERE)
    head_for(state, slot, NOWHERE)


@helper
def leave_map(state: RoutePart, slot: int) -> None:
    """Take a living unit off its cells."""
    set_occupant(state, slot, NOBODY)
    state.route[slot].yields_until = 0
    halt(state, slot)
    state.route[slot].index = state.route[slot].length = 0


@helper
def holds_seen_stranger(state: KnowledgePart, team: int, cell: int) -> bool:
    """Whether a team sees a unit of another side in a cell."""
    other = state.occupant[cell]
    if other == NOBODY or is_friend(state, team, other):
        return False
    if is_watched(state, team, other):
        return contact_of(state, team, other).seen_at == state.tick
    return team_sees(state, team, cell)


@inline
def lacks_layers(state: UnitPart, slot: int, layers: int) -> bool:
    """Whether Python must first make some of these layers for a unit's team. If so, they are asked for."""
    if layers == 0 or (state.buffers.tick == state.tick and not layers & ~state.buffers.lent[team_of(state, slot)]):
        return False
    state.wanted_layers = layers
    return True


@helper
def _is_square_free(state: NavigationParts, slot: int, cell: int, minds_strangers: bool) -> bool:
    left, top, right, bottom = square_at(state.grid, cell, extent_of(state, slot))
    for y in range(top, bottom):
        for part in range(y * state.grid.width + left, y * state.grid.width + right):
            if claimant(state, side_of(state, slot), part) not in (NOBODY, slot):
                return False
            if minds_strangers and holds_seen_stranger(state, team_of(state, slot), part):
                return False
    return True


@inline
def can_claim(state: NavigationParts, slot: int, cell: int) -> bool:
    """Whether no friend has claimed any of the cells that a unit would cover there."""
    if extent_of(state, slot):
        return _is_square_free(state, slot, cell, False)
    return claimant(state, side_of(state, slot), cell) in (NOBODY, slot)


@inline
def is_free_for(state: NavigationParts, slot: int, cell: int) -> bool:
    """Whether a unit could stand on a cell, and knows of no other that has or holds any that it would cover."""
    if not can_stand(nav_of(state, slot), cell):
        return False
    if extent_of(state, slot):
        return _is_square_free(state, slot, cell, True)
    if claimant(state, side_of(state, slot), cell) not in (NOBODY, slot):
        return False
    return state.occupant[cell] == NOBODY or not holds_seen_stranger(state, team_of(state, slot), cell)


@inline
def keeps_together(state: UnitPart, side: int) -> bool:
    """After long enough without meeting an enemy, a side fans out to search."""
    return state.tick - state.teams[side].met_at < _FAN_OUT_AFTER


@kernel
def index_units(state: RoutePart) -> None:
    """Work out who is where, and who has claimed what, in a state whose indexes are empty."""
    for slot in range(state.slot_count):
        if state.health[slot].alive:
            set_occupant(state, slot, slot)
            claim = state.claim[slot]
            cell, gathers_at, is_chosen, claim.cell = claim.cell, claim.gathers_at, claim.is_chosen, NOWHERE
            set_claim(state, slot, cell)
            claim.gathers_at, claim.is_chosen = gathers_at, is_chosen
