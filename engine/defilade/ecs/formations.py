"""The shapes that squads march in, and how an order holds one."""

from typing import Literal, get_args

from defilade.compiled import inline

Formation = Literal["column", "line", "wedge"]
FORMATIONS: tuple[Formation, ...] = get_args(Formation)
COLUMN, LINE, WEDGE = range(3)
MOST_SPACING = 6
TRACK_ROOM = 63  # cells of a squad's track; few enough for a bit each in one number
DISMISSED, SCOUTING, MARCHING, HALTING = range(4)  # a formation's stage
_SHAPES = len(FORMATIONS)


def pattern_of(formation: Formation, spacing: int) -> int:
    """A shape and a spacing as one number, which a march keeps in place of how often it thinks."""
    return FORMATIONS.index(formation) + _SHAPES * (spacing - 1)


def _unpack(pattern: int) -> tuple[int, int]:
    """Any number gives a shape and a spacing, as it may come from a replay."""
    return pattern % _SHAPES, 1 + pattern // _SHAPES % MOST_SPACING


shape_and_spacing = inline(_unpack)


def formation_of(pattern: int) -> Formation:
    """The name of a pattern's shape."""
    return FORMATIONS[_unpack(pattern)[0]]
