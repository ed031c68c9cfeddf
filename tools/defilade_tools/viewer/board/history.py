"""The last few ticks, which gliding, tracers and blasts are drawn from. So a seek shows what playing would."""

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32
from defilade.replay import Frame, Replay

Points = NDArray[np.complex64]
Flags = NDArray[np.bool_]
TICKS = 8
_LONGEST_STEP = 6  # ticks


def points_of(frame: Frame, cells: NDArray[np.generic]) -> Points:
    cells, width = cells.astype(np.int32), frame.tiles.shape[1]
    points, y = np.empty(len(cells), np.complex64), cells // width
    points.real, points.imag = cells - y * width, y
    return points


def threat_radii(replay: Replay, frame: Frame) -> F32:
    """How far each threat's heat reaches in the open."""
    radii = frame.threats("strength") / (replay.header.neighbours * frame.threats("decay").clip(1e-12))
    return np.asarray(radii.clip(0, sum(frame.tiles.shape)), np.float32)


class Moment(NamedTuple):
    frame: Frame
    points: Points
    alive: Flags
    shot_ends: Points  # each shot's origin and impact
    blasts: list[tuple[complex, float]]


def _moment(replay: Replay, tick: int) -> Moment:
    frame, marks = replay.frame(tick), replay.marks
    first, last = (bisect.bisect_left(marks, edge, key=lambda mark: mark.tick) for edge in (tick, tick + 1))
    blasts = []
    if any(mark.kind == "blast" for mark in marks[first:last]):
        going_off = (frame.threats("harms_at") == tick) & (frame.threats("ends_at") == tick + 1)
        points, radii = points_of(frame, frame.threats("cell")), threat_radii(replay, frame)
        blasts = list(zip(points[going_off].tolist(), radii[going_off].tolist(), strict=True))
    shot_ends = points_of(frame, frame.shots[:, :2].ravel()).reshape(-1, 2)
    return Moment(frame, points_of(frame, frame.units("cell")), frame.units("alive") > 0, shot_ends, blasts)


class History:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self.moments: list[Moment] = []  # the latest first, so an index is an age
        speeds = np.array([kind.speed for kind in replay.header.types], np.float32)
        self._paces = speeds.clip(1 / _LONGEST_STEP, 1)[replay.unit_types]

    def seek(self, tick: int) -> Moment:
        kept = {moment.frame.tick: moment for moment in self.moments}
        ticks = range(max(tick - TICKS + 1, min(self._replay.first_tick, tick)), tick + 1)
        self.moments = [kept.get(each) or _moment(self._replay, each) for each in ticks][::-1]
        return self.moments[0]

    def positions(self, phase: float, glide: float) -> Points:
        """A step is spread over the ticks after it, as a live battle has no future to aim at."""
        points = self.moments[0].points
        if not glide or len(self.moments) == 1:
            return points
        trail = np.array([moment.points for moment in self.moments[: _LONGEST_STEP + 1]])
        ages = np.arange(len(trail) - 1, dtype=np.float32)[:, None] + phase
        to_go = np.maximum(1 - ages * self._paces, 0)
        return np.asarray(points - glide * ((trail[:-1] - trail[1:]) * to_go).sum(axis=0))
