"""Paths over tiles, slopes and cliffs, against a Dijkstra that knows only the documented rules."""

import heapq
import itertools
import math
import pickle

import numpy as np
import pytest

import defilade as dl
from defilade.maps import parse_rows
from oracles import open_points

INF = math.inf
TILESET = dl.Tileset({"road": {"symbol": "=", "cost": 0.1}, "bog": {"symbol": "b", "cost": 900}})
# Each mobility, and what it pays for open, wall, slow, water, cover, door, road and bog.
MOVERS = [
    (dl.Mobility(), [1, INF, 2, INF, INF, INF, 0.1, 900]),
    (dl.Mobility(opens=["door"], climb=0.5, slope_cost=0), [1, INF, 2, INF, INF, 3, 0.1, 900]),
    (dl.Mobility(costs={"water": 0.5, "slow": INF}, climb=2, slope_cost=100), [1, INF, INF, 0.5, INF, INF, 0.1, 900]),
    (dl.Mobility(flies=True, costs={"wall": INF}), [1, INF, 1, 1, 1, 1, 1, 1]),
]


class Reference:
    def __init__(self, terrain, mobility, tile_costs, neighbours=8, size=1):
        self.shape, self.neighbours, self.size, self.climb = terrain.shape, neighbours, size, mobility.climb
        self.heights = np.zeros(self.shape) if terrain.heights is None or mobility.flies else terrain.heights
        self.cost = np.array(tile_costs, float)[terrain.tiles]
        self.passable = np.isfinite(self.cost)
        for y, x in np.ndindex(self.shape):
            near = [cell for cell in ((y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x)) if self.is_on_map(*cell)]
            rises = [abs(self.heights[cell] - self.heights[y, x]) for cell in near]
            self.cost[y, x] *= 1 + mobility.slope_cost * max([0, *(rise for rise in rises if rise <= self.climb)])

    def is_on_map(self, y, x):
        return 0 <= y < self.shape[0] and 0 <= x < self.shape[1]

    def is_clear(self, x, y, across, down):
        """Whether a box has neither a blocked cell nor a cliff in it."""
        if not (self.is_on_map(y, x) and self.is_on_map(y + down - 1, x + across - 1)):
            return False
        box = np.s_[y : y + down, x : x + across]
        return self.passable[box].all() and all(
            (abs(np.diff(self.heights[box], axis=axis)) <= self.climb).all() for axis in (0, 1)
        )

    def step_cost(self, x, y, to_x, to_y):
        across, down = abs(to_x - x), abs(to_y - y)
        if max(across, down) != 1 or across + down > self.neighbours // 4:
            return INF
        is_legal = self.is_clear(min(x, to_x), min(y, to_y), self.size + across, self.size + down)
        return math.hypot(across, down) * self.cost[to_y, to_x] if is_legal else INF

    def field(self, start):
        least = np.full(self.shape, INF)
        queue = [(0.0, *start)] if self.is_clear(*start, self.size, self.size) else []
        while queue:
            cost, x, y = heapq.heappop(queue)
            if least[y, x] == INF:
                least[y, x] = cost
                for to in itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1)):
                    if (
                        self.is_on_map(*to[::-1])
                        and least[to[::-1]] == INF
                        and (step := self.step_cost(x, y, *to)) < INF
                    ):
                        heapq.heappush(queue, (cost + step, *to))
        return least

    def walked(self, path):
        return sum(self.step_cost(*here, *there) for here, there in itertools.pairwise(path.cells.tolist()))


def random_terrain(rng):
    shape = rng.integers(3, 13, 2)
    tiles = np.where(rng.random(shape) < rng.choice([0, 0.1, 0.4]), rng.integers(0, rng.choice([2, 8]), shape), 0)
    tiles[0, 0] = 0
    plateaus = np.kron(rng.integers(0, 2, (4, 4)) * 3, np.ones((4, 3)))[: shape[0], : shape[1]]
    heights = [None, plateaus, rng.integers(0, 6, shape) / 4][rng.integers(3)]
    return dl.Terrain.from_tiles(tiles, heights=heights, tileset=TILESET)


