"""The heat formula as a scipy user would write it: with no cache, and with each source's footprint cached."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

import defilade as dl
from benchmarks import scenes
from benchmarks.scenes import Points

STRENGTH, DECAY = 10, 0.125
Heat = Callable[[Points], NDArray[np.float64]]


class ScipyHeat:
    def __init__(self, terrain: dl.Terrain) -> None:
        self._shape, self._size = terrain.shape, terrain.tiles.size
        self._strides = np.array((1, terrain.width))
        tails, heads, _ = scenes.legal_moves(terrain.walkable, 8)
        losses = np.bincount(tails, minlength=self._size)[tails] * DECAY
        self._graph = csr_matrix((losses, (tails, heads)), shape=(self._size,) * 2)

    def uncached(self, points: Points) -> NDArray[np.float64]:
        _, cells, values = self._footprints(points @ self._strides)
        return self._added(cells, values)

    def from_matrix(self) -> Heat:
        """With every cell's footprint worked out now, as a row of a CSR matrix."""
        sources, cells, values = self._footprints(np.arange(self._size))
        matrix = csr_matrix((values, (sources, cells)), shape=(self._size,) * 2)

        def heat(points: Points) -> NDArray[np.float64]:
            rows = matrix[points @ self._strides]
            return self._added(rows.indices, rows.data)

        return heat

    def from_dict(self) -> Heat:
        """With each footprint kept from the first time that it is needed, as Defilade keeps them."""
        known: dict[int, tuple[Points, NDArray[np.float64]]] = {}

        def heat(points: Points) -> NDArray[np.float64]:
            wanted = (points @ self._strides).tolist()
            if new := list({cell for cell in wanted if cell not in known}):
                sources, cells, values = self._footprints(np.array(new))
                cuts = np.searchsorted(sources, np.arange(len(new) + 1)).tolist()
                for cell, first, last in zip(new, cuts, cuts[1:], strict=False):
                    known[cell] = cells[first:last], values[first:last]
            return self._added(*map(np.concatenate, zip(*map(known.__getitem__, wanted), strict=True)))

        return heat

    def _footprints(self, origins: Points) -> tuple[Points, Points, NDArray[np.float64]]:
        """The index into `origins`, the cell and the heat, wherever there is any."""
        lost = dijkstra(self._graph, indices=origins, limit=STRENGTH).ravel()
        warm = np.flatnonzero(lost < STRENGTH)
        return *np.divmod(warm, self._size), STRENGTH * (1 / (lost[warm] ** 2 + 1) - 1 / (STRENGTH**2 + 1))

    def _added(self, cells: Points, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(cells, values, self._size).reshape(self._shape)
