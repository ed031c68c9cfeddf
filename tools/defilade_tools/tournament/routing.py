"""The league's rule that makes morale bind every player, whether or not its behaviour heeds it."""

import defilade as dl
from defilade.mechanics.morale import Morale


@dl.hit_rule
def routed_units_miss(shot: dl.Shot) -> float:
    """A unit that has routed hits nothing until it rallies."""
    shooter = shot.shooter
    if shooter is not None:
        morale = shooter.component(Morale)
        if morale is not None and morale.is_routed:
            return 0.0
    return shot.chance
