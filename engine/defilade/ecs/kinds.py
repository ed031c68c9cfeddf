"""From a unit type to the row that kernels read."""

import math

from defilade.ecs.specs import UnitType, Weapon
from defilade.grid.sight import reach_of

_UNARMED = Weapon(range=0, damage=0, accuracy=0)
_HEAT_FOR_DAMAGE = 1.5
_HEAT_BEYOND_RANGE = 2
_LONGEST_STEP = 10_000


def heat_of(unit_type: UnitType) -> tuple[float, float]:
    """Strength and radius. Strength is the root of damage a tick, as the curve grows sharper with strength."""
    if unit_type.heat is not None:
        return unit_type.heat.strength, unit_type.heat.radius
    weapon = unit_type.weapon or _UNARMED
    damage_a_tick = weapon.damage * weapon.accuracy / weapon.cooldown
    return min(_HEAT_FOR_DAMAGE * math.sqrt(damage_a_tick), 10), weapon.range + _HEAT_BEYOND_RANGE


def decay_for(strength: float, radius: float, neighbours: int) -> float:
    return strength / (neighbours * radius) or 1.0


def kind_fields(unit_type: UnitType, neighbours: int) -> dict[str, float]:
    weapon = unit_type.weapon or _UNARMED
    strength, radius = heat_of(unit_type)
    return {
        "health": unit_type.health,
        "speed": unit_type.speed,
        "step_ticks": math.ceil(1 / max(unit_type.speed, 1 / _LONGEST_STEP)),
        "sight_reach": reach_of(unit_type.sight),
        "weapon_reach": reach_of(weapon.range),
        "view_reach": reach_of(max(unit_type.sight, weapon.range)),
        "splash_reach": reach_of(weapon.splash),
        "heat_strength": strength,
        "heat_decay": decay_for(strength, radius, neighbours),
    } | {name: getattr(weapon, name) for name in ("range", "damage", "accuracy", "cooldown", "falloff", "suppression")}
