"""One shot that is only being weighed: whether there is a line for it, and its chance."""

from defilade.compiled import inline
from defilade.ecs.arms import chance_at, line_of_shot
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.parts import AimingParts, Basics, UnitPart
from defilade.ecs.rules import ruled_chance
from defilade.ecs.state import extent_of
from defilade.grid.footprints import squared_gap, view_from_square
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view

NO_SHOT = -1.0


@inline
def extent_or_none(state: UnitPart, slot: int) -> int:
    """NOBODY stands for a walker of one cell."""
    return 0 if slot == NOBODY else extent_of(state, slot)


@inline
def has_line(state: Basics, weapon: WeaponRow, cell: int, extent: int, other: int, other_extent: int) -> bool:
    """Whether a weapon could fire between two squares, either way. It looks from the first, so keep that one fixed."""
    if not (
        weapon.reach
        and weapon.least_reach <= squared_gap(state.grid, cell, extent, other, other_extent) <= weapon.reach
    ):
        return False
    if weapon.indirect:
        return True
    lines, (x, y) = state.work.lines, point_of(other, state.grid)
    reach = weapon.reach if extent or other_extent else weapon.view_reach
    return in_view(lines, view_from_square(lines, cell, reach, extent, other_extent), x, y)


@inline
def chance_of_shot(
    state: AimingParts, team: int, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int
) -> float:
    """As a team would judge it, if the two were at these cells; or NO_SHOT. Altitude is not checked."""
    extent, other_extent = extent_of(state, shooter), extent_or_none(state, target)
    if not has_line(state, weapon, cell, other_extent, origin, extent):
        return NO_SHOT
    start, end = line_of_shot(state, weapon, origin, extent, cell, other_extent)
    return ruled_chance(
        state, team, shooter, start, weapon, target, end, max(chance_at(state, weapon, start, end), 0.0)
    )
