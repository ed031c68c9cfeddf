"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import share_past_cover
from defilade.ecs.components import NOBODY, Weapon
from defilade.ecs.contacts import FADE_LEVELS, fade_level, sector_index
from defilade.ecs.parts import MapPart, ScoringParts, TacticalParts
from defilade.ecs.rules import expected_damage, ruled_chance
from defilade.ecs.state import State, can_stand, contact_of, side_of, team_bitmap, team_of
from defilade.ecs.workspace import NOT_WEIGHED, SECTOR_BITS
from defilade.grid.moves import point_of, squared_distance
from defilade.grid.sight import Views, view_from, word_index, words_across
from defilade.tactics.candidates import Box, box_of_spots, is_friends_cell, walks_from
from defilade.tactics.shots import (
    MOST_JOINED,
    copy_spots,
    gap_to,
    lay_out_spots,
    mark,
    take_joint_shots,
    take_shots,
)
from defilade.tactics.watchers import watcher

_ROUNDING = 1e-9
_UNKNOWN = -1.0


@inline
def _share_of_hits(state: MapPart, weapon: Weapon, cell: int, dx: int, dy: int, counts_cover: bool) -> float:
    """On a cell from this offset, against those at point-blank range in the open. Falloff ends at full range."""
    share = 1 - weapon.falloff * min(math.sqrt(dx * dx + dy * dy) / weapon.range, 1.0) if weapon.falloff else 1.0
    return share * share_past_cover(state, weapon, cell, dx, dy) if counts_cover and state.shelter[cell] else share


@helper
def _ruled_share(
    state: ScoringParts, shooter: int, origin: int, weapon: Weapon, target: int, cell: int, share: float
) -> float:
    """What the hit rules make of a `share` of hits."""
    team, accuracy = team_of(state, state.chooser.slot), weapon.accuracy
    return (
        ruled_chance(state, team, shooter, origin, weapon, target, cell, accuracy * share) / accuracy
        if accuracy
        else share
    )


@helper
def _ruled_fire(
    state: ScoringParts, enemy: int, cell: int, weapon: Weapon, spot: int, share: float, walk: float
) -> float:
    """What all the rules make of a `share` of an enemy's fire. One that must come closer for them counts in part."""
    slot, grid, origin = state.chooser.slot, state.grid, cell
    ruled = _ruled_share(state, enemy, cell, weapon, slot, spot, share)
    if ruled == 0 and enemy != NOBODY:
        distance, useful = (
            math.sqrt(squared_distance(cell, spot, grid)),
            state.model.kinds[state.identity[enemy].kind].range,
        )
        if useful < distance <= useful + walk:
            (x, y), (far_x, far_y) = point_of(spot, grid), point_of(cell, grid)
            origin = (y + int((far_y - y) * useful / distance)) * grid.width + x + int((far_x - x) * useful / distance)
            ruled = _ruled_share(state, enemy, origin, weapon, slot, spot, share) * (
                1 - (distance - useful) / (walk + 1)
            )
    if ruled == 0 or weapon.damage == 0:
        return ruled
    return ruled * expected_damage(state, team_of(state, slot), enemy, origin, weapon, slot, spot) / weapon.damage


@inline
def _weigh_own_fire(state: TacticalParts, box: Box, enemy: int, cell: int, certainty: float) -> None:
    """Lines of fire are symmetric, so the enemy's one view answers for every spot."""
    chooser, own, (x, y) = state.chooser, state.weapon[state.chooser.slot], point_of(cell, state.grid)
    has_rules = state.model.ask_chance != 0
    for index in range(take_shots(state, state.work.lines, chooser.improvable, box, x, y, own, own.indirect != 0)):
        spot = chooser.spots[chooser.in_line[index]]
        share = _share_of_hits(state, own, cell, spot.x - x, spot.y - y, True)
        if has_rules:
            share = _ruled_share(state, chooser.slot, spot.cell, own, enemy, cell, share)
        spot.firepower = max(spot.firepower, certainty * share)
        if spot.firepower == 1 and not has_rules:
            chooser.improvable_count -= 1
        else:
            mark(state, chooser.improvable, spot)


