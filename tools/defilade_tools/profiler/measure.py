"""Running a battle under the profiler."""

import collections
from array import array
from collections.abc import Callable, Mapping
from time import perf_counter_ns

import numpy as np

from defilade.behaviours.script import Running
from defilade.compiled import F64, I64
from defilade.errors import DefiladeError
from defilade.scenario.budgets import parse_budgets
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.profiler.clock import SystemClock
from defilade_tools.profiler.pauses import watching
from defilade_tools.profiler.report import Profile, ScriptTime


def _counters(sim: Simulation) -> dict[str, "memoryview[int]"]:
    work = sim.battle.state.work
    views, footprints = work.views.cache, work.spread.cache
    return {
        "path queries": work.watch("searches"),
        "shared fields": work.watch("fields"),
        "shared guides": work.watch("guides"),
        "cells expanded": work.watch("expanded"),
        "position queries": work.watch("queries"),
        "squad plans": work.watch("plans"),
        "heat sources": work.watch("heat_sources"),
        "heat cache hits": footprints.watch("hits"),
        "heat cache misses": footprints.watch("misses"),
        "sight cache hits": views.watch("hits"),
        "sight cache misses": views.watch("misses"),
        "tree steps": work.watch("tree_steps"),
        "scripts woken": work.watch("wakes"),
    }


def _time_scripts(sim: Simulation) -> dict[str, "array[int]"]:
    """For each behaviour that is a generator, the start and end of each time that it was woken."""
    scheduler, wake = sim.battle.scheduler, sim.battle.scheduler.wake
    stamps: dict[str, array[int]] = collections.defaultdict(lambda: array("q"))

    def timed_wake(script: Running, slot: int, outcome: int) -> None:
        note = stamps[script.name].append
        note(perf_counter_ns())
        wake(script, slot, outcome)
        note(perf_counter_ns())

    scheduler.wake = timed_wake  # type: ignore[method-assign]
    return stamps


def profile(
    scenario: Scenario,
    seed: int = 0,
    *,
    ticks: int | None = None,
    budgets: Mapping[str, str] | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> Profile:
    """Run a battle to its end, or for `ticks`, and time each system. `budgets` add to the scenario's."""
    if ticks is not None and not (isinstance(ticks, int) and ticks >= 1):
        raise DefiladeError(f"ticks must be a whole number of at least 1, not {ticks!r}")
    limits = scenario.budgets | parse_budgets(budgets or {}, scenario.system_names)
    with watching() as (compiling, collecting):
        sim = Simulation(scenario, seed)
        clock, wakes, counters = SystemClock(sim), _time_scripts(sim), _counters(sim)
        views = list(counters.values())
        totals = [b"".join(views)]
        for tick in range(1, 1 + (ticks or scenario.spec.max_ticks)):
            sim.step()
            clock.note()
            totals.append(b"".join(views))
            if ticks is None and sim.result is not None:
                break
            if on_progress is not None and not tick % 16:
                on_progress(tick)

    def microseconds(stamps: I64) -> F64:
        return np.asarray(np.diff(stamps - compiling.before(stamps)) / 1000)

    stamps = clock.take()
    collected = np.diff(collecting.before(stamps[:, [0, -1]]))[:, 0] / 1000
    has_compiled = np.diff(compiling.before(stamps[:, [0, -1]]))[:, 0] > 0
    return Profile(
        scenario=scenario.name,
        seed=sim.seed,
        hash=sim.state_hash(),
        compile_seconds=compiling.total / 1e9,
        budgets=limits,
        times=dict(zip(clock.names, microseconds(stamps).T.tolist(), strict=True)),
        counts=dict(
            zip(
                counters,
                np.diff(np.frombuffer(b"".join(totals), np.int64).reshape(-1, len(views)), axis=0).T.tolist(),
                strict=True,
            )
        ),
        collecting=np.where(has_compiled, 0, collected).tolist(),
        scripts={
            name: ScriptTime(len(edges) // 2, float(microseconds(np.reshape(edges, (-1, 2))).sum()))
            for name, edges in wakes.items()
        },
    )
