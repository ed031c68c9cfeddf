"""Terms of how far it is to walk."""

import math

from defilade.compiled import F64, copy_items, helper, window
from defilade.compiled.indirect import call_at
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.parts import QueryPart, ScoringParts
from defilade.ecs.state import cell_of, cost_of, nav_of
from defilade.grid.cache import allot, entry_for, key_of
from defilade.grid.checks import PointLike
from defilade.grid.frontier import flood, restart, seed
from defilade.grid.moves import NOWHERE, can_reach
from defilade.tactics.candidates import flood_to_candidates, reach_of_candidates, walk_to_candidates, walks_from
from defilade.tactics.declaring import AboutPlace, Parameters, look_up, measure
from defilade.tactics.measuring import fill
from defilade.tactics.terms import GOAL, Anchor, Term

_FURTHEST_CACHED, _RADIUS_STEP = 12, 4  # of walks to candidates that were not found by walking
_WHOLE_MAP = 2**37 + 2  # in a cache's key, past any that `walks_from` uses
_LARGEST_CACHED = 2**14  # cells of a map, for the walks from all of it


@helper
def _look_up_walks(state: ScoringParts, values: F64) -> bool:
    """From the cache, as a unit that holds its ground asks again and again. False if that does not reach them all."""
    context, nav = state.context, nav_of(state, state.context.slot)
    here, walked = cell_of(state, context.slot), context.local_cost
    radius = _RADIUS_STEP * math.ceil((math.sqrt(reach_of_candidates(state, here)) + 2) / _RADIUS_STEP)
    if radius > _FURTHEST_CACHED or state.tick - state.movement[context.slot].moved_at <= radius:
        return False
    walks, words, worst = walks_from(state, nav, here, float(radius), False), nav.walks.words, 0.0
    for word in range(walks.start, walks.start + walks.length, 2):
        walked[(words[word] >> 16) * state.grid.width + (words[word] & 0xFFFF)] = nav.walks.floats[word + 1]
    look_up(state, walked, values)
    for word in range(walks.start, walks.start + walks.length, 2):
        walked[(words[word] >> 16) * state.grid.width + (words[word] & 0xFFFF)] = math.inf
    for index in range(context.passing_count):
        worst = max(worst, values[context.passing[index]])
    return worst < math.inf


@measure("walk_cost")
def _walk_cost(state: ScoringParts, given: Parameters, values: F64) -> None:
    context = state.context
    if context.walk_radius < 0:
        if not context.has_walked and _look_up_walks(state, values):
            return
        walk_to_candidates(state, False)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = candidate.walk if context.walk_radius >= 0 else context.walk.labels[candidate.cell]


def walk_cost() -> Term:
    """The terrain cost of walking from the unit to the cell. A straight step on open ground costs 1."""
    return _walk_cost("walk_cost()")


@helper
def _list_within_walk(state: ScoringParts) -> int:
    """Put in the scratch the cells that are no further to walk to than a candidate can be. Returns how many."""
    context, count = state.context, 0
    if context.walk_radius >= 0:
        for which in range(context.candidate_count):
            context.scratch[which] = context.candidates[which].cell
        return context.candidate_count
    walk_to_candidates(state, True)
    walk, limit = context.walk, 0.0
    for index in range(context.passing_count):
        limit = max(limit, walk.labels[context.candidates[context.passing[index]].cell])
    for index in range(walk.seen_count):
        context.scratch[count] = walk.seen[index]
        count += walk.labels[walk.seen[index]] <= limit
    return count


@measure("travel_cost")
def _travel_cost(state: ScoringParts, given: Parameters, values: F64) -> None:
    """Heat would send a free flood far into cool ground first, so it is kept to the cells within walking reach."""
    context, cells = state.context, window(state.context.scratch, 0, _list_within_walk(state))
    frontier, cost, here = context.other_frontier, cost_of(state, context.slot), cell_of(state, context.slot)
    for index in range(len(cells)):
        context.local_cost[cells[index]] = cost[cells[index]]
    if context.flood_travel:
        call_at(context.flood_travel, (state, len(cells), 4 * cost[here]))
    else:
        restart(frontier, False, 0)
        seed(frontier, here, 0.0)
        flood(frontier, nav_of(state, context.slot).grid, context.local_cost, 4 * cost[here], math.inf)
    state.work.effort += len(cells)
    for index in range(len(cells)):
        context.local_cost[cells[index]] = math.inf
    look_up(state, frontier.labels, values)


def travel_cost() -> Term:
    """The cost of walking from the unit to the cell, with heat, and any `friend_cost`, added as for paths.

    Detours keep to the cells of `reachable`. With other candidates, they keep to those that are no further to walk to
    than the furthest candidate that the filters have left.
    """
    return _travel_cost("travel_cost()")


@helper
def _all_walks_to(state: QueryPart, nav: NavGrid, place: int) -> F64:
    """From every cell of the map, by way of the cache."""
    entry, frontier, grid = entry_for(nav.walks, place, _WHOLE_MAP), state.context.other_frontier, nav.grid
    if entry.key != key_of(place, _WHOLE_MAP):
        restart(frontier, True, 0)
        seed(frontier, place, 0.0)
        flood(frontier, grid, nav.ground, 1.0, math.inf)
        entry.left, entry.top, entry.right, entry.bottom = 0, 0, grid.width - 1, grid.height - 1
        allot(nav.walks, place, _WHOLE_MAP, state.cells)
        copy_items(window(nav.walks.floats, entry.start, state.cells), frontier.labels)
    return window(nav.walks.floats, entry.start, state.cells)


@helper
def _walks_to(state: ScoringParts, nav: NavGrid, place: int) -> F64:
    """From the unit and from the candidates, at least. A goal stays put, so the walks to one are worth keeping."""
    context, frontier = state.context, state.context.other_frontier
    if place == context.goal and state.cells <= _LARGEST_CACHED:
        return _all_walks_to(state, nav, place)
    restart(frontier, True, 0)
    seed(frontier, place, 0.0)
    limit = flood_to_candidates(state, frontier, nav.grid, nav.ground, math.inf)
    while frontier.labels[cell_of(state, context.slot)] > limit and frontier.waiting:
        limit += 1
        flood(frontier, nav.grid, nav.ground, 1.0, limit)
    state.work.effort += frontier.expanded
    return frontier.labels


@measure("progress_to")
def _progress_to(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    context, nav, here = state.context, nav_of(state, state.context.slot), cell_of(state, state.context.slot)
    if given.place == NOWHERE or not can_reach(nav.grid, here, given.place):
        fill(state, values, 0.0)
        return
    walks = _walks_to(state, nav, given.place)
    for index in range(context.passing_count):
        which = context.passing[index]
        values[which] = walks[here] - walks[context.candidates[which].cell]


def progress_to(place: Anchor | PointLike = GOAL) -> Term:
    """By how much the walk to `place` is shorter from the candidate than from the unit; 0 if there is no way.

    It is -inf past a one-way link from which there is no way back. Units are never in the way of this walk.
    """
    return _progress_to.about(place)
