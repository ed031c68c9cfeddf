"""Colours. Teams take Okabe and Ito's, which stay apart in the common kinds of colour blindness."""

from collections.abc import Sequence
from typing import NamedTuple

from defilade.ecs.components import NOBODY
from defilade.grid.tiles import Tile
from defilade_tools.alliances import allies_of

Colour = tuple[float, float, float, float]

TILE_COLOURS = {
    Tile.OPEN: (33, 40, 48),
    Tile.WALL: (122, 134, 150),
    Tile.SLOW: (48, 63, 48),
    Tile.WATER: (31, 74, 112),
    Tile.COVER: (186, 160, 108),
    Tile.DOOR: (150, 104, 70),
}


def rgb(code: int) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, 1.0


def faded(colour: Colour, opacity: float) -> Colour:
    return *colour[:3], opacity


def tile_colour(tile: Tile) -> Colour:
    return rgb(int.from_bytes(TILE_COLOURS[tile]))


PANEL, VOID, RAISED, RULE = rgb(0x141920), rgb(0x0A0D11), rgb(0x232B36), rgb(0x303A47)
TEXT, MUTED, WHITE, BLACK = rgb(0xE4E9EF), rgb(0x94A1B2), rgb(0xFFFFFF), rgb(0x07090C)
ACCENT, ALARM, FIRE = rgb(0xF5C451), rgb(0xFF7A66), rgb(0xFFA63D)
CONTOUR, CLIFF, SMOKE, HEALING = rgb(0xC9C0A2), rgb(0xD9C8A6), rgb(0xC3CAD3), rgb(0x7DF0A8)

_HUES = {
    "blue": rgb(0x56B4E9),
    "red": rgb(0xFF7038),
    "green": rgb(0x12C495),
    "yellow": rgb(0xF0E442),
    "purple": rgb(0xD886B3),
    "white": rgb(0xF2F2F2),
    "orange": rgb(0xE69F00),
    "navy": rgb(0x2472D0),
}
DISTINCT = tuple(_HUES.values())
_WARM = {_HUES[name] for name in ("red", "yellow", "orange", "purple")}
_NEUTRAL = rgb(0xB9B2A6)


class Livery(NamedTuple):
    colour: Colour
    emblem: int  # tells apart the teams that share a colour; 0 for none


def liveries(teams: Sequence[str], sides: Sequence[int] | None = None) -> list[Livery]:
    """A team named after a colour has it. Otherwise neutrals are grey, and allies are all warm or all cool."""
    sides = range(len(teams)) if sides is None else sides
    chosen = {number: Livery(_HUES[team], 0) for number, team in enumerate(teams) if team in _HUES}
    spare = [Livery(colour, emblem) for emblem in range(8) for colour in DISTINCT]
    spare = [livery for livery in spare if livery not in chosen.values()]
    greys = [Livery(_NEUTRAL, emblem) for emblem in range(8)]
    for team in (team for team in range(len(teams)) if team not in chosen):
        if sides[team] == NOBODY and greys:
            chosen[team] = greys.pop(0)
            continue
        warmths = [chosen[ally].colour in _WARM for ally in allies_of(sides, team) if ally in chosen]
        alike = (each for each in spare if each.emblem == spare[0].emblem and [each.colour in _WARM] == warmths[:1])
        chosen[team] = next(alike, spare[0])
        spare.remove(chosen[team])
    return [chosen[team] for team in range(len(teams))]
