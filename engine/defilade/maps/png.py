"""Pictures with one pixel a cell."""

import re

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from defilade.errors import DefiladeError
from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.files import listing
from defilade.maps.images import opened
from defilade.maps.legend import NO_TILE, Legend, as_legend

_TRANSPARENT = 1 << 24  # one past the last colour
_BLACK_AND_WHITE = {"#000000": Tile.WALL, "#ffffff": Tile.OPEN}
_MOST_COLOURS_LISTED = 12


def read_png(content: bytes, legend: Legend | None, tileset: Tileset) -> Terrain:
    """Terrain by colour: black and white, then the colours of `tileset`, then `legend`. The last to name one wins."""
    owners = _owners_of_colours(tileset)
    chosen = {name.lower(): tile for name, tile in as_legend(legend, tileset).items()}
    shared = {colour: tiles for colour, tiles in owners.items() if len(tiles) > 1 and colour not in chosen}
    named = _BLACK_AND_WHITE | {colour: tiles[0] for colour, tiles in owners.items()} | chosen
    tile_of_colour = np.full(_TRANSPARENT + 1, NO_TILE, np.uint8)
    for name, tile in named.items():
        tile_of_colour[_colour_named(name)] = tile
    colours = _decode(content)
    for colour, rivals in shared.items():
        if (colours == _colour_named(colour)).any():
            names = [tileset.names[tile] for tile in rivals]
            raise DefiladeError(
                f"the tiles {listing(names)} share the colour {colour}; "
                f'choose in the legend, as in "{colour}" = "{names[0]}"'
            )
    tiles = tile_of_colour[colours]
    missing = tiles == NO_TILE
    if missing.any():
        y, x = divmod(int(missing.argmax()), tiles.shape[1])
        first = _name_of(colours[y, x])
        raise DefiladeError(
            f"the legend has no {first}, the colour at ({x}, {y}). "
            f"Colours without a tile: {_commonest(colours[missing])}. The legend has {listing(named)}; "
            f'give each of the others a tile, as in "{first}" = "wall"'
        )
    return Terrain.from_tiles(tiles, tileset=tileset)


def _owners_of_colours(tileset: Tileset) -> dict[str, list[int]]:
    """The tiles that state each colour. One that only has it from a tile that it is `like` does not count."""
    owners: dict[str, list[int]] = {}
    for name, spec in tileset.specs.items():
        if spec.colour is not None:
            owners.setdefault(tileset[name].colour, []).append(tileset.number(name))
    return owners


def _decode(content: bytes) -> NDArray[np.uint32]:
    """Each pixel as 0xRRGGBB, or as `_TRANSPARENT`."""
    with opened(content, PngImageFile) as image:
        if image.mode.startswith("I"):
            # Pillow clips 16-bit grey to 255 where it should scale it.
            grey = np.asarray(image).astype(np.uint32)
            colours, clear = (grey >> 8) * 0x010101, grey == image.info.get("transparency", -1)
        else:
            rgba = np.asarray(image.convert("RGBA")).view(">u4")[..., 0]
            colours, clear = rgba >> 8, rgba & 0xFF == 0
    return np.where(clear, np.uint32(_TRANSPARENT), colours)


def _colour_named(name: str) -> int:
    if name.lower() == "transparent":
        return _TRANSPARENT
    if not re.fullmatch("#[0-9a-fA-F]{6}", name):
        raise DefiladeError(f"legend {name!r} must be a colour such as '#ff8000', or 'transparent'")
    return int(name[1:], 16)


def _name_of(colour: int) -> str:
    return "transparent" if colour == _TRANSPARENT else f"#{colour:06x}"


def _commonest(colours: NDArray[np.uint32]) -> str:
    distinct, counts = np.unique(colours, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_COLOURS_LISTED]
    rest = f" and {len(distinct) - len(order):,} more" if len(distinct) > len(order) else ""
    return ", ".join(f"{_name_of(distinct[at])} ({counts[at]:,} px)" for at in order) + rest
