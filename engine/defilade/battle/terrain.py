"""The Terrain that a battle shows."""

from typing import Any

import numpy as np

from defilade.battle.commands import EditTerrain
from defilade.behaviours.roster import Roster
from defilade.grid.areas import cells_of
from defilade.grid.checks import Area
from defilade.grid.edits import Edit, edits_between
from defilade.grid.terrain import Terrain

_VERSIONS_KEPT = 4096


class BattleTerrain(Terrain):
    """It mirrors the state's tiles. A change to it is passed to the battle, which shows it what was really changed.

    Its `version` is the state's key for the map, and not a count, so that it means the same in every copy.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        first = roster.model.terrain
        self._adopt(roster.state.tiles.reshape(first.shape), first.heights, first.tileset)
        self.version = roster.state.map_key
        self._writes_at = {self.version: 0}

    def __reduce__(self) -> tuple[Any, ...]:
        return Terrain.copy, (self.copy(),)

    def show(self, edits: list[Edit]) -> None:
        codes = self._roster.state.tiles.reshape(self.shape)
        for area, _ in edits:
            self.write_codes(area, codes[cells_of(area)])
        if len(self._writes_at) == _VERSIONS_KEPT:
            del self._writes_at[next(iter(self._writes_at))]
        self.version = self._roster.state.map_key
        self._writes_at[self.version] = self._writes

    def changes_since(self, version: int) -> list[Area]:
        return super().changes_since(self._writes_at.get(version, -1))

    def catch_up(self) -> None:
        if self.version != self._roster.state.map_key:
            self.show(edits_between(self._codes, self._roster.state.tiles.reshape(self.shape)))

    def _write(self, area: Area, tiles: Any) -> None:
        edits = edits_between(self.tiles[cells_of(area)], tiles, *area[:2]) if np.ndim(tiles) else [(area, int(tiles))]
        battle = self._roster.battle
        battle.command(EditTerrain(battle.tick, tuple((each, self.tileset.names[tile]) for each, tile in edits)))
