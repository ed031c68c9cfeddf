"""Making every walkable cell reachable from every other."""

import numpy as np
from numpy.typing import NDArray

from defilade.grid.terrain import Terrain
from defilade.grid.tiles import Tile

_LEAST_REGION = 16  # smaller pockets are not worth a tunnel
_TUNNEL_WIDTH = 2


def connect(tiles: NDArray[np.uint8]) -> None:
    """Fill small pockets, and join the other regions with tunnels."""
    from defilade.grid.regions import label_regions

    walkable = Terrain.from_tiles(tiles).walkable
    if not walkable.any():
        tiles[tiles.shape[0] // 2, tiles.shape[1] // 2] = Tile.OPEN
        return
    labels = label_regions(walkable)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    kept = (sizes >= min(_LEAST_REGION, sizes.max()))[labels]
    tiles[walkable & ~kept] = Tile.WALL

    # Whatever lies above or left of a region's first cell belongs to a region that starts earlier,
    # so tunnels in those directions link every region to the first.
    root, *others = _first_cells(labels, kept)
    for y, x in others:
        up, left = _steps_back(kept[:y, x]), _steps_back(kept[y, :x])
        if up and (up <= left or not left):
            _dig(tiles, (y - up, x), (y, x))
        elif left:
            _dig(tiles, (y, x - left), (y, x))
        else:
            _dig(tiles, root, (y, root[1]))
            _dig(tiles, (y, min(x, root[1])), (y, max(x, root[1])))


def dig_to_right_edge(tiles: NDArray[np.uint8]) -> None:
    walkable = Terrain.from_tiles(tiles).walkable
    x = int(np.flatnonzero(walkable.any(axis=0))[-1])
    if x < tiles.shape[1] - 1:
        y = int(walkable[:, x].argmax())
        _dig(tiles, (y, x), (y, tiles.shape[1] - 1))


def _first_cells(labels: NDArray[np.int32], kept: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The (y, x) at which each kept region starts, in reading order."""
    corners = kept.copy()
    corners[1:] &= ~kept[:-1]
    corners[:, 1:] &= ~kept[:, :-1]
    _, firsts = np.unique(labels[corners], return_index=True)
    return [(y, x) for y, x in np.argwhere(corners)[np.sort(firsts)].tolist()]


def _steps_back(line: NDArray[np.bool_]) -> int:
    """How far the last true cell is from just past the end of `line`; 0 if there is none."""
    return len(line) - last if (last := line.tobytes().rfind(1)) >= 0 else 0


def _dig(tiles: NDArray[np.uint8], start: tuple[int, int], end: tuple[int, int]) -> None:
    tiles[start[0] : end[0] + _TUNNEL_WIDTH, start[1] : end[1] + _TUNNEL_WIDTH] = Tile.OPEN
