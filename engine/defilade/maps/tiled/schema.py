"""The parts of Tiled's JSON format that bear on terrain. XML is translated to the same shape.

Bulky values stay `Raw`, so that nothing is allocated for them until their size has been checked.
"""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

MAX_NAME = 500
Name = Annotated[str, Meta(max_length=MAX_NAME)]
Pixels = Annotated[float, Meta(ge=-1e9, le=1e9)]
Whole = Annotated[int, Meta(ge=-(10**12), le=10**12)]
Gid = Annotated[int, Meta(ge=0, le=0xFFFFFFFF)]
TileSide = Annotated[int, Meta(ge=1, le=10**6)]


class Property(Struct):
    name: Name
    value: Raw = Raw()
    type: Name = ""
    members: "list[Property]" = []  # of a class, from XML; JSON has them in `value`


# Tiled 1.1 and earlier wrote a table by name.
Properties = list[Property] | dict[Name, Raw]


class Point(Struct):
    x: Pixels
    y: Pixels


class Object(Struct):
    """None stands for "as in the template"."""

    template: str | None = None
    name: Name | None = None
    type: Name | None = None
    class_: Name | None = field(default=None, name="class")  # Tiled 1.9's word for type
    x: Pixels = 0
    y: Pixels = 0
    width: Pixels | None = None
    height: Pixels | None = None
    rotation: Pixels | None = None
    gid: Gid | None = None
    point: bool | None = None
    ellipse: bool | None = None
    capsule: bool | None = None
    polygon: list[Point] | None = None
    polyline: list[Point] | None = None
    properties: Properties = []


class Chunk(Struct):
    x: Whole
    y: Whole
    width: Whole
    height: Whole
    data: Raw


class Layer(Struct):
    type: str
    name: Name = ""
    class_: Name = field(default="", name="class")
    properties: Properties = []
    width: Whole | None = None
    height: Whole | None = None
    offsetx: Pixels = 0
    offsety: Pixels = 0
    encoding: Name = "csv"
    compression: Name = ""
    data: Raw = Raw()
    chunks: list[Chunk] = []
    objects: list[Object] = []
    layers: "list[Layer]" = []


class Shapes(Struct):
    objects: list[Object] = []


class Offset(Struct):
    x: Pixels = 0
    y: Pixels = 0


class Grid(Struct):
    """How a tileset's collision shapes are drawn."""

    orientation: Name = "orthogonal"
    width: Whole = 0
    height: Whole = 0


class Tile(Struct):
    id: Gid = 0
    type: Name = ""
    class_: Name = field(default="", name="class")
    width: Pixels = 0
    height: Pixels = 0
    imagewidth: Pixels = 0
    imageheight: Pixels = 0
    objectgroup: Shapes | None = None
    properties: Properties = []


class Tileset(Struct):
    firstgid: Gid = 1
    source: str | None = None
    tilewidth: Pixels = 0
    tileheight: Pixels = 0
    objectalignment: Name = "unspecified"
    tileoffset: Offset = field(default_factory=Offset)
    tilerendersize: Name = "tile"
    fillmode: Name = "stretch"
    grid: Grid = field(default_factory=Grid)
    tiles: list[Tile] | dict[Gid, Tile] = []
    tileproperties: dict[Gid, dict[Name, Raw]] = {}  # Tiled 1.1 and earlier


class Template(Struct):
    object: Object
    tileset: Tileset | None = None


class Map(Struct):
    width: Whole
    height: Whole
    tilewidth: TileSide
    tileheight: TileSide
    layers: list[Layer]
    orientation: Name = "orthogonal"
    infinite: bool = False
    tilesets: list[Tileset] = []
