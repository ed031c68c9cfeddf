"""Objects: what they take from templates and tiles, and where their outlines lie."""

from collections import ChainMap
from dataclasses import dataclass, replace
from pathlib import Path

from defilade.errors import DefiladeError
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.documents import Documents
from defilade.maps.tiled.gids import FLIP_DIAGONAL, FLIPS_SHIFT
from defilade.maps.tiled.model import MapObject, Outline, Picture, TileKind
from defilade.maps.tiled.outlines import box, drawn_shape, placed, with_template
from defilade.maps.tiled.projection import Position, Projection
from defilade.maps.tiled.properties import truth_of
from defilade.maps.tiled.tilesets import Tilesets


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

    def read(self, entry: schema.Object, shift: Position, of_layer: dict[str, bool]) -> MapObject:
        """The object, moved by `shift` cells. `of_layer` has the properties that are true on its layer."""
        tilesets, properties = self.tilesets, ChainMap(truth_of(entry.properties))
        if entry.template:
            template = self._template(entry.template)
            tilesets = tilesets if entry.gid else template.tilesets
            properties.maps.append(template.properties)
            entry = with_template(entry, template.object)
        properties.maps.append(of_layer)
        tile = tilesets.kind_of(entry.gid) if entry.gid else None
        if tile:
            properties.maps.append(tile.properties)
        self.budget.spend(Limit.POINTS, len(entry.polygon or entry.polyline or ()))
        self.budget.spend(Limit.OBJECT_PROPERTIES, sum(map(len, properties.maps)))
        class_name, picture = entry.type or entry.class_ or (tile.class_name if tile else ""), None
        if tile:
            corners = self._picture_corners(entry, tile)
            shape = Outline(self._foot_of(corners) if self.projection.isometric else corners)
            if tile.shapes:
                flips = (entry.gid or 0) >> FLIPS_SHIFT & ~FLIP_DIAGONAL  # an object is rotated instead
                picture = Picture(tile.shapes, self._in_cells(corners, entry, shift), flips)
        else:
            shape = drawn_shape(entry, self.projection)
        outline = replace(shape, points=self._in_cells(shape.points, entry, shift))
        return MapObject(entry.name or "", class_name, dict(properties), outline, picture)

    def _template(self, link: str) -> _Template:
        if link not in self._templates:
            file, template = self.documents.follow(link, self.file, schema.Template)
            if template.object.template:
                raise DefiladeError(f"the template {link!r} uses a template itself, which Tiled does not allow")
            listed = [template.tileset] if template.tileset else []
            tilesets = Tilesets(listed, file, self.projection, self.documents, self.budget)
            self._templates[link] = _Template(template.object, truth_of(template.object.properties), tilesets)
        return self._templates[link]

    def _picture_corners(self, entry: schema.Object, tile: TileKind) -> list[Position]:
        """A tile object's picture, in screen pixels from its position, before it is rotated."""
        tile_width, tile_height = tile.size_on(self.projection)
        width, height = entry.width or tile_width, entry.height or tile_height
        anchor_x, anchor_y = tile.anchor or (0.5 if self.projection.isometric else 0, 1)
        (left, top), drawn = tile.drawn_in((width, height), self.projection)
        return box(left - anchor_x * width, top - anchor_y * height, *drawn)

    def _foot_of(self, corners: list[Position]) -> list[Position]:
        """An isometric picture stands upright, on the diamond at its foot."""
        projection, (left, _), _, (right, bottom), _ = self.projection, *corners
        side = (right - left) / projection.tile_width * projection.tile_height
        diamond = [projection.to_screen(x, y) for x, y in box(-side, -side, side, side)]
        return [((left + right) / 2 + x, bottom + y) for x, y in diamond]

    def _in_cells(self, points: list[Position], entry: schema.Object, shift: Position) -> list[Position]:
        cells = (self.projection.to_cells(x, y) for x, y in placed(points, entry, self.projection))
        return [(x + shift[0], y + shift[1]) for x, y in cells]
