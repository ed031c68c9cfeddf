"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there.

The candidates are laid out as a bitmap, so that a shooter's view picks out those that it holds a row at a time.
"""

import math

from defilade.compiled import I64, helper, inline, lowest_bit
from defilade.ecs.arms import share_past_cover
from defilade.ecs.components import NOBODY, Weapon
from defilade.ecs.contacts import FADE_LEVELS, fade_level, sector_index
from defilade.ecs.navgrid import NavGrid
from defilade.ecs.state import State, can_stand, contact_of, side_of, team_bitmap, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.moves import point_of
from defilade.grid.sight import Views, view_from, word_index, words_across
from defilade.tactics.candidates import Box, box_of_spots, is_friends_cell, walks_from
from defilade.tactics.watchers import watcher

_ROUNDING = 1e-9


@inline
def _gap_to(box: Box, x: int, y: int) -> int:
    """The squared distance from a point to the nearest cell of a box."""
    dx, dy = max(box[0] - x, x - box[2], 0), max(box[1] - y, y - box[3], 0)
    return dx * dx + dy * dy


@inline
def _lay_out_spots(state: State, box: Box) -> None:
    chooser, row_words = state.chooser, state.views.row_words
    for column in range(box[0] >> 6, (box[2] >> 6) + 1):
        for word in range(box[1] * row_words + column, (box[3] + 1) * row_words, row_words):
            chooser.spot_bits[word] = chooser.improvable[word] = 0
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        spot.firepower = spot.incoming = spot.drawn = spot.hits = 0.0
        word, chooser.scratch[spot.cell] = spot.y * row_words + (spot.x >> 6), chooser.passing[index]
        chooser.improvable[word] = chooser.spot_bits[word] = chooser.spot_bits[word] | 1 << (spot.x & 63)


@inline
def _strike_off(state: State, bits: I64, x: int, y: int) -> None:
    bits[y * state.views.row_words + (x >> 6)] &= ~(1 << (x & 63))


@inline
def _list_in_line(state: State, lines: Views, bits: I64, box: Box, x: int, y: int, reach: int, is_lobbed: bool) -> int:
    """List in `in_line` the spots of a bitmap that a view from (x, y) holds; for a lobbed shot, all of them."""
    chooser, width, words, count = state.chooser, state.grid.width, lines.cache.words, 0
    left, top, right, bottom = box
    view = lines.cache.entries[0] if is_lobbed else view_from(lines, y * width + x, reach)
    if not is_lobbed:
        left, top = max(left, view.left), max(top, view.top)
        right, bottom = min(right, view.right), min(bottom, view.bottom)
    for column in range(left >> 6, (right >> 6) + 1):
        seen, step = (0, 0) if is_lobbed else (word_index(view, 64 * column, top), words_across(view))
        for row in range(top, bottom + 1):
            found = bits[row * lines.row_words + column] & (words[seen] | -int(is_lobbed))
            seen += step
            while found:
                chooser.in_line[count] = chooser.scratch[row * width + 64 * column + lowest_bit(found)]
                found &= found - 1
                count += 1
    return count


@inline
def _share_of_hits(state: State, weapon: Weapon, cell: int, dx: int, dy: int, counts_cover: bool) -> float:
    """On a cell from this offset, against those at point-blank range in the open."""
    share = 1 - weapon.falloff * math.sqrt(dx * dx + dy * dy) / weapon.range if weapon.falloff else 1.0
    return share * share_past_cover(state, weapon, cell, dx, dy) if counts_cover and state.shelter[cell] else share


@helper
def _weigh_own_fire(state: State, box: Box, cell: int, certainty: float) -> None:
    """Lines of fire are symmetric, so the enemy's one view answers for every spot."""
    chooser, own, (x, y) = state.chooser, state.weapon[state.chooser.slot], point_of(cell, state.grid)
    for index in range(
        _list_in_line(state, state.work.lines, chooser.improvable, box, x, y, own.reach, own.indirect != 0)
    ):
        spot = chooser.spots[chooser.in_line[index]]
        dx, dy = spot.x - x, spot.y - y
        if own.least_reach <= dx * dx + dy * dy <= own.reach:
            spot.firepower = max(spot.firepower, certainty * _share_of_hits(state, own, cell, dx, dy, True))
            if spot.firepower == 1:
                _strike_off(state, chooser.improvable, spot.x, spot.y)


