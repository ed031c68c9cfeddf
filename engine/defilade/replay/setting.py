"""What a recorded battle was fought on and with."""

from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, U8
from defilade.ecs.events import Names
from defilade.ecs.model import weapon_names_of
from defilade.ecs.specs import Rules, UnitType
from defilade.errors import DefiladeError
from defilade.grid.links import Changes, Steps, table_of, with_changes
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import SMOKE, Tileset
from defilade.mistakes import convert
from defilade.replay.container import damaged
from defilade.replay.format import Header
from defilade.scenario.alliances import sides_of
from defilade.scenario.schema import ScenarioSpec, tileset_of


class Setting(NamedTuple):
    terrain: Terrain  # at the first tick
    rules: Rules
    types: list[UnitType]
    sides: list[int]  # for each team, the first team of its alliance, or -1 if it is neutral
    names: Names


def codes_from(data: bytes, width: int, height: int, tileset: Tileset) -> U8:
    codes = np.frombuffer(data, np.uint8)
    if len(codes) != width * height or (codes & (SMOKE - 1)).max() >= len(tileset):
        raise damaged("its map is not one of tiles")
    return codes.reshape(height, width)


def steps_from(header: Header, steps: Steps, changes: Changes) -> Steps:
    try:
        return with_changes(steps, changes, header.width, header.height)
    except DefiladeError as error:
        raise damaged(error) from None


def _heights_of(header: Header) -> F64 | None:
    if not header.heights:
        return None
    if len(header.heights) != 4 * header.width * header.height:
        raise damaged("its heights do not fit its map")
    heights: F64 = np.frombuffer(header.heights, "<i4").reshape(header.height, header.width) * HEIGHT_GRAIN
    return heights


def setting_of(header: Header) -> Setting:
    spec = convert(header.scenario, ScenarioSpec)
    types, sides = list(spec.units.values()), sides_of(spec.teams)
    if (len(types), len(sides)) != (len(header.types), len(header.teams)):
        raise damaged("its scenario has other teams or unit types")
    return setting_with(header, spec.rules, tileset_of(spec), types, sides)


def setting_with(header: Header, rules: Rules, tileset: Tileset, types: list[UnitType], sides: list[int]) -> Setting:
    codes = codes_from(header.tiles, header.width, header.height, tileset)
    terrain = Terrain.from_tiles(codes & (SMOKE - 1), heights=_heights_of(header), tileset=tileset)
    terrain = terrain.with_codes(codes, table_of(steps_from(header, {}, header.first_links + header.links)))
    teams, type_names = [each.name for each in header.teams], [each.name for each in header.types]
    names = Names(teams, type_names, weapon_names_of(types), tileset.names, header.legend.orders)
    return Setting(terrain, rules, types, sides, names)
