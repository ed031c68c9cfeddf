"""What the stock behaviours need to know of a unit that fights."""

from typing import NamedTuple

from defilade.behaviours.stock.support import Kit
from defilade.behaviours.views import Unit
from defilade.ecs.specs import Targeting

_LEAST_FIREPOWER = 1e-3


class Fighter(NamedTuple):
    """Units that agree in it share one tree."""

    firepower: float
    range: float
    speed: float
    kit: Kit
    fire: bool | Targeting
    has_goal: bool
    # The parts of an assault that can be switched off.
    cohesion: bool = True
    cover: bool = True
    influence: bool = True

    @classmethod
    def of(cls, unit: Unit, fire: Targeting = "deadliest") -> "Fighter | None":
        """None if it has nothing to fight with, or nobody to fight. Its squad's own targeting wins over `fire`."""
        kind, weapon = unit.type, unit.type.main_weapon
        if weapon is None or not unit.team.rivals:
            return None
        firepower, fires = max(weapon.firepower, _LEAST_FIREPOWER), unit.targeting is not None or fire
        return cls(firepower, unit.effective_range, kind.speed, Kit.of(kind), fires, unit.goal is not None)
