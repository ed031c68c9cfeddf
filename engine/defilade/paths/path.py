"""What a search returns."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Status(StrEnum):
    """How a search ended. Each is equal to its text, as in `path.status == "found"`.

    - `FOUND`: the path reaches the goal.
    - `NEAREST`: with `nearest=True`, the path ends as near as it can to a goal that it cannot reach.
    - `UNREACHABLE`, `BLOCKED_START` and `BLOCKED_GOAL`: there is no path.
    - `GAVE_UP`: an incomplete algorithm found nothing; there may still be a way.
    """

    FOUND = "found"
    NEAREST = "nearest"  # with nearest=True: the path ends as near as it can to a goal that it cannot reach
    UNREACHABLE = "unreachable"
    BLOCKED_START = "blocked start"
    BLOCKED_GOAL = "blocked goal"
    GAVE_UP = "gave up"  # an incomplete algorithm found nothing; there may still be a way


@dataclass(slots=True, eq=False)
class Path:
    """The answer to a search. One with no cells is false, and `len(path)` counts cells.

    - `cells`: an (n, 2) array of (x, y), from the start to the goal, with both.
    - `cost`: each step's length times the cost of the cell that it enters, added up; inf if there is no path.
    - `status`: "found"; "nearest", if `nearest=True` gave a path that stops short; or why there is none: "unreachable",
      "blocked start", "blocked goal", or "gave up" from an algorithm that can miss a way.
    - `expanded`: how many cells the search worked on.

    >>> import defilade as dl
    >>> path = dl.Pathfinder(dl.Terrain([[1, 1, 0, 1]])).find((0, 0), (3, 0), nearest=True)
    >>> path.cells.tolist(), path.cost, path.status == "nearest"
    ([[0, 0], [1, 0]], 1.0, True)
    """

    cells: NDArray[np.int64]
    cost: float
    status: Status
    expanded: int = 0

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def turns(self) -> int:
        """How often the path changes direction."""
        return int(np.diff(self.cells, n=2, axis=0).any(axis=1).sum())

    def _repr_png_(self) -> bytes | None:
        from defilade.pictures.notebook import path_png  # now, as matplotlib is slow to import

        title = f"{self.status}: {len(self):,} cells, {self.turns:,} turns, cost {self.cost:,.6g}"
        return path_png(self.cells, title) if len(self) else None
