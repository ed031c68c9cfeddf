"""`defilade new`."""

from pathlib import Path
from typing import Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.map import CoverOption, LegendOption, SlowOption, WallsOption, WaterOption, map_keys
from defilade_tools.cli.options import announce_compiling
from defilade_tools.terminal import plain


def new_command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write scenario.toml and tactics.py.")],
    map_file: Annotated[Path | None, typer.Option("--map", metavar="FILE", help="Fight on this map.")] = None,
    walls: WallsOption = None,
    cover: CoverOption = None,
    slow: SlowOption = None,
    water: WaterOption = None,
    legend: LegendOption = None,
) -> None:
    """Write a commented scenario and script that run as they are."""
    import shlex

    from defilade_tools.starter import write_starter

    keys = map_keys(walls, cover, slow, water, legend)
    if keys and map_file is None:
        raise DefiladeError(f"--{next(iter(keys))} says how to read a map, so it needs --map FILE")
    announce_compiling()
    scenario = write_starter(folder, map_file, keys)
    print(plain(f"Wrote {scenario} and tactics.py. Next: defilade run {shlex.quote(str(scenario))}"))
