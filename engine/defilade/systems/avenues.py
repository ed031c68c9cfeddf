"""Sending reserves to the fight, each by the way that is cheapest for heat, for queues and for the traffic on it.

One flood from all the free cells that have a shot serves a whole team. A narrow way soon grows dear, so the rest go by
other streets and other doors; and a cell that the enemy's cover faces counts as further off, so they go round.
"""

import math

from defilade.compiled import F64, helper, inline, lowest_bit, window
from defilade.ecs.arms import share_past_cover
from defilade.ecs.chance import mirror_of
from defilade.ecs.components import IGNORES_COVER
from defilade.ecs.orders import FOLLOWS_PLAN
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import FLANKING, RESERVE, WATCHING
from defilade.ecs.rules import useful_reach
from defilade.ecs.state import (
    can_stand,
    cell_of,
    contact_of,
    cost_of,
    extent_of,
    has_step,
    head_for,
    is_foe,
    nav_of,
    set_claim,
    side_of,
    steps_of,
    team_bitmap,
    team_of,
    team_sees,
)
from defilade.ecs.workspace import VIEW_EFFORT
from defilade.grid.areas import Box
from defilade.grid.cover import is_shielded
from defilade.grid.footprints import view_from_square
from defilade.grid.frontier import aim_at, descend, enqueue_one, flood, restart, way_to_box
from defilade.grid.moves import NOWHERE, point_of
from defilade.grid.view import word_index
from defilade.systems.routes import REPLAN, offer_route

_MOST_STEPS = 60
_MOST_COST = 4.0 * _MOST_STEPS
_STRIDE = 8.0
_BUCKET = 4.0
_RESERVES_A_SHARE = 8  # for each so many, one more may be sent to the same cell
_REVIEW_AFTER = 48  # ticks, for a way that a unit is already on
_NEAR_ENOUGH = 4  # as a reach, to look for an enemy that has vanished


@inline
def _add_cost(state: DecisionParts, cost: F64, cell: int, steps: float, changed: int) -> int:
    """The context's `local_cost` keeps what it was, and its `scratch` lists the cells. Returns how many."""
    context = state.context
    if context.local_cost[cell] == math.inf:
        context.local_cost[cell], context.scratch[changed] = cost[cell], cell
        changed += 1
    cost[cell] += steps
    return changed


@inline
def _rule_out(state: DecisionParts, cost: F64, cell: int, around: int, steps: float, changed: int) -> int:
    """Keep the cells round one from being seeded, and make them dearer to pass."""
    grid, (x, y), taken = state.grid, point_of(cell, state.grid), state.work.planning.place_bits
    for row in range(max(y - around, 0), min(y + around + 1, grid.height)):
        for column in range(max(x - around, 0), min(x + around + 1, grid.width)):
            taken[row * state.views.row_words + (column >> 6)] |= 1 << (column & 63)
            changed = _add_cost(state, cost, row * grid.width + column, steps, changed)
    return changed


@inline
def _seed_view(state: DecisionParts, slot: int, enemy: int, reach: int) -> None:
    """A cell that several enemies have in range counts for the first of them."""
    team, lines, nav, frontier = team_of(state, slot), state.work.lines, nav_of(state, slot), state.context.walk
    contact, taken, weapon = contact_of(state, team, enemy), state.work.planning.place_bits, state.weapon[slot]
    has_vanished = contact.seen_at != state.tick and team_sees(state, team, contact.cell)
    view = view_from_square(lines, contact.cell, _NEAR_ENOUGH if has_vanished else reach, extent_of(state, enemy), 0)
    claimed = team_bitmap(state, state.claimed, side_of(state, slot))
    enemy_x, enemy_y = point_of(contact.cell, nav.grid)
    counts_cover, doctrine = not state.movement[slot].manner & IGNORES_COVER, state.model.doctrines[team]
    has_cover = counts_cover and state.shelter[contact.cell]
    for y in range(view.top, view.bottom + 1):
        for column in range(view.left >> 6, (view.right >> 6) + 1):
            word = y * lines.row_words + column
            cells = lines.cache.words[word_index(view, 64 * column, y)] & ~(claimed[word] | taken[word])
            taken[word] |= cells
            while cells:
                x = 64 * column + lowest_bit(cells)
                cell, cells = y * nav.grid.width + x, cells & cells - 1
                if can_stand(nav, cell):
                    past = share_past_cover(state, weapon, contact.cell, x - enemy_x, y - enemy_y) if has_cover else 1.0
                    is_open = not (counts_cover and is_shielded(state.shelter[cell], enemy_x - x, enemy_y - y))
                    frontier.labels[cell] = doctrine.round_cover * (1 - past) + doctrine.to_cover * is_open
                    rank = frontier.labels[cell] + way_to_box(frontier, nav.grid, cell)
                    enqueue_one(frontier, cell, rank / _BUCKET)


@helper
def _seed_firing_cells(state: DecisionParts, slot: int, reach: int) -> None:
    team, taken = team_of(state, slot), state.work.planning.place_bits
    for enemy in range(state.slot_count):
        if contact_of(state, team, enemy).known and is_foe(state, team, enemy):
            _seed_view(state, slot, enemy, reach)
            state.work.effort += VIEW_EFFORT
    for word in range(len(taken)):
        taken[word] = 0


