"""The shapes that squads march in."""

from typing import Literal, get_args

Formation = Literal["column", "line", "wedge"]
FORMATIONS: tuple[Formation, ...] = get_args(Formation)
COLUMN, LINE, WEDGE = range(3)
MOST_SPACING = 6
TRACK_ROOM = 63  # cells of a squad's track; few enough for a bit each in one number
DISMISSED, SCOUTING, MARCHING, HALTING = range(4)  # a formation's stage
