"""From Tiled's pixels to cells."""

from dataclasses import dataclass

Position = tuple[float, float]


@dataclass(frozen=True)
class Projection:
    tile_width: int
    tile_height: int
    isometric: bool

    def to_screen(self, x: float, y: float) -> Position:
        """Where an object's coordinates are drawn. Isometric ones count tile heights along both axes."""
        if self.isometric:
            return (x - y) * self.tile_width / (2 * self.tile_height), (x + y) / 2
        return x, y

    def to_cells(self, screen_x: float, screen_y: float) -> Position:
        across, down = screen_x / self.tile_width, screen_y / self.tile_height
        return (down + across, down - across) if self.isometric else (across, down)
