"""Views over heights against GDAL's: how long they take, and where and why the two differ."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import cbook
from numpy.typing import NDArray
from scipy import ndimage

import defilade as dl
from benchmarks import checks, gdal_peer, scenes
from benchmarks.harness import Section, in_batches, span, timed, times
from benchmarks.scenes import Point
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.grid.sight import DEFAULT_EYE

Gdal = Callable[..., Any]
Heights = NDArray[np.float64]
Cells = NDArray[np.bool_]
_EYE = round(DEFAULT_EYE / HEIGHT_GRAIN) * HEIGHT_GRAIN  # as Sight rounds it, so that both are given the same
_RADII = (12, 50)
_CELL_METRES = 90  # of the Jacksboro DEM, whose cells are 3 arc-seconds
_TIE = 1e-12  # a margin this small is rounding error
_LEAST_AGREEMENT = 0.8  # the two follow different rules, so this catches only a different job


def _sample(file: str, array: str) -> Heights:
    with cbook.get_sample_data(file) as arrays:
        return np.asarray(arrays[array], np.float64)


def _jacksboro() -> Heights:
    return _sample("jacksboro_fault_dem.npz", "elevation") / _CELL_METRES


def _grounds() -> Iterator[tuple[str, Heights]]:
    yield "Jacksboro fault", _jacksboro()
    yield "Coast (topobathy), heights ÷ 500 m", _sample("topobathy.npz", "topo").clip(0) / 500
    rng = np.random.default_rng(7)
    octaves = (ndimage.gaussian_filter(rng.normal(size=(256, 256)), scale) * scale**2 for scale in (1, 2, 4, 8, 16))
    mountains = sum(octaves, np.zeros((256, 256)))
    yield "Fractal mountains", mountains
    yield "Terraces", np.rint(mountains / 4)


def _open_terrain(heights: Heights, gdal: Gdal | None) -> dl.Terrain:
    """GDAL is given the same heights, as the Terrain has rounded them."""
    terrain = dl.Terrain(np.ones(heights.shape), heights=heights)
    if gdal:
        gdal("load", terrain.width, terrain.height, np.asarray(terrain.heights).tobytes())
    return terrain


def _origins(terrain: dl.Terrain, count: int, margin: int = 0) -> list[Point]:
    inner = np.argwhere(terrain.walkable[margin : terrain.height - margin, margin : terrain.width - margin]) + margin
    return scenes.as_tuples(np.random.default_rng(0).permutation(inner)[:count, ::-1])


def _on_map(view: tuple[int, int, int, bytes], shape: tuple[int, int]) -> Cells:
    left, top, width, cells = view
    box, whole = np.frombuffer(cells, np.bool_).reshape(-1, width), np.zeros(shape, np.bool_)
    whole[top : top + len(box), left : left + width] = box
    return whole


def _disc(shape: tuple[int, int], origin: Point, radius: int) -> Cells:
    y, x = np.ogrid[: shape[0], : shape[1]]
    return np.asarray((x - origin[0]) ** 2 + (y - origin[1]) ** 2 <= radius**2)


def _race(section: Section, name: str, terrain: dl.Terrain, radius: int, gdal: Gdal | None) -> None:
    sight, origins = dl.Sight(terrain), _origins(terrain, 1100)
    title, seconds = f"{name}, {terrain.width}×{terrain.height}, radius {radius}", []
    their_views = []
    for batch in in_batches(origins, 100):
        ours = sum(timed(partial(sight.field_of_view, origin, radius))[0] for origin in batch)
        making, reading, views = gdal("views", batch, radius, _EYE) if gdal else (0, 0, [])
        seconds.append(np.array([ours, making, making + reading]) / len(batch))
        their_views += views
    ours, bare, theirs = np.mean(seconds[1:], axis=0)  # the first batch warms both up
    if not gdal:
        section.add(title, span(ours), "not installed", "", "", "")
        return
    # Checking between batches would empty the processor's caches for our process and not for GDAL's.
    cells = sum(np.count_nonzero(_disc(terrain.shape, origin, radius)) for origin in origins)
    differing = sum(
        np.count_nonzero(sight.field_of_view(origin, radius) != _on_map(view, terrain.shape))
        for origin, view in zip(origins, their_views, strict=True)
    )
    agreement = 1 - differing / cells
    assert agreement > _LEAST_AGREEMENT, f"{title}: only {agreement:.0%} of cells agree with GDAL's"
    unread = f"{span(bare)}, {times(bare, ours)}"
    section.add(title, span(ours), span(theirs), times(theirs, ours), unread, f"{agreement:.1%}")


def _octants(squares: NDArray[Any]) -> list[NDArray[Any]]:
    """Eight views of squares that are centred on their origins, each as [origin, depth, side]."""
    middle = squares.shape[1] // 2
    quadrants = [squares[:, middle::down, middle::across] for down in (1, -1) for across in (1, -1)]
    return quadrants + [quadrant.swapaxes(1, 2) for quadrant in quadrants]


def _clearances(rises: Heights) -> Heights:
    """How far each line passes above the ground at its closest. `rises` are heights above the origin's."""
    clearances = np.full(rises.shape, np.inf)
    for rise, clearance in zip(_octants(rises), _octants(clearances), strict=True):
        for depth in range(2, rise.shape[1]):
            steps, sides = np.ogrid[1:depth, : depth + 1]
            beside, over = np.divmod(steps * sides, depth)
            ground = rise[:, steps, beside] * (depth - over) + rise[:, steps, beside + 1] * over
            line = _EYE * depth + rise[:, depth, None, : depth + 1] * steps
            clearance[:, depth, : depth + 1] = (line - ground).min(axis=1) / depth
    return clearances


