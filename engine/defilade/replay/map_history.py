"""The map at each tick of a replay: the true one, or the one that a team knew."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np

from defilade.compiled import U8, Table
from defilade.grid.areas import cells_of
from defilade.grid.edits import ADD_SMOKE, CLEAR_SMOKE, edited
from defilade.grid.links import Changes, LinkStep, steps_in, table_of
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import SMOKE
from defilade.replay.container import damaged
from defilade.replay.format import Header
from defilade.replay.setting import codes_from, steps_from


class MapHistory:
    """`changes` is a list of the index, which may still be growing. With a `team`, only its changes count."""

    def __init__(self, first: Terrain, changes: Sequence[tuple[Any, ...]], team: int | None = None) -> None:
        self._first, self._changes, self._team = first, changes, team
        self._latest = 0, first.codes, first.tiles  # after so many changes

    def at(self, tick: int) -> tuple[U8, U8]:
        """The codes and the tiles. They are the same arrays until there is a change."""
        (done, codes, tiles), first = self._latest, self._first
        due = bisect.bisect_right(self._changes, tick, key=lambda change: change[0])
        if due != done:
            done, codes = (0, first.codes.copy()) if due < done else (done, codes.copy())
            for _, area, data, *teams in self._changes[done:due]:
                if self._team is None or teams[0] >> self._team & 1:
                    self._change(codes, area, data)
            tiles = codes & np.uint8(SMOKE - 1)
            codes.flags.writeable = tiles.flags.writeable = False
            self._latest = due, codes, tiles
        return codes, tiles

    def _change(self, codes: U8, area: tuple[int, int, int, int], data: bytes) -> None:
        (x, y, width, height), cells, first = area, cells_of(area), self._first
        if x + width > first.width or y + height > first.height:
            raise damaged("a change of terrain is off the map")
        is_edit = len(data) == 1 and (data[0] < len(first.tileset) or data[0] in (ADD_SMOKE, CLEAR_SMOKE))
        codes[cells] = edited(codes[cells], data[0]) if is_edit else codes_from(data, width, height, first.tileset)


class LinkHistory:
    """`changes` is a list of the index, which may still be growing."""

    def __init__(self, header: Header, first: Terrain, changes: Sequence[tuple[int, Changes]]) -> None:
        self._header, self._first, self._changes = header, first.link_steps, changes
        self._latest = 0, self._first  # after so many changes

    def at(self, tick: int) -> Table[LinkStep]:
        """It is the same array until there is a change."""
        (done, table), due = self._latest, bisect.bisect_right(self._changes, tick, key=lambda change: change[0])
        if due != done:
            done, table = (0, self._first) if due < done else (done, table)
            changes = tuple(step for _, steps in self._changes[done:due] for step in steps)
            self._latest = due, table_of(steps_from(self._header, steps_in(table), changes))
        return self._latest[1]
