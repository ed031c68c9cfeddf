"""Timing each system of a Simulation, without changing what it does."""

from time import perf_counter_ns

import esper
import numpy as np
from numpy.typing import NDArray

from defilade.simulation import Simulation


class SystemClock(esper.Processor):
    """Runs a Simulation's systems in esper's place, noting the time before the first and after each."""

    def __init__(self, sim: Simulation) -> None:
        self.names = list(sim.battle.systems)
        self._systems = [system.process for system in sim.battle.systems.values()]
        self._stamps: list[int] = []
        sim.battle.stand_in, self.priority = self, 1
        sim.battle.set_added_processors(sim.battle.added_processors())

    def process(self, battle: object) -> None:
        note, now = self._stamps.append, perf_counter_ns
        note(now())
        for process in self._systems:
            process(battle)
            note(now())

    def take(self) -> NDArray[np.int64]:
        """Nanosecond stamps [tick, system + 1] of the whole ticks since the last call; `np.diff` gives times."""
        whole = len(self._stamps) - len(self._stamps) % (len(self.names) + 1)
        stamps = np.array(self._stamps[:whole], np.int64).reshape(-1, len(self.names) + 1)
        del self._stamps[:]
        return stamps
