"""`defilade list` and `defilade run`."""

import contextlib
import dataclasses
import functools
import json
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from defilade_tools.cli.options import ScenarioArgument, SeedOption, SetOption, open_scenario
from defilade_tools.terminal import plain, print_table, progress, say_notes

if TYPE_CHECKING:
    from defilade import Result

_TICKS_AT_ONCE = 100  # enough to stay in the compiled loop, and few enough for the progress bar to move


def list_command() -> None:
    """List the bundled scenarios."""
    import defilade_scenarios

    files = map(defilade_scenarios.bundled, defilade_scenarios.names())
    rows = [(file.stem, tomllib.loads(file.read_text("utf-8"))["description"]) for file in files]
    print_table(["Scenario", "Description"], rows, text_columns=2)


def run_command(
    scenario: ScenarioArgument,
    seed: SeedOption = 0,
    settings: SetOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")] = False,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a replay.")] = None,
) -> None:
    """Fight a battle without a window."""
    from defilade.simulation import Simulation

    with _noting_interruption(), contextlib.ExitStack() as stack:
        if as_json:
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # a script may print
        sim = Simulation(open_scenario(scenario, settings), seed)
        step: Callable[[], object] = functools.partial(sim.run, ticks=_TICKS_AT_ONCE)
        if record is not None:
            from defilade.replay import record as recording

            step = stack.enter_context(recording(sim, record)).step
        show_progress = stack.enter_context(progress(sim.scenario.name, sim.scenario.spec.max_ticks))
        while sim.result is None:
            step()
            show_progress(sim.tick)
    if as_json:
        print(json.dumps(dataclasses.asdict(sim.result)))
    else:
        neutrals = [name for name, team in sim.scenario.spec.teams.items() if team.neutral]
        _print_result(f"{sim.scenario.name}, seed {seed}", sim.result, neutrals)


@contextlib.contextmanager
def _noting_interruption() -> Iterator[None]:
    """typer turns Ctrl-C into an exit status, and drops its notes."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        say_notes(interruption)
        raise


def _print_result(title: str, result: "Result", neutrals: list[str]) -> None:
    from defilade_tools.endings import ending

    print(plain(f"{title}: {ending(result.winners, result.reason)} after {result.ticks:,} ticks\n"))
    figures = ["alive", "lost", "damage_dealt", "damage_taken", "shots", "hits"]
    figures += ["score"] * any(team["score"] for team in result.teams.values())
    print_table(
        ["Team", *(figure.replace("_", " ").capitalize() for figure in figures)],
        (
            [name + " (neutral)" * (name in neutrals), *(f"{team[figure]:,.0f}" for figure in figures)]
            for name, team in result.teams.items()
        ),
    )
    if result.measures:
        print()
        print_table(["Measure", "Value"], ([name, f"{value:,.6g}"] for name, value in result.measures.items()))
    print(f"\nState hash {result.hash}")