@helper
def _has_other_target(state: TacticalParts, lines: Views, cell: int, weapon: Weapon, is_lobbed: bool) -> bool:
    """Whether a friend stands, or has claimed a cell, where an enemy could shoot it."""
    slot, grid, (x, y), radius = state.chooser.slot, state.grid, point_of(cell, state.grid), int(weapon.range)
    claimed = team_bitmap(state, state.claimed, side_of(state, slot))
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    view = lines.cache.entries[0] if is_lobbed else view_from(lines, cell, weapon.reach)
    top, bottom = max(y - radius, 0), min(y + radius, grid.height - 1)
    words, row_words = lines.cache.words, lines.row_words
    for column in range(max(x - radius, 0) >> 6, (min(x + radius, grid.width - 1) >> 6) + 1):
        seen, step = (0, 0) if is_lobbed else (word_index(view, 64 * column, top), words_across(view))
        for row in range(top, bottom + 1):
            friends = claimed[row * row_words + column] | presence[row * row_words + column]
            friends &= words[seen] | -int(is_lobbed)
            seen += step
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                in_range = weapon.least_reach <= (friend_x - x) * (friend_x - x) + (row - y) * (row - y) <= weapon.reach
                if in_range and is_friends_cell(state, slot, row * grid.width + friend_x):
                    return True
    return False


@inline
def _add_fire(
    state: TacticalParts, count: int, enemy: int, cell: int, weapon: Weapon, firepower: float, idle: float, walk: float
) -> None:
    """From a shooter that is now at `cell`, to the first so many spots of `in_line`."""
    chooser, (x, y) = state.chooser, point_of(cell, state.grid)
    spots, listed, counts_cover = chooser.spots, chooser.in_line, chooser.fire_counts_cover != 0
    shelter, has_falloff = state.shelter, weapon.falloff != 0
    is_ruled_by_spot = state.model.ask_chance != 0 or state.model.damage_goes_by_place != 0
    if state.model.ask_damage and not is_ruled_by_spot:
        firepower *= _ruled_fire(state, enemy, cell, weapon, spots[listed[0]].cell, 1.0, 0.0)
    for index in range(count if is_ruled_by_spot else 0):  # apart, as a call would slow the loop below
        spot = spots[listed[index]]
        share = _share_of_hits(state, weapon, spot.cell, x - spot.x, y - spot.y, counts_cover)
        fire = firepower * _ruled_fire(state, enemy, cell, weapon, spot.cell, share, walk)
        spot.incoming, spot.drawn = spot.incoming + fire, spot.drawn + fire * idle
    for index in range(0 if is_ruled_by_spot else count):
        spot, fire = spots[listed[index]], firepower
        if has_falloff or shelter[spot.cell]:
            fire *= _share_of_hits(state, weapon, spot.cell, x - spot.x, y - spot.y, counts_cover)
        spot.incoming, spot.drawn = spot.incoming + fire, spot.drawn + fire * idle


@helper
def _weigh_incoming(state: TacticalParts, box: Box, enemy: int, cell: int, firepower: float, walk: float) -> None:
    """Each spot gets an enemy's fire from the first place that has a shot at it: its own, or the shortest walk's."""
    kind = int(state.identity[enemy].kind)
    chooser, lines, weapon = state.chooser, state.work.lines, state.model.weapon[kind]
    nav, unshot, is_lobbed = state.work.navs[state.model.kinds[kind].nav], chooser.unshot, weapon.indirect != 0
    copy_spots(state, unshot, box)
    (x, y), left, idle = point_of(cell, state.grid), chooser.passing_count, _UNKNOWN
    count = take_shots(state, lines, unshot, box, x, y, weapon, is_lobbed)
    if count:
        idle, left = 1.0 - _has_other_target(state, lines, cell, weapon, is_lobbed), left - count
        _add_fire(state, count, enemy, cell, weapon, firepower, idle, walk)
    if not left or walk < nav.cheapest:
        return
    walks = walks_from(state, nav, cell, walk, True)
    word, end, costs = walks.start + 2, walks.start + walks.length, nav.walks.floats
    while left and word < end and costs[word + 1] <= walk:
        first, cost, word = word, costs[word + 1], word + 2
        if first - walks.start < MOST_JOINED and not (is_lobbed or weapon.least_reach):
            while word < end and costs[word + 1] == cost:
                word += 2
            count = take_joint_shots(state, unshot, box, kind, cell, walks, first, word)
        else:
            x, y = nav.walks.words[first] & 0xFFFF, nav.walks.words[first] >> 16
            can_fire = can_stand(state, nav, y * state.grid.width + x)
            count = take_shots(state, lines, unshot, box, x, y, weapon, is_lobbed) if can_fire else 0
        if count:
            idle = 1.0 - _has_other_target(state, lines, cell, weapon, is_lobbed) if idle == _UNKNOWN else idle
            _add_fire(state, count, enemy, cell, weapon, firepower * (1 - cost / (walk + 1)), idle, walk)
            left -= count


