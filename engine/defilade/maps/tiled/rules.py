"""Rules, which say what in a Tiled map is a wall, a spawn area and so on."""

import reprlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.footprint import Footprint, footprint, footprint_cost
from defilade.maps.tiled.model import MapObject, TiledMap
from defilade.maps.tiled.survey import survey

_FORMS = "layer:GLOB, property:NAME or objects:NAME"


def paint_terrain(tiled: TiledMap, rules: Sequence[tuple[int, str]], tileset: Tileset) -> Terrain:
    """Open ground with each tile painted, in order, where its rule matches."""
    if not rules:
        raise _with_contents(tiled, f"Tiled maps mark walls in no one way, so give walls a rule: {_FORMS}")
    tiles = np.full((tiled.height, tiled.width), Tile.OPEN, np.uint8)
    for tile, rule in rules:
        tiles[_union(tiled, _match(tiled, rule))] = tile
    return Terrain.from_tiles(tiles, tileset=tileset)


def find_places(tiled: TiledMap, rule: str) -> list[NDArray[np.int64]]:
    footprints = _match(tiled, rule)
    if not rule.lstrip().startswith("objects"):
        footprints = [Footprint(0, 0, _union(tiled, footprints))]
    return [np.add(np.argwhere(found.covered)[:, ::-1], (found.x, found.y), order="C") for found in footprints]


def _match(tiled: TiledMap, rule: str) -> list[Footprint]:
    finders = {"layer": _on_layers, "property": _with_property, "objects": _of_objects}
    kind, colon, name = rule.partition(":") if isinstance(rule, str) else ("", "", "")
    if not colon or kind.strip() not in finders:
        raise _with_contents(tiled, f"{reprlib.repr(rule)} is not a rule; write {_FORMS}")
    footprints = [found for found in finders[kind.strip()](tiled, name.strip()) if found.covered.any()]
    if not footprints:
        raise _with_contents(tiled, f"the rule {rule!r} matches no cell")
    return footprints


def _on_layers(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    for layer in tiled.tile_layers:
        if _fits(layer.name, glob) or _fits(layer.path, glob):
            yield from (Footprint(patch.x, patch.y, patch.gids > 0) for patch in layer.patches)


def _with_property(tiled: TiledMap, name: str) -> Iterator[Footprint]:
    gids = tiled.gids_by_property.get(name, [])
    # A last entry of -1 matches no tile and keeps every search in range.
    wanted = np.append(np.unique(np.array(gids, np.int64)), -1)
    for layer in tiled.tile_layers if gids else ():
        for patch in layer.patches:
            yield Footprint(patch.x, patch.y, wanted[np.searchsorted(wanted[:-1], patch.gids)] == patch.gids)
    objects = [entry for layer in tiled.object_layers for entry in layer.objects]
    yield from _footprints(tiled, [entry for entry in objects if entry.properties.get(name)])


def _of_objects(tiled: TiledMap, glob: str) -> Iterator[Footprint]:
    layer_glob, slash, name_glob = glob.rpartition("/")
    fits = cache(_fits)
    objects = []
    for layer in tiled.object_layers:
        in_layer = slash and (_fits(layer.name, layer_glob) or _fits(layer.path, layer_glob))
        globs = (glob, name_glob) if in_layer else (glob,)
        objects += [
            entry
            for entry in layer.objects
            if any(fits(entry.name, each) or fits(entry.class_name, each) for each in globs if each)
        ]
    return _footprints(tiled, objects)


def _footprints(tiled: TiledMap, objects: list[MapObject]) -> Iterator[Footprint]:
    budget = Budget()
    for entry in objects:
        budget.spend(Limit.OBJECT_CELLS, footprint_cost(entry.outline, tiled.width, tiled.height))
    return filter(None, (footprint(entry.outline, tiled.width, tiled.height) for entry in objects))


def _fits(name: str, glob: str) -> bool:
    # A name with brackets in it is not a glob for itself.
    return name.strip() == glob or fnmatchcase(name.strip(), glob)


def _union(tiled: TiledMap, footprints: list[Footprint]) -> NDArray[np.bool_]:
    covered = np.zeros((tiled.height, tiled.width), np.bool_)
    for found in footprints:
        covered[found.cells] |= found.covered
    return covered


def _with_contents(tiled: TiledMap, problem: str) -> DefiladeError:
    return DefiladeError(f"{problem}. The map holds:\n{survey(tiled)}")
