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
    range_to,
    reachable,
    sight_of,
    walk_cost,
)

SAFE = -20 * layer("danger").rising(0, 0.5)


def exchange(doctrine: Doctrine, own: float, drawn: float, incoming: float, lead: float) -> list[Term]:
    """A shot, less the fire that it costs. `own` is the unit's firepower."""
    covered = doctrine.uses_cover
    return [
        -drawn / own * drawn_fire(lead, cover=covered),
        -incoming / own * incoming_fire(lead, cover=covered),
        firepower(),
    ]


def skirmishing(doctrine: Doctrine, own: float, name: str, drawn: float, incoming: float, support: float) -> Query:
    """It may be a cell without a shot: one just out of range, from which all will fire at whoever comes first."""
    terms = exchange(doctrine, own, drawn, incoming, doctrine.lead)
    if doctrine.uses_cover:
        terms += [doctrine.cover * cover_from(), doctrine.shelter * layer("cover")]
    if doctrine.uses_influence:
        terms.append(support * advantage())
    return Query(
        reachable(doctrine.reach),
        *terms,
        -doctrine.nearness * distance_to(),
        doctrine.sight * sight_of(),
        doctrine.height * elevation(),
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
