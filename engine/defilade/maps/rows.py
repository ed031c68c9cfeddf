"""Maps drawn as rows of characters. Lines end in \\n."""

import re
from collections.abc import Mapping

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.grid.tiles import Tileset
from defilade.maps.files import line_at, listing
from defilade.maps.symbols import OTHER, UNKNOWN, Symbols, entries_of

BLANK = " "
_ROW = re.compile(r"\S.*")
_BLANK_IN_LEGEND = 'legend = { " " = "open" }'
_SEPARATED = 'if the rows are values with separators between them, give format = "csv"'


def read_rows(text: str, legend: Mapping[str, int], tileset: Tileset, start: int = 0) -> Symbols:
    """The rows that follow position `start` of `text`. `legend` has every character that may be in them."""
    for symbol in legend:
        if symbol not in (OTHER, BLANK) and (len(symbol) != 1 or symbol.isspace()):
            raise DefiladeError(f"legend {symbol!r} must be one character that can be seen, a blank, or {OTHER!r}")
    if not _ROW.search(text, start):
        raise DefiladeError("the map has no rows")
    starts, rows = _filled_rows(text, start) if BLANK in legend else _even_rows(text, start)
    codes = np.array(rows).view(np.uint32).reshape(len(rows), -1)
    entry_of = entries_of(legend)
    other = entry_of.pop(OTHER, UNKNOWN)
    # The last one stands for every character above the known ones.
    entry_of_code = np.full(max(map(ord, [BLANK, *entry_of])) + 2, other, np.min_scalar_type(len(legend)))
    entry_of_code[ord("\t")] = UNKNOWN  # it could be any number of cells
    entry_of_code[list(map(ord, entry_of))] = list(entry_of.values())
    entries = entry_of_code.take(codes, mode="clip")
    y, x = divmod(int(entries.argmin()), entries.shape[1])
    if entries[y, x] == UNKNOWN:
        position, symbol = starts[y] + x, rows[y][x]
        column = position - text.rfind("\n", 0, position)
        known = listing(f"{key!r} {tileset.names[tile]}" for key, tile in legend.items())
        fix = "write blanks for tabs" if symbol == "\t" else f"use {known}, or add it to the legend"
        hint = f"; {_SEPARATED}" if re.search(r"[,;\t ]", rows[y]) else ""
        raise DefiladeError(
            f"line {line_at(text, position)}, column {column}: unknown map character {symbol!r}; {fix}{hint}"
        )
    return Symbols(legend, entries)


def _even_rows(text: str, start: int) -> tuple[list[int], list[str]]:
    """Where each row starts, and the rows without the blanks round them."""
    starts: list[int] = []
    rows: list[str] = []
    # A tab has no one width, so only indents with equally many can be compared.
    first_indents: dict[int, tuple[int, int]] = {}
    for match in _ROW.finditer(text, start):
        position, row = match.start(), match[0].rstrip()
        indent = text[text.rfind("\n", 0, position) + 1 : position]
        depth, model = first_indents.setdefault(indent.count("\t"), (len(indent), position))
        if len(indent) != depth:
            raise DefiladeError(
                f"the indent is uneven: line {line_at(text, position)} is indented by {len(indent)} and line "
                f"{line_at(text, model)} by {depth}. Line the rows up, or if blanks are cells, give {_BLANK_IN_LEGEND}"
            )
        if rows and len(row) != len(rows[0]):
            raise DefiladeError(
                f"line {line_at(text, position)} has {len(row)} cells but line {line_at(text, starts[0])} has "
                f"{len(rows[0])}; every row must be the same length, or give {_BLANK_IN_LEGEND} to fill short ones"
                + f"; {_SEPARATED}"
                * bool(re.search(r"\d[,;\t ]-?\d", text))
            )
        check_size(len(row), len(rows) + 1)
        starts.append(position)
        rows.append(row)
    return starts, rows


def _filled_rows(text: str, start: int) -> tuple[list[int], list[str]]:
    """As `_even_rows`, where blanks are cells."""
    body = text[start:].lstrip("\n")
    start, body = len(text) - len(body), body.rstrip("\n")
    check_size(1, body.count("\n") + 1)
    lines = body.split("\n")
    starts = np.cumsum([start, *(len(line) + 1 for line in lines)]).tolist()
    width = max(len(line.rstrip()) for line in lines)
    # Above and below the map, only a full row of blanks is meant.
    drawn = [number for number, line in enumerate(lines) if line.strip() or line.startswith(BLANK * width)]
    kept = slice(drawn[0], drawn[-1] + 1)
    starts, lines = starts[kept], lines[kept]
    check_size(width, len(lines))
    if (number := _stray_empty_line(lines)) is not None:
        raise DefiladeError(
            f"line {line_at(text, starts[number])} is empty, so it could be spacing or a row of blanks; "
            "remove it, or put a blank on it"
        )
    return starts, [line.rstrip().ljust(width) for line in lines]


def _stray_empty_line(lines: list[str]) -> int | None:
    """An empty line is a row whose blanks an editor trimmed, unless it cuts the map's edge or every other is empty."""
    empty = [number for number, line in enumerate(lines) if not line]
    has_edge = all(line[0] != BLANK for line in lines if line)
    is_double_spaced = len(empty) > 1 and not any(lines[1::2])
    return empty[0] if empty and (has_edge or is_double_spaced) else None
