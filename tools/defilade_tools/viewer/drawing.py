"""One picture, as the arrays that the GPU is given."""

from typing import NamedTuple

from defilade.compiled import F32, U8
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.fonts import Typesetter
from defilade_tools.viewer.sprites import Sprites


class Drawing(NamedTuple):
    """The images stay the same objects until they change, and are only then sent again."""

    size: tuple[int, int]  # in the screen's pixels
    lens: Lens
    ground: U8
    looks: U8
    relief: F32 | None
    field: U8
    paint: U8 | None  # colours of whole cells, premultiplied
    cones: tuple[Sprites, U8] | None  # and the views that they are cut to
    smoke: U8 | None
    time: float  # in ticks
    board: Sprites  # clipped to the map's box
    panels: Sprites
    typesetter: Typesetter
