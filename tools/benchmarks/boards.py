"""Paths and fields with links, and flee maps, against tcod, w9-pathfinding and scipy."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tcod.path
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from w9_pathfinding import envs, pf

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import OURS, Bar, Plot, Section, in_batches, race, span, times

_STRAIGHT, _DIAGONAL, _STAIR = 2, 3, 8  # tcod's costs are whole numbers, so all of them are twice ours
_STEPS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]
_UNREACHED = np.iinfo(np.int32).max


class Building:
    """Two floors side by side, with stairs between like cells of each, and whole costs from 1 to 4 if it is `hot`."""

    def __init__(self, lower: dl.Terrain, upper: dl.Terrain, stairs: int, hot: bool) -> None:
        rng, self.offset = np.random.default_rng(stairs), lower.width + 1
        self.terrain = dl.Terrain(np.hstack([lower.walkable, np.zeros((lower.height, 1)), upper.walkable]))
        self.stairs = rng.permutation(np.argwhere(lower.walkable & upper.walkable))[:stairs]
        for y, x in self.stairs.tolist():
            self.terrain.link((x, y), (x + self.offset, y), _STAIR / _STRAIGHT)
        heat = np.rint(scenes.heat_cost(self.terrain, rng, 8)).clip(1, 4) if hot else 1
        self.cost = (self.terrain.walkable * heat).astype(np.int8)
        self.finder = dl.Pathfinder(self.terrain, cut_corners=True, diagonal_cost=_DIAGONAL / _STRAIGHT)
        self.finder.set_cost(np.maximum(self.cost, 1))
        field = self.finder.distance_field(self.stairs[:1, ::-1])
        self.points = scenes.as_tuples(rng.permutation(np.argwhere(field < np.inf))[:400, ::-1])

    def tcod_finder(self) -> tcod.path.Pathfinder:
        """Its stairs are two more directions. It has no heuristic, as one by distance would overshoot them."""
        graph = tcod.path.CustomGraph(self.terrain.shape)
        graph.add_edges(edge_map=[[3, 2, 3], [2, 0, 2], [3, 2, 3]], cost=self.cost)
        for offset in (self.offset, -self.offset):
            landings = np.zeros(self.terrain.shape, np.int8)
            landings[self.stairs[:, 0], self.stairs[:, 1] + max(offset, 0)] = 1
            graph.add_edge((0, offset), _STAIR, cost=landings)
        return tcod.path.Pathfinder(graph)

    def edges(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Each step's tail, head and cost."""
        width, cells, padded = self.terrain.width, np.flatnonzero(self.cost), np.pad(self.cost, 1)
        (y, x), feet, parts = np.divmod(cells, width), self.stairs @ (width, 1), []
        for dy, dx in _STEPS:
            costs = padded[y + 1 + dy, x + 1 + dx] * float(_DIAGONAL if dx and dy else _STRAIGHT)
            parts.append(np.stack([cells, cells + dy * width + dx, costs])[:, costs > 0])
        for ends in ((feet, feet + self.offset), (feet + self.offset, feet)):
            parts.append(np.stack([*ends, np.full(len(feet), _STAIR)]))
        tails, heads, costs = np.hstack(parts)
        return tails.astype(np.int32), heads.astype(np.int32), costs


def _as_costs(distance: NDArray[np.int32]) -> NDArray[np.float64]:
    return np.where(distance == _UNREACHED, np.inf, distance / _STRAIGHT)


def _paths(building: Building, count: int) -> dict[str, float]:
    theirs, width = building.tcod_finder(), building.terrain.width
    tails, heads, costs = building.edges()
    edges = list(zip(tails.tolist(), heads.tolist(), costs.tolist(), strict=True))
    graph = envs.Graph(building.cost.size, edges=edges)
    find = pf.BiDijkstra(graph).find_path

    def by_tcod(job: Any) -> int:
        theirs.clear()
        theirs.add_root(job[0][::-1])
        theirs.path_to(job[1][::-1])
        return int(theirs.distance[job[1][::-1]])

    def check(job: Any, answers: dict[str, Any]) -> None:
        assert _STRAIGHT * answers[OURS].cost == answers["tcod"] == graph.calculate_cost(answers["w9"]), job

    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda job: building.finder.find(*job),
        "tcod": by_tcod,
        "w9": lambda job: find(*(y * width + x for x, y in job)),
    }
    first, *jobs = list(zip(building.points[::2], building.points[1::2], strict=True))[: count + 1]
    race(runners, [[first]], check)
    return race(runners, in_batches(jobs, 5), check)


