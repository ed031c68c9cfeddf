"""Choosing a reader by a file's extension."""

import os
import reprlib
from collections.abc import Sequence
from pathlib import Path

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import BUILT_IN_TILES, Tile
from defilade.maps.files import MIB, blaming, read_bytes, read_text
from defilade.maps.legend import Legend, as_legend
from defilade.maps.loaded import LoadedMap
from defilade.maps.movingai import is_movingai, read_movingai
from defilade.maps.npy import read_npy
from defilade.maps.rows import read_rows

Rules = str | Sequence[str]

TILED_EXTENSIONS = (".tmx", ".tmj", ".json")
EXTENSIONS = (".txt", ".map", *TILED_EXTENSIONS, ".png", ".npy")
# Room for the largest map at three bytes a character, and at eight bytes a number or pixel.
MAX_TEXT_BYTES = 50 * MIB
MAX_BINARY_BYTES = 130 * MIB


def load_map(
    path: str | os.PathLike[str],
    *,
    walls: Rules = (),
    cover: Rules = (),
    slow: Rules = (),
    water: Rules = (),
    legend: Legend | None = None,
) -> Terrain:
    """Terrain from an ASCII, Moving AI, Tiled, PNG or .npy file.

    A Tiled map needs rules: `layer:GLOB`, `property:NAME` or `objects:NAME`. Where several match a cell,
    `walls` wins, then `cover`, `water` and `slow`. `legend` names the tile of a character or a PNG colour.
    """
    return read_map(path, walls=walls, cover=cover, slow=slow, water=water, legend=legend).terrain


def read_map(
    path: str | os.PathLike[str],
    *,
    walls: Rules = (),
    cover: Rules = (),
    slow: Rules = (),
    water: Rules = (),
    legend: Legend | None = None,
) -> LoadedMap:
    """As `load_map`, but keeps the list of files read and the places that a Tiled map marks."""
    try:
        file = Path(path)
    except TypeError:
        raise DefiladeError(f"a map's path must be a string or a Path, not {reprlib.repr(path)}") from None
    with blaming(file):
        # Weakest first: later kinds are painted over earlier ones.
        rules = {
            Tile.SLOW: _as_rules(slow, "slow"),
            Tile.WATER: _as_rules(water, "water"),
            Tile.COVER: _as_rules(cover, "cover"),
            Tile.WALL: _as_rules(walls, "walls"),
        }
        extension = file.suffix.lower()
        if extension not in EXTENSIONS:
            raise DefiladeError(f"a map's name must end in one of {', '.join(EXTENSIONS)}")
        if as_legend(legend) and extension in (*TILED_EXTENSIONS, ".npy"):
            raise DefiladeError(f"a legend is for text and PNG maps; it means nothing to a {extension} file")
        if extension in TILED_EXTENSIONS:
            return _read_tiled(file, rules)
        if any(rules.values()):
            raise DefiladeError(
                f"walls, cover, slow and water take rules for Tiled maps, not for a {extension} file; "
                "text and PNG maps take a legend"
            )
        terrain, format_name = _read_grid(file, extension, legend)
        return LoadedMap(terrain, (file,), format_name)


def _as_rules(rules: Rules, name: str) -> Sequence[str]:
    if isinstance(rules, str):
        return [rules]
    if not isinstance(rules, Sequence):
        raise DefiladeError(f"{name} must be a rule or a list of rules, not {reprlib.repr(rules)}")
    return rules


def _read_tiled(file: Path, rules: dict[Tile, Sequence[str]]) -> LoadedMap:
    from defilade.maps.tiled.reader import read_tiled
    from defilade.maps.tiled.rules import paint_terrain

    tiled = read_tiled(file)
    return LoadedMap(paint_terrain(tiled, rules), tiled.files, "Tiled", tiled)


def _read_grid(file: Path, extension: str, legend: Legend | None) -> tuple[Terrain, str]:
    if extension == ".npy":
        return read_npy(read_bytes(file, MAX_BINARY_BYTES)), "NumPy"
    if extension == ".png":
        from defilade.maps.png import read_png

        return read_png(read_bytes(file, MAX_BINARY_BYTES), legend), "PNG"
    text = read_text(file, MAX_TEXT_BYTES)
    if is_movingai(text):
        return read_movingai(text, legend), "Moving AI"
    return read_rows(text, BUILT_IN_TILES.symbols, legend), "ASCII"
