"""What a search returns."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Status(StrEnum):
    FOUND = "found"
    NEAREST = "nearest"  # with nearest=True: the path ends as near as it can to a goal that it cannot reach
    UNREACHABLE = "unreachable"
    BLOCKED_START = "blocked start"
    BLOCKED_GOAL = "blocked goal"
    GAVE_UP = "gave up"  # an incomplete algorithm found nothing; there may still be a way


@dataclass(slots=True, eq=False)
class Path:
    """`cells` is an (n, 2) array of (x, y), with both ends. A Path with no cells is false and costs inf."""

    cells: NDArray[np.int64]
    cost: float
    status: Status
    expanded: int = 0  # cells that the search expanded

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def turns(self) -> int:
        """How often the path changes direction."""
        return int(np.diff(self.cells, n=2, axis=0).any(axis=1).sum())

    def _repr_png_(self) -> bytes | None:
        from defilade.pictures.notebook import path_png  # now, as matplotlib is slow to import

        return path_png(self) if len(self) else None
