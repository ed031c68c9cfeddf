"""Where things are on the screen. The origin is top left, and a point is x + yj."""

import math
from typing import Any, NamedTuple

_MARGIN = 8
_LARGEST_CELL, _LARGEST_FITTED_CELL = 128, 64
_WHOLE_PIXELS_FROM = 8


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> complex:
        return complex(self.x + self.width / 2, self.y + self.height / 2)

    def holds(self, point: complex) -> bool:
        return self.x <= point.real < self.right and self.y <= point.imag < self.bottom

    def inset(self, x: int, y: int) -> "Box":
        return Box(self.x + x, self.y + y, max(self.width - 2 * x, 0), max(self.height - 2 * y, 0))


class Camera(NamedTuple):
    """By default the whole map is in view."""

    zoom: float = 1
    centre: complex | None = None  # in cells


class Patch(NamedTuple):
    """The cells in view, thinned to about one a pixel, so that a huge map costs no more than a small one."""

    rows: slice
    columns: slice


class Lens(NamedTuple):
    """A camera fitted to a map and to a box on the screen."""

    box: Box
    shape: tuple[int, int]
    origin: complex  # of the map, on the screen
    cell: float  # in pixels
    camera: Camera

    @classmethod
    def fit(cls, camera: Camera, box: Box, height: int, width: int) -> "Lens":
        room = max(box.width - _MARGIN, 1) / width, max(box.height - _MARGIN, 1) / height
        fitted = min(*room, _LARGEST_FITTED_CELL)
        zoom = min(max(camera.zoom, 1), _LARGEST_CELL / fitted)
        cell = fitted * zoom if fitted * zoom < _WHOLE_PIXELS_FROM else math.floor(fitted * zoom)
        centre = complex(width, height) / 2 if camera.centre is None else camera.centre
        centre = complex(min(max(centre.real, 0), width), min(max(centre.imag, 0), height))
        origin = box.centre - centre * cell
        return cls(box, (height, width), complex(round(origin.real), round(origin.imag)), cell, Camera(zoom, centre))

    @property
    def patch(self) -> Patch:
        stride = math.ceil(1 / self.cell)

        def span(offset: float, pixels: int, cells: int) -> slice:
            first = min(max(math.floor(offset / self.cell) - 1, 0), cells - 1) // stride * stride
            return slice(first, min(max(math.ceil((offset + pixels) / self.cell) + 1, first + 1), cells), stride)

        return Patch(
            span(self.box.y - self.origin.imag, self.box.height, self.shape[0]),
            span(self.box.x - self.origin.real, self.box.width, self.shape[1]),
        )

    def pixels(self, points: Any) -> Any:
        """The middles of cells, on the screen."""
        return points * self.cell + (self.origin + (0.5 + 0.5j) * self.cell)

    def cell_at(self, pixel: complex | None) -> tuple[int, int] | None:
        if pixel is None or not self.box.holds(pixel):
            return None
        point = (pixel - self.origin) / self.cell
        x, y = math.floor(point.real), math.floor(point.imag)
        return (x, y) if 0 <= x < self.shape[1] and 0 <= y < self.shape[0] else None

    def panned(self, pixels: complex) -> Camera:
        return Camera(self.camera.zoom, (self.box.centre - self.origin - pixels) / self.cell)

    def zoomed(self, factor: float, pixel: complex) -> Camera:
        """What is under `pixel` stays there."""
        after = Lens.fit(Camera(self.camera.zoom * factor), self.box, *self.shape)
        if after.camera.zoom == 1:
            return Camera()
        return Camera(after.camera.zoom, (pixel - self.origin) / self.cell - (pixel - self.box.centre) / after.cell)
