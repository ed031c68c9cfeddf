"""Choosing a reader by a file's extension."""

import dataclasses
import os
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain, as_tileset
from defilade.grid.tiles import BUILT_IN_TILES, Tile, Tileset
from defilade.maps.files import MAX_BINARY_BYTES, MAX_TEXT_BYTES, as_path, blaming, read_bytes, read_text
from defilade.maps.heights import load_heights, scale_heights
from defilade.maps.legend import Legend, as_legend
from defilade.maps.loaded import LoadedMap
from defilade.maps.movingai import is_movingai, read_movingai
from defilade.maps.npy import read_npy
from defilade.maps.rows import read_rows

Rules = str | Sequence[str]

TILED_EXTENSIONS = (".tmx", ".tmj", ".json")
EXTENSIONS = (".txt", ".map", *TILED_EXTENSIONS, ".png", ".npy")


def load_map(
    path: str | os.PathLike[str],
    *,
    walls: Rules = (),
    cover: Rules = (),
    slow: Rules = (),
    water: Rules = (),
    legend: Legend | None = None,
    tileset: Tileset = BUILT_IN_TILES,
    rules: Mapping[str, Rules] | None = None,
    heights: str | os.PathLike[str] | ArrayLike | None = None,
    height_scale: float | None = None,
) -> Terrain:
    """Terrain from an ASCII, Moving AI, Tiled, PNG or .npy file.

    A Tiled map needs rules: `layer:GLOB`, `property:NAME` or `objects:NAME`. Where several match a cell,
    `walls` wins, then `cover`, `water` and `slow`. `rules` has rules for any tile of `tileset`, by name; they are
    painted over those four, in order. `legend` names the tile of a character or a PNG colour.

    `heights` is an array or a file of the map's size, and `height_scale` turns its values into cell widths, as in
    `load_heights`.
    """
    return read_map(
        path, walls=walls, cover=cover, slow=slow, water=water, legend=legend,
        tileset=tileset, rules=rules, heights=heights, height_scale=height_scale,
    ).terrain  # fmt: skip


def read_map(
    path: str | os.PathLike[str],
    *,
    walls: Rules = (),
    cover: Rules = (),
    slow: Rules = (),
    water: Rules = (),
    legend: Legend | None = None,
    tileset: Tileset = BUILT_IN_TILES,
    rules: Mapping[str, Rules] | None = None,
    heights: str | os.PathLike[str] | ArrayLike | None = None,
    height_scale: float | None = None,
) -> LoadedMap:
    """As `load_map`, but keeps the list of files read and the places that a Tiled map marks."""
    file = as_path(path, "a map")
    with blaming(file):
        # Weakest first: later kinds are painted over earlier ones.
        painted = [
            *_as_rules(slow, "slow", Tile.SLOW),
            *_as_rules(water, "water", Tile.WATER),
            *_as_rules(cover, "cover", Tile.COVER),
            *_as_rules(walls, "walls", Tile.WALL),
            *_rules_by_name(rules, as_tileset(tileset)),
        ]
        if heights is None and height_scale is not None:
            raise DefiladeError("height_scale means nothing without heights")
        loaded = _read_tiles(file, painted, legend, tileset)
    if heights is None:
        return loaded
    if isinstance(heights, str | os.PathLike):
        source, scaled, files = Path(heights), load_heights(heights, height_scale), (*loaded.files, Path(heights))
    else:
        source, scaled, files = file, scale_heights(heights, height_scale), loaded.files
    with blaming(source):
        terrain = Terrain.from_tiles(loaded.terrain.tiles, heights=scaled, tileset=tileset)
    return dataclasses.replace(loaded, terrain=terrain, files=files)


def _as_rules(rules: Rules, name: str, tile: int) -> list[tuple[int, str]]:
    if not isinstance(rules, Sequence):
        raise DefiladeError(f"{name} must be a rule or a list of rules, not {reprlib.repr(rules)}")
    return [(tile, rule) for rule in ([rules] if isinstance(rules, str) else rules)]


def _rules_by_name(rules: Mapping[str, Rules] | None, tileset: Tileset) -> Iterator[tuple[int, str]]:
    if not isinstance(rules, Mapping | None):
        raise DefiladeError(f"rules must map tile names to rules, not {reprlib.repr(rules)}")
    for name, its_rules in (rules or {}).items():
        with blaming("rules"):
            tile = tileset.number(name)
        yield from _as_rules(its_rules, f"rules[{name!r}]", tile)


def _read_tiles(file: Path, rules: Sequence[tuple[int, str]], legend: Legend | None, tileset: Tileset) -> LoadedMap:
    extension = file.suffix.lower()
    if extension not in EXTENSIONS:
        raise DefiladeError(f"a map's name must end in one of {', '.join(EXTENSIONS)}")
    if as_legend(legend, tileset) and extension in (*TILED_EXTENSIONS, ".npy"):
        raise DefiladeError(f"a legend is for text and PNG maps; it means nothing to a {extension} file")
    if extension in TILED_EXTENSIONS:
        return _read_tiled(file, rules, tileset)
    if rules:
        raise DefiladeError(
            f"walls, cover, slow, water and rules take rules for Tiled maps, not for a {extension} file; "
            "text and PNG maps take a legend"
        )
    terrain, format_name = _read_grid(file, extension, legend, tileset)
    return LoadedMap(terrain, (file,), format_name)


def _read_tiled(file: Path, rules: Sequence[tuple[int, str]], tileset: Tileset) -> LoadedMap:
    from defilade.maps.tiled.reader import read_tiled
    from defilade.maps.tiled.rules import paint_terrain

    tiled = read_tiled(file)
    return LoadedMap(paint_terrain(tiled, rules, tileset), tiled.files, "Tiled", tiled)


def _read_grid(file: Path, extension: str, legend: Legend | None, tileset: Tileset) -> tuple[Terrain, str]:
    if extension == ".npy":
        return Terrain(read_npy(read_bytes(file, MAX_BINARY_BYTES)), tileset=tileset), "NumPy"
    if extension == ".png":
        from defilade.maps.png import read_png

        return read_png(read_bytes(file, MAX_BINARY_BYTES), legend, tileset), "PNG"
    text = read_text(file, MAX_TEXT_BYTES)
    if is_movingai(text):
        return read_movingai(text, legend, tileset), "Moving AI"
    return read_rows(text, tileset.symbols, legend, tileset), "ASCII"
