"""The cells on which a battle's first units start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import I64
from defilade.ecs.chance import draw_for_cells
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


class _Pool(NamedTuple):
    """The cells that one squad's starts are drawn from."""

    number: int  # among the squads
    size: int
    cells: I64  # those of its area that it can enter
    is_shared: bool  # with another squad
    is_first: NDArray[np.bool_] | None  # the middles of its objects, if each is to get a unit


class Starts:
    """What does not depend on the seed is worked out once, for one version of the terrain."""

    def __init__(self, places: Places, squads: Sequence[Starter]) -> None:
        self.terrain_version, self._map_size = places.terrain.version, places.terrain.tiles.size
        areas = [places.open_cells(squad.area, squad.mobility) for squad in squads]
        wanted = np.zeros(self._map_size, np.int32)
        for cells in areas:
            wanted[cells] += 1
        pools = []
        for number, ((_, area, size, _), cells) in enumerate(zip(squads, areas, strict=True)):
            is_first = None
            if isinstance(area, str) and size >= len(places.marks[area]):
                is_first = np.isin(cells, places.middles(area))
            pools.append(_Pool(number, size, cells, bool((wanted[cells] > 1).any()), is_first))
        self._pools = sorted(pools, key=lambda pool: len(pool.cells))
        self._squads, self._wanted = squads, wanted if any(pool.is_shared for pool in pools) else None

    def draw(self, seed: int | None) -> list[I64]:
        """A cell for each unit of each squad, at random.

        Where areas overlap and the draw leaves a squad short, or with no seed, cells that fewer squads want go first.
        """
        taken = np.zeros(self._map_size if self._wanted is not None else 0, np.bool_)
        chosen = [pool.cells for pool in self._pools]
        for number, size, cells, is_shared, is_first in self._pools:
            is_free = ~taken[cells] if is_shared else slice(None)
            free = cells[is_free]
            if len(free) < size:
                if seed is None:
                    raise _no_room(self._squads[number], len(cells), len(free))
                return self.draw(None)
            ranks = np.zeros(len(free))
            if seed is not None:
                draw_for_cells(seed, number, free, ranks)
                if is_first is not None:
                    ranks -= is_first[is_free]
            elif self._wanted is not None:
                ranks += self._wanted[free]
            chosen[number] = free[ranks.argsort(kind="stable")[:size]]
            if is_shared:
                taken[chosen[number]] = True
        return chosen


def _no_room(squad: Starter, cells: int, free: int) -> Mistake:
    key, area, size, mobility = squad
    for_it = " that its units can enter" if mobility.costs else ""
    shared = f", {free} of them left by other squads" if free < cells else ""
    return Mistake(
        (*key, "area"),
        f"{list(area) if isinstance(area, tuple) else area} has {cells} open cells"
        f"{for_it}{shared}, too few for {size} units; widen it or lower the count",
    )
