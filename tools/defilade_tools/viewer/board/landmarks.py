"""Objectives, hazards, charges and turrets."""

from collections.abc import Iterator

import numpy as np

from defilade.ecs.components import ABSENT, WAITING
from defilade.replay import Frame
from defilade.systems.outcome import CONTESTED
from defilade_tools.viewer.board.history import History
from defilade_tools.viewer.board.moment import points_of, threat_radii
from defilade_tools.viewer.board.units import body_radius
from defilade_tools.viewer.camera import Box, Lens
from defilade_tools.viewer.fonts import HEADING
from defilade_tools.viewer.palette import ACCENT, ALARM, BLACK, MUTED, WHITE, Livery, faded
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.sprites import ROUND, UNIT_REACH, Shape, Sprites, sprites
from defilade_tools.viewer.view import View

_HEXAGON = 6
_MOST_LABELS = 40


def objectives(pen: Pen, lens: Lens, areas: list[tuple[str, Box]], holders: list[int], teams: list[Livery]) -> None:
    for (name, area), holder in zip(areas, holders, strict=True):
        colour = teams[holder].colour if holder >= 0 else WHITE if holder == CONTESTED else MUTED
        at, half = lens.origin + area.centre * lens.cell, complex(area.width, area.height) * lens.cell / 2
        pen.shape(Shape.BOX, at, half, faded(colour, 0.13), 4)
        pen.shape(Shape.DASHED if holder < 0 else Shape.BOX, at, half, colour, 4, 2, 2 * (area.width + area.height))
        if len(areas) <= _MOST_LABELS and (name or holder == CONTESTED):
            label, room = name.upper() + " · CONTESTED" * (holder == CONTESTED), max(2 * half.real, 130)
            above = at - (half.imag + 10) * 1j
            above = complex(above.real, max(above.imag, lens.origin.imag + 9))
            pen.shape(Shape.BOX, above, complex(pen.width(label, HEADING, room) / 2 + 6, 8), faded(BLACK, 0.8), 4)
            pen.text(label, above.real, above.imag, colour, HEADING, room, 0.5)


def _aims(history: History, cells: list[int]) -> list[float]:
    """Each turret points where it last fired."""
    aims: dict[int, float] = {}
    for moment in reversed(history.moments):
        fired = moment.frame.shots[:, 2] < 0
        angles = np.angle(np.diff(moment.shot_ends[fired])).ravel()
        aims.update(zip(moment.frame.shots[fired, 0].tolist(), angles.tolist(), strict=True))
    return [aims.get(cell, -np.pi / 2) for cell in cells]


def threats(view: View, frame: Frame, history: History, lens: Lens) -> Iterator[Sprites]:
    stage = frame.threats("stage")
    if not stage.any():
        return
    shown = stage != ABSENT
    if view.belief:
        shown &= frame.threats_known_to() >> view.team & 1 != 0
    cells, size = frame.threats("cell"), max(body_radius(lens), 4)
    at, is_turret = lens.pixels(points_of(frame, cells)), frame.threats("is_turret") > 0
    fused = shown & (stage == WAITING)
    if fused.any():
        reach = threat_radii(view.replay, frame)[fused] * lens.cell
        closing = ((frame.threats("harms_at")[fused] - frame.tick + 1 - view.phase) / 60).clip(0, 1)
        yield sprites(Shape.DASHED, at[fused], reach, faded(ALARM, 0.8), ROUND, 1.5, 24)
        yield sprites(Shape.BOX, at[fused], reach * closing, faded(WHITE, 0.5), ROUND, 1)
    signs, turrets = shown & ~is_turret, shown & is_turret
    yield sprites(Shape.WARNING, at[signs], 1.5 * size, np.where(fused[signs, None], ALARM, ACCENT))
    if turrets.any():
        aims = _aims(history, cells[turrets].tolist())
        yield sprites(Shape.UNIT, at[turrets], 1.25 * UNIT_REACH * size, MUTED, 1, _HEXAGON, 6, 1, angle=aims)
