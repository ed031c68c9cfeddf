"""The formats of map files, and the options that each takes."""

import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from defilade.errors import DefiladeError, unknown

FormatName = Literal["text", "csv", "movingai", "png", "pgm", "npy", "tiled", "ldtk", "ros"]
Gaps = Literal["error", "fill"]


class Format(NamedTuple):
    title: str
    extensions: tuple[str, ...]
    options: tuple[str, ...]


FORMATS = {
    "text": Format("ASCII", (".txt", ".map"), ("legend",)),
    "csv": Format("CSV", (".csv", ".tsv"), ("legend",)),
    "movingai": Format("Moving AI", (), ("legend",)),
    "png": Format("PNG", (".png",), ("legend", "threshold")),
    "pgm": Format("PGM", (".pgm", ".pbm", ".ppm", ".pnm"), ("legend", "threshold")),
    "npy": Format("NumPy", (".npy",), ()),
    "tiled": Format("Tiled", (".tmx", ".tmj", ".json"), ("rules",)),
    "ldtk": Format("LDtk", (".ldtk", ".ldtkl"), ("rules", "level")),
    "ros": Format("ROS", (".yaml", ".yml"), ("legend",)),
}
_BY_EXTENSION = {extension: name for name, format in FORMATS.items() for extension in format.extensions}
_PURPOSES = {
    "legend": "a legend is for text and PNG, PGM, CSV or ROS maps",
    "threshold": "a threshold is for PNG and PGM maps",
    "rules": "walls, cover, slow, water, floor and rules take rules for Tiled maps and LDtk projects",
    "level": "a level is for LDtk projects",
}
HEIGHT_EXTENSIONS = (".png", ".tif", ".tiff", ".asc", ".txt", ".npy")
HEIGHTS_IN_COLOUR = (
    "it is in colour, and heights need one value a cell. If it is Terrain-RGB, decode it into an array or a .npy file: "
    "metres are (65536 R + 256 G + B) / 10 - 10000, or in Terrarium tiles 256 R + G + B / 256 - 32768. "
    "If it is shaded or tinted relief, get the elevation data that it was drawn from"
)
HOLDS_HEIGHTS = "give it as heights (load_heights, the key heights, or --heights)"
_OTHER_ELEVATION = (".hgt", ".dem", ".dt0", ".dt1", ".dt2", ".bil", ".flt", ".img", ".adf", ".nc", ".vrt", ".xyz")
_RAW_HEIGHTS = (".raw", ".r16", ".r32")
# What to do with files that people take for maps, and that no `format` would read.
_ADVICE = {
    extension: advice
    for extensions, advice in {
        (".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tga"): "this kind of picture is not read; save it as PNG",
        (".tif", ".tiff"): f"if it is elevation, {HOLDS_HEIGHTS}; if it is a picture of walls, save it as PNG",
        (".asc",): f"an ESRI ASCII grid is elevation, so {HOLDS_HEIGHTS}",
        _OTHER_ELEVATION: "this kind of elevation is not read; make it a GeoTIFF with gdal_translate, for heights",
        _RAW_HEIGHTS: "raw heights do not say their size; read them with numpy.fromfile, for heights",
        (".xlsx", ".xls", ".ods"): "a workbook is not read; save its sheet as CSV",
        (".npz",): "an archive of arrays is not read; save the one array with numpy.save",
        (".tsx", ".tsj", ".tx", ".tj", ".world", ".tiled-project"): "it is not a Tiled map; give a .tmx or .tmj",
        (".scen",): "this is a list of Moving AI problems; give the .map file that it names",
        (".shp", ".geojson", ".gpkg", ".kml", ".osm", ".svg"): "vector shapes are not read; draw them into a PNG",
        (".zip", ".gz", ".7z"): "it is an archive; unpack it first",
    }.items()
    for extension in extensions
}


def as_format(name: str) -> str:
    """The format with this name, or with this extension."""
    if not isinstance(name, str):
        raise DefiladeError(f"format must be one of {', '.join(FORMATS)}, not {reprlib.repr(name)}")
    plain = name.lower().removeprefix(".")
    if plain not in FORMATS and f".{plain}" not in _BY_EXTENSION:
        raise DefiladeError(unknown("format", name, FORMATS))
    return plain if plain in FORMATS else _BY_EXTENSION[f".{plain}"]


def format_of(file: Path, name: str | None) -> str:
    """The format that is named, or else the one that the file's extension stands for."""
    if name is not None:
        return as_format(name)
    if file.suffix.lower() not in _BY_EXTENSION:
        raise DefiladeError(
            _ADVICE.get(file.suffix.lower())
            or f"its name ends in none of {', '.join(_BY_EXTENSION)}, so give its format: one of {', '.join(FORMATS)}. "
            "If it is none of those, export it as one"
        )
    return _BY_EXTENSION[file.suffix.lower()]


def check_height_extension(file: Path) -> None:
    extension = file.suffix.lower()
    if extension not in HEIGHT_EXTENSIONS:
        is_elevation = extension in _OTHER_ELEVATION + _RAW_HEIGHTS
        advice = _ADVICE[extension] if is_elevation else "read it into an array, and give that or save it as .npy"
        raise DefiladeError(f"a height map's name must end in one of {', '.join(HEIGHT_EXTENSIONS)}: {advice}")


def check_options(format: str, given: Iterable[str]) -> None:
    title, _, options = FORMATS[format]
    for option in given:
        if option not in options:
            raise DefiladeError(
                f"{_PURPOSES[option]}, but this file's format is {title}, which takes "
                f"{' and '.join(options) or 'no options'}; if it is something else, give its format"
            )
