"""Rectangles of cells."""

from defilade.grid.checks import Area


def cells_of(area: Area, margin: int = 0) -> tuple[slice, slice]:
    """The index, in an array [y, x], of `area` and the cells within `margin` of it."""
    x, y, width, height = area
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)
