"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import can_hit, line_of_shot, share_past_cover
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.contacts import FADE_LEVELS, fade_level
from defilade.ecs.model import kind_against, weapon_against
from defilade.ecs.nearby import list_known_round
from defilade.ecs.parts import MapPart, ScoringParts, TacticalParts, UnitPart
from defilade.ecs.rules import expected_damage, ruled_chance
from defilade.ecs.state import (
    State,
    altitude_of,
    can_stand,
    contact_of,
    extent_of,
    furthest_walk,
    side_of,
    team_bitmap,
    team_of,
)
from defilade.ecs.workspace import NOT_WEIGHED, VIEW_EFFORT
from defilade.grid.areas import Box
from defilade.grid.cache import fetch_entry
from defilade.grid.footprints import gap_between, view_from_square
from defilade.grid.moves import point_of, squared_distance
from defilade.grid.sight import Views, word_index, words_across
from defilade.tactics.candidates import box_of_candidates, fetch_sorted_walks, is_friends_cell, walks_from
from defilade.tactics.shots import (
    MOST_JOINED,
    copy_candidates,
    fetch_joint_views,
    gap_to_squares,
    lay_out_candidates,
    mark,
    take_joint_shots,
    take_shots,
)
from defilade.tactics.strength import brought_within, rate_of, rules_go_by_place, share_at_distance
from defilade.tactics.watchers import watcher

_ROUNDING = 1e-9
_UNKNOWN = -1.0


@inline
def _share_of_hits(state: MapPart, weapon: WeaponRow, cell: int, dx: int, dy: int, counts_cover: bool) -> float:
    """On a cell from this offset, against those at point-blank range in the open. Falloff ends at full range."""
    share = share_at_distance(weapon, math.sqrt(dx * dx + dy * dy)) if weapon.falloff else 1.0
    return share * share_past_cover(state, weapon, cell, dx, dy) if counts_cover and state.shelter[cell] else share


@helper
def _ruled_share(
    state: ScoringParts, shooter: int, origin: int, weapon: WeaponRow, target: int, cell: int, share: float
) -> float:
    """What the hit rules make of a `share` of hits."""
    team, accuracy = team_of(state, state.context.slot), weapon.accuracy
    return (
        ruled_chance(state, team, shooter, origin, weapon, target, cell, accuracy * share) / accuracy
        if accuracy
        else share
    )


@helper
def _ruled_fire(
    state: ScoringParts, enemy: int, cell: int, weapon: WeaponRow, candidate: int, share: float, walk: float
) -> float:
    """What all the rules make of a `share` of an enemy's fire. One that must come closer for them counts in part."""
    slot, grid, origin = state.context.slot, state.grid, cell
    ruled = _ruled_share(state, enemy, cell, weapon, slot, candidate, share)
    if ruled == 0 and enemy != NOBODY:
        distance, useful = (
            math.sqrt(squared_distance(cell, candidate, grid)),
            kind_against(state.model, state.identity[enemy].kind, altitude_of(state, slot)).range,
        )
        if useful < distance <= useful + walk:
            origin = brought_within(state, cell, candidate, useful)
            ruled = _ruled_share(state, enemy, origin, weapon, slot, candidate, share) * (
                1 - (distance - useful) / (walk + 1)
            )
    if ruled == 0 or weapon.damage == 0:
        return ruled
    return ruled * expected_damage(state, team_of(state, slot), enemy, origin, weapon, slot, candidate) / weapon.damage


@helper
def _line_between(
    state: UnitPart, weapon: WeaponRow, cell: int, extent: int, other: int, other_extent: int
) -> tuple[int, int, int, int]:
    """The cells that a shot between two squares leaves from and is aimed at, and the offset of the first."""
    origin, impact = line_of_shot(state, weapon, cell, extent, other, other_extent)
    (x, y), (other_x, other_y) = point_of(origin, state.grid), point_of(impact, state.grid)
    return origin, impact, x - other_x, y - other_y


@inline
def _weigh_own_fire(state: TacticalParts, box: Box, enemy: int, cell: int, certainty: float) -> None:
    """Lines of fire are symmetric, so the enemy's one view answers for every candidate."""
    context, own, (x, y) = state.context, state.weapon[state.context.slot], point_of(cell, state.grid)
    has_rules, lines, extent = state.model.ask_chance != 0, state.work.lines, extent_of(state, enemy)
    is_wide = extent or extent_of(state, context.slot)
    for index in range(take_shots(state, lines, context.improvable, box, x, y, extent, own, own.indirect != 0)):
        candidate = context.candidates[context.in_line[index]]
        origin, impact, dx, dy = int(candidate.cell), cell, candidate.x - x, candidate.y - y
        if is_wide:
            origin, impact, dx, dy = _line_between(state, own, origin, extent_of(state, context.slot), cell, extent)
        share = _share_of_hits(state, own, impact, dx, dy, True)
        if has_rules:
            share = _ruled_share(state, context.slot, origin, own, enemy, impact, share)
        candidate.firepower = max(candidate.firepower, certainty * share)
        if candidate.firepower == 1 and not has_rules:
            context.improvable_count -= 1
        else:
            mark(state, context.improvable, candidate)


