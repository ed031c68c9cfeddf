"""Many battles in one call."""

import itertools
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from defilade.batch.clocks import ThreadClock
from defilade.batch.dispatch import Backlog, Work, ignore
from defilade.batch.host import Host
from defilade.batch.jobs import Failure, Report
from defilade.batch.local import check_workers, fight_quickest_way
from defilade.battle.core import as_seed
from defilade.battle.outcome import Result
from defilade.errors import DefiladeError
from defilade.grid.checks import as_count
from defilade.scenario.scenario import Scenario

MAX_BATTLES = 5_000_000


@dataclass(frozen=True, eq=False)
class ScenarioSeries:
    """The battles of one scenario, by seed."""

    scenario: Scenario

    @property
    def scripts(self) -> tuple[str, ...]:
        return tuple(self.scenario.sources)

    def fight(self, seed: int, host: Host) -> object:
        with host.battle(self.scenario, seed) as sim:
            return host.run(sim)


def run_many(
    scenario: Scenario | Iterable[Scenario],
    seeds: int | Iterable[int] = 1,
    *,
    workers: int | None = None,
    on_progress: Callable[[int], object] = ignore,
) -> list[Result]:
    """Fight `scenario`, or each of a list of them, with each seed. `seeds=100` means `range(100)`.

    For any number of `workers`, by default one a core, the results are
    `[Simulation(each, seed).run() for each in scenarios for seed in seeds]`. A script's globals start afresh in each.

    Battles run on threads. Those with your own generators, policies, commanders or plugins run in the calling
    thread. Either kind moves to processes when that would finish sooner; with `workers=1` none does.
    `on_progress` is told how many are done. An error in a battle, or Ctrl-C, stops the rest; the error has a note that
    names the battle.

    >>> import defilade as dl, defilade_scenarios
    >>> kite = dl.load_scenario(defilade_scenarios.find("kite"))
    >>> run_many(kite, seeds=range(4))[3] == dl.Simulation(kite, 3).run()
    True
    """
    check_workers(workers)
    if not callable(on_progress):
        raise DefiladeError(f"on_progress must be a function, not {reprlib.repr(on_progress)}")
    scenarios = _scenarios(scenario)
    wanted = _seeds(seeds, MAX_BATTLES // max(len(scenarios), 1))
    series = [ScenarioSeries(each) for each in scenarios]
    results: dict[ScenarioSeries, dict[int, Result]] = {each: {} for each in series}
    done = 0

    def keep(own: ScenarioSeries, report: Report) -> None:
        nonlocal done
        for seed, outcome in report.outcomes.items():
            try:
                results[own][seed] = _raise_or_retry(outcome, own, seed) if isinstance(outcome, Failure) else outcome
            except Exception as error:
                place = f", number {series.index(own)} of the list," * (len(series) > 1)
                error.add_note(f"run_many was fighting {own.scenario.name}{place} with seed {seed}")
                raise
        done += len(report.outcomes)
        on_progress(done)

    if backlog := Backlog(dict.fromkeys(series, dict.fromkeys(wanted))):
        fight_quickest_way(
            Work(backlog, keep), workers, on_threads=not any(each.runs_own_code_in_ticks() for each in scenarios)
        )
    return [results[each][seed] for each in series for seed in wanted]


def _raise_or_retry(failure: Failure, series: ScenarioSeries, seed: int) -> Any:
    """Raise a battle's error. One from another process is fought again here, to have its cause and traceback."""
    if failure.is_fatal:
        raise DefiladeError(f"a battle could not be fought: {failure.words}")
    if failure.error is not None:
        raise failure.error
    return series.fight(seed, Host(ThreadClock()))


def _scenarios(given: object) -> list[Scenario]:
    scenarios: list[Any] = _at_most(MAX_BATTLES, "scenarios", given) if _is_list(given) else [given]
    for each in scenarios:
        if not isinstance(each, Scenario):
            raise DefiladeError(f"expected a Scenario from load_scenario, or a list of them, not {reprlib.repr(each)}")
    return scenarios


def _seeds(given: Any, most: int) -> list[int]:
    if isinstance(given, numbers.Integral):
        as_count(given, "seeds", 0, most)
        return list(range(given))
    if not _is_list(given):
        raise DefiladeError(f"seeds must be a list of whole numbers, or how many to use, not {reprlib.repr(given)}")
    return list(map(as_seed, _at_most(most, "seeds", given)))


def _is_list(given: object) -> bool:
    return np.iterable(given) and not isinstance(given, str | bytes | Mapping)


def _at_most(most: int, name: str, given: Any) -> list[Any]:
    """`given` as a list. It may be an endless iterator, so no more than one too many are taken."""
    is_too_long = given[most:] if isinstance(given, range) else isinstance(given, Sized) and len(given) > most
    if is_too_long or len(values := list(itertools.islice(given, most + 1))) > most:
        raise DefiladeError(f"there are too many {name}: one call can fight {MAX_BATTLES:,} battles")
    return values
