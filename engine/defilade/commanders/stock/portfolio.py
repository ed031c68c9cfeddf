"""The plans that `look_ahead` chooses between."""

import functools
from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.stock.assault import attack_with
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.positions import closing, skirmishing
from defilade.behaviours.tree import named, when
from defilade.grid.checks import Point
from defilade.orders.hunt import hunt
from defilade.orders.move import move
from defilade.orders.positions import hold
from defilade.tactics.measures.exchange import firepower
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.unit import friends_firing, knows_enemy, standoff
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL

ASSAULT, CLOSE, WAIT, DEFEND, CARRY_ON = "assault", "close now", "let them come", "defend", "carry on"
# What is added to each plan's score: a trial is noisy, so it counts how well the plan does on average.
PRIORS = {ASSAULT: 0.0, CLOSE: -0.02, DEFEND: 0.0, CARRY_ON: 0.045}
PATIENCE = 250  # ticks for which a plan waits for the enemy
# What a side that lets the enemy come does better to change in its doctrine, on the tuning arenas.
_DEFENDING = {
    "patience": PATIENCE, "press_after": PATIENCE, "joins_above": 0.73, "outgunned_below": 0.42, "yield_below": 0.3,
    "cover": 0.7,
}  # fmt: skip
_FREE, _FAR = 4, 34  # cells from a site: within the first a unit stands where it likes
_PULL = 0.25  # towards the site, for each cell beyond that
_STRAYED = 7  # cells from the site, beyond which it walks there without looking for cover


class Manoeuvre(NamedTuple):
    kind: str
    site: Point | None = None  # that is to be defended

    @property
    def name(self) -> str:
        return self.kind if self.site is None else f"{self.kind} {self.site}"


def _opening(kind: str, fighter: Fighter) -> list[Tree]:
    """What a plan does until the firing starts."""
    doctrine, fire, every = fighter.doctrine, fighter.fire, fighter.doctrine.every
    is_quiet = (friends_firing(doctrine.helps_within) <= 0) & (firepower() <= 0) & (standoff() < PATIENCE)
    if kind == WAIT:
        return []
    if kind == CLOSE:
        order = hunt(position=closing(doctrine, fighter.gun), every=every, fire=fire, together=True)
        return [when(knows_enemy() & is_quiet, order, every=every)]
    usual = skirmishing(doctrine._replace(nearness=0.1, drawn=0.6), fighter.gun, kind)
    pull = -_PULL * (_FAR - _FREE) * distance_to(GOAL).rising(_FREE, _FAR)
    position = Query(usual.candidates, *usual.terms, pull, margin=usual.margin, name=kind)
    return [
        when((distance_to(GOAL) > _STRAYED) & is_quiet, move(GOAL, within=_FREE, fire=fire), every=every),
        when(is_quiet, hold(position, every=every, fire=fire), every=every),
    ]


@functools.lru_cache(maxsize=256)
def tree_for(kind: str, fighter: Fighter) -> Tree:
    """Every plan but ASSAULT is an assault that waits longer for the enemy to come, with an opening of its own.

    A site is the unit's goal, so that all sites share one tree.
    """
    if kind == ASSAULT:
        return named(kind, attack_with(fighter))
    doctrine = fighter.doctrine._replace(every=fighter.doctrine.every * 2 // 3, **_DEFENDING)  # type: ignore[arg-type]
    patient = fighter._replace(doctrine=doctrine, has_goal=False)
    return named(kind, attack_with(patient, *_opening(kind, patient)))
