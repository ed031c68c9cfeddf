"""Reading a replay. It runs no code, and needs nothing but the file."""

import bisect
import contextlib
import dataclasses
import numbers
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from defilade.commanders.notes import Deliberation
from defilade.compiled import F64, I64
from defilade.control.commands import Command
from defilade.ecs.events import BattleEvent
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_neighbours
from defilade.grid.terrain import Terrain
from defilade.maps.files import blaming, read_bytes
from defilade.pictures.situation import Situation
from defilade.replay.belief import Belief
from defilade.replay.container import MAX_FILE_BYTES, SIGNATURE, blocks, damaged, unpack, version_of
from defilade.replay.decoded import CHANGES, DecodedChunk
from defilade.replay.format import Chunk, Header, Index, Mark, OrderNote
from defilade.replay.frame import Frame
from defilade.replay.map_history import LinkHistory, MapHistory
from defilade.replay.older import reader_for
from defilade.replay.situation import replay_html, situation_at
from defilade.replay.tables import TABLES, Columns, events_of, table, table_parts
from defilade.tactics.explain import explain
from defilade.tactics.query import Explanation

_CHUNKS_KEPT = 4


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    """Notes are checked only when they are asked for."""
    try:
        yield
    except (ValueError, IndexError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise damaged(error) from None


class Replay:
    """A recorded battle, from `first_tick` to `last_tick`. Get one from `load_replay`.

    Units are known by row. `unit_names`, `unit_teams` and `unit_types` say who each is at the first tick; where units
    come and go, ask a Frame. `setting` has its first terrain, its rules, its unit types and its sides.
    """

    def __init__(
        self,
        header: Header,
        index: Index,
        packed: list[bytes | memoryview],
        open_chunk: Callable[[], Chunk] | None = None,
    ) -> None:
        self.header, self.index, self.reader = header, index, reader_for(header, index)
        self.layout = self.reader.layout()
        self._packed, self._open_chunk = packed, open_chunk
        self.first_tick = header.first_tick
        self.last_tick = index.chunk_ends[-1] if index.chunk_ends else header.first_tick
        self._decoded_chunks: dict[int, DecodedChunk] = {}
        self._open_decoded: DecodedChunk | None = None
        self._cursor: tuple[int, int, F64] = (-1, 0, np.zeros(0))  # a chunk, a tick in it, and the vector then
        self.setting = self.reader.setting()
        self._map = MapHistory(self.setting.terrain, index.terrain)
        self._links = LinkHistory(header, self.setting.terrain, index.links)
        self._known_maps = [
            MapHistory(self.setting.terrain, index.known_terrain, team) for team in range(len(header.teams))
        ]

    @cached_property
    def _first_frame(self) -> Frame:
        return self.frame(self.first_tick)

    @cached_property
    def unit_names(self) -> list[str]:
        return [self._first_frame.name_of(row) for row in range(len(self.unit_teams))]

    @property
    def unit_teams(self) -> I64:
        return self._first_frame.units("team")

    @property
    def unit_types(self) -> I64:
        return self._first_frame.units("type")

    @property
    def marks(self) -> list[Mark]:
        """Deaths, spawns, blasts, terrain changes, commands and the end."""
        return self.index.marks

    @property
    def table_names(self) -> tuple[str, ...]:
        """Those that `table` can give."""
        return self.reader.only_tables or TABLES

    def commands(self) -> list[Command]:
        """All that the battle was given from outside, since its start."""
        return self.reader.commands(self.index.commands)

    def row_of(self, unit: str) -> int:
        return self._first_frame.row_of(unit)

    def team_number(self, team: str) -> int:
        names = [each.name for each in self.header.teams]
        if team not in names:
            raise DefiladeError(unknown("team", team, names))
        return names.index(team)

    def frame(self, tick: int) -> Frame:
        """The state at the end of a tick."""
        number, decoded = self._decoded(tick)
        at_chunk, at_tick, values = self._cursor
        if at_chunk != number or at_tick > tick:
            at_tick, values = decoded.first_tick - 1, np.zeros(self.layout.fixed_size)
        changes = decoded.span(CHANGES, at_tick + 1, tick)
        indices = decoded.indices[changes]
        values = np.concatenate([values, np.zeros(max(int(indices.max(initial=0)) + 1 - len(values), 0))])
        values[indices] = decoded.values[changes]  # where an entry changed twice, numpy keeps the later
        if (missing := self.layout.size_of(values) - len(values)) > 0:
            values = np.concatenate([values, np.zeros(missing)])
        values.flags.writeable = False
        self._cursor = number, tick, values
        codes, tiles = self._map.at(tick)
        frame = Frame(int(tick), tiles, decoded.shots(tick), values, self.layout, codes, self._links.at(tick))
        others: list[Any] = [
            frame.shots[:, 2],
            *(self.layout.column(values, "unit", name) for name in ("target", "quarry")),
        ]
        if max(each.max(initial=-1) for each in others) >= len(others[-1]):
            raise damaged("a unit's target is not there")
        return frame

    def terrain(self, frame: Frame) -> Terrain:
        """A copy of the map at that tick, with its tileset, heights, links and smoke."""
        return self.setting.terrain.with_codes(frame.codes, frame.link_steps)

    def on_known_map(self, frame: Frame, team: int) -> Frame:
        """The same frame, with the tiles and the smoke that the team numbered `team` believed to be there."""
        if not 0 <= team < len(self._known_maps):
            raise DefiladeError(f"a team's number must be from 0 to {len(self._known_maps) - 1}, not {team}")
        codes, tiles = self._known_maps[team].at(frame.tick)
        return dataclasses.replace(frame, tiles=tiles, codes=codes)

    def events(self, tick: int, team: str | None = None) -> list[BattleEvent]:
        """A tick's events, in order; with a `team`, those that it could know of. Format 1 has only shots and deaths."""
        self._decoded(tick)
        return events_of(self, tick, tick, None if team is None else self.team_number(team))

    def table(self, name: str, *, every: int = 1) -> Columns:
        """Columns by name, the first being "tick", as `pandas.DataFrame` and `polars.DataFrame` take them.

        `name` is "shots", "damage", "deaths", "spawns", "revivals", "removals", "terrain", "scores", "orders",
        "uses", "heals", "blasts", "openings", "noises" or "smoke", with a row for each event; or "units" or "teams",
        with a row for each at `every` so many ticks.
        """
        return table(self, name, every)

    def table_parts(self, name: str, *, every: int = 1) -> Iterator[Columns]:
        """The same as `table`, a few ticks at a time, for one that is too large to hold."""
        return table_parts(self, name, every)

    def event_rows(self, first: int, last: int) -> Iterator[np.ndarray[Any, Any]]:
        """As rows of EVENT, a few ticks at a time."""
        return self.reader.events(first, last, self._stored_events, self.frame)

    def _stored_events(self, first: int, last: int) -> Iterator[np.ndarray[Any, Any]]:
        while first <= last:
            decoded = self._decoded(first)[1]
            yield decoded.events(first, min(last, decoded.last_tick))
            first = decoded.last_tick + 1

    def sees(self, frame: Frame, cell: int, other: int) -> bool:
        """Whether the line of fire between two cells was clear, by the rules that the battle was fought under."""
        return self._belief.sees(frame, cell, other)

    def layer(self, frame: Frame, team: int, name: str) -> F64:
        """One of a team's built-in layers, worked out again from what the replay says that it knew."""
        return self._belief.layer(frame, self.on_known_map(frame, team).codes, team, name)

    def route(self, frame: Frame, row: int) -> I64:
        """The (x, y) that a unit has yet to walk through, beginning with its own."""
        first, last, planned_at = (
            int(frame.units(name)[row]) for name in ("route_index", "route_length", "planned_at")
        )
        cells = np.zeros(0, np.int64)
        if first < last:
            planned_at = min(max(planned_at, self.first_tick), frame.tick)
            cells = self._decoded(planned_at)[1].route(row, planned_at)[first:last]
        if ((cells < 0) | (cells >= frame.tiles.size)).any():
            raise damaged("a route leaves the map")
        return frame.points(np.concatenate([frame.units("cell")[row : row + 1], cells]))

    def order(self, frame: Frame, row: int) -> OrderNote | None:
        """The order that a unit is under, if it was given during the recording."""
        tick = int(frame.units("ordered_at")[row])
        if not self.first_tick < tick <= frame.tick:
            return None
        return [None, *self._decoded(tick)[1].orders(row, tick)][-1]

    def choice(self, frame: Frame, row: int) -> tuple[int, Explanation] | None:
        """The tick and the account of a unit's last position query."""
        tick = int(frame.units("chose_at")[row])
        if not self.first_tick < tick <= frame.tick:
            return None
        with _reading():
            runs = self._decoded(tick)[1].query_runs(row, tick)
            return (tick, explain(runs, self.header.width)) if runs else None

    def deliberations(self, tick: int, team: str) -> list[Deliberation]:
        """What a team's commander had last weighed by a tick: for each of its units the latest note, newest first."""
        number, notes, frame = self.team_number(team), self.index.deliberations, self.frame(tick)
        if not notes:
            return []
        rows = np.flatnonzero((frame.units("team") == number) & (frame.units("alive") > 0))
        left, found = set(map(frame.name_of, rows.tolist())), []
        for place in reversed(range(bisect.bisect_right(notes, tick, key=lambda note: note.tick))):
            if not left:
                break
            if notes[place].team == number and not left.isdisjoint(notes[place].units):
                found.append(notes[place])
                left.difference_update(notes[place].units)
        return found

    def components(self, tick: int) -> dict[str, list[tuple[int, dict[Any, Any]]]]:
        """Plugins' components: by class name, each entity and its fields. `frame.units("entity")` gives units'."""
        with _reading():
            return self._decoded(tick)[1].components(tick)

    def __repr__(self) -> str:
        return f"<Replay {self.header.name}, seed {self.header.seed}, ticks {self.first_tick} to {self.last_tick}>"

    def _repr_html_(self) -> str | None:
        # A recording that goes to a file keeps no ticks to show.
        return replay_html(self) if len(self._packed) == len(self.index.chunk_ends) else None

    def _situation(self, tick: int | None) -> Situation:
        return situation_at(self, self.last_tick if tick is None else tick)

    @cached_property
    def _belief(self) -> Belief:
        return Belief(self.reader, self.setting)

    def _decoded(self, tick: int) -> tuple[int, DecodedChunk]:
        if not isinstance(tick, numbers.Integral) or not self.first_tick <= tick <= self.last_tick:
            raise DefiladeError(
                f"tick {tick!r} is not in the replay, which runs from {self.first_tick} to {self.last_tick}"
            )
        ends = self.index.chunk_ends
        number = bisect.bisect_left(ends, tick)
        first = ends[number - 1] + 1 if number else self.first_tick
        if number == len(ends) and self._open_chunk is not None:
            decoded = self._open_decoded
            if decoded is None or (decoded.first_tick, decoded.last_tick) != (first, self.last_tick):
                decoded = self._open_decoded = DecodedChunk(self._open_chunk(), first, self.last_tick)
            return number, decoded
        if number >= len(self._packed):
            raise DefiladeError("this recording goes to a file; read it with load_replay once it is written")
        decoded = self._decoded_chunks.pop(number, None)
        if decoded is None:
            decoded = DecodedChunk(self.reader.chunk(self._packed[number], first), first, ends[number])
            decoded.check(self.layout, self.header, self.setting)
        self._decoded_chunks = dict([*self._decoded_chunks.items(), (number, decoded)][-_CHUNKS_KEPT:])
        return number, decoded


def is_replay(file: str | os.PathLike[str]) -> bool:
    """Whether a file is named as a replay, or begins as one."""
    return Path(file).suffix.lower() == ".replay" or begins_as_replay(file)


def begins_as_replay(file: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(file):  # noqa: PTH113  Path.is_file raises on names that are too long
        return False
    with contextlib.suppress(OSError), Path(file).open("rb") as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE
    return False


def load_replay(file: str | os.PathLike[str]) -> Replay:
    """Open a replay of any released format. It runs no code, and a damaged file is refused."""
    with blaming(file):
        packed: list[bytes | memoryview] = list(blocks(data := read_bytes(Path(file), MAX_FILE_BYTES)))
        if len(packed) < 3:
            raise damaged("it has no ticks")
        header, index = unpack(packed[0], Header), unpack(packed[-1], Index)
        if header.version != version_of(data):
            raise damaged("its header is of another format")
        ends = [header.first_tick - 1, *index.chunk_ends]
        if len(index.chunk_ends) != len(packed) - 2 or ends != sorted(set(ends)):
            raise damaged("its index does not match its chunks")
        if not header.types or any(
            each.team >= len(header.teams) or each.type >= len(header.types) for each in header.squads
        ):
            raise damaged("a squad has no team or no type")
        if any(not -1 <= mark.team < len(header.teams) for mark in index.marks):
            raise damaged("a mark has no team")
        if any(not abs(score) < 1e300 for note in index.deliberations for _, score in note.plans):
            raise damaged("a plan's score is not a number")
        as_neighbours(header.neighbours)
        return Replay(header, index, packed[1:-1])
