"""A tournament from start to finish."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from joblib.externals.loky.backend.reduction import dumps

from defilade.behaviours.script import Behaviour
from defilade.errors import DefiladeError
from defilade_tools.sweep.arguments import check_workers, ignore, seconds_of
from defilade_tools.sweep.battles import failure
from defilade_tools.sweep.dispatch import dispatch
from defilade_tools.sweep.imports import imported_modules
from defilade_tools.sweep.local import LocalPool
from defilade_tools.sweep.rows import Outcome
from defilade_tools.tournament.entries import listed, make_conditions, make_schedule
from defilade_tools.tournament.players import Player
from defilade_tools.tournament.result import TournamentResult
from defilade_tools.tournament.schedule import Schedule


def tournament(
    players: Iterable[str | Player | Behaviour],
    *,
    against: str | Player | Behaviour | None = None,
    battles: int = 240,
    tuning: bool = False,
    armies: Sequence[str] | None = None,
    kinds: Sequence[str] | None = None,
    army_file: str | os.PathLike[str] | None = None,
    scripts: Sequence[str | os.PathLike[str]] = (),
    using: Sequence[Any] = (),
    workers: int | None = None,
    time_limit: float | None = 60,
    on_progress: Callable[[int], object] = ignore,
    on_note: Callable[[str], object] = ignore,
) -> TournamentResult:
    """Fight `battles` between every two players, or only between each and `against`: two on each arena, sides swapped.

    A player is text such as "assault:heat_weight=0", a `Player`, or a behaviour itself. Text can name stock
    behaviours, `first_assault`, `sharpshooter`, and what is in the files `scripts` or the objects `using`.
    Arenas are the held-out ones unless `tuning`. `armies` and `kinds` of map choose among them by name, and
    `army_file` gives your own armies.

    Results are the same for any number of `workers`. A battle fails if it raises an error or takes over `time_limit`
    seconds. With `workers=1` and `time_limit=None`, no process is started, which suits an optimiser's many calls.
    `on_progress` is told how many battles are done, and `on_note` anything that a user should hear of.

    >>> tournament(["assault"], against="stand", battles=2).score("assault").value >= 0.5
    True
    """
    entrants = listed("players", players)
    own = [*listed("using", using), *(each for each in (*entrants, against) if callable(each))]
    conditions = make_conditions(tuning, army_file, listed("scripts", scripts), own)
    chosen = [None if names is None else listed(name, names) for name, names in (("armies", armies), ("kinds", kinds))]
    schedule = make_schedule(conditions, entrants, against, battles, *chosen)
    return play(schedule, workers, time_limit, on_progress, on_note)


def play(
    schedule: Schedule,
    workers: int | None,
    time_limit: float | None,
    on_progress: Callable[[int], object],
    on_note: Callable[[str], object],
) -> TournamentResult:
    """Fight a schedule's battles. The other arguments are those of `tournament`."""
    check_workers(workers)
    seconds = seconds_of(time_limit)
    is_here = workers == 1 and math.isinf(seconds)  # only another process can be stopped at a time limit
    outcomes: dict[int, Outcome] = {}
    on_progress(0)
    with contextlib.ExitStack() as stack:
        if is_here:
            batches = _fight_here(schedule)
        else:
            _require_portable(schedule.conditions.using)
            pool = stack.enter_context(contextlib.closing(LocalPool(workers)))
            modules = imported_modules(schedule.conditions.sources)
            reports = dispatch(pool, {schedule: list(range(len(schedule)))}, modules, seconds, on_note)
            batches = (report.outcomes for _, report in reports)
        for batch in batches:
            outcomes |= batch
            on_progress(len(outcomes))
    return TournamentResult(schedule, [outcomes[battle] for battle in range(len(schedule))])


def _fight_here(schedule: Schedule) -> Iterator[Mapping[int, Outcome]]:
    for battle in range(len(schedule)):
        try:
            outcome = schedule.fight(battle)
        except (Exception, SystemExit) as error:
            outcome = failure(error)
        yield {battle: outcome}


def _require_portable(using: Iterable[Any]) -> None:
    for own in using:
        try:
            dumps(own)
        except Exception as error:
            raise DefiladeError(
                f"{own.__name__} cannot be sent to a worker: {error}. Pass workers=1 and time_limit=None"
            ) from error
