"""ESRI ASCII grids. GDAL reads them too, but takes a word for 0 and ignores values that are left over."""

import itertools
import re
import reprlib

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.checks import check_size
from defilade.maps.files import line_at

_ENTRY = re.compile(
    r"\s*+(ncols|nrows|[xy]ll(?:corner|center)|cellsize|dx|dy|nodata_value)[ \t]++(\S++)", re.IGNORECASE
)
_WORD = re.compile(r"\S+")


def is_esri_ascii(text: str) -> bool:
    return _ENTRY.match(text) is not None


def read_esri_ascii(text: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each value, and where it is the header's NODATA_value. Rows may be wrapped over any number of lines."""
    header, start = dict[str, float](), 0
    while (entry := _ENTRY.match(text, start)) and entry[1].lower() not in header:
        header[entry[1].lower()], start = _number(entry, 2), entry.end()
    if not all(key in header and header[key].is_integer() for key in ("ncols", "nrows")):
        raise DefiladeError("an ESRI ASCII grid starts with its size in whole numbers, as 'ncols 60' and 'nrows 40'")
    width, height = int(header["ncols"]), int(header["nrows"])
    check_size(width, height)
    words = itertools.islice(_WORD.finditer(text, start), width * height + 1)
    values = np.fromiter(map(_number, words), np.float64)
    if len(values) != width * height:
        found = "more" if len(values) > width * height else f"only {len(values):,}"
        raise DefiladeError(f"the header says {width}×{height} cells, but {found} values follow it")
    values = values.reshape(height, width)
    return values, values == header.get("nodata_value", np.nan)


def _number(match: re.Match[str], group: int = 0) -> float:
    try:
        return float(match[group].replace(",", "."))  # ArcGIS writes the decimal mark of the user's language
    except ValueError:
        raise DefiladeError(
            f"line {line_at(match.string, match.start(group))}: {reprlib.repr(match[group])} is not a number; "
            "an ESRI ASCII grid has a header, then numbers with blanks between them"
        ) from None
