"""`defilade map`, and the options that say how to read a map."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from defilade_tools.cli.outputs import check_outputs

if TYPE_CHECKING:
    from defilade.grid.terrain import Terrain
    from defilade.maps.tiled.model import TiledMap


def _rule_option(name: str, meaning: str) -> Any:
    return typer.Option(name, metavar="RULE", help=f"Tiled: {meaning}. May be repeated.")


WallsOption = Annotated[
    list[str] | None, _rule_option("--walls", "the walls, as layer:GLOB, property:NAME or objects:NAME")
]
CoverOption = Annotated[list[str] | None, _rule_option("--cover", "low cover")]
SlowOption = Annotated[list[str] | None, _rule_option("--slow", "slow ground")]
WaterOption = Annotated[list[str] | None, _rule_option("--water", "water")]
LegendOption = Annotated[
    list[str] | None,
    typer.Option(
        "--legend",
        metavar="KEY=TILE",
        help="Text and PNG: the tile of a character or colour, as T=wall or '#0000ff=water'. May be repeated.",
    ),
]

_REGIONS_LISTED = 5


def map_keys(
    walls: list[str] | None,
    cover: list[str] | None,
    slow: list[str] | None,
    water: list[str] | None,
    legend: list[str] | None,
) -> dict[str, Any]:
    """The options that were given, as keywords of `load_map`, which are also keys of a scenario's [map]."""
    tiles = {}
    for entry in legend or ():
        key, _, tile = entry.rpartition("=")
        if not key:
            raise typer.BadParameter(f"write KEY=TILE, as in T=wall, not {entry!r}", param_hint="--legend")
        tiles[key] = tile
    keys = {"walls": walls, "cover": cover, "slow": slow, "water": water, "legend": tiles}
    return {key: value for key, value in keys.items() if value}


def map_command(
    file: Annotated[Path, typer.Argument(help="An ASCII, Moving AI, Tiled, PNG or .npy map.")],
    walls: WallsOption = None,
    cover: CoverOption = None,
    slow: SlowOption = None,
    water: WaterOption = None,
    legend: LegendOption = None,
    preview: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Write a picture of the map.")] = None,
) -> None:
    """Show what a map holds, the rules that may fit it, and its connected regions."""
    import numpy as np

    from defilade.grid.terrain import Terrain
    from defilade.maps.files import blaming, printable
    from defilade.maps.load import TILED_EXTENSIONS, read_map
    from defilade.maps.tiled.reader import read_tiled

    keys = map_keys(walls, cover, slow, water, legend)
    tiled: TiledMap | None
    if file.suffix.lower() in TILED_EXTENSIONS and not keys:
        with blaming(file):
            tiled = read_tiled(file)
        terrain, format_name = Terrain(np.ones((tiled.height, tiled.width), np.bool_)), "Tiled"
        inputs = tiled.files
        ending = ["Give --walls RULE to see the walls and the connected regions."]
    else:
        loaded = read_map(file, **keys)
        terrain, format_name, tiled = loaded.terrain, loaded.format, loaded.tiled
        inputs = loaded.files
        ending = list(_describe_terrain(terrain))
    check_outputs({"--preview": preview}, inputs)
    heading = f"{file}: {format_name} map, {terrain.width}×{terrain.height} cells"
    for line in [heading, *(_describe_tiled(tiled) if tiled else ()), "", *ending]:
        typer.echo(printable(line))
    if preview:
        from defilade_tools.map_preview import write_preview

        layers = tiled.object_layers if tiled else []
        write_preview(preview, terrain, (entry.outline for layer in layers for entry in layer.objects))
        typer.echo(printable(f"Wrote {preview}"))


def _describe_tiled(tiled: "TiledMap") -> Iterator[str]:
    import shlex

    from defilade.maps.tiled.survey import survey

    if tiled.orientation == "isometric":
        yield "Isometric: read as the square grid that it is."
    if tiled.origin != (0, 0):
        yield f"Infinite: cell (0, 0) is Tiled's {tiled.origin}."
    found = survey(tiled)
    sections = {
        "Layers, and their tiles": found.layers,
        "Properties, and the tiles and objects where they are true": found.properties,
        "Objects, by layer, name and class": found.objects,
    }
    for title, counts in sections.items():
        yield ""
        yield f"{title}:" if counts else f"{title}: none"
        yield from (f"  {count:>9,}  {rule}" for rule, count in counts.items())
    likely = found.likely_rules()
    yield ""
    yield "Likely rules, by name alone (check with --preview):" if likely else "Likely rules: none"
    yield from (f"  --{kind} {shlex.quote(rule)}" for kind, rules in likely.items() for rule in rules)


def _describe_terrain(terrain: "Terrain") -> Iterator[str]:
    import numpy as np

    from defilade.grid.regions import label_regions
    from defilade.grid.tiles import Tile

    counts = np.bincount(terrain.tiles.ravel(), minlength=len(Tile))
    yield "Cells: " + ", ".join(f"{counts[tile]:,} {tile.name.lower()}" for tile in Tile if counts[tile])
    labels = label_regions(terrain.walkable)
    sizes = np.bincount(labels.ravel())[1:]
    yield f"Connected regions: {len(sizes):,}"
    for index in np.argsort(-sizes, kind="stable")[:_REGIONS_LISTED]:
        y, x = divmod(int((labels == index + 1).argmax()), terrain.width)
        yield f"  {sizes[index]:>9,} cells, from ({x}, {y})"
    if len(sizes) > _REGIONS_LISTED:
        yield f"  and {len(sizes) - _REGIONS_LISTED:,} more"
