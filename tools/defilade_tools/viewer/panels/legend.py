"""The strip under the map: which layer, whose, and what its colours mean."""

import numpy as np

from defilade.compiled import F64
from defilade.tactics.layers import BUILT_IN_LAYERS
from defilade_tools.viewer.board.overlay import COLOURS, Scale
from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import SMALL, STRONG
from defilade_tools.viewer.palette import ALARM, MUTED, RAISED, RULE, TEXT, Livery
from defilade_tools.viewer.panels.layout import PADDING
from defilade_tools.viewer.pen import Pen
from defilade_tools.viewer.sprites import Shape, sprites
from defilade_tools.viewer.view import NO_LAYER


def colour_bar(pen: Pen, box: Box, colours: F64) -> None:
    steps = np.arange(box.width // 2)
    at = box.x + 1 + 2 * steps + 1j * box.centre.imag
    pen.add(sprites(Shape.BOX, at, complex(1, box.height / 2), colours[steps * len(colours) // len(steps)]))


def legend(pen: Pen, box: Box, scale: Scale, team: str, livery: Livery, belief: bool) -> None:
    inner, y = box.inset(PADDING, 0), box.centre.imag
    switch = Box(inner.right - 54, box.y + 7, 54, 20)
    pen.box(switch, RAISED, 10)
    pen.text("belief" if belief else "truth", switch.centre.real, y, TEXT, SMALL, align=0.5)
    pen.buttons.append((switch, ("belief", None)))
    x = pen.text(team, inner.x, y, livery.colour, STRONG, inner.width // 6) + 6
    x = pen.text("no layer" if scale.layer == NO_LAYER else scale.layer, x, y, TEXT, STRONG, inner.width // 4) + 14
    if scale.high > scale.low and (width := min(switch.x - x - 12, 180) // 2 * 2) >= 40:
        bar = Box(x, box.y + 7, width, 8)
        pen.box(bar.inset(-1, -1), RULE)
        colour_bar(pen, bar, COLOURS)
        for place in (0, 0.5, 1) if width >= 120 else (0, 1):
            label = f"{scale.low + (scale.high - scale.low) * place**scale.root:.4g}" + "+" * (place == 1)
            pen.text(label, bar.x + place * width, box.y + 24, MUTED, SMALL, align=place)
        x = bar.right + 14
    meaning, room = BUILT_IN_LAYERS.get(scale.layer, scale.meaning), switch.x - x - 10
    if scale.problem:
        pen.text(scale.problem, x, y, ALARM, SMALL, room)
    elif pen.width(meaning, SMALL) <= room:
        pen.text(meaning, x, y, MUTED, SMALL)
