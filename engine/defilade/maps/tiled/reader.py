"""From a Tiled file to a TiledMap. Every size is checked before any layer is decoded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from defilade.errors import DefiladeError
from defilade.grid.checks import Area, check_size
from defilade.maps.files import blaming
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit, check_depth
from defilade.maps.tiled.documents import Documents
from defilade.maps.tiled.gids import decode_gids
from defilade.maps.tiled.model import ObjectLayer, Patch, TiledMap, TileLayer
from defilade.maps.tiled.objects import ObjectReader
from defilade.maps.tiled.projection import Position, Projection
from defilade.maps.tiled.properties import truth_of
from defilade.maps.tiled.tilesets import Tilesets

_NEAR_A_CELL = 0.25


@dataclass(frozen=True)
class _Placed:
    """A layer, out of its groups."""

    layer: schema.Layer
    path: str
    shift: Position  # in cells
    properties: dict[str, bool]  # those that are true, on it or on its groups


def read_tiled(file: Path) -> TiledMap:
    budget = Budget()
    documents = Documents(budget)
    document = documents.read(file, schema.Map)
    if document.orientation not in ("orthogonal", "isometric"):
        raise DefiladeError(
            f"its orientation is {document.orientation!r}; "
            "Defilade needs a square grid, which is an orthogonal or isometric map"
        )
    projection = Projection(document.tilewidth, document.tileheight, document.orientation == "isometric")
    layers = list(_ungroup(document.layers, projection, budget, {}))
    chunked = [(at, _chunks(at, document, budget)) for at in layers if at.layer.type == "tilelayer"]
    left, top, width, height = bounds = _bounds(document, [chunk for _, chunks in chunked for chunk in chunks])

    tilesets = Tilesets(document.tilesets, file, projection, documents, budget)
    reader = ObjectReader(file, projection, tilesets, documents, budget)
    object_layers = [
        ObjectLayer(
            at.layer.name,
            at.path,
            [reader.read(entry, (at.shift[0] - left, at.shift[1] - top), at.properties) for entry in at.layer.objects],
            at.layer.class_,
        )
        for at in layers
        if at.layer.type == "objectgroup"
    ]
    tiles = tilesets.by_gid()
    gids_by_property: dict[str, list[int]] = {}
    gids_by_class: dict[str, list[int]] = {}
    for gid, tile in tiles.items():
        for name, true in tile.properties.items():
            gids_by_property.setdefault(name, []).extend([gid] if true else [])
        if tile.class_name:
            gids_by_class.setdefault(tile.class_name, []).append(gid)
    return TiledMap(
        width=width,
        height=height,
        orientation=document.orientation,
        origin=(left, top),
        tile_layers=[_decode(at, chunks, bounds, gids_by_class) for at, chunks in chunked],
        object_layers=object_layers,
        files=tuple(documents.files),
        gids_by_property=gids_by_property,
        shaped_tiles={gid: tile for gid, tile in tiles.items() if tile.shapes},
        projection=projection,
    )


def _ungroup(
    layers: list[schema.Layer],
    projection: Projection,
    budget: Budget,
    inherited: dict[str, bool],
    groups: tuple[str, ...] = (),
    shift: Position = (0, 0),
) -> Iterator[_Placed]:
    check_depth(len(groups))
    budget.spend(Limit.LAYERS, len(layers))
    for layer in layers:
        budget.spend(Limit.OBJECTS, len(layer.objects))
        across, down = _shift_of(layer, projection)
        names, total_shift = (*groups, layer.name), (shift[0] + across, shift[1] + down)
        properties = {name: True for name, true in (inherited | truth_of(layer.properties)).items() if true}
        budget.spend(Limit.OBJECT_PROPERTIES, len(inherited) + len(properties))
        if layer.type == "group":
            yield from _ungroup(layer.layers, projection, budget, properties, names, total_shift)
        else:
            yield _Placed(layer, "/".join(names), total_shift, properties)


def _shift_of(layer: schema.Layer, projection: Projection) -> Position:
    """How far its offset moves a layer, in cells. In an isometric view, one that goes straight up or down is height."""
    is_height = projection.isometric and abs(layer.offsetx) < projection.tile_width / 2
    return projection.to_cells(layer.offsetx, 0 if is_height else layer.offsety)


def _chunks(placed: _Placed, document: schema.Map, budget: Budget) -> list[schema.Chunk]:
    """The layer's data, still encoded, moved by its offset to the nearest cell."""
    layer = placed.layer
    chunks = layer.chunks
    if not chunks and (not document.infinite or bytes(layer.data).strip(b'[]" \t\r\n')):
        width = document.width if layer.width is None else layer.width
        height = document.height if layer.height is None else layer.height
        chunks = [schema.Chunk(0, 0, width, height, layer.data)]
    budget.spend(Limit.CHUNKS, len(chunks))
    with blaming(f"layer {placed.path!r}"):
        for chunk in chunks:
            check_size(chunk.width, chunk.height)
    budget.spend(Limit.LAYER_CELLS, sum(chunk.width * chunk.height for chunk in chunks))
    across, down = (math.floor(length + 0.5) for length in placed.shift)
    if document.orientation == "isometric" and math.dist((across, down), placed.shift) > _NEAR_A_CELL:
        across = down = 0  # it only lines the tiles' pictures up with the cells that they were painted on
    return [schema.Chunk(at.x + across, at.y + down, at.width, at.height, at.data) for at in chunks]


def _bounds(document: schema.Map, chunks: list[schema.Chunk]) -> Area:
    if not (document.infinite and chunks):
        check_size(document.width, document.height)
        return 0, 0, document.width, document.height
    left, top = min(chunk.x for chunk in chunks), min(chunk.y for chunk in chunks)
    width = max(chunk.x + chunk.width for chunk in chunks) - left
    height = max(chunk.y + chunk.height for chunk in chunks) - top
    with blaming("its chunks lie too far apart"):
        check_size(width, height)
    return left, top, width, height


def _decode(placed: _Placed, chunks: list[schema.Chunk], bounds: Area, classes: dict[str, list[int]]) -> TileLayer:
    left, top, width, height = bounds
    layer, patches = placed.layer, []
    with blaming(f"layer {placed.path!r}"):
        for chunk in chunks:
            gids, flips = decode_gids(bytes(chunk.data), layer.encoding, layer.compression, chunk.width * chunk.height)
            x, y, shape = chunk.x - left, chunk.y - top, (chunk.height, chunk.width)
            on_map = np.s_[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
            gids, flips = gids.reshape(shape)[on_map], None if flips is None else flips.reshape(shape)[on_map]
            if gids.any():
                patches.append(Patch(max(x, 0), max(y, 0), gids, flips))
    return TileLayer(layer.name, placed.path, patches, layer.class_, frozenset(placed.properties), classes)
