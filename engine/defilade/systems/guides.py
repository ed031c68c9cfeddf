"""On a large map a crowd shares a few whole paths, kept as waypoints, and each unit searches one leg at a time.

A guide that does not reach the goal ends on another guide, or where its room ran out.
"""

from defilade.compiled import F64, I32, helper, inline, window
from defilade.compiled.apart import apart
from defilade.ecs.chance import mix
from defilade.ecs.components import ABSENT, NEVER, NONE
from defilade.ecs.parts import CombatParts, RoutePart, UnitPart, WalkingParts
from defilade.ecs.state import State, cell_of, cost_of, has_step, nav_of, team_of
from defilade.ecs.tables import Guide
from defilade.grid.moves import NOWHERE, point_of
from defilade.systems.beelines import step_along, steps_between
from defilade.systems.routes import REVIEW, search_way, seeks_enemies
from defilade.systems.shared_fields import FRESH_FOR

_SPACING = 16  # steps between waypoints
_LEG = 3 * _SPACING
_ROOM = 256  # waypoints
_PLACES = 16  # in the table, for the guides to one goal
_UNITS_A_GUIDE = 16
_JOINS_WITHIN = 6  # a unit joins a guide that is this many times nearer than its goal, so the detour is small
_HARDLY_WORSE = 1.25


def make_room_for_guides(state: State) -> None:
    if not state.guide_room:
        state.resize(guide_room=_ROOM)
        state.guide_room = _ROOM
    count = 2 * _PLACES + state.slot_count // _UNITS_A_GUIDE
    state.make_room("guide_count", count - state.guide_count)
    state.guide_count = max(count, state.guide_count)


@inline
def _waypoints_of(state: RoutePart, number: int) -> I32:
    return window(state.waypoints, number * _ROOM, state.guides[number].length)


@inline
def _first_place(state: RoutePart, slot: int) -> int:
    return mix(state.route[slot].destination, team_of(state, slot)) % (state.guide_count - _PLACES + 1)


@inline
def _steps_from(guide: Guide, index: int) -> int:
    """From a waypoint to the goal."""
    return guide.steps_beyond + (guide.length - 1 - index) * _SPACING


@inline
def _serves(state: State, slot: int, guide: Guide, reason: int) -> bool:
    """A guide lasts a tick longer for each step, as it cost more. A unit that meets new heat takes a fresh one."""
    life = FRESH_FOR if reason == REVIEW else FRESH_FOR + _steps_from(guide, 0)
    is_fresh = guide.made_at > state.tick - life or seeks_enemies(state, slot)
    is_fresh &= guide.made_at >= state.teams[guide.team].threats_changed_at and guide.map_key == state.map_key
    is_own = guide.team == team_of(state, slot) and guide.nav == state.movement[slot].nav
    return is_fresh and is_own and guide.goal == state.route[slot].destination


