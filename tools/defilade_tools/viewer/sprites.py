"""Everything but the ground is a sprite: one row of numbers, which shaders/sprite.frag turns into a shape."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Sprites = NDArray[np.float32]
COLUMNS = 16
CENTRE, HALF_SIZE, COLOUR, OPACITY, SHAPE, ANGLE, DETAILS = slice(0, 2), slice(2, 4), slice(4, 8), 7, 8, 9, 12
NOTHING: Sprites = np.zeros((0, COLUMNS), np.float32)
ROUND = 1e6  # a corner radius that makes a disc of any box
UNIT_REACH = 1.8  # a unit's sprite, with its barrel and health bar, against its body


class Shape(IntEnum):
    """Each is followed by its details."""

    BOX = 0  # corner radius; line width, or 0 if filled
    GLYPH = 1  # x and y in the atlas
    GLOW = 2
    STREAK = 3
    CROSS = 4
    ARROW = 5
    WARNING = 6
    UNIT = 7  # health, or -1 for an outline; form; emblem; 1 if armed
    DASHED = 8  # as a box; then how many dashes
    CONE = 9  # drawn apart from the rest, as shaders/cone.frag says


def sprites(shape: Shape, centres: Any, half_size: Any, colour: Any, *details: Any, angle: Any = 0) -> Sprites:
    """One at each of `centres`. The rest are one value or one each; `half_size` is complex, or real for a square."""
    rows = np.zeros((np.size(centres), COLUMNS), np.float32)
    pairs = rows.view(np.complex64)
    pairs[:, 0], pairs[:, 1] = centres, half_size if np.iscomplexobj(half_size) else half_size * (1 + 1j)
    rows[:, COLOUR], rows[:, SHAPE], rows[:, ANGLE] = colour, shape, angle
    for column, detail in enumerate(details, DETAILS):
        rows[:, column] = detail
    return rows


def lines(starts: Any, ends: Any, width: Any, colour: Any, shape: Shape = Shape.BOX) -> Sprites:
    along = ends - starts
    return sprites(shape, starts + along / 2, (abs(along) + width * (1 + 1j)) / 2, colour, ROUND, angle=np.angle(along))


def fade(rows: Sprites, opacity: Any) -> Sprites:
    rows[:, OPACITY] *= opacity
    return rows


def joined(parts: Sequence[Sprites]) -> Sprites:
    return np.concatenate([NOTHING, *parts])
