"""Shooting from beyond the enemy's reach."""

import functools

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.assault import attack_with, without_fighting
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import SAFE
from defilade.behaviours.tree import named, when
from defilade.behaviours.views import Unit
from defilade.orders.positions import hold
from defilade.tactics.generators import reachable
from defilade.tactics.measures.exchange import firepower
from defilade.tactics.measures.geometry import range_to
from defilade.tactics.measures.races import enemy_distance
from defilade.tactics.measures.sight import openness
from defilade.tactics.measures.unit import standoff, target_firepower, target_range, target_speed
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.query import Query

_PATIENCE = 70  # ticks without a hit, after which backing away is getting nowhere
KITE = Query(
    reachable(4),
    firepower(),
    0.8 * enemy_distance(14),
    -8 * range_to().rising(1, 1.25),
    3 * openness(),
    -0.1 * walk_cost(),
    SAFE,
    margin=0.3,
    name="kite",
)


@functools.lru_cache(maxsize=64)
def _keep_distance(fighter: Fighter) -> Tree:
    can_keep_away = (target_range() <= fighter.range - 2) & (target_speed() <= fighter.speed)
    is_on = (target_firepower() > 0) & (range_to() <= 1.25) & (standoff() < _PATIENCE) & can_keep_away
    return attack_with(fighter, named("kiting", when(is_on, hold(KITE, every=3, fire=fighter.fire), every=3)))


@behaviour(per_type=True)
def kite(unit: Unit) -> Tree:
    """An assault in which `unit` backs away, firing, from an enemy that is no faster and has less range."""
    fighter = Fighter.of(unit)
    return without_fighting(unit) if fighter is None else _keep_distance(fighter)
