"""Arguments that several commands share."""

import functools
from typing import TYPE_CHECKING, Annotated, Any

import typer

from defilade.errors import DefiladeError
from defilade_tools.terminal import say

if TYPE_CHECKING:
    from defilade.scenario.scenario import Scenario

INTERRUPTED = 130  # the exit status after Ctrl-C

ScenarioArgument = Annotated[str, typer.Argument(metavar="SCENARIO", help="A bundled name, or a TOML file.")]
SeedOption = Annotated[int, typer.Option(help="The same scenario and seed give the same battle.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", "--vary", metavar="KEY=VALUE", help="Override a value, as teams.blue.heat_weight=8."),
]
WorkersOption = Annotated[int | None, typer.Option(metavar="N", help="Local workers. By default, one a core.")]
TimeLimitOption = Annotated[
    float, typer.Option(metavar="SECONDS", help="Fail a battle that takes longer. inf means no limit.")
]


def parse_overrides(settings: list[str] | None) -> dict[str, Any]:
    from defilade.scenario.overrides import parse_value

    overrides = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise DefiladeError(f"write an override as KEY=VALUE, as in teams.blue.heat_weight=8, not {setting!r}")
        overrides[key.strip()] = parse_value(value)
    return overrides


@functools.cache
def announce_compiling() -> None:
    """Say so, once, if kernels have to be compiled."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, _: object) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                say("Compiling kernels. This can take half a minute, and happens once.")

        def on_end(self, _: object) -> None:
            """Only the start is news."""

    event.register("numba:compile", Announcer())


def open_scenario(scenario: str, settings: list[str] | None = None) -> "Scenario":
    import defilade_scenarios
    from defilade.scenario.load import load_scenario

    file = defilade_scenarios.find(scenario)
    if file.suffix.lower() == ".replay":
        raise DefiladeError(f"{file} is a replay, not a scenario; try `defilade view` or `defilade verify`")
    announce_compiling()
    return load_scenario(file, parse_overrides(settings))
