"""Distance fields, heat and fields of view, against dijkstra3d, scipy and tcod."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dijkstra3d
import numpy as np
import tcod
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra

import defilade as dl
from benchmarks import checks, scenes
from benchmarks.harness import OURS, Section, against_fastest, in_batches, race
from benchmarks.scipy_heat import DECAY, STRENGTH, Heat, ScipyHeat


def _fields(section: Section, kind: str, terrain: dl.Terrain, neighbours: int, count: int) -> None:
    rng = np.random.default_rng(neighbours)
    cost = scenes.heat_cost(terrain, rng, neighbours)
    finder = dl.Pathfinder(terrain, neighbours)
    finder.set_cost(cost)
    graph, width = scenes.cost_graph(terrain.walkable, cost, neighbours), terrain.width
    weights = np.asfortranarray(np.where(terrain.walkable, cost, np.inf).T, np.float32)
    runners: dict[str, Callable[[Any], Any]] = {
        OURS: lambda point: finder.distance_field([point]),
        "scipy": lambda point: dijkstra(graph, indices=point[1] * width + point[0]).reshape(terrain.shape),
    }
    if neighbours == 4:
        runners["dijkstra3d"] = lambda point: dijkstra3d.distance_field(weights, point, connectivity=4).T
    first, *points = scenes.as_tuples(scenes.connected_points(terrain, rng, count + 1))
    check = partial(checks.same_arrays, tolerance=1e-4)  # dijkstra3d adds in single precision
    race(runners, [[first]], check)
    means = race(runners, in_batches(points, max(count // 25, 1)), check)
    title = f"Distance field, {width}×{terrain.height} {kind}, {neighbours} neighbours"
    section.add(title, *against_fastest(means))


def _heat(section: Section) -> None:
    terrain = scenes.town(101)
    frames, scipy = scenes.wandering(terrain, np.random.default_rng(0), 1500), ScipyHeat(terrain)

    def ours() -> Heat:
        heatmap = dl.HeatMap(terrain)
        return lambda points: heatmap.rebuild(points, STRENGTH, DECAY)

    ours()(frames[0])
    title, firsts = "Heat", frames[::25]
    unused = [ours() for _ in firsts]
    cold = {OURS: lambda points: unused.pop()(points), "scipy": scipy.uncached}
    means = race(cold, in_batches(firsts, 5), checks.same_arrays)
    section.add(f"{title}, nothing cached", *against_fastest(means))

    caching = {OURS: ours(), "scipy with a dict": scipy.from_dict()}
    means = race(caching, in_batches(frames[:500], 100), checks.same_arrays)
    section.add(f"{title}, 500 ticks as both caches fill", *against_fastest(means))

    later = in_batches(frames[500:], 100)
    race(caching, later, checks.same_arrays)  # so that both hold every footprint, as the matrix does
    means = race(caching | {"scipy with a CSR matrix": scipy.from_matrix()}, later, checks.same_arrays)
    section.add(f"{title}, all cached", *against_fastest(means))


def tcod_view(clear: NDArray[np.bool_], radius: int, origin: scenes.Point) -> NDArray[np.bool_]:
    """On the square that the view can reach, as tcod's time grows with the array that it is given."""
    rows, columns = checks.square(origin, radius)
    centre = origin[1] - rows.start, origin[0] - columns.start
    return tcod.map.compute_fov(clear[rows, columns], centre, radius, algorithm=tcod.constants.FOV_SYMMETRIC_SHADOWCAST)


def _sight(section: Section, town: dl.Terrain, radius: int) -> None:
    terrain = scenes.without_diagonal_gaps(town)
    sight, clear = dl.Sight(terrain), terrain.transparent.copy()
    first, *cells = scenes.as_tuples(np.random.default_rng(0).permutation(np.argwhere(clear)[:, ::-1])[:1501])
    runners = {OURS: lambda point: sight.field_of_view(point, radius), "tcod": partial(tcod_view, clear, radius)}
    check = partial(checks.same_view, radius=radius, clear=clear)
    race(runners, [[first]], check)
    means = race(runners, in_batches(cells, 50), check)
    title = f"Field of view, radius {radius}, {terrain.width}×{terrain.height}"
    section.add(title, *against_fastest(means))


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "Fields, heat and sight",
        "Mean time of one call, on a generated town unless the row says otherwise, with every side's graphs and "
        "objects built beforehand. Distance fields have heat in their costs. Heat is from 100 moving sources on "
        "60×40; scipy caches their footprints in a dict as needed, or in a CSR matrix beforehand. No view is asked "
        "twice, and no two walls touch only at a corner. tcod gets only the square in reach, while ours returns the "
        "whole map; ours also fills its caches. Fields and heat must equal the peer's; a view may differ in 1% of "
        "its cells, walls and the circle's edge apart.",
        ["Work", "Defilade", "Fastest peer", "Ratio"],
        peers="dijkstra3d, scipy, tcod",
    )
    for neighbours in (4, 8):
        _fields(section, "town", scenes.town(102), neighbours, 500)
        _fields(section, "town", scenes.town(103, 512, 512), neighbours, 20)
        _fields(section, "with 20% walls", scenes.scattered(3), neighbours, 5)
    _heat(section)
    _sight(section, scenes.town(104), 12)
    _sight(section, scenes.town(105, 256, 256), 30)
    yield section
