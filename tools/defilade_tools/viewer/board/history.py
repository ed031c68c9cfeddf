"""The last few ticks, which gliding, tracers and blasts are drawn from. So a seek shows what playing would."""

import itertools
from typing import NamedTuple

import numpy as np

from defilade.compiled import I64
from defilade.replay import Replay
from defilade_tools.viewer.board.moment import Moment, Points, middles_of, moment_at

TICKS = 8
_LONGEST_STEP = 6  # ticks


class _Steps(NamedTuple):
    """How far each row's unit walked in one tick, and the rows whose unit was put where it is instead."""

    offsets: Points
    placed: I64


def _steps(before: Moment, now: Moment) -> _Steps:
    rows = slice(min(len(before.points), len(now.points)))
    offsets = now.points[rows] - before.points[rows]
    # A replay does not say that a unit was moved, but it cannot have walked further than its speed allows.
    longest = np.maximum(before.speeds[rows], now.speeds[rows]) + 2
    is_placed = (now.alive[rows] > before.alive[rows]) | (np.maximum(abs(offsets.real), abs(offsets.imag)) >= longest)
    if len(links := before.frame.link_steps):  # a short one would pass for a walk through a wall
        starts, ends, count = before.frame.units("cell")[rows], now.frame.units("cell")[rows], now.frame.codes.size
        keys = links["start"].astype(np.int64) * count + links["end"]
        is_placed |= (abs(offsets) > 1.5) & np.isin(starts * count + ends, keys)
    if now.cast is not before.cast:
        is_placed |= (now.cast[:, rows] != before.cast[:, rows]).any(axis=0)
    return _Steps(offsets, np.concatenate([np.flatnonzero(is_placed), np.arange(rows.stop, len(now.points))]))


class History:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self.moments: list[Moment] = []  # the latest first, so an index is an age
        self._steps: dict[int, _Steps] = {}  # by tick
        self._trail: tuple[Points, I64] | None = None

    def seek(self, tick: int) -> Moment:
        if self.moments and self.moments[0].frame.tick == tick:
            return self.moments[0]
        kept, moments = {moment.frame.tick: moment for moment in self.moments}, list[Moment]()
        for each in range(max(tick - TICKS + 1, min(self._replay.first_tick, tick)), tick + 1):
            neighbour = moments[-1] if moments else kept.get(each + 1)
            moments.append(kept.get(each) or moment_at(self._replay, each, neighbour))
        self.moments, self._trail = moments[::-1], None
        return self.moments[0]

    def positions(self, phase: float, glide: float) -> Points:
        """The units' middles. A step is spread over the ticks after it, as a live battle has no future to aim at."""
        now = self.moments[0]
        middles = middles_of(now.points, now.sizes)
        if not glide or len(self.moments) == 1:
            return middles
        steps = self._follow_trails()[0]
        ages = np.arange(len(steps), dtype=np.float32)[:, None] + phase
        to_go = np.maximum(1 - ages * now.speeds.clip(1 / _LONGEST_STEP, 1), 0)
        return np.asarray(middles - glide * (steps * to_go).sum(axis=0))

    def ticks_on_foot(self) -> I64:
        """For each row, the ticks since its unit was spawned, revived or moved: TICKS if not lately, -1 if empty."""
        return self._follow_trails()[1]

    def _follow_trails(self) -> tuple[Points, I64]:
        """The steps [age, row] that each unit has walked since it was last spawned, revived or moved."""
        if self._trail is None:
            moments, known, count = self.moments[: _LONGEST_STEP + 1], self._steps, len(self.moments[0].points)
            self._steps = {
                now.frame.tick: known.get(now.frame.tick) or _steps(before, now)
                for now, before in itertools.pairwise(moments)
            }
            steps, on_foot = np.zeros((len(self._steps), count), np.complex64), np.full(count, TICKS)
            for age, (offsets, placed) in reversed(list(enumerate(self._steps.values()))):
                steps[age, : len(offsets)] = offsets[:count]
                if len(placed := placed[placed < count]):
                    steps[age:, placed], on_foot[placed] = 0, age
            on_foot[~moments[0].present] = -1
            self._trail = steps, on_foot
        return self._trail
