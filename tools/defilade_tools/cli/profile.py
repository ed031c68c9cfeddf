"""`defilade profile`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from defilade_tools.cli.options import SeedOption, SetOption, open_scenario
from defilade_tools.cli.outputs import check_outputs
from defilade_tools.terminal import plain, print_table, progress, say

if TYPE_CHECKING:
    from defilade_tools.profiler import Profile


def profile_command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A bundled name, a TOML file or a saved .json.")],
    seed: SeedOption = 0,
    settings: SetOption = None,
    ticks: Annotated[int | None, typer.Option(help="Run this many ticks, not to the battle's end.")] = None,
    budget: Annotated[
        list[str] | None,
        typer.Option(metavar="SYSTEM=TIME", help="Fail if the 99th percentile is over this, as influence=1ms."),
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Save the profile.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it, as PNG, SVG or PDF.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a trace that Perfetto opens.")] = None,
    compare: Annotated[Path | None, typer.Option(metavar="FILE", help="Set it beside a saved profile.")] = None,
) -> None:
    """Time each system of a battle."""
    from defilade.output import replacing
    from defilade.scenario.budgets import parse_budgets
    from defilade_tools.figures import check_figure_name
    from defilade_tools.profiler import export, load_profile, profile

    budgets = {name.strip(): time for name, _, time in (each.partition("=") for each in budget or ())}
    earlier = None if compare is None else load_profile(compare)
    if plot is not None:
        check_figure_name(plot)
    outputs = {"--json": json_file, "--plot": plot, "--trace": trace}
    if compare is not None:  # --json may replace it, to be the next run's baseline
        check_outputs({"--plot": plot, "--trace": trace}, [compare])
    writers = [(json_file, _write_json), (plot, export.write_plot), (trace, export.write_trace)]
    with contextlib.ExitStack() as stack:
        if scenario.lower().endswith(".json"):
            inputs: tuple[Path, ...] = (Path(scenario),)
            check_outputs(outputs, inputs)
            measured = load_profile(scenario)
            measured.budgets |= parse_budgets(budgets, measured.times)
        else:
            loaded = open_scenario(scenario, settings)
            inputs = loaded.files
            check_outputs(outputs, inputs)
            with progress(loaded.name, ticks or loaded.spec.max_ticks) as show_progress:
                measured = profile(loaded, seed, ticks=ticks, budgets=budgets, on_progress=show_progress)
        _print_profile(measured)
        for file, write in writers:
            if file is not None:
                write(measured, stack.enter_context(replacing(file, unless=inputs)))
    if earlier is not None:
        _print_comparison(earlier, measured)
    for name, summary in measured.over_budget().items():
        say(f"over budget: {name} takes {summary.p99:,.1f} µs at the 99th percentile, and may take {summary.budget:,g}")
    if measured.over_budget():
        raise typer.Exit(1)


def _write_json(profile: "Profile", file: Path) -> None:
    file.write_bytes(profile.to_json())


def _print_profile(profile: "Profile") -> None:
    ticks = len(profile.collecting)
    print(plain(f"{profile.scenario}, seed {profile.seed}: {ticks:,} ticks, state hash {profile.hash}"))
    print(f"Compiling and loading kernels took {profile.compile_seconds:.2f} s, before the first tick.")
    if any(profile.absent):
        lost, worst = sum(profile.absent), max(profile.absent)
        print(f"Left out: {lost:,.0f} µs in which the process was not running, at most {worst:,.0f} in one tick.")
    print()
    print_table(
        ["System, µs", "Mean", "Median", "99th", "Worst", "Budget", "Share"],
        (
            [name, *(f"{time:,.1f}" for time in each[:4]), f"{each.budget:,g}", f"{each.share:.1%}"]
            for name, each in profile.summaries().items()
        ),
    )
    print()
    print_table(
        ["Work", "In all", "A tick", "Most"],
        (
            [name, f"{sum(each):,}", f"{sum(each) / ticks:,.1f}", f"{max(each):,}"]
            for name, each in profile.counts.items()
        ),
    )
    if profile.scripts:
        print("\nBehaviours that are generators. Trees run compiled, as part of decisions, and count as tree steps.\n")
        print_table(
            ["Generator", "Wakes", "µs in all", "µs a wake"],
            (
                [name, f"{each.wakes:,}", f"{each.total:,.0f}", f"{each.total / each.wakes:,.1f}"]
                for name, each in sorted(profile.scripts.items(), key=lambda pair: -pair[1].total)
            ),
        )
    print(plain("\n".join(["", "Worst ticks", *profile.worst_ticks()])))


def _print_comparison(earlier: "Profile", now: "Profile") -> None:
    same = "the same battle" if earlier.hash == now.hash else "a different battle or version"
    print(plain(f"\nAgainst {earlier.scenario}, seed {earlier.seed}, which was {same}\n"))
    before, after = earlier.summaries(), now.summaries()
    rows = []
    for name in {**after, **before}:
        row = [name]
        for figure in ("mean", "p99"):
            old, new = (getattr(each.get(name), figure, None) for each in (before, after))
            row += ["" if time is None else f"{time:,.1f}" for time in (old, new)]
            row.append(f"{new / old - 1:+.0%}" if old and new else "")
        rows.append(row)
    print_table(["System, µs", "Mean before", "Now", "Change", "99th before", "Now", "Change"], rows)
