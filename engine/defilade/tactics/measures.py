"""Measuring the candidates that are still in the running."""

import math

from defilade.compiled import F64, count_bits, helper, inline, window
from defilade.ecs.components import NOBODY
from defilade.ecs.navgrid import OPENNESS_RADIUS
from defilade.ecs.nearby import list_known_near
from defilade.ecs.state import State, cell_of, contact_of, cost_of, danger_to, nav_of, side_of, team_of, team_part
from defilade.ecs.tables import PlanTerm
from defilade.ecs.workspace import NOT_WEIGHED, Spot
from defilade.grid.angles import arc_degrees
from defilade.grid.cover import is_shielded
from defilade.grid.front import Front, flood, restart, seed
from defilade.grid.moves import NOWHERE, point_of, squared_distance, step_x, step_y
from defilade.grid.sight import in_view, is_opaque, view_from, word_index
from defilade.tactics.candidates import (
    box_of_spots,
    cosine_between,
    flood_to_spots,
    is_friends_cell,
    place_cell,
    walk_to_spots,
)
from defilade.tactics.fire import weigh_fire
from defilade.tactics.friendly import add_heat_of_kind, friendly_heat
from defilade.tactics.terms import (
    ADVANTAGE,
    COVER,
    COVER_SIDE,
    DANGER,
    DEAD_GROUND,
    DISTANCE,
    DRAWN_FIRE,
    ELEVATION,
    ENEMY_DISTANCE,
    FILTER,
    FIREPOWER,
    FLANK,
    FRIENDLY,
    FRIENDS_LAYER,
    GROUND,
    HEAD_START,
    HEALTH,
    HEIGHT_ABOVE,
    INCOMING,
    LINE_OF_FIRE,
    OPENNESS,
    PROGRESS,
    RANGE,
    SHELTER,
    SIGHT,
    SPACING,
    SUPERIORITY,
    SUPPORT,
    TARGET_IN_COVER,
    THREAT,
    TRAVEL,
    WALK,
)
from defilade.tactics.unit_measures import about_unit
from defilade.tactics.watchers import watcher

_CELLS_IN_OPENNESS = 49
_NEVER = 1e6  # ticks, for a race that one side cannot finish
_RADIUS_STEP = 16  # so that like questions share a cached view


@helper
def _look_up(state: State, cells: F64, values: F64) -> None:
    chooser = state.chooser
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        values[which] = cells[chooser.spots[which].cell]


@helper
def _about_place(state: State, term: PlanTerm, values: F64) -> None:
    """Sight, distance, height, cover and angle. With no target to measure from, all are 0."""
    chooser = state.chooser
    measure, place = term.measure, place_cell(state, term.place)
    weapon = state.weapon[chooser.slot]
    place_x, place_y = point_of(max(place, 0), state.grid)
    front_x = front_y = 0
    if measure == FLANK and term.other != NOWHERE:
        front = place_cell(state, term.other)
        (front_x, front_y), place = point_of(max(front, 0), state.grid), NOWHERE if front == NOWHERE else place
        front_x, front_y = front_x - place_x, front_y - place_y
    elif measure == FLANK and chooser.target != NOBODY:
        facing = contact_of(state, team_of(state, chooser.slot), chooser.target).facing
        front_x, front_y = step_x(facing), step_y(facing)
    if measure == LINE_OF_FIRE and not weapon.reach:
        place = NOWHERE
    needs_view = measure in (SIGHT, LINE_OF_FIRE) and place != NOWHERE
    # Sight is symmetric, so the place's one view answers for every candidate.
    views = state.views if measure == SIGHT else state.work.lines
    view = view_from(views, place, weapon.view_reach) if needs_view else views.cache.entries[0]
    least, reach = (0, state.senses[chooser.slot].reach) if measure == SIGHT else (weapon.least_reach, weapon.reach)
    is_wall = measure == SIGHT and needs_view and is_opaque(views, place)  # seen by any part, and not just its centre
    is_lobbed, heights = measure == LINE_OF_FIRE and weapon.indirect != 0, state.model.heights
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        spot = chooser.spots[which]
        dx, dy = spot.x - place_x, spot.y - place_y
        if place == NOWHERE:
            values[which] = 0.0
        elif is_wall:
            values[which] = in_view(views, view_from(views, spot.cell, reach), place_x, place_y)
        elif needs_view:
            values[which] = least <= dx * dx + dy * dy <= reach and (is_lobbed or in_view(views, view, spot.x, spot.y))
        elif measure == HEIGHT_ABOVE:
            values[which] = heights[spot.cell] - heights[place] if len(heights) else 0.0
        elif measure == COVER:
            values[which] = is_shielded(state.shelter[spot.cell], -dx, -dy)
        elif measure == TARGET_IN_COVER:
            values[which] = is_shielded(state.shelter[place], dx, dy)
        elif measure == FLANK:
            values[which] = arc_degrees(cosine_between(dx, dy, front_x, front_y))
        else:
            values[which] = math.sqrt(dx * dx + dy * dy) / (max(weapon.range, 1.0) if measure == RANGE else 1.0)


