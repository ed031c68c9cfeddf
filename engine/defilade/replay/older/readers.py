"""How each earlier format differs from the next."""

from collections.abc import Callable
from typing import Any

import numpy as np

from defilade.battle.snapshots import given_before
from defilade.control.commands import Command
from defilade.ecs import events
from defilade.ecs.components import EVERY_TEAM, TEAM_BITS
from defilade.ecs.model import Model
from defilade.ecs.orders import order_id
from defilade.ecs.specs import Rules, UnitType, Weapon
from defilade.ecs.state import State
from defilade.grid.tiles import Tileset
from defilade.limits import MAX_SIGHT
from defilade.replay.container import damaged, unpack
from defilade.replay.decoded import EVENTS, SHOT_COLUMNS, array_of
from defilade.replay.format import EVENT, Chunk, Header, Index
from defilade.replay.frame import Frame
from defilade.replay.layout import Layout
from defilade.replay.older.commands import with_names
from defilade.replay.older.layouts import Layout1, Layout2, Layout5, Layout6
from defilade.replay.older.numbers import LEGEND
from defilade.replay.older.sight import unseal_corners
from defilade.replay.reader import EventRows, Reader
from defilade.replay.setting import Setting, setting_with


class Format6(Reader):
    """Squads had no plans, an order did not say which branches were passed over, and wasted aid had no event."""

    shows_wasted_aid = False

    def layout(self) -> Layout:
        return Layout6(self.header)


class Format5(Format6):
    """It had no links and no wide units, and every weapon hit fliers and the rest alike."""

    def layout(self) -> Layout:
        return Layout5(self.header)


class Format4(Format5):
    """It stored the engine's numbers, named no release and held no saves, and every team knew the true map.

    Format 3 differs only in having no commands of RL agents.
    """

    def __init__(self, header: Header, index: Index) -> None:
        super().__init__(header, index)
        header.legend, index.known_terrain = LEGEND, [(*change, EVERY_TEAM) for change in index.terrain]

    def chunk(self, packed: bytes | memoryview, first_tick: int) -> Chunk:
        """An order's event had its kind in the detail."""
        chunk = super().chunk(packed, first_tick)
        rows, is_order = chunk.events, chunk.events["kind"] == events.ORDER
        kinds = rows["detail"][is_order]
        if ((kinds < 0) | (kinds >= len(LEGEND.orders))).any():
            raise damaged("an event is out of range")
        rows["amount"][is_order], rows["detail"][is_order] = np.array(list(map(order_id, LEGEND.orders)))[kinds], 0
        return chunk

    def commands(self, stored: list[Any]) -> list[Command]:
        return super().commands(with_names(stored))

    def adjust_threats(self, state: State) -> None:
        """A secret threat was in nobody's layer of danger, and one on a closed cell warmed only that cell."""
        threats = state.in_use("threats")
        threats["damage"] *= threats["known_to"] == EVERY_TEAM
        is_stranded = state.attached().spread.grid.open.ravel()[threats["cell"]] == 0
        is_stranded &= state.in_use("turrets")["reach"] == 0
        threats["decay"][is_stranded] = threats["strength"][is_stranded].clip(1e-12)


class Format2(Format4):
    """It had fewer fields, only the built-in tiles, and level ground, and each team was a side of its own."""

    def layout(self) -> Layout:
        return Layout2(self.header)

    def setting(self) -> Setting:
        header = self.header
        rules = Rules(neighbours=8 if header.neighbours == 8 else 4, slow_cost=header.slow_cost, memory=header.memory)
        tileset, sides = Tileset(slow_cost=header.slow_cost), list(range(len(header.teams)))
        types = [
            UnitType(
                health=each.health, speed=each.speed, sight=min(each.sight, MAX_SIGHT),
                weapon=Weapon(range=min(each.range, MAX_SIGHT)) if each.range else None,
            )
            for each in header.types
        ]  # fmt: skip
        return setting_with(header, rules, tileset, types, sides)


class _Chunk1(Chunk):
    shots: Any = b""  # int32 rows of SHOT_FIELDS


class Format1(Format2):
    """It had a fixed row for each unit of the header's squads, and shots in place of events.

    Its battles were fought with heat that spread only on foot, and sight that passed between corners.
    """

    says_who_knew = False
    only_tables = ("shots", "deaths", "units", "teams")

    def layout(self) -> Layout:
        return Layout1(self.header)

    def chunk(self, packed: bytes | memoryview, first_tick: int) -> Chunk:
        """Its shots become events that name nobody."""
        chunk, width = unpack(packed, _Chunk1), len(SHOT_COLUMNS)
        numbers, chunk.ends = array_of(chunk.shots, "<i4"), array_of(chunk.ends, "<i4").copy()
        ends = chunk.ends[EVENTS::4]
        if (ends % width).any() or len(numbers) % width:
            raise damaged("a chunk's ticks do not add up")
        ends //= width
        rows = chunk.events = np.zeros(len(numbers) // width, EVENT)
        for field, column in zip(SHOT_COLUMNS, numbers.reshape(-1, width).T, strict=True):
            rows[field] = column
        rows["kind"], rows["tick"] = events.SHOT, first_tick + np.searchsorted(ends, np.arange(len(rows)), side="right")
        return chunk

    def events(
        self, first: int, last: int, stored: Callable[[int, int], EventRows], frame_at: Callable[[int], Frame]
    ) -> EventRows:
        """It stores shots by cell and row, and deaths not at all, so the frames must say who was who."""
        was_alive = frame_at(max(first - 1, self.header.first_tick)).units("alive") > 0
        for tick in range(first, last + 1):
            frame, (rows,) = frame_at(tick), stored(tick, tick)
            cells, alive = frame.units("cell"), frame.units("alive") > 0
            keys = frame.cast[0] << TEAM_BITS | frame.cast[1]
            shots, dying = rows.copy(), np.flatnonzero(was_alive & ~alive)
            standing = dict(zip(cells[was_alive].tolist(), keys[was_alive].tolist(), strict=True))
            shots["unit"] = [standing.get(cell, 0) for cell in shots["cell"].tolist()]
            shots["source"] = np.where(shots["source_slot"] < 0, 0, keys[shots["source_slot"]])
            deaths = np.zeros(len(dying), EVENT)
            deaths["kind"], deaths["tick"], deaths["detail"] = events.DEATH, tick, -1
            deaths["unit"], deaths["cell"], was_alive = keys[dying], cells[dying], alive
            yield np.concatenate([shots, deaths])

    def commands_before(self, commands: list[Command]) -> int:
        return len(given_before(commands, self.header.first_tick))

    def adjust_model(self, model: Model) -> None:
        model.kinds["heat_reach"] = 0

    def adjust_workspace(self, state: State) -> None:
        for views in (state.work.views, state.work.lines, state.work.walls):
            unseal_corners(views)
