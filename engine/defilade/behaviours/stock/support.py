"""What a unit does with the weapons that it must be told to use, and when it has nothing to fire."""

from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.tree import attempt, named, priority, repeat, sequence, when
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting, UnitType, Weapon
from defilade.orders.move import move
from defilade.orders.positions import hold
from defilade.orders.use import use
from defilade.orders.wait import wait
from defilade.tactics.generators import reachable
from defilade.tactics.measures.exchange import firepower, incoming_fire
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.layers import layer
from defilade.tactics.measures.squad import odds
from defilade.tactics.measures.unit import ended, knows_enemy, sees_enemy, target_firepower, target_range
from defilade.tactics.measures.walking import walk_cost
from defilade.tactics.measures.weapons import best_throw, cooldown, uses_left
from defilade.tactics.query import Query
from defilade.tactics.terms import FRIENDS, GOAL, Condition

EVERY = 3  # ticks between a tree's looks at an option that is running, and half of those at one that is not
SAFE = -20 * layer("danger").rising(0, 0.5)  # a term that keeps a unit out of hazards and blasts
_LEAST_THROW = 0.4  # the share of a grenade's damage that is worth throwing it for
_HOPELESS = 0.1  # odds
_MARGIN = 8  # ticks of an enemy's walk
_NEAR = 6  # cells beyond an enemy's range
_TIME_TO_TREAT = 60  # ticks
_IS_SPENT = uses_left() <= 0

BEHIND_THE_LINE = Query(
    reachable(5),
    -10 * incoming_fire(_MARGIN).rising(0, 0.01),
    -2 * layer("threat").rising(0, 10),
    0.05 * distance_to(),
    -0.1 * distance_to(FRIENDS),
    -0.05 * walk_cost(),
    SAFE,
    margin=0.2,
    name="behind the line",
)


class Kit(NamedTuple):
    """What a tree needs to know of a unit's arms, apart from its gun."""

    weapons: tuple[tuple[str, Weapon], ...]  # those that it must be told to use
    can_run_out: bool  # it has no other that fires for ever

    @classmethod
    def of(cls, kind: UnitType) -> "Kit":
        guns = [each for name, each in kind.arsenal.items() if kind.fires_unasked(name)]
        others = tuple((name, each) for name, each in kind.weapons.items() if not kind.fires_unasked(name))
        return cls(others, all(each.uses for each in guns))

    @property
    def aid(self) -> "Kit":
        return self._replace(weapons=tuple((name, each) for name, each in self.weapons if each.heal))


def _is_time_for(name: str, weapon: Weapon) -> Condition:
    """Grenades and launchers when they pay, smoke on an enemy that it cannot stand up to, and aid in a lull."""
    is_ready, in_range = cooldown(name) <= 1, distance_to().between(weapon.min_range, weapon.range)
    if weapon.heal:
        return (uses_left(name) > 0) & (incoming_fire() <= 0) & (firepower() <= 0)
    if weapon.smoke:
        is_helpless = (firepower() <= 0) | (odds() < _HOPELESS)
        return is_ready & in_range & (incoming_fire() > 0) & is_helpless
    if weapon.fuse:
        return is_ready & (best_throw(name) >= _LEAST_THROW * weapon.damage)
    return is_ready & sees_enemy() & in_range


def kit_options(kit: Kit, fire: bool | Targeting = True) -> list[Tree]:
    options = []
    for name, weapon in kit.weapons:
        order = use(name, ticks=EVERY * (5 if weapon.heal else 2) + weapon.aim, fire=fire)
        options.append(named(f"using {name}", when(_is_time_for(name, weapon), order, every=EVERY)))
    return options


def keeping_back(kit: Kit) -> list[Tree]:
    """The option of staying out of the enemy's reach, for a unit that may have nothing to fire."""
    if not kit.can_run_out:
        return []
    is_near = knows_enemy() & (target_firepower() > 0) & (distance_to() - target_range() <= _NEAR)
    return [named("keeping back", when(_IS_SPENT & is_near, hold(BEHIND_THE_LINE, every=4), every=4))]


def out_of_the_fight(kit: Kit, has_goal: bool) -> list[Tree]:
    """Options that take over an assault once a unit has nothing to fire."""
    if not kit.can_run_out:
        return []
    follow = sequence(_IS_SPENT, move(FRIENDS, within=3, ticks=12), wait(4))
    go_on = sequence(*[attempt(move(GOAL))] * has_goal, wait(20))
    return [*keeping_back(kit), named("following", follow), when(_IS_SPENT, go_on)]


def tending(kit: Kit) -> list[Tree]:
    """Steps that treat every hurt friend in sight, and then succeed."""
    return [
        named(f"using {name}", repeat(attempt(use(name, ticks=_TIME_TO_TREAT)), until=~ended(Event.DONE)))
        for name, _ in kit.aid.weapons
    ]


def cut_short(usual: Tree, *options: Tree) -> Tree:
    """`usual`, but for when one of `options` can act. With any, it never ends."""
    return priority(*options, usual, every=2 * EVERY) if options else usual
