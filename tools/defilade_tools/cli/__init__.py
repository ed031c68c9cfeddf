"""The command line. Each command imports what it needs when it runs, so that `--help` stays quick."""

import sys

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.map import map_command
from defilade_tools.cli.new import new_command
from defilade_tools.cli.run import list_command, run_command
from defilade_tools.cli.schema import schema_command
from defilade_tools.terminal import say

app = typer.Typer(
    help="Defilade: a tactical AI simulation engine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(list_command)
app.command("new")(new_command)
app.command("map")(map_command)
app.command("run")(run_command)
app.command("schema")(schema_command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="defilade")
    except DefiladeError as error:
        say(f"error: {error}")
        sys.exit(1)
