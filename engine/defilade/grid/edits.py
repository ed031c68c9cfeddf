"""Changes of terrain as a battle makes them and a replay stores them."""

from typing import TypeVar

import numpy as np

from defilade.compiled import U8, inline
from defilade.grid.areas import runs_of
from defilade.grid.checks import Area
from defilade.grid.tiles import SMOKE

Edit = tuple[Area, int]  # and a tile, or one of these two
ADD_SMOKE, CLEAR_SMOKE = SMOKE, SMOKE + 1
Codes = TypeVar("Codes", U8, int)


def edited(codes: Codes, tile: int) -> Codes:
    """What an edit makes of some cells' codes. Smoke stays on a tile that changes."""
    kept, added = (SMOKE, tile) if tile < SMOKE else (SMOKE - 1, SMOKE * (tile == ADD_SMOKE))
    return codes & kept | added  # type: ignore[return-value]


edited_code = inline(edited)  # of one cell, in a kernel


def edits_between(old: U8, new: U8, left: int = 0, top: int = 0) -> list[Edit]:
    """The edits that turn one array of codes into another. Its first cell is at (left, top)."""
    tiles, differs = new & (SMOKE - 1), (old ^ new) & (SMOKE - 1) != 0
    parts = [(differs & (tiles == tile), tile) for tile in np.unique(tiles[differs]).tolist()]
    parts += [(new & ~old >= SMOKE, ADD_SMOKE), (old & ~new >= SMOKE, CLEAR_SMOKE)]
    return [(run, tile) for cells, tile in parts if cells.any() for run in runs_of(cells, left, top)]
