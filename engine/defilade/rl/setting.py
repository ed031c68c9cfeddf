"""What an Interface's names stand for in one scenario, and the readings that agents and critics share."""

import math
import zlib
from collections.abc import Sequence

import numpy as np

from defilade.compiled import F32, I32, U8, Struct, inline
from defilade.ecs.arms import loaded_at, shots_loaded
from defilade.ecs.components import NONE, WeaponRow
from defilade.ecs.parts import ArmsPart, Basics, UnitPart
from defilade.grid.tiles import Tile, TileType
from defilade.rl.interface import CHANNELS, DOOR, MORE_CHANNELS, MORE_FEATURES, OWN_CHANNELS, Interface
from defilade.scenario.scenario import Scenario

FIRST_FIELD = 16  # a reading from this number on is that far past a column of the components
_OBSTRUCTION = {Tile.OPEN: 0, Tile.SLOW: 0.25, Tile.WATER: 0.5, Tile.COVER: 0.75, Tile.WALL: 1}


def _obstruction(tile: TileType) -> float:
    """That of the built-in tile that it acts most like."""
    if tile.blocks_sight or tile.blocks_shots:
        return _OBSTRUCTION[Tile.WALL]
    if tile.cost == math.inf:
        return _OBSTRUCTION[Tile.COVER if tile.cover or tile.like == Tile.COVER else Tile.WATER]
    return _OBSTRUCTION[Tile.SLOW if tile.cost > 1 or tile.like == Tile.SLOW else Tile.OPEN]


def obstructions_of(scenario: Scenario) -> F32:
    """By tile."""
    return np.array([_obstruction(tile) for tile in scenario.terrain.tileset.types], np.float32)


def _type_features(scenario: Scenario) -> F32:
    """By kind. Those that squads have are numbered. Any other goes by its name alone, so that it moves no number."""
    blueprint = scenario.blueprint
    features = np.array([-(zlib.crc32(name.encode()) + 1) / 2**32 for name in blueprint.model.type_names], np.float32)
    fielded = sorted({plan.kind for plan in blueprint.squads})
    features[fielded] = np.linspace(0, 1, len(fielded), endpoint=False)
    return features


def _flips(scenario: Scenario) -> U8:
    """By team: bit 0 if it starts east of its enemies, and bit 1 if south, by at least half of the other offset."""
    model, places = scenario.blueprint.model, scenario.places
    squads = [plan for plan in scenario.blueprint.squads if not plan.spec.arrives]
    areas = (np.divmod(places.cells(plan.spec.area), model.terrain.width) for plan in squads)
    middles = np.array([np.mean(area, axis=1) for area in areas])
    teams, sizes = np.array([(plan.team, plan.size) for plan in squads], np.int64).reshape(-1, 2).T
    flips = np.zeros(len(model.team_names), np.uint8)
    for team, foes in enumerate(model.relations["foes"].tolist()):
        sides = [np.isin(teams, model.allies_of(team)), np.array([foes >> each & 1 for each in teams.tolist()], bool)]
        if all(sizes[side].sum() for side in sides):
            own, other = (np.average(middles[side], axis=0, weights=sizes[side]) for side in sides)
            down, across = (own - other).tolist()
            flips[team] = (2 * across > abs(down)) + 2 * (2 * down > abs(across))
    return flips


class Setting(Struct):
    """It is the same on each of the scenario's maps."""

    interface: Interface
    channels: I32  # for each: its place in OWN_CHANNELS, a field's reading, or NONE
    has_own_channels: int
    features: I32  # likewise, of those past FEATURES
    weapons: I32  # of each of `uses`, or NONE for a door
    flips: U8
    types: F32
    obstructions: F32

    def __init__(self, interface: Interface, scenario: Scenario) -> None:
        vocabulary = scenario.blueprint.model.vocabulary

        def readings(names: Sequence[str], known: Sequence[str]) -> I32:
            numbers = dict.fromkeys(CHANNELS + MORE_CHANNELS, NONE) | {name: known.index(name) for name in known}
            fields = {name: FIRST_FIELD + vocabulary.layout.column_named(name) for name in names if "." in name}
            return np.array([(numbers | fields)[name] for name in names], np.int32)

        self.interface, self.types, self.obstructions = interface, _type_features(scenario), obstructions_of(scenario)
        self.channels = readings(interface.channels, OWN_CHANNELS)
        self.features = readings(interface.more_features, MORE_FEATURES)
        self.has_own_channels = bool((self.channels != NONE).any())
        weapons = [NONE if name == DOOR else vocabulary.weapon_number(name) for name in interface.uses]
        self.weapons = np.array(weapons, np.int32)
        self.flips = _flips(scenario) if interface.mirrors else np.zeros(len(scenario.spec.teams), np.uint8)


@inline
def squashed(value: float) -> float:
    """Into -1 to 1."""
    return value / (1 + abs(value)) if abs(value) < math.inf else 1.0 * (value > 0) - (value < 0)


@inline
def field_of(state: UnitPart, slot: int, column: int) -> float:
    return squashed(state.components[slot * state.component_width + column])


@inline
def time_left(state: Basics) -> float:
    return max(1 - state.tick / state.model.max_ticks, 0.0)


@inline
def height_at(state: Basics, cell: int) -> float:
    return float(state.model.heights[cell]) if len(state.model.heights) else 0.0


@inline
def share_of_ammo(state: UnitPart, slot: int, weapon: WeaponRow) -> float:
    if weapon.ammo:
        return shots_loaded(weapon, state.tick + 1) / weapon.ammo
    if weapon.uses > 0:
        return weapon.uses / max(state.model.weapon[state.identity[slot].kind].uses, weapon.uses)
    return 1.0 * (weapon.reach > 0)


@inline
def share_of_cooldown(state: ArmsPart, weapon: WeaponRow) -> float:
    return min(max(max(weapon.ready_at, loaded_at(weapon)) - state.tick - 1, 0) / weapon.cooldown, 1.0)


@inline
def holder_as_seen_by(state: UnitPart, team: int, objective: int) -> int:
    """1 if its side scored there in the last tick, -1 if another did, and else 0. Every team is told that."""
    holder, row = state.holders[objective], state.model.objectives[objective]
    if holder < 0 or not (row.points and row.open_to >> holder & 1):
        return 0
    return 1 if state.model.relations[team].allies >> holder & 1 else -1
