"""Terms of how far it is to walk."""

import math

from defilade.compiled import F64, copy_items, helper, window
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.parts import QueryPart, ScoringParts
from defilade.ecs.state import (
    cell_of,
    cost_of,
    nav_of,
)
from defilade.grid.cache import allot, entry_for, key_of
from defilade.grid.checks import PointLike
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import NOWHERE, squared_distance
from defilade.tactics.candidates import flood_to_spots, walk_to_spots, walks_from
from defilade.tactics.declaring import (
    AboutPlace,
    Parameters,
    look_up,
    measure,
)
from defilade.tactics.measuring import fill
from defilade.tactics.terms import GOAL, Anchor, Term

_FURTHEST_CACHED, _RADIUS_STEP = 12, 4  # of walks to candidates that were not found by walking
_WHOLE_MAP = 2**37 + 2  # in a cache's key, past any that `walks_from` uses
_LARGEST_CACHED = 2**14  # cells of a map, for the walks from all of it


@helper
def _look_up_walks(state: ScoringParts, values: F64) -> bool:
    """From the cache, as a unit that holds its ground asks again and again. False if that does not reach them all."""
    chooser, nav, furthest = state.chooser, nav_of(state, state.chooser.slot), 0
    here, walked = cell_of(state, chooser.slot), chooser.local_cost
    for index in range(chooser.passing_count):
        furthest = max(furthest, squared_distance(here, chooser.spots[chooser.passing[index]].cell, state.grid))
    radius = _RADIUS_STEP * math.ceil((math.sqrt(furthest) + 2) / _RADIUS_STEP)
    if radius > _FURTHEST_CACHED or state.tick - state.movement[chooser.slot].moved_at <= radius:
        return False
    walks, words, worst = walks_from(state, nav, here, float(radius), False), nav.walks.words, 0.0
    for word in range(walks.start, walks.start + walks.length, 2):
        walked[(words[word] >> 16) * state.grid.width + (words[word] & 0xFFFF)] = nav.walks.floats[word + 1]
    look_up(state, walked, values)
    for word in range(walks.start, walks.start + walks.length, 2):
        walked[(words[word] >> 16) * state.grid.width + (words[word] & 0xFFFF)] = math.inf
    for index in range(chooser.passing_count):
        worst = max(worst, values[chooser.passing[index]])
    return worst < math.inf


@measure("walk_cost")
def _walk_cost(state: ScoringParts, given: Parameters, values: F64) -> None:
    chooser = state.chooser
    if chooser.walk_radius < 0:
        if not chooser.has_walked and _look_up_walks(state, values):
            return
        walk_to_spots(state)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        spot = chooser.spots[which]
        values[which] = spot.walk if chooser.walk_radius >= 0 else chooser.walk.labels[spot.cell]


def walk_cost() -> Term:
    """The terrain cost of walking from the unit to the cell. A straight step on open ground costs 1."""
    return _walk_cost("walk_cost()")


@helper
def _list_within_walk(state: ScoringParts) -> int:
    """Put in the scratch the cells that are no further to walk to than a candidate can be. Returns how many."""
    chooser, count = state.chooser, 0
    if chooser.walk_radius >= 0:
        for which in range(chooser.spot_count):
            chooser.scratch[which] = chooser.spots[which].cell
        return chooser.spot_count
    walk_to_spots(state)
    walk, limit = chooser.walk, 0.0
    for index in range(chooser.passing_count):
        limit = max(limit, walk.labels[chooser.spots[chooser.passing[index]].cell])
    for index in range(walk.seen_count):
        chooser.scratch[count] = walk.seen[index]
        count += walk.labels[walk.seen[index]] <= limit
    return count


@measure("travel_cost")
def _travel_cost(state: ScoringParts, given: Parameters, values: F64) -> None:
    """Heat would send a free flood far into cool ground first, so it is kept to the cells within walking reach."""
    chooser, cells = state.chooser, window(state.chooser.scratch, 0, _list_within_walk(state))
    front, cost, here = chooser.other_front, cost_of(state, chooser.slot), cell_of(state, chooser.slot)
    for index in range(len(cells)):
        chooser.local_cost[cells[index]] = cost[cells[index]]
    restart(front, False, 0)
    seed(front, here, 0.0)
    flood(front, nav_of(state, chooser.slot).grid, chooser.local_cost, 4 * cost[here], math.inf)
    for index in range(len(cells)):
        chooser.local_cost[cells[index]] = math.inf
    look_up(state, front.labels, values)


def travel_cost() -> Term:
    """The cost of walking from the unit to the cell, with heat added as it is for paths.

    Detours keep to the cells of `reachable`. With other candidates, they keep to those that are no further to walk to
    than the furthest candidate that the filters have left.
    """
    return _travel_cost("travel_cost()")


@helper
def _all_walks_to(state: QueryPart, nav: NavGrid, place: int) -> F64:
    """From every cell of the map, by way of the cache."""
    entry, front, grid = entry_for(nav.walks, place, _WHOLE_MAP), state.chooser.other_front, nav.grid
    if entry.key != key_of(place, _WHOLE_MAP):
        restart(front, True, 0)
        seed(front, place, 0.0)
        flood(front, grid, nav.ground, 1.0, math.inf)
        entry.left, entry.top, entry.right, entry.bottom = 0, 0, grid.width - 1, grid.height - 1
        allot(nav.walks, place, _WHOLE_MAP, state.cells)
        copy_items(window(nav.walks.floats, entry.start, state.cells), front.labels)
    return window(nav.walks.floats, entry.start, state.cells)


@helper
def _walks_to(state: ScoringParts, nav: NavGrid, place: int) -> F64:
    """From the unit and from the candidates, at least. A goal stays put, so the walks to one are worth keeping."""
    chooser, front = state.chooser, state.chooser.other_front
    if place == chooser.goal and state.cells <= _LARGEST_CACHED:
        return _all_walks_to(state, nav, place)
    restart(front, True, 0)
    seed(front, place, 0.0)
    limit = flood_to_spots(state, front, nav.grid, nav.ground, math.inf)
    while front.labels[cell_of(state, chooser.slot)] > limit and front.waiting:
        limit += 1
        flood(front, nav.grid, nav.ground, 1.0, limit)
    return front.labels


@measure("progress_to")
def _progress_to(state: ScoringParts, given: AboutPlace, values: F64) -> None:
    chooser, nav, here = state.chooser, nav_of(state, state.chooser.slot), cell_of(state, state.chooser.slot)
    if given.place == NOWHERE or nav.grid.regions[given.place] != nav.grid.regions[here]:
        fill(state, values, 0.0)
        return
    walks = _walks_to(state, nav, given.place)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        values[which] = walks[here] - walks[chooser.spots[which].cell]


def progress_to(place: Anchor | PointLike = GOAL) -> Term:
    """By how much the walk to `place` is shorter from the candidate than from the unit; 0 if there is no way."""
    return _progress_to.about(place)
