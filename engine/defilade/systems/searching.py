"""Where a hunter that knows of no enemy goes: to the lookout that shows the most for the walk."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.chance import EXPLORE, POSITION, draw, key_for, mirror_of
from defilade.ecs.components import TOGETHER
from defilade.ecs.orders import SEARCHES
from defilade.ecs.parts import AimingParts, BehaviourPart, DecisionParts, UnitPart
from defilade.ecs.state import (
    can_stand,
    cell_of,
    danger_to,
    extent_of,
    halt,
    has_cone,
    head_for,
    keeps_together,
    nav_of,
    set_claim,
    side_of,
)
from defilade.grid.angles import FULL_CIRCLE
from defilade.grid.frontier import flood, restart, seed
from defilade.grid.moves import NOWHERE, can_reach, point_of, squared_distance
from defilade.grid.sight import bit_at
from defilade.systems.coverage import age_coverage, start_sweep, survey, write_off

_SAMPLES = 20  # cells tried in each ring of the walk
_UNEXPLORED_SAMPLES = 4  # and so many more that are unexplored, so that no corner is missed
_OVERHEAD = 6.0  # added to each walk, or the next cell would always look best
_FAR_ENOUGH = 8192  # cells of the walk, after which stale ground will do
_MOST_FRIENDS = 16  # whose lookouts a hunter keeps away from
_MOST_ASKED = 256
_NEARBY = 32
_SPOILED = 4  # a lookout is dropped when it is worth this many times less than it was
_TURN_AHEAD = 173  # degrees: under half a circle, and prime, so that a narrow cone misses nothing
_BLOCKED_STEPS = 8
_REST_AFTER_SWEEP = 50
# A side's choosing is rationed, in cells of the walk.
_CELLS_A_SURVEY = 32
_CELLS_A_TICK = 512
_MOST_TICKS_OWED = 192


@inline
def _is_fellow_searcher(state: BehaviourPart, slot: int, other: int) -> bool:
    is_hunter = state.order[other].traits & SEARCHES != 0 and state.health[other].alive
    return bool(is_hunter) and side_of(state, other) == side_of(state, slot) and state.pursuit[other].lookout != NOWHERE


@helper
def _list_friends(state: DecisionParts, slot: int) -> int:
    """Put in the scratch some searchers that are near it or bound for near it, and return how many."""
    here, near, count = cell_of(state, slot), _NEARBY * _NEARBY, 0
    for turn in range(1, min(state.slot_count, _MOST_ASKED)):
        other = (slot + turn) % state.slot_count
        if count < _MOST_FRIENDS and _is_fellow_searcher(state, slot, other):
            apart = squared_distance(here, cell_of(state, other), state.grid)
            if min(apart, squared_distance(here, state.pursuit[other].lookout, state.grid)) <= near:
                state.context.scratch[count] = other
                count += 1
    return count


@inline
def _share_left(state: DecisionParts, cell: int, reach: int, friends: int) -> float:
    """Roughly, of a cell's view, once friends have been to their lookouts."""
    share = 1.0
    for index in range(friends):
        apart = squared_distance(cell, state.pursuit[int(state.context.scratch[index])].lookout, state.grid)
        share *= min((apart + 4) / (2 * reach + 4), 1.0)
    return share


@inline
def _is_fit(state: AimingParts, slot: int, cell: int) -> bool:
    nav = nav_of(state, slot)
    if cell == NOWHERE or not can_reach(nav.grid, cell_of(state, slot), cell):
        return False
    return can_stand(nav, cell) and danger_to(state, slot)[cell] == 0


@inline
def _must_turn(state: UnitPart, slot: int) -> bool:
    return has_cone(state, slot) and state.vision[slot].turn > 0


@helper
def _best_lookout(state: DecisionParts, slot: int, friends: int, is_hasty: bool) -> tuple[int, int, int]:
    """A cell or NOWHERE, its worth, and the work done. It samples ever wider rings of the walk from the unit.

    In haste it tries only unexplored cells, and only in the first ring that has any.
    """
    nav, frontier, side, reach = nav_of(state, slot), state.context.walk, side_of(state, slot), state.senses[slot].reach
    key = key_for(state.seed, EXPLORE, state.tick, state.identity[slot].serial)
    overhead = _OVERHEAD
    if _must_turn(state, slot):
        overhead += (FULL_CIRCLE - state.vision[slot].fov) / state.vision[slot].turn * state.movement[slot].speed
    restart(frontier, False, 0)
    seed(frontier, cell_of(state, slot), 0.0)
    best, best_worth, highest, surveys, first, limit, enough = NOWHERE, 0, 0.0, 0, 0, 0.0, math.inf
    while (
        frontier.waiting
        and limit < enough
        and (best == NOWHERE or (frontier.seen_count < _FAR_ENOUGH and not is_hasty))
    ):
        limit += 3 + limit / 3
        flood(frontier, nav.grid, nav.ground, 1.0, limit)
        share, unexplored = 0.0 if is_hasty else _SAMPLES / max(frontier.seen_count - first, 1), 0
        for index in range(first, frontier.seen_count):
            cell = frontier.seen[index]
            x, y = point_of(cell, nav.grid)
            is_new = not bit_at(state.explored, state.views.row_words, x, y + side * nav.grid.height)
            dice = draw(key, cell)
            # The chance falls with each one met, so a few are all tried and many cost little.
            is_sampled = dice < share or (is_new and dice * unexplored * unexplored < _UNEXPLORED_SAMPLES)
            unexplored += is_new
            if not (is_sampled and _is_fit(state, slot, cell)):
                continue
            worth, is_unswept = survey(state, side, cell, reach, extent_of(state, slot))
            surveys += 1
            left = _share_left(state, cell, reach, friends) if worth else 0.0
            score = worth * left * (1 + dice / 64) / (frontier.labels[cell] + overhead)
            if score > highest:
                best, best_worth, highest = cell, worth, score
            if is_unswept and left == 1:
                enough = min(enough, 1.5 * frontier.labels[cell] + math.sqrt(reach))
        first = frontier.seen_count
    return best, best_worth, frontier.seen_count + _CELLS_A_SURVEY * surveys


