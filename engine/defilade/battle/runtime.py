"""A whole battle: its core, with the ways to start it, command it and decide it."""

import threading
from typing import Any

import numpy as np

from defilade.battle.boards import note_board_changes, watch_boards
from defilade.battle.changes import behaviour_of, carry_out, heal
from defilade.battle.core import BattleCore, as_seed
from defilade.battle.digest import state_hash
from defilade.battle.entities import add_threat_entity
from defilade.battle.forecast import imagine
from defilade.battle.outcome import Result, figures_of
from defilade.battle.runner import require_between_ticks
from defilade.battle.setup import set_up, warm_up
from defilade.battle.units import meet_units
from defilade.behaviours.nodes import Tree
from defilade.behaviours.roster import Group
from defilade.behaviours.script import Behaviour
from defilade.behaviours.views import Unit
from defilade.commanders.forecast import Forecast
from defilade.control import commands
from defilade.control.commands import Command, History, TakeOver, held_in
from defilade.ecs.components import NOBODY, PRESENT
from defilade.grid.checks import as_number
from defilade.systems.outcome import DECLARED, REASONS


class Runtime(BattleCore):
    """What a Simulation holds, and a plugin is given as its Battle."""

    _is_commanding = False

    def heal(self, unit: Unit | str, health: float) -> None:
        """Give a living `unit` so many points of `health`, up to its type's. For the dead there is `revive`."""
        # Systems heal many units every tick, and what a system does need not be made into a command.
        if self.unread is not None and type(unit) is Unit and self.state.runner == threading.get_ident():
            heal(self, self.roster.slots[unit.key], as_number(health, "health"))
        else:
            super().heal(unit, health)

    def start(self, seed: int, agents: TakeOver | None = None, looks: bool = True) -> None:
        """Become the scenario at tick 0, from `seed`. Processors and handlers that a program added stay.

        `agents` is then its first command. If not `looks`, sight is not worked out before the first tick.
        """
        roster, seed = self.roster, as_seed(seed)
        steered = [] if agents is None else [roster.team_number(name) for name in agents.teams]
        self.forget_scripts()
        self.first_seed, self.history = seed, History() if agents is None else History().add(agents)
        set_up(self, seed, agents, looks)
        self.commanders.due = {team: 1 for team in self.scenario.commanders if team not in steered}
        self.start_plugins()
        self.check_components()
        watch_boards(self)
        if not self.blueprint.is_warm:
            warm_up(self)

    def command(self, command: Command) -> Any:
        """Carry out `command`, and between ticks record it."""
        state = self.state
        if state.runner == threading.get_ident() or self._is_commanding:
            return carry_out(command, self)
        require_between_ticks(self)
        if self.watched:
            note_board_changes(self)
        held = held_in(command)
        for each in held:
            each.seal(self.parts)
        self._is_commanding = True  # what a script's `finally` block then does is part of this command
        try:
            answer = carry_out(command, self)
        finally:
            self._is_commanding = False
        for each in held:
            each.release()
        self.keep(command)
        if self.watched:
            watch_boards(self)
        if self.result is None and state.reason:
            self.note_result()
        return answer

    def keep(self, command: Command) -> None:
        """Record `command`, which has been carried out between ticks."""
        self.history = self.history.add(command)
        self.roster.forget_layers()

    def catch_up(self) -> None:
        """Show `terrain`, the roster and the world what kernels have changed and added."""
        state = self.state
        first, state.unreported_from = state.unreported_from, 0
        self._update_terrain_view()
        if 0 < first < state.next_entity:
            units, threats = state.in_use("identity"), state.in_use("threats")["entity"]
            slots = np.flatnonzero((units["entity"] >= first) & (units["status"] == PRESENT))
            meet_units(self, slots[units["entity"][slots].argsort()].tolist(), {})
            for slot in np.flatnonzero(threats >= first).tolist() if self.has_world else ():
                add_threat_entity(self.world, self.roster, slot, int(threats[slot]))

    def note_result(self) -> None:
        """Make `result` from the state of a battle that has just been decided."""
        state = self.state
        winner = None if state.winner == NOBODY else state.model.team_names[state.winner]
        reason = self.reason if state.reason == DECLARED else REASONS[state.reason]
        winners = (
            ()
            if winner is None
            else tuple(state.model.team_names[team] for team in state.model.allies_of(state.winner))
        )
        figures = figures_of(state)
        self.result = Result(winner, reason, state.decided_at, state_hash(self), figures, winners, self.measures)

    def watch_board(self, owner: Group) -> None:
        """The blackboard of `owner` is being handed out between ticks. Writes to it become commands."""
        if owner not in self.watched and not self._is_commanding:
            watch_boards(self, [owner])

    def check_assignment(self, command: commands.Assign, has_goal: bool) -> None:
        """Raise as carrying it out would."""
        behaviour_of(command, self, has_goal)

    def imagine(self, team: int, assume: str | Behaviour | Tree) -> Forecast:
        """For a team's commander."""
        return imagine(self, team, assume)
