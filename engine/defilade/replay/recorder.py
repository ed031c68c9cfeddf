"""Recording a battle as it runs."""

import bisect
import collections
import contextlib
import dataclasses
import itertools
import os
import shutil
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from defilade.battle.boards import note_board_changes
from defilade.battle.digest import state_hash
from defilade.battle.outcome import Result
from defilade.battle.runner import Runner, require_between_ticks
from defilade.battle.runtime import Runtime
from defilade.battle.saving import save_of
from defilade.compiled import direct
from defilade.compiled.indirect import address_of
from defilade.control.commands import Steer, to_stored
from defilade.ecs.components import TEAM_MASK, team_bit
from defilade.ecs.events import DEATH, SMOKE_NOTICED, SMOKING, SPAWN, TERRAIN, TERRAIN_NOTICED, area_between
from defilade.ecs.plain import pack_components
from defilade.errors import DefiladeError
from defilade.grid.edits import ADD_SMOKE, edits_between
from defilade.grid.links import changes_between, steps_in
from defilade.grid.moves import NOWHERE
from defilade.grid.tiles import SMOKE
from defilade.output import replacing, uninterrupted
from defilade.replay import container
from defilade.replay.container import Writer, pack
from defilade.replay.describe import describe_command, describe_events, describe_order, header_of
from defilade.replay.encoder import HAS_NEWS, HAS_ORDERS, IS_FULL, NEEDS_ROOM, Encoder, capture, run_and_capture
from defilade.replay.format import EVENT, Chunk, Index, Mark, OrderNote
from defilade.replay.replay import Replay, begins_as_replay
from defilade.systems.loop import advance
from defilade.tactics.explain import Wording
from defilade.tactics.query import Query


class HoldsBattle(Protocol):
    """A Simulation."""

    battle: Runtime


_ENTRY_BYTES = 40  # at most, for an entry of the index but for its text
_COMPONENT_BYTES_A_CHUNK = 2**24
_EVENT_FIELDS = EVENT.names or ()


