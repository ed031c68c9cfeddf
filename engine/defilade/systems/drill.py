"""Moving one formation on: it finds its way and its leader, marches, and halts.

Only the leader has a route to the goal. The others make for places along its track, and search only when something
is in the way. `members` is always in order of rank.
"""

import math

from defilade.compiled import I32, helper, inline, window
from defilade.ecs.chance import POSITION, draw, key_for
from defilade.ecs.components import NEVER, NOBODY, SNEAKING
from defilade.ecs.formations import DISMISSED, HALTING, MARCHING, SCOUTING
from defilade.ecs.parts import BehaviourPart, DecisionParts, NavigationParts, OrderParts, RoutePart, UnitPart
from defilade.ecs.state import cell_of, halt, has_step, head_for, nav_of, set_claim
from defilade.ecs.tables import SquadRow
from defilade.grid.moves import NOWHERE, can_reach, point_of, squared_distance, step_x, step_y
from defilade.systems.beelines import beeline_to, steps_between
from defilade.systems.destinations import gathering_place, nearest_reachable
from defilade.systems.movement import SNEAKING_PACE
from defilade.systems.ranks import files_of, offset_of, set_places, sort_out_places, trade_places
from defilade.systems.routes import REPLAN, offer_route
from defilade.systems.tracks import (
    AHEAD,
    LAST,
    doubles_back,
    extend_track,
    follow_leader,
    heading_at,
    lay_track,
    look_ahead,
    track_of,
)

_EASING = 0.1  # of its pace, that the leader gives up while anyone lags, so that they can close up
_SLOWING = 0.06  # and for each step that the last is behind
_CRAWL = 0.2  # never 0, so that no straggler holds a squad for ever
_STUCK_AFTER = 8  # steps' time without a step, after which a unit is not waited for
_HALT_WITHIN = 40  # steps' time that those in place wait for the rest
_MOST_ABOUT_TURNS = 3  # as each new leader may think better of the last one's way
_FAR_OFF = 12  # steps from its place
_TIE_BREAK = 1e-3


@helper
def _middle_of(state: UnitPart, members: I32) -> tuple[float, float]:
    total_x = total_y = 0
    for rank in range(len(members)):
        x, y = point_of(cell_of(state, members[rank]), state.grid)
        total_x, total_y = total_x + x, total_y + y
    return total_x / len(members), total_y / len(members)


@helper
def _promote(state: RoutePart, members: I32, goal: int, x: float, y: float) -> None:
    """Make the unit nearest a point the leader: one that can get to `goal`, and that others can follow anywhere."""
    best, least = 0, (True, NEVER, math.inf)
    for rank in range(len(members)):
        slot = members[rank]
        grid, here = nav_of(state, slot).grid, cell_of(state, slot)
        here_x, here_y = point_of(here, grid)
        lot = draw(key_for(state.seed, POSITION, 0, state.identity[slot].serial), goal)
        distance = (here_x - x) * (here_x - x) + (here_y - y) * (here_y - y) + _TIE_BREAK * lot
        merit = not can_reach(grid, here, goal), grid.open_count, distance
        if merit < least:
            best, least = rank, merit
    members[0], members[best] = members[best], members[0]
    state.marcher[members[best]].rank, state.marcher[members[0]].rank = best, 0


@helper
def _send(state: RoutePart, slot: int, cell: int) -> None:
    set_claim(state, slot, NOWHERE)
    head_for(state, slot, cell)


@helper
def _await_route(state: RoutePart, squad: SquadRow, slot: int) -> None:
    """It stands still until the others have their places."""
    _send(state, slot, squad.aim)
    state.marcher[slot].pace = 0.0


@helper
def _send_scout(state: RoutePart, squad: SquadRow, members: I32) -> None:
    """Which way the squad faces, and so who is in front, is not known until one in its middle has a route."""
    x, y = _middle_of(state, members)
    _promote(state, members, squad.bound_for, x, y)
    squad.stage, squad.aim = SCOUTING, nearest_reachable(state, members[0], squad.bound_for, state.work.search.path)
    for rank in range(1, len(members)):
        head_for(state, members[rank], NOWHERE)
    _await_route(state, squad, members[0])


