"""The term that looks one turn ahead: which enemies could walk, and then shoot.

For each enemy it takes the cells of its walk in order of cost, and strikes out the cells that each has a shot at. Where
units block or have zones, the asking unit may be in the way of that walk. Only for such cells is the walk made again.
"""

import math

from defilade.compiled import F64, I32, count_bits, helper, inline, lowest_bit
from defilade.ecs.components import NOBODY, ON_GROUND, WeaponRow
from defilade.ecs.model import weapon_against
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.nearby import list_known_near
from defilade.ecs.parts import QueryPart, TacticalParts
from defilade.ecs.state import altitude_of, can_stand, contact_of, extent_of, furthest_walk, nav_of, team_of
from defilade.grid.areas import Box
from defilade.grid.cache import Entry
from defilade.grid.footprints import view_from_square
from defilade.grid.frontier import restart, seed
from defilade.grid.moves import point_of
from defilade.grid.sight import word_index, words_across
from defilade.tactics.aiming import NO_SHOT, chance_of_shot, extent_or_none
from defilade.tactics.board import (
    FOE,
    OWN,
    flood_among_units,
    has_board,
    is_dead_end,
    mark_others,
    mark_unit,
    walker_of,
)
from defilade.tactics.candidates import box_of_candidates, last_step_from, walks_from
from defilade.tactics.declaring import Parameters, at_most, measure
from defilade.tactics.shots import copy_candidates, lay_out_candidates
from defilade.tactics.terms import Term

MOST_MOVE = 1000

# The team that asks, its unit or NOBODY, one enemy, and how far that may walk.
_Case = tuple[int, int, int, float]


class _Ahead(Parameters):
    move: float


@inline
def _weapon_of(state: TacticalParts, case: _Case) -> WeaponRow:
    """The one that the enemy's type would fire at the unit."""
    altitude = ON_GROUND if case[1] == NOBODY else altitude_of(state, case[1])
    return weapon_against(state.model, state.identity[case[2]].kind, altitude)


@inline
def _cell_at(state: QueryPart, nav: NavGrid, word: int) -> int:
    return int((nav.walks.words[word] >> 16) * state.grid.width + (nav.walks.words[word] & 0xFFFF))


@helper
def _could_shoot(state: TacticalParts, case: _Case, origin: int, cell: int) -> bool:
    team, slot, enemy, _ = case
    chance = chance_of_shot(state, team, enemy, origin, _weapon_of(state, case), slot, cell)
    return chance > 0 if state.model.ask_chance else chance != NO_SHOT


@helper
def _flood_enemy(state: TacticalParts, case: _Case) -> None:
    team, _, enemy, move = case
    nav, frontier = nav_of(state, enemy), state.context.other_frontier
    restart(frontier, False, 0)
    seed(frontier, contact_of(state, team, enemy).cell, 0.0)
    flood_among_units(
        state, frontier, nav.grid, nav.ground, walker_of(state, enemy, FOE), 1.0, last_step_from(nav, move)
    )


@helper
def _lay_out_walks(state: TacticalParts, case: _Case, walks: Entry) -> None:
    """Put the cost of the enemy's walk to each cell of `walks` in `local_cost`. It is cached if it meets no unit."""
    nav, walker, costs = nav_of(state, case[2]), walker_of(state, case[2], FOE), state.context.local_cost
    is_hindered = False
    for word in range(walks.start, walks.start + walks.length, 2):
        costs[_cell_at(state, nav, word)] = nav.walks.floats[word + 1]
        is_hindered |= word != walks.start and is_dead_end(state, walker, _cell_at(state, nav, word))
    if is_hindered:
        _flood_enemy(state, case)
        for word in range(walks.start, walks.start + walks.length, 2):
            costs[_cell_at(state, nav, word)] = state.context.other_frontier.labels[_cell_at(state, nav, word)]


@helper
def _may_be_in_the_way(state: TacticalParts, case: _Case, origin: int, cell: int) -> bool:
    """Whether the unit, at `cell`, would be on the enemy's `origin`, or on or beside any shorter walk of that enemy."""
    grid, costs, (x, y) = state.grid, state.context.local_cost, point_of(cell, state.grid)
    before, after, around = extent_of(state, case[2]), extent_or_none(state, case[1]), state.context.has_zones
    origin_x, origin_y = point_of(origin, grid)
    if x - before <= origin_x <= x + after and y - before <= origin_y <= y + after:
        return True
    for near_y in range(max(y - before - around, 0), min(y + after + around + 1, grid.height)):
        for near_x in range(max(x - before - around, 0), min(x + after + around + 1, grid.width)):
            if 0 < costs[near_y * grid.width + near_x] < costs[origin]:
                return True
    return False