class Recorder:
    """Step a Simulation through this to record it. Recording never changes the outcome.

    Without a `writer` the recording is kept in memory, and `replay` follows it as it grows.
    """

    def __init__(self, sim: HoldsBattle | Runtime, writer: Writer | None = None) -> None:
        battle = self._battle = sim if isinstance(sim, Runtime) else sim.battle
        if battle.record_tick is not None:
            raise DefiladeError("this Simulation is already being recorded")
        require_between_ticks(battle)
        note_board_changes(battle)
        self.sim, self._writer, self._epoch, self._state = sim, writer, battle.epoch, battle.state
        header, self._index = header_of(battle), Index()
        self._packed: list[bytes | memoryview] = []
        self.replay = Replay(header, self._index, self._packed, self._open_chunk)
        self.encoder = Encoder(battle.state, self.replay.layout)
        self._doing: dict[int, tuple[int, str, int]] = {}  # by slot: the unit's key, what it is doing, and since when
        self._history, self._file_bytes, self._index_bytes = battle.history, 0, 0
        self._store_commands(0)
        self._note_start()
        self._sim_tick, self._sim_links_key = battle.state.watch("tick"), battle.state.watch("links_key")
        self._links_key, self._steps = battle.state.links_key, steps_in(battle.state.link_steps)
        self._tick, self._classes = battle.tick - 1, battle.scenario.library.components
        self._begin_chunk()
        self._add_block(pack(header), is_chunk=False)
        self._note_tick(is_first=True)
        battle.record_tick = weakref.WeakMethod(self.step)

    def step(self) -> None:
        """Run and record one tick."""
        self._step(False)

    def _step(self, goes_on: bool) -> None:
        """If it `goes_on`, it also records the ticks after that one, until one needs Python."""
        if self._battle.epoch != self._epoch or self._sim_tick[0] != self._tick:
            raise DefiladeError("the Simulation was stepped or restored behind its Recorder's back")
        try:
            # What is left of each limit is room for this tick, and for the index.
            if 2 * self._index_bytes > container.MAX_BLOCK_BYTES or (
                self._file_bytes + 2 * container.MAX_BLOCK_BYTES > container.MAX_FILE_BYTES
            ):
                raise DefiladeError(f"the replay is full at tick {self._tick}; go on in another")
            Runner(self._battle).run(1)
            self._note_tick(False)
            while goes_on and self._can_go_on_compiled():
                self._record_quiet_ticks()
        except DefiladeError as error:
            self._index.error = self._index.error or str(error)
            raise

    def _can_go_on_compiled(self) -> bool:
        """A new chunk begins with an ordinary step."""
        battle = self._battle
        has_python = battle.has_world or battle.plugins or battle.commanders.due or battle.scheduler.may_have_pilots
        return bool(self.encoder.ticks) and not (has_python or battle.watched or self._classes or battle.result)

    def _record_quiet_ticks(self) -> None:
        battle, state = self._battle, self._state
        state.runner = threading.get_ident()
        try:
            flags = direct(run_and_capture)(self.encoder, address_of(advance), address_of(capture))
        finally:
            state.runner = None
        self._tick = state.tick - 1
        if flags > 0:
            self._note_captured(flags, False)
            return
        if state.unreported_from:
            battle.catch_up()
        if flags:
            Runner(battle).finish_tick(flags)
        if state.reason:
            battle.note_result()
        self._note_tick(False)

    def require_no_tick_missed(self) -> None:
        if self._battle.epoch == self._epoch and self._battle.tick > self._tick and not self._index.error:
            raise DefiladeError(
                f"the Simulation ran to tick {self._battle.tick} behind its Recorder's back, so the replay ends at "
                f"tick {self._tick}; call the recorder's step() or run()"
            )

    def run(self) -> Result:
        """Run and record until the battle is decided."""
        while self._battle.result is None:
            self._step(True)
        return self._battle.result

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write what an in-memory recording holds so far. The only file that it replaces is a replay."""
        with _replacing_replay(file, self._battle) as scratch, scratch.open("wb") as stream:
            writer = Writer(stream)
            self._close_chunk()
            for block in (pack(self.replay.header), *self._packed):
                writer.add(bytes(block))
            self._write_index(writer, "")

    def close(self, error: str = "") -> None:
        """Stop recording."""
        try:
            self._close_chunk()
            if self._writer is not None:
                self._write_index(self._writer, error)
        finally:
            buffers = self._state.buffers
            self._battle.record_tick, buffers.log, buffers.log_length = None, np.zeros(0, np.float32), 0

    def _write_index(self, writer: Writer, error: str) -> None:
        battle, index = self._battle, self._index
        index.error, index.hash, index.last_save = index.error or error, "", None
        if battle.epoch == self._epoch and battle.tick == self._tick and not battle.state.in_tick:
            note_board_changes(battle)
            self._note_commands()
            self._note_result()
            if not index.error:
                try:
                    index.hash, index.last_save = state_hash(battle), to_stored(save_of(battle))
                except DefiladeError as fault:
                    index.error = str(fault)
        writer.add(pack(index))
        writer.finish()

    def _note_start(self) -> None:
        """What a battle that is under way already has, and its frames do not show."""
        battle, state, shape = self._battle, self._state, self._state.model.terrain.shape
        for team in filter(state.is_behind, range(state.team_count)):
            edits = edits_between(state.tiles.reshape(shape), state.known_tiles_of(team).reshape(shape))
            self._index.known_terrain += [(battle.tick, area, bytes([edit]), team_bit(team)) for area, edit in edits]
        if battle.tick or battle.history.length:
            self._index.first_save = to_stored(save_of(battle))

    def _begin_chunk(self) -> None:
        self._orders: list[OrderNote] = []
        self._components: list[tuple[int, bytes]] = []
        self._component_bytes = 0
        self._queries: list[tuple[int, list[Query]]] = []

    def _note_tick(self, is_first: bool) -> None:
        battle, encoder, tick = self._battle, self.encoder, self._tick + 1
        if self._classes:
            self._note_components(tick)  # first, because it may refuse the tick
        queries = battle.roster.registry.registered.queries
        if not self._queries or queries is not self._queries[-1][1]:
            self._queries.append((tick, queries))
        if battle.history is not self._history:
            self._note_commands()
        if self._sim_links_key[0] != self._links_key:
            self._note_links(tick)
        if (flags := direct(capture)(encoder, is_first)) == NEEDS_ROOM:
            encoder.make_room()
            flags = direct(capture)(encoder, is_first)
        self._note_captured(flags, is_first)

    def _note_captured(self, flags: int, is_first: bool) -> None:
        battle, tick = self._battle, self._tick + 1
        if flags & HAS_ORDERS:
            self._note_orders(tick)
        if battle.commanders.notes and battle.commanders.notes[0].tick == tick and not is_first:
            self._index.deliberations += battle.commanders.notes
            self._index_bytes += len(msgspec.msgpack.encode(battle.commanders.notes))
        if flags & HAS_NEWS and not is_first:
            self._note_news(tick)
        self._tick = self.replay.last_tick = tick
        if is_first:
            self.replay.unit_teams  # noqa: B018  it keeps the first frame, which may soon be only in the file
        if battle.result is not None:
            self._note_result()
        if flags & IS_FULL or self._component_bytes > _COMPONENT_BYTES_A_CHUNK:
            self._close_chunk()

    def _note_links(self, tick: int) -> None:
        old, self._steps, self._links_key = self._steps, steps_in(self._state.link_steps), self._state.links_key
        self._index.links.append((tick, changes := changes_between(old, self._steps, self._state.grid.width)))
        self._index_bytes += _ENTRY_BYTES * len(changes)
        self._mark(tick, "terrain", -1, f"links change at {changes[0][0]}")

    def _note_result(self) -> None:
        if (result := self._battle.result) is not None and self._index.result is None:
            self._index.result = dataclasses.asdict(result)
            self._mark(max(result.ticks, self._tick), "end", -1, f"{' with '.join(result.winners) or 'nobody'} wins")

    def _note_components(self, tick: int) -> None:
        battle = self._battle
        data = pack_components({name: battle.entities(kind) for name, kind in self._classes.items()}, battle.owner_of)
        if 4 * len(data) > container.MAX_BLOCK_BYTES:
            raise DefiladeError(f"the components of tick {tick} take {len(data):,} bytes, which is too much to record")
        if not self._components or data != self._components[-1][1]:
            self._components.append((tick, data))
            self._component_bytes += len(data)

    def _note_orders(self, tick: int) -> None:
        battle, columns = self._battle, self._state.columns
        for slot in self.encoder.ordered[: self.encoder.ordered_count].tolist():
            key, doing = columns.identity.key[slot], battle.scheduler.doing(slot)
            if self._doing.get(slot, ())[:2] != (key, doing):
                self._doing[slot] = key, doing, tick
            words, after = describe_order(battle, slot), describe_events(columns.order.after[slot])
            self._orders.append(
                OrderNote(tick, slot, doing, self._doing[slot][2], words, after, battle.scheduler.refusals(slot))
            )

    def _note_commands(self) -> None:
        first, self._history = self._history.length, self._battle.history
        notable = (command for command in self._history.since(first) if type(command) is not Steer)
        for tick, given in itertools.groupby(notable, lambda command: command.tick):
            one, *others = given
            self._mark(tick + 1, "command", -1, describe_command(one) + f", and {len(others)} more" * bool(others))
        self._store_commands(first)

    def _store_commands(self, first: int) -> None:
        for command in self._history.since(first):
            self._index.commands.append(stored := to_stored(command))
            self._index_bytes += len(msgspec.msgpack.encode(stored))

    def _note_news(self, tick: int) -> None:
        encoder, roster = self.encoder, self._battle.roster
        arrivals, changes = collections.defaultdict[int, list[str]](list), len(self._index.terrain)
        for place in encoder.news[: encoder.news_count].tolist():
            event = dict(zip(_EVENT_FIELDS, encoder.events[place].item(), strict=True))
            kind, team = event["kind"], event["unit"] & TEAM_MASK
            if kind in (TERRAIN, SMOKING, TERRAIN_NOTICED, SMOKE_NOTICED):
                area = area_between(event["origin"], event["cell"], roster.width)
                edit = bytes([event["detail"] + SMOKE * (kind in (SMOKING, SMOKE_NOTICED))])
                if kind in (TERRAIN, SMOKING):
                    self._index.terrain.append((tick, area, edit))
                if event["known_to"]:
                    self._index.known_terrain.append((tick, area, edit, event["known_to"]))
                self._index_bytes += 2 * _ENTRY_BYTES
            elif kind == SPAWN:
                arrivals[team].append(roster.name_of(event["unit"]))
            else:
                mark, verb = ("death", "dies") if kind == DEATH else ("spawn", "is revived")
                self._mark(tick, mark, team, f"{roster.name_of(event['unit'])} {verb}")
        for team, (one, *others) in arrivals.items():
            self._mark(tick, "spawn", team, f"{one} and {len(others)} more arrive" if others else f"{one} arrives")
        for what, edits in (("terrain changes", range(SMOKE)), ("smoke", [ADD_SMOKE])):
            for area in [area for _, area, (edit,) in self._index.terrain[changes:] if edit in edits][:1]:
                self._mark(tick, "terrain", -1, f"{what} at {area[:2]}")
        if encoder.blast != NOWHERE:
            self._mark(tick, "blast", -1, f"blast at {roster.point_at(encoder.blast)}")

    def _mark(self, tick: int, kind: str, team: int, text: str) -> None:
        bisect.insort(self._index.marks, Mark(tick, kind, team, text), key=lambda mark: mark.tick)
        self._index_bytes += _ENTRY_BYTES + len(text.encode())

    def _open_chunk(self) -> Chunk:
        encoder = self.encoder
        ends = encoder.ends[: encoder.ticks]
        changes, events, routes, log = ends[-1].tolist()
        return Chunk(
            ends.reshape(-1).data,
            encoder.indices[:changes].data,
            encoder.values[:changes].data,
            encoder.routes[:routes].data,
            self._state.buffers.log[:log].data,
            [(tick, [Wording.of(query) for query in queries]) for tick, queries in self._queries],  # type: ignore[misc]
            self._orders,
            self._components,
            encoder.events[:events].view(np.uint8).data,
        )

    def _close_chunk(self) -> None:
        if not self.encoder.ticks:
            return
        with uninterrupted():
            packed, ends = pack(self._open_chunk()), self._index.chunk_ends
            ends.append((ends[-1] if ends else self.replay.first_tick - 1) + self.encoder.ticks)
            self.encoder.rewind()
            self._begin_chunk()
            self._add_block(packed, is_chunk=True)

    def _add_block(self, packed: bytes, is_chunk: bool) -> None:
        self._file_bytes += len(packed) + 4
        self._index_bytes += _ENTRY_BYTES
        if self._writer is not None:
            self._writer.add(packed)
        elif is_chunk:
            self._packed.append(packed)


def require_replay_or_nothing(file: str | os.PathLike[str]) -> None:
    if os.path.isfile(file) and os.path.getsize(file) and not begins_as_replay(file):  # noqa: PTH113, PTH202
        raise DefiladeError(f"{file} is there already, and is not a replay; give the recording another name")


@contextlib.contextmanager
def _replacing_replay(file: str | os.PathLike[str], battle: Runtime) -> Iterator[Path]:
    with replacing(file, unless=battle.scenario.files) as scratch:
        require_replay_or_nothing(file)
        yield scratch
        require_replay_or_nothing(file)


class _CutShortError(Exception):
    """Leaves the file that was to be replaced as it was."""


@contextlib.contextmanager
def record(sim: HoldsBattle, file: str | os.PathLike[str]) -> Iterator[Recorder]:
    """Record into `file`, which appears whole when the block ends. The only file that it replaces is a replay.

    If an error or Ctrl-C ends the block, the ticks so far are kept: in `file` if that is new, and otherwise beside
    it, with ".partial" before its suffix. A note on the exception then says so.
    """
    failure: BaseException | None = None
    with contextlib.suppress(_CutShortError), _replacing_replay(file, sim.battle) as scratch:
        with scratch.open("wb") as stream:
            recorder = Recorder(sim, Writer(stream))
            try:
                yield recorder
                recorder.require_no_tick_missed()
            except BaseException as error:
                failure = error
            with uninterrupted():
                recorder.close("" if failure is None else str(failure) or "interrupted")
        if failure is not None and begins_as_replay(file):
            names = (
                Path(file).with_suffix(f".partial{number}{Path(file).suffix}")
                for number in itertools.chain([""], itertools.count(2))
            )
            aside = next(name for name in names if not os.path.lexists(name))
            shutil.move(scratch, aside)
            failure.add_note(f"{file} is as it was; the ticks so far are in {aside}")
            raise _CutShortError
    if failure is not None:
        raise failure
