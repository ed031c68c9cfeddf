"""Listing a query's candidates."""

import math

from defilade.compiled import F64, helper, inline
from defilade.compiled.indirect import call_at
from defilade.ecs.components import NOBODY
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.nearby import next_on_cell
from defilade.ecs.parts import KnowledgePart, QueryPart, RoutePart, ScoringParts, TacticalParts, UnitPart
from defilade.ecs.state import (
    can_stand,
    cell_of,
    claimant,
    contact_of,
    extent_of,
    is_free_for,
    nav_of,
    side_of,
    team_of,
)
from defilade.ecs.tables import QueryPlan
from defilade.ecs.vocabulary import Vocabulary
from defilade.ecs.workspace import NOT_WEIGHED
from defilade.grid.areas import Box
from defilade.grid.cache import Entry, allot, entry_for, fetch_entry, key_of
from defilade.grid.checks import as_cell
from defilade.grid.footprints import square_at
from defilade.grid.frontier import Frontier, aim_at, flood, restart, seed
from defilade.grid.moves import NOWHERE, Grid, can_reach, point_of, squared_distance
from defilade.tactics.friendly import strongest_friend
from defilade.tactics.generators import SOURCES
from defilade.tactics.terms import FRIENDS, GOAL, HOME, NOISE, SELF, TARGET, Anchor, Place

# A verdict is one of these, or the number of the term that rejected the cell.
PASSED, TAKEN, NO_WAY, OCCUPIED = -1, -2, -3, -4
FIXED_VERDICTS = {TAKEN: "a claim or an enemy there", NO_WAY: "no way there", OCCUPIED: "a friend there"}
AT_SELF, AT_TARGET, AT_GOAL, AT_HOME, AT_NOISE = SELF.value, TARGET.value, GOAL.value, HOME.value, NOISE.value
AT_FRIENDS = FRIENDS.value
REACHABLE, COVER_SPOTS, POINTS = (SOURCES.index(name) for name in ("reachable", "cover_spots", "points"))
_FLOOD_STRIDE = 4.0
_RADIUS_PARTS = 8
_ROUNDING = 1e-9
_STEPS_TO_PASS = 8  # the time, in its own steps, after which a unit that has not moved is standing
_FARTHEST = 2**33  # a walk, as far as a cache's key has room for


def place_code(vocabulary: Vocabulary, place: Place | None, name: str = "a query's point") -> int:
    """A cell, an Anchor's value, or NOWHERE."""
    if place is None or isinstance(place, Anchor):
        return NOWHERE if place is None else int(place.value)
    return as_cell(place, vocabulary.width, vocabulary.height, name)


@helper
def resolve(state: KnowledgePart, slot: int, place: int, target: int, goal: int) -> int:
    """A place as a cell; NOWHERE for the target or a noise when there is none."""
    if place == AT_TARGET:
        return NOWHERE if target == NOBODY else contact_of(state, team_of(state, slot), target).cell
    if place == AT_SELF:
        return cell_of(state, slot)
    if place == AT_FRIENDS:
        return strongest_friend(state, slot)
    if place == AT_NOISE:
        return state.hearing[slot].cell if state.has_hearing else NOWHERE
    if place == AT_GOAL and goal != NOWHERE:
        return goal
    return state.identity[slot].home if place in (AT_GOAL, AT_HOME) else place


@inline
def place_cell(state: ScoringParts, place: int) -> int:
    """A place of the running query."""
    return resolve(state, state.context.slot, place, state.context.target, state.context.goal)


@inline
def cosine_between(x: int, y: int, other_x: int, other_y: int) -> float:
    lengths = math.sqrt((x * x + y * y) * (other_x * other_x + other_y * other_y))
    return (x * other_x + y * other_y) / lengths if lengths else 1.0


@inline
def box_of_candidates(state: QueryPart) -> Box:
    """Round those that are still in the running."""
    context, left, top, right, bottom = state.context, state.grid.width, state.grid.height, 0, 0
    for index in range(context.passing_count):
        candidate = context.candidates[context.passing[index]]
        left, top, right, bottom = (
            min(left, candidate.x),
            min(top, candidate.y),
            max(right, candidate.x),
            max(bottom, candidate.y),
        )
    return left, top, right, bottom


@inline
def reach_of_candidates(state: QueryPart, cell: int) -> int:
    """The squared distance from a cell to the furthest that is still in the running."""
    context, furthest = state.context, 0
    for index in range(context.passing_count):
        furthest = max(furthest, squared_distance(cell, context.candidates[context.passing[index]].cell, state.grid))
    return furthest


