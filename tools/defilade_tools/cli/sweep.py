"""`defilade sweep`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.options import (
    INTERRUPTED,
    ScenarioArgument,
    TimeLimitOption,
    WorkersOption,
    parse_overrides,
)
from defilade_tools.cli.outputs import check_outputs
from defilade_tools.terminal import announce_compiling, battle_progress, say


def sweep_command(
    scenario: ScenarioArgument,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="Values to compare, as teams.blue.heat_weight=0,2,8. Can be repeated."),
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings to compare, as CSV: keys, then a row for each.")
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="KEY=LOW:HIGH", help="Draw settings as a Latin hypercube. Can be repeated."),
    ] = None,
    samples: Annotated[int, typer.Option(metavar="N", help="How many settings --range draws.")] = 20,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a value in every setting.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Fight each setting with seeds 0 to N - 1.")] = 100,
    swap_sides: Annotated[
        bool, typer.Option("--swap-sides", help="Fight each seed again, with two sides in each other's places.")
    ] = False,
    new_maps: Annotated[
        bool, typer.Option("--new-maps", help="Give each seed a generated map of its own, and pool over them.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save rows to this CSV file, or resume it.")] = None,
    workers: WorkersOption = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")] = None,
    time_limit: TimeLimitOption = 60,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Plot win rates and losses.")] = None,
    deaths: Annotated[Path | None, typer.Option(metavar="FILE", help="Map where units died.")] = None,
) -> None:
    """Compare settings over many seeds."""
    from defilade_tools.sweep.designs import latin_hypercube, parse_ranges
    from defilade_tools.sweep.experiment import carry_out
    from defilade_tools.sweep.plan import make_plan
    from defilade_tools.sweep.plots import check_picture, plot_deaths, plot_rates
    from defilade_tools.sweep.report import print_failures, print_report
    from defilade_tools.sweep.values import parse_variations

    announce_compiling()
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks for faults that the sweep reports
    if ranges and table:
        raise DefiladeError("give --range or --table, not both")
    design = latin_hypercube(parse_ranges(ranges), samples) if ranges else table
    plan = make_plan(scenario, parse_variations(vary or ()), parse_overrides(settings), swap_sides, design, new_maps)
    inputs = {file for arm in plan.arms.values() for file in arm.scenario.files} | ({table} if table else set())
    check_outputs({"--out": out, "--plot": plot, "--deaths": deaths}, inputs)
    pictures = [(file, draw) for file, draw in ((plot, plot_rates), (deaths, plot_deaths)) if file]
    for file, _ in pictures:
        check_picture(file, plan)
    try:
        with battle_progress(len(plan.arms) * seeds) as show_progress:
            result = carry_out(plan, seeds, out, workers, scheduler, time_limit, show_progress, say)
    except KeyboardInterrupt:
        say(
            f"Interrupted. The same command resumes from {out}."
            if out
            else "Interrupted. With --out, a sweep can resume."
        )
        raise typer.Exit(INTERRUPTED) from None
    print_report(result)
    print_failures((row.outcome.error, row.command) for row in result.failures)
    for file, draw in pictures:
        draw(result, file)
    if result.failures:
        raise DefiladeError(
            f"{len(result.failures):,} of {len(result.rows):,} battles failed; the rates count them as not won"
        )
