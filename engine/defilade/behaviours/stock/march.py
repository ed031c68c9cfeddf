"""Going places in formation."""

import functools

from defilade import behaviours as orders
from defilade.behaviours import Formation, Tree, Unit, behaviour
from defilade.behaviours.stock.travel import until_there
from defilade.behaviours.tree import sequence
from defilade.tactics import GOAL
from defilade.tactics.terms import Place, as_place


@functools.lru_cache(maxsize=64)
def _by_way_of(places: tuple[Place, ...], formation: Formation, spacing: int) -> Tree:
    return sequence(*(until_there(orders.march(place, formation, spacing)) for place in places))


@behaviour(needs_goal=True)
def march(
    unit: Unit, formation: Formation = "column", spacing: int = 2, points: list[tuple[int, int]] | None = None
) -> Tree:
    """A tree in which `unit` travels to its goal in `formation` with its squad, and stands there in it.

    That is "column", "line" or "wedge", with `spacing` steps between neighbours. It first goes to each of `points`, and
    forms up there. If the way is shut, it waits by it until it opens.
    """
    return _by_way_of((*map(as_place, points or ()), GOAL), formation, spacing)