def _blended_margins(rises: Heights) -> Heights:
    """How far each cell is above a horizon that is blended from those of the two cells before it, as a slope."""
    margins = np.full(rises.shape, np.inf)
    for rise, margin in zip(_octants(rises), _octants(margins), strict=True):
        horizon = rise[:, 1, :2] - _EYE
        for depth in range(2, rise.shape[1]):
            share, before = np.arange(depth + 1) / depth, np.pad(horizon, ((0, 0), (1, 1)))
            horizon = before[:, :-1] * share + before[:, 1:] * (1 - share)
            margin[:, depth, : depth + 1] = rise[:, depth, : depth + 1] / depth - horizon
            horizon = np.maximum(horizon, (rise[:, depth, : depth + 1] - _EYE) / depth)
    return margins


def _margins_from_ledge(rises: Heights) -> Heights:
    """`_blended_margins`, once the origin's six neighbours to north and south are raised to its height if lower."""
    middle, raised = rises.shape[1] // 2, rises.copy()
    ledge = np.s_[:, middle - 1 : middle + 2 : 2, middle - 1 : middle + 2]
    raised[ledge] = rises[ledge].clip(0)
    margins = _blended_margins(raised)
    margins[ledge] = rises[ledge] + _EYE
    return margins


def _differences(terrain: dl.Terrain, radius: int, gdal: Gdal) -> dict[str, str]:
    origins, heights, sight = _origins(terrain, 200, margin=radius), np.asarray(terrain.heights), dl.Sight(terrain)

    def squares(maps: Iterator[NDArray[Any]]) -> NDArray[Any]:
        return np.array([each[checks.square(at, radius)].copy() for each, at in zip(maps, origins, strict=True)])

    disc = _disc((2 * radius + 1,) * 2, (radius, radius), radius)
    rises = squares(heights - heights[y, x] for x, y in origins)
    ours = squares(sight.field_of_view(origin, radius) for origin in origins)[:, disc]
    views = gdal("views", origins, radius, _EYE)[2]
    theirs = squares(_on_map(view, terrain.shape) for view in views)[:, disc]
    clearances, differ = _clearances(rises)[:, disc] * _CELL_METRES, ours != theirs
    figures = {
        "Cells compared": f"{differ.size:,}",
        "Seen by Defilade": f"{ours.mean():.2%}",
        "The two agree": f"{1 - differ.mean():.2%}",
        "Seen only by Defilade": f"{(differ & ours).mean():.2%}",
        "Seen only by GDAL": f"{(differ & theirs).mean():.2%}",
    }
    blended, from_ledge = _blended_margins(rises)[:, disc], _margins_from_ledge(rises)[:, disc]
    by_blending = differ & (theirs == (blended >= 0))
    unexplained = (theirs != (from_ledge >= 0)) & (abs(from_ledge) > _TIE)
    figures["Differences that blending explains"] = f"{by_blending.sum() / differ.sum():.0%}"
    for name, cells in (("blending", by_blending), ("the rest", differ & ~by_blending)):
        median, most = np.percentile(abs(clearances[cells & np.isfinite(clearances)]), [50, 95])
        figures[f"Line to ground, median and 95th percentile: {name}"] = f"{median:.1f} m, {most:.0f} m"
    return figures | {
        "Cells where Defilade differs from following each line": f"{(ours != (clearances >= 0)).sum():,}",
        "Cells where GDAL differs from blending with a ledge, ties apart": f"{unexplained.sum():,}",
    }


def _agreement(gdal: Gdal) -> Section:
    section = Section(
        "Agreement with GDAL",
        f"Every cell in range of 200 random places on the Jacksboro fault, taking a cell as {_CELL_METRES} m. "
        "Defilade follows each line. GDAL blends each cell's horizon from the two before it, and acts as if on a "
        "ledge: the three cells north and south of the observer are at least as high as its own. Line to ground is "
        "how far a disputed line clears or cuts the ground. The last two rows check both accounts against numpy "
        "models.",
        ["Measure", *(f"Radius {radius}" for radius in _RADII)],
    )
    terrain = _open_terrain(_jacksboro(), gdal)
    columns = [_differences(terrain, radius, gdal) for radius in _RADII]
    for measure in columns[0]:
        section.add(measure, *(column[measure] for column in columns))
    return section


def _speed(gdal: Gdal | None) -> Section:
    peer = (
        f"GDAL {gdal('version')}'s `ViewshedGenerate` runs in a process of its own, from and to datasets in memory, "
        "with the same radius and eye; its time includes reading the result as an array. Ours is exact, fills its "
        "cache and returns an array of the whole map. GDAL's is approximate and returns the square in range"
        if gdal
        else gdal_peer.MISSING
    )
    section = Section(
        "Views over heights",
        "Mean time of `Sight.field_of_view` from 1,000 random cells, none twice, so nothing is cached. The first two "
        "grounds are matplotlib's samples of real relief. Our code was tuned on the first and on none of the rest. "
        f"{peer}.",
        ["Ground", "Defilade", "GDAL", "Ratio", "GDAL, result unread", "Cells that agree"],
        peers="GDAL",
    )
    for name, heights in _grounds():
        terrain = _open_terrain(heights, gdal)
        for radius in _RADII:
            _race(section, name, terrain, radius, gdal)
    return section


def run(shared: Path | None) -> Iterator[Section]:
    python = gdal_peer.find_python()
    if python is None:
        print(f"  {gdal_peer.MISSING}")
        yield _speed(None)
        return
    with gdal_peer.peer(python) as gdal:
        yield _speed(gdal)
        yield _agreement(gdal)
