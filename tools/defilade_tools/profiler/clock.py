"""Timing each system of a Simulation, without changing what it does."""

from array import array
from time import perf_counter_ns

import esper
import numpy as np
from numpy.typing import NDArray

from defilade.simulation import Simulation


class _Stamp(esper.Processor):
    def __init__(self, stamps: "array[int]") -> None:
        self._append = stamps.append

    def process(self, battle: object) -> None:
        self._append(perf_counter_ns())


class SystemClock:
    """Notes the time before the first system and after each. Use one for a Simulation at most."""

    def __init__(self, sim: Simulation) -> None:
        self.names = list(sim.battle.systems)
        self._stamps = array("q")
        priorities = [system.priority for system in sim.battle.systems.values()]
        with sim.world:
            for priority in (priorities[0] + 1, *(each - 1 for each in priorities)):
                esper.add_processor(_Stamp(self._stamps), priority)

    def take(self) -> NDArray[np.int64]:
        """Nanosecond stamps [tick, system + 1] of the whole ticks since the last call; `np.diff` gives times."""
        whole = len(self._stamps) - len(self._stamps) % (len(self.names) + 1)
        stamps = np.array(self._stamps[:whole], np.int64).reshape(-1, len(self.names) + 1)
        del self._stamps[:]
        return stamps
