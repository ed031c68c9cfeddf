"""What a unit is worth in a fight."""

import math

from defilade.behaviours import Enemy, Unit
from defilade.ecs.specs import UnitType

_LEAST_FIREPOWER = 0.1  # the unarmed can still stand in an objective, or draw fire


def firepower_of(kind: UnitType) -> float:
    """The damage a tick of its main weapon; never 0."""
    weapon = kind.main_weapon
    return max(0.0 if weapon is None else weapon.firepower, _LEAST_FIREPOWER)


def strength(unit: Unit | Enemy, health: float | None = None) -> float:
    """√(health × damage a tick). By Lanchester's square law, of two armies the one with the greater sum wins."""
    return math.sqrt((unit.health if health is None else health) * firepower_of(unit.type))
