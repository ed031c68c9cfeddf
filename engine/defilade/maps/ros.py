"""The occupancy maps of ROS: a YAML file that names a picture, and says which of its greys are free."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile

from defilade.errors import DefiladeError, unknown
from defilade.grid.tiles import Tile
from defilade.maps.files import MAX_BINARY_BYTES, blaming, listing, printable, read_bytes, read_text
from defilade.maps.formats import FORMATS
from defilade.maps.pictures import opened_picture
from defilade.maps.symbols import OTHER, Symbols, entries_of

MAX_YAML_BYTES = 16 * 1024
_TILES = {"free": Tile.OPEN, "occupied": Tile.WALL, "unknown": Tile.WALL}
_MODES = ("trinary", "scale", "raw")
_NEGATE = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_READERS: dict[str, type[ImageFile]] = {
    ".png": PngImageFile,
    ".bmp": BmpImageFile,
    **dict.fromkeys(FORMATS["pgm"].extensions, PpmImageFile),
}


def read_ros(file: Path, legend: Mapping[str, int]) -> tuple[Symbols, Path]:
    """Each cell as "free", "occupied" or "unknown", and the picture's path."""
    for key in legend.keys() - {*_TILES, OTHER}:
        raise DefiladeError(unknown("legend key of a ROS map", key, _TILES))
    tiles = {name: legend.get(name, legend.get(OTHER, tile)) for name, tile in _TILES.items()}
    keys = _read_keys(file)
    mode, negate = keys.get("mode", "trinary").lower(), keys.get("negate", "0").lower()
    if mode not in _MODES:
        raise DefiladeError(unknown("mode", mode, _MODES))
    if negate not in _NEGATE:
        raise DefiladeError(f"negate must be 0 or 1, not {negate!r}")
    free_below, occupied_above = _share(keys, "free_thresh"), _share(keys, "occupied_thresh")
    picture = file.parent / keys["image"].replace("\\", "/")
    with blaming(f"image {str(picture)[:500]}"):
        levels, white, is_opaque = _read_levels(picture)
    level = np.arange(white + 1)
    if mode == "raw":  # a pixel of 0 to 100 is a percentage
        percent = np.rint(level * 255 / white)
        occupancy = np.where(percent <= 100, percent / 100, np.nan)
    else:
        occupancy = (level if _NEGATE[negate] else white - level) / white
    free, occupied, unseen = entries_of(tiles).values()
    entry_of_level = np.select([occupancy > occupied_above, occupancy < free_below], [occupied, free], unseen)
    return Symbols(tiles, np.where(is_opaque, entry_of_level.astype(np.uint8)[levels], np.uint8(unseen))), picture


def _read_keys(file: Path) -> dict[str, str]:
    try:
        # This loader makes only strings, lists and dictionaries, whatever tags the file has.
        document = yaml.load(read_text(file, MAX_YAML_BYTES), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise DefiladeError(f"not valid YAML: {printable(' '.join(str(error).split())[:300])}") from None
    except RecursionError:
        raise DefiladeError("the YAML is nested too deeply") from None
    entries = document.items() if isinstance(document, dict) else ()
    keys = {key.lower(): value for key, value in entries if isinstance(value, str) and value}
    if lacking := [key for key in ("image", "free_thresh", "occupied_thresh") if key not in keys]:
        raise DefiladeError(f"YAML is read as the map of a ROS robot, and this one gives no {listing(lacking)}")
    return keys


def _share(keys: Mapping[str, str], key: str) -> float:
    try:
        share = float(keys[key])
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise DefiladeError(f"{key} must be a number from 0 to 1, such as 0.5, not {keys[key][:100]!r}")
    return share


def _read_levels(picture: Path) -> tuple[NDArray[np.integer], int, NDArray[np.bool_]]:
    """Each pixel's brightness with its colours weighed equally, as ROS does; that of white; and where it is opaque."""
    if picture.suffix.lower() not in _READERS:
        raise DefiladeError(f"its name must end in one of {', '.join(_READERS)}; save it as PNG")
    with opened_picture(read_bytes(picture, MAX_BINARY_BYTES), _READERS[picture.suffix.lower()]) as image:
        if image.mode.startswith("I"):
            grey = np.asarray(image)
            return grey, 0xFFFF, grey != image.info.get("transparency", -1)
        rgba = np.asarray(image.convert("RGBA"))
        return rgba[..., :3].sum(axis=2, dtype=np.uint16), 3 * 0xFF, rgba[..., 3] == 0xFF
