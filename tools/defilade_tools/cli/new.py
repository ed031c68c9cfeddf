"""`defilade new`."""

from pathlib import Path
from typing import Annotated

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli import map_options
from defilade_tools.terminal import announce_compiling, plain


def new_command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write scenario.toml and tactics.py.")],
    map_file: Annotated[Path | None, typer.Option("--map", metavar="FILE", help="Fight on this map.")] = None,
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
) -> None:
    """Write a commented scenario and script that run as they are."""
    import shlex

    from defilade_tools.starter import write_starter

    keys = map_options.reading_keys(
        map_file, format=format, level=level, walls=walls, cover=cover, slow=slow, water=water, floor=floor,
        rule=rule, legend=legend, threshold=threshold, heights=heights, height_scale=height_scale, gaps=gaps,
    )  # fmt: skip
    recipe = map_options.generating_keys(
        map_file, generate, size=size, seed=seed, mirror=mirror, density=density, relief=relief
    )
    if heights and map_file is None:
        raise DefiladeError("--heights lie under a map of the same size, so they need --map FILE")
    announce_compiling()
    scenario = write_starter(folder, map_file, keys or recipe)
    print(plain(f"Wrote {scenario} and tactics.py. Next: defilade run {shlex.quote(str(scenario))}"))
