"""Maps in text: telling rows of characters from separated values."""

import re
import reprlib
from collections.abc import Mapping

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain, as_tileset
from defilade.grid.tiles import BUILT_IN_TILES, Tileset
from defilade.maps.esri_ascii import is_esri_ascii
from defilade.maps.files import blaming
from defilade.maps.formats import FORMATS, HOLDS_HEIGHTS, as_format
from defilade.maps.loaded import LoadedMap
from defilade.maps.movingai import is_movingai, read_movingai
from defilade.maps.rows import BLANK, read_rows
from defilade.maps.symbols import Legend, Symbols, as_legend
from defilade.maps.values import NUMBER, read_values

# Whole numbers of several digits are left out: 10,01 is also five cells of a row.
_SHORT_NUMBER = r"-?\d(?:\.\d++)?+(?:[eE][-+]\d++)?+"
_SAMPLE = 1 << 20  # characters
_FIRST_ROW_BESIDE_QUOTES = re.compile(r"\S.*+\n( {4,}+)\S")


def parse_rows(
    text: str,
    *,
    legend: Legend | None = None,
    tileset: Tileset = BUILT_IN_TILES,
    format: str | None = None,
    source: str = "map",
) -> Terrain:
    """Terrain from rows of characters. Blank lines, and an indent that all rows share, are ignored.

    The characters are the symbols of `tileset`, and `legend` gives tiles to more. If it has " ", blanks are cells,
    short rows are filled with them, and only the indent of the closing quotes is ignored. `format="csv"` reads
    separated values, and `format="text"` never does. Errors start with `source`.

    >>> print(parse_rows("..T\\n~.#", legend={"T": "cover"}))
    ..o
    ~.#
    """
    with blaming(source):
        return read_quoted_text(text, format, legend, tileset).terrain


def read_quoted_text(text: str, format: str | None, legend: Legend | None, tileset: Tileset) -> LoadedMap:
    """As `read_text_map`, for a string in a program or a scenario, which is indented to suit what is round it."""
    if not isinstance(text, str):
        raise DefiladeError(f"rows must be one string, not {reprlib.repr(text)}")
    format = None if format is None else as_format(format)
    if format not in (None, "text", "csv"):
        raise DefiladeError(f"the format of rows is 'text' or 'csv', not {format!r}")
    text, tiles = _with_plain_line_ends(text.removeprefix("\ufeff")), as_legend(legend, as_tileset(tileset))
    if BLANK in tiles:
        *lines, margin = text.split("\n")
        if margin.isspace() and all(line.startswith(margin) for line in lines if line.strip()):
            text = "\n".join(line.removeprefix(margin) for line in lines)
    elif beside := _FIRST_ROW_BESIDE_QUOTES.match(text):
        text = beside[1] + text
    return read_text_map(text, format, tiles, tileset)


def read_text_map(text: str, format: str | None, legend: Mapping[str, int], tileset: Tileset) -> LoadedMap:
    """A map of the format "text", "csv" or "movingai"; or with None, of whichever the text is in."""
    text = _with_plain_line_ends(text)
    if format is None and is_esri_ascii(text):
        raise DefiladeError(f"it is an ESRI ASCII grid, so {HOLDS_HEIGHTS}")
    format = format or ("movingai" if is_movingai(text) else "csv" if _is_separated(text, legend, tileset) else "text")
    if format == "movingai":
        symbols = read_movingai(text, legend, tileset)
    elif format == "csv":
        symbols = read_values(text, legend, tileset)
    else:
        symbols = _read_characters(text, {**tileset.symbols, **legend}, tileset)
    return LoadedMap(symbols.terrain(tileset), (), FORMATS[format].title, symbols=symbols)


def _read_characters(text: str, legend: Mapping[str, int], tileset: Tileset) -> Symbols:
    """As `read_rows`, whose advice would make nonsense of a table of words."""
    try:
        return read_rows(text, legend, tileset)
    except DefiladeError:
        if _is_table_of_words(text, legend):
            raise DefiladeError(
                'its rows are separated values, not a character for each cell; give format = "csv", '
                "and a legend with a tile for each value"
            ) from None
        raise


def _is_table_of_words(text: str, legend: Mapping[str, int]) -> bool:
    """Whether the first rows have equally many values, some of them words that no known characters could spell."""
    rows = [row for row in text[:_SAMPLE].split("\n")[: None if len(text) <= _SAMPLE else -1] if row.strip()]
    for separator in (",", ";", "\t", None):
        table = [[value.strip() for value in row.split(separator)] for row in rows]
        if len(table) > 1 and len(table[0]) > 2 and all(len(row) == len(table[0]) for row in table):
            words = (value for row in table for value in row if len(value) > 1)
            if any(letter.isalnum() and letter not in legend for word in words for letter in word):
                return True
    return False


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_separated(text: str, legend: Mapping[str, int], tileset: Tileset) -> bool:
    """Whether the text is a grid of values. It is refused if its commas could as well be slow ground."""

    def is_grid(value: str, separator: str, least: int = 2) -> bool:
        gap = " ++" if separator == " " else f" *+{separator} *+"
        value = f'(?:"{value}"|{value})'
        row = rf"(?:{gap})?+{value}(?:{gap}{value}){{{least - 1},}}+(?:{gap})?+[^\S\n]*+"
        return re.fullmatch(rf"\s*+(?:{row}(?:\n\s*+|\Z))++", text) is not None

    number = NUMBER if any(len(key) > 1 for key in legend) else _SHORT_NUMBER
    has_digit = any(digit in text for digit in "0123456789")
    # Where blanks are cells, a tab is more likely a mistake for some.
    for separator in ",;" if BLANK in legend else ",;\t ":
        if separator in legend or (separator != "," and separator in tileset.symbols):
            continue
        if has_digit and is_grid(f"(?:{number}|[A-Za-z])", separator):
            return True
        if separator in ";\t" and is_grid(r"[^\s;]", separator):
            return True
    if "," not in legend and is_grid(r"[^\s,]", ",", 3) and "\n" in text.strip() and len(set(text) - set(", \n")) > 1:
        raise DefiladeError(
            'every other character is a comma. If the commas separate values, give format = "csv"; '
            'if they are slow ground, give format = "text"'
        )
    return False
