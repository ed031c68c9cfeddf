"""A mob."""

from defilade.behaviours import Tree, Unit, behaviour
from defilade.behaviours.stock.assault import fight_through
from defilade.tactics import Query, line_of_fire, reachable

_ON_THE_SPOT = Query(reachable(0), line_of_fire().required(), name="on the spot")


@behaviour(per_type=True)
def rush(unit: Unit) -> Tree:
    """A tree in which `unit` walks at the nearest enemy and shoots the weakest in range, ignoring cover and friends."""
    return fight_through(unit.goal is not None, _ON_THE_SPOT, every=2, fire="weakest")
