"""Where each rank of a formation belongs, and which unit should have it. The leader's rank is 0."""

import math

from defilade.compiled import I32, helper, inline
from defilade.ecs.formations import COLUMN, WEDGE
from defilade.ecs.parts import OrderParts
from defilade.ecs.state import cell_of, nav_of
from defilade.ecs.tables import SquadRow
from defilade.grid.moves import NOWHERE, can_reach, point_of, squared_distance
from defilade.systems.beelines import beeline, beeline_to, steps_between
from defilade.systems.tracks import AHEAD, LAST, find_defiles, heading_at, track_of

_WING = 7  # units to each side of the middle, beyond which another row begins
_DEEPEST = 48  # steps from the first row to the last; a squad that would be deeper is wider instead
_NEIGHBOURLY = 7  # steps
_SORTING_STRIDES = 128
_SORTING_PASSES = 8


@helper
def files_of(squad: SquadRow) -> int:
    """How many march abreast."""
    shape, spacing = squad.formation, squad.spacing
    rows = _DEEPEST // spacing + 1 - _WING * (shape == WEDGE)
    return max(1 if shape == COLUMN else 2 * _WING + 1, (squad.size + rows - 1) // rows)


@helper
def offset_of(squad: SquadRow, rank: int) -> tuple[int, int]:
    """How many steps a rank is behind the leader, and to its right, in the open."""
    shape, spacing, files = squad.formation, squad.spacing, files_of(squad)
    row, file = rank // files, rank % files
    out = (file + 1) >> 1
    return spacing * (row + min(out, _WING) * (shape == WEDGE)), spacing * out * squad.hand * (1 if file & 1 else -1)


@inline
def _rounded(value: float) -> int:
    """Halves go away from 0, so that left and right are alike."""
    return int(value + math.copysign(0.5, value))


@helper
def _cell_beside(state: OrderParts, slot: int, index: int, aside: int, inner: int) -> int:
    """So many steps to the right of the track, or NOWHERE if a unit there would be cut off from it.

    Far out on a wing it is enough to have a way from the place `inner`, if that is near.
    """
    track, grid = track_of(state, slot), nav_of(state, slot).grid
    (x, y), (across, down) = point_of(track[index], grid), heading_at(track, index, grid)
    scale = aside / max(abs(across), abs(down), 1)
    x, y = x - _rounded(down * scale), y + _rounded(across * scale)
    cell = y * grid.width + x
    if 0 <= x < grid.width and 0 <= y < grid.height and can_reach(grid, cell_of(state, slot), cell):
        has_neighbour = inner != NOWHERE and steps_between(inner, cell, grid) <= _NEIGHBOURLY < abs(aside)
        if has_neighbour and beeline(state, slot, inner, cell, track[index]):
            return cell
        # From a little further on or back too, so that a tree or a pillar does not fold a whole wing.
        for shift in (0, -2, 2, -4, 4):
            if beeline(state, slot, track[min(max(index + shift, 0), LAST)], cell, track[index]):
                return cell
    return NOWHERE


@helper
def _place_for(state: OrderParts, slot: int, index: int, aside: int, defiles: int, inner: int) -> int:
    """A place that does not fit gives up width for depth until it does, which makes a file of any shape."""
    side, width = 1 if aside > 0 else -1, abs(aside)
    while width > 0:
        # The squad narrows as it nears a defile, and widens as it leaves one.
        span = min(width, AHEAD) - 1
        near = (defiles >> max(index - span, 0)) & ((2 << (span + min(span, index))) - 1)
        cell = NOWHERE if near else _cell_beside(state, slot, index, side * width, inner)
        if cell != NOWHERE:
            return cell
        fold = 1 + width // 8
        width -= fold
        index = min(index + fold + (width == 0 and side < 0), LAST)  # the two wings interleave
    cell = track_of(state, slot)[index]
    return cell if can_reach(nav_of(state, slot).grid, cell_of(state, slot), cell) else NOWHERE


@helper
def set_places(state: OrderParts, squad: SquadRow, members: I32, lead: int) -> None:
    """Give each its place for when the leader is `lead` steps further on. With 0 these are places to stand in."""
    leader, last = members[0], 0
    for rank in range(len(members)):
        behind, aside = offset_of(squad, rank)
        last = max(last, AHEAD + behind + 2 * abs(aside))
    defiles = find_defiles(track_of(state, leader), last, nav_of(state, leader).grid) if lead else 0
    for rank in range(len(members)):
        behind, aside = offset_of(squad, rank)
        index = min(AHEAD - lead + behind, LAST)
        inner = state.marcher[members[rank - 2]].place if rank >= 2 else NOWHERE  # ranks go to the two wings in turn
        state.marcher[members[rank]].place = _place_for(state, members[rank], index, aside, defiles, inner)


@helper
def trade_places(state: OrderParts, members: I32, stride: int, minds_walls: bool) -> bool:
    """Let followers that are `stride` ranks apart trade, where that shortens their ways. True if any did.

    Going by squared distances, two whose ways would cross always trade.
    """
    grid, has_traded = state.grid, False
    for rank in range(1, len(members) - stride):
        one, other = members[rank], members[rank + stride]
        mine, theirs = state.marcher[one], state.marcher[other]
        if NOWHERE in (mine.place, theirs.place) or state.movement[one].nav != state.movement[other].nav:
            continue
        here, there = cell_of(state, one), cell_of(state, other)
        kept = squared_distance(here, mine.place, grid) + squared_distance(there, theirs.place, grid)
        if squared_distance(here, theirs.place, grid) + squared_distance(there, mine.place, grid) >= kept:
            continue
        if not minds_walls or (beeline_to(state, one, theirs.place) and beeline_to(state, other, mine.place)):
            mine.rank, theirs.rank, mine.place, theirs.place = theirs.rank, mine.rank, theirs.place, mine.place
            members[rank], members[rank + stride], has_traded = other, one, True
    return has_traded


@helper
def sort_out_places(state: OrderParts, members: I32) -> None:
    """Trade until no two would, or for a large squad until it has cost enough."""
    for _ in range(_SORTING_PASSES):
        has_traded = False
        for stride in range(min(len(members), _SORTING_STRIDES), 0, -1):
            has_traded |= trade_places(state, members, stride, False)
        if not has_traded:
            return
