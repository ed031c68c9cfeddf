"""From rows to rates, losses and paired differences."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from defilade_tools.sweep import intervals
from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.plan import Plan
from defilade_tools.sweep.rows import FAILED, Outcome, Row

_BySeed = Mapping[int, list[Outcome]]


@dataclass(frozen=True)
class TeamSummary:
    """`lost` is units a battle. Differences are from the first setting. None means that no seed gave a figure."""

    wins: int
    win_rate: Estimate | None
    lost: Estimate | None
    win_rate_difference: Estimate | None
    lost_difference: Estimate | None


@dataclass(frozen=True)
class Summary:
    """One setting. Each of its `battles` is a team's win, a draw, a time-out, `done` (one team alone) or a failure."""

    setting: int
    label: str
    values: dict[str, Any]
    battles: int
    draws: int
    timeouts: int
    done: int
    failures: int
    teams: dict[str, TeamSummary]


@dataclass(frozen=True)
class SweepResult:
    rows: list[Row] = field(repr=False)
    summaries: list[Summary]
    plan: Plan = field(repr=False, compare=False)

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.rows if row.failed]


def summarise(plan: Plan, rows: list[Row]) -> list[Summary]:
    """`rows` are in their final order."""
    settings = [list(group) for _, group in itertools.groupby(rows, lambda row: row.setting)]
    baseline = _whole_seeds(settings[0])
    summaries = []
    for setting, own in enumerate(settings):
        arm, seeds = plan.arms[setting, False], _whole_seeds(own)
        wins = Counter(row.outcome.winner for row in own)
        unwon = Counter(row.outcome.reason for row in own if row.outcome.winner is None)
        teams = {
            team: _team_summary(team, wins[team], seeds, baseline if setting else {})
            for team in arm.scenario.spec.teams
        }
        timeouts, done, failures = (unwon.pop(reason, 0) for reason in ("time", "done", FAILED))
        draws = unwon.total()
        summaries.append(Summary(setting, arm.label, arm.values, len(own), draws, timeouts, done, failures, teams))
    return summaries


def _whole_seeds(rows: list[Row]) -> _BySeed:
    """Half a seed would favour one side, so a failure takes its twin out too."""
    seeds = {seed: list(group) for seed, group in itertools.groupby(rows, lambda row: row.seed)}
    return {seed: [row.outcome for row in own] for seed, own in seeds.items() if not any(row.failed for row in own)}


def _team_summary(team: str, wins: int, seeds: _BySeed, baseline: _BySeed) -> TeamSummary:
    if not seeds:
        return TeamSummary(wins, None, None, None, None)

    def samples(measure: Callable[[Outcome], float]) -> tuple[list[float], list[float]]:
        own, first = (
            {seed: fmean(map(measure, outcomes)) for seed, outcomes in setting.items() if team in outcomes[0].teams}
            for setting in (seeds, baseline)
        )
        return list(own.values()), [own[seed] - first[seed] for seed in own if seed in first]

    won, more_won = samples(lambda outcome: outcome.winner == team)
    lost, more_lost = samples(lambda outcome: outcome.teams[team]["lost"])
    return TeamSummary(
        wins,
        intervals.rate(won, battles_a_seed=max(map(len, seeds.values()))),
        intervals.mean(lost, least=0),
        intervals.rate_difference(more_won) if more_won else None,
        intervals.mean(more_lost) if more_lost else None,
    )
