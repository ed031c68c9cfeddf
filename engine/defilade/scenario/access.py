"""Checking that goals can be got to, and that threats lie where their heat can spread."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from defilade.errors import DefiladeError
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.regions import label_regions
from defilade.grid.tiles import MAX_TILES
from defilade.mistakes import at
from defilade.scenario.places import Places
from defilade.scenario.schema import ScenarioSpec, squads_of


def strongest_blast(spec: ScenarioSpec) -> float:
    weapons = [weapon for each in spec.units.values() for weapon in each.arsenal.values()]
    weapons += [threat.weapon for threat in spec.threats if threat.weapon]
    damages = [weapon.damage for weapon in weapons if weapon.splash_radius and not weapon.is_harmless]
    return max([*damages, *(threat.damage for threat in spec.threats if threat.fuse is not None)], default=-1)


def _ever_open(spec: ScenarioSpec, places: Places, mobilities: Iterable[Mobility]) -> NDArray[np.bool_]:
    """The cells that one of these could enter, once every door, blast and scheduled change has done its best."""
    tileset, damage = places.terrain.tileset, strongest_blast(spec)
    can_stand = np.any([np.isfinite(each.standing_costs(tileset)) for each in mobilities], axis=0)
    can_open = can_stand.copy()
    for _ in tileset.types:  # a tile may become one that becomes another
        for number, tile in enumerate(tileset.types):
            outcomes = (tile.opens_to, tile.destroyed_to * (tile.toughness <= damage))
            can_open[number::MAX_TILES] |= any(can_open[tileset.number(name)] for name in outcomes if name)
    opened: NDArray[np.bool_] = can_open[places.terrain.tiles]
    for change in spec.changes:
        if can_stand[tileset.number(change.to)]:
            opened.put(places.cells(change.area), True)
    return opened


def _obstacle(places: Places, cell: int) -> str:
    name = places.terrain.tileset.names[places.terrain.tiles.take(cell)]
    return {"wall": "in a wall", "open": "on open ground"}.get(name, f"in {name}")


def check_threats(spec: ScenarioSpec, places: Places) -> None:
    if not spec.threats:
        return
    terrain, width = places.terrain, places.terrain.width
    opened = _ever_open(spec, places, [ON_FOOT, *spec.units.values()]) | ~terrain.tileset.blocks_shots[terrain.tiles]
    for number, threat in enumerate(spec.threats):
        with at("threats", number, "at"):
            cells = places.middles(threat.at)
            for cell in np.compress(~opened.take(cells), cells)[:1].tolist():
                point = [cell % width, cell // width]
                raise DefiladeError(f"{point} is {_obstacle(places, cell)}, where its heat cannot spread; move it")


def check_goals(spec: ScenarioSpec, places: Places) -> None:
    terrain, regions_of = places.terrain, {}
    for key, squad in squads_of(spec):
        if squad.goal is None:
            continue
        mobility = spec.units[squad.unit]
        if squad.unit not in regions_of:
            regions_of[squad.unit] = label_regions(
                _ever_open(spec, places, [mobility]), mobility.cliffs(terrain.heights)
            )
        with at(*key, "goal"):
            (x, y), regions = places.point(squad.goal), regions_of[squad.unit]
            cells = places.cells(squad.area) if squad.arrives else places.open_cells(squad.area, mobility)
            if regions[y, x] and (regions.take(cells) == regions[y, x]).any():
                continue
            rows, columns = np.nonzero(np.isin(regions, regions.take(cells)))
            nearest = np.argmin((columns - x) ** 2 + (rows - y) ** 2)
            fault = "out of the squad's reach" if regions[y, x] else _obstacle(places, y * terrain.width + x)
            raise DefiladeError(
                f"[{x}, {y}] is {fault}; "
                f"the nearest cell that the squad can get to is [{columns[nearest]}, {rows[nearest]}]"
            )
