"""Taking the fight to the enemy."""

import functools

from defilade.behaviours import FIRING_POSITION, Event, Targeting, Tree, Unit, advance, behaviour, hunt, wait
from defilade.behaviours.tree import fallback, repeat, sequence
from defilade.tactics import GOAL, Query, ended


@functools.lru_cache(maxsize=64)
def fight_through(
    has_goal: bool, position: Query = FIRING_POSITION, every: int = 20, fire: bool | Targeting = True
) -> Tree:
    """An assault with a query of one's own for the firing position."""
    fight = hunt(position=position, every=every, fire=fire)
    if not has_goal:
        return sequence(fight)
    # If the way is shut, fight from here until it opens. With nobody to fight, the hunt is DONE at once.
    meanwhile = sequence(
        hunt(position=position, every=every, fire=fire, until=Event.TERRAIN_CHANGED),
        ended(Event.DONE),
        wait(until=Event.TERRAIN_CHANGED),
    )
    push_on = fallback(advance(GOAL, position=position, every=every, fire=fire), meanwhile)
    return sequence(repeat(push_on, until=ended(Event.DONE)), fight)


@behaviour
def assault(unit: Unit) -> Tree:
    """Fight to the goal, if there is one, and then hunt."""
    return fight_through(unit.goal is not None)


@behaviour
def focus_fire(unit: Unit) -> Tree:
    """Assault, with all shooting the weakest enemy until enough shots are aimed at it to kill it."""
    return fight_through(unit.goal is not None, fire="focus")
