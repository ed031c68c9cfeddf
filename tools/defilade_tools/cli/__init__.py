"""The command line. Each command imports what it needs when it runs, so that `--help` stays quick."""

import gc
import signal
import sys

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.compile import compile_command
from defilade_tools.cli.export import export_command
from defilade_tools.cli.map import map_command
from defilade_tools.cli.new import new_command
from defilade_tools.cli.profile import profile_command
from defilade_tools.cli.replay import verify_command, why_command
from defilade_tools.cli.run import list_command, run_command
from defilade_tools.cli.schema import schema_command
from defilade_tools.cli.streams import guard
from defilade_tools.cli.sweep import sweep_command
from defilade_tools.cli.tournament import tournament_command
from defilade_tools.cli.view import render_command, view_command
from defilade_tools.terminal import say, say_notes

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
app.command("view")(view_command)
app.command("render")(render_command)
app.command("verify")(verify_command)
app.command("why")(why_command)
app.command("export")(export_command)
app.command("sweep")(sweep_command)
app.command("tournament")(tournament_command)
app.command("profile")(profile_command)
app.command("compile")(compile_command)
app.command("schema")(schema_command)


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    output = guard("stdout")
    guard("stderr")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that files in progress are finished
    try:
        app(prog_name="defilade")
    except DefiladeError as error:
        say(f"error: {error}")
        say_notes(error)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would search all of numba's objects for garbage on its way out
        sys.stdout.flush()
        if output.failure:
            if not isinstance(output.failure, BrokenPipeError):  # a reader such as `head` has all that it wants
                say(f"error: standard output cannot be written: {output.failure.strerror}")
            sys.exit(1)
