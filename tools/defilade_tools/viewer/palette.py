"""The viewer's colours: those that it shares with plots, and its own."""

from defilade.grid.tiles import Tile
from defilade.pictures.colours import (
    ACCENT,
    BLACK,
    DISTINCT,
    LINK,
    MUTED,
    SMOKE,
    TILE_COLOURS,
    WHITE,
    Colour,
    Livery,
    liveries,
    rgb,
)

__all__ = [
    "ACCENT",
    "BLACK",
    "DISTINCT",
    "LINK",
    "MUTED",
    "SMOKE",
    "TILE_COLOURS",
    "WHITE",
    "Colour",
    "Livery",
    "liveries",
    "rgb",
]

PANEL, VOID, RAISED, RULE = rgb(0x141920), rgb(0x0A0D11), rgb(0x232B36), rgb(0x303A47)
TEXT, ALARM, FIRE = rgb(0xE4E9EF), rgb(0xFF7A66), rgb(0xFFA63D)
CONTOUR, CLIFF, HEALING = rgb(0xC9C0A2), rgb(0xD9C8A6), rgb(0x7DF0A8)
ROLE_COLOURS = {
    "fire": ALARM,
    "close": FIRE,
    "watch": HEALING,
    "withdraw": rgb(0xC792EA),
    "reserve": MUTED,
    "flank": rgb(0x5CD6FF),
}


def faded(colour: Colour, opacity: float) -> Colour:
    return *colour[:3], opacity


def tile_colour(tile: Tile) -> Colour:
    return rgb(int.from_bytes(TILE_COLOURS[tile]))