@inline
def _weigh_enemy(state: TacticalParts, box: Box, enemy: int, gap: int, lead: float) -> None:
    chooser, model, number = state.chooser, state.model, state.identity[enemy].kind
    contact, kind = contact_of(state, team_of(state, chooser.slot), enemy), model.kinds[number]
    certainty, walk = fade_level(state, contact) / FADE_LEVELS, lead * kind.speed + _ROUNDING
    if chooser.improvable_count and gap <= state.weapon[chooser.slot].reach:
        _weigh_own_fire(state, box, enemy, contact.cell, certainty)
    radius = model.weapon[number].range + walk / model.cheapest
    if lead >= 0 and kind.firepower and gap <= radius * radius:
        _weigh_incoming(state, box, enemy, contact.cell, kind.firepower * certainty, walk)


@helper
def _weigh_turret(state: TacticalParts, box: Box, cell: int, turret: Weapon) -> None:
    """A turret has no spotter, so it lobs only at what it sees."""
    lines, (x, y) = state.views if turret.indirect else state.work.lines, point_of(cell, state.grid)
    copy_spots(state, state.chooser.unshot, box)
    count = take_shots(state, lines, state.chooser.unshot, box, x, y, turret, False)
    if count:
        reloading = max(turret.reload - turret.cooldown, 0) / turret.ammo if turret.ammo else 0.0
        firepower = turret.damage * turret.accuracy / (turret.cooldown + reloading)
        idle = 1.0 - _has_other_target(state, lines, cell, turret, False)
        _add_fire(state, count, NOBODY, cell, turret, firepower, idle, 0.0)


@inline
def _begin_weighing(state: TacticalParts, box: Box) -> None:
    """Firepower does not depend on how incoming fire is counted, so it is weighed only the first time."""
    chooser, is_first = state.chooser, state.chooser.fire_weighed_for == NOT_WEIGHED
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        spot.incoming, spot.drawn, spot.firepower = 0.0, 0.0, 0.0 if is_first else spot.firepower
    lay_out_spots(state, box)
    copy_spots(state, chooser.improvable, box)
    chooser.improvable_count = chooser.passing_count if is_first and state.weapon[chooser.slot].reach else 0


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the spots that are still in the running, unless they are there.

    With a negative `lead` it is only their firepower.
    """
    chooser, model, team = state.chooser, state.model, team_of(state, state.chooser.slot)
    if chooser.fire_weighed_for == lead and chooser.fire_counts_cover == counts_cover:
        return
    left, top, right, bottom = box = box_of_spots(state)
    _begin_weighing(state, box)
    chooser.fire_weighed_for, chooser.fire_counts_cover = lead, counts_cover
    threatens = model.longest_range + lead * model.fastest / model.cheapest if lead >= 0 else 0.0
    furthest = min(max(threatens, state.weapon[chooser.slot].range), 2.0**15) + _ROUNDING
    around, reach = int(furthest), int(furthest * furthest)
    for down in range(
        max(top - around, 0) >> SECTOR_BITS, min((bottom + around >> SECTOR_BITS) + 1, state.sectors_down)
    ):
        for across in range(
            max(left - around, 0) >> SECTOR_BITS, min((right + around >> SECTOR_BITS) + 1, state.sectors_across)
        ):
            enemy = int(state.sectors[sector_index(state, team, across, down)] - 1)
            while enemy != NOBODY:
                contact = contact_of(state, team, enemy)
                x, y = point_of(contact.cell, state.grid)
                gap = gap_to(box, x, y)
                if gap <= reach and contact.known:
                    _weigh_enemy(state, box, enemy, gap, lead)
                    if lead < 0 and chooser.improvable_count == 0:
                        return
                enemy = contact.next_in_sector
    for slot in range(state.threat_count if lead >= 0 else 0):
        cell, is_armed = watcher(state, team, state.slot_count + slot)
        if is_armed:
            _weigh_turret(state, box, cell, state.turrets[slot])
