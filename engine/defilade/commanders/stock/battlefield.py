"""The ground round a fight: where a side might make its stand, and where enemies that it cannot see might be."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from defilade.behaviours.views import Team
from defilade.compiled import F64
from defilade.grid.checks import Point
from defilade.grid.terrain import Terrain
from defilade.paths.pathfinder import Pathfinder

_MARGIN = 24  # cells round the fighters
_HEAD_START = 4  # cells by which a site must be nearer the side than the enemy
_ROOM = 3  # cells each way, in which the open ground round a site is counted
_PLACES_A_UNIT = 4  # cells among which each unseen enemy is placed


class Battlefield:
    """The part of the map near some friends and their enemies, so that no work grows with the map."""

    def __init__(self, team: Team, friends: Sequence[Point], enemies: Sequence[Point]) -> None:
        everyone = np.array([*friends, *enemies])
        self._corner = np.maximum(everyone.min(axis=0) - _MARGIN, 0)
        (left, top), (right, bottom) = self._corner, everyone.max(axis=0) + _MARGIN + 1
        self._team, self._window = team, np.s_[top:bottom, left:right]
        self._friends, self._open = np.array(friends) - self._corner, team.terrain.walkable[self._window].copy()
        self._open[tuple((everyone - self._corner).T[::-1])] = True  # boats and fliers
        ground = Terrain(self._open)
        for start, end, cost, one_way in team.terrain.links:
            ends = np.array([start, end]) - self._corner
            if ((ends >= 0) & (ends < ground.shape[::-1])).all():
                ground.link(ends[0], ends[1], cost, one_way=one_way)
        self._paths = Pathfinder(ground)
        self._from_enemy = self._paths.distance_field(np.array(enemies) - self._corner)

    def sites(self, count: int, farthest: float, dice: random.Random) -> list[Point]:
        """Places that the friends can get to before the enemy: the roomier half of a random sample."""
        middle = np.argmin(((self._friends - self._friends.mean(axis=0)) ** 2).sum(axis=1))
        walk = self._paths.distance_field(self._friends[[middle]], limit=farthest)
        places = np.argwhere(walk + _HEAD_START < self._from_enemy).tolist()
        drawn = dice.sample(places, min(2 * count, len(places)))
        return self._points(sorted(drawn, key=self._room_at, reverse=True)[:count])

    def hiding_places(self, count: int, walked: float | None, dice: random.Random) -> list[Point]:
        """Cells that the team does not see: on the enemies' side and near them, or `walked` on their way here."""
        from_friends, from_enemy = self._paths.distance_field(self._friends), self._from_enemy
        if walked is None:
            oddness = np.where(from_enemy < from_friends, from_enemy, np.inf)
        else:
            oddness = from_friends + from_enemy + 2 * np.abs(from_enemy - walked)
        oddness[self._team.layer("visible")[self._window] != 0] = np.inf
        places = _least(oddness, _PLACES_A_UNIT * count)
        return self._points(dice.sample(places, min(count, len(places))))

    def _room_at(self, place: list[int]) -> int:
        y, x = place
        return int(self._open[max(y - _ROOM, 0) : y + _ROOM + 1, max(x - _ROOM, 0) : x + _ROOM + 1].sum())

    def _points(self, places: list[list[int]]) -> list[Point]:
        left, top = self._corner.tolist()
        return [(left + x, top + y) for y, x in places]


def _least(values: F64, count: int) -> list[list[int]]:
    """The [y, x] of the least finite values."""
    order: NDArray[np.int64] = np.argsort(values, axis=None, kind="stable")[:count]
    return [list(divmod(cell, values.shape[1])) for cell in order[np.isfinite(values.ravel()[order])].tolist()]
