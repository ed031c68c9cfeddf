"""A sweep from start to finish."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from defilade.errors import DefiladeError
from defilade_tools.sweep.arguments import MAX_BATTLES, check_workers, ignore, require_count, seconds_of
from defilade_tools.sweep.battles import Fighter, ScenarioFighter
from defilade_tools.sweep.cluster import ClusterPool
from defilade_tools.sweep.dispatch import dispatch
from defilade_tools.sweep.local import LocalPool
from defilade_tools.sweep.plan import Arm, Plan, make_plan
from defilade_tools.sweep.results_file import ResultsFile
from defilade_tools.sweep.rows import Row
from defilade_tools.sweep.summary import SweepResult, summarise


def sweep(
    scenario: str | Path,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    seeds: int = 100,
    swap_sides: bool = False,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = 60,
    on_progress: Callable[[int], object] = ignore,
    on_note: Callable[[str], object] = ignore,
) -> SweepResult:
    """Fight every combination of the values in `vary` with seeds 0 to `seeds - 1`.

    `scenario` is a bundled name or a path, and `overrides` apply to every setting. Rows are saved to the CSV file
    `out`, and those already there are not fought again. Battles that fail are in the result's `failures`.
    One that takes more than `time_limit` seconds, compiling apart, fails; None means no limit.
    `on_progress` is told how many battles are done, and `on_note` anything that a user should hear of.
    """
    if not isinstance(scenario, str | os.PathLike):
        raise DefiladeError(f"a sweep needs a scenario's name or path, not {scenario!r}")
    if not isinstance(out, str | os.PathLike | None):
        raise DefiladeError(f"out must be a path, not {out!r}")
    for name, table in (("vary", vary), ("overrides", overrides)):
        if not isinstance(table, Mapping | None):
            raise DefiladeError(f"{name} must be a dictionary with keys such as teams.blue.heat_weight, not {table!r}")
    plan = make_plan(scenario, vary or {}, overrides or {}, swap_sides)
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
    require_count("seeds", seeds, MAX_BATTLES // len(plan.arms))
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
        pool = LocalPool(workers) if scheduler is None else ClusterPool(scheduler, on_note)
        saving = file.adding_to(rows.values()) if file else contextlib.nullcontext(ignore)
        arms: dict[Fighter, Arm] = {ScenarioFighter(arm.scenario): arm for arm in missing}
        backlog = {fighter: missing[arm] for fighter, arm in arms.items()}
        note_once = functools.cache(on_note)
        with contextlib.closing(pool), saving as save:
            for fighter, report in dispatch(pool, backlog, plan.modules, seconds, on_note):
                for name in sorted(report.unforeseen_modules):
                    note_once(
                        f"A script imported {name} in a way that a sweep cannot foresee, so resuming will not notice "
                        "if it changes. Name it in an import statement at the top of the script."
                    )
                finished = [Row.of(arms[fighter], *pair) for pair in report.outcomes.items()]
                save(finished)
                rows |= {row.key: row for row in finished}
                done += len(finished)
                on_progress(done)
    if file:
        file.write(rows.values())
    wanted: list[Row] = [row for _, row in sorted(rows.items()) if row.seed < seeds]
    return SweepResult(wanted, summarise(plan, wanted), plan)
