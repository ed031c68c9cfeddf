"""A team's picture of the battle, as arrays. Each is made from what the team knows, and only when asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from defilade.compiled import F64, flat, kernel
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.state import State, contact_of, team_board
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_numbers
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import point_of
from defilade.grid.sight import bit_at, in_view, unpack_board, view_from
from defilade.influence.spread import add_heat

BUILT_IN_LAYERS = {
    "threat": "heat from hazards and known enemies",
    "friendly": "the same heat, from the team's own units",
    "front": "where the two meet: the lesser of threat and friendly",
    "exposure": "how many known enemies could shoot at the cell",
    "danger": "damage a tick from hazards, and from blasts to come",
    "cover": "the share of directions that low cover shields",
    "lost": "the chance that a lost enemy is in the cell, summed over them",
    "terrain": "the cost of the ground, without heat",
    "visible": "1 where the team sees",
}


@kernel
def _add_friends(state: State, team: int, layer: F64) -> None:
    side = state.teams[team]
    for row in range(side.first, side.first + side.size):
        unit = state.units[row]
        kind = state.kinds[unit.kind]
        if unit.alive:
            add_heat(state.spread, flat(layer), unit.cell, kind.heat_strength, kind.heat_decay, 1.0)


@kernel
def _add_exposure(state: State, team: int, layer: F64) -> None:
    width, cells = state.grid.width, flat(layer)
    for row in range(len(state.units)):
        contact, kind = contact_of(state, team, row), state.kinds[state.units[row].kind]
        if not (contact.known and kind.weapon_reach):
            continue
        view, weight = view_from(state.views, contact.cell, kind.weapon_reach), fade_level(state, contact) / FADE_LEVELS
        for y in range(view.top, view.bottom + 1):
            for x in range(view.left, view.right + 1):
                cells[y * width + x] += weight * (state.grid.open[y * width + x] & in_view(state.views, view, x, y))


@kernel
def _add_lost(state: State, team: int, layer: F64) -> None:
    """Share each lost enemy evenly among the unseen cells that it could have walked to."""
    front, visible, cells = state.spread.front, team_board(state, state.visible, team), flat(layer)
    for row in range(len(state.units)):
        contact = contact_of(state, team, row)
        if not contact.known or contact.seen_at == state.tick:
            continue
        walked = 1.5 + state.kinds[state.units[row].kind].speed * (state.tick - contact.noticed_at)
        restart(front, False, 0)
        seed(front, contact.cell, 0.0)
        flood(front, state.grid, state.ground, 1.0, walked)
        count = 0
        for adding in (False, True):
            for index in range(front.seen_count):
                cell = front.seen[index]
                x, y = point_of(cell, state.grid)
                if front.labels[cell] <= walked and not bit_at(visible, state.views.row_words, x, y):
                    count += not adding
                    cells[cell] += 1 / count if adding else 0.0


_SUMS = {"friendly": _add_friends, "exposure": _add_exposure, "lost": _add_lost}


class Layers:
    """One team's layers. `own` are a user's: functions of no arguments, by name."""

    def __init__(self, state: State, team: int, own: dict[str, Callable[[], Any]]) -> None:
        self._state, self._team, self._own = state, team, own
        self._made: dict[str, F64] = {}
        self._making: set[str] = set()

    @property
    def names(self) -> list[str]:
        return [*BUILT_IN_LAYERS, *self._own]

    def forget(self) -> None:
        """Drop what was made; the battle has moved on."""
        self._made.clear()

    def get(self, name: str) -> F64:
        if name not in self._made:
            layer = self._make(name)
            layer.flags.writeable = False
            self._made[name] = layer
        return self._made[name]

    def _make(self, name: str) -> F64:
        state, team = self._state, self._team
        if name in _SUMS:
            layer = np.zeros(state.terrain.shape)
            _SUMS[name](state, team, layer)
            return layer
        match name:
            case "threat":
                return np.array(state.heat[team])
            case "danger":
                return state.danger.copy()
            case "terrain":
                return state.ground.copy()
            case "front":
                return np.minimum(self.get("threat"), self.get("friendly"))
            case "cover":
                return np.bitwise_count(state.shelter) * state.grid.open / 8
            case "visible":
                return unpack_board(state.visible[team], state.terrain.width).astype(np.float64)
        if name not in self._own:
            raise DefiladeError(unknown("layer", name, self.names))
        return self._make_own(name)

    def _make_own(self, name: str) -> F64:
        if name in self._making:
            raise DefiladeError(f"layer {name!r} is made from itself")
        self._making.add(name)
        try:
            layer = np.array(as_numbers(self._own[name](), f"layer {name!r}"), np.float64, order="C")
        finally:
            self._making.discard(name)
        if layer.shape != self._state.terrain.shape:
            raise DefiladeError(f"layer {name!r} has shape {layer.shape}, not the map's {self._state.terrain.shape}")
        if not np.isfinite(layer).all():
            raise DefiladeError(f"layer {name!r} holds {layer[~np.isfinite(layer)][0]}; its values must be finite")
        return layer
