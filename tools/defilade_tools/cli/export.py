"""`defilade export`."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.outputs import check_outputs, check_standard_output
from defilade_tools.cli.replay import ReplayArgument
from defilade_tools.cli.streams import output_has_failed
from defilade_tools.terminal import say


def _prints_to_new_file() -> bool:
    """As after `> table.csv`. A program at the end of a pipe would take a byte-order mark for part of a name."""
    try:
        status = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and not status.st_size


def export_command(
    file: ReplayArgument,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="shots, damage, deaths, spawns, revivals, removals, terrain, scores, orders, uses, heals, blasts, "
            "openings, noises, smoke, units or teams.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE|FOLDER", help="A file for the table. Without --table, a folder for all of them."),
    ] = None,
    every: Annotated[
        int, typer.Option(metavar="N", min=1, max=2**31, help="Of units and teams, keep every Nth tick.")
    ] = 1,
) -> None:
    """Write a replay's events, units or teams as CSV."""
    from defilade.replay import load_replay
    from defilade_tools.export import BY_TICK, as_csv, making_folder, write_tables

    replay = load_replay(file)
    names = replay.table_names
    if table is None:
        if out is None or out.suffix.lower() == ".csv":
            raise DefiladeError(f"give --table NAME for one table, or --out FOLDER for all: {', '.join(names)}")
        files = {name: out / f"{name}.csv" for name in names}
        with making_folder(out):
            for each in files.values():
                check_outputs({"--out": each}, [file])
            parts = {files[name]: replay.table_parts(name, every=every if name in BY_TICK else 1) for name in names}
            write_tables(parts, file)
        say(f"Wrote {out}: {', '.join(names)}")
    elif out is not None:
        check_outputs({"--out": out}, [file])
        write_tables({out: replay.table_parts(table, every=every)}, file)
    else:
        check_standard_output(file)
        for text in as_csv(replay.table_parts(table, every=every), _prints_to_new_file()):
            sys.stdout.buffer.write(text)
            if output_has_failed():
                break
