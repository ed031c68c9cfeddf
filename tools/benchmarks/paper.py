"""Zhang and Li's experiment again, and what each mechanism of our IBP-B* contributes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Bar, Plot, Section, span, timed, times
from defilade.paths import ibp
from defilade.paths.pathfinder import Algorithm

_ALGORITHMS: dict[Algorithm, str] = {
    "bfs": "BFS",
    "a*": "A*",
    "b*": "B*",
    "ibp-b*-paper": "IBP-B*, as published",
    "ibp-b*": "IBP-B*, ours",
}
_MECHANISMS = {
    "Nothing": 0,
    "The greedy run": ibp.GREEDY_RUN,
    "Two fronts": ibp.TWO_FRONTS,
    "Pre-exploration": ibp.PRE_EXPLORATION,
    "Rebirth": ibp.REBIRTH,
    "Peer waiting": ibp.PEER_WAITING,
    "Runs over level ground": ibp.LEVEL_RUNS,
}
# The paper's own figures, by algorithm.
_TABLE_1 = {
    "b*": "16, 18, 14, none, none",
    "ibp-b*-paper": "12, 12, 12, 11, 12",
    "bfs": "12, 12, 12, 11, 12",
    "a*": "12, 12, 12, 11, 12",
}
_TABLE_2 = {
    "bfs": ("1.351 s", "376,748"),
    "a*": ("0.329 s", "376,748"),
    "b*": ("0.002 s", "4,619"),
    "ibp-b*-paper": ("0.078 s", "136,641"),
}
_TABLE_3 = {
    "bfs": ("1.443 s", "100%"),
    "a*": ("0.876 s", "66.7%"),
    "b*": ("0.001 s", "87%"),
    "ibp-b*-paper": ("0.309 s", "100%"),
}


def figures(shared: Path) -> Iterator[tuple[str, dl.Terrain, scenes.Points, scenes.Points, int]]:
    """The name, terrain, start, goal and optimum of each of the paper's grids."""
    for block in (shared / "papers/ibp-b-star-figures.txt").read_text().strip().split("\n\n")[1:]:
        title, *rows = block.splitlines()
        grid = np.array([list(row) for row in rows])
        start, goal = (np.argwhere(grid == mark)[0, ::-1] for mark in "SE")
        yield title.split()[0], dl.Terrain(grid != "@"), start, goal, int(title.split()[-1])


def _small_grids(shared: Path) -> Section:
    section = Section(
        "The paper, rerun: its five grids",
        "Path lengths on the model-transcribed grids of its Figure 5, beside its Table 1. The table's third and fourth "
        "rows fit the pictures only if swapped, as they are here.",
        ["Algorithm", "Lengths", "Paper"],
    )
    grids = [grid for grid in figures(shared) if grid[0].startswith("fig5")]
    for name, title in _ALGORITHMS.items():
        paths = [dl.Pathfinder(terrain, 4, algorithm=name).find(start, goal) for _, terrain, start, goal, _ in grids]
        section.add(title, ", ".join(f"{path.cost:g}" if path else "none" for path in paths), _TABLE_1.get(name, ""))
    return section


def _far_corners(terrain: dl.Terrain) -> tuple[scenes.Points, scenes.Points]:
    cells = scenes.largest_region(terrain)
    return cells[cells.sum(axis=1).argmin()], cells[cells.sum(axis=1).argmax()]


def _search(
    terrain: dl.Terrain, algorithm: Algorithm, ends: tuple[scenes.Points, scenes.Points]
) -> tuple[float, dl.Path]:
    finder = dl.Pathfinder(terrain, 4, algorithm=algorithm)
    finder.find(*ends[::-1])  # so that no algorithm pays for touching its memory for the first time
    return timed(lambda: finder.find(*ends))


def _figures(runs: list[tuple[float, dl.Path]], best: list[float]) -> tuple[str, ...]:
    seconds, paths = zip(*runs, strict=True)
    found, optimal = (
        [path for path in paths if path],
        sum(path.cost <= cost * (1 + 1e-9) for path, cost in zip(paths, best, strict=True)),
    )
    turns = f"{np.mean([path.turns for path in found]):,.0f}" if found else ""
    expanded = f"{np.mean([path.expanded for path in paths]):,.0f}"
    return (
        span(float(np.mean(seconds))),
        expanded,
        f"{len(found) / len(paths):.0%}",
        f"{optimal / len(paths):.0%}",
        turns,
    )


