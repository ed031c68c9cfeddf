"""Timing each system of a Simulation, without changing what it does."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled.clock import clock_address
from defilade.ecs.schedule import CLOSING
from defilade.simulation import Simulation


class SystemClock:
    """Has the battle stamp the time at which each system begins. Call `note` after every tick."""

    def __init__(self, sim: Simulation) -> None:
        battle = sim.battle
        self.names, loans = list(battle.systems), battle.state.borrowed()
        self._order = [*(system.stamp for system in battle.systems.values()), CLOSING]
        loans.stamps, loans.clock = np.zeros(len(self._order), np.int64), clock_address()
        self._latest = loans.stamps.data
        self._ticks: list[bytes] = []

    def note(self) -> None:
        self._ticks.append(self._latest.tobytes())

    def take(self) -> NDArray[np.int64]:
        """Nanosecond stamps [tick, system + 1] of the ticks noted since the last call; `np.diff` gives times."""
        stamps = np.frombuffer(b"".join(self._ticks), np.int64).reshape(-1, len(self._order))
        self._ticks.clear()
        return stamps[:, self._order]
