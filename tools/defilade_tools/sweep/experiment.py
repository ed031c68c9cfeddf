"""A sweep from start to finish."""

import contextlib
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from defilade.errors import DefiladeError
from defilade_tools.sweep.cluster import ClusterPool
from defilade_tools.sweep.dispatch import dispatch
from defilade_tools.sweep.local import LocalPool
from defilade_tools.sweep.plan import Plan, make_plan
from defilade_tools.sweep.results_file import ResultsFile
from defilade_tools.sweep.rows import Row
from defilade_tools.sweep.summary import SweepResult, summarise

MAX_BATTLES = 5_000_000
MAX_WORKERS = 1024


def _ignore(*_: object) -> None:
    """The default listener."""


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
    on_progress: Callable[[int], object] = _ignore,
    on_note: Callable[[str], object] = _ignore,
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
    file, seconds = None if out is None else Path(out), math.inf if time_limit is None else time_limit
    return carry_out(plan, seeds, file, workers, scheduler, seconds, on_progress, on_note)


def carry_out(
    plan: Plan,
    seeds: int,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    time_limit: float,
    on_progress: Callable[[int], object],
    on_note: Callable[[str], object],
) -> SweepResult:
    _require_count("seeds", seeds, MAX_BATTLES // len(plan.arms))
    if isinstance(time_limit, bool) or not isinstance(time_limit, numbers.Real) or not float(time_limit) > 0:
        raise DefiladeError(f"the time limit must be a number of seconds above 0, or inf, not {time_limit!r}")
    if workers is not None:
        _require_count("workers", workers, MAX_WORKERS)
        if scheduler is not None:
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
        saving = file.adding_to(rows.values()) if file else contextlib.nullcontext(_ignore)
        with contextlib.closing(pool), saving as save:
            for finished in dispatch(pool, missing, plan.modules, float(time_limit), on_note):
                save(finished)
                rows |= {row.key: row for row in finished}
                done += len(finished)
                on_progress(done)
    if file:
        file.write(rows.values())
    wanted: list[Row] = [row for _, row in sorted(rows.items()) if row.seed < seeds]
    return SweepResult(wanted, summarise(plan, wanted), plan)


def _require_count(name: str, count: object, most: int) -> None:
    if not isinstance(count, numbers.Integral) or not 1 <= int(count) <= most:
        raise DefiladeError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}")