@helper
def _has_other_target(state: State, lines: Views, cell: int, weapon: Weapon, is_lobbed: bool) -> bool:
    """Whether a friend stands, or has claimed a cell, where an enemy could shoot it."""
    slot, grid, (x, y), radius = state.chooser.slot, state.grid, point_of(cell, state.grid), int(weapon.range)
    claimed = team_bitmap(state, state.claimed, side_of(state, slot))
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    view = lines.cache.entries[0] if is_lobbed else view_from(lines, cell, weapon.reach)
    for column in range(max(x - radius, 0) >> 6, (min(x + radius, grid.width - 1) >> 6) + 1):
        for row in range(max(y - radius, 0), min(y + radius + 1, grid.height)):
            friends = claimed[row * lines.row_words + column] | presence[row * lines.row_words + column]
            if friends and not is_lobbed:
                friends &= lines.cache.words[word_index(view, 64 * column, row)]
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                in_range = weapon.least_reach <= (friend_x - x) * (friend_x - x) + (row - y) * (row - y) <= weapon.reach
                if in_range and is_friends_cell(state, slot, row * grid.width + friend_x):
                    return True
    return False


@inline
def _aim_from(
    state: State, lines: Views, bits: I64, box: Box, x: int, y: int, weapon: Weapon, is_lobbed: bool, weight: float
) -> None:
    """Raise the `hits` of the spots of a bitmap that a weapon could shoot from (x, y), and list them in `covered`.

    At full weight the shooter is there now, and those spots are no longer `unshot`.
    """
    chooser = state.chooser
    for index in range(_list_in_line(state, lines, bits, box, x, y, weapon.reach, is_lobbed)):
        spot = chooser.spots[chooser.in_line[index]]
        dx, dy = x - spot.x, y - spot.y
        if spot.hits < weight and weapon.least_reach <= dx * dx + dy * dy <= weapon.reach:
            hits = weight * _share_of_hits(state, weapon, spot.cell, dx, dy, chooser.fire_counts_cover != 0)
            if spot.hits == 0 and hits > 0:
                chooser.covered[chooser.covered_count] = chooser.in_line[index]
                chooser.covered_count += 1
            spot.hits = max(spot.hits, hits)
            if weight == 1:
                _strike_off(state, chooser.unshot, spot.x, spot.y)


@helper
def _weigh_incoming(
    state: State, box: Box, cell: int, weapon: Weapon, firepower: float, nav: NavGrid, walk: float, is_turret: bool
) -> None:
    """At the spots where it has no shot, an enemy counts for the best that it could get within this `walk`."""
    chooser, row_words, (x, y) = state.chooser, state.views.row_words, point_of(cell, state.grid)
    # A turret has no spotter, so it lobs only at what it sees.
    lines = state.views if is_turret and weapon.indirect else state.work.lines
    is_lobbed, can_step = weapon.indirect != 0 and not is_turret, walk >= nav.cheapest
    for column in range(box[0] >> 6, (box[2] >> 6) + 1 if can_step else 0):
        for word in range(box[1] * row_words + column, (box[3] + 1) * row_words, row_words):
            chooser.unshot[word] = chooser.spot_bits[word]
    chooser.covered_count = 0
    if _gap_to(box, x, y) <= weapon.reach:
        _aim_from(state, lines, chooser.spot_bits, box, x, y, weapon, is_lobbed, 1.0)
    if can_step and chooser.covered_count < chooser.passing_count:
        walks = walks_from(state, nav, cell, walk)
        for word in range(walks.start + 2, walks.start + walks.length, 2):  # the first is its own cell
            x, y, cost = nav.walks.words[word] & 0xFFFF, nav.walks.words[word] >> 16, nav.walks.floats[word + 1]
            if cost <= walk and _gap_to(box, x, y) <= weapon.reach and can_stand(state, nav, y * state.grid.width + x):
                _aim_from(state, lines, chooser.unshot, box, x, y, weapon, is_lobbed, 1 - cost / (walk + 1))
    is_idle = chooser.covered_count > 0 and not _has_other_target(state, lines, cell, weapon, is_lobbed)
    for index in range(chooser.covered_count):
        spot = chooser.spots[chooser.covered[index]]
        spot.incoming += firepower * spot.hits
        spot.drawn += firepower * spot.hits * is_idle
        spot.hits = 0.0


