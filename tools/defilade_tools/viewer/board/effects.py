"""Tracers, hits, blasts and deaths."""

from collections.abc import Iterator

import numpy as np

from defilade_tools.viewer.board.history import TICKS, Flags, History, Points
from defilade_tools.viewer.board.units import Army, body_radius
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import ACCENT, FIRE, WHITE
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, fade, lines, sprites
from defilade_tools.viewer.view import View

_SHOT_TICKS, _DEATH_TICKS = 3, 5


def shots(view: View, history: History, army: Army, pixels: Points, lens: Lens) -> Iterator[Sprites]:
    recent = history.moments[:_SHOT_TICKS]
    table = np.concatenate([moment.frame.shots for moment in recent])
    if not len(table):
        return
    ends = lens.pixels(np.concatenate([moment.shot_ends for moment in recent]))
    ages = np.repeat(np.arange(len(recent)) + view.phase, [len(moment.shot_ends) for moment in recent])
    if view.belief:
        seen = view.replay.layer(recent[0].frame, view.team, "visible").ravel()[table[:, :2]].any(axis=1)
        table, ends, ages = table[seen], ends[seen], ages[seen]
    _, cell, shooter, splash, hit = table.T
    by_unit, radius, life = shooter >= 0, body_radius(lens), 1 - ages / (_SHOT_TICKS + 0.5)
    # A miss goes a little wide, to a side that is the same in every frame.
    start, end = np.where(by_unit, pixels[shooter], ends[:, 0]), ends[:, 1]
    heading = np.exp(1j * np.angle(end - start))
    start, end = start + 1.5 * radius * heading, end + (1 - hit) * radius * heading * (1 + 2.6j * (cell % 2 - 0.5))
    head, tail = (start + (end - start) * (ages * pace + lead).clip(0, 1) for pace, lead in ((0.7, 0.3), (0.3, -0.25)))
    colours = np.where(by_unit[:, None], army.colours[shooter], ACCENT)
    yield fade(lines(tail, head, max(0.16 * lens.cell, 1.4), colours, Shape.STREAK), np.minimum(2.2 * life, 1))
    if lens.cell >= 6:
        yield sprites(Shape.GLOW, start[ages <= 1], 0.9 * radius, ACCENT)
    landed = (hit > 0) & (ages >= 1)
    reach = np.sqrt(splash[landed]) * lens.cell + 1.4 * radius
    yield fade(sprites(Shape.GLOW, end[landed], reach, FIRE), life[landed])


def blasts(view: View, history: History, lens: Lens) -> Iterator[Sprites]:
    for age, moment in enumerate(history.moments):
        grown = (age + view.phase) / (TICKS + 0.5)
        for point, radius in moment.blasts:
            at, reach = lens.pixels(point), radius * lens.cell * grown**0.4
            yield fade(sprites(Shape.GLOW, at, 1.3 * reach, FIRE), min(1.5 - 1.5 * grown, 1))
            yield fade(sprites(Shape.BOX, at, reach, WHITE, ROUND, 1 + 3 * (1 - grown)), 0.9 - 0.9 * grown)


def deaths(view: View, history: History, army: Army, shown: Flags, lens: Lens) -> Iterator[Sprites]:
    recent = history.moments[: _DEATH_TICKS + 1]
    rows = np.flatnonzero(recent[-1].alive & ~recent[0].alive & shown)
    if len(rows):
        ticks_dead = len(recent) - np.sum([moment.alive[rows] for moment in recent], axis=0)
        grown = (ticks_dead - 1 + view.phase) / (_DEATH_TICKS + 0.5)
        at, reach = lens.pixels(recent[0].points[rows]), body_radius(lens) * (1 + 1.8 * grown)
        yield fade(sprites(Shape.BOX, at, reach, army.colours[rows], ROUND, 2), 1 - grown)
