"""Morale: a unit that is hurt, or whose team is dying, routs, and rallies once it has recovered."""

from dataclasses import dataclass

import defilade as dl


@dl.component
@dataclass
class Morale:
    """`value` runs from 0 to 1. The unit routs below `routs_below`, and rallies at `rallies_at`.

    Losing all its health would cost it `wounds`, and losing its whole team `losses`. It regains `recovery` in each tick
    that it sees no enemy, and a quarter of that in others.
    """

    value: float = 1
    routs_below: float = 0.3
    rallies_at: float = 0.7
    wounds: float = 1
    losses: float = 0.6
    recovery: float = 0.005
    is_routed: bool = False
    last_health: float = 0
    last_team_size: int = 0


@dl.system("outcome", each=Morale)
def waver(unit: dl.Unit) -> None:
    """Lower morale by this tick's wounds and losses, and let it recover."""
    morale = unit.component(Morale)
    if morale is not None:
        wounds = max(morale.last_health - unit.health, 0.0) / unit.type.health
        losses = max(morale.last_team_size - unit.team.size, 0) / max(morale.last_team_size, 1)
        recovery = morale.recovery / 4 if unit.sees_enemy else morale.recovery
        morale.value = min(max(morale.value - morale.wounds * wounds - morale.losses * losses + recovery, 0.0), 1.0)
        morale.is_routed = morale.value < (morale.rallies_at if morale.is_routed else morale.routs_below)
        morale.last_health, morale.last_team_size = unit.health, unit.team.size


def unless_routed(usual: dl.Tree) -> dl.Tree:
    """A tree that runs for home, without firing, while the unit is routed, and otherwise is `usual`."""
    flee = dl.tree.named("routed", dl.tree.sequence(dl.tree.attempt(dl.move(dl.HOME, fire=False)), dl.wait()))
    return dl.tree.priority(dl.tree.when(dl.field(Morale, "is_routed"), flee), usual)


@dl.behaviour(per_type=True)
def with_morale(unit: dl.Unit, of: str = "assault") -> dl.Tree:
    """The stock behaviour called `of`, for as long as `unit` is not routed."""
    if of not in dl.stock.__all__:
        raise dl.DefiladeError(f"of must be a stock behaviour, such as 'guard', not {of!r}")
    return unless_routed(getattr(dl.stock, of)(unit))
