"""Legends: which tile a character, a value or a colour stands for."""

import reprlib
from collections.abc import Mapping

from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile, Tileset
from defilade.maps.files import blaming

Legend = Mapping[str, str | Tile]
OTHER = "other"  # the key for whatever the rest of a legend leaves out


def as_legend(legend: Legend | None, tileset: Tileset) -> dict[str, int]:
    """The number of the tile that each character, value or colour stands for."""
    if legend is None:
        return {}
    if not isinstance(legend, Mapping) or not all(isinstance(key, str) for key in legend):
        raise DefiladeError(
            f"legend must map characters, values or colours, each in quotes, to tile names, not {reprlib.repr(legend)}"
        )
    tiles = {}
    for key, name in legend.items():
        with blaming(f"legend {key!r}"):
            tiles[key] = tileset.number(name)
    return tiles
