"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import chance_at, share_past_cover
from defilade.ecs.components import ABSENT, NOBODY, Weapon
from defilade.ecs.contacts import FADE_LEVELS, fade_level, sector_index
from defilade.ecs.state import State, cell_of, contact_of, side_of, team_bitmap, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.cache import Entry, reach_in
from defilade.grid.moves import point_of
from defilade.grid.sight import Views, view_from, word_index, words_across

Box = tuple[int, int, int, int]  # left, top, right and bottom


@inline
def _box_of_spots(state: State) -> Box:
    chooser, left, top, right, bottom = state.chooser, state.grid.width, state.grid.height, 0, 0
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        left, top, right, bottom = min(left, spot.x), min(top, spot.y), max(right, spot.x), max(bottom, spot.y)
        spot.firepower = spot.incoming = spot.drawn = 0.0
    return left, top, right, bottom


@helper
def _has_other_target(state: State, x: int, y: int, weapon: Weapon, view: Entry) -> bool:
    """Whether a friend stands, or has claimed a cell, where an enemy could shoot it."""
    slot, lines, radius = state.chooser.slot, state.work.lines, int(weapon.range)
    claimed = team_bitmap(state, state.claimed, side_of(state, slot))
    presence = team_bitmap(state, state.presence, team_of(state, slot))
    left, right = max(x - radius, view.left), min(x + radius, view.right)
    for column in range(left >> 6, (right >> 6) + 1):
        columns = (-1 << max(left - 64 * column, 0)) & ~(-2 << min(right - 64 * column, 63))
        for row in range(max(y - radius, view.top), min(y + radius, view.bottom) + 1):
            friends = (claimed[row * lines.row_words + column] | presence[row * lines.row_words + column]) & columns
            friends &= lines.cache.words[word_index(view, 64 * column, row)]
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                cell, squared = (
                    row * state.grid.width + friend_x,
                    (friend_x - x) * (friend_x - x) + (row - y) * (row - y),
                )
                if (squared <= weapon.reach) & (cell != cell_of(state, slot)) & (cell != state.claim[slot].cell):
                    return True
    return False


@inline
def _overlooks(lines: Views, view: Entry, box: Box) -> bool:
    """Whether a view may hold a cell of the box. Among walls most enemies have none."""
    left, top, right, bottom = (
        max(box[0], view.left),
        max(box[1], view.top),
        min(box[2], view.right),
        min(box[3], view.bottom),
    )
    if left > right or left >> 6 != right >> 6:
        return left <= right
    seen = 0
    for row in range(top, bottom + 1):
        seen |= lines.cache.words[word_index(view, left, row)]
    return seen & (-1 << (left & 63)) & ~(-2 << (right & 63)) != 0


@inline
def _list_covered(state: State, view: Entry, x: int, y: int, least: int, reach: int, is_lobbed: bool) -> int:
    """List the passing spots that are within these reaches of an enemy, and in its view. Returns how many."""
    chooser, words, count = state.chooser, state.work.lines.cache.words, 0
    spots, passing, covered = chooser.spots, chooser.passing, chooser.covered
    reach, across, origin = (
        reach if is_lobbed else min(reach, reach_in(view)),
        words_across(view),
        word_index(view, 0, 0),
    )
    for index in range(chooser.passing_count):
        spot = spots[passing[index]]
        squared = (spot.x - x) * (spot.x - x) + (spot.y - y) * (spot.y - y)
        is_near = (least <= squared) & (squared <= reach)
        word = origin + spot.y * across + (spot.x >> 6) if is_near and not is_lobbed else view.start
        covered[count] = passing[index]
        count += is_near & (is_lobbed | (words[word] >> (spot.x & 63)))
    return count


@inline
def _weigh_own_fire(state: State, view: Entry, cell: int, certainty: float) -> None:
    chooser, own, (x, y) = state.chooser, state.weapon[state.chooser.slot], point_of(cell, state.grid)
    is_plain = own.falloff == 0 and state.shelter[cell] == 0
    for index in range(_list_covered(state, view, x, y, own.least_reach, own.reach, own.indirect != 0)):
        spot = chooser.spots[chooser.covered[index]]
        if is_plain:
            spot.firepower = max(spot.firepower, certainty)
        elif spot.firepower < certainty and own.accuracy:
            spot.firepower = max(spot.firepower, certainty * (chance_at(state, own, spot.cell, cell) / own.accuracy))


