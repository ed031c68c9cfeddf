"""A formation's track: the next cells of its leader's route, furthest first, then its cell, then those it has left."""

from defilade.compiled import I32, helper, inline, window
from defilade.ecs.formations import TRACK_ROOM
from defilade.ecs.parts import OrderParts, RoutePart
from defilade.ecs.state import cell_of, nav_of, steps_of
from defilade.grid.moves import NOWHERE, Grid, point_of
from defilade.systems.beelines import beeline_to, step_along, steps_between

AHEAD = 12  # the leader's index in its track
LAST = TRACK_ROOM - 1
_SMOOTHING = 4  # steps each way that a heading is taken over
_JAMB = 4  # cells to each side of a defile, of which at most one is open


@inline
def track_of(state: RoutePart, slot: int) -> I32:
    return window(state.tracks, state.identity[slot].squad * TRACK_ROOM, TRACK_ROOM)


@helper
def heading_at(track: I32, index: int, grid: Grid) -> tuple[int, int]:
    """A vector along the track; (0, 0) only if the track is one cell."""
    for span in range(_SMOOTHING, TRACK_ROOM, _SMOOTHING):
        x, y = point_of(track[max(index - span, 0)], grid)
        back_x, back_y = point_of(track[min(index + span, LAST)], grid)
        if x != back_x or y != back_y:
            return x - back_x, y - back_y
    return 0, 0


@helper
def lay_track(state: RoutePart, leader: int, across: int, down: int) -> None:
    """Make up the track of a leader that has yet to move, as though it had come along this vector."""
    track, cell, grid = track_of(state, leader), cell_of(state, leader), nav_of(state, leader).grid
    across, down = across * (2 * abs(across) > abs(down)), down * (2 * abs(down) > abs(across))  # of eight ways
    for index in range(TRACK_ROOM):
        behind = step_along(grid, cell, -across, -down) if index > AHEAD else NOWHERE
        cell = track[index] = cell if behind == NOWHERE else behind


@helper
def extend_track(track: I32, cell: int) -> None:
    """Put the leader on another cell. A step back takes the last one off."""
    if cell == track[AHEAD + 1]:
        for index in range(AHEAD, LAST):
            track[index] = track[index + 1]
    elif cell != track[AHEAD]:
        for index in range(LAST, AHEAD, -1):
            track[index] = track[index - 1]
        track[AHEAD] = cell


@helper
def look_ahead(state: RoutePart, leader: int) -> None:
    track, route, steps = track_of(state, leader), state.route[leader], steps_of(state, leader)
    for count in range(AHEAD):
        index = route.index + count
        track[AHEAD - 1 - count] = steps[index].cell if index < route.length else track[AHEAD - count]


@helper
def follow_leader(state: OrderParts, leader: int) -> None:
    """Bring the track up to date. A fast leader may have made several steps."""
    track, here = track_of(state, leader), cell_of(state, leader)
    if steps_between(here, track[AHEAD], state.grid) > 1:
        for index in range(beeline_to(state, leader, track[AHEAD]) - 2, 0, -1):
            extend_track(track, state.work.search.path[index])
    extend_track(track, here)
    look_ahead(state, leader)


@helper
def doubles_back(track: I32, grid: Grid) -> bool:
    """Whether the route ahead leads back through the squad."""
    x, y = point_of(track[AHEAD], grid)
    next_x, next_y = point_of(track[AHEAD - 2], grid)
    last_x, last_y = point_of(track[AHEAD + 2], grid)
    is_sharp = (next_x - x) * (x - last_x) + (next_y - y) * (y - last_y) < 0
    return is_sharp and steps_between(track[AHEAD - 2], track[AHEAD + 2], grid) <= 1


@helper
def _is_walled(grid: Grid, cell: int, across: int, down: int) -> bool:
    x, y = point_of(cell, grid)
    gaps = 0
    for _ in range(_JAMB):
        x, y = x + across, y + down
        gaps += 0 <= x < grid.width and 0 <= y < grid.height and grid.open[y * grid.width + x] != 0
    return gaps <= 1


@helper
def find_defiles(track: I32, last: int, grid: Grid) -> int:
    """A bit for each cell of the track, up to `last`, that is in a door, on a bridge or in a narrow passage."""
    defiles = 0
    for index in range(min(last, LAST) + 1):
        for across in range(2):
            down = 1 - across
            if _is_walled(grid, track[index], across, down) and _is_walled(grid, track[index], -across, -down):
                defiles |= 1 << index
    return defiles
