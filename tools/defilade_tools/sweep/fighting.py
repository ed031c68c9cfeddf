"""Choosing where the battles of a sweep or a tournament are fought."""

import contextlib
import functools
from collections.abc import Callable, Collection, Mapping

from defilade.batch.dispatch import Backlog, Own, Work, dispatch
from defilade.batch.jobs import Failure, Report
from defilade.batch.local import fight_in_processes, fight_quickest_way
from defilade_tools.sweep.cluster import ClusterPool
from defilade_tools.sweep.guard import SameCode
from defilade_tools.sweep.rows import FAILED, Outcome


def fight(
    numbers: Mapping[Own, Collection[int]],
    modules: Mapping[str, str] | None,
    workers: int | None,
    scheduler: str | None,
    time_limit: float,
    on_outcomes: Callable[[Own, dict[int, Outcome]], object],
    on_note: Callable[[str], object],
) -> None:
    """Fight each series' battles, and pass on their outcomes as they come.

    Users' code is given new processes, which must import the `modules` with these digests. None means that it needs
    none, as a battle of stock behaviours does.
    """
    note_once = functools.cache(on_note)

    def outcome_of(given: Outcome | Failure) -> Outcome:
        if isinstance(given, Outcome):
            return given
        if given.is_late:
            note_once(f"A battle failed by taking over {time_limit:g} s. If it needs longer, raise --time-limit.")
        return Outcome(FAILED, error=given.words)

    def on_report(series: Own, report: Report) -> None:
        for note in sorted(report.notes):
            note_once(note)
        on_outcomes(series, {number: outcome_of(given) for number, given in report.outcomes.items()})

    work = Work(Backlog(numbers), on_report, on_note, time_limit, SameCode.as_here(modules))
    if scheduler is not None:
        with contextlib.closing(ClusterPool(scheduler, modules is not None, on_note)) as pool:
            dispatch(pool, work)
    elif modules is not None:
        fight_in_processes(work, workers)
    else:
        fight_quickest_way(work, workers)