@helper
def _has_other_target(
    state: TacticalParts, lines: Views, cell: int, extent: int, weapon: WeaponRow, is_lobbed: bool
) -> bool:
    """Whether a friend stands, or has claimed a cell, where an enemy could shoot it."""
    slot, grid, (x, y), radius = state.context.slot, state.grid, point_of(cell, state.grid), int(weapon.range)
    claimed = team_bitmap(state, state.claimed, side_of(state, slot))
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    view = lines.cache.entries[0] if is_lobbed else view_from_square(lines, cell, weapon.reach, extent, 0)
    top, bottom = max(y - radius, 0), min(y + extent + radius, grid.height - 1)
    words, row_words = lines.cache.words, lines.row_words
    for column in range(max(x - radius, 0) >> 6, (min(x + extent + radius, grid.width - 1) >> 6) + 1):
        seen, step = (0, 0) if is_lobbed else (word_index(view, 64 * column, top), words_across(view))
        for row in range(top, bottom + 1):
            friends = claimed[row * row_words + column] | presence[row * row_words + column]
            friends &= words[seen] | -int(is_lobbed)
            seen += step
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                in_range = weapon.least_reach <= gap_between(friend_x - x, row - y, extent, 0) <= weapon.reach
                if in_range and is_friends_cell(state, slot, row * grid.width + friend_x):
                    return True
    return False


@inline
def _add_fire(
    state: TacticalParts,
    count: int,
    enemy: int,
    cell: int,
    weapon: WeaponRow,
    firepower: float,
    idle: float,
    walk: float,
) -> None:
    """From a shooter that is now at `cell`, to the first so many candidates of `in_line`."""
    context, (x, y) = state.context, point_of(cell, state.grid)
    candidates, listed, counts_cover = context.candidates, context.in_line, context.fire_counts_cover != 0
    shelter, has_falloff = state.shelter, weapon.falloff != 0
    is_ruled_by_spot = rules_go_by_place(state)
    extent, own = 0 if enemy == NOBODY else extent_of(state, enemy), extent_of(state, context.slot)
    is_ruled_by_spot |= extent != 0 or own != 0
    if state.model.ask_damage and not is_ruled_by_spot:
        firepower *= _ruled_fire(state, enemy, cell, weapon, candidates[listed[0]].cell, 1.0, 0.0)
    for index in range(count if is_ruled_by_spot else 0):  # apart, as a call would slow the loop below
        candidate = candidates[listed[index]]
        origin, impact, dx, dy = _line_between(state, weapon, cell, extent, candidate.cell, own)
        share = _share_of_hits(state, weapon, impact, dx, dy, counts_cover)
        fire = firepower * _ruled_fire(state, enemy, origin, weapon, impact, share, walk)
        candidate.incoming, candidate.drawn = candidate.incoming + fire, candidate.drawn + fire * idle
    for index in range(0 if is_ruled_by_spot else count):
        candidate, fire = candidates[listed[index]], firepower
        if has_falloff or shelter[candidate.cell]:
            fire *= _share_of_hits(state, weapon, candidate.cell, x - candidate.x, y - candidate.y, counts_cover)
        candidate.incoming, candidate.drawn = candidate.incoming + fire, candidate.drawn + fire * idle


@helper
def _weigh_incoming(state: TacticalParts, box: Box, enemy: int, cell: int, firepower: float, walk: float) -> None:
    """A candidate gets an enemy's fire from the first place with a shot at it: its own, or the shortest walk's."""
    context, lines, kind, extent = (
        state.context,
        state.work.lines,
        int(state.identity[enemy].kind),
        extent_of(state, enemy),
    )
    weapon = weapon_against(state.model, kind, altitude_of(state, context.slot))
    nav, unshot, is_lobbed = state.work.navs[state.model.kinds[kind].nav], context.unshot, weapon.indirect != 0
    copy_candidates(state, unshot, box)
    (x, y), left, idle = point_of(cell, state.grid), context.passing_count, _UNKNOWN
    count = take_shots(state, lines, unshot, box, x, y, extent, weapon, is_lobbed)
    if count:
        idle, left = 1.0 - _has_other_target(state, lines, cell, extent, weapon, is_lobbed), left - count
        _add_fire(state, count, enemy, cell, weapon, firepower, idle, walk)
    if not left or walk < nav.cheapest:
        return
    walks = walks_from(state, nav, cell, walk, True)
    word, end, costs, run = walks.start + 2, walks.start + walks.length, nav.walks.floats, 0
    while left and word < end and costs[word + 1] <= walk:
        first, cost, word = word, costs[word + 1], word + 2
        if first - walks.start < MOST_JOINED and not (
            is_lobbed or weapon.least_reach or extent or extent_of(state, context.slot)
        ):
            while word < end and costs[word + 1] == cost:
                word += 2
            count, run = take_joint_shots(state, unshot, box, kind, cell, walks, run, first, word), run + 1
        else:
            x, y = nav.walks.words[first] & 0xFFFF, nav.walks.words[first] >> 16
            can_fire = can_stand(nav, y * state.grid.width + x)
            count = take_shots(state, lines, unshot, box, x, y, extent, weapon, is_lobbed) if can_fire else 0
        if count:
            idle = 1.0 - _has_other_target(state, lines, cell, extent, weapon, is_lobbed) if idle == _UNKNOWN else idle
            _add_fire(state, count, enemy, cell, weapon, firepower * (1 - cost / (walk + 1)), idle, walk)
            left -= count


