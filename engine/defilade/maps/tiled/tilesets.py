"""What a tile number stands for."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from pathlib import Path

from defilade.errors import DefiladeError, unknown
from defilade.maps.tiled import schema
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.documents import Documents
from defilade.maps.tiled.gids import WITHOUT_FLIPS

_TRUE = (b"true", b"1")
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


@dataclass(frozen=True)
class TileKind:
    width: float = 0
    height: float = 0
    anchor: tuple[float, float] | None = None  # where in its picture an object's position lies
    class_name: str = ""
    properties: dict[str, bool] = field(default_factory=dict)


def truth_of(properties: schema.Properties) -> dict[str, bool]:
    """Whether each property is true."""
    if isinstance(properties, list):
        properties = {entry.name: entry.value for entry in properties}
    return {name.strip(): bytes(value).strip(b'" ').lower() in _TRUE for name, value in properties.items()}


class Tilesets:
    """The tilesets that one map or template lists."""

    def __init__(self, listed: list[schema.Tileset], origin: Path, documents: Documents, budget: Budget) -> None:
        self._first_gids: list[int] = []
        self._plain: list[TileKind] = []
        self._described: list[dict[int, TileKind]] = []
        for entry in sorted(listed, key=lambda entry: entry.firstgid):
            self._first_gids.append(entry.firstgid)
            self._add(documents.follow(entry.source, origin, schema.Tileset)[1] if entry.source else entry, budget)

    def _add(self, tileset: schema.Tileset, budget: Budget) -> None:
        budget.spend(Limit.TILES, 1 + len(tileset.tiles) + len(tileset.tileproperties))
        if tileset.objectalignment not in _ANCHORS:
            raise DefiladeError(unknown("object alignment", tileset.objectalignment, _ANCHORS))
        plain = TileKind(tileset.tilewidth, tileset.tileheight, _ANCHORS[tileset.objectalignment])
        tiles = tileset.tiles if isinstance(tileset.tiles, dict) else {tile.id: tile for tile in tileset.tiles}
        described = {}
        for number in {*tiles, *tileset.tileproperties}:
            tile = tiles.get(number, schema.Tile())
            properties = tile.properties or tileset.tileproperties.get(number, {})
            budget.spend(Limit.TILES, len(properties))
            described[number] = replace(
                plain,
                width=tile.width or tile.imagewidth or plain.width,
                height=tile.height or tile.imageheight or plain.height,
                class_name=tile.type or tile.class_,
                properties=truth_of(properties),
            )
        self._plain.append(plain)
        self._described.append(described)

    def kind_of(self, gid: int) -> TileKind:
        gid &= WITHOUT_FLIPS
        index = self._index_of(gid)
        if index < 0:
            return TileKind()
        return self._described[index].get(gid - self._first_gids[index], self._plain[index])

    def gids_by_property(self) -> dict[str, list[int]]:
        gids: dict[str, list[int]] = {}
        for index, described in enumerate(self._described):
            for number, kind in described.items():
                gid = self._first_gids[index] + number
                # A tileset that has grown since the map was saved overlaps the next, which wins.
                if gid and self._index_of(gid) == index:
                    for name, true in kind.properties.items():
                        gids.setdefault(name, []).extend([gid] if true else [])
        return gids

    def _index_of(self, gid: int) -> int:
        return bisect_right(self._first_gids, gid) - 1