@inline
def _weigh_enemy(state: State, box: Box, enemy: int, lead: float) -> None:
    contact, number = contact_of(state, team_of(state, state.chooser.slot), enemy), state.identity[enemy].kind
    kind, weapon, own = state.model.kinds[number], state.model.weapon[number], state.weapon[state.chooser.slot]
    (x, y), nav, walk = point_of(contact.cell, state.grid), state.work.navs[kind.nav], lead * kind.speed + _ROUNDING
    gap, radius = _gap_to(box, x, y), weapon.range + walk / nav.cheapest
    is_target, is_threat = own.reach > 0 and gap <= own.reach, lead >= 0 and gap <= radius * radius
    if contact.known and (is_target or is_threat):
        certainty = fade_level(state, contact) / FADE_LEVELS
        if is_target:
            _weigh_own_fire(state, box, contact.cell, certainty)
        if is_threat and kind.firepower:
            _weigh_incoming(state, box, contact.cell, weapon, kind.firepower * certainty, nav, walk, False)


@inline
def _weigh_turrets(state: State, box: Box) -> None:
    for slot in range(state.threat_count):
        cell, reach = watcher(state, team_of(state, state.chooser.slot), state.slot_count + slot)
        if reach:
            turret = state.turrets[slot]
            reloading = max(turret.reload - turret.cooldown, 0) / turret.ammo if turret.ammo else 0.0
            firepower = turret.damage * turret.accuracy / (turret.cooldown + reloading)
            _weigh_incoming(state, box, cell, turret, firepower, state.work.navs[0], 0.0, True)


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the spots that are still in the running, unless they are there.

    With a negative `lead` it is only their firepower.
    """
    chooser, model, team = state.chooser, state.model, team_of(state, state.chooser.slot)
    if chooser.fire_weighed_for == lead and chooser.fire_counts_cover == counts_cover:
        return
    chooser.fire_weighed_for, chooser.fire_counts_cover = lead, counts_cover
    left, top, right, bottom = box = box_of_spots(state)
    _lay_out_spots(state, box)
    threatens = model.longest_range + max(lead, 0.0) * model.fastest / model.cheapest
    around = int(min(max(threatens, state.weapon[chooser.slot].range), 2.0**15)) + 1
    for down in range(
        max(top - around, 0) >> SECTOR_BITS, min((bottom + around >> SECTOR_BITS) + 1, state.sectors_down)
    ):
        for across in range(
            max(left - around, 0) >> SECTOR_BITS, min((right + around >> SECTOR_BITS) + 1, state.sectors_across)
        ):
            enemy = int(state.sectors[sector_index(state, team, across, down)] - 1)
            while enemy != NOBODY:
                _weigh_enemy(state, box, enemy, lead)
                if lead < 0 and chooser.spot_count == 1 and chooser.spots[0].firepower == 1:
                    return
                enemy = contact_of(state, team, enemy).next_in_sector
    if lead >= 0:
        _weigh_turrets(state, box)
