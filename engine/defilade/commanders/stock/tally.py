"""Keeping count of an enemy that is only partly seen."""

import math
from typing import NamedTuple

from defilade.behaviours import Enemy
from defilade.commanders import Headquarters
from defilade.commanders.stock.strength import strength


class Tally(NamedTuple):
    enemies: dict[str, Enemy]  # those that the team knows of now
    unseen: float  # the strength of those that it must expect besides


def tally_of(hq: Headquarters) -> Tally:
    """It takes the enemy to have begun as strong as its own side, and keeps its count in `hq.memory["tally"]`."""
    team = hq.team
    if "tally" not in hq.memory:
        side = [unit for each in (team, *team.allies) for unit in each.units if team.rivals]
        hq.memory["tally"] = {
            "expected": math.fsum(strength(unit, unit.type.health) for unit in side),
            "met": {},
            "lost": {},
        }
    kept, enemies = hq.memory["tally"], {enemy.name: enemy for enemy in team.enemies}
    met, lost = kept["met"], kept["lost"]
    for name, (_, left, was_in_view) in met.items():
        if name not in enemies and was_in_view:  # a contact that had merely gone out of sight would be remembered
            lost[name] = 0.0
        elif name not in enemies:
            lost.setdefault(name, left)
    for name, enemy in enemies.items():
        met[name] = strength(enemy, enemy.type.health), strength(enemy), enemy.visible
        lost.pop(name, None)
    never_met = max(kept["expected"] - math.fsum(whole for whole, *_ in met.values()), 0.0)
    return Tally(enemies, never_met + math.fsum(lost.values()))
