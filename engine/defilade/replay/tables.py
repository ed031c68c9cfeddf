"""A replay's events, units and teams as columns."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defilade.ecs import events
from defilade.ecs.events import BattleEvent, EventReader
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number
from defilade.replay.frame import Frame
from defilade.replay.recording import Recording

Columns = dict[str, NDArray[Any]]
_EVENTS: dict[str, tuple[int, Any]] = {
    "shots": (events.SHOT, events.Shot),
    "damage": (events.DAMAGE, events.Damage),
    "deaths": (events.DEATH, events.Death),
    "spawns": (events.SPAWN, events.Spawn),
    "revivals": (events.REVIVAL, events.Revival),
    "removals": (events.REMOVAL, events.Removal),
    "terrain": (events.TERRAIN, events.TerrainChange),
    "scores": (events.SCORE, events.Score),
    "orders": (events.ORDER, events.OrderGiven),
    "uses": (events.USED, events.Use),
    "heals": (events.HEAL, events.Heal),
    "blasts": (events.BLAST, events.Blast),
    "openings": (events.OPENING, events.Opening),
    "noises": (events.HEARD, events.Noise),
    "smoke": (events.SMOKING, events.Smoke),
}
TABLES = (*_EVENTS, "units", "teams")
_SPLIT = {
    "at": ("x", "y"),
    "origin": ("origin_x", "origin_y"),
    "goal": ("goal_x", "goal_y"),
    "area": ("x", "y", "width", "height"),
}
_DTYPES = {int: np.int64, float: np.float64, bool: np.bool_}


def _reader(replay: Recording) -> EventReader:
    return EventReader(replay.setting.names, replay.header.width)


def events_of(replay: Recording, first: int, last: int, team: int | None) -> list[BattleEvent]:
    if team is not None and not replay.reader.says_who_knew:
        raise DefiladeError(f"a replay of format {replay.header.version} does not say who knew of an event")
    return [event for rows in replay.event_rows(first, last) for event in _reader(replay).read(rows, team)]


def _event_columns(kind: Any, found: list[BattleEvent]) -> Columns:
    """A point becomes two columns, with -1 for none. A name that is not known is empty."""
    columns: Columns = {}
    for field in dataclasses.fields(kind):
        values = [getattr(event, field.name) for event in found]
        if names := _SPLIT.get(field.name):
            table = np.array([value or (-1,) * len(names) for value in values], np.int64).reshape(-1, len(names))
            columns |= dict(zip(names, table.T.copy(), strict=True))
        elif field.type in _DTYPES:
            columns[field.name] = np.array(values, _DTYPES[field.type])
        else:
            columns[field.name] = np.array([value or "" for value in values], object)
    return columns


def _unit_columns(replay: Recording, frame: Frame, names: NDArray[Any]) -> Columns:
    rows = np.flatnonzero(frame.cast[0])
    x, y = frame.points(frame.units("cell")[rows]).T
    return {
        "tick": np.full(len(rows), frame.tick),
        "unit": names[rows],
        "team": np.array(replay.layout.team_names, object)[frame.cast[1, rows]],
        "type": np.array([each.name for each in replay.header.types], object)[frame.cast[2, rows]],
        "x": x,
        "y": y,
        "alive": frame.units("alive")[rows] > 0,
        "health": frame.units("health")[rows],
        "suppression": frame.units("suppression")[rows],
        "target": names[frame.units("target")[rows]],
        "heading": frame.units("heading")[rows],
        "ammo": frame.units("ammo")[rows],
    }


def _team_columns(replay: Recording, frame: Frame) -> Columns:
    names, teams = replay.layout.team_names, frame.units("team")
    return {
        "tick": np.full(len(names), frame.tick),
        "team": np.array(names, object),
        "alive": np.bincount(teams[frame.units("alive") > 0], minlength=len(names)),
        "health": np.bincount(teams, frame.units("health"), minlength=len(names)).astype(np.float64),
        "score": frame.column("team", "score"),
    }


def table_parts(replay: Recording, name: str, every: int) -> Iterator[Columns]:
    if name not in TABLES:
        raise DefiladeError(unknown("table", name, TABLES))
    if name not in (names := replay.table_names):
        raise DefiladeError(f"a replay of format {replay.header.version} has no {name}; it has {', '.join(names)}")
    if as_number(every, "every", 1, 2**31) % 1 or (name in _EVENTS and every != 1):
        raise DefiladeError(f"every must be a whole number, and is for units and teams only, not {every} for {name}")
    return _event_parts(replay, name) if name in _EVENTS else _frame_parts(replay, name, int(every))


def _event_parts(replay: Recording, name: str) -> Iterator[Columns]:
    (number, kind), reader = _EVENTS[name], _reader(replay)
    for rows in replay.event_rows(replay.first_tick, replay.last_tick):
        yield _event_columns(kind, reader.read(rows[rows["kind"] == number]))


def _frame_parts(replay: Recording, name: str, every: int) -> Iterator[Columns]:
    cast, names = None, np.zeros(0, object)
    for frame in map(replay.frame, range(replay.first_tick, replay.last_tick + 1, every)):
        if name == "units" and (cast is None or not np.array_equal(cast, frame.cast)):
            cast, names = frame.cast, np.array([*map(frame.name_of, range(frame.cast.shape[1])), ""], object)
        yield _unit_columns(replay, frame, names) if name == "units" else _team_columns(replay, frame)


def table(replay: Recording, name: str, every: int) -> Columns:
    parts = list(table_parts(replay, name, every))
    return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
