"""Where a hunter that knows of no enemy goes: to the lookout that shows the most for the walk."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.chance import EXPLORE, draw, key_for
from defilade.ecs.components import HUNT, TOGETHER
from defilade.ecs.state import State, can_stand, cell_of, halt, has_cone, head_for, nav_of, set_claim, side_of
from defilade.grid.front import flood, restart, seed
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import bit_at
from defilade.systems.coverage import age_coverage, start_sweep, survey, write_off
from defilade.systems.facing import heading_to

_FAN_OUT_AFTER = 600  # ticks without an enemy, for hunters that keep together
_SAMPLES = 20  # cells tried in each ring of the walk
_UNEXPLORED_SAMPLES = 4  # and so many more that are unexplored, so that no corner is missed
_OVERHEAD = 4.0  # added to each walk, or the next cell would always look best
_FAR_ENOUGH = 8192  # cells of the walk, after which stale ground will do
_MOST_FRIENDS = 16  # whose lookouts a hunter keeps away from
_SPOILED = 4  # a lookout is dropped when it is worth this many times less than it was
_BLOCKED_STEPS = 8
_REST_AFTER_SWEEP = 50
# A side's choosing is rationed, in cells of the walk.
_CELLS_A_SURVEY = 32
_CELLS_A_TICK = 512
_MOST_TICKS_A_CHOICE = 64
_MOST_TICKS_OWED = 192


@helper
def _list_friends_lookouts(state: State, slot: int) -> int:
    """Put in the scratch those of the hunters that follow it in the table, and return how many."""
    count = 0
    for turn in range(1, state.slot_count):
        other = (slot + turn) % state.slot_count
        is_hunter = state.health[other].alive and state.order[other].kind == HUNT
        if is_hunter and side_of(state, other) == side_of(state, slot) and state.pursuit[other].lookout != NOWHERE:
            state.chooser.scratch[count] = state.pursuit[other].lookout
            count += 1
            if count == min(_MOST_FRIENDS, state.cells):
                break
    return count


@inline
def _share_left(state: State, cell: int, reach: int, friends: int) -> float:
    """Roughly, of a cell's view, once friends have been to their lookouts."""
    share = 1.0
    for index in range(friends):
        apart = squared_distance(cell, state.chooser.scratch[index], state.grid)
        share *= min((apart + 4) / (2 * reach + 4), 1.0)
    return share


@inline
def _is_fit(state: State, slot: int, cell: int) -> bool:
    nav = nav_of(state, slot)
    if cell == NOWHERE or nav.grid.regions[cell] != nav.grid.regions[cell_of(state, slot)]:
        return False
    return can_stand(state, nav, cell) and state.danger[cell] == 0


@helper
def _best_lookout(state: State, slot: int, friends: int) -> tuple[int, int, int]:
    """A cell or NOWHERE, its worth, and the work done. It samples ever wider rings of the walk from the unit."""
    nav, front, side, reach = nav_of(state, slot), state.chooser.walk, side_of(state, slot), state.senses[slot].reach
    key = key_for(state.seed, EXPLORE, state.tick, state.identity[slot].serial)
    restart(front, False, 0)
    seed(front, cell_of(state, slot), 0.0)
    best, best_worth, highest, surveys, first, limit, enough = NOWHERE, 0, 0.0, 0, 0, 0.0, math.inf
    while front.waiting and limit < enough and (best == NOWHERE or front.seen_count < _FAR_ENOUGH):
        limit += 3 + limit / 3
        flood(front, nav.grid, nav.ground, 1.0, limit)
        share, unexplored = _SAMPLES / max(front.seen_count - first, 1), 0
        for index in range(first, front.seen_count):
            cell = front.seen[index]
            x, y = point_of(cell, nav.grid)
            is_new = not bit_at(state.explored, state.views.row_words, x, y + side * nav.grid.height)
            dice = draw(key, cell)
            # The chance falls with each one met, so a few are all tried and many cost little.
            is_sampled = dice < share or (is_new and dice * unexplored * unexplored < _UNEXPLORED_SAMPLES)
            unexplored += is_new
            if not (is_sampled and _is_fit(state, slot, cell)):
                continue
            worth, is_unswept, _ = survey(state, side, cell, reach)
            surveys += 1
            left = _share_left(state, cell, reach, friends) if worth else 0.0
            score = math.sqrt(worth) * left * (1 + dice / 64) / (front.labels[cell] + _OVERHEAD)
            if score > highest:
                best, best_worth, highest = cell, worth, score
            if is_unswept and left == 1:
                enough = min(enough, 1.5 * front.labels[cell] + math.sqrt(reach))
        first = front.seen_count
    return best, best_worth, front.seen_count + _CELLS_A_SURVEY * surveys


