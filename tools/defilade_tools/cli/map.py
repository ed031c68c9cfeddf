"""`defilade map`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli import map_options
from defilade_tools.cli.outputs import check_outputs

if TYPE_CHECKING:
    from defilade.grid.terrain import Terrain
    from defilade.maps.tiled.model import TiledMap

_REGIONS_LISTED = 5


def map_command(
    file: Annotated[Path | None, typer.Argument(help="An ASCII, Moving AI, Tiled, PNG or .npy map.")] = None,
    walls: map_options.WallsOption = None,
    cover: map_options.CoverOption = None,
    slow: map_options.SlowOption = None,
    water: map_options.WaterOption = None,
    rule: map_options.RuleOption = None,
    legend: map_options.LegendOption = None,
    heights: map_options.HeightsOption = None,
    height_scale: map_options.HeightScaleOption = None,
    generate: map_options.GenerateOption = None,
    size: map_options.SizeOption = None,
    seed: map_options.SeedOption = None,
    mirror: map_options.MirrorOption = None,
    density: map_options.DensityOption = None,
    relief: map_options.ReliefOption = None,
    preview: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Write a picture of the map.")] = None,
) -> None:
    """Show what a map holds, the rules that may fit it, and its connected regions."""
    import numpy as np

    from defilade.grid.terrain import Terrain
    from defilade.maps import generate_map, load_heights
    from defilade.maps.files import blaming, printable
    from defilade.maps.load import TILED_EXTENSIONS, read_map
    from defilade.maps.tiled.reader import read_tiled

    keys = map_options.reading_keys(
        file, walls=walls, cover=cover, slow=slow, water=water, rule=rule, legend=legend,
        heights=heights, height_scale=height_scale,
    )  # fmt: skip
    recipe = map_options.generating_keys(
        file or heights, generate, size=size, seed=seed, mirror=mirror, density=density, relief=relief
    )
    tiled: TiledMap | None = None
    inputs: tuple[Path, ...] = ()
    if file is None:
        if recipe:
            terrain, format_name = generate_map(**recipe), "generated"
        elif heights:
            ground = load_heights(heights, height_scale)
            terrain, format_name, inputs = (
                Terrain(np.ones(ground.shape, np.bool_), heights=ground),
                "height",
                (heights,),
            )
        else:
            raise DefiladeError("give a map file, --heights FILE or --generate KIND")
        ending = list(_describe_terrain(terrain))
    elif file.suffix.lower() in TILED_EXTENSIONS and not keys:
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
    heading = f"{file or heights or generate}: {format_name} map, {terrain.width}×{terrain.height} cells"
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

    from defilade.grid.mobility import ON_FOOT
    from defilade.grid.regions import label_regions
    from defilade.grid.relief import count_edges

    counts, heights = np.bincount(terrain.tiles.ravel()), terrain.heights
    yield "Cells: " + ", ".join(f"{counts[tile]:,} {terrain.tileset.names[tile]}" for tile in np.flatnonzero(counts))
    if heights is not None:
        sloping, cliffs = count_edges(heights, ON_FOOT.climb)
        yield f"Heights: {heights.min():.5g} to {heights.max():.5g} cell widths"
        yield f"Edges between cells: {sloping - cliffs:,} slopes, {cliffs:,} cliffs"
    labels = label_regions(terrain.walkable, ON_FOOT.cliffs(heights))
    sizes = np.bincount(labels.ravel())[1:]
    yield f"Connected regions: {len(sizes):,}"
    for index in np.argsort(-sizes, kind="stable")[:_REGIONS_LISTED]:
        y, x = divmod(int((labels == index + 1).argmax()), terrain.width)
        yield f"  {sizes[index]:>9,} cells, from ({x}, {y})"
    if len(sizes) > _REGIONS_LISTED:
        yield f"  and {len(sizes) - _REGIONS_LISTED:,} more"
