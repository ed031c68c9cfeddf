"""The plans that `look_ahead` chooses between."""

import functools
from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.stock.assault import attack_with
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import EVERY, SAFE
from defilade.behaviours.tree import named, priority, wary, when
from defilade.grid.checks import Point
from defilade.orders.hunt import hunt
from defilade.orders.positions import hold
from defilade.tactics.generators import ring
from defilade.tactics.measures.exchange import firepower
from defilade.tactics.measures.geometry import cover_from, distance_to
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.sight import openness
from defilade.tactics.measures.squad import has_role
from defilade.tactics.measures.unit import friends_firing, knows_enemy, standoff
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL

ASSAULT, CLOSE, DEFEND, CARRY_ON = "assault", "close now", "defend", "carry on"
# What is added to each plan's score: a trial is noisy, so it counts how well the plan does on average.
PRIORS = {ASSAULT: 0.0, CLOSE: -0.02, DEFEND: 0.0, CARRY_ON: 0.045}
PATIENCE = 250  # ticks for which a plan waits for the enemy
_FREE = 4  # cells from a site, within which a unit stands where it likes
_HELPS_WITHIN = 12  # cells
_POST = Query(
    ring(GOAL, 0, _FREE),
    2 * cover_from(),
    0.5 * layer("cover"),
    0.5 * openness(),
    -0.1 * distance_to(GOAL),
    -0.03 * walk_cost(),
    SAFE,
    margin=0.3,
    name=DEFEND,
)


class Manoeuvre(NamedTuple):
    kind: str
    site: Point | None = None  # that is to be defended

    @property
    def name(self) -> str:
        return self.kind if self.site is None else f"{self.kind} {self.site}"


@functools.lru_cache(maxsize=256)
def tree_for(kind: str, fighter: Fighter) -> Tree:
    """An assault, after an opening that lasts until the squad's plan takes over, or for CLOSE until the firing starts.

    A site is the unit's goal, so that all sites share one tree.
    """
    if kind == ASSAULT:
        return named(kind, attack_with(fighter))
    is_patient, afterwards = standoff() < PATIENCE, fighter._replace(has_goal=False)
    if kind == DEFEND:
        opening = when(~has_role() & is_patient, hold(_POST, every=4 * EVERY, fire=fighter.fire), every=1)
        return named(kind, attack_with(afterwards, opening))
    is_quiet = (friends_firing(_HELPS_WITHIN) <= 0) & (firepower() <= 0) & is_patient
    opening = when(knows_enemy() & is_quiet, hunt(every=EVERY, fire=fighter.fire, together=True), every=EVERY)
    return named(kind, priority(wary(opening), attack_with(afterwards), every=EVERY))
