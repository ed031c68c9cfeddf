"""Taking the fight to the enemy."""

import functools
from typing import Any

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.doctrine import DOCTRINE, Doctrine
from defilade.behaviours.stock.fighting import Fighter, firefight, in_contact, rallying
from defilade.behaviours.stock.positions import closing
from defilade.behaviours.stock.support import Kit, cut_short, kit_options, out_of_the_fight
from defilade.behaviours.stock.travel import AWAIT_A_WAY
from defilade.behaviours.tree import attempt, fallback, named, priority, repeat, sequence, wary, when
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.orders.advance import advance
from defilade.orders.hunt import hunt
from defilade.orders.queries import FIRING_POSITION
from defilade.tactics.generators import reachable
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.sight import line_of_fire
from defilade.tactics.measures.unit import ended
from defilade.tactics.query import Query
from defilade.tactics.terms import GOAL

_AT_THE_GOAL = 3  # cells
_ON_THE_SPOT = Query(reachable(0), line_of_fire().required(), name="on the spot")


@functools.lru_cache(maxsize=64)
def fight_through(
    has_goal: bool,
    position: Query = FIRING_POSITION,
    every: int = 20,
    fire: bool | Targeting = True,
    together: bool = False,
) -> Tree:
    """Go at each enemy on the way to the goal, and then hunt, with a query of one's own for the firing position."""
    how: dict[str, Any] = {"position": position, "every": every, "fire": fire, "together": together}
    if not has_goal:
        return sequence(hunt(**how))
    # If the way is shut, fight from here until it opens. With nobody to fight, the hunt is DONE at once.
    meanwhile = attempt(sequence(hunt(**how, until=Event.TERRAIN_CHANGED), ended(Event.DONE), AWAIT_A_WAY))
    go = advance(GOAL, **how)
    return sequence(fallback(go, repeat(sequence(meanwhile, attempt(go)), until=ended(Event.DONE))), hunt(**how))


@functools.lru_cache(maxsize=64)
def _unarmed(kit: Kit, has_goal: bool) -> Tree:
    return wary(priority(*kit_options(kit), *out_of_the_fight(kit, has_goal), every=2 * DOCTRINE.every))


def without_fighting(unit: Unit) -> Tree:
    """An assault by a unit that has nothing to fight with, or nobody to fight."""
    has_goal = unit.goal is not None
    return _unarmed(Kit.of(unit.type), has_goal) if unit.team.rivals else wary(fight_through(has_goal))


@functools.lru_cache(maxsize=256)
def attack_with(fighter: Fighter, *tactics: Tree, approach: Tree | None = None) -> Tree:
    """An assault, cut short by the first of `tactics` that can act. Out of contact, `approach` leads to the goal."""
    doctrine = fighter.doctrine
    first = [*kit_options(fighter.kit, doctrine, fighter.fire), *out_of_the_fight(fighter.kit, fighter.has_goal)]
    options, position = [*first, *tactics, *rallying(fighter), firefight(fighter)], closing(doctrine, fighter.gun)

    def phase(has_goal: bool) -> Tree:
        press_on = fight_through(has_goal, position, doctrine.close_every, fighter.fire, doctrine.cohesion)
        on_the_way = [when(~in_contact(fighter), approach, every=doctrine.every)] if has_goal and approach else []
        return priority(*options, *on_the_way, named("pressing on", press_on), every=2 * doctrine.every)

    if not fighter.has_goal:
        return wary(phase(False))
    # A priority list begins an option afresh after each fight, so the goal must be dropped from outside it.
    has_arrived = ended(Event.DONE) & (distance_to(GOAL) <= _AT_THE_GOAL)
    return wary(sequence(attempt(when(~has_arrived, phase(True), every=2 * doctrine.every)), phase(False)))


@behaviour(per_type=True)
def assault(unit: Unit, cohesion: bool = True, cover: bool = True, focus: bool = True, influence: bool = True) -> Tree:
    """A tree in which `unit` fights its way to its goal, if it has one, and then hunts.

    Each of these can be switched off:

    - `cohesion`: it keeps together with its friends on the way.
    - `cover`: in contact, it fights from cover.
    - `focus`: it shoots the deadliest enemy, and not just the nearest.
    - `influence`: it keeps to the edge of the enemy's range, closes in where friendly influence beats the threat, and
      gives ground where that is much weaker.
    """
    doctrine = Doctrine(cohesion=cohesion, uses_cover=cover, uses_balance=influence, uses_exposure=influence)
    fighter = Fighter.of(unit, doctrine, "deadliest" if focus else "nearest")
    return without_fighting(unit) if fighter is None else attack_with(fighter)


@behaviour(per_type=True)
def focus_fire(unit: Unit) -> Tree:
    """An assault in which `unit` shoots the weakest enemy, until enough shots are aimed at that one to kill it."""
    fighter = Fighter.of(unit)
    return without_fighting(unit) if fighter is None else attack_with(fighter._replace(fire="focus"))


@functools.lru_cache(maxsize=64)
def _rush(kit: Kit, has_goal: bool, has_rivals: bool) -> Tree:
    charge = fight_through(has_goal, _ON_THE_SPOT, every=2, fire="weakest")
    options = [*kit_options(kit.aid), *out_of_the_fight(kit, has_goal)] if has_rivals else []
    return wary(cut_short(charge, *options))


@behaviour(per_type=True)
def rush(unit: Unit) -> Tree:
    """A tree in which `unit` walks at the nearest enemy and shoots the weakest in range, ignoring cover and friends."""
    return _rush(Kit.of(unit.type), unit.goal is not None, bool(unit.team.rivals))
