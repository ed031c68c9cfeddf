"""Rules, which say what in a Tiled map or an LDtk level is a wall, a spawn area and so on."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.footprint import Footprint, footprint, footprint_cost
from defilade.maps.tiled.model import ObjectLayer, Outline, TiledMap, TileLayer
from defilade.maps.tiled.shapes import outlines_of, under_shapes
from defilade.maps.tiled.survey import survey

_FORMS = "layer:GLOB, property:NAME, class:GLOB, shapes:GLOB or objects:GLOB"


def paint_terrain(tiled: TiledMap, rules: Sequence[tuple[int | None, str]], tileset: Tileset) -> Terrain:
    """Open ground with each tile painted, in order, where its rule matches.

    Rules with no tile are the floor: in their turn, wall is painted wherever none of them matches.
    """
    if not rules:
        raise _with_contents(tiled, f"Tiled and LDtk maps mark walls in no one way, so give walls a rule: {_FORMS}")
    tiles = np.full((tiled.height, tiled.width), Tile.OPEN, np.uint8)
    for tile, its_rules in groupby(rules, key=lambda pair: pair[0]):
        matched = _union(tiled, (found for _, rule in its_rules for found in _match(tiled, rule)))
        tiles[~matched if tile is None else matched] = Tile.WALL if tile is None else tile
    return Terrain.from_tiles(tiles, tileset=tileset)


def find_void(tiled: TiledMap) -> NDArray[np.bool_]:
    """The cells that have no tile on any layer."""
    return ~_union(tiled, _on_layers(tiled, "*"))


def find_places(tiled: TiledMap, rule: str) -> list[NDArray[np.int64]]:
    footprints = _match(tiled, rule)
    if not rule.lstrip().startswith("objects"):
        footprints = [Footprint(0, 0, _union(tiled, footprints))]
    return [np.add(np.argwhere(found.covered)[:, ::-1], (found.x, found.y), order="C") for found in footprints]


def _match(tiled: TiledMap, rule: str) -> list[Footprint]:
    finders = {
        "layer": _on_layers,
        "property": _with_property,
        "class": _of_class,
        "shapes": _under_shapes,
        "objects": _of_objects,
    }
    kind, colon, name = rule.partition(":") if isinstance(rule, str) else ("", "", "")
    if not colon or kind.strip() not in finders:
        raise _with_contents(tiled, f"{reprlib.repr(rule)} is not a rule; write {_FORMS}")
    footprints = [found for found in finders[kind.strip()](tiled, name.strip()) if found.covered.any()]
    if not footprints:
        raise _with_contents(tiled, f"the rule {rule!r} matches no cell")
    return footprints


def _on_layers(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    for layer in tiled.tile_layers:
        if _is_named(layer, glob):
            yield from _tiles_of(layer)


def _with_property(tiled: TiledMap, name: str) -> Iterator[Footprint]:
    gids = np.unique(np.array(tiled.gids_by_property.get(name, []), np.int64))
    for layer in tiled.tile_layers:
        yield from _tiles_of(layer, None if name in layer.properties else gids)
    objects = [entry for layer in tiled.object_layers for entry in layer.objects]
    yield from _footprints(tiled, [entry.outline for entry in objects if entry.properties.get(name)])


def _of_class(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    fits = cache(_fits)
    known: dict[tuple[int, tuple[str, ...]], NDArray[np.int64]] = {}  # the layers of a Tiled map share their classes
    for layer in tiled.tile_layers:
        globs, classes = _globs_on(layer, glob), layer.gids_by_class
        if (key := (id(classes), globs)) not in known:
            gids = [gid for name in classes if any(fits(name, each) for each in globs) for gid in classes[name]]
            known[key] = np.unique(np.array(gids, np.int64))
        is_whole = layer.class_name and _fits(layer.class_name, glob)
        yield from _tiles_of(layer, None if is_whole else known[key])
    outlines = []
    for object_layer in tiled.object_layers:
        globs = _globs_on(object_layer, glob)
        is_whole = object_layer.class_name and _fits(object_layer.class_name, glob)
        outlines += [
            entry.outline
            for entry in object_layer.objects
            if is_whole or (entry.class_name and any(fits(entry.class_name, each) for each in globs))
        ]
    yield from _footprints(tiled, outlines)


def _under_shapes(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    yield under_shapes(tiled, [layer for layer in tiled.tile_layers if _is_named(layer, glob)])
    objects = [entry for layer in tiled.object_layers if _is_named(layer, glob) for entry in layer.objects]
    budget = Budget()
    outlines = [outline for entry in objects if entry.picture for outline in outlines_of(entry.picture, budget)]
    yield from _footprints(tiled, outlines)


def _of_objects(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    fits = cache(_fits)
    outlines = []
    for layer in tiled.object_layers:
        globs = _globs_on(layer, glob)
        outlines += [
            entry.outline
            for entry in layer.objects
            if any(fits(entry.name, each) or fits(entry.class_name, each) for each in globs)
        ]
    return _footprints(tiled, outlines)


def _tiles_of(layer: TileLayer, gids: NDArray[np.int64] | None = None) -> Iterator[Footprint]:
    """All its tiles, or those among the sorted `gids`."""
    for patch in layer.patches if gids is None or len(gids) else ():
        yield Footprint(patch.x, patch.y, patch.gids > 0 if gids is None else patch.has(gids))


def _footprints(tiled: TiledMap, outlines: list[Outline]) -> Iterator[Footprint]:
    budget = Budget()
    for outline in outlines:
        budget.spend(Limit.OBJECT_CELLS, footprint_cost(outline, tiled.width, tiled.height))
    return filter(None, (footprint(outline, tiled.width, tiled.height) for outline in outlines))


def _globs_on(layer: TileLayer | ObjectLayer, glob: str) -> tuple[str, ...]:
    """What a name on this layer may fit: the glob, and if that is LAYER/NAME for this layer, its NAME."""
    layer_glob, slash, name_glob = glob.rpartition("/")
    return tuple(filter(None, (glob, name_glob) if slash and _is_named(layer, layer_glob) else (glob,)))


def _is_named(layer: TileLayer | ObjectLayer, glob: str) -> bool:
    return _fits(layer.name, glob) or _fits(layer.path, glob)


def _fits(name: str, glob: str) -> bool:
    # A name with brackets in it is not a glob for itself.
    return name.strip() == glob or fnmatchcase(name.strip(), glob)


def _union(tiled: TiledMap, footprints: Iterable[Footprint]) -> NDArray[np.bool_]:
    covered = np.zeros((tiled.height, tiled.width), np.bool_)
    for found in footprints:
        covered[found.cells] |= found.covered
    return covered


def _with_contents(tiled: TiledMap, problem: str) -> DefiladeError:
    return DefiladeError(f"{problem}. The map holds:\n{survey(tiled)}")
