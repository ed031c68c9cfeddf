"""Writing to the terminal. Names from users' files are shown as text, never read as markup or escapes."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

_QUIET_SECONDS = 1
_KEPT = "Each is kept for later runs."
_NOT_KEPT = "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that can be written."


def plain(text: object) -> str:
    from defilade.maps.files import printable

    return "\n".join(map(printable, str(text).split("\n")))


def say(message: str) -> None:
    """A line for the user, on standard error."""
    print(plain(message), file=sys.stderr, flush=True)


def say_notes(error: BaseException) -> None:
    """What was added to an error on its way up, such as where a partial replay was put."""
    for note in getattr(error, "__notes__", ()):
        say(f"note: {note}")


@functools.cache
def announce_compiling() -> None:
    """Say so, once, if kernels have to be compiled. A user's own compiled functions are not announced."""
    from numba.core import event

    from defilade.compiled.internals import Kernel

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, compiling: Any) -> None:
            kernel = compiling.data["dispatcher"]
            if isinstance(kernel, Kernel) and not self.has_spoken:
                self.has_spoken = True
                later = _KEPT if kernel.can_save else _NOT_KEPT
                say(f"Compiling kernels, which takes up to about half a minute. {later}")

        def on_end(self, _: object) -> None:
            """Only the start is news."""

    event.register("numba:compile", Announcer())


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """The first `text_columns` are set to the left, and the rest to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, column in enumerate(columns):
        table.add_column(Text(plain(column)), justify="left" if number < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal and the work lasts. Call the result with how much is done."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task(plain(label), total=total)
    next_draw = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def update(done: int) -> None:
        nonlocal next_draw
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + 0.1
            bar.start()
            bar.update(task, completed=done, refresh=True)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


@contextlib.contextmanager
def battle_progress(total: int) -> Iterator[Callable[[int], None]]:
    """As `progress`, but where there is no terminal, a line for each tenth of the battles."""
    with progress("Battles", total) as show_bar:
        yield show_bar if sys.stderr.isatty() else _log_each_tenth(total)


def _log_each_tenth(total: int) -> Callable[[int], None]:
    logged = 0

    def update(done: int) -> None:
        nonlocal logged
        if (tenths := 10 * done // total) > logged:
            logged = tenths
            say(f"Battles: {done:,} of {total:,}")

    return update
