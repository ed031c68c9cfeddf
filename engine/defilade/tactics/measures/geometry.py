"""Terms of distance, angle, height and cover. With no place to measure from, each is 0."""

import math

from defilade.compiled import F64, inline
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import QueryPart, ScoringParts, TacticalParts
from defilade.ecs.state import contact_of, team_of
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import COMPASS, Compass, arc_degrees
from defilade.grid.checks import PointLike
from defilade.grid.cover import is_shielded
from defilade.grid.footprints import gap_between
from defilade.grid.moves import NOWHERE, point_of, step_x, step_y
from defilade.tactics.candidates import cosine_between
from defilade.tactics.declaring import AboutPlace, Cell, Parameters, look_up, measure
from defilade.tactics.measuring import TARGETS_DISTANCE, extents_about, fill
from defilade.tactics.terms import SELF, TARGET, Anchor, Term, as_place


class _Side(Parameters):
    direction: int


class _Flank(Parameters):
    place: Cell
    front: Cell
    has_front: int


@inline
def _distances(state: ScoringParts, place: int, unit: float, values: F64) -> None:
    context, (x, y), (extent, own) = state.context, point_of(max(place, 0), state.grid), extents_about(state, place)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        dx, dy = candidate.x - x, candidate.y - y
        gap = gap_between(dx, dy, extent, own) if extent or own else dx * dx + dy * dy
        values[which] = 0.0 if place == NOWHERE else math.sqrt(gap) / unit


@measure("distance_to", target_use=TARGETS_DISTANCE)
def _distance_to(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    _distances(state, given.place, 1.0, values)


def distance_to(place: Anchor | PointLike = TARGET) -> Term:
    """The straight-line distance to `place`, in cells. Between wide units it is that of their nearest cells."""
    return _distance_to.about(place)


@measure("range_to")
def _range_to(state: TacticalParts, given: AboutPlace, values: F64) -> None:
    slot = state.context.slot
    furthest = state.model.kinds[state.identity[slot].kind].range if state.model.ask_chance else math.inf
    _distances(state, given.place, max(min(state.weapon[slot].range, furthest), 1.0), values)


def range_to(place: Anchor | PointLike = TARGET) -> Term:
    """The distance to `place` as a share of the range of the unit's main weapon: 1 is at its limit.

    An unarmed unit counts as having a range of 1.
    """
    return _range_to.about(place)


@inline
def _shielding(state: ScoringParts, place: int, is_of_place: bool, values: F64) -> None:
    """Whether cover shields each candidate from a place, or the place from it, between their nearest cells."""
    context, (extent, own) = state.context, extents_about(state, place)
    x, y = point_of(max(place, 0), state.grid)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        near_x, near_y = min(max(x, candidate.x), candidate.x + own), min(max(y, candidate.y), candidate.y + own)
        far_x, far_y = min(max(near_x, x), x + extent), min(max(near_y, y), y + extent)
        if is_of_place:
            near_x, near_y, far_x, far_y = far_x, far_y, near_x, near_y
        shelter = state.shelter[near_y * state.grid.width + near_x]
        values[which] = place != NOWHERE and is_shielded(shelter, far_x - near_x, far_y - near_y)


@measure("cover_from")
def _cover_from(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    _shielding(state, given.place, False, values)


@measure("cover_from_side")
def _cover_from_side(state: QueryPart, given: _Side, values: F64) -> None:
    context = state.context
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = (state.shelter[candidate.cell] >> (given.direction & 7)) & 1


def cover_from(place: Anchor | PointLike | Compass = TARGET) -> Term:
    """1 where cover shields the unit from `place`, which may also be a direction such as "north"; else 0.

    The corner of a wall counts if the rules have `corner_cover`.
    """
    if not isinstance(place, str):
        return _cover_from.about(place)
    if place not in COMPASS:
        raise DefiladeError(unknown("direction", place, COMPASS))
    return _cover_from_side(f"cover_from({place})", direction=COMPASS.index(place))


@measure("target_in_cover")
def _target_in_cover(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    _shielding(state, given.place, True, values)


def target_in_cover() -> Term:
    """1 where cover would shield TARGET from the unit, else 0."""
    return _target_in_cover("target_in_cover()", place=TARGET)


@measure("flank_angle")
def _flank_angle(state: ScoringParts, given: _Flank, values: F64) -> None:
    context, (x, y) = state.context, point_of(max(given.place, 0), state.grid)
    front_x, front_y = point_of(max(given.front, 0), state.grid)
    front_x, front_y = front_x - x, front_y - y
    if not given.has_front and context.target != NOBODY:
        facing = contact_of(state, team_of(state, context.slot), context.target).facing
        front_x, front_y = step_x(facing), step_y(facing)
    is_missing = given.place == NOWHERE or (given.has_front != 0 and given.front == NOWHERE)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = (
            0.0 if is_missing else arc_degrees(cosine_between(candidate.x - x, candidate.y - y, front_x, front_y))
        )


def flank_angle(place: Anchor | PointLike = TARGET, *, front: Anchor | PointLike | None = None) -> Term:
    """How far round `place` the cell is from its front, in degrees: 0 is head on, 90 beside it and 180 behind.

    Its front faces the place `front`. By default TARGET faces as it was last seen to, and any other place faces the
    unit.
    """
    if front is None and place is not TARGET:
        front = SELF
    return _flank_angle.about(place, front=None if front is None else as_place(front), has_front=int(front is not None))


@measure("elevation")
def _elevation(state: QueryPart, given: Parameters, values: F64) -> None:
    if len(state.model.heights):
        look_up(state, state.model.heights, values)
    else:
        fill(state, values, 0.0)


def elevation() -> Term:
    """The height of the ground, in cell widths; 0 on a map without heights."""
    return _elevation("elevation()")


@measure("height_above")
def _height_above(state: QueryPart, given: AboutPlace, values: F64) -> None:
    context, heights = state.context, state.model.heights
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = (
            heights[candidate.cell] - heights[given.place] if len(heights) and given.place != NOWHERE else 0.0
        )


def height_above(place: Anchor | PointLike = TARGET) -> Term:
    """By how much the ground is higher than at `place`, in cell widths; negative if it is lower."""
    return _height_above.about(place)
