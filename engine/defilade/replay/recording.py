"""What tables and pictures read of a Replay, which offers them as its own methods."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from defilade.compiled import F64
from defilade.grid.terrain import Terrain
from defilade.replay.format import Header, Index
from defilade.replay.frame import Frame
from defilade.replay.layout import Layout
from defilade.replay.reader import Reader
from defilade.replay.setting import Setting


class Recording(Protocol):
    header: Header
    index: Index
    layout: Layout
    reader: Reader
    setting: Setting
    first_tick: int
    last_tick: int

    @property
    def table_names(self) -> tuple[str, ...]: ...
    def team_number(self, team: str) -> int: ...
    def frame(self, tick: int) -> Frame: ...
    def terrain(self, frame: Frame) -> Terrain: ...
    def layer(self, frame: Frame, team: int, name: str) -> F64: ...
    def event_rows(self, first: int, last: int) -> Iterator[np.ndarray[Any, Any]]: ...
    def components(self, tick: int) -> dict[str, list[tuple[int, dict[Any, Any]]]]: ...
