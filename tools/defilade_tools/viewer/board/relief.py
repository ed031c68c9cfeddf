"""Heights, as shaders/relief.glsl reads them."""

import math
from typing import NamedTuple

import numpy as np

from defilade.compiled import F32
from defilade.grid.mobility import ON_FOOT
from defilade.grid.relief import cliff_moves, hillshade
from defilade.replay.setting import Setting
from defilade_tools.viewer.camera import Patch

_MOST_CONTOURS = 12


class Relief(NamedTuple):
    """`cells` has, for each: its height in contour intervals, its light, its cliffs, and its share of the top."""

    cells: F32
    interval: float  # between contours, in cell widths
    has_cliffs: bool

    def image(self, patch: Patch) -> F32:
        """The part that is in view."""
        return np.ascontiguousarray(self.cells[patch])


def _interval(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / _MOST_CONTOURS))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power * _MOST_CONTOURS >= span)


def relief_of(setting: Setting) -> Relief | None:
    """None for a level map. A cliff is what stops the worst climber of the battle."""
    heights = setting.terrain.heights
    if heights is None or not (span := float(np.ptp(heights))):
        return None
    climb = min((kind.climb for kind in setting.types if not kind.flies), default=ON_FOOT.climb)
    cliffs, interval, lowest = cliff_moves(heights, climb), _interval(span), heights.min()
    cells = np.zeros((*heights.shape, 4), np.float32)
    cells[..., 0], cells[..., 1] = heights / interval - lowest // interval, hillshade(heights)
    cells[..., 2], cells[..., 3] = 0 if cliffs is None else cliffs, (heights - lowest) / span
    return Relief(cells, interval, cliffs is not None)
