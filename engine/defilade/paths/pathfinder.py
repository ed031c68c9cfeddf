"""The public face of the searches."""

import math
import reprlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from defilade.compiled import F64, direct
from defilade.errors import DefiladeError, unknown
from defilade.grid.areas import cells_of, covering
from defilade.grid.checks import Area, PointLike, as_cell, as_cells, as_neighbours, as_number, as_numbers, as_output
from defilade.grid.lock import Lock
from defilade.grid.mobility import ON_FOOT, Mobility, as_mobility
from defilade.grid.moves import MOST_DIAGONAL, SQRT2, Grid
from defilade.grid.sight import reach_of
from defilade.grid.terrain import Terrain, as_terrain
from defilade.limits import MAX_SIDE
from defilade.paths import classic, published, queries
from defilade.paths.clearance import room_for
from defilade.paths.costs import Costs
from defilade.paths.fields import fill_from_sources, fill_from_values
from defilade.paths.ground import Ground
from defilade.paths.path import Path, Status

Algorithm = Literal["ibp-b*", "ibp-b*-paper", "b*", "a*", "bfs"]
_PUBLISHED = {"ibp-b*-paper": published.PUBLISHED_IBP, "b*": published.PLAIN_B_STAR}
_FAILURES = {
    queries.UNREACHABLE: Status.UNREACHABLE,
    queries.BLOCKED_START: Status.BLOCKED_START,
    queries.BLOCKED_GOAL: Status.BLOCKED_GOAL,
}
_FOUND = (Status.FOUND, Status.NEAREST)
_MADE_ON_DEMAND = ("_answer", "_explorers")


def _no_path(status: Status, expanded: int = 0) -> Path:
    return Path(np.empty((0, 2), np.int64), math.inf, status, expanded)


