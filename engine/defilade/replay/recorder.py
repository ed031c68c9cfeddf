"""Recording a battle as it runs."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

import msgspec
import numpy as np

from defilade.compiled import direct
from defilade.ecs.digest import encode
from defilade.errors import DefiladeError
from defilade.grid.moves import NOWHERE
from defilade.output import replacing, uninterrupted
from defilade.replay.container import Writer, pack
from defilade.replay.describe import describe_command, describe_events, describe_order, header_of
from defilade.replay.format import Chunk, Index, Mark, OrderNote
from defilade.replay.replay import Replay
from defilade.replay.tape import Tape, capture
from defilade.simulation import Result, Simulation
from defilade.systems.decisions import Decision
from defilade.tactics.explain import Wording
from defilade.tactics.query import Query


class Recorder:
    """Step a Simulation through this to record it. Recording never changes the outcome.

    Without a `writer` the recording is kept in memory, and `replay` follows it as it grows.
    """

    def __init__(self, sim: Simulation, writer: Writer | None = None) -> None:
        battle = self._battle = sim.battle
        if battle.decisions.journal is not None:
            raise DefiladeError("this Simulation is already being recorded")
        self.sim, self._writer = sim, writer
        header, self._index = header_of(sim), Index()
        self._packed: list[bytes | memoryview] = []
        self.replay = Replay(header, self._index, self._packed, self._open_chunk if writer is None else None)
        self.tape = Tape(
            battle.state,
            battle.roster.planner.chooser,
            battle.outcome.referee.objectives,
            self.replay.layout.fixed_size,
        )
        self._capture = direct(capture, self.tape, False)
        self._journal: list[Decision] = []
        battle.decisions.journal = self._journal
        self._doing: dict[int, tuple[str, int]] = {}
        self._terrain_version, self._commands = sim.terrain.version, 0
        self._state, self._planner, self._terrain = battle.state, battle.roster.planner, sim.terrain
        self._sim_tick = battle.state.watch("tick")
        self._tick, self._classes = sim.tick - 1, sim.scenario.library.components
        self._begin_chunk()
        if writer is not None:
            writer.add(pack(header))
        self._note_tick(is_first=True)

    def step(self) -> None:
        """Run and record one tick."""
        sim = self.sim
        if sim.battle is not self._battle or self._sim_tick[0] != self._tick:
            raise DefiladeError("the Simulation was stepped or restored behind its Recorder's back")
        try:
            sim.step()
        except DefiladeError as error:
            self._index.error = self._index.error or str(error)
            raise
        self._note_tick(False)

    def run(self) -> Result:
        while self.sim.result is None:
            self.step()
        return self.sim.result

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write what an in-memory recording holds so far."""
        with replacing(file, unless=self.sim.scenario.files) as scratch, scratch.open("wb") as stream:
            writer = Writer(stream)
            self._close_chunk()
            for block in (pack(self.replay.header), *self._packed):
                writer.add(bytes(block))
            self._write_index(writer, "")

    def close(self, error: str = "") -> None:
        """Stop recording."""
        self._close_chunk()
        if self._writer is not None:
            self._write_index(self._writer, error)
        self._battle.decisions.journal = None
        self.tape.chooser.log = np.zeros(0, np.float32)

    def _write_index(self, writer: Writer, error: str) -> None:
        error = self._index.error = self._index.error or error
        self._index.commands = [msgspec.to_builtins(each) for each in self.sim.commands if each.tick <= self._tick]
        self._index.hash = self.sim.state_hash() if not error and self.sim.tick == self._tick else ""
        writer.add(pack(self._index))
        writer.finish()

    def _begin_chunk(self) -> None:
        self._orders: list[OrderNote] = []
        self._components: list[tuple[int, bytes]] = []
        self._queries: list[tuple[int, list[Query]]] = [(0, self._planner.queries)]

    def _note_tick(self, is_first: bool) -> None:
        sim, tape, tick = self.sim, self.tape, self._tick + 1
        if self._state.threats is not tape.threats:
            tape.make_room()
        if self._planner.queries is not self._queries[-1][1]:
            self._queries.append((tick, self._planner.queries))
        if self._journal:
            self._note_orders()
        if self._classes:
            self._note_components(tick)
        if self._terrain.version != self._terrain_version or len(sim.commands) != self._commands:
            self._note_changes(tick)
        is_full, has_news = self._capture(tape, is_first)
        if has_news:
            self._mark_deaths_and_blasts(tick)
        self._tick = self.replay.last_tick = tick
        if sim.result is not None and self._index.result is None:
            self._index.result = dataclasses.asdict(sim.result)
            self._index.marks.append(Mark(sim.result.ticks, "end", -1, f"{sim.result.winner or 'nobody'} wins"))
        if is_full:
            self._close_chunk()

    def _note_components(self, tick: int) -> None:
        components = encode({name: self._battle.entities(kind) for name, kind in self._classes.items()})
        if not self._components or components != self._components[-1][1]:
            self._components.append((tick, components))

    def _note_orders(self) -> None:
        for tick, row, doing, order, after in self._journal:
            if row not in self._doing:
                after = 0
            if self._doing.get(row, (None,))[0] != doing:
                self._doing[row] = doing, tick
            words = describe_order(order, self._battle.roster)
            self._orders.append(OrderNote(tick, row, *self._doing[row], words, describe_events(after)))
        self._journal.clear()

    def _note_changes(self, tick: int) -> None:
        terrain, index = self.sim.terrain, self._index
        for command in self.sim.commands[self._commands :]:
            index.marks.append(Mark(command.tick + 1, "command", -1, describe_command(command)))
        if areas := terrain.changes_since(self._terrain_version):
            index.marks.append(Mark(tick, "terrain", -1, f"terrain changes at {areas[0][:2]}"))
        for x, y, width, height in areas:
            index.terrain.append((tick, (x, y, width, height), terrain.tiles[y : y + height, x : x + width].tobytes()))
        self._terrain_version, self._commands = terrain.version, len(self.sim.commands)

    def _mark_deaths_and_blasts(self, tick: int) -> None:
        roster, marks = self._battle.roster, self._index.marks
        for row in self.tape.deaths[: self.tape.death_count].tolist():
            marks.append(Mark(tick, "death", roster.squad_of[row].team, f"{roster.name_of(row)} dies"))
        if self.tape.blast != NOWHERE:
            marks.append(Mark(tick, "blast", -1, f"blast at {roster.point_at(self.tape.blast)}"))

    def _open_chunk(self) -> Chunk:
        tape = self.tape
        ends = tape.ends[: tape.ticks]
        changes, shots, routes, log = ends[-1].tolist()
        return Chunk(
            ends.reshape(-1).data,
            tape.indices[:changes].data,
            tape.values[:changes].data,
            tape.shots[:shots].data,
            tape.routes[:routes].data,
            tape.chooser.log[:log].data,
            [(tick, [Wording.of(query) for query in queries]) for tick, queries in self._queries],  # type: ignore[misc]
            self._orders,
            self._components,
        )

    def _close_chunk(self) -> None:
        if not self.tape.ticks:
            return
        with uninterrupted():
            packed = pack(self._open_chunk())
            self._index.chunk_ends.append(self._index_last() + self.tape.ticks)
            self.tape.rewind()
            self._begin_chunk()
            if self._writer is None:
                self._packed.append(packed)
            else:
                self._writer.add(packed)

    def _index_last(self) -> int:
        return self._index.chunk_ends[-1] if self._index.chunk_ends else self.replay.first_tick - 1


@contextlib.contextmanager
def record(sim: Simulation, file: str | os.PathLike[str]) -> Iterator[Recorder]:
    """Record into `file`, which appears whole when the block ends, even if an error or Ctrl-C ends it."""
    failure = None
    with replacing(file, unless=sim.scenario.files) as scratch, scratch.open("wb") as stream:
        recorder = Recorder(sim, Writer(stream))
        try:
            yield recorder
        except BaseException as error:
            failure = error
        with uninterrupted():
            recorder.close("" if failure is None else str(failure) or "interrupted")
    if failure is not None:
        raise failure
