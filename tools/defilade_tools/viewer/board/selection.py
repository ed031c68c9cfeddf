"""The selected units, the box being dragged, and the orders that the player has given."""

from collections.abc import Iterator

import numpy as np

from defilade.compiled import F32, I64
from defilade.ecs.components import TEAM_BITS
from defilade.orders.advance import ADVANCE
from defilade.orders.attack import ATTACK
from defilade.orders.move import MOVE
from defilade.replay import Frame
from defilade_tools.viewer.board.moment import Flags, Moment, Points, middles_of, points_of
from defilade_tools.viewer.board.units import body_radii
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import ACCENT, ALARM, BLACK, HEALING, WHITE, faded
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, lines, sprites

_MOST_LINES = 60  # more would hide the map, and software GL is slow at them
ORDER_COLOURS = {MOVE.id: HEALING, ADVANCE.id: ACCENT, ATTACK.id: ALARM}


def keys_of(frame: Frame) -> I64:
    """Each row's unit, as the battle knows it."""
    return np.asarray(frame.cast[0] << TEAM_BITS | frame.cast[1])


def rings(at: Points, sizes: F32, lens: Lens) -> Sprites:
    return sprites(Shape.BOX, at, 1.15 * body_radii(lens, sizes) + 2, WHITE, ROUND, 1.5)


def band(corner: complex, opposite: complex) -> Iterator[Sprites]:
    middle, half = (corner + opposite) / 2, (opposite - corner) / 2
    half = complex(abs(half.real), abs(half.imag))
    yield sprites(Shape.BOX, middle, half, faded(WHITE, 0.08))
    yield sprites(Shape.BOX, middle, half, WHITE, 0, 1)


def errands(table: I64, now: Moment, selected: Flags, pixels: Points, aims: Points, lens: Lens) -> Iterator[Sprites]:
    """`table` has rows of Errand. The selected get a line to their goal, or to where `aims` has their target."""
    for kind, colour in ORDER_COLOURS.items():
        rows, _, goals, targets = table[(table[:, 1] == kind) & selected[table[:, 0]]].T
        if len(rows):
            sizes = now.sizes[targets if kind == ATTACK.id else rows]
            ends = aims[targets] if kind == ATTACK.id else lens.pixels(middles_of(points_of(now.frame, goals), sizes))
            some = slice(None, None, -(-len(rows) // _MOST_LINES))
            yield lines(pixels[rows[some]], ends[some], 1.2, faded(colour, 0.55))
            at, which = np.unique(ends, return_index=True)
            yield sprites(Shape.DASHED, at, 1.3 * body_radii(lens, sizes[which]) + 4, colour, ROUND, 2, 4, angle=0.4)


def pennants(at: Points, sizes: F32, lens: Lens) -> Iterator[Sprites]:
    """On units that are under the player's command."""
    radius = body_radii(lens, sizes)
    for size, colour in ((0.4 * radius + 2.5, BLACK), (0.4 * radius + 1, WHITE)):
        yield sprites(Shape.ARROW, at + radius * (0.75 + 0.75j), size, colour, angle=-np.pi / 2)
