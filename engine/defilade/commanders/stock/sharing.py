"""The search for the best way to share squads between objectives."""

import math
from typing import NamedTuple

_LOSS = 0.3  # the cost of the whole team, as a share of all the points a tick
_TOGETHER = 25  # ticks; a squad that comes later than this is no help to one before it
_MOST_OPTIONS = 5  # the objectives that a squad considers, so that the work grows with the squads alone
_MOST_SWEEPS = 4


class Force(NamedTuple):
    strength: float
    arrivals: list[float]  # ticks to each objective


class Prize(NamedTuple):
    points: float  # that holding it would gain the side and deny its enemies
    threat: float


def _chance(friends: float, threat: float) -> float:
    odds = friends / threat
    return 1 - 1 / (1 + odds * odds * odds * odds)


class Sharing:
    """`posts` has each squad's objective. Each objective's worth depends only on the squads that are sent to it."""

    def __init__(self, posts: list[int], forces: list[Force], prizes: list[Prize], horizon: float) -> None:
        self.posts, self._forces, self._prizes, self._horizon = posts, forces, prizes, horizon
        all_points, all_strength = math.fsum(each.points for each in prizes), math.fsum(f.strength for f in forces)
        self._price_of_strength = _LOSS * all_points / all_strength
        self._known: dict[tuple[int, frozenset[int]], float] = {}
        self._sent: list[frozenset[int]] = [frozenset()] * len(prizes)
        for squad, post in enumerate(posts):
            self._sent[post] |= {squad}
        self.options = [self._options_of(force) for force in forces]

    def _options_of(self, force: Force) -> list[int]:
        appeal = [prize.points / (self._horizon + way) for prize, way in zip(self._prizes, force.arrivals, strict=True)]
        return sorted(sorted(range(len(appeal)), key=appeal.__getitem__, reverse=True)[:_MOST_OPTIONS])

    def _worth_at(self, post: int, squads: frozenset[int]) -> float:
        """The points a tick to be expected there, less the cost of the squads that would be lost."""
        if (worth := self._known.get((post, squads))) is None:
            prize, present, earlier, worth = self._prizes[post], 0.0, 0.0, 0.0
            sent = sorted((self._forces[squad].arrivals[post], self._forces[squad].strength) for squad in squads)
            for arrival, strength in sent:
                present += strength
                chance = _chance(present, prize.threat)
                worth, earlier = worth + prize.points * (chance - earlier) / (1 + arrival / self._horizon), chance
                in_time = math.fsum(other for later, other in sent if later <= arrival + _TOGETHER)
                worth -= self._price_of_strength * strength * (1 - _chance(in_time, prize.threat))
            self._known[post, squads] = worth
        return worth

    @property
    def worth(self) -> float:
        return math.fsum(map(self._worth_at, range(len(self._sent)), self._sent))

    def gain(self, squads: frozenset[int], post: int) -> float:
        """Of sending these squads there."""
        gain = self._worth_at(post, self._sent[post] | squads) - self._worth_at(post, self._sent[post])
        for left in sorted({self.posts[squad] for squad in squads} - {post}):
            gain += self._worth_at(left, self._sent[left] - squads) - self._worth_at(left, self._sent[left])
        return gain

    def _groups_for(self, post: int, willing: list[int]) -> list[frozenset[int]]:
        """Of the few that are nearest and not yet there: each, each two, and the nearest three, four and so on."""
        others = [squad for squad in willing if self.posts[squad] != post]
        near = sorted(others, key=lambda squad: self._forces[squad].arrivals[post])[:_MOST_OPTIONS]
        pairs = [frozenset({one, other}) for place, one in enumerate(near) for other in near[place:]]
        return [*pairs, *(frozenset(near[:count]) for count in range(3, len(near) + 1))]

    def improve(self, margins: list[float]) -> None:
        """Move squads, alone or together, for as long as that gains each one's margin."""
        willing: list[list[int]] = [[] for _ in self._prizes]
        for squad, options in enumerate(self.options):
            for post in options:
                willing[post].append(squad)
        for _ in range(_MOST_SWEEPS):
            moves = [(group, post) for post, some in enumerate(willing) for group in self._groups_for(post, some)]
            gains = [self.gain(group, post) - math.fsum(margins[each] for each in group) for group, post in moves]
            good = sorted(
                (number for number, gain in enumerate(gains) if gain > 0), key=gains.__getitem__, reverse=True
            )
            if not good:
                return
            touched: set[int] = set()
            for squads, post in map(moves.__getitem__, good):
                if touched.isdisjoint(posts := {post, *(self.posts[squad] for squad in squads)}):
                    touched |= posts
                    self._move(squads, post)

    def _move(self, squads: frozenset[int], post: int) -> None:
        for squad in squads:
            self._sent[self.posts[squad]] -= {squad}
            self.posts[squad] = post
        self._sent[post] |= squads
