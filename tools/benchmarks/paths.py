"""Exact paths, on costs that stay and on costs that change, against pyastar2d, w9-pathfinding and dijkstra3d."""

import tracemalloc
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import defilade as dl
from benchmarks import checks, scenes
from benchmarks.harness import OURS, Bar, Plot, Section, against_fastest, in_batches, race, span, timed
from benchmarks.path_peers import Job, peers
from defilade.grid.moves import measure_corners

_FEW, _MANY = 48, 400
_PEERS = "pyastar2d, w9, dijkstra3d"
_AXIS = "Speed against the fastest exact peer. Under each bar: our time, then the peer's"
_COST_GRIDS = 3  # taken in turn, where costs change


def _finder(terrain: dl.Terrain, cost: NDArray[np.float64] | None, neighbours: int) -> dl.Pathfinder:
    finder = dl.Pathfinder(terrain, neighbours)
    finder.set_cost(cost)
    if cost is None:  # the first search round an obstacle on level ground measures the map's corners
        measure_corners(finder._query.grid)
    finder.find((0, 0), (0, 0))
    return finder


def _race(terrain: dl.Terrain, queries: int, grids: int, neighbours: int, inexact: set[str]) -> dict[str, float]:
    """Mean times, taking `grids` of heat in turn; with none, on level ground. Adds to the `inexact` peers."""
    rng = np.random.default_rng(int(terrain.walkable.sum()))
    heats = [scenes.heat_cost(terrain, rng, neighbours) for _ in range(grids)]
    costs = [np.where(terrain.walkable, cost, np.inf) for cost in heats or [1.0]]
    finder = _finder(terrain, heats[0] if heats else None, neighbours)
    points = scenes.as_tuples(scenes.connected_points(terrain, rng, 2 * queries + 2))
    pairs = [pair for pair in zip(points[::2], points[1::2], strict=True) if pair[0] != pair[1]]
    first, *jobs = [(*pair, number % len(costs)) for number, pair in enumerate(pairs)]

    def with_new_costs(job: Job) -> dl.Path:
        finder.set_cost(heats[job[2]])
        return finder.find(job[0], job[1])

    def check(job: Job, answers: dict[str, Any]) -> None:
        inexact.update(checks.inexact_peers(job[:2], answers, costs[job[2]], neighbours))

    runners = {OURS: with_new_costs if grids > 1 else lambda job: finder.find(job[0], job[1])}
    runners |= peers(costs, neighbours)
    race(runners, [[first]], check)  # so that nobody pays for touching its memory for the first time
    return race(runners, in_batches(jobs, max(queries // 10, 5)), check)


def _compare(terrains: Sequence[dl.Terrain], queries: int, grids: int, neighbours: int) -> tuple[str, ...]:
    totals: Counter[str] = Counter()
    inexact: set[str] = set()
    for terrain in terrains:
        totals.update(_race(terrain, queries, grids, neighbours, inexact))
    means = {name: total / len(terrains) for name, total in totals.items()}
    exact = {name: mean for name, mean in means.items() if name not in inexact}
    ours, peer, ratio = against_fastest(exact)
    fastest = min(means.keys() - {OURS}, key=means.__getitem__)
    return ours, f"{peer} ({fastest}, not exact: {span(means[fastest])})" if fastest in inexact else peer, ratio


def _set_up(terrain: dl.Terrain, hot: bool, neighbours: int) -> tuple[str, str]:
    cost = scenes.heat_cost(terrain, np.random.default_rng(0), neighbours) if hot else None
    tracemalloc.start()
    _finder(terrain, cost, neighbours)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    seconds, _ = timed(lambda: _finder(terrain, cost, neighbours))
    return span(seconds), f"{megabytes:.2g} MB" if megabytes < 10 else f"{megabytes:.0f} MB"


def _queries(terrains: Sequence[dl.Terrain]) -> int:
    """For each map. The slowest peers take a tenth of a second for one on the largest."""
    return (_FEW if terrains[0].tiles.size > 10**5 else _MANY) // min(len(terrains), 4)


def _bars(title: str, ours: str, peer: str, ratio: str, set_up: str = "", memory: str = "") -> list[Bar]:
    line, _, neighbours = title.rpartition(", ")
    note = f"{ours}; {peer}" + f"; set-up {set_up}, {memory}" * bool(set_up)
    return [Bar(line, neighbours, float(ratio[:-1]), ratio, note.replace(" (", "\n("))]


def run(shared: Path | None) -> Iterator[Section]:
    towns = {"60×40 towns": [scenes.town(seed) for seed in range(100, 120)]}
    real = {file.stem: [dl.load_map(file)] for file in sorted(shared.glob("maps/movingai/*.map"))} if shared else {}
    cases = [(title, terrains, True) for title, terrains in towns.items()]
    cases.append(("1000×1000, 20% walls", [scenes.scattered(seed) for seed in (1, 2)], False))
    cases += [(title, terrains, hot) for title, terrains in real.items() for hot in (False, True)]

    section = Section(
        "Paths",
        "Mean time of `Pathfinder.find`, the search that battles use, between random connected cells, each pair "
        f"asked once: {_FEW} pairs on maps of over 100,000 cells, otherwise at least {_MANY}. Every path is checked "
        "for legal moves and against every peer's. The ratio is to the fastest peer that is always within 0.1% of "
        "the best cost. With heat a cell costs `1 + 4 × heat`, from a source of strength 10 and radius 10 for every "
        "100 open cells. Without heat ours prunes as jump point search does, and these peers do not. Set-up "
        "(`Pathfinder` and `set_cost`, given with the memory reserved) is left out, as is w9's grid; pyastar2d and "
        "dijkstra3d make their tables in each call.",
        ["Map", "Defilade", "Fastest peer", "Ratio", "Set-up", "Memory"],
        peers=_PEERS,
        plot=Plot("paths", _AXIS, _bars, is_ratio=True),
    )
    for title, terrains, hot in cases:
        for neighbours in (4, 8):
            figures = _compare(terrains, _queries(terrains), int(hot), neighbours)
            name = f"{title}{', heat' if hot else ''}, {neighbours} neighbours"
            section.add(name, *figures, *_set_up(terrains[0], hot, neighbours))
    yield section

    section = Section(
        "Paths on changing costs",
        "Half as many pairs, with heat, and other costs before every query: `set_cost` and then `find`, against w9's "
        "new weights and search, or one call of pyastar2d or dijkstra3d. Ours also checks and copies the costs. Each "
        "peer has them in its own form beforehand.",
        ["Map", "Defilade", "Fastest peer", "Ratio"],
        peers=_PEERS,
        plot=Plot("changing-costs", _AXIS, _bars, is_ratio=True),
    )
    for title, terrains in (towns | real).items():
        for neighbours in (4, 8):
            figures = _compare(terrains, _queries(terrains) // 2, _COST_GRIDS, neighbours)
            section.add(f"{title}, {neighbours} neighbours", *figures)
    yield section
