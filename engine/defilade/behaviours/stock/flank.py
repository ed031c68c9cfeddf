"""Going round the enemy's cover."""

import functools

from defilade.behaviours import Event, Tree, Unit, attack, behaviour, hunt, move, take
from defilade.behaviours.tree import attempt, branch, named, sequence
from defilade.tactics import (
    GOAL,
    SELF,
    TARGET,
    Query,
    flank_angle,
    knows_enemy,
    layer,
    line_of_fire,
    range_to,
    ring,
    spacing,
    travel_cost,
)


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


@functools.lru_cache(maxsize=64)
def _go_round(has_goal: bool, weapon_range: float, degrees: float) -> Tree:
    steps = [attempt(move(GOAL, until=Event.ENEMY_SEEN))] if has_goal else []
    steps.append(branch(~knows_enemy(), hunt(until=Event.ENEMY_SEEN)))
    if weapon_range:
        go_round = named("going round", attempt(take(_flank_position(weapon_range, degrees), target=TARGET)))
        steps.append(attempt(sequence(knows_enemy(), go_round, attack(TARGET))))
    return sequence(*steps, hunt())


@behaviour
def flank(unit: Unit, degrees: float = 100) -> Tree:
    """Head for the goal. On finding an enemy, go at least `degrees` round it by a safe way, then attack."""
    weapon = unit.type.main_weapon
    return _go_round(unit.goal is not None, weapon.range if weapon else 0, degrees)
