"""A picture of a map, to check what its rules or legend made of it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from defilade.errors import DefiladeError
from defilade.grid.regions import label_regions
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile
from defilade.maps.tiled.model import Outline
from defilade_tools.viewer.palette import TILE_COLOURS

COLOURS = TILE_COLOURS
CUT_OFF = (236, 168, 168)
_OBJECT = (214, 40, 120)
_LONG_SIDE = 1024
_MOST_PIXELS_A_CELL = 24


def write_preview(file: Path, terrain: Terrain, outlines: Iterable[Outline] = ()) -> None:
    """Draw the tiles, tint walkable cells that are cut off from the largest region, and box each object."""
    if file.suffix.lower() != ".png":
        raise DefiladeError(f"{file}: a preview's name must end in .png")
    pixels = np.array([COLOURS[tile] for tile in Tile], np.uint8)[terrain.tiles]
    labels = label_regions(terrain.walkable)
    largest = np.bincount(labels[terrain.walkable], minlength=1).argmax()
    pixels[terrain.walkable & (labels != largest)] = CUT_OFF
    scale = min(max(_LONG_SIDE // max(terrain.shape), 1), _MOST_PIXELS_A_CELL)
    picture = Image.fromarray(pixels.repeat(scale, axis=0).repeat(scale, axis=1))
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
