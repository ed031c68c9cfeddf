"""Distance fields, heat and fields of view, against dijkstra3d, scipy and tcod."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dijkstra3d
import numpy as np
import tcod
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, in_batches, race, ratio, span, timed, verdict
from defilade.grid.checks import points_at

OURS = "Defilade"
_STRENGTH, _DECAY = 10, 0.125


def _fields(section: Section, terrain: dl.Terrain, neighbours: int, count: int) -> None:
    rng = np.random.default_rng(neighbours)
    cost = scenes.heat_cost(terrain, rng, neighbours)
    finder = dl.Pathfinder(terrain, neighbours)
    finder.set_cost(cost)
    finder.distance_field([])
    graph, width = scenes.cost_graph(terrain.walkable, cost, neighbours), terrain.width
    weights = np.asfortranarray(np.where(terrain.walkable, cost, np.inf).T, np.float32)
    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda point: finder.distance_field([point]),
        "scipy": lambda point: dijkstra(graph, indices=point[1] * width + point[0]).reshape(terrain.shape),
    }
    if neighbours == 4:
        runners["dijkstra3d"] = lambda point: dijkstra3d.distance_field(weights, point, connectivity=4).T
    points = [(x, y) for x, y in scenes.connected_points(terrain, rng, count).tolist()]
    means, answers = race(runners, in_batches(points, count // 10))
    ours = means.pop(OURS)
    for name in means:
        for mine, theirs in zip(answers[OURS], answers[name], strict=True):
            np.testing.assert_allclose(mine[np.isfinite(mine)], theirs[np.isfinite(mine)], rtol=1e-4)
    best = min(means, key=means.__getitem__)
    title = f"Distance field, {width}×{terrain.height} with heat, {neighbours} neighbours"
    section.add(title, span(ours), f"{best} {span(means[best])}", *ratio(means[best], ours, 3))


def _scipy_heat(terrain: dl.Terrain) -> Callable[[Any], NDArray[np.float64]]:
    tails, heads, _ = scenes.legal_moves(terrain.walkable, 8)
    size = terrain.tiles.size
    graph = csr_matrix((np.bincount(tails, minlength=size)[tails] * _DECAY, (tails, heads)), shape=(size, size))

    def heat(points: scenes.Points) -> NDArray[np.float64]:
        lost = np.minimum(
            dijkstra(graph, indices=points[:, 1] * terrain.width + points[:, 0], limit=_STRENGTH), _STRENGTH
        )
        each = _STRENGTH * (1 / (lost**2 + 1) - 1 / (_STRENGTH**2 + 1))
        return np.asarray(each.sum(axis=0).reshape(terrain.shape))

    return heat


def _wander(terrain: dl.Terrain, rng: np.random.Generator, ticks: int) -> list[scenes.Points]:
    """100 sources, each of which steps to another cell at every tick."""
    tails, heads, _ = scenes.legal_moves(terrain.walkable, 8)
    order = np.argsort(tails)
    firsts, counts = np.searchsorted(tails[order], np.arange(terrain.tiles.size)), np.bincount(tails)
    cells = scenes.connected_points(terrain, rng, 100) @ (1, terrain.width)
    frames = []
    for _ in range(ticks):
        cells = heads[order][firsts[cells] + rng.integers(counts[cells])]
        frames.append(points_at(cells, terrain.width))
    return frames


def _heat(section: Section) -> None:
    terrain = scenes.town(101)
    frames = _wander(terrain, np.random.default_rng(0), 1500)
    dl.HeatMap(terrain).rebuild(frames[0])
    heatmap = dl.HeatMap(terrain)
    runners = {OURS: lambda points: heatmap.rebuild(points, _STRENGTH, _DECAY), "scipy": _scipy_heat(terrain)}
    for title, ticks in (("ticks 1 to 500, as the cache fills", frames[:500]), ("ticks 501 to 1,500", frames[500:])):
        means, answers = race(runners, in_batches(ticks, 100))
        np.testing.assert_allclose(answers[OURS], answers["scipy"], atol=1e-9)
        row = (f"Heat, 100 sources all moving, 60×40: {title}", span(means[OURS]), f"scipy {span(means['scipy'])}")
        times, target = ratio(means["scipy"], means[OURS], 100)
        section.add(*row, times, "" if "fills" in title else target)
    cold = [timed(lambda: fresh.rebuild(points))[0] for points in frames[::25] for fresh in [dl.HeatMap(terrain)]]  # noqa: B023
    first = float(np.median(cold))
    section.add("Heat: tick 1, with nothing cached", span(first), "", "", f"1 ms: {verdict(first < 1e-3)}")


def _sight(section: Section, terrain: dl.Terrain, radius: int) -> None:
    dl.Sight(terrain).field_of_view((0, 0), 1)
    sight, clear = dl.Sight(terrain), terrain.transparent.copy()
    cells = np.random.default_rng(0).permutation(np.argwhere(terrain.walkable)[:, ::-1])[:1500]
    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda point: sight.field_of_view(point, radius),
        "tcod": lambda point: tcod.map.compute_fov(
            clear, point[::-1], radius, algorithm=tcod.constants.FOV_SYMMETRIC_SHADOWCAST
        ),
    }
    means, answers = race(runners, in_batches([(x, y) for x, y in cells.tolist()], 50))
    shared = np.sum(np.array(answers[OURS]) & answers["tcod"]) / np.sum(answers["tcod"])
    assert shared > 0.99, shared
    title = f"Field of view, radius {radius}, {terrain.width}×{terrain.height}, no cell twice"
    section.add(title, span(means[OURS]), f"tcod {span(means['tcod'])}", *ratio(means["tcod"], means[OURS], 3))


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Fields, heat and sight",
        "Mean time of one call on a generated town. The peers' graphs are built beforehand. Fields and heat must agree "
        "with the peer's; a view must hold 99% of tcod's, whose circle leaves out its own edge.",
        ["Work", "Defilade", "Fastest peer", "Ratio", "Target"],
    )
    for neighbours in (4, 8):
        _fields(section, scenes.town(102), neighbours, 500)
        _fields(section, scenes.town(103, 512, 512), neighbours, 20)
    _heat(section)
    _sight(section, scenes.town(104), 12)
    _sight(section, scenes.town(105, 256, 256), 30)
    yield section
