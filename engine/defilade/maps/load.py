"""Reading a map file of any format."""

import dataclasses
import os
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain, as_tileset
from defilade.grid.tiles import BUILT_IN_TILES, Tile, Tileset
from defilade.maps.files import MAX_BINARY_BYTES, MAX_TEXT_BYTES, as_path, blaming, read_bytes, read_text
from defilade.maps.formats import FORMATS, Gaps, check_options, format_of
from defilade.maps.heights import load_heights, scale_heights
from defilade.maps.loaded import LoadedMap
from defilade.maps.npy import read_npy
from defilade.maps.symbols import Legend, as_legend
from defilade.maps.text import read_text_map

if TYPE_CHECKING:
    from defilade.maps.tiled.model import TiledMap

MapRules = str | Sequence[str]


def load_map(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    level: str | None = None,
    walls: MapRules = (),
    cover: MapRules = (),
    slow: MapRules = (),
    water: MapRules = (),
    floor: MapRules = (),
    legend: Legend | None = None,
    threshold: float | None = None,
    tileset: Tileset = BUILT_IN_TILES,
    rules: Mapping[str, MapRules] | None = None,
    heights: str | os.PathLike[str] | ArrayLike | None = None,
    height_scale: float | None = None,
    gaps: Gaps = "error",
) -> Terrain:
    """Read the map at `path`: a text, CSV, Moving AI, PNG, PGM, .npy, Tiled, LDtk or ROS file.

    The extension says which, unless `format` is "text", "csv", "movingai", "png", "pgm", "npy", "tiled", "ldtk" or
    "ros". A file that cannot be read, or an option that its format does not take, raises DefiladeError.

    `legend` names the tile for a character, a value or a colour, as in `{"0": "open", "1": "wall"}`. Its key "other"
    stands for all the rest. With " " in it, blanks are cells and short rows are filled. With `threshold`, a picture is
    wall where its darkness, from 0 to 1, is greater. A ROS map is read from its YAML file, and its legend's keys are
    "free", "occupied" and "unknown"; by default only free cells are open.

    A Tiled map, or a `level` of an LDtk project, needs rules, as in `walls="layer:Walls"`. A rule is `layer:GLOB`,
    `property:NAME`, `class:GLOB`, `shapes:GLOB` or `objects:GLOB`. Where several match a cell, `walls` wins, then
    `cover`, `water` and `slow`. Ground that `floor` does not match is wall. `rules` has rules for any tile of
    `tileset`, by name; they are painted over all those, in order.

    `heights` is an array or a file of the map's size. `height_scale` turns its values into cell widths, and `gaps`
    says what to do where it has no data, as in `load_heights`.
    """
    return read_map(
        path, format=format, level=level, walls=walls, cover=cover, slow=slow, water=water, floor=floor,
        legend=legend, threshold=threshold, tileset=tileset, rules=rules, heights=heights, height_scale=height_scale,
        gaps=gaps,
    ).terrain  # fmt: skip