def _rerun() -> Iterator[Section]:
    section = Section(
        "The paper, rerun",
        "Zhang and Li's experiment on IBP-B*: corner to corner on 15 random 1000×1000 maps with 20% walls, on four "
        "neighbours; the paper does not say how its maps were made. Our A* has a binary heap and breaks ties towards "
        "the goal. The paper's figures are its Table 3, from C++ on another machine. It claims 2.8 times the speed "
        "of A* and 4.7 times that of BFS, but as we read it, it is slower than a sound A* and often not optimal. A "
        "direct path usually exists here, so ours mostly ends in its greedy run.",
        [
            "Algorithm",
            "Time",
            "Cells expanded",
            "Found",
            "Optimal",
            "Turns",
            "Speed against A*",
            "Paper: time",
            "Paper: optimal",
        ],
    )
    terrains = [scenes.scattered(seed, walls=0.2) for seed in range(300, 315)]
    runs = {name: [_search(each, name, _far_corners(each)) for each in terrains] for name in _ALGORITHMS}
    best = [path.cost for _, path in runs["bfs"]]
    total = {name: sum(seconds for seconds, _ in each) for name, each in runs.items()}
    for name, title in _ALGORITHMS.items():
        # Giving up early is not speed.
        speed = times(total["a*"], total[name]) if all(path for _, path in runs[name]) else "not the same job"
        section.add(title, *_figures(runs[name], best), speed, *_TABLE_3.get(name, ("", "")))
    yield section

    section = Section(
        "The paper, rerun: no path",
        "One such map, cut in two by a wall. BFS, A* and ours look at region labels first, so they expand nothing, "
        "and the time to make the labels is left out; the paper's BFS and A* flood the map (its Table 2). "
        "The published rules can only give up.",
        ["Algorithm", "Time", "Cells expanded", "Answer", "Paper: time", "Paper: cells"],
    )
    ends = _far_corners(terrains[0])
    terrains[0].set((800, 0, 1, 1000), "wall")
    for name, title in _ALGORITHMS.items():
        seconds, path = _search(terrains[0], name, ends)
        section.add(title, span(seconds), f"{path.expanded:,}", path.status, *_TABLE_2.get(name, ("", "")))
    yield section


def _bars(ground: str, mechanism: str, time: str, cells: str, found: str, optimal: str, turns: str) -> list[Bar]:
    number, unit = time.split()
    note = f"{cells} cells expanded, {turns or 'no'} turns\n{found} found, {optimal} optimal"
    return [Bar(mechanism, ground, float(number) * {"µs": 1, "ms": 1e3, "s": 1e6}[unit], time, note)]


def _mechanisms() -> Section:
    section = Section(
        "What each mechanism of our IBP-B* contributes",
        "400 queries on 128×128 with eight neighbours, with one mechanism switched off through a private setting. "
        "Light heat is from 8 sources, and heavy heat is as under Paths.",
        ["Map", "Switched off", "Time", "Cells expanded", "Found", "Optimal", "Turns"],
        plot=Plot("mechanisms", "Mean time of a query in µs, by the mechanism that is switched off", _bars),
    )
    town, rng = scenes.town(300, 128, 128), np.random.default_rng(0)
    light = 1 + 4 * dl.HeatMap(town).rebuild(scenes.connected_points(town, rng, 8), radius=10)
    maps = {
        "Open ground, light heat": (dl.Terrain(np.ones(town.shape)), light),
        "Town, light heat": (town, light),
        "Town, heavy heat": (town, scenes.heat_cost(town, rng, 8)),
    }
    for name, (terrain, cost) in maps.items():
        finder, pairs = dl.Pathfinder(terrain), scenes.connected_points(terrain, rng, 800).reshape(-1, 2, 2).tolist()
        finder.set_cost(cost)
        best = [finder.find(*pair).cost for pair in pairs]
        for title, mechanism in _MECHANISMS.items():
            finder._search.mechanisms = ibp.ALL_MECHANISMS & ~mechanism
            section.add(name, title, *_figures([timed(lambda: finder.find(*pair)) for pair in pairs], best))  # noqa: B023
    return section


def run(shared: Path | None) -> Iterator[Section]:
    yield from _rerun()
    if shared:
        yield _small_grids(shared)
    yield _mechanisms()
