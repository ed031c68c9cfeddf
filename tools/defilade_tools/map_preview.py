"""A picture of a map, to check what its rules or legend made of it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from defilade.compiled import F64, U8
from defilade.errors import DefiladeError
from defilade.grid.mobility import ON_FOOT
from defilade.grid.moves import STEPS
from defilade.grid.regions import label_regions
from defilade.grid.relief import hillshade
from defilade.grid.terrain import Terrain
from defilade.maps.tiled.model import Outline
from defilade_tools.viewer.palette import TILE_COLOURS

COLOURS = TILE_COLOURS
CUT_OFF = (236, 168, 168)
CLIFF = (255, 122, 40)
_DAYLIGHT = 0.45  # of the way to white; the tiles' colours are too dark to show shade
_OBJECT = (214, 40, 120)
_LONG_SIDE = 1024
_MOST_PIXELS_A_CELL = 24


def write_preview(file: Path, terrain: Terrain, outlines: Iterable[Outline] = ()) -> None:
    """Draw the tiles and the relief, tint walkable cells cut off from the largest region, and box each object."""
    if file.suffix.lower() != ".png":
        raise DefiladeError(f"{file}: a preview's name must end in .png")
    pixels = terrain.tileset.colours(COLOURS)[terrain.tiles]
    cliffs = ON_FOOT.cliffs(terrain.heights)
    labels = label_regions(terrain.walkable, cliffs)
    largest = np.bincount(labels[terrain.walkable], minlength=1).argmax()
    pixels[terrain.walkable & (labels != largest)] = CUT_OFF
    if terrain.heights is not None:
        pixels = _shaded(pixels, terrain.walkable, terrain.heights)
    scale = min(max(_LONG_SIDE // max(terrain.shape), 1), _MOST_PIXELS_A_CELL)
    pixels = pixels.repeat(scale, axis=0).repeat(scale, axis=1)
    if cliffs is not None:
        _draw_cliffs(pixels, cliffs, scale)
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    # Pillow walks the whole of a line, even far outside the picture.
    reach = 2 * max(picture.size)
    for outline in outlines:
        points = (np.array(outline.points) * scale).clip(-reach, reach)
        if np.ptp(points, axis=0).max() < 1:
            pen.circle(points[0].tolist(), max(scale / 4, 1), fill=_OBJECT)
        else:
            pen.line(np.vstack([points, points[:1]] if outline.closed else [points]).ravel().tolist(), _OBJECT)
    try:
        picture.save(file)
    except OSError as error:
        raise DefiladeError(f"{file}: cannot be written: {error.strerror}") from None


def _shaded(pixels: U8, walkable: NDArray[np.bool_], heights: F64) -> U8:
    """Light the open ground. Obstacles keep their colours, so that they stand out on any slope."""
    lit = (pixels + (255 - pixels) * np.float32(_DAYLIGHT)) * hillshade(heights).astype(np.float32)[..., None]
    return np.where(walkable[..., None], lit.astype(np.uint8), pixels)


def _draw_cliffs(pixels: U8, cliffs: U8, scale: int) -> None:
    """A line along each cell's east and south edges, where they are cliffs."""
    east, south = (cliffs & (1 << STEPS.index(step)) != 0 for step in ((1, 0), (0, 1)))
    pixels[:, scale - 1 :: scale][east.repeat(scale, axis=0)] = CLIFF
    pixels[scale - 1 :: scale][south.repeat(scale, axis=1)] = CLIFF
