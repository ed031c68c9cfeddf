"""What the command line says about a map, a line at a time."""

import shlex
from collections.abc import Iterator

import numpy as np

from defilade.grid.mobility import ON_FOOT
from defilade.grid.regions import label_regions
from defilade.grid.relief import count_edges
from defilade.grid.terrain import Terrain
from defilade.maps import LoadedMap
from defilade.maps.tiled.model import TiledMap
from defilade.maps.tiled.rules import find_void
from defilade.maps.tiled.survey import survey

_REGIONS_LISTED = 5


def describe_layers(tiled: TiledMap) -> Iterator[str]:
    if tiled.orientation == "isometric":
        yield "Isometric: read as the square grid that it is."
    if tiled.origin != (0, 0):
        yield f"Infinite: cell (0, 0) is Tiled's {tiled.origin}."
    found = survey(tiled)
    sections = {
        "Layers, and their tiles": found.layers,
        "True properties, and the tiles and objects that have them or lie on a layer that does": found.properties,
        "Classes of tiles and layers, and IntGrid values": found.classes,
        "Tiles with collision shapes, by layer": found.shapes,
        "Objects, by layer, name and class": found.objects,
    }
    for title, counts in sections.items():
        yield ""
        yield f"{title}:" if counts else f"{title}: none"
        yield from (f"  {count:>9,}  {rule}" for rule, count in counts.items())
    likely = found.likely_rules()
    yield ""
    yield "Likely rules (check with --preview):" if likely else "Likely rules: none"
    yield from (f"  --{kind} {shlex.quote(rule)}" for kind, rules in likely.items() for rule in rules)


def describe_terrain(terrain: Terrain) -> Iterator[str]:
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


def describe_symbols(loaded: LoadedMap) -> Iterator[str]:
    """Those that are not simply their tile's own."""
    if loaded.symbols is None:
        return
    tileset, legend = loaded.terrain.tileset, loaded.symbols.legend
    counts = {
        key: count for key, count in loaded.symbols.counts().items() if key.strip() and key not in tileset.symbols
    }
    if counts:
        yield "Symbols, as rules for places:"
        yield from (f"  {count:>9,}  symbol:{key} ({tileset.names[legend[key]]})" for key, count in counts.items())
        yield ""


def warn_of_void(tiled: TiledMap | None, terrain: Terrain) -> list[str]:
    """A warning if cells with no tile can be walked. Where no others can, the map has no floor to miss."""
    count = np.count_nonzero(find_void(tiled) & terrain.walkable) if tiled else 0
    if count in (0, np.count_nonzero(terrain.walkable)):
        return []
    return [
        f"Warning: cells with no tile on any layer can be walked ({count:,} of {terrain.tiles.size:,}). "
        "If they are a void, make them walls with --floor 'layer:*'."
    ]
