"""One chunk of a replay, checked and ready to seek in."""

import bisect
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, I32, I64
from defilade.ecs import events
from defilade.ecs.components import TEAM_BITS
from defilade.ecs.orders import order_id
from defilade.replay.container import damaged
from defilade.replay.format import EVENT, SHOT_FIELDS, Chunk, Header, OrderNote
from defilade.replay.layout import Layout
from defilade.replay.setting import Setting
from defilade.tactics.explain import Wording, entries

CHANGES, EVENTS, ROUTES, QUERIES = range(4)
SHOT_COLUMNS = ("origin", "cell", "source_slot", "amount", "detail")  # where an event keeps each of SHOT_FIELDS


def array_of(data: Any, dtype: Any) -> NDArray[Any]:
    try:
        return np.frombuffer(data, dtype)
    except (ValueError, TypeError) as error:
        raise damaged(error) from None


class DecodedChunk:
    def __init__(self, chunk: Chunk, first_tick: int, last_tick: int) -> None:
        self.chunk, self.first_tick, self.last_tick = chunk, first_tick, last_tick
        ends = array_of(chunk.ends, "<i4")
        if len(ends) != 4 * (last_tick - first_tick + 1):
            raise damaged("a chunk does not hold the ticks that the index says")
        self.bounds = np.concatenate([np.zeros(4, np.int32), ends]).reshape(-1, 4)
        self.indices, self.values = array_of(chunk.indices, "<i4"), array_of(chunk.values, "<f8")
        self.tapes = (
            self.indices,
            array_of(chunk.events, EVENT),
            array_of(chunk.routes, "<i4"),
            array_of(chunk.queries, "<f4"),
        )

    def check(self, layout: Layout, header: Header, setting: Setting) -> None:
        in_order = (self.bounds[1:] >= self.bounds[:-1]).all()
        if not (in_order and self.bounds[-1].tolist() == list(map(len, self.tapes))):
            raise damaged("a chunk's ticks do not add up")
        layout.check(self.indices, self.values)
        rows, cells, teams = self.tapes[EVENTS], header.width * header.height, len(header.teams)
        details = {
            events.SHOT: 2,
            events.SCORE: teams,
            events.HEARD: len(events.SOUNDS),
        }
        details |= dict.fromkeys((events.TERRAIN, events.TERRAIN_NOTICED, events.OPENING), len(setting.names.tiles))
        most_detail = np.array([details.get(kind, len(events.CAUSES)) for kind in range(events.SMOKE_NOTICED + 1)])
        kind, is_shot, is_blast = rows["kind"], rows["kind"] == events.SHOT, rows["kind"] == events.BLAST
        is_sound = (
            ((kind >= 0) & (kind <= events.SMOKE_NOTICED)).all()
            and ((rows["detail"] >= 0) & (rows["detail"] < most_detail[kind])).all()
            and ((rows["cell"] >= is_shot - 1) & (rows["cell"] < cells)).all()
            and (
                (rows["origin"] >= (is_shot | is_blast) - 1)
                & ((rows["origin"] < cells) | is_blast | (kind == events.SCORE))
            ).all()
            and ((rows["weapon"] >= 0) & (rows["weapon"] <= len(setting.names.weapons))).all()
            and ((rows["amount"] >= 0) & (rows["amount"] <= np.where(is_shot, 2**30, 1e308))).all()
            and (rows["amount"][kind == events.SPAWN] < len(header.types)).all()
            and np.isin(rows["amount"][kind == events.ORDER], list(map(order_id, setting.names.orders))).all()
            and (rows["source_slot"] >= -1).all()
            and all((rows[name].clip(0) % (1 << TEAM_BITS) < teams).all() for name in ("unit", "source"))
        )
        if not is_sound:
            raise damaged("an event is out of range")

    def span(self, tape: int, first: int, last: int) -> slice:
        """The part of a tape from one tick to another, both included."""
        return slice(self.bounds[first - self.first_tick, tape], self.bounds[last - self.first_tick + 1, tape])

    def events(self, first: int, last: int) -> NDArray[Any]:
        return self.tapes[EVENTS][self.span(EVENTS, first, last)]

    def shots(self, tick: int) -> I32:
        rows = self.events(tick, tick)
        rows = rows[rows["kind"] == events.SHOT]
        shots = np.empty((len(rows), len(SHOT_FIELDS)), np.int32)
        for place, field in enumerate(SHOT_COLUMNS if len(rows) else ()):
            shots[:, place] = rows[field]
        return shots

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

    def components(self, tick: int) -> dict[str, list[tuple[int, dict[Any, Any]]]]:
        packed = [data for since, data in self.chunk.components if since <= tick]
        return msgspec.msgpack.decode(packed[-1], type=dict[str, list[tuple[int, dict[Any, Any]]]]) if packed else {}
