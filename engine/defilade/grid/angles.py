"""Headings and cones, in arithmetic that is the same on every platform.

A heading is whole degrees from east, turning towards south: clockwise on a screen.
"""

import math
from typing import Any, Literal, get_args

import numpy as np

from defilade.compiled import helper, inline, kernel
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number
from defilade.grid.moves import STEPS

Compass = Literal["east", "west", "south", "north", "southeast", "southwest", "northeast", "northwest"]
COMPASS: tuple[Compass, ...] = get_args(Compass)  # by direction
FULL_CIRCLE = 360
HEADINGS = tuple(round(math.degrees(math.atan2(dy, dx))) % FULL_CIRCLE for dx, dy in STEPS)  # by direction
_HALF_DEGREES = 2 * FULL_CIRCLE
# Rounded well above the bits in which platforms differ, so the table has a circle's symmetries exactly.
_COSINES = np.rint(np.cos(np.radians(np.arange(_HALF_DEGREES) / 2)) * 2**20).astype(np.int64)


def as_heading(facing: Any) -> int:
    """From a point of the compass in any letter case, or from degrees."""
    if not isinstance(facing, str):
        return round(as_number(facing, "a heading", -1e9, 1e9)) % FULL_CIRCLE
    if facing.lower() not in COMPASS:
        raise DefiladeError(unknown("direction", facing, COMPASS))
    return HEADINGS[COMPASS.index(facing.lower())]


@inline
def arc_degrees(cosine: float) -> float:
    """arccos to 0.01°, by Abramowitz and Stegun 4.4.45: the library's last bits differ by platform."""
    x = min(abs(cosine), 1.0)
    angle = math.sqrt(1 - x) * (1.5707288 + x * (-0.2121144 + x * (0.0742610 - 0.0187293 * x))) * (180 / math.pi)
    return angle if cosine >= 0 else 180 - angle


@helper
def heading_of(dx: int, dy: int) -> int:
    """Of an offset that is not (0, 0)."""
    off_axis = int(arc_degrees(abs(dx) / math.sqrt(dx * dx + dy * dy)) + 0.5)
    from_east = 180 - off_axis if dx < 0 else off_axis
    return (-from_east if dy < 0 else from_east) % FULL_CIRCLE


@helper
def vector_of(half_degrees: int) -> tuple[int, int]:
    return int(_COSINES[half_degrees % _HALF_DEGREES]), int(_COSINES[(half_degrees - 180) % _HALF_DEGREES])


@helper
def _where_positive(slope: int, constant: int) -> int:
    """A bit for each i from 0 to 63 at which slope × i + constant is at least 0."""
    if slope == 0:
        return -int(constant >= 0)
    edge = min(max(-(constant // slope) if slope > 0 else constant // -slope + 1, 0), 64)
    from_edge = 0 if edge == 64 else -1 << edge
    return from_edge if slope > 0 else ~from_edge


@helper
def cone_bits(heading: int, fov: int, dx: int, dy: int) -> int:
    """Of the 64 cells that begin at an offset and run east, a bit for each inside a cone or on its edge."""
    left_x, left_y = vector_of(2 * heading - fov)
    right_x, right_y = vector_of(2 * heading + fov)
    past_left = _where_positive(-left_y, left_x * dy - left_y * dx)
    short_of_right = _where_positive(right_y, right_y * dx - right_x * dy)
    return past_left & short_of_right if fov <= 180 else past_left | short_of_right


@kernel
def is_in_cone(heading: int, fov: int, dx: int, dy: int) -> bool:
    return cone_bits(heading, fov, dx, dy) & 1 != 0
