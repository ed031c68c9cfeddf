"""The options that say which map to use, and how to read or generate it."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from defilade.errors import DefiladeError

_USUAL_SIZE = "60x40"
_FOR_HEIGHTS = ("height_scale", "gaps")


def _rule_option(name: str, meaning: str) -> Any:
    return typer.Option(name, metavar="RULE", help=f"Tiled and LDtk: {meaning}. May be repeated.")


FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format", help="If the extension does not say: text, csv, movingai, png, pgm, npy, tiled, ldtk or ros."
    ),
]
LevelOption = Annotated[str | None, typer.Option("--level", metavar="NAME", help="LDtk: which level.")]
WallsOption = Annotated[
    list[str] | None,
    _rule_option("--walls", "the walls, as layer:GLOB, property:NAME, class:GLOB, shapes:GLOB or objects:GLOB"),
]
CoverOption = Annotated[list[str] | None, _rule_option("--cover", "low cover")]
SlowOption = Annotated[list[str] | None, _rule_option("--slow", "slow ground")]
WaterOption = Annotated[list[str] | None, _rule_option("--water", "water")]
FloorOption = Annotated[list[str] | None, _rule_option("--floor", "the floor; ground with none is wall")]
RuleOption = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="TILE=RULE", help="Tiled and LDtk: any tile, as door=objects:door. May be repeated."
    ),
]
LegendOption = Annotated[
    list[str] | None,
    typer.Option(
        "--legend",
        metavar="KEY=TILE",
        help="The tile of a character, value or colour, as T=wall, ' =open' or '#0000ff=water'. May be repeated.",
    ),
]
ThresholdOption = Annotated[
    float | None, typer.Option("--threshold", help="PNG and PGM: a wall where darkness, from 0 to 1, is greater.")
]
HeightsOption = Annotated[
    Path | None,
    typer.Option(
        "--heights", metavar="FILE", help="A GeoTIFF, ESRI ASCII grid, greyscale PNG or .npy of the map's size."
    ),
]
HeightScaleOption = Annotated[
    float | None, typer.Option("--height-scale", help="The cell widths in one unit of --heights.")
]
GapsOption = Annotated[
    str | None, typer.Option("--gaps", metavar="error|fill", help="Where --heights has no data: refuse it, or fill in.")
]
GenerateOption = Annotated[
    str | None, typer.Option("--generate", metavar="KIND", help="In place of a file: town, caves, scatter or hills.")
]
SizeOption = Annotated[
    str | None, typer.Option("--size", metavar="WxH", help=f"Generated: its cells. By default {_USUAL_SIZE}.")
]
SeedOption = Annotated[int | None, typer.Option("--seed", help="Generated: which one.")]
MirrorOption = Annotated[str | None, typer.Option("--mirror", metavar="AXES", help="Generated: x, y or xy.")]
DensityOption = Annotated[float | None, typer.Option("--density", help="Generated: how much is blocked, 0 to 1.")]
ReliefOption = Annotated[float | None, typer.Option("--relief", help="Generated: the highest hill, in cell widths.")]


def reading_keys(
    file: Path | None, *, rule: list[str] | None, legend: list[str] | None, **others: Any
) -> dict[str, Any]:
    """The options that were given, as keywords of `load_map`, which are also keys of a scenario's [map]."""
    keys = _given(**others, rules=_rules(rule), legend=_legend(legend))
    for key in _FOR_HEIGHTS:
        if key in keys and "heights" not in keys:
            raise DefiladeError(f"--{key.replace('_', '-')} needs --heights FILE")
    if "format" in keys:
        from defilade.maps.formats import as_format

        keys["format"] = as_format(keys["format"])
    for_tiles = [key for key in keys if key not in ("heights", *_FOR_HEIGHTS)]
    if for_tiles and file is None:
        option = for_tiles[0].replace("rules", "rule")
        raise DefiladeError(f"--{option} says how to read a map, so it needs a map file (for `new`, --map FILE)")
    return keys


def generating_keys(
    file: Path | None,
    kind: str | None,
    *,
    size: str | None,
    seed: int | None,
    mirror: str | None,
    density: float | None,
    relief: float | None,
) -> dict[str, Any]:
    """The options that were given, as keywords of `generate_map`. Empty if no kind was given."""
    keys = _given(size=size, seed=seed, mirror=mirror, density=density, relief=relief)
    if kind is None:
        if keys:
            raise DefiladeError(f"--{next(iter(keys))} says how to generate a map, so it needs --generate KIND")
        return {}
    if file is not None:
        raise DefiladeError("--generate makes the whole map, so it takes no map file and no --heights")
    sides = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", keys.pop("size", _USUAL_SIZE))
    if sides is None:
        raise typer.BadParameter(f"write WIDTHxHEIGHT, as in {_USUAL_SIZE}, not {size!r}", param_hint="--size")
    return {"kind": kind, "width": int(sides[1]), "height": int(sides[2]), **keys}


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, [], {})}


def _legend(entries: list[str] | None) -> dict[str, str]:
    tiles = {}
    for entry in entries or ():
        key, equals, tile = entry.rpartition("=")
        if not equals:
            raise typer.BadParameter(f"write KEY=TILE, as in T=wall, not {entry!r}", param_hint="--legend")
        tiles[key] = tile
    return tiles


def _rules(entries: list[str] | None) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for entry in entries or ():
        tile, _, rule = entry.partition("=")
        if not rule:
            raise typer.BadParameter(f"write TILE=RULE, as in door=objects:door, not {entry!r}", param_hint="--rule")
        rules.setdefault(tile, []).append(rule)
    return rules