@helper
def _is_worth_going(state: AimingParts, slot: int, cell: int, least: int) -> bool:
    return (
        _is_fit(state, slot, cell)
        and survey(state, side_of(state, slot), cell, state.senses[slot].reach, extent_of(state, slot))[0] > least
    )


@helper
def _join_friend(state: DecisionParts, slot: int, friends: int) -> bool:
    """Take up the nearest of their lookouts."""
    pursuit, least = state.pursuit[slot], math.inf
    for index in range(friends):
        theirs = state.pursuit[int(state.context.scratch[index])]
        distance = squared_distance(cell_of(state, slot), theirs.lookout, state.grid)
        if distance < least and _is_worth_going(state, slot, theirs.lookout, theirs.worth):
            pursuit.lookout, pursuit.worth, least = theirs.lookout, theirs.worth, distance
    return least < math.inf


@helper
def _keep_own_lookout(state: DecisionParts, slot: int, fans_out: bool) -> None:
    """Choose another if it is spoiled. In a side that has done too much choosing lately, hunters go in groups."""
    pursuit, team = state.pursuit[slot], state.teams[side_of(state, slot)]
    if _is_worth_going(state, slot, pursuit.lookout, pursuit.worth):
        return
    friends = _list_friends(state, slot) if fans_out else 0
    is_rationed = team.search_paid_at > state.tick + _MOST_TICKS_OWED
    if is_rationed and _join_friend(state, slot, friends):
        return
    cell, worth, work = _best_lookout(state, slot, friends, is_rationed and friends > 0)
    pursuit.lookout, pursuit.worth = cell, worth // _SPOILED
    team.search_paid_at = min(
        max(team.search_paid_at, state.tick) + work // _CELLS_A_TICK, state.tick + 2 * _MOST_TICKS_OWED
    )
    if cell == NOWHERE:
        _finish_sweep(state, slot)


@helper
def _keep_shared_lookout(state: DecisionParts, slot: int) -> None:
    """The first to find it spoiled chooses the next. One that cannot get there searches by itself."""
    pursuit, side = state.pursuit[slot], side_of(state, slot)
    team = state.teams[side]
    shared = team.lookout - 1
    if (
        shared == NOWHERE
        or survey(state, side, shared, state.senses[slot].reach, extent_of(state, slot))[0] <= team.lookout_worth
    ):
        _keep_own_lookout(state, slot, False)
        team.lookout, team.lookout_worth = pursuit.lookout + 1, pursuit.worth
    elif _is_fit(state, slot, shared):
        pursuit.lookout, pursuit.worth = shared, team.lookout_worth
    else:
        _keep_own_lookout(state, slot, True)


@helper
def _finish_sweep(state: DecisionParts, slot: int) -> None:
    """It has nowhere left to look. A hunter that is shut in must not undo the work of those that still have."""
    side = side_of(state, slot)
    for other in range(state.slot_count):
        if _is_fellow_searcher(state, slot, other) and not _is_fit(state, slot, state.pursuit[other].lookout):
            state.order[slot].think_at += _REST_AFTER_SWEEP
            return
    was_short = state.teams[side].sweep_began_at > state.tick - 2 * _REST_AFTER_SWEEP
    start_sweep(state, side)
    if was_short:
        state.order[slot].think_at += _REST_AFTER_SWEEP
    # The enemy must be on the move. Two teams that swept alike could follow each other round for ever, so this sweep
    # starts from a cell drawn by lot. The walk that found no lookout has listed them all.
    frontier, least = state.context.walk, 1.0
    key = key_for(state.seed, POSITION, state.tick, state.identity[slot].serial)
    for index in range(frontier.seen_count):
        cell = frontier.seen[index]
        if draw(key, cell) < least and _is_fit(state, slot, cell):
            state.pursuit[slot].lookout, least = cell, draw(key, cell)


@helper
def search(state: DecisionParts, slot: int) -> None:
    """Go on to where it was last chasing an enemy, if that is still worth a look; or else to a lookout."""
    pursuit, movement, side = state.pursuit[slot], state.movement[slot], side_of(state, slot)
    if movement.speed == 0:
        halt(state, slot)
        return
    age_coverage(state, side)
    reach, destination = state.senses[slot].reach, state.route[slot].destination
    if destination != NOWHERE and movement.waited > _BLOCKED_STEPS * movement.step_ticks:
        write_off(state, side, destination, reach, extent_of(state, slot))
    if not _is_worth_going(state, slot, pursuit.lead, 0):
        pursuit.lead = NOWHERE
        if movement.manner & TOGETHER and keeps_together(state, side):
            _keep_shared_lookout(state, slot)
        else:
            _keep_own_lookout(state, slot, True)
    cell = pursuit.lookout if pursuit.lead == NOWHERE else pursuit.lead
    set_claim(state, slot, NOWHERE)
    head_for(state, slot, cell)
    if cell == cell_of(state, slot):
        if _must_turn(state, slot):
            way = 1 if mirror_of(state.seed, state.identity[slot].serial) & 1 else -1
            state.vision[slot].wanted = (state.vision[slot].heading + way * _TURN_AHEAD) % FULL_CIRCLE
        else:
            write_off(state, side, cell, reach, extent_of(state, slot))