@inline
def needs_way(state: DecisionParts, slot: int) -> bool:
    post = state.post[slot]
    is_due = post.role == RESERVE or (post.role == FLANKING and state.tick - post.deployed_at >= _REVIEW_AFTER)
    return is_due and state.order[slot].traits & FOLLOWS_PLAN != 0 and state.movement[slot].speed > 0


@helper
def _make_way_for(state: DecisionParts, slot: int, cost: F64, changed: int) -> int:
    """Count a friend who is not being sent: it is in the way, and it takes a cell with a shot."""
    route, doctrine = state.route[slot], state.model.doctrines[team_of(state, slot)]
    if route.destination == NOWHERE or state.movement[slot].waited:
        changed = _add_cost(state, cost, cell_of(state, slot), doctrine.queueing, changed)
    if state.post[slot].role == WATCHING:
        # To split up in the face of an enemy that is coming on is to be beaten in parts.
        is_standoff = state.tick - state.teams[team_of(state, slot)].stirred_at > doctrine.flanks_after
        changed = _rule_out(state, cost, cell_of(state, slot), 1, doctrine.waiting * is_standoff, changed)
    elif state.post[slot].role == FLANKING and has_step(route) and route.destination != NOWHERE:
        changed = _rule_out(state, cost, route.destination, 0, doctrine.queueing, changed)
        for index in range(route.index, route.length):
            changed = _add_cost(state, cost, steps_of(state, slot)[index].cell, doctrine.traffic, changed)
    return changed


@inline
def _way_down(state: DecisionParts, slot: int, cost: F64) -> int:
    """Put a unit's way down the flood in the search's path, and return its steps. The flood goes as far as need be."""
    frontier, grid = state.context.walk, nav_of(state, slot).grid
    path, here = state.work.search.path, cell_of(state, slot)
    while frontier.waiting and frontier.bucket * _BUCKET < min(frontier.labels[here], _MOST_COST):
        flood(frontier, grid, cost, _BUCKET, frontier.bucket * _BUCKET + _STRIDE)
    if frontier.labels[here] == math.inf:
        return 0
    trail, path[0] = window(path, 1, min(_MOST_STEPS, state.route_room - 1, state.cells - 1)), here
    return descend(grid, frontier.labels, cost, here, True, mirror_of(state.seed, state.identity[slot].serial), trail)


@helper
def _send(state: DecisionParts, count: int, cost: F64) -> None:
    """The first so many of `found`. One whose cell is already spoken for is left for the next time."""
    sent_to, path, ends, sent = state.work.planning.place_of, state.work.search.path, state.nearby, 0
    for index in range(count):
        slot = state.found[index]
        steps = _way_down(state, slot, cost)
        if steps and sent_to[path[steps]] > count // _RESERVES_A_SHARE:
            continue
        state.post[slot].deployed_at = state.tick
        if steps:
            sent_to[path[steps]], ends[sent], sent = sent_to[path[steps]] + 1, path[steps], sent + 1
            state.post[slot].role = FLANKING
            set_claim(state, slot, NOWHERE)
            head_for(state, slot, path[steps])
            offer_route(state, slot, window(path, 0, steps + 1), REPLAN)
    for index in range(sent):
        sent_to[ends[index]] = 0


@inline
def _box_round(state: DecisionParts, count: int) -> Box:
    left, top, right, bottom = state.grid.width, state.grid.height, 0, 0
    for index in range(count):
        x, y = point_of(cell_of(state, state.found[index]), state.grid)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@helper
def deploy(state: DecisionParts, first: int) -> None:
    """Route those who need a way, of a unit's team and moving as it does. One that finds none stays a reserve."""
    team, context, count, ranges, changed = team_of(state, first), state.context, 0, 0.0, 0
    # While friends are firing, a gun that comes sooner is worth more than a safe way. A hazard is always gone round.
    hit_at = state.teams[team].stirred_at
    has_time = hit_at < state.teams[team].alerted_at or state.tick - hit_at >= state.model.doctrines[team].heat_after
    cost = cost_of(state, first) if has_time or state.threat_count else nav_of(state, first).ground
    for slot in range(state.slot_count):
        if not (state.post[slot].role and team_of(state, slot) == team):
            continue
        if needs_way(state, slot) and state.movement[slot].nav == state.movement[first].nav:
            state.found[count], count = slot, count + 1
            ranges += math.sqrt(min(useful_reach(state, slot, state.post[slot].foe), state.senses[slot].reach))
        else:
            changed = _make_way_for(state, slot, cost, changed)
    restart(context.walk, True, 0)
    aim_at(context.walk, nav_of(state, first).grid, _box_round(state, count), nav_of(state, first).cheapest)
    _seed_firing_cells(state, first, int(ranges / count) * int(ranges / count) + 1)
    _send(state, count, cost)
    for index in range(changed):
        cell = context.scratch[index]
        cost[cell], context.local_cost[cell] = context.local_cost[cell], math.inf
    state.work.fields += 1
