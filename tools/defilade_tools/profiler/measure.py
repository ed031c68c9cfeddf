"""Running a battle under the profiler."""

import collections
from array import array
from collections.abc import Callable, Mapping
from time import perf_counter_ns

import numpy as np
from numpy.typing import NDArray

from defilade.behaviours.script import Running
from defilade.compiled import F64
from defilade.ecs.schedule import PHASES
from defilade.errors import DefiladeError
from defilade.scenario.budgets import parse_budgets
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.profiler.clock import SystemClock
from defilade_tools.profiler.pauses import running_time, watching
from defilade_tools.profiler.report import Profile, ScriptTime

_LEAST_ABSENCE = 20  # microseconds, below which the two clocks may merely disagree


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
        "decisions put off": work.watch("put_off"),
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


def _take_out(times: F64, absent: F64, has_waited: NDArray[np.bool_], runs_python: list[bool]) -> F64:
    """Take each tick's absence out of the systems that were furthest above their usual times, and return what went.

    A script that sleeps or reads a file is off the processor too, but that time is its own.
    """
    usual, taken = np.median(times, axis=0), np.zeros(len(times))
    for tick in np.flatnonzero(absent).tolist():
        excess = times[tick] - usual
        for system in np.argsort(-excess).tolist():
            if has_waited[tick] and runs_python[system]:
                break
            part = min(max(excess[system], 0), absent[tick] - taken[tick])
            times[tick, system], taken[tick] = times[tick, system] - part, taken[tick] + part
    return taken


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
        steps = []
        for tick in range(1, 1 + (ticks or scenario.spec.max_ticks)):
            before, start = running_time(), perf_counter_ns()
            sim.step()
            steps.append((start, perf_counter_ns(), *before, *running_time()))
            clock.note()
            totals.append(b"".join(views))
            if ticks is None and sim.result is not None:
                break
            if on_progress is not None and not tick % 16:
                on_progress(tick)

    start, end, ran_before, waits_before, ran, waits = np.array(steps).T
    edges, stamps = np.stack([start, end], axis=1), clock.take()
    times = np.diff(np.column_stack([stamps, stamps[:, 0] + end - start])) / 1000  # last, the rest of the step
    absent = np.maximum((end - start) - (ran - ran_before), 0) / 1000
    runs_python = [name not in PHASES or (name == "decisions" and bool(wakes)) for name in clock.names]
    absent = _take_out(times, np.where(absent > _LEAST_ABSENCE, absent, 0), waits > waits_before, [*runs_python, False])
    loading = np.diff(compiling.before(edges))[:, 0] / 1000
    collected = np.diff(collecting.before(edges))[:, 0] / 1000
    return Profile(
        scenario=scenario.name,
        seed=sim.seed,
        hash=sim.state_hash(),
        compile_seconds=int(compiling.before(start[:1])[0]) / 1e9,
        budgets=limits,
        times=dict(zip(clock.names, times.T[:-1].tolist(), strict=True)),
        counts=dict(
            zip(
                counters,
                np.diff(np.frombuffer(b"".join(totals), np.int64).reshape(-1, len(views)), axis=0).T.tolist(),
                strict=True,
            )
        ),
        collecting=collected.tolist(),
        outside=times[:, -1].tolist(),
        loading=loading.tolist(),
        absent=absent.tolist(),
        scripts={
            name: ScriptTime(len(each) // 2, float(np.diff(np.reshape(each, (-1, 2))).sum() / 1000))
            for name, each in wakes.items()
        },
    )