@helper
def _fall_in(state: RoutePart, squad: SquadRow, members: I32) -> None:
    """Face the scout's way. The leader is whoever is nearest the head of the shape, were that laid over the squad."""
    scout = members[0]
    track, route, facing = track_of(state, scout), state.route[scout], state.position[scout].facing
    lay_track(state, scout, 0, 0)
    look_ahead(state, scout)
    across, down = heading_at(track, AHEAD - 2, state.grid)
    if across == 0 and down == 0:
        across, down = step_x(facing), step_y(facing)
    depth = 0.0
    for rank in range(len(members)):
        depth += offset_of(squad, rank)[0] / len(members)
    scale, (x, y) = min(depth, route.length - route.index) / max(abs(across), abs(down)), _middle_of(state, members)
    _promote(state, members, squad.aim, x + scale * across, y + scale * down)
    if members[0] != scout:
        halt(state, scout)
    _await_route(state, squad, members[0])
    lay_track(state, members[0], across, down)
    squad.stage, squad.due_at, squad.is_sorted = MARCHING, state.tick, False
    squad.hand = 1 if draw(key_for(state.seed, POSITION, 0, state.identity[scout].serial), NOWHERE) < 0.5 else -1


@helper
def _take_beeline(state: NavigationParts, slot: int, cells: int) -> None:
    path = window(state.work.search.path, 0, cells)
    head_for(state, slot, path[cells - 1])
    offer_route(state, slot, path, REPLAN)


@helper
def _is_early(state: RoutePart, squad: SquadRow, slot: int) -> bool:
    """Whether a follower's place is behind it, and so will come to it."""
    marcher = state.marcher[slot]
    index = min(AHEAD + offset_of(squad, marcher.rank)[0], LAST)
    across, down = heading_at(track_of(state, slot), index, state.grid)
    (x, y), (place_x, place_y) = point_of(cell_of(state, slot), state.grid), point_of(marcher.place, state.grid)
    return (place_x - x) * across + (place_y - y) * down < 0


@helper
def _steer(state: OrderParts, squad: SquadRow, slot: int) -> int:
    """Send a follower to its place. Returns the steps that it is behind."""
    place, route, here = state.marcher[slot].place, state.route[slot], cell_of(state, slot)
    if place == NOWHERE:  # it cannot go where the leader has
        _send(state, slot, squad.aim)
        return 0
    left = route.length - route.index
    is_far = left > _FAR_OFF and route.destination != NOWHERE
    if is_far and 4 * steps_between(route.destination, place, state.grid) <= left:
        return steps_between(here, place, state.grid)  # its way will do for now
    cells = beeline_to(state, slot, place)
    if cells:
        other = state.occupant[place]
        is_taken = cells == 2 and other != NOBODY and state.marcher[other].place == place
        is_taken = is_taken and state.marcher[other].due_at > state.tick
        if cells == 1 or is_taken or _is_early(state, squad, slot):
            if left != 1:  # else it may be making way for a friend
                halt(state, slot)
            return 0
        set_claim(state, slot, NOWHERE)
        _take_beeline(state, slot, cells)
        return cells - 1
    # A way round is kept while it leads somewhere near the place.
    if route.destination == NOWHERE or steps_between(route.destination, place, state.grid) > max(left, 3):
        _send(state, slot, place)
    return max(left, steps_between(here, place, state.grid))


@inline
def _is_stuck(state: UnitPart, slot: int) -> bool:
    movement = state.movement[slot]
    return movement.waited > 0 and state.tick - movement.moved_at > _STUCK_AFTER * movement.step_ticks


@inline
def _top_speed(state: UnitPart, slot: int) -> float:
    movement = state.movement[slot]
    return movement.speed * (SNEAKING_PACE if movement.manner & SNEAKING else 1.0)


@helper
def _slowest(state: UnitPart, members: I32) -> int:
    slowest = members[0]
    for rank in range(1, len(members)):
        if _top_speed(state, members[rank]) < _top_speed(state, slowest):
            slowest = members[rank]
    return int(slowest)


@helper
def _share_out_places(state: OrderParts, squad: SquadRow, members: I32, lead: int) -> None:
    set_places(state, squad, members, lead)
    if not squad.is_sorted:
        squad.is_sorted = True
        sort_out_places(state, members)
    # Neighbours in the shape, and one stride by lot, so that in time any two may trade.
    lot = draw(key_for(state.seed, POSITION, state.tick, state.identity[members[0]].serial), NOWHERE)
    for stride in (1, 2, files_of(squad), 1 + int(lot * len(members))):
        trade_places(state, members, stride, True)


