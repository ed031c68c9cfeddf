"""Checking that goals can be got to, and that threats lie where their heat can spread."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I32, I64
from defilade.errors import DefiladeError
from defilade.grid.mobility import ON_FOOT, Mobility
from defilade.grid.regions import label_regions
from defilade.grid.tiles import MAX_TILES
from defilade.mistakes import Mistake, at
from defilade.paths.clearance import room_for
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


def check_links(spec: ScenarioSpec, places: Places) -> None:
    opened = _ever_open(spec, places, [ON_FOOT, *spec.units.values()]) if spec.links else None
    for number, link in enumerate(spec.links):
        for key, (x, y) in (("from", link.start), ("to", link.end)):
            if opened is not None and not opened[y, x]:
                where = _obstacle(places, y * places.terrain.width + x)
                raise Mistake(("links", number, key), f"[{x}, {y}] is {where}, where no unit can stand; move it")


def regions_for(spec: ScenarioSpec, places: Places, unit: str, is_open: NDArray[np.bool_]) -> I32:
    """The connected regions, links apart, of the cells where a type of unit can be."""
    unit_type, rules = spec.units[unit], spec.rules
    has_room, cliffs = room_for(unit_type.size, is_open, unit_type.cliffs(places.terrain.heights))
    return label_regions(has_room, cliffs, rules.cut_corners and rules.neighbours == 8)


def reached_from(cells: I64, regions: I32, places: Places, size: int) -> NDArray[np.bool_]:
    """The cells that a unit which starts on one of these could come to cover."""
    steps, onward = places.terrain.link_steps, defaultdict[int, list[int]](list)
    for start, end in zip(regions.take(steps["start"]).tolist(), regions.take(steps["end"]).tolist(), strict=True):
        onward[start] += [end] * (end != 0)
    waiting = [label for label in np.unique(regions.take(cells)).tolist() if label]
    for label in waiting:
        waiting += onward.pop(label, ())
    reached = np.isin(regions, waiting)
    if size > 1:
        reached.put(places.covered(np.flatnonzero(reached), size), True)
    return reached


def check_goals(spec: ScenarioSpec, places: Places) -> None:
    terrain, opened, regions_of = places.terrain, {}, {}
    for key, squad in squads_of(spec):
        if squad.goal is None:
            continue
        unit_type = spec.units[squad.unit]
        if squad.unit not in regions_of:
            opened[squad.unit] = _ever_open(spec, places, [unit_type])
            regions_of[squad.unit] = regions_for(spec, places, squad.unit, opened[squad.unit])
        with at(*key, "goal"):
            (x, y), regions = places.point(squad.goal), regions_of[squad.unit]
            cells = places.cells(squad.area) if squad.arrives else places.open_cells(squad.area, unit_type)
            if regions[y, x] and (regions.take(cells) == regions[y, x]).any():
                continue
            reached = reached_from(cells, regions, places, unit_type.size)
            if reached[y, x]:
                continue
            fault = "out of the squad's reach" if opened[squad.unit][y, x] else _obstacle(places, y * terrain.width + x)
            rows, columns = np.nonzero(reached)
            for nearest in np.argsort((columns - x) ** 2 + (rows - y) ** 2, kind="stable")[:1]:
                fault += f"; the nearest cell that the squad can get to is [{columns[nearest]}, {rows[nearest]}]"
            raise DefiladeError(f"[{x}, {y}] is {fault}")
