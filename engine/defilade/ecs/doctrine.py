"""The numbers that squads plan by. `tools/benchmarks/tuning.py` searches for them, on the tuning arenas only."""

from defilade.compiled import Record


class Doctrine(Record):
    """A price is the share of an enemy's fire that each unit exposed to it is charged."""

    # Who plans, and how often
    contact: float  # cells beyond its range, or its enemy's, within which a unit's steps are planned
    members_a_tick: float  # a larger squad plans less often, so that all cost alike

    holds_for: float  # ticks, while nobody at the front moves
    # The picture
    fresh_for: float  # ticks for which an enemy that has gone out of view counts in full,
    stale: float  # and the share that is left after that, to fade away
    suppressed: float  # the share of its fire that a unit loses for each unit of suppression
    busy: float  # of the fire of an enemy that is already shooting at a friend of another squad
    soon: float  # of an enemy's fire, on a cell that is just out of its range,
    soon_ticks: float  # falling to none at so long a walk
    keeps_off: float  # the share of the range that an enemy lacks, over which that slope is stretched
    ready: float  # the same, of a unit's own
    ready_ticks: float
    charging: float  # of its own fire, for a unit that is under an enemy's and is all but in range,
    charge_ticks: float  # falling to half at so long a walk
    corner: float  # of `ready`, for a cell beside one with a shot
    unspotted: float  # of a shot past its own sight, at an enemy that no friend sees
    vanished: float  # of one at an enemy that is not where it was last noticed,
    vanished_range: float  # which must be looked for from so near

    # A step
    horizon: float  # ticks, against which the time that it takes is weighed
    settling: float  # the share of its fire that a step costs a weapon for each tick of aim and cooldown
    walk: float  # against a clear shot
    keep: float  # for the cell that it had already chosen
    spread: float  # for each friend beside it, if some enemy has a weapon with a splash
    aid: float  # for each cell from a friend who is coming to treat it
    frailty: float  # how much more it minds fire, for each time less health than its gun deserves,
    frailest: float  # up to so many

    # The courses
    wait_price: float
    covered_price: float  # the share of that which a unit pays if cover shields it
    watch_price: float  # of fire that is a step away
    engaged_price: float  # of an enemy that already has a shot at the squad
    fresh_price: float  # and of one that has not
    close_price: float
    shared_price: float  # times the square of each unit's share
    soon_counts: float  # in the exchange
    wait_bias: float  # as a share of the squad's fire
    close_bias: float  # for opening a fight
    boldness: float  # the weight of its own fire against the enemy's
    by_odds: float  # how much more that is when it is sure to win
    patience: float  # ticks of waiting after which it has doubled, at even odds
    relief: float  # ticks of waiting that each tick of the whole squad's fire makes up for

    # Reserves
    crowded_out: float  # the share of its fire that a unit may lose to friends in its way, before it goes round
    flanks_after: float  # ticks of waiting, after which most look for a better way in
    heat_after: float  # ticks without a hit, after which there is time to go round the enemy's heat
    queueing: float  # steps, for passing a friend who stands
    waiting: float  # and for each cell beside one who waits to go in, in a standoff
    traffic: float  # and for each cell of a way, for each who has been sent along it
    to_cover: float  # steps that are worth taking to fire from cover
    round_cover: float  # steps that are worth taking to get round full cover


DOCTRINE = {
    "contact": 5, "members_a_tick": 12, "fresh_for": 10, "stale": 0.8, "suppressed": 3.9, "busy": 0.4, "soon": 0.27,
    "soon_ticks": 5.9, "keeps_off": 0.6, "ready": 0.43, "ready_ticks": 7.4, "charging": 0.7, "charge_ticks": 30,
    "corner": 0.34, "unspotted": 0.51, "vanished": 0.28, "vanished_range": 1.5, "horizon": 26, "settling": 0.013,
    "walk": 0.0037, "keep": 0.0053, "spread": 0.063, "aid": 0.5, "frailty": 0.84, "frailest": 3.4, "wait_price": 1.9,
    "covered_price": 0.05, "watch_price": 0.19, "engaged_price": 0.048, "fresh_price": 0.82, "close_price": 0.018,
    "shared_price": 1.4, "soon_counts": 0.74, "wait_bias": -0.14, "close_bias": -0.1, "boldness": 0.66, "by_odds": 0.1,
    "patience": 260, "relief": 8.9, "crowded_out": 0.26, "flanks_after": 39, "heat_after": 30, "queueing": 2.5,
    "waiting": 10, "traffic": 0.17, "to_cover": 30, "round_cover": 110, "holds_for": 4,
}  # fmt: skip
