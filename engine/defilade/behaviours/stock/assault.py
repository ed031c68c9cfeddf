"""Taking the fight to the enemy."""

from defilade.behaviours import FIRING_POSITION, Event, Script, Targeting, Unit, advance, behaviour, hunt, wait
from defilade.tactics import Query


def fight_through(
    unit: Unit, position: Query = FIRING_POSITION, every: int = 20, fire: bool | Targeting = True
) -> Script:
    """An assault with a query of one's own for the firing position."""
    while unit.goal and Event.FAILED in (yield advance(unit.goal, position=position, every=every, fire=fire)):
        # The way is shut, so fight from here until it opens.
        if Event.DONE in (yield hunt(position=position, every=every, fire=fire, until=Event.TERRAIN_CHANGED)):
            yield wait(until=Event.TERRAIN_CHANGED)
    yield hunt(position=position, every=every, fire=fire)


@behaviour(fixed=True)
def assault(unit: Unit) -> Script:
    """Fight to the goal, if there is one, and then hunt."""
    yield from fight_through(unit)


@behaviour(fixed=True)
def focus_fire(unit: Unit) -> Script:
    """Assault, with all shooting the weakest enemy until enough shots are aimed at it to kill it."""
    yield from fight_through(unit, fire="focus")