def read_map(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    level: str | None = None,
    walls: MapRules = (),
    cover: MapRules = (),
    slow: MapRules = (),
    water: MapRules = (),
    floor: MapRules = (),
    legend: Legend | None = None,
    threshold: float | None = None,
    tileset: Tileset = BUILT_IN_TILES,
    rules: Mapping[str, MapRules] | None = None,
    heights: str | os.PathLike[str] | ArrayLike | None = None,
    height_scale: float | None = None,
    gaps: Gaps = "error",
) -> LoadedMap:
    """As `load_map`, but keeps the list of files read and the places that the map marks."""
    file = as_path(path, "a map")
    with blaming(file):
        # Weakest first: later kinds are painted over earlier ones.
        painted = [
            *_as_rules(slow, "slow", Tile.SLOW),
            *_as_rules(floor, "floor", None),
            *_as_rules(water, "water", Tile.WATER),
            *_as_rules(cover, "cover", Tile.COVER),
            *_as_rules(walls, "walls", Tile.WALL),
            *_rules_by_name(rules, as_tileset(tileset)),
        ]
        if heights is None and (height_scale is not None or gaps != "error"):
            raise DefiladeError(f"{'gaps' if height_scale is None else 'height_scale'} means nothing without heights")
        tiles, kind = as_legend(legend, tileset), format_of(file, format)
        given = {"legend": tiles or None, "rules": painted or None, "threshold": threshold, "level": level}
        check_options(kind, [option for option, value in given.items() if value is not None])
        if "rules" in FORMATS[kind].options:
            loaded = _paint(read_layers(file, kind, level), kind, painted, tileset)
        else:
            loaded = _read_grid(file, kind, format is not None, tiles, threshold, tileset)
    if heights is None:
        return loaded
    if isinstance(heights, str | os.PathLike):
        source, files = Path(heights), (*loaded.files, Path(heights))
        scaled = load_heights(heights, height_scale, gaps=gaps)
    else:
        source, scaled, files = file, scale_heights(heights, height_scale, gaps=gaps), loaded.files
    with blaming(source):
        terrain = Terrain.from_tiles(loaded.terrain.tiles, heights=scaled, tileset=tileset)
    return dataclasses.replace(loaded, terrain=terrain, files=files)


def _as_rules(rules: MapRules, name: str, tile: int | None) -> list[tuple[int | None, str]]:
    if not isinstance(rules, Sequence):
        raise DefiladeError(f"{name} must be a rule or a list of rules, not {reprlib.repr(rules)}")
    return [(tile, rule) for rule in ([rules] if isinstance(rules, str) else rules)]


def _rules_by_name(rules: Mapping[str, MapRules] | None, tileset: Tileset) -> Iterator[tuple[int | None, str]]:
    if not isinstance(rules, Mapping | None):
        raise DefiladeError(f"rules must map tile names to rules, not {reprlib.repr(rules)}")
    for name, its_rules in (rules or {}).items():
        with blaming("rules"):
            tile = tileset.number(name)
        yield from _as_rules(its_rules, f"rules[{name!r}]", tile)


def read_layers(file: Path, format: str, level: str | None) -> "TiledMap":
    """The layers of a Tiled map or of an LDtk level, before any rule is applied."""
    from defilade.maps.ldtk import read_ldtk
    from defilade.maps.tiled.reader import read_tiled

    return read_ldtk(file, level) if format == "ldtk" else read_tiled(file)


def _paint(tiled: "TiledMap", format: str, rules: Sequence[tuple[int | None, str]], tileset: Tileset) -> LoadedMap:
    from defilade.maps.tiled.rules import paint_terrain

    return LoadedMap(paint_terrain(tiled, rules, tileset), tiled.files, FORMATS[format].title, tiled)


def _read_grid(
    file: Path, format: str, is_named: bool, legend: Mapping[str, int], threshold: float | None, tileset: Tileset
) -> LoadedMap:
    title = FORMATS[format].title
    if format == "npy":
        return LoadedMap(Terrain(read_npy(read_bytes(file, MAX_BINARY_BYTES)), tileset=tileset), (file,), title)
    if format in ("png", "pgm"):
        from defilade.maps.pictures import read_picture

        symbols = read_picture(read_bytes(file, MAX_BINARY_BYTES), format, legend, threshold, tileset)
        return LoadedMap(symbols.terrain(tileset), (file,), title, symbols=symbols)
    if format == "ros":
        from defilade.maps.ros import read_ros

        symbols, picture = read_ros(file, legend)
        return LoadedMap(symbols.terrain(tileset), (file, picture), title, symbols=symbols)
    # A .txt or .map file may hold any of the formats that are text.
    known = format if is_named or format != "text" else None
    return dataclasses.replace(read_text_map(read_text(file, MAX_TEXT_BYTES), known, legend, tileset), files=(file,))
