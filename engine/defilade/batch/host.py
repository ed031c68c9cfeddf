"""Starting and running one worker's battles, one after another."""

import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator

from defilade.batch.clocks import Clock
from defilade.battle.outcome import Result
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation

_CACHED_CELLS = 2**16  # of the maps that a worker keeps caches for
_SLICE_SECONDS = 0.02  # between looks at the clock
_FIRST_SLICE, _LONGEST_SLICE = 32, 4096  # ticks


class Host:
    """A worker's caches and clock. Hosts that share the lock `own_code` never run users' code at the same time."""

    _warm: Scenario  # the one that was last given, or its twin

    def __init__(self, clock: Clock, own_code: "threading.Lock | None" = None) -> None:
        self.clock, self._own_code = clock, own_code or threading.Lock()
        self._cached = weakref.WeakSet[Scenario]()
        self._cached_cells = 0
        self._given: Scenario | None = None
        self._sim: Simulation | None = None
        self._slice = _FIRST_SLICE

    @contextlib.contextmanager
    def battle(self, scenario: Scenario, seed: int) -> Iterator[Simulation]:
        """The battle at tick 0. Do not keep it."""
        if scenario is not self._given:
            self._warm = self._with_caches(scenario)
            self._given, self._sim, self._slice = scenario, None, _FIRST_SLICE
        if scenario.has_own_code:
            with self._own_code:
                sim = Simulation(self._warm, seed)
                if _may_call_python(sim):
                    yield sim
                    return
        elif self._sim is None:
            sim = Simulation(self._warm, seed)
        else:
            sim, self._sim = self._sim, None  # one that ends in an error is not used again
            sim.reset(seed)
        yield sim
        self._sim = sim

    def run(self, sim: Simulation, each_tick: Callable[[Simulation], object] | None = None) -> Result:
        """As `sim.run`, but in slices, between which the clock may stop it."""
        while (result := sim.result) is None:
            tick, start = sim.tick, time.perf_counter()
            sim.run(each_tick, ticks=self._slice)
            ticks_a_second = (sim.tick - tick) / max(time.perf_counter() - start, 1e-6)
            self._slice = min(1 + int(ticks_a_second * _SLICE_SECONDS), _LONGEST_SLICE)
            self.clock.check()
        return result

    def _with_caches(self, scenario: Scenario) -> Scenario:
        """Caches live as long as their Scenario, so after the first few, each gets a twin that is soon dropped."""
        if scenario not in self._cached:
            if self._cached_cells >= _CACHED_CELLS:
                twin = Scenario.__new__(Scenario)
                vars(twin).update(vars(scenario), _blueprint=None)
                return twin
            self._cached.add(scenario)
            self._cached_cells += scenario.terrain.tiles.size
        return scenario


def _may_call_python(sim: Simulation) -> bool:
    battle, scenario = sim.battle, sim.scenario
    has_hooks = battle.plugins or scenario.commanders or scenario.library.layers
    return bool(has_hooks or battle.scheduler.scripts or battle.blueprint.arrivals)
