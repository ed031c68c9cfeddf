"""Legends, which give a tile to each character, value or colour; a map that is read through one; and its places."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.files import blaming, listing

Legend = Mapping[str, str | Tile]
OTHER = "other"  # the key for whatever the rest of a legend leaves out
UNKNOWN = 0  # the entry of a symbol that the legend lacks
MAX_MARKED_CELLS = 100_000


def as_legend(legend: Legend | None, tileset: Tileset) -> dict[str, int]:
    """The number of the tile that each character, value or colour stands for."""
    if legend is None:
        return {}
    if not isinstance(legend, Mapping) or not all(isinstance(key, str) for key in legend):
        raise DefiladeError(
            f"legend must map characters, values or colours, each in quotes, to tile names, not {reprlib.repr(legend)}"
        )
    tiles = {}
    for key, name in legend.items():
        with blaming(f"legend {key!r}"):
            tiles[key] = tileset.number(name)
    return tiles


def is_symbol_rule(rule: object) -> bool:
    return isinstance(rule, str) and rule.lstrip().startswith("symbol:")


def entries_of(legend: Mapping[str, int]) -> dict[str, int]:
    """The number of each key of a legend, counted from 1."""
    return {key: entry for entry, key in enumerate(legend, 1)}


@dataclass(frozen=True, eq=False)
class Symbols:
    legend: Mapping[str, int]  # the tile of each character, value or colour
    entries: NDArray[np.unsignedinteger]  # for each cell, the number of its key in the legend

    def terrain(self, tileset: Tileset) -> Terrain:
        return Terrain.from_tiles(np.array([0, *self.legend.values()], np.uint8)[self.entries], tileset=tileset)

    def counts(self) -> dict[str, int]:
        """How many cells have each symbol that is on the map."""
        counts = np.bincount(self.entries.ravel(), minlength=len(self.legend) + 1)[1:]
        return {key: count for key, count in zip(self.legend, counts.tolist(), strict=True) if count}

    def places(self, rule: str) -> list[NDArray[np.int64]]:
        """A (1, 2) array for each cell that `symbol:KEY` names, in reading order."""
        if not is_symbol_rule(rule):
            raise self._with_contents(
                f"{reprlib.repr(rule)} needs a Tiled map or an LDtk level; on this map, write symbol:KEY"
            )
        key, entries = rule.partition(":")[2].strip(), entries_of(self.legend)
        # Colours are kept in lower case.
        marked = self.entries == entries.get(key.lower() if key.startswith("#") else key, UNKNOWN)
        if not marked.any():
            raise self._with_contents(f"the rule {rule!r} matches no cell")
        if (count := np.count_nonzero(marked)) > MAX_MARKED_CELLS:
            raise DefiladeError(f"the rule {rule!r} matches {count:,} cells; the limit is {MAX_MARKED_CELLS:,}")
        return list(np.ascontiguousarray(np.argwhere(marked)[:, None, ::-1]))

    def _with_contents(self, problem: str) -> DefiladeError:
        held = listing(f"symbol:{key} ({count:,})" for key, count in self.counts().items() if key.strip())
        return DefiladeError(f"{problem}. Of the symbols in its legend, the map holds {held}")
