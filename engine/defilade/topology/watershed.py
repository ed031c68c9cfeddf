"""Basins: each cell goes with the widest spot that it reaches by walking away from the nearest obstacle."""

import math

import numpy as np
from numpy.typing import NDArray

from defilade.compiled import F32, I32, U8, Struct, helper, inline, kernel
from defilade.topology.distances import EAST, NORTH, SOUTH, WEST, corner_distances, straight_moves, without_pillars

_GOLDEN = 40_503  # 2¹⁶ over the golden ratio, whose multiples are spread evenly


def borders(moves: U8, labels: I32) -> tuple[I32, I32]:
    """The cells on the two sides of each edge that can be crossed between different `labels`, which are flat."""
    steps, width = moves.ravel(), moves.shape[1]
    west = np.flatnonzero((labels[:-1] != labels[1:]) & (steps[:-1] & EAST != 0)).astype(np.int32)
    north = np.flatnonzero((labels[:-width] != labels[width:]) & (steps[:-width] & SOUTH != 0)).astype(np.int32)
    return np.concatenate([west, north]), np.concatenate([west + 1, north + width])


class Watershed(Struct):
    """It has far more basins than the map has rooms."""

    width: int
    moves: U8
    squares: I32  # by corner: the squared distance to an obstacle, pillars apart
    levels: I32  # by cell: the sum of `squares` at its corners, which is exact, so that level ground is level
    widths: F32  # by cell: the width of a passage that has it in the middle
    basins: I32  # by cell: numbered from 1, and 0 on blocked cells
    count: int  # of basins, with 0

    def __init__(self, passable: NDArray[np.bool_], cliffs: U8 | None) -> None:
        self.width = passable.shape[1]
        self.moves = straight_moves(passable, cliffs)
        self.squares = corner_distances(straight_moves(without_pillars(passable), cliffs))
        self.levels, self.widths = np.empty(passable.size, np.int32), np.empty(passable.size, np.float32)
        self.basins = passable.astype(np.int32, order="C").ravel()
        _find_basins(self)

    def ends(self, near: I32, far: I32) -> tuple[I32, I32]:
        """The corners at the two ends of each edge that `borders` gives."""
        first = far + far // self.width
        return first, first + np.where(far - near == self.width, np.int32(1), np.int32(self.width + 1))

    def gaps(self, near: I32, far: I32) -> F32:
        """The width of a passage that has each of those edges in the middle."""
        first, second = (np.sqrt(self.squares.ravel()[end], dtype=np.float32) for end in self.ends(near, far))
        gaps: F32 = np.minimum(first + second + 1, np.minimum(self.widths[near], self.widths[far]))
        return gaps


@inline
def _highest(shed: Watershed, cell: int) -> int:
    """Of the cell and those that are a step from it."""
    best, width = cell, shed.width
    for move, ahead in ((EAST, cell + 1), (WEST, cell - 1), (SOUTH, cell + width), (NORTH, cell - width)):
        if shed.moves[cell] & move and shed.levels[ahead] > shed.levels[best]:
            best = ahead
    return best


@inline
def _uphill(shed: Watershed, x: int, y: int) -> int:
    """The neighbour to walk to, or the cell itself if it is a summit."""
    width, squares, levels = shed.width, shed.squares, shed.levels
    cell = y * width + x
    top, bottom, moves = cell + y, cell + y + width + 1, shed.moves[cell]
    falling, rising = squares[bottom + 1] - squares[top], squares[top + 1] - squares[bottom]
    east, south = falling + rising, falling - rising
    # Steps across and down are mixed in the gradient's proportion, so that a slanting border is straight.
    turn = ((x + y if east * south > 0 else x - y) * _GOLDEN) & 0xFFFF
    if turn * (abs(east) + abs(south)) < abs(east) << 16:
        move, ahead = (EAST, cell + 1) if east > 0 else (WEST, cell - 1)
    else:
        move, ahead = (SOUTH, cell + width) if south > 0 else (NORTH, cell - width)
    if not ((east or south) and moves & move):
        return _highest(shed, cell)
    if levels[ahead] > levels[cell]:
        return ahead
    best = _highest(shed, cell)
    # A door of even width has two middle cells, and they must go the same way.
    follows = best == cell and levels[ahead] == levels[cell] and _highest(shed, ahead) != ahead
    return ahead if follows else best


@helper
def _measure_cells(shed: Watershed) -> None:
    width, squares = shed.width, shed.squares
    for y in range(len(shed.moves) // width):
        for cell in range(y * width, (y + 1) * width):
            top, bottom = cell + y, cell + y + width + 1
            a, b, c, d = squares[top], squares[top + 1], squares[bottom], squares[bottom + 1]
            shed.levels[cell] = a + b + c + d
            shed.widths[cell] = 1 + ((math.sqrt(a) + math.sqrt(d)) + (math.sqrt(b) + math.sqrt(c))) / 2


@kernel
def _find_basins(shed: Watershed) -> None:
    """Until a cell has its basin's number, it holds the complement of the next cell uphill."""
    _measure_cells(shed)
    basins, count = shed.basins, 1
    for y in range(len(basins) // shed.width):
        for x in range(shed.width):
            cell = y * shed.width + x
            if basins[cell]:
                ahead = _uphill(shed, x, y)
                basins[cell] = count if ahead == cell else ~ahead
                count += int(ahead == cell)
    shed.count = count
    for start in range(len(basins)):
        cell = start
        while basins[cell] < 0:
            cell = ~basins[cell]
        basin, cell = basins[cell], start
        while basins[cell] < 0:
            ahead = ~basins[cell]
            basins[cell], cell = basin, ahead