@helper
def _dress(state: OrderParts, squad: SquadRow, members: I32) -> None:
    """Move the places on, steer the followers to them, and set everyone's pace."""
    leader, slowest = members[0], _slowest(state, members)
    speed = _top_speed(state, slowest)
    # Followers make for where they belong after the leader's next move, so that they step when it does.
    lead, worst = min(math.ceil(speed), AHEAD // 2), 0
    follow_leader(state, leader)
    _share_out_places(state, squad, members, lead)
    for rank in range(1, len(members)):
        slot = members[rank]
        lag = _steer(state, squad, slot) - lead
        state.marcher[slot].pace = 1.0 if lag > 0 else min(speed / state.movement[slot].speed, 1.0)
        worst = max(worst, 0 if _is_stuck(state, slot) else lag)
    share = max(1 - _EASING * (worst > 0) - _SLOWING * worst, _CRAWL)
    state.marcher[leader].pace = share * speed / state.movement[leader].speed
    squad.due_at = min(state.tick + state.movement[slowest].step_ticks, NEVER)


@inline
def _mark_gathered(state: RoutePart, squad: SquadRow, slot: int) -> None:
    if state.claim[slot].cell != NOWHERE:
        state.claim[slot].gathers_at = squad.aim


@helper
def _begin_halt(state: DecisionParts, squad: SquadRow, members: I32) -> None:
    """Each claims the free cell nearest its place. As in any gathering, one in another's way trades with it."""
    leader = members[0]
    follow_leader(state, leader)
    extend_track(track_of(state, leader), squad.aim)
    for rank in range(len(members)):
        halt(state, members[rank])
    look_ahead(state, leader)
    squad.is_sorted = False
    _share_out_places(state, squad, members, 0)
    for turn in range(2 * len(members)):
        # Those whose very place is free go first, so that one that must settle for less displaces nobody.
        slot = members[turn % len(members)]
        marcher = state.marcher[slot]
        if state.claim[slot].cell == NOWHERE:
            cell = gathering_place(state, slot, squad.aim if marcher.place < 0 else marcher.place, state.context.walk)
            if cell != NOWHERE and (cell == marcher.place or turn >= len(members)):
                set_claim(state, slot, cell)
                head_for(state, slot, cell)
                cells = beeline_to(state, slot, cell)
                if cells:
                    _take_beeline(state, slot, cells)
        _mark_gathered(state, squad, slot)
        marcher.pace = 1.0
    squad.stage = HALTING
    squad.due_at = min(state.tick + _HALT_WITHIN * state.movement[_slowest(state, members)].step_ticks, NEVER)


@helper
def _finish_halt(state: OrderParts, squad: SquadRow, members: I32) -> None:
    """All are let go in one tick, so that they begin their next order together."""
    for rank in range(len(members)):
        slot = members[rank]
        is_coming = state.claim[slot].cell not in (NOWHERE, cell_of(state, slot)) and not _is_stuck(state, slot)
        # One whose order runs out in this tick would miss the end, and might march again without the rest.
        if (is_coming and state.tick < squad.due_at) or state.order[slot].ends_at <= state.tick:
            return
    squad.stage = DISMISSED
    for rank in range(len(members)):
        slot = members[rank]
        state.marcher[slot].due_at, state.order[slot].aim = NEVER, squad.aim
        _mark_gathered(state, squad, slot)  # an order given again has cleared it


@helper
def _has_arrived(state: BehaviourPart, squad: SquadRow, leader: int) -> bool:
    is_near = squared_distance(cell_of(state, leader), squad.aim, state.grid) <= 2
    return is_near or state.order[leader].crowded != 0


@helper
def _stands_at_goal(state: RoutePart, squad: SquadRow, members: I32) -> bool:
    """Whether the squad's last march ended at this goal, and one of these is still on it."""
    holder = state.occupant[squad.bound_for]
    if squad.hand == 0 or track_of(state, members[0])[AHEAD] != squad.bound_for or holder == NOBODY:
        return False
    rank = state.marcher[holder].rank
    return bool(0 <= rank < len(members) and members[rank] == holder)


@helper
def drill(state: DecisionParts, squad: SquadRow, members: I32, has_leader: bool) -> None:
    """One tick of a formation."""
    if squad.stage == HALTING:
        _finish_halt(state, squad, members)
        return
    if squad.stage == DISMISSED and _stands_at_goal(state, squad, members):  # so it keeps the way that it faces
        x, y = point_of(squad.bound_for, state.grid)
        squad.aim = squad.bound_for
        _promote(state, members, squad.aim, float(x), float(y))
        _begin_halt(state, squad, members)
        return
    leader = members[0]
    here = cell_of(state, leader)
    has_new_way = squad.aim != squad.bound_for and can_reach(nav_of(state, leader).grid, here, squad.bound_for)
    if squad.stage == DISMISSED or not has_leader or has_new_way:
        _send_scout(state, squad, members)
        return
    _send(state, leader, squad.aim)
    has_route = has_step(state.route[leader])
    if squad.stage == SCOUTING:
        if has_route or here == squad.aim:
            _fall_in(state, squad, members)
    elif _has_arrived(state, squad, leader):
        _begin_halt(state, squad, members)
    elif has_route and (squad.due_at <= state.tick or here != track_of(state, leader)[AHEAD] or not squad.is_sorted):
        _dress(state, squad, members)
        if squad.about_turns < _MOST_ABOUT_TURNS and doubles_back(track_of(state, leader), state.grid):
            squad.about_turns += 1
            _send_scout(state, squad, members)
