"""The maps, heat and battles that benchmarks run on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csr_matrix

import defilade as dl
import defilade_scenarios

Points = NDArray[np.int64]
Point = tuple[int, int]


def town(seed: int, width: int = 60, height: int = 40) -> dl.Terrain:
    return dl.generate_map("town", width, height, seed=seed)


def scattered(seed: int, side: int = 1000, walls: float = 0.2) -> dl.Terrain:
    return dl.Terrain(np.random.default_rng(seed).random((side, side)) >= walls)


def without_diagonal_gaps(terrain: dl.Terrain) -> dl.Terrain:
    """What blocks sight, with a wall added wherever two touch only at a corner: libraries differ on seeing through."""
    clear = terrain.transparent.copy()
    a, b, c, d = clear[:-1, :-1], clear[:-1, 1:], clear[1:, :-1], clear[1:, 1:]
    while (gaps := (a == d) & (b == c) & (a != b)).any():
        a[gaps] = b[gaps] = False
    return dl.Terrain(clear)


def as_tuples(points: Points) -> list[Point]:
    return [(x, y) for x, y in points.tolist()]


def largest_region(terrain: dl.Terrain) -> Points:
    regions, _ = ndimage.label(terrain.walkable)  # a diagonal step needs both sides open, so it joins nothing new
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


def wandering(terrain: dl.Terrain, rng: np.random.Generator, ticks: int) -> list[Points]:
    """100 points, each of which steps to another cell at every tick."""
    tails, heads, _ = legal_moves(terrain.walkable, 8)
    order = np.argsort(tails)
    firsts, counts = np.searchsorted(tails[order], np.arange(terrain.tiles.size)), np.bincount(tails)
    cells = connected_points(terrain, rng, 100) @ (1, terrain.width)
    frames = []
    for _ in range(ticks):
        cells = heads[order][firsts[cells] + rng.integers(counts[cells])]
        frames.append(np.column_stack((cells % terrain.width, cells // terrain.width)))
    return frames


def bundled(name: str) -> dl.Scenario:
    return dl.load_scenario(defilade_scenarios.find(name))


def script_key(name: str) -> str:
    """The line of a scenario that loads one of the benchmarks' scripts."""
    return f"scripts = ['{Path(__file__).with_name('scripts') / name}.py']"


def _open_cell_near(terrain: dl.Terrain, x: int, y: int) -> tuple[int, int]:
    left, top = max(x - 64, 0), max(y - 64, 0)
    cells = np.argwhere(terrain.walkable[top : y + 65, left : x + 65])[:, ::-1] + (left, top)
    x, y = cells[np.abs(cells - (x, y)).sum(axis=1).argmin()].tolist()
    return x, y


def armies_text(units: int, width: int, height: int, seed: int, script: str = "") -> str:
    """Two equal armies of riflemen on a mirrored town, each bound for the far side, in squads of up to 250.

    They are on `assault`, or on the behaviour that has the name of its `script`.
    """
    terrain = dl.generate_map("town", width, height, seed=seed, mirror="x")
    squads, depth = -(-units // 500), width // 4
    band = height // squads
    text = f"""{script_key(script) if script else ""}
        max_ticks = 100000
        [map]
        generate = {{ kind = "town", width = {width}, height = {height}, seed = {seed}, mirror = "x" }}
        [units.rifleman]
        weapon = {{ range = 8, damage = 20, accuracy = 0.6, cooldown = 5 }}
    """
    for team, is_right in (("blue", False), ("red", True)):
        for squad in range(squads):
            wish = (width - depth // 2, squad * band + band // 2)
            x, y = _open_cell_near(terrain, *wish)
            text += f"""
                [[teams.{team}.squads]]
                unit = "rifleman"
                count = {units // 2 // squads}
                area = [{width - depth - width // 8 if is_right else width // 8}, {squad * band}, {depth}, {band}]
                behaviour = "{script or "assault"}"
                goal = [{width - 1 - x if is_right else x}, {y}]
            """
    return text


def armies(units: int, width: int, height: int, seed: int, script: str = "") -> dl.Scenario:
    return dl.parse_scenario(armies_text(units, width, height, seed, script))


def five_a_side(seed: int) -> dl.Scenario:
    return armies(10, 32, 32, seed)