@inline
def _friend_in(state: UnitPart, slot: int, cell: int) -> int:
    other = int(state.occupant[cell])
    while other != NOBODY and (other == slot or side_of(state, other) != side_of(state, slot)):
        other = next_on_cell(state, other)
    return other


@helper
def friend_under(state: UnitPart, slot: int, cell: int) -> int:
    """A friend in one of the cells that a unit would cover at `cell`, or NOBODY."""
    (left, top, right, bottom), width = square_at(state.grid, cell, extent_of(state, slot)), state.grid.width
    for y in range(top, bottom):
        for covered in range(y * width + left, y * width + right):
            friend = _friend_in(state, slot, covered)
            if friend != NOBODY:
                return friend
    return NOBODY


@helper
def _is_filled_by_friend(state: RoutePart, slot: int, cell: int) -> bool:
    """One that is only passing through a unit's claim leaves it good, or a queue in a doorway would never settle."""
    friend = friend_under(state, slot, cell)
    if friend == NOBODY or cell == cell_of(state, slot):
        return False
    movement, claim = state.movement[friend], state.claim[slot]
    is_passing = movement.moved_at > 0 and state.tick - movement.moved_at <= _STEPS_TO_PASS * movement.step_ticks
    return not (is_passing and cell == claim.cell and claim.is_chosen)


@inline
def is_friends_cell(state: RoutePart, slot: int, cell: int) -> bool:
    """Whether another unit of its side has claimed a cell, or is in it."""
    return claimant(state, side_of(state, slot), cell) not in (NOBODY, slot) or _friend_in(state, slot, cell) != NOBODY


@inline
def last_step_from(nav: NavGrid, walk: float) -> float:
    """How far a flood must go for every label up to `walk` to be exact."""
    return walk - nav.cheapest + _ROUNDING


@helper
def flood_to_candidates(state: QueryPart, frontier: Frontier, grid: Grid, cost: F64, most: float) -> float:
    """Spread a seeded frontier until it has settled every passing candidate, or to `most`. Returns how far it went."""
    context = state.context
    limit = 0.0
    for index in range(context.passing_count):
        cell = context.candidates[context.passing[index]].cell
        while frontier.labels[cell] > limit and limit < most and frontier.waiting:
            limit = min(limit + _FLOOD_STRIDE, most)
            flood(frontier, grid, cost, 1.0, limit)
    return limit if frontier.waiting else math.inf


@helper
def walk_to_candidates(state: ScoringParts, all_round: bool) -> None:
    """Put the cost of the unit's walk to each candidate in the labels of the context's `walk`, unless it is there.

    With `all_round`, also that to each cell that is no further than some candidate.
    """
    context, nav = state.context, nav_of(state, state.context.slot)
    if context.has_walked and not (all_round and context.walk.pull):
        return
    restart(context.walk, False, 0)
    seed(context.walk, cell_of(state, context.slot), 0.0)
    context.has_walked = True
    if context.walk_radius >= 0:
        flood(context.walk, nav.grid, nav.ground, 1.0, last_step_from(nav, context.walk_radius))
    else:
        if not all_round:
            aim_at(context.walk, nav.grid, box_of_candidates(state), nav.cheapest)
        flood_to_candidates(state, context.walk, nav.grid, nav.ground, math.inf)


@helper
def _cache_walks(nav: NavGrid, frontier: Frontier, entry: Entry, cell: int, radius: float, key: int) -> None:
    count = 0
    restart(frontier, False, 0)
    seed(frontier, cell, 0.0)
    flood(frontier, nav.grid, nav.ground, 1.0, last_step_from(nav, radius))
    left, top = right, bottom = point_of(cell, nav.grid)
    for index in range(frontier.seen_count):
        x, y = point_of(frontier.seen[index], nav.grid)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        count += frontier.labels[frontier.seen[index]] <= radius
    # A cell beside the box may become cheap enough to come within it, and its moves depend on its own neighbours.
    entry.left, entry.top, entry.right, entry.bottom = max(left - 1, 0), max(top - 1, 0), right + 1, bottom + 1
    allot(nav.walks, cell, key, 2 * count)
    word = entry.start
    for index in range(frontier.seen_count):
        if frontier.labels[frontier.seen[index]] <= radius:
            x, y = point_of(frontier.seen[index], nav.grid)
            nav.walks.words[word], nav.walks.floats[word + 1] = y << 16 | x, frontier.labels[frontier.seen[index]]
            word += 2


@inline
def _add(state: QueryPart, x: int, y: int) -> None:
    context = state.context
    candidate = context.candidates[context.candidate_count]
    candidate.cell, candidate.x, candidate.y = y * state.grid.width + x, x, y
    context.candidate_count += 1


