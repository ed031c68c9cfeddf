"""A sweep's result in the terminal or a notebook."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.layout import Table, as_html, print_parts
from defilade_tools.sweep.summary import SweepResult
from defilade_tools.terminal import say

_MOST_ERRORS_SHOWN = 5


def with_interval(estimate: Estimate | None, style: str, scale: int = 1) -> str:
    """Such as "52.0 (45.1 to 58.8)", with each number times `scale` and in the format `style`."""
    if estimate is None:
        return "-"
    value, low, high = (format(scale * number, style) for number in estimate)
    return f"{value} ({low} to {high})" if math.isfinite(estimate.high) else value


def print_report(result: SweepResult) -> None:
    print_parts(_parts(result))


def report_html(result: SweepResult) -> str:
    return as_html([*_parts(result), *commonest_errors(row.outcome.error for row in result.failures)])


def commonest_errors(errors: Iterable[str]) -> Iterator[Table]:
    """A table of them, if there are any."""
    if counts := Counter(errors).most_common(_MOST_ERRORS_SHOWN):
        yield Table(["Commonest errors", "Battles"], counts)


def _parts(result: SweepResult) -> Iterator[str | Table]:
    summaries, heading = result.summaries, ", ".join(result.plan.keys) or "Scenario"
    teams = [(summary.label, name, team) for summary in summaries for name, team in summary.teams.items()]
    maps = len({row.seed for row in result.rows})
    pooled = f" pooled over {maps:,} map{'s' * (maps > 1)}" * result.plan.new_maps
    yield f"Results{pooled}, with 95% confidence intervals"
    rows = [
        [
            label,
            name,
            team.wins if team.win_rate else "-",
            with_interval(team.win_rate, ".1f", 100),
            with_interval(team.lost, ".2f"),
        ]
        for label, name, team in teams
    ]
    yield Table([heading, "Team", "Wins", "Win rate, %", "Units lost a battle"], rows, text_columns=2)
    if later := teams[len(summaries[0].teams) :]:
        yield "Differences from the first setting, paired by seed"
        rows = [
            [
                label,
                name,
                with_interval(team.win_rate_difference, "+.1f", 100),
                with_interval(team.lost_difference, "+.2f"),
            ]
            for label, name, team in later
        ]
        yield Table([heading, "Team", "Win rate, points", "Units lost a battle"], rows, text_columns=2)
    if result.measures:
        yield "Measures, over the battles that gave them"
        rows = [
            [each.label, name, one.battles, with_interval(one.mean, ",.5g"), with_interval(one.difference, "+,.5g")]
            for name in result.measures
            for each in summaries
            if (one := each.measures.get(name))
        ]
        yield Table([heading, "Measure", "Battles", "Mean", "Less the first setting's"], rows, text_columns=2)
    counts = {"Battles": "battles", "Draws": "draws", "Time-outs": "timeouts", "Failures": "failures"}
    if any(summary.done for summary in summaries):
        counts["Orders done"] = "done"
    yield Table(
        [heading, *counts], [[each.label, *(getattr(each, name) for name in counts.values())] for each in summaries]
    )
    if result.failures:
        yield "A failed battle counts as not won, with every unit lost. Differences show the worst case."


def print_failures(failures: Iterable[tuple[str, str | None]]) -> None:
    """Count battles by their error, from the error of each and the command, if any, that fights it again."""
    by_error = defaultdict(list)
    for error, command in failures:
        by_error[error].append(command)
    for error, commands in list(by_error.items())[:_MOST_ERRORS_SHOWN]:
        say(f"\n{len(commands):,} failed: {error}" + (f"\nTo see it again: {commands[0]}" if commands[0] else ""))
    if len(by_error) > _MOST_ERRORS_SHOWN:
        say(f"\nOther errors, not shown: {len(by_error) - _MOST_ERRORS_SHOWN:,}")
