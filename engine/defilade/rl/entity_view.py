"""The entity observation: a row for the agent, for its goal, and for each of the nearest friends and known enemies."""

import numpy as np

from defilade.battle.steering import is_in_sight, sees_unit_itself
from defilade.compiled import F32, I64, Struct, helper, inline, window
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.model import ObjectiveRow
from defilade.ecs.parts import AimingParts, ArmsPart
from defilade.ecs.state import cell_of, contact_of, danger_to, is_friend, is_watched, team_of
from defilade.grid.moves import NOWHERE, point_of, step_x, step_y
from defilade.rl.actions import Agents, is_playing
from defilade.rl.crowd import INDEX_BITS, NO_RANK, TRAITS, Crowd, insert_rank, rank_nearest, rank_of, sort_into_sectors
from defilade.rl.interface import FEATURES, MORE_FEATURES, OWN_ROWS, Interface
from defilade.rl.setting import (
    FIRST_FIELD,
    Setting,
    field_of,
    height_at,
    holder_as_seen_by,
    share_of_ammo,
    share_of_cooldown,
    squashed,
    time_left,
)

_USUAL = len(FEATURES)
_HEIGHT, _HAZARD, _SUPPRESSION, _FACING_X, _FACING_Y, _TIME_LEFT = range(len(MORE_FEATURES))
_PRESENT, _X, _Y, _DISTANCE, _IN_RANGE, _FIRST_TRAIT = range(6)
_HEALTH, _COOLDOWN, _AMMO, _VISIBLE, _TYPE = range(TRAITS)
_INDEX_MASK = (1 << INDEX_BITS) - 1


class Census(Struct):
    """Who one team at a time knows of."""

    friends: Crowd
    enemies: Crowd
    ranks: I64
    types: F32

    def __init__(self, setting: Setting) -> None:
        self.types, interface = setting.types, setting.interface
        rows = max(interface.friend_rows, interface.enemy_rows, interface.objective_rows)
        self.ranks, self._room = np.zeros(rows, np.int64), -1

    def make_room(self, units: int) -> None:
        if units > self._room:
            self._room = 2 * units
            self.friends, self.enemies = Crowd(self._room), Crowd(self._room)


@inline
def _note_traits(state: ArmsPart, census: Census, slot: int, health: float, is_visible: bool, traits: F32) -> None:
    kind, weapon = state.identity[slot].kind, state.weapon[slot]
    traits[_HEALTH] = health / state.model.kinds[kind].health
    traits[_COOLDOWN] = share_of_cooldown(state, weapon) * is_visible
    traits[_AMMO] = share_of_ammo(state, slot, weapon) * is_visible
    traits[_VISIBLE], traits[_TYPE] = is_visible, census.types[kind]


@inline
def _enrol(
    state: ArmsPart, census: Census, crowd: Crowd, slot: int, cell: int, health: float, is_visible: bool
) -> None:
    member = crowd.members[crowd.count]
    member.slot, (member.x, member.y) = slot, point_of(cell, state.grid)
    _note_traits(state, census, slot, health, is_visible, window(crowd.traits, crowd.count * TRAITS, TRAITS))
    crowd.count += 1


@helper
def _take_census(state: AimingParts, interface: Interface, census: Census, team: int) -> None:
    census.friends.count = census.enemies.count = 0
    for slot in range(state.slot_count):
        health, cell = state.health[slot], cell_of(state, slot)
        if is_friend(state, team, slot):
            if health.alive and interface.friend_rows:
                _enrol(state, census, census.friends, slot, cell, health.points, True)
        elif is_watched(state, team, slot):
            contact = contact_of(state, team, slot)
            if not interface.fog or is_in_sight(state, team, slot):
                if health.alive:
                    _enrol(state, census, census.enemies, slot, cell, health.points, True)
            elif contact.known and not interface.is_lone:
                _enrol(state, census, census.enemies, slot, contact.cell, contact.health, False)
    sort_into_sectors(census.friends, state.grid)
    sort_into_sectors(census.enemies, state.grid)


