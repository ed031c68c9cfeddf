"""Terms of where friends are, and of the balance between their influence and the enemy's."""

import math

from defilade.compiled import F64, helper, inline, lowest_bit
from defilade.ecs.parts import ScoringParts, TacticalParts
from defilade.ecs.state import cell_of, extent_of, heat_on, side_of, team_bitmap
from defilade.grid.checks import PointLike
from defilade.grid.footprints import gap_between
from defilade.grid.moves import NOWHERE, point_of
from defilade.limits import MAX_SIDE
from defilade.tactics.candidates import box_of_candidates, is_friends_cell
from defilade.tactics.declaring import AboutPlace, Parameters, at_most, measure
from defilade.tactics.friendly import add_heat_of_kind, friendly_heat
from defilade.tactics.measuring import felt_at, fill, look_up_felt
from defilade.tactics.terms import FRIENDS, TARGET, Anchor, Term


class _Spacing(Parameters):
    up_to: float


@helper
def _friendly_round_candidates(state: ScoringParts) -> F64:
    context, here, radius = state.context, cell_of(state, state.context.slot), 0
    x, y = point_of(here, state.grid)
    for index in range(context.passing_count):
        candidate = context.candidates[context.passing[index]]
        radius = max(radius, abs(candidate.x - x), abs(candidate.y - y))
    return friendly_heat(state, side_of(state, context.slot), here, radius)


@measure("friendly")
def _friendly(state: ScoringParts, given: Parameters, values: F64) -> None:
    look_up_felt(state, _friendly_round_candidates(state), values)


@measure("friendly_without_self")
def _friendly_without_self(state: ScoringParts, given: Parameters, values: F64) -> None:
    slot, heat = state.context.slot, _friendly_round_candidates(state)
    if state.health[slot].alive:
        add_heat_of_kind(state, state.identity[slot].kind, cell_of(state, slot), heat, -1.0)
    look_up_felt(state, heat, values)
    if state.health[slot].alive:
        add_heat_of_kind(state, state.identity[slot].kind, cell_of(state, slot), heat, 1.0)


@inline
def _balance(ours: float, theirs: float) -> float:
    return ours / (ours + theirs) if theirs else 1.0


@measure("advantage")
def _advantage(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    context, threat = state.context, heat_on(state, state.context.slot)
    heat, theirs = (
        _friendly_round_candidates(state),
        0.0 if given.place == NOWHERE else felt_at(state, threat, given.place),
    )
    look_up_felt(state, heat, values)
    for index in range(context.passing_count):
        values[context.passing[index]] = _balance(values[context.passing[index]], theirs)


def advantage(place: Anchor | PointLike = TARGET) -> Term:
    """The layer "friendly" at the candidate, as a share of that plus the layer "threat" at `place`.

    It is 0.5 where the unit's group is as strong as the enemy's round `place`, and 1 where there is no threat.
    """
    return _advantage.about(place)


@measure("fire_superiority")
def _fire_superiority(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    context, threat = state.context, heat_on(state, state.context.slot)
    if given.place == NOWHERE:
        fill(state, values, 1.0)
        return
    ours = felt_at(state, friendly_heat(state, side_of(state, context.slot), given.place, 0), given.place)
    look_up_felt(state, threat, values)
    for index in range(context.passing_count):
        values[context.passing[index]] = _balance(ours, values[context.passing[index]])


def fire_superiority(place: Anchor | PointLike = TARGET) -> Term:
    """The layer "friendly" at `place`, as a share of that plus the layer "threat" at the candidate.

    `advantage` compares the two groups. This compares what each can bring to bear on the other.
    """
    return _fire_superiority.about(place)


@measure("support")
def _support(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    context = state.context
    if given.place == NOWHERE:
        fill(state, values, 1.0)
        return
    heat = _friendly_round_candidates(state)
    most = felt_at(state, friendly_heat(state, side_of(state, context.slot), given.place, 0), given.place)
    look_up_felt(state, heat, values)
    for index in range(context.passing_count):
        values[context.passing[index]] = min(values[context.passing[index]] / most, 1.0)


def support() -> Term:
    """The layer "friendly" at the candidate, as a share of its value at FRIENDS: low for a unit that has strayed.

    It is at most 1, and is 1 if there are no FRIENDS.
    """
    return _support.about(FRIENDS)


@measure("spacing")
def _spacing(state: TacticalParts, given: _Spacing, values: F64) -> None:
    context, most = state.context, min(given.up_to, MAX_SIDE)
    grid, slot, extent = state.grid, context.slot, extent_of(state, context.slot)
    margin, (left, top, right, bottom) = int(most) + extent, box_of_candidates(state)
    friends, count = context.scratch, 0
    claimed, left, right = team_bitmap(state, state.claimed, side_of(state, slot)), left - margin, right + margin
    for y in range(max(top - margin, 0), min(bottom + margin + 1, grid.height)):
        for column in range(max(left, 0) >> 6, (min(right, grid.width - 1) >> 6) + 1):
            taken = claimed[y * state.views.row_words + column] | state.anyone[y * state.views.row_words + column]
            while taken:
                x = 64 * column + lowest_bit(taken)
                taken &= taken - 1
                if left <= x <= right and is_friends_cell(state, slot, y * grid.width + x):
                    friends[count] = (y << 16) | x
                    count += 1
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate_x, candidate_y, least = context.candidates[which].x, context.candidates[which].y, 2**31
        for other in range(count):
            dx, dy = (friends[other] & 0xFFFF) - candidate_x, (friends[other] >> 16) - candidate_y
            least = min(least, gap_between(dx, dy, extent, 0) if extent else dx * dx + dy * dy)
        values[which] = min(math.sqrt(least), most)


def spacing(up_to: float = 3) -> Term:
    """The distance in cells to the nearest cell that a friend is in or has claimed; at most `up_to`."""
    return _spacing("spacing()", up_to=at_most(up_to, "up_to", MAX_SIDE))
