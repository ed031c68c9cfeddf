"""A tournament's result in the terminal or a notebook."""

import math
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from defilade_tools.sweep.intervals import Estimate
from defilade_tools.sweep.layout import Table, as_html, print_parts
from defilade_tools.sweep.report import commonest_errors, with_interval
from defilade_tools.terminal import plain
from defilade_tools.tournament.result import FACTORS, Battle, TournamentResult

_GAP = 3  # between columns
_PIPED_WIDTH = 120
_LONGEST_HEADING = 13
_OF_FAILURES = "A failed battle scores nothing for either player, and each is rated as if it had lost."


def print_report(result: TournamentResult, losses: int = 1) -> None:
    """Print the standings, the cross table, scores by kind of map and by army, and each player's worst `losses`."""
    print_parts(_scores(result, shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH))
    _print_losses(result, losses)
    _print_timeouts(result, show_one=losses > 0)
    if result.failures:
        print(f"\n{_OF_FAILURES}")


def print_conduct(result: TournamentResult, battles: int) -> None:
    """Print each player's `conduct` over so many of its `battles`."""
    rows = [[each, *(f"{share:.1%}" for share in result.conduct(each, battles=battles))] for each in result.ratings]
    print()
    print_parts([Table(["Conduct", "Units that fired", "Idle while friends fire", "Steps reversed"], rows)])


def report_html(result: TournamentResult) -> str:
    """The same scores, and why battles failed."""
    errors = list(commonest_errors(battle.outcome.error for battle in result.failures))
    return as_html([*_scores(result, sys.maxsize), *[_OF_FAILURES] * len(errors), *errors])


def _scores(result: TournamentResult, width: int) -> Iterator[str | Table]:
    schedule, ranked = result.schedule, list(result.ratings)
    series = "tuning" if schedule.conditions.tuning else "held-out"
    arenas = f"{len(schedule.arenas):,} {series} arena{'s' * (len(schedule.arenas) > 1)}"
    against = "" if schedule.against is None else f" against {result.players[schedule.against]}"
    first, *others = schedule.conditions.formats
    terms = "" if others or not first.options else f" ({' '.join(first.options)})"
    yield (
        f"{len(result.battles):,} battles{against} on {arenas}{terms}, with sides swapped.\n"
        "Scores are percentages, with a draw as half a win. Brackets hold 95% intervals."
    )
    yield _standings(result)
    # Long labels would crowd the tables, so they give way to the ranks of the standings.
    headings = [each if len(each) <= _LONGEST_HEADING else f"#{rank}" for rank, each in enumerate(ranked, 1)]
    if len(ranked) > 2 and schedule.against is None:  # otherwise the standings are the cross table
        rows = {
            f"{rank} {player}": [
                "-" if other == player else _percent(result.score(player, other), 1) for other in ranked
            ]
            for rank, player in enumerate(ranked, 1)
        }
        yield from _grid("Score against", headings, rows, width)
    for factor in FACTORS:
        if factor in ("kind", "army") or len(result.levels(factor)) > 1:
            rows = {
                str(level): [_percent(result.score(each, **{factor: level})) for each in ranked]
                for level in result.levels(factor)
            }
            yield from _grid(f"Score by {'map' if factor == 'kind' else factor}", headings, rows, width)


def _percent(score: Estimate, decimals: int = 0) -> str:
    """The interval is in whole numbers, to save width, and rounded outwards."""
    value, low, high = (round(100 * share, 9) for share in score)
    return f"{value:.{decimals}f} ({math.floor(low)}-{math.ceil(high)})"


def _standings(result: TournamentResult) -> Table:
    rows = []
    for rank, (player, rating) in enumerate(result.ratings.items(), 1):
        is_anchor = rating.low == rating.high
        shown = "0" if is_anchor else with_interval(rating, "+z.0f")
        rows.append([rank, player, shown, _percent(result.score(player), 1), f"{result.timeouts(player):.1%}"])
    return Table(["#", "Player", "Rating", "Score", "Time-outs"], rows, text_columns=2)


def _grid(corner: str, headings: Sequence[str], rows: Mapping[str, Sequence[str]], width: int) -> Iterator[Table]:
    """As several tables, if the columns do not fit side by side."""
    room = width - max(map(len, (corner, *rows)))
    widths = [_GAP + max(map(len, column)) for column in zip(headings, *rows.values(), strict=True)]
    tables = 1 if sum(widths) <= room else math.ceil(len(widths) / max(room // max(widths), 1))
    each = math.ceil(len(widths) / tables)
    for start in range(0, len(headings), each):
        part = slice(start, start + each)
        yield Table([corner, *headings[part]], [[name, *cells[part]] for name, cells in rows.items()])


def _print_losses(result: TournamentResult, count: int) -> None:
    losses = [(player, battle) for player in result.ratings for battle in result.worst_losses(player)[:count]]
    if losses:
        print("\nWorst losses")
    for player, battle in losses:
        side = "blue" if battle.blue == player else "red"
        _print_battle(
            f"{player} ({side}) lost to {battle.winner}, which kept {battle.survivors:.0%} of its units", battle
        )


def _print_timeouts(result: TournamentResult, show_one: bool) -> None:
    late = [battle for battle in result.battles if battle.timed_out]
    print(f"\nTime-outs: {len(late):,} of {len(result.battles):,} battles ({len(late) / len(result.battles):.1%})")
    if late and show_one:
        ((pair, count),) = Counter(frozenset((battle.blue, battle.red)) for battle in late).most_common(1)
        battle = next(each for each in late if {each.blue, each.red} == pair)
        _print_battle(f"{battle.blue} and {battle.red} had {count:,}" + ", and this is the first" * (count > 1), battle)


def _print_battle(words: str, battle: Battle) -> None:
    print(plain(f"\n{words}: {battle.kind}, {battle.army}"))
    print(plain(f"  {battle.command or f'arena {battle.arena}'}"))  # never folded, so that it can be pasted
