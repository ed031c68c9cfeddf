"""What reading a map file gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming

if TYPE_CHECKING:
    from defilade.maps.tiled.model import TiledMap


@dataclass(frozen=True, eq=False)
class LoadedMap:
    terrain: Terrain
    files: tuple[Path, ...]  # the map, then its tilesets and templates, then the heights
    format: str
    tiled: "TiledMap | None" = None

    def places(self, rule: str) -> list[NDArray[np.int64]]:
        """The cells that a rule picks out, as (n, 2) arrays of (x, y) in reading order.

        `objects:NAME` gives an array for each object; `layer:GLOB` and `property:NAME` give one in all.
        """
        with blaming(self.files[0]):
            if self.tiled is None:
                raise DefiladeError(
                    f"the rule {rule!r} needs a Tiled map; this {self.format} map holds only "
                    f"{self.terrain.width}×{self.terrain.height} tiles, so give cells by x and y"
                )
            from defilade.maps.tiled.rules import find_places

            return find_places(self.tiled, rule)