def _fields(building: Building, count: int) -> dict[str, float]:
    theirs, (tails, heads, costs) = building.tcod_finder(), building.edges()
    graph = csr_matrix((costs / _STRAIGHT, (tails, heads)), shape=(building.cost.size,) * 2)

    def by_tcod(source: Any) -> Any:
        theirs.clear()
        theirs.add_root(source[::-1])
        theirs.resolve()
        return theirs.distance

    def check(source: Any, answers: dict[str, Any]) -> None:
        assert np.array_equal(answers[OURS], _as_costs(answers["tcod"])), source
        assert np.array_equal(answers[OURS].ravel(), answers["scipy"]), source

    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda source: building.finder.distance_field([source]),
        "tcod": by_tcod,
        "scipy": lambda source: dijkstra(graph, indices=source[1] * building.terrain.width + source[0]),
    }
    race(runners, [building.points[-1:]], check)
    return race(runners, in_batches(building.points[:count], 1), check)


def _flee_maps(building: Building, count: int) -> dict[str, float]:
    """On the lower floor alone, so that tcod can use its quickest call."""
    cost = np.ascontiguousarray(building.cost[:, : building.offset - 1])
    finder = dl.Pathfinder(dl.Terrain(cost), cut_corners=True, diagonal_cost=_DIAGONAL / _STRAIGHT)
    finder.set_cost(np.maximum(cost, 1))

    def job_for(source: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        doubled = np.rint(-1.2 * _STRAIGHT * finder.distance_field([source]))
        return doubled / _STRAIGHT, np.where(np.isfinite(doubled), doubled, _UNREACHED).astype(np.int32)

    def check(job: Any, answers: dict[str, Any]) -> None:
        assert np.array_equal(answers[OURS], _as_costs(answers["tcod"]))

    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda job: finder.distance_field(initial=job[0]),
        "tcod": lambda job: tcod.path.dijkstra2d(job[1], cost, _STRAIGHT, _DIAGONAL, out=job[1]),
    }
    first, *sources = [point for point in building.points if point[0] < cost.shape[1]][: count + 1]
    race(runners, [[job_for(first)]], check)
    return race(runners, ([job_for(source)] for source in sources), check)


def _bars(title: str, ours: str, tcod: str, ratio: str, other: str) -> list[Bar]:
    work, building = title.split(": ")
    return [Bar(building.replace(", ", ",\n", 1), work, float(ratio[:-1]), ratio, f"{ours}; tcod {tcod}\n{other}")]


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Links and flee maps",
        "Two floors lie side by side, joined by stairs that cost 4. As is usual in tcod, corners can be cut and a "
        "diagonal costs 1.5; with heat, cells cost 1 to 4. tcod reuses a `CustomGraph`, w9 runs `BiDijkstra` and "
        "scipy `dijkstra`, all on graphs made beforehand. A flee map starts from -1.2 times a distance field on one "
        "floor, against `dijkstra2d` in place. Every answer must equal each peer's.",
        ["Work", "Defilade", "tcod", "Ratio", "Other peer"],
        peers="tcod, w9, scipy",
        plot=Plot(
            "links", "Speed against tcod. Under each bar: our time, tcod's, and another peer's", _bars, is_ratio=True
        ),
    )
    floors = {
        "two towns of 30×40, 3 stairs": ([dl.generate_map("town", 30, 40, seed=seed) for seed in (5, 6)], 3, 150),
        "two caves of 256×256, 20 stairs": ([dl.generate_map("caves", 256, 256, seed=seed) for seed in (5, 6)], 20, 30),
    }
    if shared is not None:
        real = [dl.load_map(shared / f"maps/movingai/{name}.map") for name in ("8room_000", "Aftershock")]
        floors["8room_000 and Aftershock, 200 stairs"] = real, 200, 10
    for title, ((lower, upper), stairs, count) in floors.items():
        for hot in (False, True):
            building = Building(lower, upper, stairs, hot)
            for work, measure in (("Paths", _paths), ("Fields", _fields), ("Flee maps", _flee_maps)):
                means = measure(building, count)
                ours, theirs = means.pop(OURS), means.pop("tcod")
                others = [f"{name} {span(mean)}: {times(mean, ours)}" for name, mean in means.items()]
                name = f"{work}: {title}{', heat' * hot}"
                section.add(name, span(ours), span(theirs), times(theirs, ours), "".join(others))
    yield section
