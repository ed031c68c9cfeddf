"""The cells on which a battle's first units may start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I64
from defilade.ecs.specs import UnitType
from defilade.grid.checks import Area
from defilade.mistakes import Key, Mistake
from defilade.scenario.places import Places


class Starter(NamedTuple):
    """A squad that is there from the start."""

    key: Key
    area: Area | str
    size: int
    unit_type: UnitType


class StartCells(NamedTuple):
    """The cells that one squad's starts are drawn from."""

    number: int  # among the squads
    cells: I64  # those of its area that it can enter
    is_preferred: NDArray[np.bool_]  # the middles of its objects, if each is to get a unit


class Starts:
    """What does not depend on the seed, for one version of the terrain. Squads that cannot fit are a Mistake.

    `pools` are in the order that they are drawn. `sure_cells` has a cell for each unit of each squad, for when areas
    overlap and a draw leaves a squad short: there, cells that fewer squads want go first.
    """

    def __init__(self, places: Places, squads: Sequence[Starter]) -> None:
        self.terrain_version, size = places.terrain.version, places.terrain.tiles.size
        pools, wanted, taken = [], np.zeros(size, np.int32), np.zeros(size, np.bool_)
        for number, (_, area, count, unit_type) in enumerate(squads):
            cells = places.open_cells(area, unit_type)
            wanted[places.covered(cells, unit_type.size)] += 1
            has_one_each = isinstance(area, str) and count >= len(places.marks[area])
            pools.append(StartCells(number, cells, np.isin(cells, places.middles(str(area)) if has_one_each else ())))
        self.pools = sorted(pools, key=lambda pool: (-squads[pool.number].unit_type.size, len(pool.cells)))
        self.sure_cells = [pool.cells for pool in pools]
        for number, cells, _ in self.pools:
            count, side = squads[number].size, squads[number].unit_type.size
            free = cells[~taken[places.covered(cells, side)].any(axis=1)]
            if len(free) < count:
                raise _no_room(squads[number], len(cells), len(free))
            self.sure_cells[number] = free[
                wanted[places.covered(free, side)].sum(axis=1).argsort(kind="stable")[:count]
            ]
            taken[places.covered(self.sure_cells[number], side)] = True


def _no_room(squad: Starter, cells: int, free: int) -> Mistake:
    key, area, size, unit_type = squad
    for_it = " that its units can enter" if unit_type.costs else ""
    room = "open cells" if unit_type.size == 1 else f"open squares of {unit_type.size}×{unit_type.size} cells"
    shared = f", {free} of them left by other squads" if free < cells else ""
    return Mistake(
        (*key, "area"),
        f"{list(area) if isinstance(area, tuple) else area} has {cells} {room}"
        f"{for_it}{shared}, too few for {size} units; widen it or lower the count",
    )
