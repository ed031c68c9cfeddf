"""Taking the fight to the enemy."""

from defilade.behaviours import Script, Unit, advance, behaviour, hunt


@behaviour(fixed=True)
def assault(unit: Unit) -> Script:
    """Fight to the goal, if there is one, and then hunt."""
    if unit.goal:
        yield advance(unit.goal)
    yield hunt()


@behaviour(fixed=True)
def focus_fire(unit: Unit) -> Script:
    """Assault, with all shooting the weakest enemy until enough shots are aimed at it to kill it."""
    if unit.goal:
        yield advance(unit.goal, fire="focus")
    yield hunt(fire="focus")
