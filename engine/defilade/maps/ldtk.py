"""A level of an LDtk project, as the layers and objects that Tiled's rules pick from."""

import os
import reprlib
from collections import Counter
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct, field
from numpy.typing import NDArray

from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import check_size
from defilade.maps.files import blaming, listing, printable
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.documents import decoding, read_within
from defilade.maps.tiled.gids import decode_gids
from defilade.maps.tiled.model import MapObject, ObjectLayer, Outline, Patch, TiledMap, TileLayer
from defilade.maps.tiled.outlines import box
from defilade.maps.tiled.schema import Gid, Name, Pixels, TileSide, Whole

Part = TypeVar("Part")
Share = Annotated[float, Meta(ge=-1000, le=1000)]
_NULL = Raw(b"null")


class _Value(Struct):
    value: Gid
    identifier: Name | None = None


class _LayerDefinition(Struct):
    identifier: Name
    values: list[_Value] = field(default_factory=list, name="intGridValues")


class _Definitions(Struct):
    layers: list[_LayerDefinition] = []


class _Level(Struct):
    identifier: Name
    width: Whole = field(name="pxWid")
    height: Whole = field(name="pxHei")
    layers: Raw = field(default=_NULL, name="layerInstances")  # only the chosen level's are decoded
    link: str | None = field(default=None, name="externalRelPath")


class _World(Struct):
    identifier: Name
    levels: list[_Level]


class _Project(Struct):
    """With no `levels`, the file is one level of a project that saves them apart."""

    defs: _Definitions | None = None
    levels: list[_Level] | None = None
    worlds: list[_World] = []


class _Field(Struct):
    name: Name = field(name="__identifier")
    value: Raw = field(default=_NULL, name="__value")


class _Entity(Struct):
    name: Name = field(name="__identifier")
    px: tuple[Pixels, Pixels]
    width: Pixels = 0
    height: Pixels = 0
    pivot: tuple[Share, Share] = field(default=(0, 0), name="__pivot")
    tags: Raw = field(default=Raw(b"[]"), name="__tags")
    fields: list[_Field] = field(default_factory=list, name="fieldInstances")


class _Tile(Struct, gc=False):
    px: tuple[Pixels, Pixels]


class _Layer(Struct):
    name: Name = field(name="__identifier")
    type: Name = field(name="__type")
    width: Whole = field(name="__cWid")
    height: Whole = field(name="__cHei")
    grid: TileSide = field(name="__gridSize")
    left: Pixels = field(default=0, name="__pxTotalOffsetX")
    top: Pixels = field(default=0, name="__pxTotalOffsetY")
    values: Raw = field(default=_NULL, name="intGridCsv")
    drawn: list[_Tile] = field(default_factory=list, name="gridTiles")
    automatic: list[_Tile] = field(default_factory=list, name="autoLayerTiles")
    entities: list[_Entity] = field(default_factory=list, name="entityInstances")


