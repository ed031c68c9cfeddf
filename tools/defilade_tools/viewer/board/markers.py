"""Plugins' entities."""

from collections.abc import Iterator

import numpy as np

from defilade.pictures.markers import Marker, MarkerReader, has_places
from defilade.replay import Frame, Replay
from defilade_tools.alliances import allies_of
from defilade_tools.viewer.board.units import body_radius
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.memo import Memo
from defilade_tools.viewer.palette import BLACK, Livery
from defilade_tools.viewer.panels.symbols import Symbol
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, fade, sprites

_MOST_KINDS = 6
_TILTED = np.pi / 4


class Markers:
    def __init__(self, replay: Replay, teams: list[Livery]) -> None:
        self._replay, self._memo = replay, Memo()
        self._reader = MarkerReader(replay.setting.terrain.shape, replay.layout.team_names, teams)

    def at(self, frame: Frame, believer: int | None) -> list[Marker]:
        """The same list for as long as they stay as they are. A `believer` has only those that its side knows of."""
        placed = {kind: owners * has_places(owners) for kind, owners in self._replay.components(frame.tick).items()}

        def read() -> list[Marker]:
            markers = self._reader.read(placed, set(frame.units("entity")[frame.cast[0] > 0].tolist()))
            if believer is None:
                return markers
            side = allies_of(self._replay.setting.sides, believer)
            return [marker for marker in markers if not marker.known_to.isdisjoint(side)]

        return self._memo("markers", (placed, believer), read)


def draw(markers: list[Marker], lens: Lens) -> Iterator[Sprites]:
    if not markers:
        return
    table = np.array([(each.x, each.y, each.width, each.height, each.radius, *each.colour) for each in markers])
    at, halves = lens.pixels(table[:, :2] @ (1, 1j)), table[:, 2:4] @ (1, 1j) * lens.cell / 2
    reaches, colours, is_area = table[:, 4] * lens.cell, table[:, 5:], table[:, 2] > 0
    yield fade(sprites(Shape.BOX, at[is_area], halves[is_area], colours[is_area], 2), 0.12)
    yield sprites(Shape.BOX, at[is_area], halves[is_area], colours[is_area], 2, 1.2)
    yield fade(sprites(Shape.BOX, at[reaches > 0], reaches[reaches > 0], colours[reaches > 0], ROUND, 1.2), 0.7)
    half = max(0.6 * body_radius(lens), 2)
    yield sprites(Shape.BOX, at[~is_area], half + 1, BLACK, 1, angle=_TILTED)
    yield sprites(Shape.BOX, at[~is_area], half, colours[~is_area], 1, max(0.35 * half, 1.2), angle=_TILTED)


def symbols(markers: list[Marker]) -> list[Symbol]:
    """For the key: each class, as its first is drawn."""
    firsts = {marker.kind: marker for marker in reversed(markers)}
    return [
        Symbol(kind, Shape.BOX, 6 if first.width else 4.5, first.colour, (1, 1.5), 0 if first.width else _TILTED)
        for kind, first in sorted(firsts.items())[:_MOST_KINDS]
    ]
