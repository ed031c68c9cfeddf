"""The most that one Tiled map or LDtk project, with the files that it links to, may ask for."""

from collections import Counter
from enum import Enum

from defilade.errors import DefiladeError
from defilade.limits import MAX_CELLS
from defilade.maps.files import MIB

MAX_DEPTH = 32


class Limit(Enum):
    BYTES = 128 * MIB, "bytes of text"
    NODES = 500_000, "XML elements, or JSON objects and arrays"
    PROJECT_NODES = 2_000_000, "JSON objects in all levels"
    VALUES = 2_000_000, "XML attributes and points, or JSON keys"
    LINKED_FILES = 1000, "outside tilesets and templates"
    LAYERS = 10_000, "layers"
    CHUNKS = 100_000, "chunks"
    LAYER_CELLS = 8 * MAX_CELLS, "cells in all tile layers"
    TILES = 500_000, "tiles, and their properties and shapes, in tilesets"
    OBJECTS = 100_000, "objects"
    OBJECT_PROPERTIES = 2_000_000, "properties on objects and layers"
    POINTS = 1_000_000, "polygon and polyline points"
    OBJECT_CELLS = 4 * MAX_CELLS, "cells under the objects or shapes of one rule"

    def __init__(self, most: int, what: str) -> None:
        self.most = most
        self.what = what


class Budget:
    def __init__(self) -> None:
        self._spent: Counter[Limit] = Counter()

    def left(self, limit: Limit) -> int:
        return limit.most - self._spent[limit]

    def spend(self, limit: Limit, amount: int = 1) -> None:
        self._spent[limit] += amount
        if self.left(limit) < 0:
            raise DefiladeError(f"the map is too large: the limit is {limit.most:,} {limit.what}")


def check_depth(depth: int, what: str = "groups") -> None:
    if depth > MAX_DEPTH:
        raise DefiladeError(f"{what} are nested too deeply: the limit is {MAX_DEPTH}")
