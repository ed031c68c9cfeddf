"""The cells under the collision shapes that are drawn inside tiles."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from defilade.limits import MAX_SIDE
from defilade.maps.tiled.budget import Budget, Limit
from defilade.maps.tiled.footprint import Footprint, footprint, footprint_cost
from defilade.maps.tiled.gids import FLIP_ACROSS, FLIP_DIAGONAL, FLIP_DOWN
from defilade.maps.tiled.model import Outline, Picture, TiledMap, TileKind, TileLayer
from defilade.maps.tiled.outlines import box
from defilade.maps.tiled.projection import Position, Projection

_CELLS_AN_OUTLINE = 500  # what working out one small footprint costs


def outlines_of(picture: Picture, budget: Budget) -> Iterator[Outline]:
    """The tile's shapes, where its picture lies."""
    (left, top), (right_x, right_y), _, (down_x, down_y) = picture.corners

    def on_map(across: float, down: float) -> Position:
        if picture.flips & FLIP_DIAGONAL:
            across, down = down, across
        across = 1 - across if picture.flips & FLIP_ACROSS else across
        down = 1 - down if picture.flips & FLIP_DOWN else down
        return (
            left + across * (right_x - left) + down * (down_x - left),
            top + across * (right_y - top) + down * (down_y - top),
        )

    for shape in picture.shapes:
        budget.spend(Limit.POINTS, len(shape.points))
        budget.spend(Limit.OBJECT_CELLS, _CELLS_AN_OUTLINE)
        yield replace(shape, points=[on_map(*point) for point in shape.points])


def under_shapes(tiled: TiledMap, layers: list[TileLayer]) -> Footprint:
    """The cells that the shapes of these layers' tiles cover. Each tile is worked out once, and then stamped."""
    covered, budget = np.zeros((tiled.height, tiled.width), np.bool_), Budget()
    shaped = np.array(list(tiled.shaped_tiles), np.int64)
    stamps: dict[int, NDArray[np.int64]] = {}
    for layer in layers:
        for key, cells in _cells_by_tile(layer, shaped):
            if key not in stamps:
                stamps[key] = _stamp(tiled.shaped_tiles[key >> 3], key & 7, tiled.projection, budget)
            budget.spend(Limit.OBJECT_CELLS, len(cells) * len(stamps[key]))
            few, many = sorted((cells, stamps[key]), key=len)
            for offset in few:
                ys, xs = (many + offset).T
                on_map = (ys >= 0) & (ys < tiled.height) & (xs >= 0) & (xs < tiled.width)
                covered[ys[on_map], xs[on_map]] = True
    return Footprint(0, 0, covered)


def _cells_by_tile(layer: TileLayer, gids: NDArray[np.int64]) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Each of `gids` on the layer, with its flips in three more bits, and the (y, x) of its cells."""
    keys, cells = [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)]
    for patch in layer.patches:
        found = patch.has(gids)
        keys.append(patch.gids[found].astype(np.int64) << 3 | (0 if patch.flips is None else patch.flips[found]))
        cells.append(np.add(np.argwhere(found), (patch.y, patch.x)))
    order = np.argsort(every := np.concatenate(keys), kind="stable")
    distinct, firsts = np.unique(every[order], return_index=True)
    return zip(distinct.tolist(), np.split(np.concatenate(cells)[order], firsts)[1:], strict=True)


def _stamp(tile: TileKind, flips: int, projection: Projection, budget: Budget) -> NDArray[np.int64]:
    """The (y, x) of each cell that the tile's shapes cover, from its own."""
    covered = [np.empty((0, 2), np.int64)]
    for outline in outlines_of(Picture(tile.shapes, _corners_on_cell(tile, flips, projection), flips), budget):
        # Moved onto a map of its own size, since footprints stop at a map's edge.
        xs, ys = zip(*outline.points, strict=True)
        left, top = math.floor(min(xs)), math.floor(min(ys))
        if max(abs(left), abs(top)) > MAX_SIDE:
            continue
        size = math.floor(max(xs)) - left + 2, math.floor(max(ys)) - top + 2
        moved = replace(outline, points=[(x - left, y - top) for x, y in outline.points])
        budget.spend(Limit.OBJECT_CELLS, min(max(size), Limit.OBJECT_CELLS.most + 1))
        budget.spend(Limit.OBJECT_CELLS, footprint_cost(moved, *size))
        if found := footprint(moved, *size):
            covered.append(np.add(np.argwhere(found.covered), (found.y + top, found.x + left)))
    return np.concatenate(covered)


def _corners_on_cell(tile: TileKind, flips: int, projection: Projection) -> list[Position]:
    """Where the tile's picture lies when it is on cell (0, 0): it stands on the bottom left of that cell's box."""
    size = (projection.tile_width, projection.tile_height) if tile.fits_grid else tile.size_on(projection)
    is_turned = bool(flips & FLIP_DIAGONAL)
    box_left = -projection.tile_width / 2 if projection.isometric else 0
    box_top = projection.tile_height - size[0 if is_turned else 1]
    (left, top), drawn = tile.drawn_in(size, projection, is_turned)
    corners = box(box_left + left, box_top + top, *drawn)
    return [projection.to_cells(x, y) for x, y in corners]