@inline
def _write_offset(row: F32, dx: int, dy: int, sight: float, weapon: WeaponRow) -> None:
    """Lengths are over the distance plus the agent's sight, which keeps them below 1 and keeps the direction."""
    squared = dx * dx + dy * dy
    distance = np.sqrt(np.float32(squared))
    scale = np.float32(1) / (distance + np.float32(sight))
    row[_PRESENT], row[_DISTANCE] = 1.0, distance * scale
    row[_X], row[_Y] = np.float32(dx) * scale, np.float32(dy) * scale
    row[_IN_RANGE] = (weapon.least_reach <= squared) & (squared <= weapon.reach)


@helper
def _write_more(agents: Agents, slot: int, other: int, cell: int, is_visible: bool, row: F32) -> None:
    """The features past the usual ones, of a unit or, for NOBODY, of a place."""
    state, features, team = agents.state, agents.setting.features, team_of(agents.state, slot)
    for place in range(len(features)):
        feature, value = features[place], 0.0
        if feature == _HEIGHT:
            value = squashed(height_at(state, cell) - height_at(state, cell_of(state, slot)) * (other != slot))
        elif feature == _HAZARD:
            value = squashed(danger_to(state, slot)[cell])
        elif feature == _TIME_LEFT:
            value = time_left(state) * (other == slot)
        elif other == NOBODY:
            continue
        elif feature in (_FACING_X, _FACING_Y):
            facing = state.position[other].facing if is_visible else contact_of(state, team, other).facing
            is_flipped = agents.setting.flips[team] >> (feature - _FACING_X) & 1
            value = (step_x(facing) if feature == _FACING_X else step_y(facing)) * (1 - 2 * is_flipped)
        elif is_visible:
            is_field = feature >= FIRST_FIELD
            value = field_of(state, other, feature - FIRST_FIELD) if is_field else state.health[other].suppression
        row[_USUAL + place] = value


@inline
def _write_rows(agents: Agents, slot: int, crowd: Crowd, ranks: I64, sight: float, rows: F32) -> None:
    state, width = agents.state, agents.interface.width
    (x, y), weapon = point_of(cell_of(state, slot), state.grid), state.weapon[slot]
    for place in range(len(ranks)):
        if ranks[place] == NO_RANK:
            return
        index, row = ranks[place] & _INDEX_MASK, window(rows, place * width, width)
        member = crowd.members[index]
        _write_offset(row, member.x - x, member.y - y, sight, weapon)
        for trait in range(TRAITS):
            row[_FIRST_TRAIT + trait] = crowd.traits[index * TRAITS + trait]
        if width > _USUAL:
            cell = member.y * state.grid.width + member.x
            _write_more(agents, slot, member.slot, cell, row[_FIRST_TRAIT + _VISIBLE] != 0, row)


@helper
def _rank_seen(state: AimingParts, crowd: Crowd, slot: int, ranks: I64) -> None:
    """As `rank_nearest`, of those that a unit sees itself."""
    x, y = point_of(cell_of(state, slot), state.grid)
    furthest = state.senses[slot].radius + 3 * state.model.widest + 1
    for place in range(len(ranks)):
        ranks[place] = NO_RANK
    for index in range(crowd.count):
        member = crowd.members[index]
        rank = rank_of(member, index, x, y, slot)
        if rank >> INDEX_BITS <= furthest * furthest and sees_unit_itself(state, slot, member.slot):
            insert_rank(ranks, rank, len(ranks))


@inline
def _rank(agents: Agents, crowd: Crowd, slot: int, ranks: I64) -> None:
    x, y = point_of(cell_of(agents.state, slot), agents.state.grid)
    if agents.interface.is_lone:
        _rank_seen(agents.state, crowd, slot, ranks)
    else:
        rank_nearest(crowd, x, y, slot, ranks)


@inline
def _nearest_part(area: ObjectiveRow, x: int, y: int) -> tuple[int, int]:
    return min(max(x, area.left), area.left + area.width - 1), min(max(y, area.top), area.top + area.height - 1)


