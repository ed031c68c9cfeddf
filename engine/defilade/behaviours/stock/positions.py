"""Where a stock behaviour stands in a firefight."""

from defilade.behaviours.stock.doctrine import Doctrine
from defilade.tactics import (
    Query,
    Term,
    advantage,
    cover_from,
    distance_to,
    drawn_fire,
    elevation,
    firepower,
    incoming_fire,
    layer,
    openness,
    range_to,
    reachable,
    sight_of,
    walk_cost,
)

_FAR = 30
SAFE = -20 * layer("danger").rising(0, 0.5)


def exchange(doctrine: Doctrine, own: float, drawn: float, incoming: float, lead: float) -> list[Term]:
    """A shot, less the fire that it costs. `own` is the unit's firepower."""
    covered = doctrine.uses_cover
    if not doctrine.uses_exposure:
        return [firepower()]
    return [
        -drawn / own * drawn_fire(lead, cover=covered),
        -incoming / own * incoming_fire(lead, cover=covered),
        firepower(),
    ]


def at_the_edge(doctrine: Doctrine, reach: float) -> list[Term]:
    """At the limit of its range, with the target in sight."""
    return [_FAR * doctrine.nearness * distance_to().near(reach, _FAR), doctrine.sight * sight_of()]


def skirmishing(
    doctrine: Doctrine, own: float, reach: float, name: str, drawn: float, incoming: float, support: float
) -> Query:
    """It may be a cell without a shot: one just out of range, from which all will fire at whoever comes first."""
    terms = exchange(doctrine, own, drawn, incoming, doctrine.lead)
    if doctrine.uses_cover:
        terms += [doctrine.cover * cover_from(), doctrine.shelter * layer("cover")]
    if doctrine.uses_balance:
        terms += [support * advantage()] if support else []
    return Query(
        reachable(doctrine.reach),
        *terms,
        *at_the_edge(doctrine, reach),
        doctrine.height * elevation(),
        doctrine.room * openness(),
        -doctrine.walk * walk_cost(),
        SAFE,
        margin=doctrine.margin,
        name=name,
    )


def closing(doctrine: Doctrine, own: float) -> Query:
    """A cell with a shot, soon."""
    return Query(
        reachable(doctrine.close_reach),
        *exchange(doctrine, own, doctrine.close_drawn, doctrine.close_incoming, doctrine.close_lead),
        firepower().required(),
        doctrine.close_range * range_to().rising(0, 1),
        -doctrine.close_walk * walk_cost(),
        SAFE,
        margin=doctrine.margin,
        name="close in",
    )
