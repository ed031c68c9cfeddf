"""Measuring the candidates that are still in the running."""

import math

from defilade.compiled import F64, count_bits, helper, inline, window
from defilade.ecs.columns import NOBODY
from defilade.ecs.state import claimant, contact_of, team_part
from defilade.grid.cover import is_shielded
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import NOWHERE, point_of, squared_distance, step_x, step_y
from defilade.grid.sight import in_view, view_from
from defilade.influence.spread import add_heat
from defilade.tactics.candidates import cell_of, cosine_between, flood_to_spots, start_walk
from defilade.tactics.chooser import Chooser, PlanTerm, Spot
from defilade.tactics.terms import (
    COVER,
    COVER_SIDE,
    DANGER,
    DISTANCE,
    ENEMY_DISTANCE,
    FLANK,
    FRIENDS_LAYER,
    GROUND,
    HEAD_START,
    LINE_OF_FIRE,
    OPENNESS,
    RANGE,
    SHELTER,
    SIGHT,
    SPACING,
    THREAT,
    TRAVEL,
    WALK,
)

_OPENNESS_RADIUS = 4
_CELLS_IN_OPENNESS = 49
_SLOWEST = 1e-6


@inline
def _degrees(cosine: float) -> float:
    """arccos to 0.01°, by Abramowitz and Stegun 4.4.45: the library's last bits differ by platform."""
    x = min(abs(cosine), 1.0)
    angle = math.sqrt(1 - x) * (1.5707288 + x * (-0.2121144 + x * (0.0742610 - 0.0187293 * x))) * (180 / math.pi)
    return angle if cosine >= 0 else 180 - angle


@helper
def _look_up(chooser: Chooser, cells: F64, values: F64) -> None:
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        values[which] = cells[chooser.spots[which].cell]


@helper
def _about_place(chooser: Chooser, term: PlanTerm, values: F64) -> None:
    """Sight, distance, cover and angle. With no target to measure from, all are 0."""
    state, measure, place = chooser.state, term.measure, cell_of(chooser, term.place)
    unit = state.units[chooser.row]
    kind = state.kinds[unit.kind]
    place_x, place_y = point_of(max(place, 0), state.grid)
    front_x = front_y = 0
    if measure == FLANK and term.other != NOWHERE:
        front_x, front_y = point_of(max(cell_of(chooser, term.other), 0), state.grid)
        front_x, front_y = front_x - place_x, front_y - place_y
    elif measure == FLANK and place != NOWHERE:
        facing = contact_of(state, unit.team, chooser.target).facing
        front_x, front_y = step_x(facing), step_y(facing)
    needs_view = measure in (SIGHT, LINE_OF_FIRE) and place != NOWHERE
    # Sight is symmetric, so the place's one view answers for every candidate.
    view = view_from(state.views, place, kind.view_reach) if needs_view else state.views.cache.entries[0]
    reach = kind.sight_reach if measure == SIGHT else kind.weapon_reach
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        spot = chooser.spots[which]
        dx, dy = spot.x - place_x, spot.y - place_y
        if place == NOWHERE:
            values[which] = 0.0
        elif needs_view:
            values[which] = dx * dx + dy * dy <= reach and in_view(state.views, view, spot.x, spot.y)
        elif measure == COVER:
            values[which] = is_shielded(state.shelter[spot.cell], -dx, -dy)
        elif measure == FLANK:
            values[which] = _degrees(cosine_between(dx, dy, front_x, front_y))
        else:
            values[which] = math.sqrt(dx * dx + dy * dy) / (max(kind.range, 1.0) if measure == RANGE else 1.0)


@helper
def _spacing(chooser: Chooser, most: float, values: F64) -> None:
    state, grid, row = chooser.state, chooser.state.grid, chooser.row
    team, margin = state.units[row].team, int(most)
    left, top, right, bottom = grid.width, grid.height, 0, 0
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        left, top, right, bottom = min(left, spot.x), min(top, spot.y), max(right, spot.x), max(bottom, spot.y)
    friends, count = chooser.scratch, 0
    for y in range(max(top - margin, 0), min(bottom + margin + 1, grid.height)):
        for x in range(max(left - margin, 0), min(right + margin + 1, grid.width)):
            friend = claimant(state, team, y * grid.width + x)
            if friend == NOBODY:
                friend = state.occupant[y * grid.width + x]
                if friend == NOBODY or state.units[friend].team != team or state.units[friend].claim != NOWHERE:
                    continue
            if friend != row:
                friends[count] = (y << 16) | x
                count += 1
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        spot_x, spot_y, least = chooser.spots[which].x, chooser.spots[which].y, 2**31
        for other in range(count):
            dx, dy = (friends[other] & 0xFFFF) - spot_x, (friends[other] >> 16) - spot_y
            least = min(least, dx * dx + dy * dy)
        values[which] = min(math.sqrt(least), most)