@helper
def _dead_ground(state: State, term: PlanTerm, values: F64) -> None:
    chooser, grid, team = state.chooser, state.grid, team_of(state, state.chooser.slot)
    place, (left, top, right, bottom) = place_cell(state, term.place), box_of_spots(state)
    for index in range(chooser.passing_count):
        values[chooser.passing[index]] = term.place == NOWHERE or place != NOWHERE
    middle = (top + bottom) // 2 * grid.width + (left + right) // 2
    around = state.model.longest_view + right - left + bottom - top
    enemies = list_known_near(state, team, middle, around) if term.place == NOWHERE and chooser.passing_count else 0
    for number in range(enemies + state.threat_count if term.place == NOWHERE else int(place != NOWHERE)):
        source = state.nearby[number] if number < enemies else state.slot_count + number - enemies
        cell, reach = watcher(state, team, source) if term.place == NOWHERE else (place, 1)
        x, y = point_of(cell, grid)
        if term.place != NOWHERE:
            radius = max(x - left, right - x, y - top, bottom - y) * 3 // 2
            radius += _RADIUS_STEP - radius % _RADIUS_STEP
            reach = radius * radius
        across, down = max(left - x, x - right, 0), max(top - y, y - bottom, 0)
        if reach and across * across + down * down <= reach:
            view = view_from(state.views, cell, reach)
            for index in range(chooser.passing_count):
                spot = chooser.spots[chooser.passing[index]]
                values[chooser.passing[index]] *= not in_view(state.views, view, spot.x, spot.y)


@helper
def _fire(state: State, term: PlanTerm, values: F64) -> None:
    chooser, measure = state.chooser, term.measure
    if measure != FIREPOWER or chooser.fire_weighed_for == NOT_WEIGHED:
        # A filter leaves fewer spots to weigh incoming fire at, so it does not share that pass.
        is_alone = measure == FIREPOWER and term.curve == FILTER
        weigh_fire(state, -1.0 if is_alone else term.number, term.place != NOWHERE)
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        values[chooser.passing[index]] = (
            spot.firepower if measure == FIREPOWER else spot.incoming if measure == INCOMING else spot.drawn
        )


@helper
def _friendly(state: State, term: PlanTerm, values: F64) -> None:
    chooser, slot = state.chooser, state.chooser.slot
    (x, y), radius, kind = point_of(cell_of(state, slot), state.grid), 0, state.identity[slot].kind
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        radius = max(radius, abs(spot.x - x), abs(spot.y - y))
    heat = friendly_heat(state, side_of(state, slot), cell_of(state, slot), radius)
    leaves_self_out = term.measure == FRIENDS_LAYER and state.health[slot].alive
    if leaves_self_out:
        add_heat_of_kind(state, kind, cell_of(state, slot), heat, -1.0)
    _look_up(state, heat, values)
    if leaves_self_out:
        add_heat_of_kind(state, kind, cell_of(state, slot), heat, 1.0)
    if term.measure in (FRIENDLY, FRIENDS_LAYER):
        return
    place, threat = place_cell(state, term.place), team_part(state, state.heat, team_of(state, slot))
    if place != NOWHERE and term.measure != ADVANTAGE:
        friendly_heat(state, side_of(state, slot), place, 0)
    for index in range(chooser.passing_count):
        which = chooser.passing[index]
        if place == NOWHERE:
            values[which] = 1.0
        elif term.measure == SUPPORT:
            values[which] = min(values[which] / heat[place], 1.0)
        else:
            ours = values[which] if term.measure == ADVANTAGE else heat[place]
            theirs = threat[place if term.measure == ADVANTAGE else chooser.spots[which].cell]
            values[which] = ours / (ours + theirs) if theirs else 1.0


