"""The entity observation: a row for the agent, for its goal, and for each of the nearest friends and known enemies."""

import zlib

import numpy as np

from defilade.battle.steering import is_in_sight
from defilade.compiled import F32, I64, Struct, helper, inline, window
from defilade.ecs.arms import loaded_at, shots_loaded
from defilade.ecs.components import NOBODY, WeaponRow
from defilade.ecs.parts import AimingParts, ArmsPart, UnitPart
from defilade.ecs.state import cell_of, contact_of, is_friend, is_watched
from defilade.grid.moves import NOWHERE, point_of
from defilade.rl.actions import Agents, is_playing
from defilade.rl.crowd import INDEX_BITS, NO_RANK, TRAITS, Crowd, rank_nearest, sort_into_sectors
from defilade.rl.interface import FEATURES, OWN_ROWS, Interface
from defilade.scenario.scenario import Scenario

_WIDTH = len(FEATURES)
_PRESENT, _X, _Y, _DISTANCE, _IN_RANGE, _FIRST_TRAIT = range(6)
_HEALTH, _COOLDOWN, _AMMO, _VISIBLE, _TYPE = range(TRAITS)
_INDEX_MASK = (1 << INDEX_BITS) - 1


def _type_features(scenario: Scenario) -> F32:
    """By kind. Those that squads have are numbered. Any other goes by its name alone, so that it moves no number."""
    blueprint = scenario.blueprint
    features = np.array([-(zlib.crc32(name.encode()) + 1) / 2**32 for name in blueprint.model.type_names], np.float32)
    fielded = sorted({plan.kind for plan in blueprint.squads})
    features[fielded] = np.linspace(0, 1, len(fielded), endpoint=False)
    return features


class Census(Struct):
    """Who one team at a time knows of."""

    friends: Crowd
    enemies: Crowd
    ranks: I64
    types: F32

    def __init__(self, interface: Interface, scenario: Scenario) -> None:
        self.types = _type_features(scenario)
        self.ranks, self._room = np.zeros(max(interface.friend_rows, interface.enemy_rows), np.int64), -1

    def make_room(self, units: int) -> None:
        if units > self._room:
            self._room = 2 * units
            self.friends, self.enemies = Crowd(self._room), Crowd(self._room)


@inline
def _share_of_ammo(state: UnitPart, slot: int, weapon: WeaponRow) -> float:
    if weapon.ammo:
        return shots_loaded(weapon, state.tick + 1) / weapon.ammo
    if weapon.uses > 0:
        return weapon.uses / max(state.model.weapon[state.identity[slot].kind].uses, weapon.uses)
    return 1.0 * (weapon.reach > 0)


@inline
def _note_traits(state: ArmsPart, census: Census, slot: int, health: float, is_visible: bool, traits: F32) -> None:
    kind, weapon = state.identity[slot].kind, state.weapon[slot]
    wait = max(weapon.ready_at, loaded_at(weapon)) - state.tick - 1
    traits[_HEALTH] = health / state.model.kinds[kind].health
    traits[_COOLDOWN] = min(max(wait, 0) / weapon.cooldown, 1.0) * is_visible
    traits[_AMMO] = _share_of_ammo(state, slot, weapon) * is_visible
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
            elif contact.known:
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


@inline
def _write_rows(crowd: Crowd, ranks: I64, x: int, y: int, sight: float, weapon: WeaponRow, rows: F32) -> None:
    for place in range(len(ranks)):
        if ranks[place] == NO_RANK:
            return
        index, row = ranks[place] & _INDEX_MASK, window(rows, place * _WIDTH, _WIDTH)
        _write_offset(row, crowd.members[index].x - x, crowd.members[index].y - y, sight, weapon)
        for trait in range(TRAITS):
            row[_FIRST_TRAIT + trait] = crowd.traits[index * TRAITS + trait]


@helper
def show_entities(agents: Agents, census: Census, first: int, end: int, team: int, observations: F32) -> None:
    """Rank the enemies of a team's agents. If they observe entities, fill [agent, row, feature] too."""
    state, interface, grid = agents.state, agents.interface, agents.state.grid
    friend_rows, enemy_rows = interface.friend_rows, interface.enemy_rows
    _take_census(state, interface, census, team)
    for index in range(first, end):
        if not is_playing(agents, index):
            continue
        slot, ranks = agents.slots[index], window(census.ranks, 0, enemy_rows)
        x, y = point_of(cell_of(state, slot), grid)
        rank_nearest(census.enemies, x, y, NOBODY, ranks)
        for place in range(enemy_rows):
            enemy = NOBODY if ranks[place] == NO_RANK else census.enemies.members[ranks[place] & _INDEX_MASK].slot
            agents.enemies[index * enemy_rows + place] = enemy
        if not interface.has_entities:
            continue
        rows, weapon = window(observations, index * interface.size, interface.size), state.weapon[slot]
        sight, goal = max(state.senses[slot].radius, 1.0), state.identity[slot].goal
        for number in range(len(rows)):
            rows[number] = 0.0
        of_enemies = window(rows, (OWN_ROWS + friend_rows) * _WIDTH, enemy_rows * _WIDTH)
        _write_rows(census.enemies, ranks, x, y, sight, weapon, of_enemies)
        ranks = window(census.ranks, 0, friend_rows)
        rank_nearest(census.friends, x, y, slot, ranks)
        _write_rows(census.friends, ranks, x, y, sight, weapon, window(rows, OWN_ROWS * _WIDTH, friend_rows * _WIDTH))
        rows[_PRESENT], rows[_X], rows[_Y] = 1.0, (2 * x + 1) / grid.width - 1, (2 * y + 1) / grid.height - 1
        _note_traits(state, census, slot, state.health[slot].points, True, window(rows, _FIRST_TRAIT, TRAITS))
        if goal != NOWHERE:
            goal_x, goal_y = point_of(goal, grid)
            _write_offset(window(rows, _WIDTH, _WIDTH), goal_x - x, goal_y - y, sight, weapon)
