"""A way of moving: what each tile and slope costs, and what stops it."""

import math
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, U8
from defilade.errors import DefiladeError
from defilade.grid.relief import cliff_moves, steepness
from defilade.grid.tiles import MAX_TILES, MOST_COST, Cost, Tileset
from defilade.mistakes import at, convert
from defilade.spec import Spec, about

if TYPE_CHECKING:
    from defilade.grid.terrain import Terrain

OPENING_COST = 2  # what opening a door adds to the step into it


class Mobility(Spec, frozen=True, kw_only=True):
    """How something moves, for a Pathfinder. A scenario's unit types have these same keys. The default is a walker.

    - `costs` replaces the costs of the tiles that it names: from 0.1 to 1,000, or inf for one that it cannot enter.
    - `opens` lists the tiles that it may open, such as ["door"].
    - `climb` is the greatest difference in height, in cell widths, that it can step up or down. More is a cliff.
    - `slope_cost` makes slopes expensive: a cell's cost is multiplied by 1 + this × its slope.
    - `flies` makes every tile that `costs` leaves out cost 1, and ignores heights.

    >>> boat = Mobility(costs={"water": 1, "open": math.inf, "slow": math.inf})
    """

    costs: Annotated[dict[str, Cost], about("Its own, by tile, up to 1,000; `inf` for one that it cannot enter.")] = {}
    opens: Annotated[list[str], about('The tiles that it may open, such as `["door"]`.')] = []
    climb: Annotated[float, about("A greater difference in height between neighbours is a cliff to it.", 0)] = 1.0
    slope_cost: Annotated[float, about("A cell's cost is multiplied by 1 + this × its slope.", 0, 100)] = 2.0
    flies: Annotated[bool, about("Every tile that `costs` leaves out costs 1, and heights do not hinder it.")] = False

    def standing_costs(self, tileset: Tileset) -> F64:
        """Its cost for each tile of `tileset`, to index with `Terrain.codes`; inf for one that it cannot stand on."""
        costs = np.ones(len(tileset.cost)) if self.flies else tileset.cost.copy()
        for name, cost in self.costs.items():
            with at("costs", name):
                if MOST_COST < cost < math.inf:
                    raise DefiladeError(f"{cost:g} is over {MOST_COST:,}; for a tile that it cannot enter, write inf")
                costs[tileset.number(name) :: MAX_TILES] = cost
        return costs

    def route_costs(self, tileset: Tileset) -> F64:
        """As `standing_costs` of `tileset`, but a tile that it may open costs what that opens to, plus 2."""
        standing = self.standing_costs(tileset)
        costs = standing.copy()
        for name in self.opens:
            with at("opens"):
                if not tileset[name].opens_to:
                    raise DefiladeError(f"the tile {name!r} does not open; give it an opens_to")
        doors = [number for number in map(tileset.number, self.opens) if standing[number] == math.inf]
        for _ in doors:  # a locked door may open to a shut one
            for number in doors:
                costs[number::MAX_TILES] = costs[tileset.number(tileset[number].opens_to)] + OPENING_COST
        return costs

    def cliffs(self, heights: F64 | None) -> U8 | None:
        """For each cell of `heights`, a bit for each move that is too steep for it. None if there is no such move."""
        return None if heights is None or self.flies else cliff_moves(heights, self.climb)

    def slope_factors(self, heights: F64 | None) -> NDArray[np.float64] | None:
        """For each cell of `heights`, what its slope multiplies its cost by. None if slopes cost it nothing."""
        if heights is None or self.flies or not self.slope_cost:
            return None
        return 1 + self.slope_cost * steepness(heights, self.climb)

    def cost_on(self, terrain: "Terrain") -> NDArray[np.float64]:
        """What it pays to enter each cell of `terrain`, by tile and slope; inf where it cannot. A new array [y, x].

        A tile that it may open costs what it opens to, plus 2. Cliffs lie between cells, so they are not in it.
        """
        from defilade.grid.terrain import as_terrain

        mobility, codes = as_mobility(self), as_terrain(terrain).codes
        return cell_costs(codes, mobility.route_costs(terrain.tileset), mobility.slope_factors(terrain.heights))


ON_FOOT = Mobility()


def cell_costs(codes: U8, tile_costs: F64, slope_factors: F64 | None) -> F64:
    """The cost of each cell, from a Mobility's costs by code and its factors by cell."""
    costs: F64 = tile_costs.take(codes)
    return costs if slope_factors is None else costs * slope_factors


def as_mobility(mobility: object) -> Mobility:
    """A Mobility whose values are within their limits, which its constructor does not check."""
    if mobility is ON_FOOT:
        return ON_FOOT
    if not isinstance(mobility, Mobility):
        raise DefiladeError(f"mobility must be a Mobility, not {type(mobility).__name__}")
    keys = {key: getattr(mobility, key) for key in Mobility.__struct_fields__}
    with at("mobility"):
        return convert(msgspec.to_builtins(keys, enc_hook=_plain_value), Mobility)


def _plain_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
