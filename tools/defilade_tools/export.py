"""A replay's tables as CSV."""

import contextlib
import csv
import functools
import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.output import replacing, uninterrupted
from defilade.replay.tables import Columns
from defilade_tools.spreadsheet import CSV_ENCODING, as_text

BY_TICK = ("units", "teams")  # the other tables have a row for each event
_as_text = functools.lru_cache(maxsize=2**16)(as_text)  # the same names come at every tick


def _cells(column: NDArray[Any]) -> Iterable[object]:
    values: list[Any] = (column.astype(np.int8) if column.dtype == bool else column).tolist()
    return map(_as_text, values) if column.dtype == object else values


def as_csv(parts: Iterable[Columns], is_new_file: bool = True) -> Iterator[bytes]:
    """A table in UTF-8, a part at a time. The first has the column names, and in a new file the byte-order mark."""
    for number, part in enumerate(parts):
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if not number:
            writer.writerow(part)
        writer.writerows(zip(*map(_cells, part.values()), strict=True))
        yield text.getvalue().encode(CSV_ENCODING if is_new_file and not number else "utf-8")


def write_tables(tables: Mapping[Path, Iterable[Columns]], source: Path) -> None:
    """No file appears until all are written. `source` is the replay, which is never replaced."""
    with contextlib.ExitStack() as files:
        for file, parts in tables.items():
            with files.enter_context(replacing(file, unless=[source])).open("wb") as stream:
                stream.writelines(as_csv(parts))
        with uninterrupted():
            files.close()


@contextlib.contextmanager
def making_folder(folder: Path) -> Iterator[None]:
    """If the folder is new and the block fails, it is taken away again."""
    try:
        if is_new := not folder.is_dir():
            folder.mkdir()
    except FileExistsError:
        raise DefiladeError(f"{folder} is not a folder; for one table in a file, add --table NAME") from None
    except OSError as error:
        raise DefiladeError(f"{folder}: cannot be written: {error.strerror}") from None
    try:
        yield
    except BaseException:
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise
