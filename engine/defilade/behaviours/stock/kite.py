"""Shooting from beyond the enemy's reach."""

from defilade.behaviours import Tree, Unit, behaviour
from defilade.behaviours.stock.assault import fight_through
from defilade.tactics import (
    TARGET,
    Query,
    enemy_distance,
    layer,
    line_of_fire,
    openness,
    range_to,
    reachable,
    walk_cost,
)

KITE = Query(
    reachable(4),
    range_to(TARGET).at_most(1.25),
    line_of_fire(TARGET),
    0.8 * enemy_distance(14),
    -8 * range_to(TARGET).rising(1, 1.25),
    3 * openness(),
    -0.1 * walk_cost(),
    -20 * layer("danger").rising(0, 0.5),
    margin=0.3,
    name="kite",
)


@behaviour
def kite(unit: Unit) -> Tree:
    """Assault from the edge of its range, giving ground towards open space as the enemy closes."""
    return fight_through(unit.goal is not None, KITE, every=3)
