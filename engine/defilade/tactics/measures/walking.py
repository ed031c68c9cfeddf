"""Terms of how far it is to walk."""

import math

from defilade.compiled import F64, helper, window
from defilade.ecs.state import (
    State,
    cell_of,
    cost_of,
    nav_of,
)
from defilade.grid.checks import PointLike
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import NOWHERE
from defilade.tactics.candidates import flood_to_spots, walk_to_spots
from defilade.tactics.declaring import (
    AboutPlace,
    Parameters,
    look_up,
    measure,
)
from defilade.tactics.terms import GOAL, Anchor, Term


@measure("walk_cost")
def _walk_cost(state: State, given: Parameters, values: F64) -> None:
    chooser = state.chooser
    if chooser.walk_radius < 0:
        walk_to_spots(state)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        spot = chooser.spots[which]
        values[which] = spot.walk if chooser.walk_radius >= 0 else chooser.walk.labels[spot.cell]


def walk_cost() -> Term:
    """The terrain cost of walking from the unit to the cell. A straight step on open ground costs 1."""
    return _walk_cost("walk_cost()")


@helper
def _list_within_walk(state: State) -> int:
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
def _travel_cost(state: State, given: Parameters, values: F64) -> None:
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


@measure("progress_to")
def _progress_to(state: State, given: AboutPlace, values: F64) -> None:
    chooser = state.chooser
    front, here, place = chooser.other_front, cell_of(state, chooser.slot), given.place
    nav = nav_of(state, chooser.slot)
    restart(front, True, 0)
    if place != NOWHERE and nav.grid.regions[place] == nav.grid.regions[here]:
        seed(front, place, 0.0)
        limit = flood_to_spots(state, front, nav.grid, nav.ground, math.inf)
        while front.labels[here] > limit and front.waiting:
            limit += 1
            flood(front, nav.grid, nav.ground, 1.0, limit)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        values[which] = front.labels[here] - front.labels[chooser.spots[which].cell] if front.seen_count else 0.0


def progress_to(place: Anchor | PointLike = GOAL) -> Term:
    """By how much the walk to `place` is shorter from the candidate than from the unit; 0 if there is no way."""
    return _progress_to.about(place)