@helper
def _nearest_waypoint(state: State, slot: int, reason: int) -> tuple[int, int, int]:
    """Its guide or NONE, its index, and how far away it is."""
    route, here, first = state.route[slot], cell_of(state, slot), _first_place(state, slot)
    # A waypoint that the unit has passed may be the nearest, across a wall, and would lead it round in a ring.
    most_steps = route.steps_beyond + _SPACING if route.steps_beyond and not has_step(route) else NEVER
    found, nearest = NONE, 0
    gap = max(steps_between(here, route.destination, state.grid) // _JOINS_WITHIN, _SPACING) + 1
    for number in range(first, first + _PLACES):
        guide, waypoints = state.guides[number], _waypoints_of(state, number)
        if not _serves(state, slot, guide, reason):
            continue
        index = max(-((most_steps - _steps_from(guide, 0)) // _SPACING), 0)
        while index < len(waypoints) - (_LEG // _SPACING if guide.steps_beyond else 0):
            distance = steps_between(here, waypoints[index], state.grid)
            if distance < gap:
                found, nearest, gap = number, index, distance
            index += 1 + (distance - gap) // _SPACING  # those between cannot be nearer
    return found, nearest, gap


@helper
def _beside(state: UnitPart, slot: int, cost: F64, waypoint: int, passed: int) -> int:
    """As far to the side of a waypoint as the unit is from another, if the way is clear. So a crowd keeps its width."""
    grid = nav_of(state, slot).grid
    (x, y), (passed_x, passed_y) = point_of(cell_of(state, slot), grid), point_of(passed, grid)
    cell, (waypoint_x, waypoint_y) = waypoint, point_of(waypoint, grid)
    for _ in range(_LEG // 2):
        at_x, at_y = point_of(cell, grid)
        onward = step_along(grid, cell, waypoint_x + x - passed_x - at_x, waypoint_y + y - passed_y - at_y)
        if onward == NOWHERE or cost[onward] > _HARDLY_WORSE * cost[waypoint]:
            break
        cell = onward
    return cell


@helper
def _keep_as_guide(state: WalkingParts, slot: int, path: I32, steps_beyond: int) -> None:
    spare = first = _first_place(state, slot)
    for number in range(first, first + _PLACES):
        if state.guides[number].used_at < state.guides[spare].used_at:
            spare = number
    guide, last = state.guides[spare], min(len(path) - 1, _SPACING * (_ROOM - 1))
    guide.team, guide.nav, guide.goal = team_of(state, slot), state.movement[slot].nav, state.route[slot].destination
    guide.made_at, guide.used_at, guide.map_key = state.tick, state.tick, state.map_key
    guide.length, guide.steps_beyond = last // _SPACING + 1, steps_beyond + len(path) - 1 - last
    waypoints = _waypoints_of(state, spare)
    for index in range(len(waypoints)):
        waypoints[index] = path[last % _SPACING + index * _SPACING]
    state.work.guides += 1


@apart
def legs_ignore_heat(state: CombatParts, slot: int) -> bool:
    """A search for the way to a waypoint among enemies would flood all the cool ground first, and to no purpose."""
    if not seeks_enemies(state, slot):
        return False
    for number in range(state.threat_count):
        threat = state.threats[number]
        if threat.stage != ABSENT and (threat.known_to >> team_of(state, slot)) & 1:
            radius = max(threat.strength / threat.decay / state.grid.neighbours, state.turrets[number].range)
            if steps_between(cell_of(state, slot), threat.cell, state.grid) <= radius + 2 * _LEG:
                return False
    return True


@apart
def find_leg(state: State, slot: int, leg_cost: F64, reason: int) -> int:
    """Put in the search the next part of a unit's way, and return its length. A new guide always minds heat."""
    route, cost, count, beyond = state.route[slot], cost_of(state, slot), 0, 0
    number, index, gap = _nearest_waypoint(state, slot, reason)
    if number != NONE:
        guide, waypoints, ahead = state.guides[number], _waypoints_of(state, number), max(_LEG, 2 * gap)
        onward = min(index + ahead // _SPACING, len(waypoints) - 1)
        guide.used_at, beyond = state.tick, _steps_from(guide, onward)
    if beyond:
        is_leg = ahead == _LEG  # else it is a way to join the guide, which others may follow
        aim = _beside(state, slot, leg_cost, waypoints[onward], waypoints[index]) if is_leg else waypoints[onward]
        count = search_way(state, slot, leg_cost if is_leg else cost, aim)
        if not 0 < count <= 2 * ahead:  # something lies between the unit and the guide
            count = beyond = 0
    count = count or search_way(state, slot, cost, route.destination)
    if count > 2 * _LEG:
        _keep_as_guide(state, slot, window(state.work.search.path, 0, count), beyond)
    # The end of a leg is dropped, or every unit would queue to step on one cell.
    kept = min(count - min(_SPACING, count // 3) if beyond else count, state.route_room)
    route.steps_beyond = beyond + count - kept
    return kept