@helper
def _threatens_all_the_same(state: TacticalParts, case: _Case, cell: int) -> bool:
    """With the unit on the board, at `cell`."""
    frontier, nav = state.context.other_frontier, nav_of(state, case[2])
    mark_unit(state, OWN, cell, extent_or_none(state, case[1]), 1)
    _flood_enemy(state, case)
    mark_unit(state, OWN, cell, extent_or_none(state, case[1]), -1)
    for index in range(frontier.seen_count - 1, -1, -1):
        origin = frontier.seen[index]
        can_stop = frontier.labels[origin] <= case[3] and (index == 0 or can_stand(nav, origin))
        if can_stop and _could_shoot(state, case, origin, cell):
            return True
    return False


@inline
def _near(state: TacticalParts, case: _Case, box: Box, left: int, top: int, right: int, bottom: int) -> Box:
    """The part of a box where the unit could be in range, if the enemy is somewhere within these bounds."""
    radius = int(math.sqrt(_weapon_of(state, case).reach))
    before, after = radius + extent_or_none(state, case[1]), radius + extent_of(state, case[2])
    return (
        max(box[0], left - before),
        max(box[1], top - before),
        min(box[2], right + after),
        min(box[3], bottom + after),
    )


@inline
def _pick_out(state: TacticalParts, case: _Case, origin: int, box: Box) -> bool:
    """Put in `joined` the cells of `unshot` in a box that the enemy has a line to. False if there are none."""
    context, lines, weapon, (left, top, right, bottom) = state.context, state.work.lines, _weapon_of(state, case), box
    extent, own, by_view, any_found = extent_of(state, case[2]), extent_or_none(state, case[1]), not weapon.indirect, 0
    view = view_from_square(lines, origin, weapon.reach, extent, own) if by_view else lines.cache.entries[0]
    unshot, joined, words = context.unshot, context.joined, lines.cache.words
    for column in range(left >> 6, (right >> 6) + 1):
        seen, step = (word_index(view, 64 * column, top), words_across(view)) if by_view else (0, 0)
        columns = -1 << max(left - 64 * column, 0) & ~(-2 << min(right - 64 * column, 63))
        for word in range(top * lines.row_words + column, (bottom + 1) * lines.row_words, lines.row_words):
            joined[word] = found = unshot[word] & columns & (words[seen] | -int(not by_view))
            any_found |= found
            seen += step
    return any_found != 0


@helper
def _strike_out(state: TacticalParts, case: _Case, origin: int, is_sure: bool, box: Box, counts: I32) -> int:
    """Take out of `unshot` the cells of `joined` that the enemy could shoot from `origin`. Returns how many."""
    context, struck = state.context, 0
    for column in range(box[0] >> 6, (box[2] >> 6) + 1):
        for row in range(box[1], box[3] + 1):
            word = row * state.views.row_words + column
            found = context.joined[word]
            while found:
                cell, bit = row * state.grid.width + 64 * column + lowest_bit(found), found & -found
                found ^= bit
                if is_sure or _could_shoot(state, case, origin, cell):
                    is_doubtful = has_board(state) and _may_be_in_the_way(state, case, origin, cell)
                    counts[cell] += not is_doubtful or _threatens_all_the_same(state, case, cell)
                    context.unshot[word] ^= bit
                    struck += 1
    return struck


@inline
def _count_unshot(state: QueryPart, box: Box) -> int:
    count = 0
    for column in range(box[0] >> 6, (box[2] >> 6) + 1):
        for row in range(box[1], box[3] + 1):
            count += count_bits(state.context.unshot[row * state.views.row_words + column])
    return count


