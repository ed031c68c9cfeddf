"""The format of the Moving AI grid benchmarks."""

import re
from collections.abc import Mapping

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.rows import read_rows
from defilade.maps.symbols import Symbols

_SYMBOLS = {**dict.fromkeys(".GS", Tile.OPEN), **dict.fromkeys("@OT", Tile.WALL), "W": Tile.WATER}
_FIRST_LINE = re.compile(r"\s*+type[ \t]", re.IGNORECASE)
_HEADER = re.compile(
    r"\s*+type\s++\w++\s++(?:height\s++(?P<height>\d{1,18})\s++|width\s++(?P<width>\d{1,18})\s++){2}map\b",
    re.IGNORECASE,
)


def is_movingai(text: str) -> bool:
    return _FIRST_LINE.match(text) is not None


def read_movingai(text: str, legend: Mapping[str, int], tileset: Tileset) -> Symbols:
    header = _HEADER.match(text)
    if header is None or None in header.groups():
        raise DefiladeError("a Moving AI map starts with the lines 'type octile', 'height H', 'width W', 'map'")
    width, height = int(header["width"]), int(header["height"])
    check_size(width, height)
    symbols = read_rows(text, {**_SYMBOLS, **legend}, tileset, header.end())
    rows, columns = symbols.entries.shape
    if (rows, columns) != (height, width):
        raise DefiladeError(f"the header says {width}×{height} cells but the rows hold {columns}×{rows}")
    return symbols
