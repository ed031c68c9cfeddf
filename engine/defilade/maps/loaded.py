"""What reading a map file gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming
from defilade.maps.symbols import Symbols

if TYPE_CHECKING:
    from defilade.maps.tiled.model import TiledMap


@dataclass(frozen=True, eq=False)
class LoadedMap:
    """A map's `terrain`, the `files` that it came from, the name of its `format`, and the `places` that it marks."""

    terrain: Terrain
    files: tuple[Path, ...]  # the map, then those that it links to, then the heights
    format: str
    tiled: "TiledMap | None" = None  # the layers of a Tiled map or an LDtk level
    symbols: Symbols | None = None  # of a map that is read through a legend

    def places(self, rule: str) -> list[NDArray[np.int64]]:
        """The cells that a rule picks out, as (n, 2) arrays of (x, y) in reading order.

        `objects:NAME` gives an array for each object or entity, and `symbol:KEY` one for each cell with that
        character, value or colour. Other rules give one in all.
        """
        with blaming(self.files[0] if self.files else "the map"):
            if self.symbols is not None:
                return self.symbols.places(rule)
            if self.tiled is None:
                raise DefiladeError(
                    f"the rule {rule!r} needs a map that marks places; this {self.format} map holds only "
                    f"{self.terrain.width}×{self.terrain.height} tiles, so give cells by x and y"
                )
            from defilade.maps.tiled.rules import find_places

            return find_places(self.tiled, rule)
