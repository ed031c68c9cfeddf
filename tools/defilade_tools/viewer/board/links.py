"""Stairs, ladders, portals and drops."""

from collections.abc import Iterator, Sequence

import numpy as np

from defilade.grid.links import Link
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import BLACK, LINK, faded
from defilade_tools.viewer.panels.symbols import Symbol
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, lines, sprites

SYMBOL = Symbol("link", Shape.BOX, 6, LINK, (2, 1.5))
_MOST_LINES = 60  # more would hide the map, and software GL is slow at them


def draw(links: Sequence[Link], lens: Lens) -> Iterator[Sprites]:
    """A square where one can be entered, with an arrow the way that it leads; a dot where one only ends."""
    if not links:
        return
    starts, ends = lens.pixels(np.array([(link.start, link.end) for link in links]) @ (1, 1j)).T
    both_ways, half = np.array([not link.one_way for link in links]), max(0.46 * lens.cell, 3)
    if len(links) <= _MOST_LINES:
        yield lines(starts, ends, 1, faded(LINK, 0.3))
    entrances, exits = np.r_[starts, ends[both_ways]], np.r_[ends, starts[both_ways]]
    yield sprites(Shape.BOX, entrances, half, faded(BLACK, 0.6), 2)
    yield sprites(Shape.BOX, entrances, half, LINK, 2, 1.5)
    yield sprites(Shape.ARROW, entrances, 0.6 * half, LINK, angle=np.angle(exits - entrances))
    yield sprites(Shape.BOX, ends[~both_ways], 0.45 * half, LINK, ROUND)
