"""The layer of regions and chokes. It is made from the map in view, and belongs to no team."""

import numpy as np

from defilade.compiled import U8
from defilade.pictures.regions import PAINTS, paint
from defilade.topology.regions import Regions

_PREMULTIPLIED = np.round(255 * np.c_[PAINTS[:, :3] * PAINTS[:, 3:], PAINTS[:, 3]]).astype(np.uint8)


def paint_image(regions: Regions) -> U8:
    """The whole map, as shaders/paint.frag reads it."""
    return np.asarray(_PREMULTIPLIED[paint(regions)])


def cell_rows(regions: Regions, cell: tuple[int, int]) -> list[tuple[str, str]]:
    """For the card of the cell under the pointer."""
    region = regions.at(cell)
    rows = [] if region is None else [("region", str(region.label)), ("its area", f"{region.area:,}")]
    for choke in (each for each in regions.chokes if cell in each.cells):
        kind = "link" if choke.is_link else "shut door" if choke.is_shut else "choke"
        rows.append((f"{kind} {choke.regions[0]}–{choke.regions[1]}", f"{choke.width} wide"))
    return rows