@helper
def _is_worth_going(state: State, slot: int, cell: int, least: int) -> bool:
    return cell != NOWHERE and survey(state, side_of(state, slot), cell, state.senses[slot].reach)[0] > least


@helper
def _choose_lookout(state: State, slot: int) -> None:
    """Its own, the one that its side shares, or a new one. When its side has no work to spare, it shares too."""
    pursuit, side = state.pursuit[slot], side_of(state, slot)
    team = state.teams[side]
    keeps_together = state.movement[slot].manner & TOGETHER and state.tick - team.met_at < _FAN_OUT_AFTER
    has_own = _is_fit(state, slot, pursuit.lookout) and _is_worth_going(state, slot, pursuit.lookout, pursuit.worth)
    if has_own and not keeps_together:
        return
    is_rationed = team.search_paid_at > state.tick + _MOST_TICKS_OWED
    has_shared = _is_worth_going(state, slot, team.lookout - 1, team.lookout_worth)
    if has_shared and (keeps_together or is_rationed) and _is_fit(state, slot, team.lookout - 1):
        pursuit.lookout, pursuit.worth = team.lookout - 1, team.lookout_worth
    elif is_rationed and not has_own:
        pursuit.lookout = NOWHERE
    elif not (has_own and has_shared):
        if not has_own:
            cell, worth, work = _best_lookout(state, slot, 0 if keeps_together else _list_friends_lookouts(state, slot))
            pursuit.lookout, pursuit.worth = cell, worth // _SPOILED
            ticks = min(work // _CELLS_A_TICK, _MOST_TICKS_A_CHOICE)
            team.search_paid_at = max(team.search_paid_at, state.tick) + ticks
        if pursuit.lookout == NOWHERE:
            _finish_sweep(state, slot)
        elif not (has_shared and keeps_together):
            team.lookout, team.lookout_worth = pursuit.lookout + 1, pursuit.worth


@helper
def _finish_sweep(state: State, slot: int) -> None:
    """It has nowhere left to look. A hunter that is shut in must not undo the work of those that still have."""
    side = side_of(state, slot)
    for other in range(state.slot_count):
        if state.health[other].alive and state.order[other].kind == HUNT and side_of(state, other) == side:
            lookout = state.pursuit[other].lookout
            if lookout != NOWHERE and not _is_fit(state, slot, lookout):
                state.order[slot].think_at += _REST_AFTER_SWEEP
                return
    if state.teams[side].sweep_began_at > state.tick - _REST_AFTER_SWEEP:
        state.order[slot].think_at += _REST_AFTER_SWEEP
    start_sweep(state, side)


@helper
def search(state: State, slot: int) -> None:
    """Go on to where it was last chasing an enemy, if that is still worth a look; or else to a lookout."""
    pursuit, movement, side = state.pursuit[slot], state.movement[slot], side_of(state, slot)
    if movement.speed == 0:
        halt(state, slot)
        return
    age_coverage(state, side)
    reach, destination = state.senses[slot].reach, state.route[slot].destination
    if destination != NOWHERE and movement.waited > _BLOCKED_STEPS * movement.step_ticks:
        write_off(state, side, destination, reach)
    if not (_is_fit(state, slot, pursuit.lead) and _is_worth_going(state, slot, pursuit.lead, 0)):
        pursuit.lead = NOWHERE
        _choose_lookout(state, slot)
    cell = pursuit.lookout if pursuit.lead == NOWHERE else pursuit.lead
    set_claim(state, slot, NOWHERE)
    head_for(state, slot, cell)
    if cell == cell_of(state, slot):
        unseen = survey(state, side, cell, reach)[2]
        if has_cone(state, slot) and state.vision[slot].turn and unseen not in (NOWHERE, cell):
            state.vision[slot].wanted = heading_to(state, slot, unseen)
        else:
            write_off(state, side, cell, reach)
