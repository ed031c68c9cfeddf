"""`defilade map`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli import map_options
from defilade_tools.cli.outputs import check_outputs

if TYPE_CHECKING:
    from defilade.maps.tiled.model import TiledMap


def map_command(
    file: Annotated[
        Path | None, typer.Argument(help="A text, CSV, Moving AI, PNG, PGM, .npy, Tiled, LDtk or ROS map.")
    ] = None,
    format: map_options.FormatOption = None,
    level: map_options.LevelOption = None,
    walls: map_options.WallsOption = None,
    cover: map_options.CoverOption = None,
    slow: map_options.SlowOption = None,
    water: map_options.WaterOption = None,
    floor: map_options.FloorOption = None,
    rule: map_options.RuleOption = None,
    legend: map_options.LegendOption = None,
    threshold: map_options.ThresholdOption = None,
    heights: map_options.HeightsOption = None,
    height_scale: map_options.HeightScaleOption = None,
    gaps: map_options.GapsOption = None,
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
    from defilade.maps.formats import FORMATS, check_options, format_of
    from defilade.maps.load import read_layers, read_map
    from defilade_tools.map_notes import describe_layers, describe_symbols, describe_terrain, warn_of_void

    keys = map_options.reading_keys(
        file, format=format, level=level, walls=walls, cover=cover, slow=slow, water=water, floor=floor,
        rule=rule, legend=legend, threshold=threshold, heights=heights, height_scale=height_scale, gaps=gaps,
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
            ground = load_heights(heights, height_scale, gaps=keys.get("gaps", "error"))
            terrain, format_name, inputs = (
                Terrain(np.ones(ground.shape, np.bool_), heights=ground),
                "height",
                (heights,),
            )
        else:
            raise DefiladeError("give a map file, --heights FILE or --generate KIND")
        ending = list(describe_terrain(terrain))
    else:
        with blaming(file):
            kind = format_of(file, format)
            if "rules" in FORMATS[kind].options and keys.keys() <= {"format", "level"}:
                check_options(kind, keys.keys() & {"level"})
                tiled = read_layers(file, kind, level)
        if tiled:
            terrain, format_name = Terrain(np.ones((tiled.height, tiled.width), np.bool_)), FORMATS[kind].title
            inputs = tiled.files
            ending = ["Give --walls RULE to see the walls and the connected regions."]
        else:
            loaded = read_map(file, **keys)
            terrain, format_name, tiled, inputs = loaded.terrain, loaded.format, loaded.tiled, loaded.files
            ending = [*describe_symbols(loaded), *describe_terrain(terrain)]
        ending += [] if floor else warn_of_void(tiled, terrain)
    check_outputs({"--preview": preview}, inputs)
    heading = f"{file or heights or generate}: {format_name} map, {terrain.width}×{terrain.height} cells"
    for line in [heading, *(describe_layers(tiled) if tiled else ()), "", *ending]:
        typer.echo(printable(line))
    if preview:
        from defilade_tools.map_preview import write_preview

        layers = tiled.object_layers if tiled else []
        write_preview(preview, terrain, (entry.outline for layer in layers for entry in layer.objects))
        typer.echo(printable(f"Wrote {preview}"))
