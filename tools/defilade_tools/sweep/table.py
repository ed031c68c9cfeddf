"""A table of settings: a row for each, and a column for each scenario key."""

import csv
import io
import itertools
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from defilade.errors import DefiladeError
from defilade.maps.files import MIB, blaming, listing, read_text
from defilade.scenario.overrides import parse_value
from defilade_tools.sweep.values import is_unfinished

MAX_SETTINGS = 10_000
MAX_TABLE_BYTES = 8 * MIB
_SEPARATORS = ",;\t"
_KEY = re.compile(r"[^\W\d].*|\*.*")
_NUMBER_WITH_COMMA = re.compile(r"[+-]?[\d.]*\d,[\d,.]+(e[+-]?\d+)?", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def settings_of(table: Any) -> list[dict[str, Any]]:
    """From a CSV file's path, a list of dictionaries, a dictionary of columns, or a pandas or polars frame."""
    if isinstance(table, str | os.PathLike):
        with blaming(table):
            return _checked(_read(Path(table)))
    if hasattr(table, "columns"):
        _require_distinct(list(map(str, table.columns)))
        table = {name: table[name] for name in table.columns}
    return _checked(_rows_of(table) if isinstance(table, Mapping) else _listed("table", table))


def _listed(name: str, values: object) -> list[Any]:
    """With one too many, at most."""
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise DefiladeError(f"{name} must be a list, with an entry for each setting, not {reprlib.repr(values)}")
    return list(itertools.islice(values, MAX_SETTINGS + 1))


def _rows_of(table: Mapping[str, Any]) -> list[dict[str, Any]]:
    columns = {key: _listed(f"the column {key}", values) for key, values in table.items()}
    if len(set(map(len, columns.values()))) > 1:
        lengths = listing(f"{key} has {len(values)}" for key, values in columns.items())
        raise DefiladeError(f"the table's columns must be of one length: {lengths}")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _checked(rows: list[Any]) -> list[dict[str, Any]]:
    """Each with its keys in the first's order, as that is the order in which they are set."""
    if not rows:
        raise DefiladeError("the table has no settings: it needs scenario keys as column names, and a row of values")
    if len(rows) > MAX_SETTINGS:
        raise DefiladeError(f"the table has too many settings; the limit is {MAX_SETTINGS:,}")
    for number, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise DefiladeError(
                f"a row of the table must be a dictionary with keys such as teams.blue.heat_weight, "
                f"not {reprlib.repr(row)}"
            )
        if differing := row.keys() ^ rows[0].keys():
            raise DefiladeError(
                f"every row of the table needs the same keys, but rows 0 and {number} differ in "
                + listing(sorted(map(str, differing)))
            )
    return [{key: _whole_if_it_is(row[key]) for key in rows[0]} for row in rows]


def _whole_if_it_is(value: Any) -> Any:
    """A design's array has only floats, and a key such as `count` takes none."""
    is_whole = isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53
    return int(value) if is_whole else value


def _require_distinct(keys: Sequence[str]) -> None:
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise DefiladeError(f"two columns are called {listing(twice)}; drop one")


def _read(file: Path) -> list[dict[str, Any]]:
    text = read_text(file, MAX_TABLE_BYTES)
    # No key has a separator in it, so the line of keys shows which the file uses.
    heading = next((line for line in text.splitlines() if line.strip()), "")
    separator = max(_SEPARATORS, key=heading.count)
    lines = _lines(text, separator)
    first, keys = next(lines, (0, []))
    for column, key in enumerate(keys, 1):
        if not _KEY.fullmatch(key):
            raise DefiladeError(
                f"line {first} must name a scenario key for each column, as teams.blue.heat_weight, but column "
                f"{column} has {repr(key[:100]) if key else 'no name; if it numbers the rows, drop it'}"
            )
    _require_distinct(keys)
    rows, body = [], list(itertools.islice(lines, MAX_SETTINGS + 1))
    # Where commas are not separators they may be decimal marks, and then a point marks thousands.
    decimals = filter(_DECIMAL.fullmatch, (cell for _, cells in body for cell in cells))
    point_is_unclear = separator != "," and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, decimals))
    for number, cells in body:
        if len(cells) > len(keys):
            raise DefiladeError(
                f"line {number} has {len(cells)} cells, but line {first} names {len(keys)}. The column names must "
                'come first; write a decimal with a point, and quote a cell that has a comma, as "[50,20]"'
            )
        with blaming(f"line {number}"):
            rows.append(
                {
                    key: _value(key, cell, point_is_unclear)
                    for key, cell in itertools.zip_longest(keys, cells, fillvalue="")
                }
            )
    return rows


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that is not blank, without padding or blank cells at the end."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for line in reader:
            cells = [cell.strip() for cell in line]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise DefiladeError(f"line {reader.line_num} is not CSV: {error}") from None


def _value(key: str, cell: str, point_is_unclear: bool) -> Any:
    if not cell:
        raise DefiladeError(f"{key} is empty; every setting needs a value for every column")
    if _NUMBER_WITH_COMMA.fullmatch(cell):
        raise DefiladeError(f"{key} is {cell!r}; write a number with a decimal point and no comma, or a list in [ ]")
    if point_is_unclear and _THOUSANDS_OR_DECIMAL.fullmatch(cell):
        raise DefiladeError(f"{key} is {cell!r}, which may be in thousands; drop the point, or write {cell}0")
    if is_unfinished(cell) and cell.startswith(("[", "{")):
        raise DefiladeError(f"{key}: {cell[:100]!r} is not a TOML value; close its brackets, and quote text inside")
    if _DECIMAL.fullmatch(cell):  # TOML refuses .5 and 5.
        return float(cell)
    return parse_value(cell.lower() if cell.lower() in ("true", "false", "inf") else cell)  # spreadsheets use capitals