@inline
def _fetch_for(state: TacticalParts, enemy: int, lead: float) -> None:
    """What `_weigh_incoming` looks up lies far apart in memory, so it would wait for each in turn."""
    slot, number, lines = state.context.slot, state.identity[enemy].kind, state.work.lines
    cell, altitude = contact_of(state, team_of(state, slot), enemy).cell, altitude_of(state, slot)
    kind = kind_against(state.model, number, altitude)
    fetch_entry(lines.cache, cell, weapon_against(state.model, number, altitude).reach)
    fetch_sorted_walks(state.work.navs[kind.nav], cell, lead * kind.speed + _ROUNDING)
    fetch_joint_views(lines, number, altitude, cell)


@inline
def _weigh_enemy(state: TacticalParts, box: Box, enemy: int, gap: int, lead: float) -> None:
    context, model, number = state.context, state.model, state.identity[enemy].kind
    contact, own = contact_of(state, team_of(state, context.slot), enemy), state.weapon[context.slot]
    altitude = altitude_of(state, context.slot)
    kind = kind_against(model, number, altitude)
    certainty, walk = fade_level(state, contact) / FADE_LEVELS, lead * kind.speed + _ROUNDING
    if context.improvable_count and gap <= own.reach and can_hit(state, own, enemy):
        _weigh_own_fire(state, box, enemy, contact.cell, certainty)
    radius = weapon_against(model, number, altitude).range + furthest_walk(state, walk)
    if lead >= 0 and kind.firepower and gap <= radius * radius:
        _weigh_incoming(state, box, enemy, contact.cell, kind.firepower * certainty, walk)


@helper
def _weigh_turret(state: TacticalParts, box: Box, cell: int, turret: WeaponRow) -> None:
    """A turret has no spotter, so it lobs only at what it sees."""
    lines, (x, y) = state.views if turret.indirect else state.work.lines, point_of(cell, state.grid)
    copy_candidates(state, state.context.unshot, box)
    count = take_shots(state, lines, state.context.unshot, box, x, y, 0, turret, False)
    if count:
        idle = 1.0 - _has_other_target(state, lines, cell, 0, turret, False)
        _add_fire(state, count, NOBODY, cell, turret, rate_of(turret), idle, 0.0)


@inline
def _begin_weighing(state: TacticalParts, box: Box) -> None:
    """Firepower does not depend on how incoming fire is counted, so it is weighed only the first time."""
    context, is_first = state.context, state.context.fire_weighed_for == NOT_WEIGHED
    for index in range(context.passing_count):
        candidate = context.candidates[context.passing[index]]
        candidate.incoming, candidate.drawn, candidate.firepower = 0.0, 0.0, 0.0 if is_first else candidate.firepower
    lay_out_candidates(state, box)
    copy_candidates(state, context.improvable, box)
    context.improvable_count = context.passing_count if is_first and state.weapon[context.slot].reach else 0


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the candidates that are still in the running, unless they are there.

    With a negative `lead` it is only their firepower.
    """
    context, model, team = state.context, state.model, team_of(state, state.context.slot)
    if context.fire_weighed_for == lead and context.fire_counts_cover == counts_cover:
        return
    left, top, right, bottom = box = box_of_candidates(state)
    _begin_weighing(state, box)
    context.fire_weighed_for, context.fire_counts_cover = lead, counts_cover
    threatens = model.longest_range + furthest_walk(state, lead * model.fastest) if lead >= 0 else 0.0
    furthest = min(max(threatens, state.weapon[context.slot].range), 2.0**15) + _ROUNDING
    reach, own = int(furthest * furthest), extent_of(state, context.slot)
    count = list_known_round(
        state, team, (left - model.widest, top - model.widest, right + own, bottom + own), float(reach)
    )
    state.work.effort += count * (VIEW_EFFORT + context.passing_count // 8)
    for index in range(count if lead >= 0 else 0):
        _fetch_for(state, state.nearby[index], lead)
    for index in range(count):
        enemy = state.nearby[index]
        x, y = point_of(contact_of(state, team, enemy).cell, state.grid)
        _weigh_enemy(state, box, enemy, gap_to_squares(box, own, x, y, extent_of(state, enemy)), lead)
        if lead < 0 and context.improvable_count == 0:
            return
    for slot in range(state.threat_count if lead >= 0 else 0):
        cell, is_armed = watcher(state, team, state.slot_count + slot)
        if is_armed and can_hit(state, state.turrets[slot], context.slot):
            _weigh_turret(state, box, cell, state.turrets[slot])
