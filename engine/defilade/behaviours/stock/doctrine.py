"""The numbers that stock behaviours fight by. `tools/benchmarks/tuning.py` found most, on the tuning arenas."""

import functools
from typing import NamedTuple

CROWD = 40  # units in a team


class Doctrine(NamedTuple):
    """Weights are against a clear shot, which scores 1. Fire is counted in multiples of the unit's own firepower."""

    # When to do what
    contact: float = 3.9  # cells beyond its sight or range within which a known enemy is fought with care
    patience: float = 70  # ticks without a hit after which the whole team closes in
    press_after: float = 25  # ticks of standoff, in which more enemies may come into view, before it acts on:
    press_above: float = 0.7  # the advantage at which it closes in,
    yield_below: float = 0.18  # and at which it gives ground
    outgunned_below: float = 0.33  # the fire superiority at which it gives ground,
    joins_above: float = 0.57  # and at which it goes to help friends who are firing
    helps_within: float = 12  # cells
    rally_below: float = 0.25  # support
    cramped_below: float = 0.39  # openness
    wounded_below: float = 0.3  # health
    least_throw: float = 0.4  # the share of a grenade's damage that is worth throwing it for

    # Skirmishing
    radius: float = 3.4  # of its query
    every: int = 3
    lead: float = 4.8
    drawn: float = 1.6
    incoming: float = 0.2
    nearness: float = 0.21  # for each cell that it is from the limit of its range
    sight: float = 0.15
    cover: float = 0.4
    shelter: float = 0.26
    support: float = 0
    height: float = 0.05
    room: float = 0.31
    walk: float = 0.0044
    margin: float = 0.048
    # The same, for a unit that is wounded, gives ground, or backs out of a narrow place to let its friends fire
    wounded_incoming: float = 0.8
    yielding_drawn: float = 0.89
    yielding_incoming: float = 0.76
    yielding_support: float = 0.19
    cramped_radius: float = 7
    cramped_room: float = 7.1

    # Closing in
    close_radius: float = 4.4
    close_every: int = 4
    close_lead: float = 9.1
    close_drawn: float = 0.27
    close_incoming: float = 0.13
    close_range: float = 0.12
    close_walk: float = 0.14

    # What can be switched off
    cohesion: bool = True
    uses_cover: bool = True
    uses_balance: bool = True  # of friendly influence and threat
    uses_exposure: bool = True  # to known enemies' fire


DOCTRINE = Doctrine()


@functools.lru_cache(maxsize=64)
def for_a_crowd(doctrine: Doctrine) -> Doctrine:
    """A crowd has friends everywhere and little room to choose, so it thinks less often and less far.

    Nor does it wait for those behind, who are only queueing.
    """
    quicker = doctrine._replace(every=6, radius=2.9, close_every=8, close_radius=3.4)
    return quicker._replace(cohesion=False, cramped_below=0, room=0)
