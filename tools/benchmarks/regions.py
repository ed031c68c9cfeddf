"""How long `dl.regions` takes on large maps of each kind."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, median_seconds, span

_SIDE = 512
_REAL = "Aftershock", "AR0011SR", "8room_000", "maze512-32-0", "random512-20-0"


def maps(shared: Path | None) -> Iterator[tuple[str, dl.Terrain]]:
    for kind in ("town", "caves", "hills"):
        yield kind, dl.generate_map(kind, _SIDE, _SIDE)
    yield "30% walls at random", scenes.scattered(0, _SIDE, 0.3)
    if shared is not None:
        for name in _REAL:
            yield name, dl.load_map(shared / f"maps/movingai/{name}.map")
    yield "town", dl.generate_map("town", 4 * _SIDE, 4 * _SIDE)


def run(shared: Path | None, repeats: int = 9) -> Iterator[Section]:
    section = Section(
        "Regions and chokepoints",
        f"Median of {repeats} calls of `dl.regions`, which makes the labels and every choke. A change that blocks or "
        "opens a cell costs the same again, when the regions are next used.",
        ["Map", "Size", "Regions", "Chokes", "Time"],
    )
    for name, terrain in maps(shared):
        found = dl.regions(terrain)
        seconds = median_seconds(partial(dl.regions, terrain), repeats)
        size = f"{terrain.width}×{terrain.height}"
        section.add(name, size, f"{len(found):,}", f"{len(found.chokes):,}", span(seconds))
    yield section
