"""The outline that an object is drawn with, in screen pixels."""

import math
from collections.abc import Iterable

import msgspec

from defilade.maps.tiled import schema
from defilade.maps.tiled.model import Outline
from defilade.maps.tiled.projection import Position, Projection

# Keys that say one thing between them. An instance that has one of a group takes none of it from its template.
_ALTERNATIVES = (("point", "ellipse", "capsule", "polygon", "polyline"), ("type", "class_"))


def box(left: float, top: float, width: float, height: float) -> list[Position]:
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


def with_template(entry: schema.Object, template: schema.Object) -> schema.Object:
    own = {name: value for name, value in msgspec.structs.asdict(entry).items() if value is not None}
    for group in _ALTERNATIVES:
        if any(own.get(name) for name in group):
            own = dict.fromkeys(group) | own
    return msgspec.structs.replace(template, **own)


def drawn_shape(entry: schema.Object, projection: Projection) -> Outline:
    """The outline from the object's position, before it is rotated."""
    width, height = (0, 0) if entry.point else (entry.width or 0, entry.height or 0)
    listed = entry.polygon or entry.polyline
    points = [(point.x, point.y) for point in listed] if listed else box(0, 0, width, height)
    rounding = None
    if not listed and min(width, height) > 0 and (entry.ellipse or entry.capsule):
        radius = min(width, height) / 2
        rounding = (0.5, 0.5) if entry.ellipse else (radius / width, radius / height)
    return Outline([projection.to_screen(x, y) for x, y in points], not entry.polyline, rounding)


def placed(points: Iterable[Position], entry: schema.Object, projection: Projection) -> list[Position]:
    """Points from the object's position, rotated as it is and moved to it."""
    angle = math.radians((entry.rotation or 0) % 360)
    # Rounding makes quarter turns exact.
    cos, sin = round(math.cos(angle), 14), round(math.sin(angle), 14)
    pivot_x, pivot_y = projection.to_screen(entry.x, entry.y)
    return [(pivot_x + x * cos - y * sin, pivot_y + x * sin + y * cos) for x, y in points]
