"""Going round the enemy's cover."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.assault import attack_with, without_fighting
from defilade.behaviours.stock.fighting import Fighter, in_contact, skirmish
from defilade.behaviours.stock.positions import SAFE
from defilade.behaviours.tree import named, sequence
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.orders.positions import take
from defilade.tactics.generators import ring
from defilade.tactics.measures.exchange import firepower, incoming_fire
from defilade.tactics.measures.geometry import flank_angle, target_in_cover
from defilade.tactics.measures.sight import sight_of
from defilade.tactics.measures.unit import standoff
from defilade.tactics.measures.walking import travel_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import SELF, TARGET

_FIXERS = 4  # one unit in so many stays in front
_SETTLED = 8  # ticks of standoff that show that the enemy is staying where it is
_TIME_TO_GO_ROUND = 4  # times the usual patience


def _jumping_off_place(fighter: Fighter, degrees: float) -> Query:
    """Just out of range, where the enemy's cover does not face and few of its guns will bear."""
    return Query(
        ring(TARGET, fighter.gun.range + 1, fighter.gun.range + 3),
        flank_angle(TARGET, front=SELF).at_least(degrees),
        sight_of(TARGET).required(),
        target_in_cover().at_most(0),
        -1 / fighter.gun.firepower * incoming_fire(3 / max(fighter.speed, 0.01)),
        -0.03 * travel_cost(),
        SAFE,
        name="flank",
    )


@functools.lru_cache(maxsize=64)
def _go_round(fighter: Fighter, degrees: float, fixes: bool) -> Tree:
    doctrine = fighter.doctrine
    is_dug_in = (
        in_contact(fighter) & target_in_cover() & standoff().between(_SETTLED, _TIME_TO_GO_ROUND * doctrine.patience)
    )
    if fixes:
        return attack_with(fighter, skirmish(fighter, "fixing the enemy", is_dug_in))
    go = take(_jumping_off_place(fighter, degrees), target=TARGET, fire=fighter.fire, together=True, until=Event.HURT)
    return attack_with(fighter, named("going round", sequence(is_dug_in & (firepower() <= 0), go)))


@behaviour
def flank(unit: Unit, degrees: float = 70) -> Tree:
    """An assault in which `unit` goes at least `degrees` round an enemy that waits behind cover.

    One unit in four stays in front, to pin the enemy down.
    """
    fighter = Fighter.of(unit)
    if fighter is None:
        return without_fighting(unit)
    return _go_round(fighter, degrees, unit.index % _FIXERS == _FIXERS - 1)
