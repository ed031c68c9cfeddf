"""A battle that runs as it is watched."""

import time
from collections.abc import Callable

import numpy as np

from defilade.battle.snapshots import given_before
from defilade.compiled import F64
from defilade.errors import DefiladeError
from defilade.replay import Recorder
from defilade.scenario.budgets import DEFAULT_TICK_BUDGET, WHOLE_TICK
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.profiler.clock import SystemClock
from defilade_tools.viewer.player_input import PlayerInput
from defilade_tools.viewer.view import Timings, View

_TICKS_AFTER_A_COMMAND = 300


class Live:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.sim = Simulation(scenario, seed)
        self.recorder = Recorder(self.sim)
        self.replay = self.recorder.replay
        self.player_input = PlayerInput(self.sim)
        self.error = ""
        self._clock = SystemClock(self.sim)
        self._runs_until = 0  # a decided battle still answers the sandbox

    @property
    def can_go_on(self) -> bool:
        return not self.error and (self.sim.result is None or self.sim.tick < self._runs_until)

    def view(self) -> View:
        own_layers = tuple(self.sim.scenario.library.layers)
        view = View(self.replay, self.replay.first_tick, own_layers=own_layers, own_layer=self._layer, is_live=True)
        view.player_input = self.player_input
        return view

    def run_to(self, tick: int, seconds: float = np.inf) -> None:
        """Stops early at the end of the battle, at an error, or when the time is up."""
        deadline = time.perf_counter() + seconds
        while self.sim.tick < tick and self.can_go_on and time.perf_counter() < deadline:
            try:
                self.player_input.before_tick()
                self.recorder.step()
                self._clock.note()
            except DefiladeError as error:
                self.error = str(error)

    def commanded(self, tick: int, command: Callable[["Live"], object]) -> "Live":
        """This battle with a command given at `tick`: itself, or a branch if it has gone past that tick."""
        live = self if tick == self.sim.tick else self._branch(tick)
        command(live)
        live._runs_until = tick + _TICKS_AFTER_A_COMMAND * (live.sim.result is not None)
        return live

    def take_timings(self) -> Timings | None:
        """The means since the last call, if any tick has run."""
        stamps = self._clock.take()
        if not len(stamps):
            return None
        times = (np.diff(stamps).mean(axis=0) / 1000).tolist()
        budget = self.sim.scenario.budgets.get(WHOLE_TICK, DEFAULT_TICK_BUDGET)
        return Timings(tuple(zip(self._clock.names, times, strict=True)), budget)

    def _branch(self, tick: int) -> "Live":
        branch = Live(self.sim.scenario, self.replay.header.seed)
        branch._runs_until = tick
        for command in given_before(self.sim.commands, tick):
            branch.run_to(command.tick)
            branch.player_input.give(command)
        branch.run_to(tick)
        if branch.error:
            raise DefiladeError(branch.error)
        return branch

    def _layer(self, team: int, name: str) -> F64:
        if self.error:
            raise DefiladeError("not after an error")
        return self.sim.team(self.replay.header.teams[team].name).layer(name)
