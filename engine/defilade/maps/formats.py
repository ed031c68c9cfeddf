"""The formats of map files, and the options that each takes."""

import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from defilade.errors import DefiladeError, unknown

FormatName = Literal["text", "csv", "movingai", "png", "pgm", "npy", "tiled", "ldtk"]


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
}
_BY_EXTENSION = {extension: name for name, format in FORMATS.items() for extension in format.extensions}
_PURPOSES = {
    "legend": "a legend is for text and PNG, PGM or CSV maps",
    "threshold": "a threshold is for PNG and PGM maps",
    "rules": "walls, cover, slow, water, floor and rules take rules for Tiled maps and LDtk projects",
    "level": "a level is for LDtk projects",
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
            f"its name ends in none of {', '.join(_BY_EXTENSION)}, so give its format: one of {', '.join(FORMATS)}"
        )
    return _BY_EXTENSION[file.suffix.lower()]


def check_options(format: str, given: Iterable[str]) -> None:
    title, _, options = FORMATS[format]
    for option in given:
        if option not in options:
            raise DefiladeError(
                f"{_PURPOSES[option]}, but this file's format is {title}, which takes "
                f"{' and '.join(options) or 'no options'}; if it is something else, give its format"
            )
