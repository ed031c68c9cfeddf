"""One chunk of a replay, checked and ready to seek in."""

import bisect
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, I32, I64
from defilade.replay.container import damaged
from defilade.replay.format import SHOT_FIELDS, Chunk, OrderNote
from defilade.replay.layout import Layout
from defilade.tactics.explain import Wording, entries

CHANGES, SHOTS, ROUTES, QUERIES = range(4)


def _array(data: Any, dtype: str) -> NDArray[Any]:
    try:
        return np.frombuffer(data, dtype)
    except (ValueError, TypeError) as error:
        raise damaged(error) from None


class Reel:
    def __init__(self, chunk: Chunk, first_tick: int, last_tick: int) -> None:
        self.chunk, self.first_tick, self.last_tick = chunk, first_tick, last_tick
        ends = _array(chunk.ends, "<i4")
        if len(ends) != 4 * (last_tick - first_tick + 1):
            raise damaged("a chunk does not hold the ticks that the index says")
        self.bounds = np.concatenate([np.zeros(4, np.int32), ends]).reshape(-1, 4)
        self.indices, self.values = _array(chunk.indices, "<i4"), _array(chunk.values, "<f8")
        self.tapes = (
            self.indices,
            _array(chunk.shots, "<i4"),
            _array(chunk.routes, "<i4"),
            _array(chunk.queries, "<f4"),
        )

    def check(self, layout: Layout, cells: int) -> None:
        whole_shots = not (self.bounds[:, SHOTS] % len(SHOT_FIELDS)).any()
        in_order = (self.bounds[1:] >= self.bounds[:-1]).all()
        if not (whole_shots and in_order and self.bounds[-1].tolist() == list(map(len, self.tapes))):
            raise damaged("a chunk's ticks do not add up")
        layout.check(self.indices, self.values)
        most = (cells - 1, cells - 1, layout.tables["unit"][2] - 1, 2**30, 1)
        shots = self.tapes[SHOTS].reshape(-1, len(SHOT_FIELDS))
        if ((shots < (0, 0, -1, 0, 0)) | (shots > most)).any():
            raise damaged("a shot is off the map")

    def span(self, tape: int, first: int, last: int) -> slice:
        """The part of a tape from one tick to another, both included."""
        return slice(self.bounds[first - self.first_tick, tape], self.bounds[last - self.first_tick + 1, tape])

    def shots(self, tick: int) -> I32:
        return np.array(self.tapes[SHOTS][self.span(SHOTS, tick, tick)].reshape(-1, len(SHOT_FIELDS)))

    def route(self, row: int, tick: int) -> I64:
        tape, start = self.tapes[ROUTES][self.span(ROUTES, tick, tick)], 0
        while start + 1 < len(tape):
            end = start + 2 + max(int(tape[start + 1]), 0)
            if tape[start] == row:
                return np.cumsum(tape[start + 2 : end], dtype=np.int64)
            start = end
        return np.zeros(0, np.int64)

    def query_runs(self, row: int, tick: int) -> list[tuple[F32, Wording]]:
        """A unit's last query of a tick: its entry, after those of the queries that fell back to it."""
        wordings = [table for since, table in self.chunk.wordings if since <= tick][-1]
        runs: list[tuple[F32, Wording]] = []
        for entry in entries(self.tapes[QUERIES][self.span(QUERIES, tick, tick)]):
            if entry[0] == row:
                falls_back = runs and runs[-1][0][3] == 0 and runs[-1][0][1] + 1 == entry[1]
                name, terms, filters = wordings[int(entry[1])]
                runs = [*(runs if falls_back else ()), (entry, Wording(name, tuple(terms), filters))]
        return runs

    def orders(self, row: int, tick: int) -> Iterator[OrderNote]:
        notes = self.chunk.orders
        first, last = (bisect.bisect_left(notes, edge, key=lambda note: note.tick) for edge in (tick, tick + 1))
        return (note for note in notes[first:last] if note.row == row)

    def components(self, tick: int) -> dict[str, list[tuple[int, dict[str, Any]]]]:
        packed = [data for since, data in self.chunk.components if since <= tick]
        return msgspec.msgpack.decode(packed[-1], type=dict[str, list[tuple[int, dict[str, Any]]]]) if packed else {}
