"""One tick of a replay, as the arrays that it is drawn from."""

import bisect
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, I64
from defilade.ecs.components import TEAM_MASK
from defilade.ecs.events import DEATH, SHOT
from defilade.replay import Frame, Replay

Points = NDArray[np.complex64]
Flags = NDArray[np.bool_]
Events = NDArray[Any]  # rows as a replay stores them
_NO_CELLS: I64 = np.zeros(0, np.int64)


def points_of(frame: Frame, cells: NDArray[np.generic]) -> Points:
    cells, width = cells.astype(np.int32), frame.tiles.shape[1]
    points, y = np.empty(len(cells), np.complex64), cells // width
    points.real, points.imag = cells - y * width, y
    return points


def middles_of(corners: Points, sizes: F32) -> Points:
    """Of units of these sizes, from their top left cells."""
    return np.asarray(corners + (sizes - 1) * np.complex64(0.5 + 0.5j))


def threat_radii(replay: Replay, frame: Frame) -> F32:
    """How far each threat's heat reaches in the open."""
    radii = frame.threats("strength") / (replay.header.neighbours * frame.threats("decay").clip(1e-12))
    return np.asarray(radii.clip(0, sum(frame.tiles.shape)), np.float32)


class Deaths(NamedTuple):
    cells: I64
    teams: I64
    sizes: F32


class Blast(NamedTuple):
    """A charge or a grenade that goes off."""

    point: complex
    radius: float
    known_to: int  # a bit for each team


class Moment(NamedTuple):
    frame: Frame
    cast: I64  # the frame's, but the same object from tick to tick until a unit comes or goes
    present: Flags  # the rows that hold a unit, living or dead
    alive: Flags
    points: Points  # of each unit's top left cell
    sizes: F32
    speeds: F32
    shot_ends: Points  # each shot's origin and impact
    shot_teams: I64  # -1 for a turret
    deaths: Deaths
    blasts: list[Blast]
    events: Callable[[], Events]  # read when first asked for, as most frames need none


def _events(replay: Replay, tick: int) -> Events:
    (events,) = replay.event_rows(tick, tick)
    return events.copy()  # a live recording uses its buffer again


def _deaths(replay: Replay, tick: int, sizes: F32) -> Deaths:
    """From events, as a unit may be revived or removed in the tick that it dies."""
    events = _events(replay, tick)
    deaths = events[events["kind"] == DEATH]
    return Deaths(deaths["cell"].astype(np.int64), deaths["unit"] & TEAM_MASK, sizes.take(deaths["slot"], mode="clip"))


def _shot_teams(replay: Replay, frame: Frame) -> I64:
    shooters = frame.shots[:, 2]
    numbers, teams = frame.cast[:2, shooters]
    if not numbers[shooters >= 0].all():  # one was removed in the tick that it fired, and its row is empty
        events = _events(replay, frame.tick)
        teams = events["source"][events["kind"] == SHOT].clip(0) & TEAM_MASK
    return np.where(shooters >= 0, teams, -1)


def _blasts(replay: Replay, frame: Frame) -> list[Blast]:
    going_off = (frame.threats("harms_at") == frame.tick) & (frame.threats("ends_at") == frame.tick + 1)
    points, radii = points_of(frame, frame.threats("cell")), threat_radii(replay, frame)
    return list(map(Blast, *(each[going_off].tolist() for each in (points, radii, frame.threats_known_to()))))


def moment_at(replay: Replay, tick: int, neighbour: Moment | None) -> Moment:
    """It shares its cast with `neighbour`, if they have the same units."""
    frame, marks = replay.frame(tick), replay.marks
    first, last = (bisect.bisect_left(marks, edge, key=lambda mark: mark.tick) for edge in (tick, tick + 1))
    news = {mark.kind for mark in marks[first:last]}
    if neighbour is not None and np.array_equal(neighbour.cast, frame.cast):
        cast, present, sizes = neighbour.cast, neighbour.present, neighbour.sizes
    else:
        cast, present = frame.cast, frame.cast[0] > 0
        sizes = np.array([kind.size for kind in replay.setting.types], np.float32)[cast[2]]
    return Moment(
        frame=frame,
        cast=cast,
        present=present,
        alive=frame.units("alive") > 0,
        points=points_of(frame, frame.units("cell")),
        sizes=sizes,
        speeds=frame.units("speed").astype(np.float32),
        shot_ends=points_of(frame, frame.shots[:, :2].ravel()).reshape(-1, 2),
        shot_teams=_shot_teams(replay, frame),
        deaths=_deaths(replay, tick, sizes) if "death" in news else Deaths(_NO_CELLS, _NO_CELLS, sizes[:0]),
        blasts=_blasts(replay, frame) if "blast" in news else [],
        events=functools.cache(lambda: _events(replay, tick)),
    )
