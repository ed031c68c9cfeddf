"""One picture, as the arrays that the GPU is given."""

from typing import NamedTuple

from defilade.compiled import U8
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.fonts import Typesetter
from defilade_tools.viewer.sprites import Sprites


class Drawing(NamedTuple):
    """`ground` and `field` stay the same objects until they change, and are only then sent again."""

    size: tuple[int, int]  # in the screen's pixels
    lens: Lens
    ground: U8
    field: U8
    board: Sprites  # clipped to the map's box
    panels: Sprites
    typesetter: Typesetter
