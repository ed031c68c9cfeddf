"""The cells on which a battle's first units may start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I64
from defilade.grid.checks import Area
from defilade.grid.mobility import Mobility
from defilade.mistakes import Key, Mistake
from defilade.scenario.places import Places


class Starter(NamedTuple):
    """A squad that is there from the start."""

    key: Key
    area: Area | str
    size: int
    mobility: Mobility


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
        for number, (_, area, count, mobility) in enumerate(squads):
            cells = places.open_cells(area, mobility)
            wanted[cells] += 1
            has_one_each = isinstance(area, str) and count >= len(places.marks[area])
            pools.append(StartCells(number, cells, np.isin(cells, places.middles(str(area)) if has_one_each else ())))
        self.pools, self.sure_cells = sorted(pools, key=lambda pool: len(pool.cells)), [pool.cells for pool in pools]
        for number, cells, _ in self.pools:
            free, count = cells[~taken[cells]], squads[number].size
            if len(free) < count:
                raise _no_room(squads[number], len(cells), len(free))
            self.sure_cells[number] = free[wanted[free].argsort(kind="stable")[:count]]
            taken[self.sure_cells[number]] = True


def _no_room(squad: Starter, cells: int, free: int) -> Mistake:
    key, area, size, mobility = squad
    for_it = " that its units can enter" if mobility.costs else ""
    shared = f", {free} of them left by other squads" if free < cells else ""
    return Mistake(
        (*key, "area"),
        f"{list(area) if isinstance(area, tuple) else area} has {cells} open cells"
        f"{for_it}{shared}, too few for {size} units; widen it or lower the count",
    )
