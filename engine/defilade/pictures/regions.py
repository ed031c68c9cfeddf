"""The colours of regions and chokes, for plots and the viewer alike."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from defilade.compiled import I32, U8
from defilade.grid.terrain import Terrain
from defilade.pictures.colours import rgb

# They are drawn dim, so that chokes and units stand out.
_TINTS = 0xB9A04A, 0x3FAE8C, 0xB06AB8, 0xC96F5A, 0x7FA64A, 0x6F6FD8, 0x3FA9BD, 0xC2628A
CHOKE, SHUT_DOOR = len(_TINTS) + 1, len(_TINTS) + 2
# By paint, with its opacity.
PAINTS = np.array([(0, 0, 0, 0), *((*rgb(code)[:3], 0.42) for code in _TINTS), (1, 1, 1, 0.7), rgb(0xE5484D)])
_SPREAD = 0x9E3779B1  # its multiples spread evenly


@runtime_checkable
class Divided(Protocol):
    """Regions, which lie in a later layer of the engine."""

    terrain: Terrain

    @property
    def labels(self) -> I32: ...
    @property
    def chokes(self) -> Sequence[Any]: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __len__(self) -> int: ...


def paint(regions: Divided) -> U8:
    """Each cell's row of PAINTS. Regions that a choke joins differ, unless one has neighbours of every tint."""
    labels, chokes = regions.labels, regions.chokes
    firsts = np.full(len(regions) + 1, labels.size)
    np.minimum.at(firsts, labels.ravel(), np.arange(labels.size))
    earlier: list[list[int]] = [[] for _ in firsts]
    for choke in chokes:
        earlier[max(choke.regions)].append(min(choke.regions))
    tints = [0]
    # By its first cell and not its label, so that a change elsewhere seldom changes its tint.
    for wanted, others in zip((firsts[1:] * _SPREAD >> 29).tolist(), earlier[1:], strict=True):
        taken = {tints[other] for other in others}
        choices = [1 + (wanted + turn) % len(_TINTS) for turn in range(len(_TINTS))]
        tints.append(next((tint for tint in choices if tint not in taken), choices[0]))
    painted: U8 = np.array(tints, np.uint8)[labels]
    for choke in chokes:
        for x, y in choke.cells:
            painted[y, x] = SHUT_DOOR if choke.is_shut else CHOKE
    return painted
