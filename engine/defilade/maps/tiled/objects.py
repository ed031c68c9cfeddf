"""Objects: what they take from templates and tiles, and where their outlines lie."""

import math
from collections import ChainMap
from dataclasses import dataclass
from pathlib import Path

import msgspec

from defilade.errors import DefiladeError
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.documents import Documents
from defilade.maps.tiled.model import MapObject, Outline, Position
from defilade.maps.tiled.projection import Projection
from defilade.maps.tiled.tilesets import TileKind, Tilesets, truth_of


@dataclass(frozen=True)
class _Template:
    object: schema.Object
    properties: dict[str, bool]
    tilesets: Tilesets


@dataclass
class ObjectReader:
    file: Path
    projection: Projection
    tilesets: Tilesets
    documents: Documents
    budget: Budget

    def __post_init__(self) -> None:
        self._templates: dict[str, _Template] = {}

    def read(self, entry: schema.Object, shift: Position) -> MapObject:
        """The object, moved by `shift` cells."""
        tilesets, properties = self.tilesets, ChainMap(truth_of(entry.properties))
        if entry.template:
            template = self._template(entry.template)
            tilesets = tilesets if entry.gid else template.tilesets
            properties.maps.append(template.properties)
            own = {name: value for name, value in msgspec.structs.asdict(entry).items() if value is not None}
            entry = msgspec.structs.replace(template.object, **own)
        tile = tilesets.kind_of(entry.gid) if entry.gid else None
        if tile:
            properties.maps.append(tile.properties)
        self.budget.spend(Limit.POINTS, len(entry.polygon or entry.polyline or ()))
        self.budget.spend(Limit.OBJECT_PROPERTIES, sum(map(len, properties.maps)))
        shape = self._picture_shape(entry, tile) if tile else self._drawn_shape(entry)
        class_name = entry.type or entry.class_ or (tile.class_name if tile else "")
        return MapObject(entry.name or "", class_name, dict(properties), self._place(shape, entry, shift))

    def _template(self, link: str) -> _Template:
        if link not in self._templates:
            file, template = self.documents.follow(link, self.file, schema.Template)
            if template.object.template:
                raise DefiladeError(f"the template {link!r} uses a template itself, which Tiled does not allow")
            listed = [template.tileset] if template.tileset else []
            tilesets = Tilesets(listed, file, self.documents, self.budget)
            self._templates[link] = _Template(template.object, truth_of(template.object.properties), tilesets)
        return self._templates[link]

    def _drawn_shape(self, entry: schema.Object) -> Outline:
        """The outline in screen pixels from the object's position, before it is rotated."""
        width, height = (0, 0) if entry.point else (entry.width or 0, entry.height or 0)
        listed = entry.polygon or entry.polyline
        points = [(point.x, point.y) for point in listed] if listed else _box(0, 0, width, height)
        rounding = None
        if not listed and min(width, height) > 0 and (entry.ellipse or entry.capsule):
            radius = min(width, height) / 2
            rounding = (0.5, 0.5) if entry.ellipse else (radius / width, radius / height)
        return Outline([self.projection.to_screen(x, y) for x, y in points], not entry.polyline, rounding)

    def _picture_shape(self, entry: schema.Object, tile: TileKind) -> Outline:
        """As `_drawn_shape`, for a tile object."""
        projection = self.projection
        width = entry.width or tile.width or projection.tile_width
        height = entry.height or tile.height or projection.tile_height
        anchor_x, anchor_y = tile.anchor or (0.5 if projection.isometric else 0, 1)
        left, top = -anchor_x * width, -anchor_y * height
        if not projection.isometric:
            return Outline(_box(left, top, width, height))
        # An isometric picture stands upright, on the diamond at its foot.
        side = width / projection.tile_width * projection.tile_height
        diamond = [projection.to_screen(x, y) for x, y in _box(-side, -side, side, side)]
        return Outline([(left + width / 2 + x, top + height + y) for x, y in diamond])

    def _place(self, shape: Outline, entry: schema.Object, shift: Position) -> Outline:
        angle = math.radians((entry.rotation or 0) % 360)
        # Rounding makes quarter turns exact.
        cos, sin = round(math.cos(angle), 14), round(math.sin(angle), 14)
        pivot_x, pivot_y = self.projection.to_screen(entry.x, entry.y)
        cells = (
            self.projection.to_cells(pivot_x + x * cos - y * sin, pivot_y + x * sin + y * cos) for x, y in shape.points
        )
        return Outline([(x + shift[0], y + shift[1]) for x, y in cells], shape.closed, shape.rounding)


def _box(left: float, top: float, width: float, height: float) -> list[Position]:
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]
