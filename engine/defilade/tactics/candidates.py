"""Listing a query's candidates."""

import math

from defilade.compiled import F64, helper, inline
from defilade.ecs.columns import NOBODY
from defilade.ecs.state import claimant, contact_of, holds_seen_enemy
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import NOWHERE, point_of
from defilade.tactics.chooser import NO_WAY, PASSED, TAKEN, Chooser, Plan
from defilade.tactics.terms import COVER_SPOTS, GOAL, POINTS, REACHABLE, SELF, TARGET

_SELF, _TARGET, _GOAL = SELF.value, TARGET.value, GOAL.value
_FLOOD_STRIDE = 4.0


@helper
def cell_of(chooser: Chooser, place: int) -> int:
    """A plan's place as a cell; NOWHERE for the target when no enemy is known."""
    unit = chooser.state.units[chooser.row]
    if place == _TARGET:
        return NOWHERE if chooser.target == NOBODY else contact_of(chooser.state, unit.team, chooser.target).cell
    return unit.cell if place == _SELF else chooser.goal if place == _GOAL else place


@inline
def cosine_between(x: int, y: int, other_x: int, other_y: int) -> float:
    lengths = math.sqrt((x * x + y * y) * (other_x * other_x + other_y * other_y))
    return (x * other_x + y * other_y) / lengths if lengths else 1.0


@helper
def flood_to_spots(chooser: Chooser, front: Front, cost: F64, most: float) -> float:
    """Spread a seeded front until it has settled every passing spot, or to `most`. Returns how far it went."""
    limit = 0.0
    for index in range(chooser.passing_count):
        cell = chooser.spots[chooser.passing[index]].cell
        while front.labels[cell] > limit and limit < most and front.waiting:
            limit = min(limit + _FLOOD_STRIDE, most)
            flood(front, chooser.state.grid, cost, 1.0, limit)
    return limit if front.waiting else math.inf


@helper
def start_walk(chooser: Chooser) -> None:
    restart(chooser.walk, False, 0)
    seed(chooser.walk, chooser.state.units[chooser.row].cell, 0.0)
    chooser.has_walked = True


@inline
def _add(chooser: Chooser, cell: int) -> None:
    chooser.spots[chooser.spot_count].cell = cell
    chooser.spot_count += 1


@helper
def _add_ring(chooser: Chooser, plan: Plan) -> None:
    state, grid = chooser.state, chooser.state.grid
    centre, towards = cell_of(chooser, plan.centre), cell_of(chooser, plan.towards)
    if centre == NOWHERE or (towards == NOWHERE and plan.towards != NOWHERE):
        return
    centre_x, centre_y = point_of(centre, grid)
    ahead_x, ahead_y = point_of(centre if towards == NOWHERE else towards, grid)
    radius = int(plan.outer)
    for y in range(max(centre_y - radius, 0), min(centre_y + radius + 1, grid.height)):
        for x in range(max(centre_x - radius, 0), min(centre_x + radius + 1, grid.width)):
            cell, dx, dy = y * grid.width + x, x - centre_x, y - centre_y
            if not (grid.open[cell] and plan.inner * plan.inner <= dx * dx + dy * dy <= plan.outer * plan.outer):
                continue
            in_arc = cosine_between(dx, dy, ahead_x - centre_x, ahead_y - centre_y) >= plan.least_cosine
            if in_arc and (plan.source != COVER_SPOTS or state.shelter[cell]):
                _add(chooser, cell)


@helper
def list_candidates(chooser: Chooser, plan: Plan) -> None:
    state, grid = chooser.state, chooser.state.grid
    chooser.spot_count = chooser.has_walked = 0
    if plan.source == REACHABLE:
        start_walk(chooser)
        flood(chooser.walk, grid, state.ground, 1.0, plan.outer - 1)  # a step costs at least 1
        chooser.walk_limit = plan.outer
        for index in range(chooser.walk.seen_count):
            if chooser.walk.labels[chooser.walk.seen[index]] <= plan.outer:
                _add(chooser, chooser.walk.seen[index])
    elif plan.source == POINTS:
        for index in range(plan.first_point, plan.first_point + plan.point_count):
            _add(chooser, chooser.points[index])
    else:
        _add_ring(chooser, plan)

    row = chooser.row
    team, region = state.units[row].team, grid.regions[state.units[row].cell]
    passing = 0
    for index in range(chooser.spot_count):
        spot = chooser.spots[index]
        spot.x, spot.y = point_of(spot.cell, grid)
        spot.score = 0.0
        owner = claimant(state, team, spot.cell)
        taken = (owner != NOBODY and owner != row) or holds_seen_enemy(state, team, spot.cell)
        spot.verdict = NO_WAY if grid.regions[spot.cell] != region else TAKEN if taken else PASSED
        chooser.passing[passing] = index
        passing += spot.verdict == PASSED
    chooser.passing_count = passing
