"""Rolling ground. It is worked out in whole grains of height, so every platform draws the same hills."""

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F64, I32, I64, U8, kernel
from defilade.grid.mobility import ON_FOOT
from defilade.grid.moves import STRAIGHT, step_x, step_y
from defilade.grid.relief import HEIGHT_GRAIN
from defilade.maps.generators.noise import smooth_noise

_HILL_RADIUS = 7
_FLOOR_SHARE = 10  # one cell in so many lies on a level valley floor
_CLIMB = round(ON_FOOT.climb / HEIGHT_GRAIN)
_BLOCKED, _UNREACHED, _BEYOND_CLIFF, _REACHED = range(4)


def draw_heights(
    walkable: NDArray[np.bool_], width: int, height: int, relief: float, random: np.random.Generator
) -> F64:
    """Heights up to `relief` under `walkable`, with no walkable cell cut off by cliffs.

    `walkable` is the top left part of a map of `width` by `height`, and the rest is its mirror images.
    """
    noise = smooth_noise(width, height, _HILL_RADIUS, random).astype(np.int64)
    # Adding its own reflection levels the ground at a mirror, where there would be a crease.
    if walkable.shape[1] < width:
        noise = noise + noise[:, ::-1]
    if walkable.shape[0] < height:
        noise = noise + noise[::-1]
    noise = noise[: walkable.shape[0], : walkable.shape[1]]
    floor = np.partition(noise, noise.size // _FLOOR_SHARE, axis=None)[noise.size // _FLOOR_SHARE]
    rise = np.maximum(noise - floor, 0)
    grains = np.ascontiguousarray(rise * round(relief / HEIGHT_GRAIN) // max(rise.max(), 1))
    summit = int(np.where(walkable, grains, -1).argmax())
    states, queues = np.array(walkable, np.uint8, order="C"), np.zeros((3, walkable.size), np.int32)
    _build_ramps(grains, states, grains.shape[1], summit, queues[0], queues[1], queues[2])
    heights: F64 = grains * HEIGHT_GRAIN
    return heights


@kernel
def _build_ramps(grains: I64, states: U8, width: int, summit: int, reached: I32, beyond: I32, brinks: I32) -> None:
    """Flood from the summit. Whenever only cliffs are left, move one cell beyond a cliff to within a step of its brink.

    A cell never moves once it is reached, so the way to it stays open, and the summit keeps its height.
    """
    height = len(grains) // width
    reached[0], states[summit] = summit, _REACHED
    reached_done, reached_count, beyond_done, beyond_count = 0, 1, 0, 0
    while reached_done < reached_count:
        cell = reached[reached_done]
        reached_done += 1
        for direction in range(STRAIGHT):
            x, y = cell % width + step_x(direction), cell // width + step_y(direction)
            other = y * width + x
            if not (0 <= x < width and 0 <= y < height) or states[other] == _BLOCKED or states[other] == _REACHED:
                continue
            if abs(grains[other] - grains[cell]) <= _CLIMB:
                reached[reached_count], states[other] = other, _REACHED
                reached_count += 1
            elif states[other] == _UNREACHED:
                beyond[beyond_count], brinks[beyond_count], states[other] = other, cell, _BEYOND_CLIFF
                beyond_count += 1
        while reached_done == reached_count and beyond_done < beyond_count:
            other, brink = beyond[beyond_done], grains[brinks[beyond_done]]
            beyond_done += 1
            if states[other] != _REACHED:
                grains[other] = min(max(grains[other], brink - _CLIMB), brink + _CLIMB)
                reached[reached_count], states[other] = other, _REACHED
                reached_count += 1
