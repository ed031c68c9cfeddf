"""The numbers that stock behaviours fight by. `tools/benchmarks/tuning.py` found them, on the tuning arenas."""

from typing import NamedTuple


class Doctrine(NamedTuple):
    """Weights are against a clear shot, which scores 1. Fire is counted in multiples of the unit's own firepower."""

    # When to do what
    contact: float = 4  # cells beyond its sight or range within which a known enemy is fought with care
    patience: float = 50  # ticks without a hit after which the whole team closes in
    press_above: float = 0.8  # the advantage at which it closes in
    yield_below: float = 0.25  # and at which it gives ground
    wounded_below: float = 0.45
    helps_within: float = 13  # cells from a friend who is firing
    least_throw: float = 0.4  # the share of a grenade's damage that is worth throwing it for

    # Skirmishing: holding at the edge of the fight
    reach: float = 2.9
    every: int = 5
    lead: float = 5.5
    drawn: float = 0.9
    incoming: float = 0.29
    nearness: float = 0.048
    sight: float = 0.22
    cover: float = 0.36
    shelter: float = 0.4
    support: float = 0
    height: float = 0.046
    walk: float = 0.016
    margin: float = 0.042
    wounded_incoming: float = 0.5
    yielding_drawn: float = 1.5
    yielding_incoming: float = 0.6
    yielding_support: float = 0.7

    # Closing in
    close_reach: float = 3.9
    close_every: int = 8
    close_lead: float = 6
    close_drawn: float = 0.09
    close_incoming: float = 0.14
    close_range: float = 0.5
    close_walk: float = 0.3

    # What can be switched off
    cohesion: bool = True
    uses_cover: bool = True
    uses_balance: bool = True  # of friendly influence and threat
    uses_exposure: bool = True