@helper
def _openness(chooser: Chooser, spot: Spot) -> float:
    state, grid = chooser.state, chooser.state.grid
    view = view_from(state.views, spot.cell, _OPENNESS_RADIUS * _OPENNESS_RADIUS)
    count = 0
    for y in range(view.top, view.bottom + 1):
        for x in range(view.left, view.right + 1):
            count += grid.open[y * grid.width + x] & in_view(state.views, view, x, y)
    return count / _CELLS_IN_OPENNESS


@helper
def _walk(chooser: Chooser) -> None:
    if not chooser.has_walked:
        start_walk(chooser)
        chooser.walk_limit = flood_to_spots(chooser, chooser.walk, chooser.state.ground, math.inf)


@helper
def _travel(chooser: Chooser, values: F64) -> None:
    """Heat would send a free flood far into cool ground first, so it is kept to the cells within walking reach."""
    state, walk, front = chooser.state, chooser.walk, chooser.other_front
    unit = state.units[chooser.row]
    cost = team_part(state, state.cost, unit.team)
    for index in range(walk.seen_count):
        if walk.labels[walk.seen[index]] <= chooser.walk_limit:
            chooser.local_cost[walk.seen[index]] = cost[walk.seen[index]]
    restart(front, False, 0)
    seed(front, unit.cell, 0.0)
    flood(front, state.grid, chooser.local_cost, 4 * cost[unit.cell], math.inf)
    for index in range(walk.seen_count):
        chooser.local_cost[walk.seen[index]] = math.inf
    _look_up(chooser, front.labels, values)


@helper
def _race(chooser: Chooser, term: PlanTerm, values: F64) -> None:
    """The enemy's walk to each spot, and how much sooner the unit is there. All are as fast as the fastest."""
    state, front, grid = chooser.state, chooser.other_front, chooser.state.grid
    unit = state.units[chooser.row]
    restart(front, False, 0)
    fastest, furthest = _SLOWEST, 0
    for index in range(chooser.passing_count):
        furthest = max(furthest, squared_distance(unit.cell, chooser.spots[chooser.passing[index]].cell, grid))
    relevant = math.sqrt(furthest) + term.number
    for other in range(len(state.units)):
        contact = contact_of(state, unit.team, other)
        if contact.known and squared_distance(unit.cell, contact.cell, grid) <= relevant * relevant:
            seed(front, contact.cell, 0.0)
            fastest = max(fastest, state.kinds[state.units[other].kind].speed)
    flood_to_spots(chooser, front, state.ground, term.number)
    speed = max(state.kinds[unit.kind].speed, _SLOWEST)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        cell = chooser.spots[which].cell
        values[which] = min(front.labels[cell], term.number)
        if term.measure == HEAD_START:
            values[which] = values[which] / fastest - chooser.walk.labels[cell] / speed


@helper
def measure_spots(chooser: Chooser, term: PlanTerm, values: F64) -> None:
    state, measure = chooser.state, term.measure
    unit = state.units[chooser.row]
    if measure in (WALK, TRAVEL, HEAD_START):
        _walk(chooser)
    if measure in (SIGHT, LINE_OF_FIRE, DISTANCE, RANGE, COVER, FLANK):
        _about_place(chooser, term, values)
    elif measure in (ENEMY_DISTANCE, HEAD_START):
        _race(chooser, term, values)
    elif measure == TRAVEL:
        _travel(chooser, values)
    elif measure == SPACING:
        _spacing(chooser, term.number, values)
    elif measure in (OPENNESS, COVER_SIDE, SHELTER):
        for index in range(chooser.passing_count):
            which = chooser.passing[index]
            spot = chooser.spots[which]
            if measure == OPENNESS:
                values[which] = _openness(chooser, spot)
            elif measure == SHELTER:
                values[which] = count_bits(state.shelter[spot.cell]) / 8
            else:
                values[which] = (state.shelter[spot.cell] >> int(term.number)) & 1
    elif measure == WALK:
        _look_up(chooser, chooser.walk.labels, values)
    elif measure == THREAT:
        _look_up(chooser, team_part(state, state.heat, unit.team), values)
    elif measure in (DANGER, GROUND):
        _look_up(chooser, state.danger if measure == DANGER else state.ground, values)
    else:
        cells, kind = window(chooser.layers, term.layer * state.cells, state.cells), state.kinds[unit.kind]
        if measure == FRIENDS_LAYER:
            add_heat(state.spread, cells, unit.cell, kind.heat_strength, kind.heat_decay, -1.0)
        _look_up(chooser, cells, values)
        if measure == FRIENDS_LAYER:
            add_heat(state.spread, cells, unit.cell, kind.heat_strength, kind.heat_decay, 1.0)
