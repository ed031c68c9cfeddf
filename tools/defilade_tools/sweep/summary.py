"""From rows to rates, losses and paired differences."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from defilade.scenario.schema import squads_of
from defilade_tools.sweep import intervals
from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.plan import Plan
from defilade_tools.sweep.rows import Outcome, Row


@dataclass(frozen=True)
class TeamSummary:
    """`lost` is units a battle. Differences are from the first setting. None means that no battle gave a figure.

    A failed battle never helps its setting: it counts as not won, and as costing the team every unit.
    A win counts for each ally. A neutral team is not a side, and has no win rate.
    """

    wins: int
    win_rate: Estimate | None
    lost: Estimate | None
    win_rate_difference: Estimate | None
    lost_difference: Estimate | None


@dataclass(frozen=True)
class MeasureSummary:
    """The `mean` is of the `battles` that gave the measure. The difference is of seeds that did in both settings."""

    battles: int
    mean: Estimate
    difference: Estimate | None


@dataclass(frozen=True)
class Summary:
    """One setting. Each of its `battles` is a side's win, a draw, a time-out, `done` (one side alone) or a failure."""

    setting: int
    label: str
    values: dict[str, Any]
    battles: int
    draws: int
    timeouts: int
    done: int
    failures: int
    teams: dict[str, TeamSummary]
    measures: dict[str, MeasureSummary] = field(default_factory=dict)


@dataclass(frozen=True)
class SweepResult:
    """A row for each battle, and a summary for each setting. In a notebook it shows its figures as tables."""

    rows: list[Row] = field(repr=False)
    summaries: list[Summary]
    plan: Plan = field(repr=False, compare=False)

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.rows if row.failed]

    @property
    def measures(self) -> list[str]:
        """The names that any battle gave to `battle.measure`."""
        return sorted({name for summary in self.summaries for name in summary.measures})

    def _repr_html_(self) -> str:
        from defilade_tools.sweep.report import report_html

        return report_html(self)


def summarise(plan: Plan, rows: list[Row]) -> list[Summary]:
    """`rows` are in their final order."""
    settings = [list(group) for _, group in itertools.groupby(rows, lambda row: row.setting)]
    summaries = []
    for setting, own in enumerate(settings):
        arm = plan.arms[setting, False]
        wins = Counter(team for row in own for team in row.outcome.winners)
        unwon = Counter(row.outcome.reason for row in own if row.outcome.winner is None and not row.failed)
        baseline = plan.arms[0, False].scenario.spec.teams if setting else {}
        teams = {
            team: _team_summary(plan, team, wins[team], own, settings[0] if team in baseline else [])
            for team in arm.scenario.spec.teams
        }
        timeouts, done = (unwon.pop(reason, 0) for reason in ("time", "done"))
        draws, failures = unwon.total(), sum(row.failed for row in own)
        names = sorted({name for row in own for name in row.outcome.measures})
        measures = {name: _measure_summary(name, own, settings[0] if setting else []) for name in names}
        counts = len(own), draws, timeouts, done, failures
        summaries.append(Summary(setting, arm.label, arm.values, *counts, teams, measures))
    return summaries


def _measure_summary(name: str, rows: list[Row], baseline: list[Row]) -> MeasureSummary:
    def by_seed(rows: list[Row]) -> dict[int, float]:
        seeds = itertools.groupby((row for row in rows if name in row.outcome.measures), lambda row: row.seed)
        return {seed: fmean(row.outcome.measures[name] for row in group) for seed, group in seeds}

    own, first = by_seed(rows), by_seed(baseline)
    differences = [value - first[seed] for seed, value in own.items() if seed in first]
    battles = sum(name in row.outcome.measures for row in rows)
    return MeasureSummary(
        battles, intervals.mean([*own.values()]), intervals.mean(differences) if differences else None
    )


def _team_summary(plan: Plan, team: str, wins: int, rows: list[Row], baseline: list[Row]) -> TeamSummary:
    won, first_won = (_samples(each, lambda outcome: team in outcome.winners, 0, 1) for each in (rows, baseline))
    lost, first_lost = (_losses(plan, team, each) for each in (rows, baseline))
    can_win = wins > 0 or not plan.arms[rows[0].setting, False].scenario.spec.teams[team].neutral  # or a plugin says so
    return TeamSummary(
        wins,
        intervals.rate(won.worst, battles_a_seed=len(rows) // len(won.worst)) if can_win else None,
        intervals.mean(lost.worst, least=0) if lost else None,
        _difference(intervals.rate_difference, won, first_won) if baseline and can_win else None,
        _difference(intervals.mean, lost, first_lost) if lost and first_lost else None,
    )


class _Samples(NamedTuple):
    """Each seed's mean, had its failed battles gone as badly as they could for a team, and as well."""

    worst: list[float]
    best: list[float]


def _samples(rows: list[Row], measure: Callable[[Outcome], float], worst: float, best: float) -> _Samples:
    seeds = [list(group) for _, group in itertools.groupby(rows, lambda row: row.seed)]

    def means(failure: float) -> list[float]:
        return [fmean([failure if row.failed else measure(row.outcome) for row in seed]) for seed in seeds]

    return _Samples(means(worst), means(best))


def _losses(plan: Plan, team: str, rows: list[Row]) -> _Samples | None:
    """None if no battle finished, to show how many units the team has."""
    finished = [row.outcome for row in rows if not row.failed]
    if not finished:
        return None
    scenario = plan.arms[rows[0].setting, False].scenario
    squads = zip(squads_of(scenario.spec), scenario.counts, strict=True)
    arrivals = [(squad.arrives, count) for (key, squad), count in squads if key[1] == team and squad.arrives]

    def strength(outcome: Outcome) -> float:
        still_due = sum(count for tick, count in arrivals if tick > outcome.ticks)
        return outcome.teams[team]["alive"] + outcome.teams[team]["lost"] + still_due

    everyone = max(map(strength, finished))
    return _samples(rows, lambda outcome: outcome.teams[team]["lost"], everyone, 0)


def _difference(estimate: Callable[[list[float]], Estimate], own: _Samples, first: _Samples) -> Estimate:
    """The worst case for `own`. The interval reaches to its best case, or its failures would flatter `first`."""
    worst, best = (
        estimate([one - other for one, other in zip(ours, theirs, strict=True)])
        for ours, theirs in ((own.worst, first.best), (own.best, first.worst))
    )
    return Estimate(worst.value, min(worst.low, best.low), max(worst.high, best.high))
