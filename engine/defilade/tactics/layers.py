"""A team's picture of the battle, as arrays. Each is made from what the team knows, and only when asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, copy_items, inline, kernel
from defilade.ecs.components import ON_GROUND
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.model import weapon_against
from defilade.ecs.parts import NO_BUFFERS, KnowledgePart, SightParts, UnitPart
from defilade.ecs.schedule import BETWEEN_TICKS, DECISIONS
from defilade.ecs.state import State, cell_of, contact_of, extent_of, team_bitmap
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_numbers
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.frontier import flood, restart, seed
from defilade.grid.moves import point_of
from defilade.grid.sight import bit_at, in_view, unpack_bitmap
from defilade.tactics.friendly import add_heat_of_kind, friendly_heat, recheck_friends
from defilade.tactics.watchers import count_of_sources, watcher

BUILT_IN_LAYERS = {
    "threat": "heat from hazards and known enemies",
    "friendly": "the same heat, from the units of the team and its allies",
    "front": "where the two meet: the lesser of threat and friendly",
    "exposure": "how many known enemies and turrets could shoot at the cell",
    "danger": "damage a tick from hazards, and from blasts to come",
    "cover": "the share of directions that cover shields",
    "lost": "the chance that a lost enemy is in the cell, summed over them",
    "terrain": "the cost of the ground, without heat",
    "visible": "1 where the team sees",
    "elevation": "the height of the ground, in cell widths",
    "dead_ground": "1 where no known enemy or turret could see",
    "air_threat": "the heat that fliers feel, from what could hit them",
}


@kernel
def _take_own_heat(state: UnitPart, slot: int, layer: F64) -> None:
    add_heat_of_kind(state, state.identity[slot].kind, cell_of(state, slot), layer, -1.0)


@kernel
def _add_friends(state: KnowledgePart, team: int, layer: F64) -> None:
    recheck_friends(state)
    copy_items(layer, friendly_heat(state, state.model.relations[team].side, 0, state.cells))


@inline
def _extent_of_source(state: UnitPart, source: int) -> int:
    return extent_of(state, source) if source < state.slot_count else 0


@kernel
def _add_exposure(state: SightParts, team: int, layer: F64) -> None:
    grid, lines = state.grid, state.work.lines
    for source in range(count_of_sources(state)):
        cell, reach = watcher(state, team, source)
        least, is_lobbed, weight, extent = 0, False, 1.0, _extent_of_source(state, source)
        if source >= state.slot_count:
            turret = state.turrets[source - state.slot_count]
            least, reach = turret.least_reach, 0 if turret.cannot_hit >> ON_GROUND & 1 else reach
        if reach and source < state.slot_count:
            weapon = weapon_against(state.model, state.identity[source].kind, ON_GROUND)
            least, reach, is_lobbed = weapon.least_reach, weapon.reach, weapon.indirect != 0
            weight = fade_level(state, contact_of(state, team, source)) / FADE_LEVELS
        if not reach:
            continue
        view, (from_x, from_y) = view_from_square(lines, cell, reach, extent, 0), point_of(cell, grid)
        for y in range(view.top, view.bottom + 1):
            for x in range(view.left, view.right + 1):
                in_range = least <= gap_between(x - from_x, y - from_y, extent, 0) <= reach
                if in_range and (is_lobbed or in_view(lines, view, x, y)):
                    layer[y * grid.width + x] += weight * state.spread.inhabited[y * grid.width + x]


@kernel
def _add_dead_ground(state: SightParts, team: int, layer: F64) -> None:
    width = state.grid.width
    for cell in range(len(layer)):
        layer[cell] = state.spread.inhabited[cell]
    for source in range(count_of_sources(state)):
        cell, reach = watcher(state, team, source)
        if reach:
            view = view_from_square(state.views, cell, reach, _extent_of_source(state, source), 0)
            for y in range(view.top, view.bottom + 1):
                for x in range(view.left, view.right + 1):
                    layer[y * width + x] *= not in_view(state.views, view, x, y)


@kernel
def _add_lost(state: KnowledgePart, team: int, layer: F64) -> None:
    """Share each lost enemy evenly among the unseen cells that it could have walked to."""
    frontier, visible = state.spread.frontier, team_bitmap(state, state.visible, team)
    for slot in range(state.slot_count):
        contact = contact_of(state, team, slot)
        if not contact.known or contact.seen_at == state.tick:
            continue
        kind = state.model.kinds[state.identity[slot].kind]
        walked = 1.5 + contact.error + kind.speed * (state.tick - contact.noticed_at)
        restart(frontier, False, 0)
        seed(frontier, contact.cell, 0.0)
        flood(frontier, state.work.navs[kind.nav].grid, state.work.navs[kind.nav].ground, 1.0, walked)
        count = 0
        for adding in (False, True):
            for index in range(frontier.seen_count):
                cell = frontier.seen[index]
                x, y = point_of(cell, state.grid)
                if frontier.labels[cell] <= walked and not bit_at(visible, state.views.row_words, x, y):
                    count += not adding
                    layer[cell] += 1 / count if adding else 0.0


_SUMS = {"friendly": _add_friends, "exposure": _add_exposure, "lost": _add_lost, "dead_ground": _add_dead_ground}

_WHATEVER_THE_TILES = ("visible", "elevation")
OnKnownMap = Callable[[State, int], State]


class Layers:
    """One battle's layers. Those made in a tick stay apart from those made between ticks, so looking changes nothing.

    `make_own` gives a user's layer, from a team's number and the layer's name. Between ticks the array that it gave is
    read afresh at each use, so that edits to it count at once.

    `on_known_map` gives the state as it would be on the map that a team knows; without it, all know the true one.
    """

    def __init__(
        self, state: State, make_own: Callable[[int, str], Any] | None = None, on_known_map: OnKnownMap | None = None
    ) -> None:
        self._state, self._make_own, self._on_known_map = state, make_own, on_known_map
        self._as_known: dict[int, State] = {}  # by team
        self._made: dict[tuple[int, str], F64] = {}
        self._given: dict[tuple[int, str], Any] = {}
        self._making: set[tuple[int, str]] = set()
        self._places: dict[tuple[int, int], int] = {}
        self._made_in: tuple[int, int] | None = None

    def forget(self) -> None:
        """Drop what was made; the battle has been changed."""
        self._made_in = None
        if self._state.buffers is not NO_BUFFERS:
            self._state.buffers.tick = -1

    def get(self, team: int, name: str) -> F64:
        self._keep_up()
        if (team, name) not in self._made or self._is_live(name):
            layer = self._make(team, name).reshape(self._state.model.terrain.shape)
            layer.flags.writeable = False
            self._made[team, name] = layer
        return self._made[team, name]

    def friendly_without(self, slot: int) -> F64:
        """A copy of the layer "friendly" of a unit's team, less that unit's own heat."""
        team = self._state.columns.identity.team[slot]
        layer = self.get(team, "friendly").copy()
        _take_own_heat(self._known_to(team), slot, layer)
        self._state.attached()
        return layer

    def source(self, team: int, name: str) -> NDArray[Any]:
        """As `get`, but a user's array is not copied, nor are its values checked."""
        self._keep_up()
        return self._users(team, name) if self._is_live(name) else self.get(team, name)

    def lend(self, team: int, layers: int, cells: tuple[slice, slice] = np.s_[:, :]) -> None:
        """Put layers, given as a bit for each of the model's names, where kernels look for them.

        Between ticks, only these `cells` of users' layers are put there.
        """
        state, buffers = self._state, self._state.borrowed()
        self._keep_up()
        for number, name in enumerate(state.model.layer_names):
            if layers >> number & 1 and (self._is_live(name) or not buffers.lent[team] >> number & 1):
                layer, place = self.source(team, name), self._places.setdefault((team, number), len(self._places))
                if (place + 1) * state.cells > len(buffers.layers):
                    buffers.layers = np.pad(buffers.layers, (0, state.cells))
                lent = buffers.layers[place * state.cells :][: state.cells].reshape(layer.shape)
                if self._is_live(name):
                    lent[cells] = _without_nan(layer[cells], name)
                else:
                    lent[:] = layer
                buffers.places[team, number] = place
                buffers.lent[team] |= 1 << number
        buffers.tick = state.tick if DECISIONS <= state.phase < BETWEEN_TICKS else -1

    def _is_live(self, name: str) -> bool:
        return name not in BUILT_IN_LAYERS and not self._state.in_tick

    def _keep_up(self) -> None:
        state = self._state
        moment = state.tick, (state.phase >= DECISIONS) + (state.phase == BETWEEN_TICKS)
        if moment != self._made_in:
            self._made.clear()
            self._as_known.clear()
            self._given.clear()
            self._made_in, state.borrowed().lent[:] = moment, 0

    def _known_to(self, team: int) -> State:
        """It takes the workspace to that team's map, so attach the true state again afterwards."""
        if self._on_known_map is None or not self._state.is_behind(team):
            return self._state.attached()
        if team not in self._as_known:
            self._as_known[team] = self._on_known_map(self._state, team)
        return self._as_known[team].attached()

    def _make(self, team: int, name: str) -> F64:
        if name not in BUILT_IN_LAYERS:
            return np.array(_without_nan(self._users(team, name), name), np.float64, order="C")
        layer = self._built_in(self._state if name in _WHATEVER_THE_TILES else self._known_to(team), team, name)
        self._state.attached()
        return layer

    def _built_in(self, state: State, team: int, name: str) -> F64:
        if name in _SUMS:
            layer = np.zeros(state.cells)
            _SUMS[name](state, team, layer)
            return layer
        match name:
            case "threat":
                return np.array(state.heat.reshape(state.team_count, -1)[team])
            case "air_threat":
                return np.array(
                    (state.air_heat if state.has_air_heat else state.heat).reshape(state.team_count, -1)[team]
                )
            case "danger":
                return np.array(state.danger.reshape(state.team_count, -1)[team])
            case "terrain":
                return state.work.navs[0].ground.copy()
            case "elevation":
                return state.model.heights.copy() if state.model.heights.size else np.zeros(state.cells)
            case "front":
                return np.minimum(self.get(team, "threat"), self.get(team, "friendly"))
            case "cover":
                return np.bitwise_count(state.shelter) * state.grid.open / 8
        bitmap = state.visible.reshape(state.team_count, state.grid.height, -1)[team]
        return unpack_bitmap(bitmap, state.grid.width).astype(np.float64)

    def _users(self, team: int, name: str) -> NDArray[Any]:
        if (team, name) not in self._given:
            if name not in self._state.model.layer_names:
                raise DefiladeError(unknown("layer", name, self._state.model.layer_names))
            assert self._make_own is not None
            if (team, name) in self._making:
                raise DefiladeError(f"layer {name!r} is made from itself")
            self._making.add((team, name))
            try:
                self._given[team, name] = self._make_own(team, name)
            finally:
                self._making.discard((team, name))
        layer = as_numbers(self._given[team, name], f"layer {name!r}")
        if layer.shape != (shape := self._state.model.terrain.shape):
            raise DefiladeError(f"layer {name!r} has shape {layer.shape}, not the map's {shape}")
        return layer


def _without_nan(values: NDArray[Any], name: str) -> NDArray[Any]:
    if np.count_nonzero(np.isnan(values)):
        raise DefiladeError(f"layer {name!r} holds nan; give those cells a number, or inf or -inf")
    return values
