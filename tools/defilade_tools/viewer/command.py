"""Taking command: which units are selected, and the orders that they are given."""

from collections.abc import Callable

import numpy as np

from defilade.behaviours.nodes import OrderData
from defilade.compiled import I64
from defilade.ecs.components import NOBODY
from defilade.ecs.events import team_in, unit_name
from defilade.errors import DefiladeError
from defilade.orders.advance import advance
from defilade.orders.attack import attack
from defilade.orders.move import move
from defilade.orders.wait import wait
from defilade.replay import Frame
from defilade.tactics.terms import TARGET
from defilade_tools.viewer.board.moment import Flags
from defilade_tools.viewer.board.picking import Picker
from defilade_tools.viewer.board.selection import keys_of
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.player_input import PlayerInput


class Command:
    """It acts on the tick in view. `picker` gives the last drawing's. Points are in the layout's pixels."""

    def __init__(self, player: Player, picker: Callable[[], Picker]) -> None:
        self._player, self._picker = player, picker

    def toggle(self, point: complex) -> None:
        """Add the unit there to the selection, or take it out. One of another team begins a new selection."""
        view, unit = self._player.view, self._picker().unit_at(point)
        if unit is not None:
            kept = [name for name in view.selection if team_in(name) == team_in(unit)]
            view.select([name for name in kept if name != unit] + [unit] * (unit not in kept))

    def select_box(self, corner: complex, opposite: complex) -> None:
        """The living of one team: the one in view if it has any there, and otherwise the one that has most."""
        view, rows, frame = self._player.view, self._picker().rows_within(corner, opposite), self._picker().now.frame
        teams = frame.cast[1, rows]
        team = view.team if view.belief or view.team in teams or not len(rows) else np.bincount(teams).argmax()
        view.select([frame.name_of(row) for row in rows[teams == team].tolist()])

    def select_team(self) -> None:
        view, frame = self._player.view, self._frame()
        rows = np.flatnonzero(_living(frame) & (frame.cast[1] == view.team))
        view.select([frame.name_of(row) for row in rows.tolist()])

    def select_squad(self, place: int) -> None:
        """By its place among the squads of the team in view."""
        squads = self._squads()
        if place >= len(squads):
            raise DefiladeError(f"{self._team_name()} has no squad {place + 1}.")
        if not (names := self._names_in(squads[place])):
            raise DefiladeError(f"{squads[place]} has no living unit at this tick.")
        self._player.view.select(names)

    def next_squad(self) -> None:
        """The next that has a living unit, after that of the selection."""
        view = self._player.view
        squads = [names for squad in self._squads() if (names := self._names_in(squad))]
        if not squads:
            raise DefiladeError(f"{self._team_name()} has no living unit at this tick.")
        chosen = set(view.selection)
        now = next((place for place, names in enumerate(squads) if not chosen.isdisjoint(names)), -1)
        view.select(squads[(now + 1) % len(squads)])

    def aim(self, verb: str) -> None:
        """The next click on the map says where. Asking again takes that back."""
        self._selected()
        self._player.view.aiming = None if self._player.view.aiming == verb else verb

    def give(self, verb: str, point: complex | None = None, may_attack: bool = False) -> None:
        """`verb` is "move", "advance", "attack", "hold" or "hand back". `may_attack` is for an enemy at `point`."""
        player, keys = self._player, self._selected()
        live, tick = player.live, player.view.tick
        who = unit_name(keys[0], player.view.replay.layout.team_names) if len(keys) == 1 else f"{len(keys)} units"
        if verb == "hand back":
            player.direct(lambda player_input: _hand_back(player_input, keys))
            words = "handed back"
        else:
            order, words = self._order(verb, point, may_attack or verb == "attack")
            player.direct(lambda player_input: player_input.order(keys, order))
        player.view.aiming = None
        player.tell(f"{who}: {words}" + f". Branched at tick {tick}" * (player.live is not live))

    def _order(self, verb: str, point: complex | None, may_attack: bool) -> tuple[OrderData, str]:
        view, frame = self._player.view, self._frame()
        if verb == "hold":
            return OrderData.of(wait()), "hold"
        cell, team, why = self._picker().cell_at(point), view.selection_team, ""
        assert point is not None and team is not None
        row = self._enemy_at(point, team) if may_attack else None
        if row is not None and frame.contacts(team, "known")[row]:
            order = attack(TARGET)._replace(target=int(keys_of(frame)[row]))
            return OrderData.of(order), f"attack {frame.name_of(row)}"
        if row is not None:  # an attack would fail at once
            verb, why = "advance", f", as they do not know of {frame.name_of(row)}"
        if verb == "attack":
            raise DefiladeError("There is no enemy there to attack.")
        return OrderData.of(move(cell) if verb == "move" else advance(cell)), f"{verb} to {cell}{why}"

    def _enemy_at(self, point: complex, team: int) -> int | None:
        """The row of one that is drawn there, be it only where it is remembered."""
        picker, sides = self._picker(), np.array(self._player.view.replay.setting.sides)
        theirs = sides[picker.now.frame.cast[1]]
        row = picker.contact_at(point, (theirs != sides[team]) & (theirs != NOBODY))
        # The picture may be a tick behind.
        frame = self._frame()
        is_there = row is not None and row < frame.cast.shape[1] and frame.name_of(row) == picker.now.frame.name_of(row)
        return row if is_there else None

    def _selected(self) -> list[int]:
        """The keys of those that are alive."""
        self._player.require_live()
        view, frame = self._player.view, self._frame()
        keys: I64 = np.intersect1d(view.selected_keys(), keys_of(frame)[_living(frame)])
        if not len(keys):
            raise DefiladeError(
                "No selected unit is alive at this tick."
                if view.selection
                else "Select units first: click one, Shift-drag a box, or press Tab for a squad."
            )
        return list(keys.tolist())

    def _frame(self) -> Frame:
        return self._player.view.replay.frame(self._player.view.tick)

    def _team_name(self) -> str:
        return self._player.view.replay.layout.team_names[self._player.view.team]

    def _squads(self) -> list[str]:
        return self._player.require_live().player_input.squads(self._team_name())

    def _names_in(self, squad: str) -> list[str]:
        frame = self._frame()
        keys = np.intersect1d(self._player.require_live().player_input.members(squad), keys_of(frame)[_living(frame)])
        return [unit_name(key, frame.layout.team_names) for key in keys.tolist()]


def _living(frame: Frame) -> Flags:
    return np.asarray((frame.units("alive") > 0) & (frame.cast[0] > 0))


def _hand_back(player_input: PlayerInput, keys: list[int]) -> None:
    if not player_input.hand_back(keys):
        raise DefiladeError("No selected unit is under your command.")
