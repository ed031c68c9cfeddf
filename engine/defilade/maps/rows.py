"""Maps drawn as rows of characters."""

import re
import reprlib
from collections.abc import Mapping

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.grid.terrain import Terrain, as_tileset
from defilade.grid.tiles import BUILT_IN_TILES, Tileset
from defilade.maps.files import blaming, listing
from defilade.maps.legend import NO_TILE, Legend, as_legend

_ROW = re.compile(r"\S[^\r\n]*")


def parse_rows(
    text: str, *, legend: Legend | None = None, tileset: Tileset = BUILT_IN_TILES, source: str = "map"
) -> Terrain:
    """Terrain from rows of characters. Blank lines, and blanks round a row, are ignored.

    The characters are the symbols of `tileset`, and `legend` gives tiles to more. Errors start with `source`.

    >>> print(parse_rows("..T\\n~.#", legend={"T": "cover"}))
    ..o
    ~.#
    """
    with blaming(source):
        if not isinstance(text, str):
            raise DefiladeError(f"rows must be one string, not {reprlib.repr(text)}")
        return read_rows(text.removeprefix("\ufeff"), as_tileset(tileset).symbols, legend, tileset)


def read_rows(
    text: str, symbols: Mapping[str, int], legend: Legend | None, tileset: Tileset, start: int = 0
) -> Terrain:
    """Terrain from the rows that follow position `start` of `text`."""
    symbols = {**symbols, **as_legend(legend, tileset)}
    for symbol in symbols:
        if len(symbol) != 1 or symbol.isspace():
            raise DefiladeError(f"legend {symbol!r} must be one character, and not a blank")
    starts, rows = _split(text, start)
    codes = np.array(rows).view(np.uint32).reshape(len(rows), -1)
    # The last entry stands for every character above the known ones.
    tile_of_code = np.full(max(map(ord, symbols)) + 2, NO_TILE, np.uint8)
    tile_of_code[list(map(ord, symbols))] = list(symbols.values())
    tiles = tile_of_code.take(codes, mode="clip")
    y, x = divmod(int(tiles.argmax()), tiles.shape[1])
    if tiles[y, x] == NO_TILE:
        line, column = _line_and_column(text, starts[y] + x)
        known = listing(f"{symbol!r} {tileset.names[tile]}" for symbol, tile in symbols.items())
        raise DefiladeError(
            f"line {line}, column {column}: unknown map character {rows[y][x]!r}; use {known}, or add it to the legend"
        )
    return Terrain.from_tiles(tiles, tileset=tileset)


def _split(text: str, start: int) -> tuple[list[int], list[str]]:
    starts: list[int] = []
    rows: list[str] = []
    for match in _ROW.finditer(text, start):
        row = match[0].rstrip()
        if rows and len(row) != len(rows[0]):
            line, first_line = (_line_and_column(text, at)[0] for at in (match.start(), starts[0]))
            raise DefiladeError(
                f"line {line} has {len(row)} cells but line {first_line} has {len(rows[0])}; "
                "every row must be the same length"
            )
        check_size(len(row), len(rows) + 1)
        starts.append(match.start())
        rows.append(row)
    if not rows:
        raise DefiladeError("the map has no rows")
    return starts, rows


def _line_and_column(text: str, position: int) -> tuple[int, int]:
    before = text[:position].replace("\r\n", "\n").replace("\r", "\n")
    return before.count("\n") + 1, len(before) - before.rfind("\n")
