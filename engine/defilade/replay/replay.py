"""Reading a replay. It runs no code, and needs nothing but the file."""

import bisect
import contextlib
import numbers
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from defilade.compiled import F64, I64, U8
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_area, as_neighbours
from defilade.grid.terrain import Terrain, Tile
from defilade.maps.files import blaming, read_bytes
from defilade.replay.belief import Belief
from defilade.replay.container import MAX_FILE_BYTES, SIGNATURE, blocks, damaged, unpack
from defilade.replay.format import THREAT_FIELDS, Chunk, Header, Index, Mark, OrderNote
from defilade.replay.frame import Frame
from defilade.replay.layout import Layout
from defilade.replay.reel import CHANGES, Reel
from defilade.tactics.explain import explain
from defilade.tactics.query import Explanation

_REELS_KEPT = 4


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    """Notes are checked only when they are asked for."""
    try:
        yield
    except (ValueError, IndexError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise damaged(error) from None


def tiles_from(data: bytes, width: int, height: int) -> U8:
    tiles = np.frombuffer(data, np.uint8)
    if len(tiles) != width * height or tiles.max() >= len(Tile):
        raise damaged("its map is not one of tiles")
    return tiles.reshape(height, width)


class Replay:
    """Units are known by row: `unit_names`, `unit_teams` and `unit_types` say who each is."""

    def __init__(
        self,
        header: Header,
        index: Index,
        packed: list[bytes | memoryview],
        open_chunk: Callable[[], Chunk] | None = None,
    ) -> None:
        self.header, self.index, self.layout = header, index, Layout(header)
        self._packed, self._open_chunk = packed, open_chunk
        self.first_tick = header.first_tick
        self.last_tick = index.chunk_ends[-1] if index.chunk_ends else header.first_tick
        counts = [squad.count for squad in header.squads]
        self.unit_teams: I64 = np.repeat([squad.team for squad in header.squads], counts)
        self.unit_types: I64 = np.repeat([squad.type for squad in header.squads], counts)
        self._reels: dict[int, Reel] = {}
        self._cursor: tuple[int, int, F64] = (-1, 0, np.zeros(0))  # a chunk, a tick in it, and the vector then
        self._tiles = 0, tiles_from(header.tiles, header.width, header.height)  # after so many changes

    @cached_property
    def unit_names(self) -> list[str]:
        sizes = np.bincount(self.unit_teams, minlength=len(self.header.teams))
        return [
            f"{team.name}-{n + 1}" for team, size in zip(self.header.teams, sizes, strict=True) for n in range(size)
        ]

    @property
    def marks(self) -> list[Mark]:
        """Deaths, blasts, terrain changes, commands and the end."""
        return self.index.marks

    def row_of(self, unit: str) -> int:
        if unit not in self.unit_names:
            raise DefiladeError(unknown("unit", unit, self.unit_names[:2000]))
        return self.unit_names.index(unit)

    def team_number(self, team: str) -> int:
        names = [each.name for each in self.header.teams]
        if team not in names:
            raise DefiladeError(unknown("team", team, names))
        return names.index(team)

    def frame(self, tick: int) -> Frame:
        if not isinstance(tick, numbers.Integral) or not self.first_tick <= tick <= self.last_tick:
            raise DefiladeError(
                f"tick {tick!r} is not in the replay, which runs from {self.first_tick} to {self.last_tick}"
            )
        number, reel = self._reel(tick)
        at_chunk, at_tick, values = self._cursor
        if at_chunk != number or at_tick > tick:
            at_tick, values = reel.first_tick - 1, np.zeros(self.layout.fixed_size)
        changes = reel.span(CHANGES, at_tick + 1, tick)
        indices = reel.indices[changes]
        values = np.concatenate([values, np.zeros(max(int(indices.max(initial=0)) + 1 - len(values), 0))])
        values[indices] = reel.values[changes]  # where an entry changed twice, numpy keeps the later
        if (missing := self.layout.fixed_size + int(values[0]) * len(THREAT_FIELDS) - len(values)) > 0:
            values = np.concatenate([values, np.zeros(missing)])
        values.flags.writeable = False
        self._cursor = number, tick, values
        return Frame(int(tick), self._tiles_at(tick), reel.shots(tick), values, self.layout)

    def layer(self, frame: Frame, team: int, name: str) -> F64:
        """One of a team's built-in layers, worked out again from what the replay says that it knew."""
        return self._belief.layer(frame, team, name)

    def route(self, frame: Frame, row: int) -> I64:
        """The (x, y) that a unit has yet to walk through, beginning with its own."""
        first, last, planned_at = (
            int(frame.units(name)[row]) for name in ("route_index", "route_length", "planned_at")
        )
        cells = np.zeros(0, np.int64)
        if first < last:
            planned_at = min(max(planned_at, self.first_tick), frame.tick)
            cells = self._reel(planned_at)[1].route(row, planned_at)[first:last]
        if ((cells < 0) | (cells >= frame.tiles.size)).any():
            raise damaged("a route leaves the map")
        return frame.points(np.concatenate([frame.units("cell")[row : row + 1], cells]))

    def order(self, frame: Frame, row: int) -> OrderNote | None:
        """The order that a unit is under, if it was given during the recording."""
        tick = int(frame.units("ordered_at")[row])
        if not self.first_tick < tick <= frame.tick:
            return None
        return [None, *self._reel(tick)[1].orders(row, tick)][-1]

    def choice(self, frame: Frame, row: int) -> tuple[int, Explanation] | None:
        """The tick and the account of a unit's last position query."""
        tick = int(frame.units("chose_at")[row])
        if not self.first_tick < tick <= frame.tick:
            return None
        with _reading():
            runs = self._reel(tick)[1].query_runs(row, tick)
            return (tick, explain(runs, self.header.width)) if runs else None

    def components(self, tick: int) -> dict[str, list[tuple[int, dict[str, Any]]]]:
        """Plugins' components: by class name, each entity and its fields. A unit's entity is its row plus 1."""
        with _reading():
            return self._reel(tick)[1].components(tick)

    @cached_property
    def _belief(self) -> Belief:
        return Belief(self.header, Terrain.from_tiles(self._tiles[1]), self.unit_teams, self.unit_types)

    def _reel(self, tick: int) -> tuple[int, Reel]:
        ends = self.index.chunk_ends
        number = bisect.bisect_left(ends, tick)
        first = ends[number - 1] + 1 if number else self.first_tick
        if number == len(ends) and self._open_chunk is not None:
            return number, Reel(self._open_chunk(), first, self.last_tick)
        if number >= len(self._packed):
            raise DefiladeError("this recording goes to a file; read it with load_replay once it is written")
        reel = self._reels.pop(number, None)
        if reel is None:
            reel = Reel(unpack(self._packed[number], Chunk), first, ends[number])
            reel.check(self.layout, self.header.width * self.header.height)
        self._reels = dict([*self._reels.items(), (number, reel)][-_REELS_KEPT:])
        return number, reel

    def _tiles_at(self, tick: int) -> U8:
        (done, tiles), changes, header = self._tiles, self.index.terrain, self.header
        due = bisect.bisect_right(changes, tick, key=lambda change: change[0])
        if due != done:
            if due < done:
                done, tiles = 0, tiles_from(header.tiles, header.width, header.height)
            tiles = tiles.copy()
            for _, area, data in changes[done:due]:
                x, y, width, height = as_area(area, header.width, header.height, "a change")
                tiles[y : y + height, x : x + width] = tiles_from(data, width, height)
            tiles.flags.writeable = False
            self._tiles = due, tiles
        return tiles


def is_replay(file: str | os.PathLike[str]) -> bool:
    """Whether a file is named as a replay, or begins as one."""
    if Path(file).suffix.lower() == ".replay":
        return True
    if not os.path.isfile(file):  # noqa: PTH113  Path.is_file raises on names that are too long
        return False
    with contextlib.suppress(OSError), Path(file).open("rb") as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE
    return False


def load_replay(file: str | os.PathLike[str]) -> Replay:
    with blaming(file):
        packed: list[bytes | memoryview] = list(blocks(read_bytes(Path(file), MAX_FILE_BYTES)))
        if len(packed) < 3:
            raise damaged("it has no ticks")
        header, index = unpack(packed[0], Header), unpack(packed[-1], Index)
        ends, teams = [header.first_tick - 1, *index.chunk_ends], [squad.team for squad in header.squads]
        if len(index.chunk_ends) != len(packed) - 2 or ends != sorted(set(ends)):
            raise damaged("its index does not match its chunks")
        if (
            teams != sorted(teams)
            or teams[-1] >= len(header.teams)
            or max(each.type for each in header.squads) >= len(header.types)
        ):
            raise damaged("a squad has no team or no type")
        if any(not -1 <= mark.team < len(header.teams) for mark in index.marks):
            raise damaged("a mark has no team")
        as_neighbours(header.neighbours)
        return Replay(header, index, packed[1:-1])
