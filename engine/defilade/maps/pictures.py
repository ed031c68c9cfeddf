"""Pictures with one pixel a cell."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile

from defilade.errors import DefiladeError
from defilade.grid.checks import as_number
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.files import listing
from defilade.maps.images import opened
from defilade.maps.symbols import OTHER, UNKNOWN, Symbols, entries_of

_TRANSPARENT = 1 << 24  # one past the last colour
_BLACK_AND_WHITE = {"#000000": Tile.WALL, "#ffffff": Tile.OPEN}
_DARK_AND_LIGHT = {"dark": Tile.WALL, "light": Tile.OPEN}
_MOST_COLOURS_LISTED = 12
_HEADER_NUMBER = rb"(?:\s|#.*+)*+\d++(?:\r\n| )"
_CRLF_HEADER = re.compile(rb"P4\r\n(?:%b){2}|P[56]\r\n(?:%b){3}" % (_HEADER_NUMBER, _HEADER_NUMBER))


def read_picture(
    content: bytes, format: str, legend: Mapping[str, int], threshold: float | None, tileset: Tileset
) -> Symbols:
    """Tiles by black and white or by `threshold`, then by the colours of `tileset`, then by `legend`. The last wins."""
    owners = _owners_of_colours(tileset)
    chosen = {name.lower(): tile for name, tile in legend.items()}
    named = {colour: tiles[0] for colour, tiles in owners.items()} | chosen
    if threshold is None:
        named = _BLACK_AND_WHITE | named
    else:
        threshold = as_number(threshold, "threshold", 0, 1)
        if OTHER in named:
            raise DefiladeError(f"the threshold decides every colour that the legend lacks, so drop {OTHER!r}")
    entry_of = entries_of(named)
    other = entry_of.pop(OTHER, UNKNOWN)
    entry_of_colour = np.zeros(_TRANSPARENT + 1, np.min_scalar_type(len(named) + len(_DARK_AND_LIGHT)))
    entry_of_colour[list(map(_colour_named, entry_of))] = list(entry_of.values())
    with opened_picture(content, PngImageFile if format == "png" else PpmImageFile) as image:
        colours = _colours(image)
        entries = entry_of_colour[colours]
        missing = entries == UNKNOWN
        if threshold is not None:
            dark, light = np.arange(len(named) + 1, len(named) + 3, dtype=entries.dtype)
            entries = np.where(missing, np.where(_is_darker(image, threshold), dark, light), entries)
            named |= _DARK_AND_LIGHT
        elif other:
            entries[missing] = other
        elif missing.any():
            raise _unknown_colours(colours, missing, named)
    for colour, rivals in owners.items():
        if len(rivals) > 1 and colour not in chosen and (entries == entry_of[colour]).any():
            names = [tileset.names[tile] for tile in rivals]
            raise DefiladeError(
                f"the tiles {listing(names)} share the colour {colour}; "
                f'choose in the legend, as in "{colour}" = "{names[0]}"'
            )
    return Symbols(named, entries)


@contextmanager
def opened_picture(content: bytes, reader: type[ImageFile]) -> Iterator[ImageFile]:
    """As `opened`, for a picture whose pixels run from black to white."""
    with opened(_as_netpbm(content) if reader is PpmImageFile else content, reader) as image:
        if image.mode == "F":
            raise DefiladeError("its pixels are floats, which have no white; save it as 8- or 16-bit greyscale")
        yield image


def _as_netpbm(content: bytes) -> bytes:
    """Without what Windows adds to text. A header's last line feed would be read as the first pixel."""
    if header := _CRLF_HEADER.match(content):
        return header[0].replace(b"\r\n", b"\n") + content[header.end() :]
    return content.removeprefix(codecs.BOM_UTF8)


def _owners_of_colours(tileset: Tileset) -> dict[str, list[int]]:
    """The tiles that state each colour. One that only has it from a tile that it is `like` does not count."""
    owners: dict[str, list[int]] = {}
    for name, spec in tileset.specs.items():
        if spec.colour is not None:
            owners.setdefault(tileset[name].colour, []).append(tileset.number(name))
    return owners


def _colours(image: Image.Image) -> NDArray[np.uint32]:
    """Each pixel as 0xRRGGBB, or as `_TRANSPARENT`."""
    if image.mode.startswith("I"):
        # Pillow clips 16-bit grey to 255 where it should scale it.
        grey = np.asarray(image).astype(np.uint32)
        colours, clear = (grey >> 8) * 0x010101, grey == image.info.get("transparency", -1)
    else:
        rgba = np.asarray(image.convert("RGBA")).view(">u4")[..., 0]
        colours, clear = rgba >> 8, rgba & 0xFF == 0
    return np.where(clear, np.uint32(_TRANSPARENT), colours)


def _is_darker(image: Image.Image, threshold: float) -> NDArray[np.bool_]:
    """Where the picture, in grey and on white paper, is darker than `threshold`."""
    if image.mode.startswith("I"):
        grey, white = np.asarray(image), 0xFFFF
        grey = np.where(grey == image.info.get("transparency", -1), white, grey)
    else:
        paper = Image.new("RGBA", image.size, "white")
        grey, white = np.asarray(Image.alpha_composite(paper, image.convert("RGBA")).convert("L")), 0xFF
    darkness = np.arange(white, -1, -1) / white
    return np.take(darkness > threshold, grey)


def _colour_named(name: str) -> int:
    if name == "transparent":
        return _TRANSPARENT
    if not re.fullmatch("#[0-9a-f]{6}", name):
        raise DefiladeError(f"legend {name!r} must be a colour such as '#ff8000', 'transparent' or {OTHER!r}")
    return int(name[1:], 16)


def _name_of(colour: int) -> str:
    return "transparent" if colour == _TRANSPARENT else f"#{colour:06x}"


def _unknown_colours(
    colours: NDArray[np.uint32], missing: NDArray[np.bool_], named: Mapping[str, int]
) -> DefiladeError:
    y, x = divmod(int(missing.argmax()), colours.shape[1])
    first = _name_of(colours[y, x])
    distinct, counts = np.unique(colours[missing], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_COLOURS_LISTED]
    commonest = ", ".join(f"{_name_of(distinct[at])} ({counts[at]:,} px)" for at in order)
    rest = f" and {len(distinct) - len(order):,} more" if len(distinct) > len(order) else ""
    return DefiladeError(
        f"the legend has no {first}, the colour at ({x}, {y}). Colours without a tile: {commonest}{rest}. "
        f'The legend has {listing(named)}; give each of the others a tile, as in "{first}" = "wall". '
        "For a ROS map, give its YAML file in place of the picture. "
        "For a scan, or a grey or anti-aliased picture, give threshold = 0.5: what is darker is wall"
    )
