"""Grids of values with commas, semicolons, tabs or blanks between them. Lines end in \\n."""

import csv
import re
import reprlib
from collections.abc import Iterator, Mapping

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.grid.tiles import Tileset
from defilade.limits import MAX_SIDE
from defilade.maps.files import line_at, listing
from defilade.maps.symbols import OTHER, UNKNOWN, Symbols, entries_of

MAX_DIFFERENT_VALUES = 100_000
EMPTY = ""
NUMBER = r"[-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?"
_FIRST_FLIP_BIT = 1 << 28  # Tiled's export keeps a tile's flips in the top four bits of 32
_NAMED_SEPARATOR = re.compile(r"\s*+sep=(.)\n")  # a first line that Excel reads
_TAB_BETWEEN_VALUES = re.compile(r"[^\s,] *+\t[ \t]*+\S")


class _Entries(dict[str, int]):
    """The legend's entry for each value as it is written, worked out when it is first met."""

    def __init__(self, legend: Mapping[str, int]) -> None:
        self._exact = entries_of(legend)
        self.other = self._exact.get(OTHER, UNKNOWN)
        self._by_meaning: dict[str | float, int] = {}
        for key, entry in self._exact.items():
            self._by_meaning[_meaning(key)] = UNKNOWN if _meaning(key) in self._by_meaning else entry
        self._has_numbers = not all(isinstance(meaning, str) for meaning in self._by_meaning)

    def __missing__(self, written: str) -> int:
        if len(self) == MAX_DIFFERENT_VALUES:
            raise DefiladeError(f"the map has too many different values: the limit is {MAX_DIFFERENT_VALUES:,}")
        value = written.strip()
        meaning = _meaning(value)
        # Among numbers, a word is a heading or a spreadsheet's error, and `other` must not hide it.
        is_stray = value == EMPTY or (self._has_numbers and isinstance(meaning, str))
        self[written] = self._exact.get(value) or self._by_meaning.get(meaning, UNKNOWN if is_stray else self.other)
        return self[written]


def _meaning(value: str) -> str | float:
    """What 1, 1.0 and a flipped tile 1 have in common; or Wall and wall."""
    plain = value.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not re.fullmatch(NUMBER, plain):
        return value.strip().casefold() if len(plain) > 1 else value.strip()
    number = float(plain)
    return number % _FIRST_FLIP_BIT if _FIRST_FLIP_BIT <= abs(number) < 1 << 32 else number


def read_values(text: str, legend: Mapping[str, int], tileset: Tileset) -> Symbols:
    """A cell for each value: a key of `legend`, or the symbol or name of a tile."""
    named = {name: tile for tile, name in enumerate(tileset.names) if name != OTHER}
    overruled = set(map(_meaning, legend))
    known = {key: tile for key, tile in (tileset.symbols | named).items() if _meaning(key) not in overruled}
    known |= legend
    entry_of, dtype = _Entries(known), np.min_scalar_type(len(known))
    top: list[list[str]] = []
    rows: list[np.ndarray[tuple[int], np.dtype[np.unsignedinteger]]] = []
    first = width = 0
    for position, values in _split(text, legend):
        if not rows:
            first = position
        elif len(values) != width and EMPTY not in legend:
            raise DefiladeError(
                f"line {line_at(text, position)} has {len(values)} values but line {line_at(text, first)} has {width}; "
                'remove any title, and make every row the same length or give legend = { "" = "open" } to fill them'
            )
        width = max(width, len(values))
        check_size(width, len(rows) + 1)
        rows.append(np.fromiter(map(entry_of.__getitem__, values), dtype, len(values)))
        if len(rows) <= 2:
            top.append(values)
        if not rows[-1].all():
            raise _unknown_value(line_at(text, position), values, int(rows[-1].argmin()), legend, len(rows) == 1)
    if not rows:
        raise DefiladeError("the map has no rows")
    if entry_of.other and _has_headings(top, int(np.count_nonzero(rows[0] == entry_of.other))):
        raise DefiladeError(
            f"line {line_at(text, first)} looks like headings of columns; remove it, or put its values in the legend"
        )
    entries = np.full((len(rows), width), entry_of[EMPTY], dtype)
    for y, row in enumerate(rows):
        entries[y, : len(row)] = row
    return Symbols(known, entries)


def _separator(text: str, legend: Mapping[str, int]) -> str:
    # A comma may be a decimal point or slow ground, so the other two come first.
    if ";" in text and ";" not in legend:
        return ";"
    if _TAB_BETWEEN_VALUES.search(text):
        return "\t"
    return next((separator for separator in ",\t" if separator in text), " ")


def _split(text: str, legend: Mapping[str, int]) -> Iterator[tuple[int, list[str]]]:
    """Where each row starts, and its values. Empty ones at its end count only if the legend gives them a tile."""
    stated = _NAMED_SEPARATOR.match(text)
    separator = stated[1] if stated and stated[1] in ",;\t |" else _separator(text, legend)
    keeps_empty = EMPTY in legend and separator != " "
    content = f"[\\S{separator}]" if keeps_empty else f'[^\\s"{separator}]'
    for match in re.compile(f"{content}.*").finditer(text, stated.end() if stated else 0):
        position = text.rfind("\n", 0, match.start()) + 1
        line = text[position : match.end()]
        if separator == " ":
            values = line.split(maxsplit=MAX_SIDE)
        else:
            check_size(max(line.count(separator), 1), 1)
            try:
                values = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise DefiladeError(f"line {line_at(text, position)}: {error}") from None
        while not keeps_empty and len(values) > 1 and not values[-1].strip():
            values.pop()
        yield position, values


def _has_headings(top: list[list[str]], unlisted: int) -> bool:
    """Whether the first row's values all differ, unlike the second's, and most are there only as `other`."""
    if len(top) < 2:
        return False
    first, second = top
    return len(set(first)) == len(first) > 2 and len(set(second)) < len(second) and 2 * unlisted > len(first)


def _unknown_value(
    line: int, values: list[str], column: int, legend: Mapping[str, int], is_first: bool
) -> DefiladeError:
    value = values[column].strip()
    shown = reprlib.repr(value)
    example = '"-1" = "open", other = "wall"' if value == "-1" else f'"{shown[1:-1]}" = "open"'
    return DefiladeError(
        f"line {line}, column {column + 1}: {f'unknown value {shown}' if value else 'the value is empty'}; "
        f"the legend has {listing(map(repr, legend))}. Give each value a tile, as in legend = {{ {example} }}"
        + ", and remove any title or headings"
        * is_first
    )