@helper
def _spacing(state: State, most: float, values: F64) -> None:
    chooser = state.chooser
    grid, slot = state.grid, chooser.slot
    margin, (left, top, right, bottom) = int(most), box_of_spots(state)
    friends, count = chooser.scratch, 0
    for y in range(max(top - margin, 0), min(bottom + margin + 1, grid.height)):
        for x in range(max(left - margin, 0), min(right + margin + 1, grid.width)):
            if is_friends_cell(state, slot, y * grid.width + x):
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
def _open_cells_in_view(state: State, spot: Spot) -> int:
    grid = nav_of(state, state.chooser.slot).grid
    view = view_from(state.views, spot.cell, OPENNESS_RADIUS * OPENNESS_RADIUS)
    words, shift, count = state.views.cache.words, view.left & 63, 0
    for y in range(view.top, view.bottom + 1):
        seen = (words[word_index(view, view.left, y)] >> shift) & ~(-2 << (63 - shift))
        if view.right >> 6 != view.left >> 6:
            seen |= words[word_index(view, view.right, y)] << (64 - shift)
        row = window(grid.open, y * grid.width + view.left, view.right + 1 - view.left)
        for x in range(len(row)):
            count += row[x] & (seen >> x)
    return count


@helper
def _travel(state: State, values: F64) -> None:
    """Heat would send a free flood far into cool ground first, so it is kept to the cells within walking reach."""
    chooser = state.chooser
    walk, front = chooser.walk, chooser.other_front
    cost, here = cost_of(state, chooser.slot), cell_of(state, chooser.slot)
    limit = chooser.walk_radius
    for index in range(chooser.passing_count if limit < 0 else 0):
        limit = max(limit, walk.labels[chooser.spots[chooser.passing[index]].cell])
    for index in range(walk.seen_count):
        if walk.labels[walk.seen[index]] <= limit:
            chooser.local_cost[walk.seen[index]] = cost[walk.seen[index]]
    restart(front, False, 0)
    seed(front, here, 0.0)
    flood(front, nav_of(state, chooser.slot).grid, chooser.local_cost, 4 * cost[here], math.inf)
    for index in range(walk.seen_count):
        chooser.local_cost[walk.seen[index]] = math.inf
    _look_up(state, front.labels, values)


@inline
def _ticks_for(walk: float, speed: float) -> float:
    return walk / speed if walk < speed * _NEVER else _NEVER * (walk > 0)


@helper
def _seed_alike(state: State, front: Front, enemies: int, is_timed: bool) -> int:
    """Seed a front with the nearby enemies that move as the first does, and unlist them. Returns how many are left."""
    kinds, team, left = state.model.kinds, team_of(state, state.chooser.slot), 0
    first = kinds[state.identity[state.nearby[0]].kind]
    restart(front, False, 0)
    for index in range(enemies):
        enemy = state.nearby[index]
        kind = kinds[state.identity[enemy].kind]
        if kind.nav == first.nav and (kind.speed == first.speed or not is_timed):
            seed(front, contact_of(state, team, enemy).cell, 0.0)
        else:
            state.nearby[left] = enemy
            left += 1
    return left


