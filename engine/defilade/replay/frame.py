"""One tick of a replay."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, I64, U8
from defilade.grid.checks import points_at
from defilade.replay.layout import Layout

_FRACTIONAL = ("health", "suppression", "strength", "decay", "damage")


@dataclass(frozen=True, eq=False)
class Frame:
    """The state at the end of a tick. Cells are flat indices, and `points` turns them into (x, y).

    The fields of each table are listed in format.py. Frames share one `tiles` array until the terrain changes.
    """

    tick: int
    tiles: U8
    shots: I32  # a row of SHOT_FIELDS for each shot of this tick
    values: F64
    layout: Layout

    def column(self, table: str, field: str) -> NDArray[Any]:
        values = self.layout.column(self.values, table, field)
        return values if field in _FRACTIONAL else values.astype(np.int64)

    def units(self, field: str) -> NDArray[Any]:
        """A field of every unit, living or dead, by row."""
        return self.column("unit", field)

    def contacts(self, team: int, field: str) -> NDArray[Any]:
        """What a team knows of every unit, by row."""
        count = self.layout.tables["unit"][2]
        return self.layout.column(self.values, "contact", field)[team * count : (team + 1) * count].astype(np.int64)

    def threats(self, field: str) -> NDArray[Any]:
        """A field of every threat. Its `stage` is 0 if it is absent, 1 before it goes off and 2 while it harms."""
        return self.column("threat", field)

    def threats_known_to(self) -> I64:
        """For each threat, a bit for each team that feels its heat."""
        return np.asarray(self.threats("known_low") | self.threats("known_high") << 32)

    def points(self, cells: NDArray[Any]) -> I64:
        return points_at(cells, self.tiles.shape[1])
