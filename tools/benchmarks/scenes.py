"""The maps, heat and battles that benchmarks run on."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

import defilade as dl
from defilade.grid.regions import label_regions

Points = NDArray[np.int64]


def town(seed: int, width: int = 60, height: int = 40) -> dl.Terrain:
    return dl.generate_map("town", width, height, seed=seed)


def scattered(seed: int, side: int = 1000, walls: float = 0.2) -> dl.Terrain:
    return dl.Terrain(np.random.default_rng(seed).random((side, side)) >= walls)


def largest_region(terrain: dl.Terrain) -> Points:
    regions = label_regions(terrain.walkable)
    return np.argwhere(regions == 1 + np.bincount(regions.ravel())[1:].argmax())[:, ::-1]


def connected_points(terrain: dl.Terrain, rng: np.random.Generator, count: int) -> Points:
    cells = largest_region(terrain)
    return cells[rng.integers(len(cells), size=count)]


def heat_cost(terrain: dl.Terrain, rng: np.random.Generator, neighbours: int) -> NDArray[np.float64]:
    """1 + 4 × heat, from a source of strength 10 and radius 10 for every 100 open cells."""
    sources = connected_points(terrain, rng, int(terrain.walkable.sum()) // 100)
    return 1 + 4 * dl.HeatMap(terrain, neighbours).rebuild(sources, strength=10, radius=10)


def legal_moves(walkable: NDArray[np.bool_], neighbours: int) -> tuple[Points, Points, NDArray[np.float64]]:
    """The tail, head and length of every move."""
    height, width = walkable.shape
    padded = np.pad(walkable, 1)
    tails, heads, lengths = [], [], []
    for dx, dy in [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if 0 < abs(dx) + abs(dy) <= neighbours // 4]:
        legal = walkable.copy()
        for x, y in ((dx, dy), (dx, 0), (0, dy)):
            legal &= padded[1 + y : 1 + y + height, 1 + x : 1 + x + width]
        tails.append(np.flatnonzero(legal))
        heads.append(tails[-1] + dy * width + dx)
        lengths.append(np.full(len(tails[-1]), np.hypot(dx, dy)))
    return np.concatenate(tails), np.concatenate(heads), np.concatenate(lengths)


def cost_graph(walkable: NDArray[np.bool_], cost: NDArray[np.float64], neighbours: int) -> csr_matrix:
    tails, heads, lengths = legal_moves(walkable, neighbours)
    return csr_matrix((lengths * cost.ravel()[heads], (tails, heads)), shape=(walkable.size,) * 2)


def armies(units: int, width: int, height: int, seed: int, behaviour: str = "assault", head: str = "") -> dl.Scenario:
    """Two equal armies of riflemen on a mirrored town, each bound for the far side, in squads of up to 250."""
    terrain = dl.generate_map("town", width, height, seed=seed, mirror="x")
    squads, depth = -(-units // 500), width // 4
    band = height // squads
    open_cells = np.argwhere(terrain.walkable)[:, ::-1]
    text = f"""{head}
        max_ticks = 100000
        [map]
        generate = {{ kind = "town", width = {width}, height = {height}, seed = {seed}, mirror = "x" }}
        [units.rifleman]
        weapon = {{ range = 8, damage = 20, accuracy = 0.6, cooldown = 5 }}
    """
    for team, is_right in (("blue", False), ("red", True)):
        for squad in range(squads):
            wish = (width - depth // 2, squad * band + band // 2)
            x, y = open_cells[np.abs(open_cells - wish).sum(axis=1).argmin()]
            text += f"""
                [[teams.{team}.squads]]
                unit = "rifleman"
                count = {units // 2 // squads}
                area = [{width - depth - width // 8 if is_right else width // 8}, {squad * band}, {depth}, {band}]
                behaviour = "{behaviour}"
                goal = [{width - 1 - x if is_right else x}, {y}]
            """
    return dl.parse_scenario(text)
