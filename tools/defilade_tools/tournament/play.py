"""A tournament from start to finish."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from defilade.batch.dispatch import ignore
from defilade.batch.local import check_workers
from defilade.behaviours.script import Behaviour
from defilade.errors import DefiladeError
from defilade_tools.sweep.fighting import fight
from defilade_tools.sweep.imports import imported_modules
from defilade_tools.sweep.rows import Outcome
from defilade_tools.sweep.time_limit import seconds_of
from defilade_tools.tournament.entries import listed, make_conditions, make_formats, make_schedule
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
    rules: Sequence[str] | None = None,
    sizes: Sequence[int] | None = None,
    missions: Sequence[str] | None = None,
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
    behaviours, the fixed opponents, and what is in the files `scripts` or the objects `using`.
    Arenas are the held-out ones unless `tuning`. `armies` and `kinds` of map choose among them by name, and
    `army_file` gives your own armies.

    A league shares the arenas out among every combination of `rules` ("standard", "infantry", "short_sight", "armour"),
    `sizes` of a side, and `missions` ("meeting", "attack"). By default equal armies meet under the standard rules.

    Results are the same for any number of `workers`. A battle fails if it raises an error or takes over `time_limit`
    seconds. Your own code is given new processes, unless `workers=1` and `time_limit=None`, which suits an optimiser.
    `on_progress` is told how many battles are done, and `on_note` anything that a user should hear of.

    >>> tournament(["assault"], against="stand", battles=2).score("assault").value >= 0.5
    True
    """
    entrants = listed("players", players)
    own = [*listed("using", using), *(each for each in (*entrants, against) if callable(each))]
    formats = make_formats(*_lists(rules=rules, sizes=sizes, missions=missions))
    conditions = make_conditions(tuning, army_file, listed("scripts", scripts), own, formats)
    schedule = make_schedule(conditions, entrants, against, battles, *_lists(armies=armies, kinds=kinds))
    return play(schedule, workers, time_limit, on_progress, on_note)


def _lists(**arguments: Any) -> list[list[Any] | None]:
    return [None if values is None else listed(name, values) for name, values in arguments.items()]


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
    conditions, modules = schedule.conditions, None
    # Only in another process can a user's code be stopped at a time limit.
    if conditions.has_own_code and not (workers == 1 and math.isinf(seconds)):
        _require_portable(conditions.using)
        modules = imported_modules(conditions.sources)
    outcomes: dict[int, Outcome] = {}

    def keep(_: Schedule, batch: dict[int, Outcome]) -> None:
        outcomes.update(batch)
        on_progress(len(outcomes))

    on_progress(0)
    fight({schedule: range(len(schedule))}, modules, workers, None, seconds, keep, on_note)
    return TournamentResult(schedule, [outcomes[battle] for battle in range(len(schedule))])


def _require_portable(using: Iterable[Any]) -> None:
    from joblib.externals.loky.backend.reduction import dumps

    for own in using:
        try:
            dumps(own)
        except Exception as error:
            raise DefiladeError(
                f"{own.__name__} cannot be sent to a worker: {error}. Pass workers=1 and time_limit=None"
            ) from error
