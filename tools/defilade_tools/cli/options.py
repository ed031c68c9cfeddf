"""Arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from defilade.errors import DefiladeError
from defilade_tools.terminal import announce_compiling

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


def open_scenario(scenario: str, settings: list[str] | None = None) -> "Scenario":
    import defilade_scenarios
    from defilade.scenario.load import load_scenario

    file = defilade_scenarios.find(scenario)
    if file.suffix.lower() == ".replay":
        raise DefiladeError(f"{file} is a replay, not a scenario; try `defilade view` or `defilade verify`")
    announce_compiling()
    return load_scenario(file, parse_overrides(settings))
