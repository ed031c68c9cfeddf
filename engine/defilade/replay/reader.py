"""From what a replay's file stores to what this engine uses. `older/` has a subclass for each earlier format."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from numpy.typing import NDArray

from defilade.control.commands import Command, Steer, from_stored
from defilade.ecs.model import Model
from defilade.ecs.state import State
from defilade.replay.container import unpack
from defilade.replay.decoded import array_of
from defilade.replay.format import EVENT, Chunk, Header, Index
from defilade.replay.frame import Frame
from defilade.replay.layout import Layout
from defilade.replay.legend import own_events, own_verbs
from defilade.replay.setting import Setting, setting_of

EventRows = Iterator[NDArray[Any]]


class Reader:
    """Reads the format that this engine writes."""

    says_who_knew = True  # of each event
    shows_wasted_aid = True
    only_tables: tuple[str, ...] = ()  # if it does not have them all

    def __init__(self, header: Header, index: Index) -> None:
        self.header, self.index = header, index

    def layout(self) -> Layout:
        return Layout(self.header)

    def setting(self) -> Setting:
        return setting_of(self.header)

    def chunk(self, packed: bytes | memoryview, first_tick: int) -> Chunk:
        chunk = unpack(packed, Chunk)
        chunk.events = own_events(array_of(chunk.events, EVENT), self.header.legend)
        return chunk

    def events(
        self, first: int, last: int, stored: Callable[[int, int], EventRows], frame_at: Callable[[int], Frame]
    ) -> EventRows:
        """Those from one tick to another, given what the chunks have for any ticks."""
        return stored(first, last)

    def commands(self, stored: list[Any]) -> list[Command]:
        legend = self.header.legend
        return [
            msgspec.structs.replace(each, verbs=own_verbs(each.verbs, legend)) if isinstance(each, Steer) else each
            for each in from_stored(stored)
        ]

    def commands_before(self, commands: list[Command]) -> int:
        """How many of them had been given when the recording began."""
        return self.header.commands_before

    # Layers are worked out again by the engine's kernels. These make them follow the rules of the replay's own time.

    def adjust_model(self, model: Model) -> None:
        """Once, before any state is made of it."""

    def adjust_workspace(self, state: State) -> None:
        """Whenever the state has been attached to one."""

    def adjust_threats(self, state: State) -> None:
        """Whenever they have been filled in from a frame."""
