"""Exact paths, against pyastar2d and w9-pathfinding."""

import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyastar2d
from numpy.typing import NDArray
from w9_pathfinding import envs, pf

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, in_batches, race, ratio, span, timed

Job = tuple[tuple[int, int], tuple[int, int]]
OURS = "Defilade"


def _asking(find: Callable[..., Any]) -> Callable[[Job], Any]:
    return lambda job: find(*job)


def _peers(terrain: dl.Terrain, cost: NDArray[np.float64], neighbours: int) -> dict[str, Callable[[Job], Any]]:
    diagonals = envs.DiagonalMovement.only_when_no_obstacle if neighbours == 8 else envs.DiagonalMovement.never
    grid = envs.Grid(np.where(terrain.walkable, cost, -1), diagonal_movement=diagonals)
    grid.diagonal_movement_cost_multiplier = 2**0.5
    peers: dict[str, Callable[[Job], Any]] = {}
    for name in ("AStar", "BiAStar", "BiDijkstra"):
        peers[f"w9 {name}"] = _asking(getattr(pf, name)(grid).find_path)
    if neighbours == 4:
        # Transposed, so that it takes and gives (x, y) with no work in between.
        weights = np.ascontiguousarray(np.where(terrain.walkable, cost, np.inf).T, np.float32)
        peers["pyastar2d"] = lambda job: pyastar2d.astar_path(weights, *job)
    return peers


def _cost_of(cells: Any, cost: NDArray[np.float64]) -> float:
    points = np.asarray(cells)
    return float((np.hypot(*np.diff(points, axis=0).T) * cost[points[1:, 1], points[1:, 0]]).sum())


def _compare(
    section: Section, title: str, terrains: list[dl.Terrain], queries: int, hot: bool, neighbours: int
) -> None:
    rng = np.random.default_rng(len(title))
    totals: dict[str, float] = {}
    disagree: set[str] = set()
    set_up = 0.0
    tracemalloc.start()
    _finder(terrains[0], np.ones(terrains[0].shape) if hot else None, neighbours)
    memory = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for terrain in terrains:
        cost = scenes.heat_cost(terrain, rng, neighbours) if hot else np.ones(terrain.shape)
        points = [(x, y) for x, y in scenes.connected_points(terrain, rng, 2 * queries).tolist()]
        jobs = [job for job in zip(points[::2], points[1::2], strict=True) if job[0] != job[1]]
        seconds, finder = timed(lambda: _finder(terrain, cost if hot else None, neighbours))  # noqa: B023
        set_up += seconds / len(terrains)
        runners = {OURS: _asking(finder.find), **_peers(terrain, cost, neighbours)}
        means, answers = race(runners, in_batches(jobs, max(queries // 20, 1)))
        for name, mean in means.items():
            totals[name] = totals.get(name, 0) + mean / len(terrains)
            if name != OURS:
                for ours, theirs in zip(answers[OURS], answers[name], strict=True):
                    assert ours.cost <= _cost_of(theirs, cost) * (1 + 1e-7), f"{name} found a cheaper path on {title}"
                    if _cost_of(theirs, cost) > ours.cost * 1.001:
                        disagree.add(name)
    ours = totals.pop(OURS)
    best = min(totals.keys() - disagree, key=totals.__getitem__)
    row = (title, "yes" if hot else "no", neighbours, span(ours), f"{best} {span(totals[best])}")
    section.add(
        *row,
        *ratio(totals[best], ours, 3),
        span(set_up),
        f"{memory / 2**20:.2g} MB" if memory < 10**7 else f"{memory / 2**20:.0f} MB",
    )


def _finder(terrain: dl.Terrain, cost: NDArray[np.float64] | None, neighbours: int) -> dl.Pathfinder:
    finder = dl.Pathfinder(terrain, neighbours)
    finder.set_cost(cost)
    finder.find((0, 0), (0, 0))  # the first query on level ground measures its corners
    return finder


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Paths",
        "Mean time of `Pathfinder.find` between random connected cells, each pair asked once, against the fastest peer "
        "whose costs agree to 0.1%. Heat is `1 + 4 × heat`, from a source of strength 10 and radius 10 for every 100 "
        "open cells. Set-up is `Pathfinder` and `set_cost`; the peers' own is left out. "
        "Memory is what a Pathfinder reserves.",
        ["Map", "Heat", "Neighbours", "Defilade", "Fastest peer", "Ratio", "Target", "Set-up", "Memory"],
    )
    _finder(scenes.town(0), None, 8)
    for neighbours in (4, 8):
        _compare(section, "60×40 towns", [scenes.town(seed) for seed in range(100, 120)], 100, True, neighbours)
    for neighbours in (4, 8):
        _compare(section, "1000×1000, 20% walls", [scenes.scattered(seed) for seed in (1, 2)], 100, False, neighbours)
    for file in sorted(shared.glob("maps/movingai/*.map")) if shared else ():
        terrain = dl.load_map(file)
        for hot in (False, True):
            for neighbours in (4, 8):
                _compare(section, file.stem, [terrain], 100 if terrain.tiles.size > 10**5 else 400, hot, neighbours)
    yield section
