"""What a tile number stands for."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from defilade.errors import DefiladeError, unknown
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.documents import Documents
from defilade.maps.tiled.gids import WITHOUT_FLIPS
from defilade.maps.tiled.model import Outline, TileKind
from defilade.maps.tiled.outlines import drawn_shape, placed, with_template
from defilade.maps.tiled.projection import Projection
from defilade.maps.tiled.properties import truth_of

_ANCHORS = {
    "unspecified": None,
    "topleft": (0, 0),
    "top": (0.5, 0),
    "topright": (1, 0),
    "left": (0, 0.5),
    "center": (0.5, 0.5),
    "right": (1, 0.5),
    "bottomleft": (0, 1),
    "bottom": (0.5, 1),
    "bottomright": (1, 1),
}


class Tilesets:
    """The tilesets that one map or template lists."""

    def __init__(
        self,
        listed: list[schema.Tileset],
        origin: Path,
        projection: Projection,
        documents: Documents,
        budget: Budget,
    ) -> None:
        self._projection, self._documents, self._budget = projection, documents, budget
        self._first_gids: list[int] = []
        self._plain: list[TileKind] = []
        self._described: list[dict[int, TileKind]] = []
        for entry in sorted(listed, key=lambda entry: entry.firstgid):
            self._first_gids.append(entry.firstgid)
            self._add(*(documents.follow(entry.source, origin, schema.Tileset) if entry.source else (origin, entry)))

    def _add(self, file: Path, tileset: schema.Tileset) -> None:
        self._budget.spend(Limit.TILES, 1 + len(tileset.tiles) + len(tileset.tileproperties))
        if tileset.objectalignment not in _ANCHORS:
            raise DefiladeError(unknown("object alignment", tileset.objectalignment, _ANCHORS))
        plain = TileKind(
            width=tileset.tilewidth,
            height=tileset.tileheight,
            anchor=_ANCHORS[tileset.objectalignment],
            offset=(tileset.tileoffset.x, tileset.tileoffset.y),
            fits_grid=tileset.tilerendersize == "grid",
            keeps_aspect=tileset.fillmode == "preserve-aspect-fit",
        )
        tiles = tileset.tiles if isinstance(tileset.tiles, dict) else {tile.id: tile for tile in tileset.tiles}
        described = {}
        for number in sorted({*tiles, *tileset.tileproperties}):
            tile = tiles.get(number, schema.Tile())
            kind = described[number] = replace(
                plain,
                width=tile.width or tile.imagewidth or plain.width,
                height=tile.height or tile.imageheight or plain.height,
                class_name=tile.type or tile.class_,
                properties=truth_of(tile.properties or tileset.tileproperties.get(number, {})),
                shapes=[],
            )
            self._budget.spend(Limit.TILES, len(kind.properties))
            if tile.objectgroup:
                kind.shapes.extend(self._shapes(tile.objectgroup.objects, kind, tileset.grid, file))
        self._plain.append(plain)
        self._described.append(described)

    def _shapes(self, objects: list[schema.Object], tile: TileKind, grid: schema.Grid, file: Path) -> Iterator[Outline]:
        width, height = tile.size_on(self._projection)
        is_isometric = grid.orientation == "isometric" and min(grid.width, grid.height) > 0
        drawn_on = Projection(grid.width, grid.height, is_isometric)
        # An isometric grid is a diamond at the picture's bottom left, and coordinates start at its top.
        left, top = (grid.width / 2, height - grid.height) if is_isometric else (0, 0)
        for entry in objects:
            if entry.template:
                entry = with_template(entry, self._documents.follow(entry.template, file, schema.Template)[1].object)
            self._budget.spend(Limit.TILES)
            self._budget.spend(Limit.POINTS, len(entry.polygon or entry.polyline or ()))
            # A point marks a spot, such as a pivot, and nothing collides with it.
            if not entry.point and (entry.width or entry.height or entry.polygon or entry.polyline):
                shape = drawn_shape(entry, drawn_on)
                points = placed(shape.points, entry, drawn_on)
                yield replace(shape, points=[((left + x) / width, (top + y) / height) for x, y in points])

    def kind_of(self, gid: int) -> TileKind:
        gid &= WITHOUT_FLIPS
        index = self._index_of(gid)
        if index < 0:
            return TileKind()
        return self._described[index].get(gid - self._first_gids[index], self._plain[index])

    def by_gid(self) -> dict[int, TileKind]:
        """The tiles that the tilesets describe, in order."""
        return {
            gid: kind
            for index, described in enumerate(self._described)
            for number, kind in described.items()
            # A tileset that has grown since the map was saved overlaps the next, which wins.
            if (gid := self._first_gids[index] + number) and self._index_of(gid) == index
        }

    def _index_of(self, gid: int) -> int:
        return bisect_right(self._first_gids, gid) - 1
