"""The sight of format 1, whose lines passed between opaque cells that touch at a corner."""

import math

from defilade.compiled import helper, kernel
from defilade.compiled.indirect import address_of
from defilade.grid.cache import Entry, entry_for
from defilade.grid.moves import point_of
from defilade.grid.shadows import CLEAR, SOLID
from defilade.grid.sight import Views
from defilade.grid.view import word_index

_SLACK = 1e-9  # a slope that comes this near to a cell's edge or centre is on it


def unseal_corners(views: Views) -> None:
    """Call it before they have cached any view. The map must have no heights and no forests."""
    if not views.amend:
        views.amend = address_of(_cast_again)


@helper
def _cast_quadrant(views: Views, view: Entry, x: int, y: int, reach: int, out_x: int, out_y: int) -> None:
    """Symmetric shadowcasting, a cell at a time. A side is a place along a row of the quadrant."""
    wedges, waiting = views.shadows.wedges, 1
    wedges[0].depth, wedges[0].low, wedges[0].high = 1, -1.0, 1.0
    while waiting:
        waiting -= 1
        depth, low, high = wedges[waiting].depth, wedges[waiting].low, wedges[waiting].high
        was_clear = False
        for side in range(math.floor(depth * low + (0.5 + _SLACK)), math.ceil(depth * high - (0.5 + _SLACK)) + 1):
            at_x, at_y = x + depth * out_x + side * abs(out_y), y + depth * out_y + side * abs(out_x)
            if depth * depth + side * side > reach or not (0 <= at_x < views.width and 0 <= at_y < views.height):
                continue
            kind = views.shadows.kinds[at_y * views.width + at_x]
            if kind == SOLID or depth * low - _SLACK <= side <= depth * high + _SLACK:
                views.cache.words[word_index(view, at_x, at_y)] |= 1 << (at_x & 63)
            if kind == CLEAR:
                if not was_clear:
                    wedges[waiting].depth, wedges[waiting].low = depth + 1, max((side - 0.5) / depth, low)
                    waiting += 1
                wedges[waiting - 1].high = min((side + 0.5) / depth, high)
            was_clear = kind == CLEAR


@kernel
def _cast_again(views: Views, cell: int, reach: int) -> None:
    """All that is seen with corners sealed is seen without, so this only adds to the view."""
    view, (x, y) = entry_for(views.cache, cell, reach), point_of(cell, views)
    for out_x, out_y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        _cast_quadrant(views, view, x, y, reach, out_x, out_y)