class Pathfinder:
    """Least-cost paths on a `terrain`. A step costs its length times the cost of the cell that it enters.

    Points are (x, y) and arrays are [y, x]. It follows the terrain's changes, and takes its links, each at its own
    cost. Threads that share one take turns. Until `set_cost`, costs are the ground's own, `mobility.cost_on(terrain)`.

    - `neighbours`: 4 or 8; by default 8, or 4 for an algorithm that counts steps.
    - `diagonal_cost`: the length of a diagonal step, from 1 to 1,000; by default √2.
    - `cut_corners`: a diagonal step needs only the cell that it enters to be open, and not both side cells.
    - `algorithm`: "ibp-b*" and "a*" find the best path. "bfs" ignores costs and finds the fewest steps.
      "ibp-b*-paper" and "b*" are as published: they ignore costs and links, and may go far round or give up.
    - `tolerance`: with 0.1, "ibp-b*" may stop at a path that costs up to 10% more than the best.
    - `size`: a unit of size 2 fills 2×2 cells. Its position, and the cell whose cost it pays, is the top left one.
    - `mobility`: which tiles can be entered, at what cost, and what is a cliff. The default is a walker.

    Having no path is not an error: see `Path.status`. A point off the map or a bad cost raises DefiladeError.

    >>> finder = Pathfinder(Terrain([[1, 0, 1], [1, 1, 1]]), neighbours=4)
    >>> path = finder.find((0, 0), (2, 0))
    >>> path.cells.tolist(), path.cost
    ([[0, 0], [0, 1], [1, 1], [2, 1], [2, 0]], 4.0)
    """

    def __init__(
        self,
        terrain: Terrain,
        neighbours: int | None = None,
        *,
        algorithm: Algorithm = "ibp-b*",
        tolerance: float = 0,
        size: int = 1,
        mobility: Mobility = ON_FOOT,
        cut_corners: bool = False,
        diagonal_cost: float = SQRT2,
    ) -> None:
        self.terrain = as_terrain(terrain)
        if algorithm not in get_args(Algorithm):
            raise DefiladeError(unknown("algorithm", algorithm, get_args(Algorithm)))
        self._ignores_costs = algorithm not in ("ibp-b*", "a*")
        if neighbours is None:
            neighbours = 4 if self._ignores_costs else 8
        if as_neighbours(neighbours) == 8 and self._ignores_costs:
            raise DefiladeError(f"algorithm {algorithm!r} counts steps, so it works on 4 neighbours, not 8")
        if as_number(size, "size", least=1) % 1:
            raise DefiladeError(f"size must be a whole number of cells, not {size}")
        self._algorithm, self._size = algorithm, int(min(size, MAX_SIDE + 1))
        self._width, self._height = terrain.width, terrain.height
        self._version, self._lock = terrain.version, Lock()
        self._ground = Ground(terrain, as_mobility(mobility))
        self._pays_ground, self._has_cost_walls = not self._ignores_costs, False
        costs = Costs(terrain.shape)
        if self._pays_ground and (ground_costs := self._ground.costs()) is not None:
            costs.load(ground_costs)
        self._open = np.array(self._open_cells(costs, (0, 0, self._width, self._height)))
        cliffs = self._ground.cliffs if self._size == 1 else None  # as in `room_for`
        diagonal = as_number(diagonal_cost, "diagonal_cost", 1, MOST_DIAGONAL)
        grid = Grid(self._open, int(neighbours), diagonal, cliffs, bool(cut_corners), terrain.link_steps)
        self._query = queries.PathQuery(grid, costs)
        self._search = self._query.search
        self._search.tolerance = as_number(tolerance, "tolerance", most=1e6)

    def set_cost(self, cost: ArrayLike | Literal["ground"] | None) -> None:
        """Set the cost of entering each cell, from a copy of `cost`. None means 1, and inf is a wall.

        `cost` is an array [y, x] of the terrain's shape, of numbers above 0. It takes the place of the ground's cost,
        and "ground" brings that back. Whatever the costs, cliffs and the tiles that the mobility cannot enter still
        stop it. Costs that are refused leave the old ones in place.

        >>> finder = Pathfinder(Terrain([[1, 1, 1]]))
        >>> finder.set_cost([[1, 5, 2]])
        >>> finder.find((0, 0), (2, 0)).cost
        7.0
        """
        pays_ground = False
        if isinstance(cost, str):
            if cost != "ground":
                raise DefiladeError(f"cost must be an array, None or 'ground', not {reprlib.repr(cost)}")
            cost, pays_ground = None, not self._ignores_costs
        if cost is not None and self._ignores_costs:
            raise DefiladeError(f"algorithm {self._algorithm!r} ignores costs; use 'ibp-b*' or 'a*'")
        with self._lock:
            costs, had_walls = self._query.costs, self._has_cost_walls
            costs.load(self._ground.costs() if pays_ground else cost)
            self._pays_ground, self._has_cost_walls = pays_ground, bool(costs.has_infinite) and not pays_ground
            if had_walls or self._has_cost_walls:
                self._open[...] = self._open_cells(costs, (0, 0, self._width, self._height))
                if not np.array_equal(self._open, self._query.grid.open):
                    self._query.grid.rebuild(self._open)

    def find(self, start: PointLike, goal: PointLike, *, within: float = 0, nearest: bool = False) -> Path:
        """The best path from `start` to `goal`, or to any cell `within` that many cell widths of it in a straight line.

        With `nearest`, a goal that is blocked or sealed off gives a path to the nearest cell that can be reached.
        If there is no path, the Path is false and its `status` says why.
        """
        origin = as_cell(start, self._width, self._height, "start")
        target = as_cell(goal, self._width, self._height, "goal")
        reach = 0 if type(within) is int and not within else reach_of(as_number(within, "within"))
        with self._lock:
            if self._version != self.terrain.version:
                self._follow_terrain()
            if self._algorithm == "ibp-b*":
                count, cost, fell_short, expanded = self._answer(self._query, origin, target, reach, nearest)
                if count > 0:
                    return Path(self._query.points[:count].copy(), cost, _FOUND[fell_short], expanded)
                return self._path(count)
            goal_count = queries.list_goals(self._query, origin, target, reach, bool(nearest))
            if self._algorithm in _PUBLISHED:
                if reach or nearest:
                    raise DefiladeError(f"algorithm {self._algorithm!r} needs one goal cell: drop within= and nearest=")
                if goal_count >= 0:
                    return self._explore(origin)
            return self._path(self._search_goals(origin, goal_count) if goal_count > 0 else goal_count)

    def find_any(self, start: PointLike, goals: ArrayLike) -> Path:
        """The best path from `start` to whichever of `goals`, an (n, 2) array, is cheapest to reach."""
        origin = as_cell(start, self._width, self._height, "start")
        targets = np.unique(as_cells(goals, self._width, self._height, "goal"))
        if self._algorithm in _PUBLISHED:
            raise DefiladeError(f"algorithm {self._algorithm!r} needs one goal cell: use find")
        with self._lock:
            if self._version != self.terrain.version:
                self._follow_terrain()
            regions = self._query.grid.regions.ravel()
            if not regions[origin]:
                return _no_path(Status.BLOCKED_START)
            self._search.goals[: len(targets)] = targets
            reachable = self._search.goals[: queries.keep_reachable(self._query, origin, len(targets))]
            if not len(reachable):
                all_blocked = len(targets) and not regions[targets].any()
                return _no_path(Status.BLOCKED_GOAL if all_blocked else Status.UNREACHABLE)
            rows, columns = np.divmod(reachable, self._width)
            self._search.aim = int(
                reachable[np.hypot(columns - origin % self._width, rows - origin // self._width).argmin()]
            )
            self._query.fell_short = False
            return self._path(self._search_goals(origin, len(reachable)))

    def find_many(self, starts: ArrayLike, goals: ArrayLike, *, within: float = 0, nearest: bool = False) -> list[Path]:
        """One path for each row of `starts` and `goals`, two (n, 2) arrays. `within` and `nearest` are as in `find`."""
        origins = as_cells(starts, self._width, self._height, "start").tolist()
        targets = as_cells(goals, self._width, self._height, "goal").tolist()
        if len(origins) != len(targets):
            raise DefiladeError(f"{len(origins)} starts need as many goals, not {len(targets)}")
        width = self._width
        return [
            self.find((origin % width, origin // width), (goal % width, goal // width), within=within, nearest=nearest)
            for origin, goal in zip(origins, targets, strict=True)
        ]

    def distance_field(
        self,
        sources: ArrayLike | None = None,
        *,
        initial: ArrayLike | None = None,
        limit: float = math.inf,
        out: F64 | None = None,
    ) -> F64:
        """The least cost of reaching each cell, as an array [y, x], from any of `sources`, a list of (x, y).

        In their place, `initial` is an array [y, x] of the cost that a walk from each cell starts with. It may be
        negative, and is infinite where none starts. So `initial=-1.2 * field` gives a map to flee down.

        It is inf where there is no way that costs at most `limit`. `out` is a float64 array to fill and return.

        >>> finder = Pathfinder(Terrain([[1, 1, 1, 0, 1]]))
        >>> finder.distance_field([(0, 0)])
        array([[ 0.,  1.,  2., inf, inf]])
        >>> finder.distance_field(initial=[[-3, math.inf, 5, 0, 7]])
        array([[-3., -2., -1., inf,  7.]])
        """
        if (sources is None) == (initial is None):
            raise DefiladeError("give either sources, a list of (x, y), or initial, an array of the map's shape")
        limit = math.inf if as_number(limit, "limit", 0 if initial is None else -math.inf) >= 1e308 else float(limit)
        field = np.empty(self.terrain.shape) if out is None else as_output(out, self.terrain.shape, np.float64)
        with self._lock:
            if self._version != self.terrain.version:
                self._follow_terrain()
            if initial is None:
                fill_from_sources(self._query, as_cells(sources, self._width, self._height, "source"), limit, field)
                return field
            values = np.require(as_numbers(initial, "initial"), np.float64, ["C", "A", "W"])
            if values.shape != field.shape:
                raise DefiladeError(f"initial must have the terrain's shape {field.shape}, not {values.shape}")
            if not fill_from_values(self._query, values, limit, field):
                y, x = np.argwhere(np.isnan(values))[0]
                raise DefiladeError(f"initial is nan at ({x}, {y}); use inf where no walk starts")
        return field

    def _open_cells(self, costs: Costs, area: Area) -> NDArray[np.bool_]:
        """Where in `area` the unit can stand."""
        x, y, width, height = area
        covered = cells_of((x, y, width + self._size - 1, height + self._size - 1))
        walkable = self._ground.passable[covered].view(np.bool_)
        if self._has_cost_walls:
            walkable = walkable & np.isfinite(costs.scaled[covered])
        cliffs = self._ground.cliffs
        return room_for(self._size, walkable, None if cliffs is None else cliffs[covered])[0][:height, :width]

    def _follow_terrain(self) -> None:
        query, version, ground = self._query, self.terrain.version, self._ground
        areas = self.terrain.changes_since(self._version)
        query.grid.set_links(self.terrain.link_steps)
        if not ground.follow(areas, query.costs, self._pays_ground):
            query.costs.load(ground.costs())
        if self._size == 1 and not self._has_cost_walls:
            query.grid.update(ground.passable.view(np.bool_), areas)
        else:
            areas = [covering(area, self._size - 1) for area in areas]
            for area in areas:
                self._open[cells_of(area)] = self._open_cells(query.costs, area)
            query.grid.update(self._open, areas)
        self._version = version

    @cached_property
    def _answer(self) -> Callable[..., tuple[int, float, int, int]]:
        return direct(queries.answer)

    def __getstate__(self) -> dict[str, Any]:
        # Scratch memory is left out, as another thread may be in the middle of a search.
        return {name: value for name, value in dict(vars(self)).items() if name not in _MADE_ON_DEMAND}

    @cached_property
    def _explorers(self) -> tuple[published.Explorers, published.Explorers]:
        return published.Explorers(self._width * self._height), published.Explorers(self._width * self._height)

    def _search_goals(self, start: int, goal_count: int) -> int:
        query = self._query
        if self._algorithm == "ibp-b*":
            return queries.search_goals(query, start, goal_count)
        if self._algorithm == "bfs":
            count = classic.breadth_first(self._search, query.grid, start, goal_count)
        else:
            count = queries.search_by_heap(query, start, goal_count)
        return queries.write_points(query, count)

    def _explore(self, start: int) -> Path:
        count = published.explore(*self._explorers, self._search, self._query.grid, start, _PUBLISHED[self._algorithm])
        if not count:
            return _no_path(Status.GAVE_UP, self._search.expanded)
        return self._path(queries.write_points(self._query, count))

    def _path(self, count: int) -> Path:
        if count <= 0:
            return _no_path(_FAILURES[count])
        query = self._query
        return Path(query.points[:count].copy(), query.cost, _FOUND[query.fell_short], self._search.expanded)