@helper
def _race(state: State, term: PlanTerm, values: F64) -> None:
    """The enemies' shortest walk to each spot; or how much sooner the unit is there than the first of them."""
    chooser = state.chooser
    front, grid, here = chooser.other_front, state.grid, cell_of(state, chooser.slot)
    furthest, is_timed = 0, term.measure == HEAD_START
    for index in range(chooser.passing_count):
        furthest = max(furthest, squared_distance(here, chooser.spots[chooser.passing[index]].cell, grid))
        values[chooser.passing[index]] = _NEVER if is_timed else term.number
    radius = math.sqrt(furthest) + term.number / state.model.cheapest
    enemies, worst = list_known_near(state, team_of(state, chooser.slot), here, radius), math.inf
    while enemies:
        kind = state.model.kinds[state.identity[state.nearby[0]].kind]
        nav, enemies = state.work.navs[kind.nav], _seed_alike(state, front, enemies, is_timed)
        of_use = min(worst, _NEVER) * kind.speed if is_timed else worst  # a longer walk changes no spot
        flood_to_spots(state, front, nav.grid, nav.ground, min(term.number, of_use))
        worst = 0.0
        for index in range(chooser.passing_count):
            which = chooser.passing[index]
            walk = front.labels[chooser.spots[which].cell]
            if walk <= term.number:
                values[which] = min(values[which], _ticks_for(walk, kind.speed) if is_timed else walk)
            worst = max(worst, values[which])
    for index in range(chooser.passing_count if is_timed else 0):
        which = chooser.passing[index]
        values[which] -= _ticks_for(chooser.walk.labels[chooser.spots[which].cell], state.movement[chooser.slot].speed)


@helper
def _progress(state: State, term: PlanTerm, values: F64) -> None:
    chooser = state.chooser
    front, here, place = chooser.other_front, cell_of(state, chooser.slot), place_cell(state, term.place)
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


@helper
def measure_spots(state: State, term: PlanTerm, values: F64) -> None:
    chooser = state.chooser
    measure = term.measure
    if measure in (TRAVEL, HEAD_START) or (measure == WALK and chooser.walk_radius < 0):
        walk_to_spots(state)
    if measure in (SIGHT, LINE_OF_FIRE, DISTANCE, RANGE, COVER, FLANK, HEIGHT_ABOVE, TARGET_IN_COVER):
        _about_place(state, term, values)
    elif measure in (ENEMY_DISTANCE, HEAD_START):
        _race(state, term, values)
    elif measure in (FIREPOWER, INCOMING, DRAWN_FIRE):
        _fire(state, term, values)
    elif measure in (FRIENDLY, FRIENDS_LAYER, ADVANTAGE, SUPERIORITY, SUPPORT):
        _friendly(state, term, values)
    elif measure == DEAD_GROUND:
        _dead_ground(state, term, values)
    elif measure == ELEVATION and len(state.model.heights):
        _look_up(state, state.model.heights, values)
    elif measure >= HEALTH:
        value = 0.0 if measure == ELEVATION else about_unit(state, term)
        for index in range(chooser.passing_count):
            values[chooser.passing[index]] = value
    elif measure == PROGRESS:
        _progress(state, term, values)
    elif measure == TRAVEL:
        _travel(state, values)
    elif measure == SPACING:
        _spacing(state, term.number, values)
    elif measure in (OPENNESS, COVER_SIDE, SHELTER):
        for index in range(chooser.passing_count):
            which = chooser.passing[index]
            spot = chooser.spots[which]
            if measure == OPENNESS:
                openness = nav_of(state, chooser.slot).openness
                if not openness[spot.cell]:
                    openness[spot.cell] = 1 + _open_cells_in_view(state, spot)
                values[which] = (openness[spot.cell] - 1) / _CELLS_IN_OPENNESS
            elif measure == SHELTER:
                values[which] = count_bits(state.shelter[spot.cell]) / 8
            else:
                values[which] = (state.shelter[spot.cell] >> int(term.number)) & 1
    elif measure == WALK and chooser.walk_radius >= 0:
        for index in range(chooser.passing_count):
            values[chooser.passing[index]] = chooser.spots[chooser.passing[index]].walk
    elif measure == WALK:
        _look_up(state, chooser.walk.labels, values)
    elif measure == THREAT:
        _look_up(state, team_part(state, state.heat, team_of(state, chooser.slot)), values)
    elif measure in (DANGER, GROUND):
        _look_up(
            state, danger_to(state, chooser.slot) if measure == DANGER else nav_of(state, chooser.slot).ground, values
        )
    else:
        place = state.loans.places[64 * team_of(state, chooser.slot) + term.layer]
        _look_up(state, window(state.loans.layers, place * state.cells, state.cells), values)
