"""Terms of what can be seen and shot. Sight is symmetric, so a place's one view answers for every candidate."""

from defilade.compiled import F64, helper, window
from defilade.ecs.arms import line_of_shot
from defilade.ecs.components import NOBODY
from defilade.ecs.navgrid import OPENNESS_RADIUS
from defilade.ecs.nearby import list_known_near
from defilade.ecs.parts import ScoringParts, TacticalParts
from defilade.ecs.rules import is_forbidden, may_be_forbidden
from defilade.ecs.state import State, contact_of, extent_of, nav_of, team_of
from defilade.ecs.workspace import VIEW_EFFORT, CandidateRow
from defilade.grid.checks import PointLike
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.moves import NOWHERE, point_of
from defilade.grid.sight import in_view, is_opaque, view_from, word_index
from defilade.tactics.candidates import box_of_candidates
from defilade.tactics.declaring import AboutPlace, Parameters, measure
from defilade.tactics.measuring import extents_about, fill
from defilade.tactics.shots import gap_to_squares
from defilade.tactics.terms import TARGET, Anchor, Term, as_place
from defilade.tactics.watchers import watcher

_CELLS_IN_OPENNESS = 49
_RADIUS_STEP = 16  # so that like questions share a cached view


@measure("sight_of")
def _sight_of(state: TacticalParts, given: AboutPlace, values: F64) -> None:
    context, views = state.context, state.views
    if given.place == NOWHERE:
        fill(state, values, 0.0)
        return
    (x, y), reach = point_of(given.place, state.grid), state.senses[context.slot].reach
    extent, own = extents_about(state, given.place)
    view = view_from_square(
        views, given.place, reach if extent or own else state.weapon[context.slot].view_reach, extent, own
    )
    is_wall = is_opaque(views, given.place) and not extent  # which is seen by any part, and not just its centre
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        if is_wall:
            state.work.effort += VIEW_EFFORT
            values[which] = in_view(views, view_from_square(views, candidate.cell, reach, own, 0), x, y)
        else:
            is_near = gap_between(candidate.x - x, candidate.y - y, extent, own) <= reach
            values[which] = is_near and in_view(views, view, candidate.x, candidate.y)


def sight_of(place: Anchor | PointLike = TARGET) -> Term:
    """1 where the unit would see `place` if it faced that way, else 0."""
    return _sight_of.about(place)


@measure("line_of_fire")
def _line_of_fire(state: TacticalParts, given: AboutPlace, values: F64) -> None:
    context, lines, weapon = state.context, state.work.lines, state.weapon[state.context.slot]
    if given.place == NOWHERE or not weapon.reach:
        fill(state, values, 0.0)
        return
    (x, y), (extent, own) = point_of(given.place, state.grid), extents_about(state, given.place)
    least, reach = weapon.least_reach, weapon.reach
    view = view_from_square(lines, given.place, reach if extent or own else weapon.view_reach, extent, own)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        is_in_range = least <= gap_between(candidate.x - x, candidate.y - y, extent, own) <= reach
        values[which] = is_in_range and (weapon.indirect != 0 or in_view(lines, view, candidate.x, candidate.y))
    if may_be_forbidden(state, weapon):
        slot, team, target = context.slot, team_of(state, context.slot), context.target
        if target != NOBODY and contact_of(state, team, target).cell != given.place:
            target = NOBODY
        for index in range(context.passing_count):
            which = context.passing[index]
            if values[which]:
                origin, impact = line_of_shot(state, weapon, context.candidates[which].cell, own, given.place, extent)
                values[which] = not is_forbidden(state, team, slot, origin, weapon, target, impact)


def line_of_fire(place: Anchor | PointLike = TARGET) -> Term:
    """1 where `place` would be in range of the unit's main weapon with nothing in the way, else 0."""
    return _line_of_fire.about(place)


@helper
def _strike_out_seen(state: ScoringParts, cell: int, extent: int, reach: int, values: F64) -> None:
    context = state.context
    view = view_from_square(state.views, cell, reach, extent, extent_of(state, context.slot))
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] *= not in_view(state.views, view, candidate.x, candidate.y)


@measure("hidden_from")
def _hidden_from(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    fill(state, values, 1.0 * (given.place != NOWHERE))
    if given.place != NOWHERE:
        (x, y), (left, top, right, bottom) = point_of(given.place, state.grid), box_of_candidates(state)
        radius = (max(x - left, right - x, y - top, bottom - y) + state.model.widest) * 3 // 2
        radius += _RADIUS_STEP - radius % _RADIUS_STEP
        _strike_out_seen(state, given.place, extents_about(state, given.place)[0], radius * radius, values)


@measure("dead_ground")
def _dead_ground(state: State, given: Parameters, values: F64) -> None:
    grid, team = state.grid, team_of(state, state.context.slot)
    left, top, right, bottom = box = box_of_candidates(state)
    fill(state, values, 1.0)
    middle = (top + bottom) // 2 * grid.width + (left + right) // 2
    enemies = list_known_near(
        state, team, middle, state.model.longest_view + 2 * state.model.widest + right - left + bottom - top
    )
    for number in range(enemies + state.threat_count):
        cell, reach = watcher(
            state, team, state.nearby[number] if number < enemies else state.slot_count + number - enemies
        )
        (x, y), extent = point_of(cell, grid), extent_of(state, state.nearby[number]) if number < enemies else 0
        if reach and gap_to_squares(box, extent_of(state, state.context.slot), x, y, extent) <= reach:
            _strike_out_seen(state, cell, extent, reach, values)


def dead_ground(place: Anchor | PointLike | None = None) -> Term:
    """1 where a crest, a wall, foliage or smoke hides the unit from `place`, at any distance; else 0.

    With no `place`: 1 where no known enemy or turret has both a clear line and the sight or the range to use it.
    """
    if place is None:
        return _dead_ground("dead_ground()")
    return _hidden_from(f"dead_ground({as_place(place)})", place=as_place(place))


@helper
def _open_cells_in_view(state: ScoringParts, candidate: CandidateRow) -> int:
    grid = nav_of(state, state.context.slot).grid
    view = view_from(state.views, candidate.cell, OPENNESS_RADIUS * OPENNESS_RADIUS)
    words, shift, count = state.views.cache.words, view.left & 63, 0
    for y in range(view.top, view.bottom + 1):
        seen = (words[word_index(view, view.left, y)] >> shift) & ~(-2 << (63 - shift))
        if view.right >> 6 != view.left >> 6:
            seen |= words[word_index(view, view.right, y)] << (64 - shift)
        row = window(grid.open, y * grid.width + view.left, view.right + 1 - view.left)
        for x in range(len(row)):
            count += row[x] & (seen >> x)
    return count


@measure("openness")
def _openness(state: ScoringParts, given: Parameters, values: F64) -> None:
    context, cached = state.context, nav_of(state, state.context.slot).openness
    state.work.effort += VIEW_EFFORT // 4 * context.passing_count  # they are small
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        if not cached[candidate.cell]:
            cached[candidate.cell] = 1 + _open_cells_in_view(state, candidate)
        values[which] = (cached[candidate.cell] - 1) / _CELLS_IN_OPENNESS


def openness() -> Term:
    """The share of the cells within 4 that are open and in view: low in corners and dead ends."""
    return _openness("openness()")
