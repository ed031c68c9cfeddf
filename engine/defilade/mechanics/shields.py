"""Shields, which take damage in place of health and recharge when they are left alone."""

from dataclasses import dataclass

import defilade as dl


@dl.component
@dataclass
class Shield:
    """It holds `capacity`, less what is `spent`. From `delay` ticks after a blow it regains `recharge` a tick."""

    capacity: float = 40
    recharge: float = 1
    delay: int = 30
    spent: float = 0
    struck_at: int = 0


@dl.damage_rule
def absorb(hit: dl.Hit) -> float:
    """What is left of a blow after the target's shield has taken all that it can."""
    shield = hit.target.component(Shield)
    if shield is None:
        return hit.amount
    absorbed = min(hit.amount, max(shield.capacity - shield.spent, 0.0))
    shield.spent += absorbed
    shield.struck_at = hit.tick
    return hit.amount - absorbed


@dl.system("outcome", each=Shield)
def recharge(unit: dl.Unit) -> None:
    """Refill a shield that has been left alone for long enough."""
    shield = unit.component(Shield)
    if shield is not None and unit.tick - shield.struck_at >= shield.delay:
        shield.spent = max(shield.spent - shield.recharge, 0.0)