def assert_best_paths(rng, finder, reference):
    start, *goals = open_points(rng, reference.passable, 7).tolist()
    field = reference.field(start)
    for x, y in goals:
        path = finder.find(start, (x, y))
        assert path.cost == pytest.approx(field[y, x])
        assert not path or reference.walked(path) == pytest.approx(path.cost)
    assert finder.find_any(start, goals).cost == pytest.approx(min(field[y, x] for x, y in goals))
    np.testing.assert_allclose(finder.distance_field([start]), field)


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize(("algorithm", "size"), [("ibp-b*", 1), ("ibp-b*", 2), ("a*", 1), ("a*", 3)])
def test_the_best_paths_as_tiles_and_costs_change(neighbours, algorithm, size):
    rng = np.random.default_rng([neighbours, size])
    for mobility, tile_costs in MOVERS * 8:
        terrain, given = random_terrain(rng), "ground"
        finder = dl.Pathfinder(terrain, neighbours, algorithm=algorithm, size=size, mobility=mobility)
        for _ in range(6):
            reference = Reference(terrain, mobility, tile_costs, neighbours, size)
            np.testing.assert_allclose(mobility.cost_on(terrain), reference.cost)
            if not isinstance(given, str):
                reference.cost = np.ones(terrain.shape) if given is None else given
                reference.passable &= np.isfinite(reference.cost)
            if reference.passable.any():
                assert_best_paths(rng, finder, reference)
            for _ in range(2):
                terrain.set(
                    (*rng.integers(np.array(terrain.shape[::-1]) - 1), *rng.integers(1, 3, 2)),
                    rng.choice(TILESET.names),
                )
            if rng.random() < 0.35:
                given = ["ground", None, rng.choice([0.5, 1, 3, INF], terrain.shape, p=[0.3, 0.3, 0.3, 0.1])][
                    rng.integers(3)
                ]
                finder.set_cost(given)
            if rng.random() < 0.1:
                finder, terrain = pickle.loads(pickle.dumps((finder, terrain)))


@pytest.mark.parametrize("algorithm", ["bfs", "ibp-b*-paper", "b*"])
def test_algorithms_that_count_steps_stop_at_cliffs(algorithm):
    rng, found = np.random.default_rng(0), 0
    for mobility, tile_costs in MOVERS * 15:
        terrain = random_terrain(rng)
        reference = Reference(terrain, mobility, tile_costs, neighbours=4)
        reference.cost = np.ones(terrain.shape)
        finder = dl.Pathfinder(terrain, algorithm=algorithm, mobility=mobility)
        finder.set_cost("ground")
        field = reference.field((0, 0))
        for x, y in open_points(rng, reference.passable, 6):
            path = finder.find((0, 0), (x, y))
            assert path.cost == field[y, x] if algorithm == "bfs" else path.cost >= field[y, x]
            assert not path or reference.walked(path) == path.cost
            found += bool(path)
    assert found > 150


def test_clearance_is_the_largest_square_without_a_cliff():
    rng = np.random.default_rng(0)
    for mobility, tile_costs in MOVERS * 10:
        terrain = random_terrain(rng)
        reference = Reference(terrain, mobility, tile_costs)
        for (y, x), side in np.ndenumerate(dl.clearance(terrain, mobility=mobility)):
            assert side == sum(reference.is_clear(x, y, size, size) for size in range(1, 13))


def test_a_new_road_is_taken_until_costs_are_set():
    terrain = parse_rows(".....\n.....", tileset=TILESET)
    finder = dl.Pathfinder(terrain, 4)
    assert finder.find((0, 0), (4, 0)).cost == 4
    terrain.set((0, 1, 5, 1), "road")
    assert finder.find((0, 0), (4, 0)).cost == pytest.approx(1.5)
    finder.set_cost(None)
    assert finder.find((0, 0), (4, 0)).cost == 4
    finder.set_cost("ground")
    assert finder.find((0, 0), (4, 0)).cost == pytest.approx(1.5)
    with pytest.raises(dl.DefiladeError, match="None or 'ground'"):
        finder.set_cost("terrain")


def test_a_change_within_the_known_costs_is_made_in_place():
    terrain = parse_rows(".,=..", tileset=TILESET)
    finder = dl.Pathfinder(terrain)
    loads = finder._query.costs.loads
    terrain.set((4, 0), "slow")
    assert finder.find((3, 0), (4, 0)).cost == pytest.approx(2)
    assert finder._query.costs.loads == loads


@pytest.mark.parametrize(
    ("mobility", "message"),
    [
        ({"flies": True}, "must be a Mobility"),
        (dl.Mobility(costs={"watr": 1}), "did you mean 'water'"),
        (dl.Mobility(costs={"water": 0}), "costs.water: 0 is not allowed"),
        (dl.Mobility(costs={"water": math.nan}), "costs.water: nan"),
        (dl.Mobility(climb=-1), "climb: -1"),
        (dl.Mobility(slope_cost=object()), "slope_cost"),
        (dl.Mobility(opens="door"), "give a list"),
        (dl.Mobility(opens=["wall"]), "does not open"),
    ],
)
def test_a_bad_mobility_is_explained(mobility, message):
    for use in (dl.Pathfinder, dl.clearance):
        with pytest.raises(dl.DefiladeError, match=message):
            use(parse_rows(".."), mobility=mobility)


def test_a_mobility_takes_numpy_numbers():
    assert dl.Mobility(costs={"water": np.float32(3)}).cost_on(parse_rows(".~")).tolist() == [[1, 3]]
