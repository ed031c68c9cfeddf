"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import chance_at, share_past_cover
from defilade.ecs.components import ABSENT, NOBODY, Weapon
from defilade.ecs.contacts import FADE_LEVELS, fade_level, sector_index
from defilade.ecs.state import State, cell_of, contact_of, side_of, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.cache import Entry
from defilade.grid.moves import point_of
from defilade.grid.sight import Views, in_view, view_from, word_index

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
    first = side_of(state, slot) * state.board_words
    top, bottom = max(y - radius, view.top), min(y + radius, view.bottom)
    for turn in range(2 * radius + 1):
        row = y + ((turn + 1) >> 1 if turn & 1 else -(turn >> 1))  # the widest rows first
        span = int(math.sqrt(weapon.reach - (row - y) * (row - y) + 0.5)) if top <= row <= bottom else -1
        left, right = max(x - span, view.left), min(x + span, view.right)
        for column in range(left >> 6, (right >> 6) + 1 if left <= right else 0):
            word = row * lines.row_words + column
            friends = state.claimed[first + word] | state.presence[team_of(state, slot) * state.board_words + word]
            friends &= lines.cache.words[word_index(view, 64 * column, row)]
            friends &= (-1 << max(left - 64 * column, 0)) & ~(-2 << min(right - 64 * column, 63))
            while friends:
                cell = row * state.grid.width + 64 * column + lowest_bit(friends)
                friends &= friends - 1
                if cell != cell_of(state, slot) and cell != state.claim[slot].cell:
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


@helper
def _weigh_one(
    state: State, box: Box, cell: int, weapon: Weapon, firepower: float, margin: float, certainty: float
) -> None:
    """An enemy, or a turret, which the unit has a `certainty` of 0 to shoot. Fire fades over `margin` past range."""
    chooser, lines, own = state.chooser, state.work.lines, state.weapon[state.chooser.slot]
    view = view_from(lines, cell, max(weapon.view_reach, own.view_reach))
    if not (weapon.indirect or own.indirect or _overlooks(lines, view, box)):
        return
    (x, y), edge, idle = point_of(cell, state.grid), weapon.range + margin, -1.0
    reach = max(int(edge * edge), weapon.reach) if firepower else -1
    either, is_plain = max(reach, own.reach), own.falloff == 0 and state.shelter[cell] == 0
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        dx, dy = spot.x - x, spot.y - y
        squared = dx * dx + dy * dy
        if squared > either:
            continue
        is_clear = in_view(lines, view, spot.x, spot.y)
        if spot.firepower < certainty and own.least_reach <= squared <= own.reach and (is_clear or own.indirect):
            share = 1.0 if is_plain else chance_at(state, own, spot.cell, cell) / own.accuracy if own.accuracy else 0.0
            spot.firepower = max(spot.firepower, certainty * share)
        if weapon.least_reach <= squared <= reach and (is_clear or weapon.indirect):
            fire = firepower
            if squared > weapon.reach:
                fire *= (1 - weapon.falloff) * (edge - math.sqrt(squared)) / margin
            elif weapon.falloff:
                fire *= 1 - weapon.falloff * math.sqrt(squared) / weapon.range
            if state.shelter[spot.cell] and chooser.fire_counts_cover:
                fire *= share_past_cover(state, weapon, spot.cell, -dx, -dy)
            if idle < 0:
                idle = 1.0 - _has_other_target(state, x, y, weapon, view)
            spot.incoming += fire
            spot.drawn += fire * idle


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the spots that are still in the running, unless they are there."""
    chooser, model, team = state.chooser, state.model, team_of(state, state.chooser.slot)
    if chooser.fire_weighed_for == lead and chooser.fire_counts_cover == counts_cover:
        return
    chooser.fire_weighed_for, chooser.fire_counts_cover, own = lead, counts_cover, state.weapon[chooser.slot]
    left, top, right, bottom = box = _box_of_spots(state)
    around = int(min(model.longest_range + lead * model.fastest, 2.0**15)) + 1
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
                radius = max(weapon.range + lead * kind.speed, own.range)
                if contact.known and dx * dx + dy * dy <= radius * radius:
                    certainty = fade_level(state, contact) / FADE_LEVELS
                    _weigh_one(
                        state, box, contact.cell, weapon, kind.firepower * certainty, lead * kind.speed, certainty
                    )
                enemy = contact.next_in_sector
    for slot in range(state.threat_count):
        threat, turret = state.threats[slot], state.turrets[slot]
        if turret.reach and turret.uses and threat.stage != ABSENT and (threat.known_to >> team) & 1:
            _weigh_one(state, box, threat.cell, turret, turret.damage * turret.accuracy / turret.cooldown, 0.0, 0.0)
