"""What one way of moving makes of a terrain: where it can go, and at what cost."""

import math
from collections.abc import Sequence

import numpy as np

from defilade.compiled import F64, U8, Struct, kernel
from defilade.grid.checks import Area
from defilade.grid.mobility import ON_FOOT, Mobility, cell_costs
from defilade.grid.terrain import Terrain
from defilade.paths.costs import Costs


class Ground(Struct):
    tile_costs: F64  # by code
    slope_factors: F64  # by cell; empty if they are all 1
    passable: U8  # 1 where it can enter, if need be by opening the tile

    def __init__(self, terrain: Terrain, mobility: Mobility) -> None:
        self.terrain, self.cliffs = terrain, mobility.cliffs(terrain.heights)
        self.tile_costs = mobility.route_costs(terrain.tileset)
        self._factors = mobility.slope_factors(terrain.heights)
        self.slope_factors = np.zeros(0) if self._factors is None else self._factors
        passable = terrain.walkable.copy() if mobility is ON_FOOT else np.isfinite(self.tile_costs)[terrain.codes]
        self.passable = passable.view(np.uint8)

    def costs(self) -> F64 | None:
        """The cost of every cell as the terrain is now; None if it is 1 wherever one can go."""
        codes = self.terrain.codes
        is_plain = self._factors is None and set(self.tile_costs[: int(codes.max()) + 1].tolist()) <= {1, math.inf}
        return None if is_plain else cell_costs(codes, self.tile_costs, self._factors)

    def follow(self, areas: Sequence[Area], costs: Costs, sets_costs: bool) -> bool:
        """Bring `passable` up to date within `areas`, and `costs` too if `sets_costs`.

        False if a new cost is outside the range that `costs` were scaled for, so that they must be loaded afresh.
        """
        codes, in_range = self.terrain.codes, True
        for area in areas:
            in_range &= _follow(self, costs, sets_costs, codes, codes.shape[1], *area)
        return in_range


@kernel
def _follow(
    ground: Ground, costs: Costs, sets_costs: bool, codes: U8, width: int, left: int, top: int, across: int, down: int
) -> bool:
    in_range = True
    for y in range(top, top + down):
        for cell in range(y * width + left, y * width + left + across):
            cost = ground.tile_costs[codes[cell]] * (ground.slope_factors[cell] if len(ground.slope_factors) else 1.0)
            ground.passable[cell] = cost < math.inf
            if sets_costs and cost < math.inf:
                costs.scaled[cell] = cost / costs.cheapest
                in_range &= costs.cheapest <= cost <= costs.dearest
    return in_range
