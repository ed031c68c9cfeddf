"""The Terrain that a battle shows, and the one that a side knows."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from defilade.behaviours.roster import Roster
from defilade.compiled import U8
from defilade.control.commands import EditTerrain, Relink
from defilade.grid.areas import box_round, cells_of, runs_of
from defilade.grid.checks import Area
from defilade.grid.edits import edits_between
from defilade.grid.links import Steps, changes_between, steps_in
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile

_VERSIONS_KEPT = 4096
_READ_FROM_TILES = frozenset(
    (
        "tiles",
        "codes",
        "smoke",
        "walkable",
        "transparent",
        "version",
        "changes_since",
        "copy",
        "links",
        "link_steps",
        "link",
        "unlink",
    )
)


class BattleTerrain(Terrain):
    """It mirrors the state's tiles. A change to it is passed to the battle, and it catches up with what was made.

    Its `version` is the state's key for the map, and not a count, so that it means the same in every copy.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        first = roster.model.terrain
        codes, key = self._source()
        self._adopt(codes.reshape(first.shape), first.heights, first.tileset)
        self._steps, self._links_key = steps_in(roster.state.link_steps), roster.state.links_key
        self.version = self._key = key
        self._writes_at = {key: 0}

    def __reduce__(self) -> tuple[Any, ...]:
        return Terrain.copy, (self.copy(),)

    def changes_since(self, version: int) -> list[Area]:
        return super().changes_since(self._writes_at.get(version, -1))

    def catch_up(self) -> None:
        codes, key = self._source()
        if key == self._key:
            return
        work, codes = self._roster.state.work, codes.reshape(self._codes.shape)
        old_key, self._key = self._key, key
        areas = work.edits.areas_between(old_key, key) if work.thread == threading.get_ident() else None
        if areas is None:
            differs = codes != self._codes
            box = box_round(differs)
            areas = [] if box is None else list(runs_of(differs[cells_of(box)], *box[:2]))
        for area in areas:
            self.write_codes(area, codes[cells_of(area)])
        if self._links_key != (state := self._roster.state).links_key:
            old, new, self._links_key = self._steps, steps_in(state.link_steps), state.links_key
            self.write_steps({ends: new.get(ends, 0.0) for ends, _ in old.items() ^ new.items()})
        if len(self._writes_at) == _VERSIONS_KEPT:
            del self._writes_at[next(iter(self._writes_at))]
        self.version, self._writes_at[key] = key, self._writes

    def _source(self) -> tuple[U8, int]:
        """The codes that it mirrors, and their key."""
        return self._roster.state.tiles, self._roster.state.map_key

    def _relink(self, changes: Steps) -> None:
        if changes:
            battle = self._roster.battle
            battle.command(Relink(battle.tick, changes_between({}, changes, self.width)))

    def _write(self, area: Area, tiles: Any) -> None:
        edits = edits_between(self.tiles[cells_of(area)], tiles, *area[:2]) if np.ndim(tiles) else [(area, int(tiles))]
        battle = self._roster.battle
        battle.command(EditTerrain(battle.tick, tuple((each, self.tileset.names[tile]) for each, tile in edits)))


class KnownTerrain(BattleTerrain):
    """The map as one side knows it. A side learns without a call to Python, so this catches up whenever it is read."""

    def __init__(self, roster: Roster, side: int) -> None:
        self._side = side
        super().__init__(roster)

    def __getattribute__(self, name: str) -> Any:
        if name in _READ_FROM_TILES:
            self.catch_up()
        return super().__getattribute__(name)

    def __str__(self) -> str:
        self.catch_up()
        return super().__str__()

    def set(self, area: ArrayLike, tile: Tile | str) -> None:
        self._roster.battle.terrain.set(area, tile)

    def assign(self, tiles: ArrayLike) -> None:
        self._roster.battle.terrain.assign(tiles)

    def _source(self) -> tuple[U8, int]:
        state = self._roster.state
        return state.known_tiles_of(self._side), state.known_map_key_of(self._side)