def read_ldtk(file: Path, level_name: str | None) -> TiledMap:
    """The named level, or the only one. Its cells are those of its finest IntGrid layer."""
    budget, files = Budget(), [file]
    text = _read(file, budget)
    project = _decode(text, _Project)
    is_one_level = project.levels is None and not project.worlds
    level = _choose(_by_name(_Project(levels=[_decode(text, _Level)]) if is_one_level else project), level_name)
    if level.layers == _NULL and level.link:
        files.append(Path(os.path.normpath(file.parent / level.link)))
        with blaming(f"level {str(files[-1])[:500]}"):
            level = _decode(_read(files[-1], budget), _Level)
    with blaming(f"level {level.identifier!r}"):
        layers = _layers_of(level, budget)
        grids = [layer for layer in layers if layer.type != "Entities"]
        cell = min(layer.grid for layer in [layer for layer in grids if layer.type == "IntGrid"] or grids or layers)
        width, height = -(-level.width // cell), -(-level.height // cell)
        check_size(width, height)
        for layer in grids:
            check_size(layer.width, layer.height)
            budget.spend(Limit.LAYER_CELLS, max(layer.width * layer.height, width * height))
        names = {each.identifier: each.values for each in (project.defs.layers if project.defs else ())}
        return TiledMap(
            width=width,
            height=height,
            orientation="orthogonal",
            origin=(0, 0),
            tile_layers=[_tile_layer(layer, names.pop(layer.name, []), cell, (height, width)) for layer in grids],
            object_layers=[_entity_layer(layer, cell, budget) for layer in layers if layer.type == "Entities"],
            files=tuple(files),
        )


def _read(file: Path, budget: Budget) -> str:
    text = read_within(file, budget)
    budget.spend(Limit.PROJECT_NODES, text.count("{"))
    return text


def _decode(text: str | Raw, kind: type[Part]) -> Part:
    with decoding("LDtk file"):
        return msgspec.json.decode(text, type=kind, strict=False)


def _by_name(project: _Project) -> dict[str, _Level]:
    """A level goes by WORLD/LEVEL where two worlds use its name."""
    every = [(world, level) for world in [_World("", project.levels or []), *project.worlds] for level in world.levels]
    uses = Counter(level.identifier for _, level in every)
    return {
        f"{world.identifier}/{level.identifier}" if uses[level.identifier] > 1 else level.identifier: level
        for world, level in every
    }


def _choose(levels: dict[str, _Level], name: str | None) -> _Level:
    if name is None:
        if len(levels) != 1:
            raise DefiladeError(f"the project has {len(levels):,} levels, so give level one of: {listing(levels)}")
        (name,) = levels
    if not isinstance(name, str):
        raise DefiladeError(f"level must be a name, not {reprlib.repr(name)}; the project has {listing(levels)}")
    if name not in levels:
        raise DefiladeError(printable(unknown("level", name, list(levels)[: Limit.LAYERS.most])))
    return levels[name]


def _layers_of(level: _Level, budget: Budget) -> list[_Layer]:
    budget.spend(Limit.NODES, bytes(level.layers).count(b"{"))
    layers = [] if level.layers == _NULL else _decode(level.layers, list[_Layer])
    if not layers:
        raise DefiladeError("it has no layers")
    budget.spend(Limit.LAYERS, len(layers))
    budget.spend(Limit.OBJECTS, sum(len(layer.entities) for layer in layers))
    return layers


def _tile_layer(layer: _Layer, names: list[_Value], cell: int, shape: tuple[int, int]) -> TileLayer:
    """An IntGrid's values, each a class by its number and by its name; or 1 wherever a tile is drawn."""
    classes: dict[str, list[int]] = {}
    if layer.type == "IntGrid":
        with blaming(f"layer {layer.name!r}"):
            if layer.values == _NULL:
                raise DefiladeError("it has no intGridCsv; save the project with a newer LDtk")
            values, _ = decode_gids(bytes(layer.values), "csv", "", layer.width * layer.height)
        gids = _on_cells(values.reshape(layer.height, layer.width), layer, cell, shape)
        for value in np.unique(gids[gids > 0])[: Limit.LAYERS.most].tolist():
            classes[str(value)] = [value]
        for each in names:
            if each.identifier and each.value:
                classes.setdefault(each.identifier, []).append(each.value)
    else:
        middles = np.array([tile.px for tile in layer.drawn + layer.automatic]).reshape(-1, 2) + layer.grid / 2
        gids = _on_cells(_marked(middles / layer.grid, (layer.height, layer.width)), layer, cell, shape)
        if layer.grid < cell:  # a small tile may miss every centre
            gids |= _marked(np.add(middles, (layer.left, layer.top)) / cell, shape)
    return TileLayer(layer.name, layer.name, [Patch(0, 0, gids)] if gids.any() else [], gids_by_class=classes)


def _marked(points: NDArray[np.float64], shape: tuple[int, int]) -> NDArray[np.uint8]:
    marked = np.zeros(shape, np.uint8)
    xs, ys = points[((points >= 0) & (points < shape[::-1])).all(axis=1)].astype(np.intp).T
    marked[ys, xs] = 1
    return marked


def _on_cells(
    values: NDArray[np.unsignedinteger], layer: _Layer, cell: int, shape: tuple[int, int]
) -> NDArray[np.unsignedinteger]:
    """The layer's value under the centre of each cell of the map, or 0."""
    rows, columns = (
        np.floor(((np.arange(count) + 0.5) * cell - offset) / layer.grid).clip(-1, side).astype(np.intp) + 1
        for count, offset, side in zip(shape, (layer.top, layer.left), values.shape, strict=True)
    )
    return np.pad(values, 1)[rows[:, None], columns]


def _entity_layer(layer: _Layer, cell: int, budget: Budget) -> ObjectLayer:
    """Each entity is a box. Its tags, and its fields that are true, are its properties."""
    objects = []
    for entity in layer.entities:
        budget.spend(Limit.OBJECT_PROPERTIES, len(entity.fields) + bytes(entity.tags).count(b",") + 1)
        properties = dict.fromkeys(_decode(entity.tags, list[Name]), True)
        properties |= {each.name: bytes(each.value) == b"true" for each in entity.fields}
        left = layer.left + entity.px[0] - entity.pivot[0] * entity.width
        top = layer.top + entity.px[1] - entity.pivot[1] * entity.height
        corners = box(left / cell, top / cell, entity.width / cell, entity.height / cell)
        objects.append(MapObject(entity.name, "", properties, Outline(corners)))
    return ObjectLayer(layer.name, layer.name, objects)
