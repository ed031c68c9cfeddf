"""Taking the fight to the enemy."""

import functools
from typing import Any

from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.fighting import Fighter
from defilade.behaviours.stock.support import EVERY, Kit, cut_short, kit_options, out_of_the_fight
from defilade.behaviours.stock.travel import AWAIT_A_WAY
from defilade.behaviours.tree import attempt, fallback, jointly, priority, repeat, sequence, wary, when
from defilade.behaviours.views import Unit
from defilade.ecs.interrupts import Event
from defilade.ecs.specs import Targeting
from defilade.orders.advance import advance
from defilade.orders.hunt import hunt
from defilade.orders.queries import FIRING_POSITION
from defilade.tactics.generators import reachable
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.sight import line_of_fire
from defilade.tactics.measures.squad import has_role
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
    return wary(priority(*kit_options(kit), *out_of_the_fight(kit, has_goal), every=2 * EVERY))


def without_fighting(unit: Unit) -> Tree:
    """An assault by a unit that has nothing to fight with, or nobody to fight."""
    has_goal = unit.goal is not None
    return _unarmed(Kit.of(unit.type), has_goal) if unit.team.rivals else wary(fight_through(has_goal))


@functools.lru_cache(maxsize=256)
def attack_with(fighter: Fighter, *tactics: Tree, approach: Tree | None = None) -> Tree:
    """An assault, cut short by the first of `tactics` that can act. Out of contact, `approach` leads to the goal."""
    options = [*kit_options(fighter.kit, fighter.fire), *out_of_the_fight(fighter.kit, fighter.has_goal), *tactics]
    on_the_way = [when(~has_role(), approach, every=EVERY)] if approach else []
    through = functools.partial(fight_through, fire=fighter.fire, together=fighter.cohesion)
    tree = cut_short(through(False), *options)
    if fighter.has_goal and (options or approach):
        # A priority list begins an option afresh after each interruption, so the goal must be dropped from outside it.
        go = cut_short(through(True), *options, *on_the_way)
        has_arrived = ended(Event.DONE) & (distance_to(GOAL) <= _AT_THE_GOAL)
        tree = sequence(attempt(when(~has_arrived, go, every=2 * EVERY)), tree)
    elif fighter.has_goal:
        tree = through(True)
    return wary(jointly(tree, cover=fighter.cover, influence=fighter.influence))


@behaviour(per_type=True)
def assault(unit: Unit, cohesion: bool = True, cover: bool = True, focus: bool = True, influence: bool = True) -> Tree:
    """A tree in which `unit` fights its way to its goal, if it has one, and then hunts, by its squad's plan.

    Each of these can be switched off:

    - `cohesion`: it keeps together with its friends on the way.
    - `cover`: the plan counts cover, its own and the enemy's.
    - `focus`: it shoots the deadliest enemy, and not just the nearest.
    - `influence`: the plan counts the enemy's fire.
    """
    fighter = Fighter.of(unit, "deadliest" if focus else "nearest")
    if fighter is None:
        return without_fighting(unit)
    return attack_with(fighter._replace(cohesion=cohesion, cover=cover, influence=influence))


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
