"""Tiled's XML, translated to the shape of its JSON."""

import re
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from msgspec import Raw

from defilade.errors import DefiladeError
from defilade.maps.tiled.budget import Budget, Limit, check_depth

Fields = dict[str, Any]

_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}
_COUNTED_TAGS = {"object": Limit.OBJECTS, "chunk": Limit.CHUNKS, **dict.fromkeys(_LAYER_TYPES, Limit.LAYERS)}
_TILE_TAG = r"""<tile(?: ++gid=["'][0-9]++["'])?+ *+(?:/>|></tile>)\s*+"""
_TILE_TAG_RUN = re.compile(f"{_TILE_TAG}(?:{_TILE_TAG})*+")
_TAG_TO_NUMBER = str.maketrans("<>", "0,", "tilegid=\"'/ ")


def translate_xml(text: str, root_tag: str, budget: Budget) -> Fields:
    root = _parse(text, budget)
    if root.tag != root_tag:
        raise DefiladeError(f"expected a Tiled <{root_tag}>, not {f'<{root.tag[:100]}>'!r}")
    # Translating is slow, so these are counted before it, as well as after.
    in_tiles = Counter(element.tag for tile in root.iter("tile") for shapes in tile for element in (shapes, *shapes))
    for tag, limit in _COUNTED_TAGS.items():
        Budget().spend(limit, len(list(root.iter(tag))) - in_tiles[tag])
    for tag in ("polygon", "polyline"):
        for element in root.iter(tag):
            budget.spend(Limit.VALUES, element.get("points", "").count(","))
    return {"map": _map, "tileset": _tileset, "template": _template}[root_tag](root)


def _parse(text: str, budget: Budget) -> Element:
    # The oldest encoding has a tag for each cell. As CSV those cost no element each.
    text = _TILE_TAG_RUN.sub(lambda run: run[0].replace("</tile>", "").translate(_TAG_TO_NUMBER), text)
    budget.spend(Limit.NODES, text.count("<") - text.count("</"))
    budget.spend(Limit.VALUES, text.count("="))
    # Bare expat expands no namespaces, and without declarations nothing else can multiply the input.
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise DefiladeError(f"not valid XML: {error}") from None
    return builder.close()


def _refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: int) -> None:
    if has_declarations:
        raise DefiladeError("XML entities and other declarations are not allowed; Tiled writes none")


def _map(element: Element) -> Fields:
    tilesets = [_tileset(tileset) for tileset in element.findall("tileset")]
    return {**element.attrib, "tilesets": tilesets, "layers": _layers(element, 0)}


def _template(element: Element) -> Fields:
    parts = {"object": _object, "tileset": _tileset}
    return {child.tag: parts[child.tag](child) for child in element if child.tag in parts}


def _tileset(element: Element) -> Fields:
    parts = {child.tag: child.attrib for child in element if child.tag in ("tileoffset", "grid")}
    return {**element.attrib, **parts, "tiles": [_tile(tile) for tile in element.findall("tile")]}


def _tile(element: Element) -> Fields:
    fields: Fields = {**element.attrib, "properties": _properties(element)}
    for image in element.findall("image"):
        fields |= {"imagewidth": image.get("width", "0"), "imageheight": image.get("height", "0")}
    for shapes in element.findall("objectgroup"):
        fields["objectgroup"] = {"objects": [_object(child) for child in shapes.findall("object")]}
    return fields


def _properties(element: Element, depth: int = 0) -> list[Fields]:
    check_depth(depth, "class properties")
    return [
        {"name": entry.get("name"), "type": "class", "members": _properties(entry, depth + 1)}
        if entry.get("type") == "class"
        else {"name": entry.get("name"), "value": Raw(entry.get("value", entry.text or "").encode())}
        for group in element.findall("properties")
        for entry in group.findall("property")
    ]


def _layers(parent: Element, depth: int) -> list[Fields]:
    check_depth(depth)
    return [_layer(child, depth) for child in parent if child.tag in _LAYER_TYPES]


def _layer(element: Element, depth: int) -> Fields:
    fields: Fields = {**element.attrib, "type": _LAYER_TYPES[element.tag], "properties": _properties(element)}
    if element.tag == "group":
        fields["layers"] = _layers(element, depth + 1)
    fields["objects"] = [_object(child) for child in element.findall("object")]
    for data in element.findall("data"):
        fields |= _with_data(data) | {"chunks": [_with_data(chunk) for chunk in data.findall("chunk")]}
    return fields


def _with_data(element: Element) -> Fields:
    if element.find("tile") is not None:
        raise DefiladeError('each <tile> in a layer must have the form <tile gid="1"/> or <tile/>')
    return {**element.attrib, "data": Raw((element.text or "").encode())}


def _object(element: Element) -> Fields:
    fields: Fields = {**element.attrib, "properties": _properties(element)}
    for child in element:
        if child.tag in ("point", "ellipse", "capsule"):
            fields[child.tag] = True
        elif child.tag in ("polygon", "polyline"):
            points = child.get("points", "")
            pairs = points.split(maxsplit=points.count(","))
            fields[child.tag] = [{"x": x, "y": y} for x, _, y in (pair.partition(",") for pair in pairs)]
    return fields
