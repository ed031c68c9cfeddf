"""The CSV file that a sweep adds to as it goes, and resumes from."""

import contextlib
import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from defilade.errors import DefiladeError
from defilade.maps.files import blaming, listing, read_bytes
from defilade.output import replacing
from defilade_tools.spreadsheet import CSV_ENCODING
from defilade_tools.sweep.plan import Plan
from defilade_tools.sweep.rows import Row
from defilade_tools.sweep.sheet import Sheet

_MOST_BYTES = 2**31 - 1
_SIGNATURE = {"setting", "seed", "swapped", "sweep", "check"}


class ResultsFile:
    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._sheet = path, Sheet(plan)

    def read(self) -> list[Row]:
        """The rows saved so far. Refuses a file with anything else in it, since writing would lose that."""
        if not os.path.exists(self._path):  # noqa: PTH110  Path.exists raises on names that are too long
            return []
        with blaming(self._path):
            data = read_bytes(self._path, _MOST_BYTES)
            try:
                return list(self._rows(data))
            except DefiladeError as error:
                raise DefiladeError(f"{error}. To start afresh, delete it or choose another --out") from None

    def _rows(self, data: bytes) -> Iterator[Row]:
        lines = _lines(data)
        if not lines:
            return
        (_, header), *body = lines
        if not set(header) >= _SIGNATURE:
            raise DefiladeError(_why_not_results(lines))
        if body:
            self._sheet.add_measures(self._sheet.measures_in(header))
            self._sheet.require_same_sweep(dict(zip(header, body[0][1], strict=False)))
            self._require_same_columns(header)
        for number, line in body:
            cells = dict(zip(header, line, strict=False))
            self._sheet.require_same_sweep(cells)
            if any(cell for index, cell in enumerate(line) if index >= len(header) or not header[index]):
                raise DefiladeError(f"line {number} has a cell outside the sweep's columns; remove it")
            if row := self._sheet.row(cells):
                yield row
            elif number != body[-1][0] or data.endswith((b"\n", b"\r")):  # an unended last line was cut by a crash
                raise DefiladeError(
                    f"line {number} is not as the sweep wrote it: a cell was edited, rounded or reformatted. "
                    "Delete the line, and its battle will be fought again"
                )

    def _require_same_columns(self, header: list[str]) -> None:
        if missing := [column for column in self._sheet.columns if column not in header]:
            raise DefiladeError(f"it has lost the columns {listing(missing)}")
        if added := [column for column in header if column and column not in self._sheet.columns]:
            raise DefiladeError(f"it has the added columns {listing(added)}, which a sweep would not keep")

    @contextlib.contextmanager
    def adding_to(self, rows: Iterable[Row]) -> Iterator[Callable[[Sequence[Row]], None]]:
        """Write `rows`, and give a function that saves more after them."""
        saved = list(rows)

        def begin() -> io.FileIO:
            self.write(saved)
            with self._blaming_the_disk():
                return self._path.open("ab", buffering=0)

        file = begin()

        def add(more: Sequence[Row]) -> None:
            nonlocal file
            with self._blaming_the_disk():
                if not os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                    raise DefiladeError(f"{self._path}: another program replaced it during the sweep")
                if self._sheet.add_measures(name for row in more for name in row.outcome.measures):
                    file.close()
                    file = begin()
                unwritten = self._encode(more)
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
            saved.extend(more)

        try:
            yield add
        finally:
            file.close()

    def write(self, rows: Iterable[Row]) -> None:
        with replacing(self._path) as scratch:
            scratch.write_bytes(self._encode(sorted(rows, key=lambda row: row.key), with_header=True))

    def _encode(self, rows: Iterable[Row], with_header: bool = False) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._sheet.columns, lineterminator="\n")
        if with_header:
            writer.writeheader()
        writer.writerows(map(self._sheet.cells, rows))
        return text.getvalue().encode(CSV_ENCODING if with_header else "utf-8")

    @contextlib.contextmanager
    def _blaming_the_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DefiladeError(f"{self._path}: cannot be written: {error.strerror or error}") from None


def _lines(data: bytes) -> list[tuple[int, list[str]]]:
    """The number and cells of each line that is not blank. No cell that a sweep writes spans lines."""
    csv.field_size_limit(_MOST_BYTES)
    lines = []
    for number, line in enumerate(data.splitlines(keepends=True), 1):
        is_ended = line.endswith((b"\n", b"\r"))
        try:
            cells = next(csv.reader([line.decode("utf-8-sig", "strict" if is_ended else "replace")]), [])
        except UnicodeDecodeError:
            raise DefiladeError(f"line {number} is not UTF-8 text; save the file as CSV in UTF-8") from None
        if "".join(cells).strip():
            lines.append((number, cells))
    return lines


def _why_not_results(lines: list[tuple[int, list[str]]]) -> str:
    for number, cells in lines:
        if set(cells) >= _SIGNATURE:
            return f"its column names are on line {number}; remove the lines above them"
        if all(name in "".join(cells) for name in _SIGNATURE):
            return "its columns are not separated by commas alone; save it as comma-separated CSV, with no padding"
    return "it exists, and its first line does not have a sweep's column names"
