"""Units, wrecks, and the ghosts of enemies that a team remembers."""

import numpy as np

from defilade.compiled import I64
from defilade.grid.moves import STEPS
from defilade.replay import Replay
from defilade.replay.format import IN_VIEW, REMEMBERED
from defilade_tools.viewer.board.history import Flags, Moment, Points, points_of
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import MUTED, liveries
from defilade_tools.viewer.sprites import ANGLE, DETAILS, UNIT_REACH, Shape, Sprites, fade, sprites
from defilade_tools.viewer.view import View

FORMS = 7
_ANGLES = np.array([np.arctan2(dy, dx) for dx, dy in STEPS], np.float32)


def body_radius(lens: Lens) -> float:
    return max(0.47 * lens.cell, 2.4)


class Army:
    """What never changes about the units of a replay."""

    def __init__(self, replay: Replay) -> None:
        types, self._teams = replay.header.types, replay.unit_teams
        self.liveries = liveries([team.name for team in replay.header.teams])
        self.colours = np.array([livery.colour for livery in self.liveries], np.float32)[self._teams]
        self.full_health = np.array([kind.health for kind in types])[replay.unit_types]
        emblems = np.array([livery.emblem for livery in self.liveries])[self._teams]
        armed = np.array([kind.range > 0 for kind in types])[replay.unit_types]
        nowhere = np.zeros(len(armed))
        self._bodies = sprites(Shape.UNIT, nowhere, 0, self.colours, 1, replay.unit_types % FORMS, emblems, armed)
        self._wrecks = fade(sprites(Shape.CROSS, nowhere, 0, 0.7 * self.colours + 0.3 * np.array(MUTED)), 0.7)

    def in_sight(self, view: View, now: Moment) -> Flags:
        """The units, living or dead, that are drawn where they are."""
        if not view.belief:
            return np.ones(len(self._teams), bool)
        sees_cell = view.replay.layer(now.frame, view.team, "visible").ravel()[now.frame.units("cell")] > 0
        sees_unit = now.frame.contacts(view.team, "known") == IN_VIEW
        return np.asarray((self._teams == view.team) | np.where(now.alive, sees_unit, sees_cell))

    def wrecks(self, now: Moment, shown: Flags, lens: Lens) -> Sprites:
        rows = np.flatnonzero(shown & ~now.alive)
        return _placed(self._wrecks, rows, lens.pixels(now.points[rows]), 0.7 * body_radius(lens))

    def living(self, now: Moment, shown: Flags, pixels: Points, lens: Lens) -> Sprites:
        self._bodies[:, ANGLE] = _ANGLES[now.frame.units("facing")]
        self._bodies[:, DETAILS] = now.frame.units("health") / self.full_health
        rows = np.flatnonzero(shown & now.alive)
        return _placed(self._bodies, rows, pixels[rows], UNIT_REACH * body_radius(lens))

    def ghosts(self, view: View, now: Moment, lens: Lens) -> Sprites:
        frame = now.frame
        rows = np.flatnonzero(frame.contacts(view.team, "known") == REMEMBERED)
        pixels = lens.pixels(points_of(frame, frame.contacts(view.team, "cell")[rows]))
        ghosts = _placed(self._bodies, rows, pixels, UNIT_REACH * body_radius(lens))
        ghosts[:, DETAILS] = -1
        ages = (frame.tick - frame.contacts(view.team, "noticed_at")[rows]) / max(view.replay.header.memory, 1)
        return fade(ghosts, 1 - 0.6 * ages.clip(0, 1))


def _placed(table: Sprites, rows: I64, at: Points, half: float) -> Sprites:
    chosen = table.take(rows, axis=0)
    pairs = chosen.view(np.complex64)
    pairs[:, 0], pairs[:, 1] = at, complex(half, half)
    return chosen
