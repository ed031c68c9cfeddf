"""What the key to the map lists: the marks that this battle can show, and no others."""

from typing import NamedTuple

from defilade.grid.tiles import Tile
from defilade.replay.setting import Setting
from defilade_tools.viewer.board.looks import Looks
from defilade_tools.viewer.board.relief import Relief
from defilade_tools.viewer.palette import ACCENT, CLIFF, CONTOUR, HEALING, MUTED, SMOKE, Colour
from defilade_tools.viewer.sprites import ROUND, Shape

_MOST_OWN_TILES = 9


class Symbol(NamedTuple):
    """A label, and the arguments of the sprite beside it."""

    label: str
    shape: Shape
    half: complex
    colour: Colour
    details: tuple[float, ...] = ()
    angle: float = 0
    tile: int | None = None  # the one that it stands for


def symbols_of(setting: Setting, looks: Looks, relief: Relief | None) -> list[Symbol]:
    """Unit types are left out, as they come and go."""
    names = setting.terrain.tileset.names
    tiles = [Tile.WALL, Tile.COVER, Tile.DOOR, Tile.WATER, Tile.SLOW, *range(len(Tile), len(names))[:_MOST_OWN_TILES]]
    symbols = [Symbol(names[tile], Shape.BOX, 6, looks.colour(tile), (2,), tile=int(tile)) for tile in tiles]
    if relief is not None:
        symbols.append(Symbol(f"rise of {relief.interval:g}", Shape.BOX, 7 + 0.6j, CONTOUR, angle=-0.5))
        symbols += [Symbol("cliff", Shape.BOX, 7 + 2j, CLIFF)] * relief.has_cliffs
    weapons = [weapon for kind in setting.types for weapon in kind.arsenal.values()]
    symbols += [Symbol("smoke", Shape.BOX, 6, SMOKE, (ROUND,))] * any(weapon.smoke for weapon in weapons)
    symbols += [Symbol("healed", Shape.CROSS, 6, HEALING, angle=0.785)] * any(weapon.heal for weapon in weapons)
    symbols += [
        Symbol("threat", Shape.WARNING, 9, ACCENT),
        Symbol("wreck", Shape.CROSS, 5.5, MUTED),
        Symbol("last seen", Shape.UNIT, 13, MUTED, (-1,)),
    ]
    if any(kind.hearing for kind in setting.types):
        symbols.append(Symbol("noise", Shape.BOX, 7, MUTED, (ROUND, 1.3)))
        symbols.append(Symbol("only heard", Shape.DASHED, 7, MUTED, (ROUND, 1.5, 6)))
    return symbols
