"""Staying put, and going places."""

import itertools

from defilade import behaviours as orders
from defilade.behaviours import Event, Script, Unit, behaviour


@behaviour(fixed=True)
def stand(unit: Unit) -> Script:
    """Stay and fire."""
    yield orders.wait()


@behaviour(fixed=True, needs_goal=True)
def move(unit: Unit, to: tuple[int, int] | None = None) -> Script:
    """Travel to the goal and gather there. If the way is shut, wait by it until it opens."""
    while Event.FAILED in (yield orders.move(to or unit.goal or unit.home)):
        yield orders.wait(until=Event.TERRAIN_CHANGED)


@behaviour(fixed=True)
def patrol(unit: Unit, points: list[tuple[int, int]] | None = None, pause: int = 8) -> Script:
    """Go round `points`, or between home and the goal, fighting what it meets and pausing at each."""
    for point in itertools.cycle(points or [unit.goal or unit.home, unit.home]):
        yield orders.advance(point)
        yield orders.wait(max(pause, 1))
