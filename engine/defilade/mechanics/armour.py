"""Armour, which takes a fixed amount off each blow."""

from dataclasses import dataclass

import defilade as dl


@dl.component
@dataclass
class Armour:
    """Each blow loses `value`, less its shooter's `Piercing`, but the share `least` of it always gets through."""

    value: float = 3
    least: float = 0.1


@dl.component
@dataclass
class Piercing:
    """The unit's weapons ignore `value` of a target's armour."""

    value: float = 3


@dl.damage_rule
def armour(hit: dl.Hit) -> float:
    """What is left of a blow after the target's armour."""
    worn = hit.target.component(Armour)
    if worn is None:
        return hit.amount
    stops, shooter = worn.value, hit.shooter
    if shooter is not None:
        piercing = shooter.component(Piercing)
        if piercing is not None:
            stops = max(stops - piercing.value, 0.0)
    return max(hit.amount - stops, hit.amount * worn.least)
