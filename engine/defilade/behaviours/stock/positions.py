"""Where a stock behaviour stands in a firefight."""

from typing import NamedTuple

from defilade.behaviours.stock.doctrine import Doctrine
from defilade.tactics.generators import reachable
from defilade.tactics.measures.exchange import drawn_fire, firepower, incoming_fire
from defilade.tactics.measures.geometry import cover_from, distance_to, elevation, range_to
from defilade.tactics.measures.influence import advantage
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.sight import openness, sight_of
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import Term

SAFE = -20 * layer("danger").rising(0, 0.5)  # a term that keeps a unit out of hazards and blasts
_FAR = 30  # cells from the right distance, past which one place is as bad as another


class Gun(NamedTuple):
    firepower: float
    range: float


def exchange(doctrine: Doctrine, gun: Gun) -> list[Term]:
    """A shot, less the fire that it costs."""
    if not doctrine.uses_exposure:
        return [firepower()]
    return [
        firepower(),
        -doctrine.drawn / gun.firepower * drawn_fire(doctrine.lead, cover=doctrine.uses_cover),
        -doctrine.incoming / gun.firepower * incoming_fire(doctrine.lead, cover=doctrine.uses_cover),
    ]


def at_the_edge(doctrine: Doctrine, gun: Gun) -> list[Term]:
    """At the limit of its range, with the target in sight."""
    return [_FAR * doctrine.nearness * distance_to().near(gun.range, _FAR), doctrine.sight * sight_of()]


def skirmishing(doctrine: Doctrine, gun: Gun, name: str) -> Query:
    """It may be a cell without a shot: one just out of range, from which all will fire at whoever comes first."""
    weighed = (
        (doctrine.cover * doctrine.uses_cover, cover_from()),
        (doctrine.shelter * doctrine.uses_cover, layer("cover")),
        (doctrine.support, advantage()),
        (doctrine.height, elevation()),
        (doctrine.room, openness()),
        (-doctrine.walk, walk_cost()),
    )
    terms = (
        *exchange(doctrine, gun),
        *at_the_edge(doctrine, gun),
        *(weight * term for weight, term in weighed if weight),
    )
    return Query(reachable(doctrine.radius), *terms, SAFE, margin=doctrine.margin, name=name)


def closing(doctrine: Doctrine, gun: Gun) -> Query:
    """A cell with a shot, soon."""
    bolder = doctrine._replace(drawn=doctrine.close_drawn, incoming=doctrine.close_incoming, lead=doctrine.close_lead)
    return Query(
        reachable(doctrine.close_radius),
        firepower().required(),
        *exchange(bolder, gun),
        doctrine.close_range * range_to().rising(0, 1),
        -doctrine.close_walk * walk_cost(),
        SAFE,
        margin=doctrine.margin,
        name="close in",
    )
