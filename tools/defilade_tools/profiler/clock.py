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
        stamps = [(name, system.stamp) for name, system in battle.systems.items()]
        compiled = enumerate(
            sim.scenario.library.rulebook.system_names, battle.commanders.stamp_of(battle.state.team_count)
        )
        for stamp, name in reversed(list(compiled)):  # each comes straight after the engine's own of its phase
            stamps.insert([each for each, _ in stamps].index(name.partition("/")[0]) + 1, (name, stamp))
        commanders = [(plan.label, battle.commanders.stamp_of(team)) for team, plan in sim.scenario.commanders.items()]
        first = [name for name, _ in stamps].index("decisions")
        stamps[first:first], self._commanders = commanders, range(first, first + len(commanders))
        self.names, self._order = [name for name, _ in stamps], [*(stamp for _, stamp in stamps), CLOSING]
        buffers = battle.state.borrowed()
        buffers.stamps, buffers.clock = np.zeros(max(self._order) + 1, np.int64), clock_address()
        self._latest = buffers.stamps.data
        self._ticks: list[bytes] = []

    def note(self) -> None:
        self._ticks.append(self._latest.tobytes())

    def take(self) -> NDArray[np.int64]:
        """Nanosecond stamps [tick, system + 1] of the ticks noted since the last call; `np.diff` gives times."""
        stamps = np.frombuffer(b"".join(self._ticks), np.int64).reshape(-1, len(self._latest))[:, self._order]
        self._ticks.clear()
        for column in reversed(self._commanders):  # one that did not think has the stamp of an earlier tick
            stamps[:, column] = np.where(stamps[:, column] < stamps[:, 0], stamps[:, column + 1], stamps[:, column])
        return stamps
