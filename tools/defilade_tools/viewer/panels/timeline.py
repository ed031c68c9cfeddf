"""The bar that scrubs, with a mark for each event."""

import math
from typing import NamedTuple

import numpy as np

from defilade.replay import Replay
from defilade.replay.format import Mark
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL, STRONG
from defilade_tools.viewer.palette import ACCENT, MUTED, RAISED, RULE, TEXT, WHITE, Colour, Livery, rgb
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.sprites import ROUND, Shape, sprites
from defilade_tools.viewer.view import View

_MARK_COLOURS = {"blast": ACCENT, "command": WHITE, "end": WHITE}
_SHORTEST_LIVE_SPAN = 400
_PLAYED = rgb(0x8494A8)


def mark_colour(mark: Mark, teams: list[Livery]) -> Colour:
    return teams[mark.team].colour if mark.team >= 0 else _MARK_COLOURS.get(mark.kind, MUTED)


class Track(NamedTuple):
    box: Box
    first: int
    span: int

    @classmethod
    def of(cls, view: View, bar: Box) -> "Track":
        """A battle that is still running has room to grow, which doubles, so that the marks keep still."""
        replay = view.replay
        span = max(replay.last_tick - replay.first_tick, 1)
        if view.is_live and replay.index.result is None:
            room = _SHORTEST_LIVE_SPAN * 2 ** max(math.ceil(math.log2(span / _SHORTEST_LIVE_SPAN)), 0)
            span = max(min(room, replay.header.max_ticks), span)
        left = bar.x + (96 if view.speed is None else 128) + 8 * max(len(str(replay.first_tick + span)) - 4, 0)
        right = bar.right - PADDING - (4 if view.speed is None else 72)
        return cls(Box(left, bar.y, max(right - left, 1), bar.height), replay.first_tick, span)

    def x_of(self, tick: float) -> int:
        return self.box.x + round((tick - self.first) / self.span * self.box.width)

    def tick_at(self, x: float) -> int:
        return self.first + round(min(max((x - self.box.x) / self.box.width, 0), 1) * self.span)


class Marks:
    """A replay's marks as arrays, which grow with it."""

    def __init__(self, replay: Replay, teams: list[Livery]) -> None:
        self._replay, self._teams = replay, teams
        self._table = np.zeros((0, 6))  # tick, whether a death, colour

    def draw(self, pen: Pen, track: Track, count: int) -> None:
        new = self._replay.marks[len(self._table) : count]
        rows = [(mark.tick, mark.kind == "death", *mark_colour(mark, self._teams)) for mark in new]
        table = self._table = np.concatenate([self._table, np.reshape(rows, (-1, 6))])
        x = ((table[:, 0] - track.first) * (track.box.width / track.span)).clip(0, track.box.width).round()
        # Deaths go above the track and the rest below, one to a pixel.
        kept = np.unique(2 * x + table[:, 1], return_index=True)[1]
        is_death = table[kept, 1]
        at = track.box.x + x[kept] + 1j * (track.box.centre.imag + 9 - 18 * is_death)
        pen.add(sprites(Shape.BOX, at, np.where(is_death, 1 + 4j, 3 + 3j), table[kept, 2:], 3 - 3 * is_death))

    def near(self, track: Track, x: float) -> list[Mark]:
        gaps = abs(self._table[:, 0] - track.tick_at(x)) * track.box.width / track.span
        return [self._replay.marks[index] for index in np.flatnonzero(gaps <= 4)]


def transport(pen: Pen, box: Box, track: Track, speed: float | None, is_paused: bool) -> None:
    y = box.centre.imag
    pen.box(Box(box.x, box.y, box.width, 1), RULE)
    pen.box(Box(track.box.x, int(y) - 2, track.box.width, 4), RAISED, 2)
    if speed is None:
        return
    button = Box(box.x + PADDING - 4, int(y) - 13, 28, 26)
    pen.box(button, RAISED, 5)
    pen.buttons += [(button, ("pause", None)), (track.box.inset(-6, 0), ("scrub", None))]
    if is_paused:
        pen.shape(Shape.ARROW, button.centre - 1, 8, ACCENT)
    else:
        for side in (-3, 3):
            pen.shape(Shape.BOX, button.centre + side, 2 + 6j, TEXT, 1)
    pen.text(f"{speed:g} tick/s", box.right - PADDING, y, MUTED, SMALL, align=1)


def playhead(pen: Pen, track: Track, tick: int, last_tick: int) -> None:
    left, y = track.box.x, int(track.box.centre.imag)
    pen.text(f"tick {tick}", left - 14, y, TEXT, STRONG, align=1)
    pen.box(Box(left, y - 2, track.x_of(last_tick) - left, 4), RULE, 2)
    pen.box(Box(left, y - 2, track.x_of(tick) - left, 4), _PLAYED, 2)
    pen.shape(Shape.BOX, complex(track.x_of(tick), y), 6, WHITE, ROUND)
