"""The numbers that stock behaviours fight by. `tools/benchmarks/tuning.py` found them, on the tuning arenas."""

from typing import NamedTuple


class Doctrine(NamedTuple):
    """Weights are against a clear shot, which scores 1. Fire is counted in multiples of the unit's own firepower."""

    # When to do what
    contact: float = 3.36  # cells beyond its sight or range within which a known enemy is fought with care
    patience: float = 70  # ticks without a hit after which the whole team closes in
    press_above: float = 0.829  # the advantage at which it closes in
    yield_below: float = 0.171  # and at which it gives ground
    rally_below: float = 0.35
    outgunned_below: float = 0.25
    joins_above: float = 0.4
    cramped_below: float = 0.55
    room: float = 0.5
    cramped_room: float = 4
    cramped_reach: float = 7
    wounded_below: float = 0.479
    helps_within: float = 12.786  # cells from a friend who is firing
    least_throw: float = 0.4  # the share of a grenade's damage that is worth throwing it for

    # Skirmishing: holding at the edge of the fight
    reach: float = 3.4
    every: int = 3
    lead: float = 3.933
    drawn: float = 1.26
    incoming: float = 0.164
    nearness: float = 0.235
    sight: float = 0.081
    cover: float = 0.366
    shelter: float = 0.269
    support: float = 0
    height: float = 0.045
    walk: float = 0.005
    margin: float = 0.056
    wounded_incoming: float = 0.3
    yielding_drawn: float = 0.73
    yielding_incoming: float = 0.613
    yielding_support: float = 0.405

    # Closing in
    close_reach: float = 4.4
    close_every: int = 4
    close_lead: float = 9.695
    close_drawn: float = 0.283
    close_incoming: float = 0.114
    close_range: float = 0.17
    close_walk: float = 0.122

    # What can be switched off
    cohesion: bool = True
    uses_cover: bool = True
    uses_balance: bool = True  # of friendly influence and threat
    uses_exposure: bool = True
