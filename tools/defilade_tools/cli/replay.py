"""`defilade verify` and `defilade why`."""

from pathlib import Path
from typing import Annotated

import typer

from defilade_tools.terminal import announce_compiling, plain, say

ReplayArgument = Annotated[Path, typer.Argument(metavar="REPLAY", help="A file from `run --record`.")]


def verify_command(
    file: ReplayArgument,
    scripts: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the scenario's scripts are. They will be run.")
    ] = None,
) -> None:
    """Run a recorded battle again, and name the first thing that differs."""
    from defilade.replay import load_replay, verify

    announce_compiling()
    replay = load_replay(file)
    if difference := verify(replay, scripts):
        say(f"{file} differs at {difference}")
        raise typer.Exit(1)
    print(plain(f"{file}: ticks {replay.first_tick} to {replay.last_tick} are the same when run again"))


def why_command(
    file: ReplayArgument,
    unit: Annotated[str, typer.Option(metavar="NAME", help="Such as blue-3.")],
    tick: Annotated[int, typer.Option(help="The account is of the end of this tick.")],
) -> None:
    """Say what a unit was doing, what it knew, and why it went where it did."""
    from defilade.replay import load_replay, why

    announce_compiling()
    print(plain(why(load_replay(file), unit, tick)))
