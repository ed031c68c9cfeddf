"""Text as sprites. The fonts are matplotlib's copy of DejaVu, so pictures look the same on every machine."""

import functools
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from defilade.maps.files import printable
from defilade_tools.viewer.sprites import COLUMNS, DETAILS, SHAPE, Shape, Sprites

_ATLAS_WIDTH = 1024
_MOST_LETTERS = 400  # on a line


class Font(NamedTuple):
    size: int
    is_bold: bool = False


SMALL, BODY, STRONG, HEADING, TITLE = Font(11), Font(12), Font(12, True), Font(10, True), Font(16, True)


class Line(NamedTuple):
    glyphs: Sprites  # from the left end of the baseline, without colour
    width: float


class Typesetter:
    """Draws each letter once, into `atlas`. `scale` is the screen's pixels to one of the layout's."""

    def __init__(self, scale: int) -> None:
        self.scale, self.atlas, self.version = scale, np.zeros((256, _ATLAS_WIDTH), np.uint8), 0
        self._x = self._y = self._bottom = 0
        self._face = functools.cache(self._open_face)
        self._glyph = functools.cache(self._draw_glyph)
        self.line = functools.lru_cache(2048)(self._set_line)
        self.wrap = functools.lru_cache(512)(self._wrap)

    def _open_face(self, font: Font) -> ImageFont.FreeTypeFont:
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * font.is_bold}.ttf")
        return ImageFont.truetype(file, font.size * self.scale, layout_engine=ImageFont.Layout.BASIC)

    def _draw_glyph(self, letter: str, font: Font) -> tuple[float, ...]:
        """Its advance, middle and half size, in the layout's pixels, and its place in the atlas."""
        face = self._face(font)
        left, top, right, bottom = map(int, face.getbbox(letter, anchor="ls"))
        width, height = right - left, bottom - top
        image = Image.new("L", (width, height))
        ImageDraw.Draw(image).text((-left, -top), letter, 255, face, "ls")
        if self._x + width > _ATLAS_WIDTH:
            self._x, self._y = 0, self._bottom
        x, y = self._x, self._y
        self._x, self._bottom, self.version = x + width, max(self._bottom, y + height), self.version + 1
        if self._bottom > len(self.atlas):
            self.atlas = np.pad(self.atlas, ((0, self._bottom), (0, 0)))
        self.atlas[y : y + height, x : x + width] = np.asarray(image)
        metrics = face.getlength(letter), left + width / 2, top + height / 2, width / 2, height / 2
        return *(each / self.scale for each in metrics), x, y

    def _set_line(self, text: str, font: Font, room: float = np.inf) -> Line:
        """Text that is wider than `room` ends in an ellipsis."""
        text = printable(text[:_MOST_LETTERS])
        metrics = np.array([self._glyph(letter, font) for letter in text], np.float32).reshape(-1, 7)
        ends = metrics[:, 0].cumsum()
        if text and ends[-1] > room:
            spare = room - self._glyph("…", font)[0]
            return self._set_line(text[: (ends <= spare).sum()].rstrip() + "…" if spare >= 0 else "", font)
        glyphs = np.zeros((len(text), COLUMNS), np.float32)
        glyphs[:, :4], glyphs[:, SHAPE], glyphs[:, DETAILS : DETAILS + 2] = metrics[:, 1:5], Shape.GLYPH, metrics[:, 5:]
        glyphs[:, 0] += ends - metrics[:, 0]
        return Line(glyphs, float(ends[-1]) if text else 0)

    def _wrap(self, text: str, font: Font, room: float) -> list[str]:
        lines, line, width = [], "", 0.0
        for letter in printable(text[: 10 * _MOST_LETTERS]):
            advance = self._glyph(letter, font)[0]
            if line and width + advance > room and letter != " ":
                cut = line.rfind(" ") + 1 or len(line)
                lines.append(line[:cut].rstrip())
                line = line[cut:]
                width = sum(self._glyph(each, font)[0] for each in line)
            line, width = line + letter, width + advance
        return [*lines, line]
