"""A sweep from start to finish."""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from defilade.batch.dispatch import ignore
from defilade.batch.local import check_workers
from defilade.batch.many import MAX_BATTLES
from defilade.errors import DefiladeError
from defilade.grid.checks import as_count
from defilade_tools.sweep.battles import SweepSeries
from defilade_tools.sweep.fighting import fight
from defilade_tools.sweep.plan import Plan, make_plan
from defilade_tools.sweep.results_file import ResultsFile
from defilade_tools.sweep.rows import Outcome, Row
from defilade_tools.sweep.summary import SweepResult, summarise
from defilade_tools.sweep.time_limit import seconds_of


def sweep(
    scenario: str | Path,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    table: Any = None,
    overrides: Mapping[str, Any] | None = None,
    seeds: int = 100,
    swap_sides: bool = False,
    new_maps: bool = False,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = 60,
    on_progress: Callable[[int], object] = ignore,
    on_note: Callable[[str], object] = ignore,
) -> SweepResult:
    """Fight every combination of the values in `vary` with seeds 0 to `seeds - 1`.

    A `table` lists settings one by one, as a CSV file's path, a list of dictionaries, a dictionary of columns or a data
    frame; each is combined with those of `vary`. With `new_maps`, each seed has a generated map of its own.

    `scenario` is a bundled name or a path, and `overrides` apply to every setting. Rows are saved to the CSV file
    `out`, and those already there are not fought again. Battles that fail are in the result's `failures`.
    One that takes more than `time_limit` seconds, compiling apart, fails; None means no limit.
    `on_progress` is told how many battles are done, and `on_note` anything that a user should hear of.
    """
    if not isinstance(scenario, str | os.PathLike):
        raise DefiladeError(f"a sweep needs a scenario's name or path, not {scenario!r}")
    if not isinstance(out, str | os.PathLike | None):
        raise DefiladeError(f"out must be a path, not {out!r}")
    for name, given in (("vary", vary), ("overrides", overrides)):
        if not isinstance(given, Mapping | None):
            raise DefiladeError(f"{name} must be a dictionary with keys such as teams.blue.heat_weight, not {given!r}")
    plan = make_plan(scenario, vary or {}, overrides or {}, swap_sides, table, bool(new_maps))
    file = None if out is None else Path(out)
    return carry_out(plan, seeds, file, workers, scheduler, time_limit, on_progress, on_note)


def carry_out(
    plan: Plan,
    seeds: int,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    time_limit: float | None,
    on_progress: Callable[[int], object],
    on_note: Callable[[str], object],
) -> SweepResult:
    as_count(seeds, "seeds", 1, MAX_BATTLES // len(plan.arms))
    seconds = seconds_of(time_limit)
    check_workers(workers)
    if workers is not None and scheduler is not None:
        raise DefiladeError("give workers or a scheduler, not both: a cluster has its own workers")
    file = None if out is None else ResultsFile(out, plan)
    # Failed battles are tried again. Rows beyond `seeds` stay in the file, and out of the result.
    rows = {row.key: row for row in (file.read() if file else ()) if not row.failed or row.seed >= seeds}
    missing = {
        arm: [seed for seed in range(seeds) if (arm.setting, seed, arm.swapped) not in rows]
        for arm in plan.arms.values()
    }
    total = len(plan.arms) * seeds
    done = total - sum(map(len, missing.values()))
    for note in plan.notes:
        on_note(note)
    if done:
        on_note(f"{out} already has {done:,} of the {total:,} battles.")
    on_progress(done)
    if done < total:
        arms = {SweepSeries(arm.scenario, arm.first_map): arm for arm in missing}
        backlog = {series: missing[arm] for series, arm in arms.items()}
        with file.adding_to(rows.values()) if file else contextlib.nullcontext(ignore) as save:

            def keep(series: SweepSeries, outcomes: dict[int, Outcome]) -> None:
                nonlocal done
                finished = [Row.of(arms[series], *pair) for pair in outcomes.items()]
                save(finished)
                rows.update((row.key, row) for row in finished)
                done += len(finished)
                on_progress(done)

            fight(backlog, plan.modules if plan.has_scripts else None, workers, scheduler, seconds, keep, on_note)
    if file:
        file.write(rows.values())
    wanted: list[Row] = [row for _, row in sorted(rows.items()) if row.seed < seeds]
    return SweepResult(wanted, summarise(plan, wanted), plan)
