"""Going round the enemy's cover."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.assault import attack_with, without_fighting
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import SAFE
from defilade.behaviours.tree import named, sequence
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.orders.positions import take
from defilade.tactics.generators import ring
from defilade.tactics.measures.exchange import incoming_fire
from defilade.tactics.measures.geometry import flank_angle, target_in_cover
from defilade.tactics.measures.sight import sight_of
from defilade.tactics.measures.squad import has_role
from defilade.tactics.measures.unit import standoff
from defilade.tactics.measures.walking import travel_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import SELF, TARGET

_FIXERS = 4  # one unit in so many stays in front
# The enemy is staying where it is, and there is still time to go round before the squad loses patience.
_IS_DUG_IN = has_role("watch", "reserve", "flank") & standoff().between(8, 280) & target_in_cover()


@functools.lru_cache(maxsize=64)
def _go_round(fighter: Fighter, degrees: float) -> Tree:
    jumping_off_place = Query(
        ring(TARGET, fighter.range + 1, fighter.range + 3),
        flank_angle(TARGET, front=SELF).at_least(degrees),
        sight_of(TARGET).required(),
        target_in_cover().at_most(0),
        -1 / fighter.firepower * incoming_fire(3 / max(fighter.speed, 0.01)),
        -0.03 * travel_cost(),
        SAFE,
        name="flank",
    )
    go = take(jumping_off_place, target=TARGET, fire=fighter.fire, together=True, until=Event.HURT)
    return attack_with(fighter, named("going round", sequence(_IS_DUG_IN, go)))


@behaviour
def flank(unit: Unit, degrees: float = 70) -> Tree:
    """An assault in which `unit` goes at least `degrees` round an enemy that waits behind cover, and does so at once.

    One unit in four stays in front, to pin the enemy down.
    """
    fighter = Fighter.of(unit)
    if fighter is None:
        return without_fighting(unit)
    return attack_with(fighter) if unit.index % _FIXERS == _FIXERS - 1 else _go_round(fighter, degrees)