@helper
def _sort_walks(nav: NavGrid, entry: Entry) -> None:
    """By insertion, as a flood finds them nearly in order."""
    words, costs = nav.walks.words, nav.walks.floats
    for word in range(entry.start + 2, entry.start + entry.length, 2):
        point, cost, place = words[word], costs[word + 1], word
        while costs[place - 1] > cost:  # the first costs 0, which stops it
            words[place], costs[place + 1] = words[place - 2], costs[place - 1]
            place -= 2
        words[place], costs[place + 1] = point, cost


@inline
def _steps_in(radius: float) -> int:
    return math.ceil(radius * _RADIUS_PARTS) if radius < _FARTHEST else _FARTHEST * _RADIUS_PARTS


@inline
def fetch_sorted_walks(nav: NavGrid, cell: int, radius: float) -> None:
    fetch_entry(nav.walks, cell, 2 * _steps_in(radius) + 1)


@inline
def walks_from(state: QueryPart, nav: NavGrid, cell: int, radius: float, is_sorted: bool) -> Entry:
    """An entry of `nav.walks`, which begins with `cell`. It is cached for a radius that is rounded up."""
    steps = _steps_in(radius)
    key = 2 * steps + is_sorted
    entry = entry_for(nav.walks, cell, key)
    if entry.key != key_of(cell, key):
        _cache_walks(nav, state.context.other_frontier, entry, cell, steps / _RADIUS_PARTS, key)
        if is_sorted:
            _sort_walks(nav, entry)
    return entry


@inline
def _add_walks(state: ScoringParts, radius: float) -> None:
    context, nav = state.context, nav_of(state, state.context.slot)
    entry = walks_from(state, nav, cell_of(state, context.slot), radius, False)
    for word in range(entry.start, entry.start + entry.length, 2):
        if nav.walks.floats[word + 1] <= radius:
            context.candidates[context.candidate_count].walk = nav.walks.floats[word + 1]
            _add(state, nav.walks.words[word] & 0xFFFF, nav.walks.words[word] >> 16)


@helper
def _add_ring(state: TacticalParts, plan: QueryPlan) -> None:
    nav, grid = nav_of(state, state.context.slot), state.grid
    centre, towards = place_cell(state, plan.centre), place_cell(state, plan.towards)
    if centre == NOWHERE or (towards == NOWHERE and plan.towards != NOWHERE):
        return
    centre_x, centre_y = point_of(centre, grid)
    ahead_x, ahead_y = point_of(centre if towards == NOWHERE else towards, grid)
    radius = int(plan.outer)
    for y in range(max(centre_y - radius, 0), min(centre_y + radius + 1, grid.height)):
        for x in range(max(centre_x - radius, 0), min(centre_x + radius + 1, grid.width)):
            cell, dx, dy = y * grid.width + x, x - centre_x, y - centre_y
            if not (plan.inner * plan.inner <= dx * dx + dy * dy <= plan.outer * plan.outer and can_stand(nav, cell)):
                continue
            in_arc = cosine_between(dx, dy, ahead_x - centre_x, ahead_y - centre_y) >= plan.least_cosine
            if in_arc and (plan.source != COVER_SPOTS or state.shelter[cell]):
                _add(state, x, y)


@helper
def list_candidates(state: TacticalParts, plan: QueryPlan) -> None:
    context = state.context
    nav = nav_of(state, context.slot)
    grid = nav.grid
    context.candidate_count, context.has_walked, context.fire_weighed_for = 0, False, NOT_WEIGHED
    context.walk_radius, context.is_on_own_cell = plan.outer if plan.source == REACHABLE else -1.0, False
    if plan.source == REACHABLE:
        _add_walks(state, plan.outer)
    elif plan.source == POINTS:
        for index in range(plan.first_point, plan.first_point + plan.point_count):
            x, y = point_of(state.points[index], grid)
            _add(state, x, y)
    else:
        _add_ring(state, plan)

    slot = context.slot
    here, is_wide, passing = cell_of(state, slot), extent_of(state, slot) != 0, 0
    for index in range(context.candidate_count):
        candidate = context.candidates[index]
        candidate.score = 0.0
        has_way = (plan.source == REACHABLE or can_reach(grid, here, candidate.cell)) and can_stand(nav, candidate.cell)
        candidate.verdict = NO_WAY if not has_way else PASSED if is_free_for(state, slot, candidate.cell) else TAKEN
        if (
            candidate.verdict == PASSED
            and (is_wide or state.occupant[candidate.cell] != NOBODY)
            and _is_filled_by_friend(state, slot, candidate.cell)
        ):
            candidate.verdict = OCCUPIED
        context.passing[passing] = index
        passing += candidate.verdict == PASSED
    context.passing_count = passing
    if context.narrow_candidates:
        call_at(context.narrow_candidates, (state,))