@helper
def _try_origins(state: TacticalParts, case: _Case, walks: Entry, whole: Box, counts: I32) -> None:
    _, _, enemy, move = case
    nav, weapon, costs = nav_of(state, enemy), _weapon_of(state, case), state.context.local_cost
    is_sure, left = not (weapon.indirect or weapon.least_reach or state.model.ask_chance), _count_unshot(state, whole)
    for word in range(walks.start, walks.start + walks.length, 2):
        x, y, origin = nav.walks.words[word] & 0xFFFF, nav.walks.words[word] >> 16, _cell_at(state, nav, word)
        walk, box = (
            costs[origin] if has_board(state) else nav.walks.floats[word + 1],
            _near(state, case, whole, x, y, x, y),
        )
        if walk > move or box[0] > box[2] or box[1] > box[3] or (walk > 0 and not can_stand(nav, origin)):
            continue
        if _pick_out(state, case, origin, box):
            left -= _strike_out(state, case, origin, is_sure, box, counts)
            if left == 0:
                return


@helper
def _count_enemy(state: TacticalParts, case: _Case, whole: Box, counts: I32) -> None:
    team, _, enemy, move = case
    nav, start = nav_of(state, enemy), int(contact_of(state, team, enemy).cell)
    walks = walks_from(state, nav, start, move, True)
    box = _near(state, case, whole, walks.left, walks.top, walks.right, walks.bottom)
    if box[0] > box[2] or box[1] > box[3]:
        return
    copy_candidates(state, state.context.unshot, box)
    if has_board(state):
        mark_unit(state, FOE, start, extent_of(state, enemy), -1)
        _lay_out_walks(state, case, walks)
    _try_origins(state, case, walks, box, counts)
    if has_board(state):
        mark_unit(state, FOE, start, extent_of(state, enemy), 1)
        for word in range(walks.start, walks.start + walks.length, 2):
            state.context.local_cost[_cell_at(state, nav, word)] = math.inf


@helper
def count_threats(state: TacticalParts, team: int, slot: int, move: float, box: Box, counts: I32) -> None:
    """Add to `counts` at the cells of the context's `candidate_bits`, which are within a box. `slot` may be NOBODY."""
    model, (left, top, right, bottom) = state.model, box
    middle = (top + bottom) // 2 * state.grid.width + (left + right) // 2
    furthest = model.longest_range + furthest_walk(state, move) + right - left + bottom - top + 3 * model.widest
    enemies = list_known_near(state, team, middle, furthest + 1)
    mark_others(state, team, slot, 1)
    for index in range(enemies):
        enemy = int(state.nearby[index])
        case = team, slot, enemy, move if model.kinds[state.identity[enemy].kind].speed else 0.0
        if _weapon_of(state, case).reach:
            _count_enemy(state, case, box, counts)
    mark_others(state, team, slot, -1)


@measure("threatened")
def _threatened(state: TacticalParts, given: _Ahead, values: F64) -> None:
    context, box, counts = state.context, box_of_candidates(state), state.context.scratch
    if context.keeps_threats and context.kept_move < 0:
        context.kept_move = given.move
    is_kept, is_needed = context.keeps_threats != 0 and context.kept_move == given.move, False
    lay_out_candidates(state, box)
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate, kept = context.candidates[which], context.kept_threats[which] if is_kept else -1.0
        counts[candidate.cell], is_needed = int(max(kept, 0.0)), is_needed or kept < 0
        if kept >= 0:
            context.candidate_bits[candidate.y * state.views.row_words + (candidate.x >> 6)] ^= 1 << (candidate.x & 63)
    if is_needed:
        count_threats(state, team_of(state, context.slot), context.slot, given.move, box, counts)
    for index in range(context.passing_count):
        which = context.passing[index]
        values[which] = counts[context.candidates[which].cell]
        if is_kept:
            context.kept_threats[which] = values[which]


def threatened(move: float = 5) -> Term:
    """How many known enemies could walk for a terrain cost of `move` or less, and then shoot the unit there.

    Each walks in its own way from where it was last known, unless its speed is 0, and fires its first automatic weapon
    that can hit the unit. Hit rules must give that shot a chance. A remembered enemy counts in full, and turrets do
    not count. `move` is at most 1000.

    Under a game's `blocking` and zones of control, the unit is taken to have left its cell for the candidate. It and
    its friends then hinder each enemy just as enemies hinder them.
    """
    return _threatened(f"threatened({at_most(move, 'move', MOST_MOVE):g})", move=float(move))
