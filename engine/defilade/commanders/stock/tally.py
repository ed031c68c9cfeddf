"""What a unit is worth in a fight, and keeping count of an enemy that is only partly seen."""

import math
from typing import NamedTuple

from defilade.behaviours.views import Enemy, Unit
from defilade.commanders import Headquarters
from defilade.ecs.specs import UnitType
from defilade.grid.checks import Point

_LEAST_FIREPOWER = 0.1  # the unarmed can still stand in an objective, or draw fire


def firepower_of(kind: UnitType) -> float:
    """The damage a tick of its main weapon; never 0."""
    weapon = kind.main_weapon
    return max(0.0 if weapon is None else weapon.firepower, _LEAST_FIREPOWER)


def strength(unit: Unit | Enemy, health: float | None = None) -> float:
    """√(health × damage a tick). By Lanchester's square law, of two armies the one with the greater sum wins."""
    return math.sqrt((unit.health if health is None else health) * firepower_of(unit.type))


class Tally(NamedTuple):
    enemies: dict[str, Enemy]  # those that the team knows of now
    unseen: float  # the strength of those that it must expect besides
    missing: list[tuple[str, float]]  # the type and the health of each of those
    forgotten: list[tuple[Point, float]]  # where each of those that it has met was last seen, and its strength


class _Fighter(NamedTuple):
    type_name: str
    health: float
    strength: float


def _fighter(unit: Unit | Enemy, health: float) -> _Fighter:
    return _Fighter(unit.type_name, health, strength(unit, health))


def _strike_off(expected: list[_Fighter], enemy: Enemy) -> None:
    """Remove from `expected` one of the enemy's type, or failing that the one nearest it in strength."""
    whole = strength(enemy, enemy.type.health)
    if expected:
        expected.remove(min(expected, key=lambda each: (each.type_name != enemy.type_name, abs(each.strength - whole))))


def tally_of(hq: Headquarters) -> Tally:
    """It takes the enemy to have begun with an army like its own side's, and keeps count in `hq.memory["tally"]`."""
    team = hq.team
    if "tally" not in hq.memory:
        side = [unit for each in (team, *team.allies) for unit in each.units if team.rivals]
        hq.memory["tally"] = {"expected": [_fighter(unit, unit.type.health) for unit in side], "met": {}}
    expected, met = hq.memory["tally"]["expected"], hq.memory["tally"]["met"]
    enemies = {enemy.name: enemy for enemy in team.enemies}
    for name, enemy in enemies.items():
        if name not in met:
            _strike_off(expected, enemy)
        met[name] = _fighter(enemy, enemy.health), enemy.visible, enemy.position
    # One that was in view and is gone is dead: a contact that had merely gone out of sight would be remembered.
    lost = [(each, at) for name, (each, was_in_view, at) in met.items() if name not in enemies and not was_in_view]
    missing, forgotten = expected + [each for each, _ in lost], [(at, each.strength) for each, at in lost]
    return Tally(enemies, math.fsum(each.strength for each in missing), [each[:2] for each in missing], forgotten)
