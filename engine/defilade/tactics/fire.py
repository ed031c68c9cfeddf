"""Weighing a firefight: what a unit could do from each candidate, and what could be done to it there."""

import math

from defilade.compiled import helper, inline, lowest_bit
from defilade.ecs.arms import share_past_cover
from defilade.ecs.components import ABSENT, NOBODY, Weapon
from defilade.ecs.contacts import FADE_LEVELS, fade_level, sector_index
from defilade.ecs.state import State, cell_of, contact_of, side_of, team_of
from defilade.ecs.workspace import SECTOR_BITS
from defilade.grid.cache import Entry
from defilade.grid.moves import point_of
from defilade.grid.sight import in_view, view_from, word_index


@inline
def _box_of_spots(state: State) -> tuple[int, int, int, int]:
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
    for row in range(max(y - radius, view.top), min(y + radius, view.bottom) + 1):
        for column in range(view.left >> 6, (view.right >> 6) + 1):
            word = row * lines.row_words + column
            friends = state.claimed[first + word] | state.presence[team_of(state, slot) * state.board_words + word]
            friends &= lines.cache.words[word_index(view, 64 * column, row)]
            while friends:
                friend_x = 64 * column + lowest_bit(friends)
                friends &= friends - 1
                cell = row * state.grid.width + friend_x
                is_other = cell != cell_of(state, slot) and cell != state.claim[slot].cell
                if is_other and (friend_x - x) * (friend_x - x) + (row - y) * (row - y) <= weapon.reach:
                    return True
    return False


@helper
def _weigh_one(state: State, cell: int, weapon: Weapon, firepower: float, margin: float, certainty: float) -> None:
    """An enemy, or a turret, which the unit has a `certainty` of 0 to shoot. Fire fades over `margin` past range."""
    chooser, lines, own = state.chooser, state.work.lines, state.weapon[state.chooser.slot]
    x, y = point_of(cell, state.grid)
    view = view_from(lines, cell, max(weapon.view_reach, own.view_reach))
    edge = weapon.range + margin if firepower else 0.0
    reach = max(int(edge * edge + 1e-9), own.reach if certainty else 0)
    is_idle = firepower > 0 and not _has_other_target(state, x, y, weapon, view)
    for index in range(chooser.passing_count):
        spot = chooser.spots[chooser.passing[index]]
        dx, dy = spot.x - x, spot.y - y
        squared = dx * dx + dy * dy
        if squared > reach:
            continue
        is_clear, distance = in_view(lines, view, spot.x, spot.y), math.sqrt(squared)
        if own.least_reach <= squared <= own.reach and (is_clear or own.indirect):
            share = (1 - own.falloff * distance / own.range) * share_past_cover(state, own, cell, dx, dy)
            spot.firepower = max(spot.firepower, certainty * share)
        if weapon.least_reach <= squared and distance < edge + 1e-9 and (is_clear or weapon.indirect):
            fire = firepower * (1 - weapon.falloff * min(distance / weapon.range, 1.0))
            if chooser.fire_counts_cover:
                fire *= share_past_cover(state, weapon, spot.cell, -dx, -dy)
            if squared > weapon.reach:
                fire *= (edge - distance) / margin
            spot.incoming += fire
            spot.drawn += fire * is_idle


@helper
def weigh_fire(state: State, lead: float, counts_cover: bool) -> None:
    """Fill in the figures of fire of the spots that are still in the running, unless they are there."""
    chooser, model, team = state.chooser, state.model, team_of(state, state.chooser.slot)
    if chooser.fire_weighed_for == lead and chooser.fire_counts_cover == counts_cover:
        return
    chooser.fire_weighed_for, chooser.fire_counts_cover, own = lead, counts_cover, state.weapon[chooser.slot]
    left, top, right, bottom = _box_of_spots(state)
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
                    _weigh_one(state, contact.cell, weapon, kind.firepower * certainty, lead * kind.speed, certainty)
                enemy = contact.next_in_sector
    for slot in range(state.threat_count):
        threat, turret = state.threats[slot], state.turrets[slot]
        if turret.reach and turret.uses and threat.stage != ABSENT and (threat.known_to >> team) & 1:
            _weigh_one(state, threat.cell, turret, turret.damage * turret.accuracy / turret.cooldown, 0.0, 0.0)
