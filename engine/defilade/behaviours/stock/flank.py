"""Going round the enemy's cover."""

import functools

from defilade.behaviours import Event, Script, Unit, attack, behaviour, hunt, move, take
from defilade.tactics import SELF, TARGET, Query, flank_angle, layer, line_of_fire, range_to, ring, spacing, travel_cost


@functools.lru_cache(maxsize=64)
def _flank_position(weapon_range: float, degrees: float) -> Query:
    return Query(
        ring(TARGET, weapon_range / 2, weapon_range),
        flank_angle(TARGET, front=SELF).at_least(degrees),
        line_of_fire(TARGET).required(),
        2 * flank_angle(TARGET, front=SELF).rising(degrees, degrees + 40),
        range_to(TARGET),
        -layer("exposure"),
        -0.03 * travel_cost(),
        -20 * layer("danger").rising(0, 0.5),
        0.5 * spacing(2),
        name="flank",
    )


@behaviour
def flank(unit: Unit, degrees: float = 100) -> Script:
    """Head for the goal. On finding an enemy, go at least `degrees` round it by a safe way, then attack."""
    if unit.goal:
        yield move(unit.goal, until=Event.ENEMY_SEEN)
    if not unit.nearest_enemy:
        yield hunt(until=Event.ENEMY_SEEN)
    if unit.type.weapon and (enemy := unit.nearest_enemy):
        yield take(_flank_position(unit.type.weapon.range, degrees), target=enemy)
        yield attack(enemy)
    yield hunt()