@helper
def _write_objectives(agents: Agents, slot: int, ranks: I64, sight: float, rows: F32) -> None:
    state, width = agents.state, agents.interface.width
    x, y = point_of(cell_of(state, slot), state.grid)
    for place in range(len(ranks)):
        ranks[place] = NO_RANK
    for number in range(state.objective_count):
        near_x, near_y = _nearest_part(state.model.objectives[number], x, y)
        gap = (near_x - x) * (near_x - x) + (near_y - y) * (near_y - y)
        insert_rank(ranks, gap << INDEX_BITS | number, len(ranks))
    for place in range(min(len(ranks), state.objective_count)):
        number, row = ranks[place] & _INDEX_MASK, window(rows, place * width, width)
        near_x, near_y = _nearest_part(state.model.objectives[number], x, y)
        _write_offset(row, near_x - x, near_y - y, sight, state.weapon[slot])
        row[_IN_RANGE] = near_x == x and near_y == y
        row[_FIRST_TRAIT + _HEALTH] = holder_as_seen_by(state, team_of(state, slot), number)
        row[_FIRST_TRAIT + _TYPE] = squashed(state.model.objectives[number].points)
        _write_more(agents, slot, NOBODY, near_y * state.grid.width + near_x, False, row)


@inline
def _write_own_rows(agents: Agents, census: Census, slot: int, sight: float, rows: F32) -> None:
    state, width, goal = agents.state, agents.interface.width, agents.state.identity[slot].goal
    grid, (x, y) = state.grid, point_of(cell_of(state, slot), state.grid)
    rows[_PRESENT], rows[_X], rows[_Y] = 1.0, (2 * x + 1) / grid.width - 1, (2 * y + 1) / grid.height - 1
    _note_traits(state, census, slot, state.health[slot].points, True, window(rows, _FIRST_TRAIT, TRAITS))
    if goal != NOWHERE:
        goal_x, goal_y = point_of(goal, grid)
        _write_offset(window(rows, width, width), goal_x - x, goal_y - y, sight, state.weapon[slot])
    if width > _USUAL:
        _write_more(agents, slot, slot, cell_of(state, slot), True, rows)
        if goal != NOWHERE:
            _write_more(agents, slot, NOBODY, goal, False, window(rows, width, width))


@helper
def show_entities(agents: Agents, census: Census, first: int, end: int, team: int, observations: F32) -> None:
    """Rank the enemies of a team's agents. If they observe entities, fill [agent, row, feature] too."""
    state, interface, flips = agents.state, agents.interface, agents.setting.flips[team]
    friend_rows, enemy_rows, width = interface.friend_rows, interface.enemy_rows, interface.width
    _take_census(state, interface, census, team)
    for index in range(first, end):
        if not is_playing(agents, index):
            continue
        slot, ranks = agents.slots[index], window(census.ranks, 0, enemy_rows)
        _rank(agents, census.enemies, slot, ranks)
        for place in range(enemy_rows):
            enemy = NOBODY if ranks[place] == NO_RANK else census.enemies.members[ranks[place] & _INDEX_MASK].slot
            agents.enemies[index * enemy_rows + place] = enemy
        if not interface.has_entities:
            continue
        rows = window(observations, index * interface.size + interface.grid_size, interface.size - interface.grid_size)
        sight, at = max(state.senses[slot].radius, 1.0), (OWN_ROWS + friend_rows) * width
        for number in range(len(rows)):
            rows[number] = 0.0
        _write_rows(agents, slot, census.enemies, ranks, sight, window(rows, at, enemy_rows * width))
        ranks, at = window(census.ranks, 0, friend_rows), at + enemy_rows * width
        _rank(agents, census.friends, slot, ranks)
        _write_rows(agents, slot, census.friends, ranks, sight, window(rows, OWN_ROWS * width, friend_rows * width))
        if interface.objective_rows:
            ranks = window(census.ranks, 0, interface.objective_rows)
            _write_objectives(agents, slot, ranks, sight, window(rows, at, len(rows) - at))
        _write_own_rows(agents, census, slot, sight, rows)
        for at in range(0, len(rows) if flips else 0, width):
            rows[at + _X] = 0 - rows[at + _X] if flips & 1 else rows[at + _X]
            rows[at + _Y] = 0 - rows[at + _Y] if flips & 2 else rows[at + _Y]