@inline
def _weigh_incoming(state: State, view: Entry, cell: int, weapon: Weapon, firepower: float, margin: float) -> None:
    """Fire fades over `margin` past the weapon's range."""
    chooser, (x, y), edge = state.chooser, point_of(cell, state.grid), weapon.range + margin
    reach = max(int(edge * edge), weapon.reach)
    count = _list_covered(state, view, x, y, weapon.least_reach, reach, weapon.indirect != 0)
    idle = 0.0 if count == 0 or _has_other_target(state, x, y, weapon, view) else 1.0
    falling, fading = weapon.falloff / weapon.range, (1 - weapon.falloff) / margin
    for index in range(count):
        spot = chooser.spots[chooser.covered[index]]
        dx, dy = x - spot.x, y - spot.y
        distance = math.sqrt(dx * dx + dy * dy)
        fire = firepower * (fading * (edge - distance) if dx * dx + dy * dy > weapon.reach else 1 - falling * distance)
        if state.shelter[spot.cell] and chooser.fire_counts_cover:
            fire *= share_past_cover(state, weapon, spot.cell, dx, dy)
        spot.incoming += fire
        spot.drawn += fire * idle


@helper
def _weigh_one(
    state: State, box: Box, cell: int, weapon: Weapon, firepower: float, margin: float, certainty: float
) -> None:
    """An enemy, or a turret, which the unit has a `certainty` of 0 to shoot."""
    lines, own = state.work.lines, state.weapon[state.chooser.slot]
    view = view_from(lines, cell, max(weapon.view_reach, own.view_reach))
    if not (weapon.indirect or own.indirect or _overlooks(lines, view, box)):
        return
    if certainty:
        _weigh_own_fire(state, view, cell, certainty)
    if firepower:
        _weigh_incoming(state, view, cell, weapon, firepower, margin)


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the spots that are still in the running, unless they are there.

    With a negative `lead` it is only their firepower.
    """
    chooser, model, team = state.chooser, state.model, team_of(state, state.chooser.slot)
    if chooser.fire_weighed_for == lead and chooser.fire_counts_cover == counts_cover:
        return
    chooser.fire_weighed_for, chooser.fire_counts_cover, own = lead, counts_cover, state.weapon[chooser.slot]
    left, top, right, bottom = box = _box_of_spots(state)
    around = int(min(model.longest_range + max(lead, 0.0) * model.fastest, 2.0**15)) + 1
    for down in range(
        max(top - around, 0) >> SECTOR_BITS, min((bottom + around >> SECTOR_BITS) + 1, state.sectors_down)
    ):
        for across in range(
            max(left - around, 0) >> SECTOR_BITS, min((right + around >> SECTOR_BITS) + 1, state.sectors_across)
        ):
            enemy = int(state.sectors[sector_index(state, team, across, down)] - 1)
            while enemy != NOBODY:
                contact, number = contact_of(state, team, enemy), state.identity[enemy].kind
                kind, weapon, (x, y) = model.kinds[number], model.weapon[number], point_of(contact.cell, state.grid)
                dx, dy = max(left - x, x - right, 0), max(top - y, y - bottom, 0)
                gap, radius = dx * dx + dy * dy, weapon.range + lead * kind.speed
                is_target, is_threat = gap <= own.reach, lead >= 0 and gap <= radius * radius
                if contact.known and (is_target or is_threat):
                    certainty = fade_level(state, contact) / FADE_LEVELS
                    fire = kind.firepower * certainty * is_threat
                    _weigh_one(state, box, contact.cell, weapon, fire, lead * kind.speed, certainty * is_target)
                    if lead < 0 and chooser.spot_count == 1 and chooser.spots[0].firepower == 1:
                        return
                enemy = contact.next_in_sector
    for slot in range(state.threat_count if lead >= 0 else 0):
        threat, turret = state.threats[slot], state.turrets[slot]
        if turret.reach and turret.uses and threat.stage != ABSENT and (threat.known_to >> team) & 1:
            _weigh_one(state, box, threat.cell, turret, turret.damage * turret.accuracy / turret.cooldown, 0.0, 0.0)
