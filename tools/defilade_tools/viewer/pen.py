"""What panels draw with."""

import math

import numpy as np

from defilade_tools.viewer.camera import Box
from defilade_tools.viewer.fonts import BODY, HEADING, Font, Typesetter
from defilade_tools.viewer.palette import MUTED, PANEL, RULE, TEXT, Colour, Livery
from defilade_tools.viewer.sprites import CENTRE, COLOUR, UNIT_REACH, Shape, Sprites, joined

Action = tuple[str, object]  # a verb for the controls, and its object


class Pen:
    def __init__(self, typesetter: Typesetter) -> None:
        self.typesetter = typesetter
        self.buttons: list[tuple[Box, Action]] = []
        self._parts: list[Sprites] = []

    def add(self, *parts: Sprites) -> None:
        self._parts += parts

    def finish(self) -> Sprites:
        return joined(self._parts)

    def shape(
        self, shape: Shape, at: complex, half: complex, colour: Colour, *details: float, angle: float = 0
    ) -> None:
        row = [at.real, at.imag, half.real, half.imag or half.real, *colour, shape, angle, 0, 0, *details, 0, 0, 0, 0]
        self._parts.append(np.array([row[:16]], np.float32))

    def box(self, box: Box, colour: Colour, corner: float = 0, line: float = 0) -> None:
        if box.width > 0 and box.height > 0:
            self.shape(Shape.BOX, box.centre, complex(box.width, box.height) / 2, colour, corner, line)

    def card(self, box: Box, edge: Colour = RULE) -> None:
        self.box(box, PANEL, 6)
        self.box(box, edge, 6, 1)

    def badge(self, at: complex, livery: Livery, form: int = 0) -> None:
        self.shape(Shape.UNIT, at, 7 * UNIT_REACH, livery.colour, 1, form, livery.emblem, -1)

    def width(self, text: str, font: Font = BODY, room: float = math.inf) -> int:
        return math.ceil(self.typesetter.line(text, font, room).width)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        colour: Colour = TEXT,
        font: Font = BODY,
        room: float = math.inf,
        align: float = 0,
    ) -> int:
        """One line, centred on `y`. `align` is the share of it that is left of `x`. Returns where it ends."""
        line = self.typesetter.line(text, font, room)
        glyphs, left = line.glyphs.copy(), round(x - align * line.width)
        glyphs[:, CENTRE] += left, round(y + 0.36 * font.size)
        glyphs[:, COLOUR] = colour
        self._parts.append(glyphs)
        return left + math.ceil(line.width)

    def heading(self, text: str, box: Box, y: int) -> None:
        end = self.text(text.upper(), box.x, y, MUTED, HEADING, box.width)
        self.box(Box(end + 8, y, box.right - end - 8, 1), RULE)
