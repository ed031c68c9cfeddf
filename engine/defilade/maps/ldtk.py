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
    pivot_x: Share = field(default=0, name="tilePivotX")
    pivot_y: Share = field(default=0, name="tilePivotY")


class _TilesetDefinition(Struct):
    uid: Whole
    side: TileSide = field(name="tileGridSize")


class _Definitions(Struct):
    layers: list[_LayerDefinition] = []
    tilesets: list[_TilesetDefinition] = []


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
    flips: Annotated[int, Meta(ge=0, le=255)] = field(default=0, name="f")  # 1 is across, and 2 is down


class _Layer(Struct):
    name: Name = field(name="__identifier")
    type: Name = field(name="__type")
    width: Whole = field(name="__cWid")
    height: Whole = field(name="__cHei")
    grid: TileSide = field(name="__gridSize")
    left: Pixels = field(default=0, name="__pxTotalOffsetX")
    top: Pixels = field(default=0, name="__pxTotalOffsetY")
    tileset: Whole | None = field(default=None, name="__tilesetDefUid")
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
    # LDtk saves such levels in a folder that is named after their project, which says how large their tiles are.
    if is_one_level and (owner := Path(f"{file.absolute().parent}.ldtk")).is_file():
        files.append(owner)
        with blaming(f"project {owner}"):
            project = _decode(_read(owner, budget), _Project)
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
        definitions = project.defs or _Definitions()
        by_name = {each.identifier: each for each in definitions.layers}
        sides: dict[int | None, int] = {each.uid: each.side for each in definitions.tilesets}
        tile_layers = []
        for layer in grids:
            definition = by_name.pop(layer.name, _LayerDefinition(layer.name))
            if layer.type == "IntGrid":
                gids, classes = _int_grid(layer, definition, cell, (height, width))
            else:
                side = sides.get(layer.tileset, layer.grid)
                gids, classes = _under_tiles(layer, definition, side, cell, (height, width)), {}
            patches = [Patch(0, 0, gids)] if gids.any() else []
            tile_layers.append(TileLayer(layer.name, layer.name, patches, gids_by_class=classes))
        return TiledMap(
            width=width,
            height=height,
            orientation="orthogonal",
            origin=(0, 0),
            tile_layers=tile_layers,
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


def _int_grid(
    layer: _Layer, definition: _LayerDefinition, cell: int, shape: tuple[int, int]
) -> tuple[NDArray[np.unsignedinteger], dict[str, list[int]]]:
    """Its values, and the classes that they make: each by its number and by its name."""
    with blaming(f"layer {layer.name!r}"):
        if layer.values == _NULL:
            raise DefiladeError("it has no intGridCsv; save the project with a newer LDtk")
        values, _ = decode_gids(bytes(layer.values), "csv", "", layer.width * layer.height)
    gids = _on_cells(values.reshape(layer.height, layer.width), layer, cell, shape)
    classes = {str(value): [value] for value in np.unique(gids[gids > 0])[: Limit.LAYERS.most].tolist()}
    for each in definition.values:
        if each.identifier and each.value:
            classes.setdefault(each.identifier, []).append(each.value)
    return gids, classes


def _under_tiles(
    layer: _Layer, definition: _LayerDefinition, side: int, cell: int, shape: tuple[int, int]
) -> NDArray[np.uint8]:
    """1 for each cell whose centre a tile of `side` pixels covers. A small one takes the cell under its own."""
    tiles = layer.drawn + layer.automatic
    # A tile of another size than the grid's is held to its square at the pivot, and is flipped within that square.
    is_flipped = np.array([tile.flips for tile in tiles], np.uint8)[:, None] & (1, 2)
    pivot = np.array([definition.pivot_x, definition.pivot_y])
    squares = np.array([tile.px for tile in tiles]).reshape(-1, 2) + np.array([layer.left, layer.top])
    corners = squares + np.where(is_flipped, 1 - pivot, pivot) * (layer.grid - side)
    if side < cell:
        firsts = np.floor((corners + side / 2) / cell)
        ends = firsts + 1
    else:
        firsts, ends = np.ceil(corners / cell - 0.5), np.ceil((corners + side) / cell - 0.5)
    (left, top), (right, bottom) = (edges.clip(0, shape[::-1]).astype(np.intp).T for edges in (firsts, ends))
    # Summing marks at the boxes' corners takes the same time however large they are.
    marks = np.zeros((shape[0] + 1, shape[1] + 1), np.int32)
    for ys, xs, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(marks, (ys, xs), sign)
    return (marks.cumsum(0, out=marks).cumsum(1, out=marks)[:-1, :-1] > 0).astype(np.uint8)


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
