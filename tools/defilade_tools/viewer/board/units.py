"""Units, wrecks, and the ghosts of enemies that a team remembers."""

from collections.abc import Iterator

import numpy as np

from defilade.compiled import F32, I64
from defilade.ecs.components import NOBODY
from defilade.replay.format import IN_VIEW, REMEMBERED, Header
from defilade_tools.alliances import allies_of
from defilade_tools.viewer.board.moment import Flags, Moment, Points, middles_of, points_of
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import MUTED, Livery
from defilade_tools.viewer.sprites import ANGLE, DETAILS, HALF_SIZE, ROUND, UNIT_REACH, Shape, Sprites, fade, sprites
from defilade_tools.viewer.view import View

FORMS = 7


def body_radius(lens: Lens) -> float:
    return max(0.47 * lens.cell, 2.4)


def body_radii(lens: Lens, sizes: F32) -> F32:
    """Of units of these sizes."""
    return np.asarray(np.maximum(0.47 * lens.cell * sizes, body_radius(lens)))


def noticed_at(now: Moment, team: int) -> Points:
    """The middle of each unit, where a team last noticed it."""
    return middles_of(points_of(now.frame, now.frame.contacts(team, "cell")), now.sizes)


def are_friends(view: View, teams: I64) -> Flags:
    """Which of these are the team in view, or its allies."""
    return np.isin(teams, allies_of(view.replay.setting.sides, view.team))


class Army:
    """How the units of one cast look. `types` has the first team to field each type, in the scenario or the cast."""

    def __init__(self, header: Header, liveries: list[Livery], cast: I64) -> None:
        numbers, self._teams, types = cast
        self.team_colours = np.array([livery.colour for livery in liveries], np.float32)
        self._full_health = np.array([kind.health for kind in header.types])[types]
        colours, emblems = self.team_colours[self._teams], np.array([each.emblem for each in liveries])[self._teams]
        armed = np.array([kind.range > 0 for kind in header.types])[types]
        nowhere = np.zeros(len(armed))
        self._bodies = sprites(Shape.UNIT, nowhere, 0, colours, 1, types % FORMS, emblems, armed)
        self._wrecks = fade(sprites(Shape.CROSS, nowhere, 0, 0.7 * colours + 0.3 * np.array(MUTED)), 0.7)
        fielded, rows = np.unique(types[numbers > 0], return_index=True)
        self.types: dict[int, int] = dict(zip(fielded.tolist(), self._teams[numbers > 0][rows].tolist(), strict=True))
        self.types |= {squad.type: squad.team for squad in reversed(header.squads)}

    def in_sight(self, view: View, now: Moment) -> Flags:
        """The units, living or dead, that are drawn where they are."""
        if not view.belief:
            return now.present
        sees_cell = view.replay.layer(now.frame, view.team, "visible").ravel()[now.frame.units("cell")] > 0
        sees_unit = now.frame.contacts(view.team, "known") == IN_VIEW
        # Nobody keeps track of neutrals, so they are seen as bodies are.
        is_tracked = now.alive & (np.array(view.replay.setting.sides)[self._teams] != NOBODY)
        return np.asarray(now.present & (are_friends(view, self._teams) | np.where(is_tracked, sees_unit, sees_cell)))

    def wrecks(self, now: Moment, shown: Flags, lens: Lens) -> Sprites:
        rows = np.flatnonzero(shown & ~now.alive)
        at = lens.pixels(middles_of(now.points[rows], now.sizes[rows]))
        return _placed(self._wrecks, rows, at, 0.7 * body_radii(lens, now.sizes[rows]))

    def living(self, now: Moment, shown: Flags, pixels: Points, lens: Lens) -> Sprites:
        self._bodies[:, ANGLE] = np.radians(now.frame.units("heading"))
        self._bodies[:, DETAILS] = now.frame.units("health") / self._full_health
        rows = np.flatnonzero(shown & now.alive)
        return _placed(self._bodies, rows, pixels[rows], UNIT_REACH * body_radii(lens, now.sizes[rows]))

    def ghosts(self, view: View, now: Moment, lens: Lens) -> Iterator[Sprites]:
        """One that was only heard is somewhere in a dashed circle."""
        frame = now.frame
        rows = np.flatnonzero(frame.contacts(view.team, "known") == REMEMBERED)
        pixels = lens.pixels(noticed_at(now, view.team)[rows])
        ghosts = _placed(self._bodies, rows, pixels, UNIT_REACH * body_radii(lens, now.sizes[rows]))
        ghosts[:, DETAILS] = -1
        ages = (frame.tick - frame.contacts(view.team, "noticed_at")[rows]) / max(view.replay.header.memory, 1)
        opacity, errors = 1 - 0.6 * ages.clip(0, 1), frame.contacts(view.team, "error")[rows]
        if (heard := errors > 0).any():
            at, reach = pixels[heard], (errors[heard] + 0.5 * now.sizes[rows[heard]]) * lens.cell
            colours = self.team_colours[self._teams[rows[heard]]]
            yield fade(sprites(Shape.BOX, at, reach, colours, ROUND), 0.1 * opacity[heard])
            yield fade(sprites(Shape.DASHED, at, reach, colours, ROUND, 1.5, 6 + 4 * errors[heard]), opacity[heard])
        yield fade(ghosts, opacity)


def _placed(table: Sprites, rows: I64, at: Points, halves: F32) -> Sprites:
    chosen = table.take(rows, axis=0)
    chosen.view(np.complex64)[:, 0], chosen[:, HALF_SIZE] = at, halves[:, None]
    return chosen
