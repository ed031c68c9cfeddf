"""Cones of vision, as shaders/cone.frag reads them."""

import functools
import itertools
import math

import numpy as np

from defilade.compiled import F64, I64, U8
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.sight import Sight
from defilade.replay import Frame, Replay
from defilade_tools.viewer.board.moment import Flags, Moment, Points
from defilade_tools.viewer.board.units import Army
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.memo import Memo, Same
from defilade_tools.viewer.sprites import Shape, Sprites, fade, sprites

_MOST_ROWS = 4096  # of the texture; this also bounds the work of a frame
_Viewpoint = tuple[int, float, int]  # a unit's cell, its sight and its size


def _margin(sight: float, size: int) -> int:
    """Cells from the middle of a view's square to its edge."""
    return math.ceil(sight) + size


class Cones:
    """Each is cut to what walls, crests and smoke leave in view."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._memo = replay, Memo()
        self._fovs = np.array([kind.fov for kind in replay.setting.types])
        self.has_cones = bool((self._fovs < FULL_CIRCLE).any())
        self._has_heights = replay.setting.terrain.heights is not None
        self._sight: Sight | None = None
        self._codes: U8 | None = None
        self._squares: dict[_Viewpoint, U8] = {}

    def draw(
        self, now: Moment, army: Army, shown: Flags, inspected: int | None, pixels: Points, lens: Lens
    ) -> tuple[Sprites, U8] | None:
        """The sprites, and the texture of views that they point into. None if there is no cone to show."""
        if not (self.has_cones or (self._has_heights and inspected is not None)):
            return None
        frame = now.frame
        sights = np.minimum(frame.units("sight"), math.hypot(*lens.shape))
        rows = self._choose(now, shown & now.alive & (sights > 0), inspected, sights * lens.cell, pixels, lens)
        sizes = now.sizes[rows].astype(np.int64).tolist()
        viewpoints = list(zip(frame.units("cell")[rows].tolist(), sights[rows].tolist(), sizes, strict=True))
        margins = np.array([_margin(sight, size) for _, sight, size in viewpoints], np.int64)
        ends = np.cumsum(2 * margins + 1)
        if not (count := int((ends <= _MOST_ROWS).sum())):
            return None
        rows, margins, ends, viewpoints = rows[:count], margins[:count], ends[:count], viewpoints[:count]
        sights = sights + (now.sizes - 1) / 2  # from its middle
        views = self._memo("views", (Same(frame.codes), viewpoints), lambda: self._stack(frame, viewpoints))
        # A unit glides behind its cell, and its view must stay on the grid.
        middles = margins + 0.5 + 1j * (ends - margins - 0.5) + (pixels - lens.pixels(now.points))[rows] / lens.cell
        details = middles.real, middles.imag, np.radians(self._fovs[now.cast[2, rows]] / 2), sights[rows]
        colours, headings = army.team_colours[now.cast[1, rows]], np.radians(frame.units("heading")[rows])
        cones = sprites(Shape.CONE, pixels[rows], sights[rows] * lens.cell, colours, *details, angle=headings)
        return fade(cones, np.where(rows == inspected, 1, 0.75 if inspected is None else 0.4)), views

    def _choose(self, now: Moment, able: Flags, inspected: int | None, reach: F64, at: Points, lens: Lens) -> I64:
        """The inspected unit first. Among hills, even all-round sight is worth showing for it."""
        gaps, box = at - lens.box.centre, lens.box
        is_near = (abs(gaps.real) < box.width / 2 + reach) & (abs(gaps.imag) < box.height / 2 + reach)
        is_inspected = np.arange(len(able)) == inspected
        rows = np.flatnonzero(
            able & is_near & ((self._fovs[now.cast[2]] < FULL_CIRCLE) | (is_inspected & self._has_heights))
        )
        return rows[np.argsort(~is_inspected[rows], kind="stable")]

    def _stack(self, frame: Frame, viewpoints: list[_Viewpoint]) -> U8:
        if self._sight is None or frame.codes is not self._codes:
            self._sight = Sight(self._replay.terrain(frame), self._replay.setting.rules.eye)
            self._codes, self._squares = frame.codes, {}
        kept, sight = self._squares, self._sight
        self._squares = {each: kept[each] if each in kept else _square(sight, *each) for each in viewpoints}
        squares = [self._squares[each] for each in viewpoints]
        width = max(map(len, squares))
        return np.concatenate([np.pad(square, ((0, 0), (0, width - len(square)))) for square in squares])


def _square(sight: Sight, cell: int, radius: float, size: int) -> U8:
    """The cells round a viewpoint that it has a line to. The shader draws the rim, so this goes a little further."""
    (y, x), margin = divmod(cell, sight.terrain.width), _margin(radius, size)
    top, left = max(y - margin, 0), max(x - margin, 0)
    box, terrain = np.s_[top : y + margin + 1, left : x + margin + 1], sight.terrain
    eyes = itertools.product(range(x, min(x + size, terrain.width)), range(y, min(y + size, terrain.height)))
    seen = functools.reduce(np.logical_or, (sight.field_of_view(eye, radius + 1.5)[box] for eye in eyes))
    # A wall is seen too, but a cone that lay on it would seem to pass through.
    seen = seen & (terrain.walkable[box] | terrain.transparent[box])
    square = np.zeros((2 * margin + 1, 2 * margin + 1), np.uint8)
    square[top - y + margin :, left - x + margin :][: seen.shape[0], : seen.shape[1]] = seen * np.uint8(255)
    return square
