"""`defilade tournament`."""

import contextlib
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.options import INTERRUPTED, TimeLimitOption, WorkersOption
from defilade_tools.cli.outputs import check_outputs
from defilade_tools.cli.run import run_command
from defilade_tools.cli.view import view_command
from defilade_tools.terminal import announce_compiling, battle_progress, say

if TYPE_CHECKING:
    from defilade_tools.tournament.conditions import Conditions

_USUAL_PLAYERS = ["assault", "rush", "first_assault", "sharpshooter"]


def tournament_command(
    players: Annotated[
        list[str] | None,
        typer.Argument(metavar="PLAYER", help=f"By default {', '.join(_USUAL_PLAYERS)}.", show_default=False),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="Play each against this one only, not round robin.")
    ] = None,
    battles: Annotated[int, typer.Option(metavar="N", help="For each pair: two an arena, sides swapped.")] = 240,
    scripts: Annotated[
        list[Path] | None, typer.Option("--script", metavar="FILE", help="Your own behaviours. Can be repeated.")
    ] = None,
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Use the maps and armies for tuning, not the held-out ones.")
    ] = False,
    kinds: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these kinds of map: town, caves, scatter, hills.")
    ] = None,
    armies: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Only these armies.")] = None,
    rules: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Sets of rules: standard, infantry, short_sight, armour.")
    ] = None,
    sizes: Annotated[
        list[str] | None, typer.Option(metavar="N,M", help="Units a side. By default each army has its own number.")
    ] = None,
    missions: Annotated[list[str] | None, typer.Option(metavar="A,B", help="meeting, attack, or both.")] = None,
    conduct: Annotated[
        int, typer.Option(metavar="N", min=0, help="Measure idle time and reversals in N of each player's battles.")
    ] = 0,
    army_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own armies, in TOML.")] = None,
    workers: WorkersOption = None,
    time_limit: TimeLimitOption = 60,
    losses: Annotated[int, typer.Option(metavar="N", min=0, help="How many of each player's worst to show.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save every battle as a row of CSV.")] = None,
    watch: Annotated[
        int | None, typer.Option(metavar="ARENA", help="Only watch two players' battle there. The first is blue.")
    ] = None,
    run: Annotated[int | None, typer.Option(metavar="ARENA", help="As --watch, without a window.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --watch or --run, keep the battle as a scenario.")
    ] = None,
) -> None:
    """Rank behaviours over generated maps and several armies.

    A PLAYER is a behaviour, perhaps with a name and settings:

    \b
      assault
      flank:degrees=80,targeting=focus
      cold=assault:heat_weight=0
      assault:commander=NAME,commander.PARAM=VALUE
    """
    from defilade_tools.sweep.report import print_failures
    from defilade_tools.tournament.entries import make_conditions, make_formats, make_schedule
    from defilade_tools.tournament.export import summary, write_csv
    from defilade_tools.tournament.play import play
    from defilade_tools.tournament.report import print_conduct, print_report

    announce_compiling()
    counts = None if sizes is None else [int(each) if each.isdecimal() else each for each in _names(sizes) or ()]
    formats = make_formats(_names(rules), counts, _names(missions))
    conditions = make_conditions(tuning, army_file, scripts or (), (), formats)
    check_outputs({"--out": out, "--save": save}, conditions.files)
    if (number := run if watch is None else watch) is not None:
        clashes: dict[str, object] = {"--against": against, "--out": out, "--kinds": kinds, "--armies": armies}
        clashes["--conduct"] = conduct or None
        if len(formats) > 1:
            raise DefiladeError("one battle takes one value each for --rules, --sizes and --missions")
        if watch is not None:
            clashes |= {"--run": run, "--json": as_json or None}
        for option in (option for option, value in clashes.items() if value is not None):
            raise DefiladeError(f"{option} means nothing with {'--run' if watch is None else '--watch'}; drop it")
        _one_battle(conditions, players or [], number, save, watch is not None, as_json)
        return
    if save is not None:
        raise DefiladeError("--save keeps one battle, so it needs --watch or --run; for all the results, use --out")
    schedule = make_schedule(conditions, players or _USUAL_PLAYERS, against, battles, _names(armies), _names(kinds))
    try:
        with battle_progress(len(schedule)) as show_progress:
            result = play(schedule, workers, time_limit, show_progress, say)
    except KeyboardInterrupt:
        say("Interrupted. Nothing was saved." if out else "Interrupted.")
        raise typer.Exit(INTERRUPTED) from None
    if as_json:
        print(json.dumps(summary(result, losses, conduct)))
    else:
        print_report(result, losses)
        if conduct:
            print_conduct(result, conduct)
    if out is not None:
        write_csv(result, out)
    if failures := result.failures:
        print_failures((battle.outcome.error, battle.command) for battle in failures)
        raise DefiladeError(f"{len(failures):,} of {len(result.battles):,} battles failed; they count as not won")


def _names(options: list[str] | None) -> list[str] | None:
    if not options:
        return None
    return [name.strip() for option in options for name in option.split(",") if name.strip()]


def _one_battle(
    conditions: "Conditions", entrants: list[str], number: int, save: Path | None, in_window: bool, as_json: bool
) -> None:
    """By way of a scenario file, so that it is `defilade view` or `defilade run` in every respect."""
    from defilade.grid.checks import as_count
    from defilade.output import replacing
    from defilade_tools.tournament.entries import MAX_ARENA, check_armies, check_players
    from defilade_tools.tournament.players import as_player
    from defilade_tools.tournament.scenario_file import scenario_text

    if len(entrants) != 2:
        raise DefiladeError(f"one battle needs two players, blue and then red, not {len(entrants)}")
    as_count(number, "the arena", 0, MAX_ARENA)
    players = [as_player(text) for text in entrants]
    check_armies(conditions, [number])
    check_players(conditions, number, players)
    with contextlib.ExitStack() as stack:
        file = save or Path(stack.enter_context(tempfile.TemporaryDirectory()), f"arena-{number}.toml")
        with replacing(file) as scratch:
            scratch.write_text(scenario_text(conditions, number, *players), "utf-8")
        seed = conditions.arena(number).seed
        if save is not None:
            say(f"Wrote {save}. Give it --seed {seed}.")
        if not in_window:
            run_command(str(file), seed, as_json=as_json)
            return
        try:
            view_command(str(file), seed)
        except DefiladeError as error:
            if save is None:
                error.add_note("add --save FILE to keep this battle as a scenario")
            raise
