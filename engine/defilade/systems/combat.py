"""Units shoot."""

from defilade.compiled import helper, kernel
from defilade.ecs.columns import HOLD, HOLD_FIRE, NOBODY, UNSEEN
from defilade.ecs.state import State, contact_of
from defilade.grid.cover import direction_between
from defilade.systems.compiled import CompiledSystem
from defilade.systems.weapons import fire, may_have_target, pick_target


@helper
def _give_away(state: State, shooter: int, team: int) -> None:
    """A team that is shot at learns where from."""
    unit, contact = state.units[shooter], contact_of(state, team, shooter)
    if contact.seen_at != state.tick:
        contact.known, contact.cell, contact.facing, contact.noticed_at = True, unit.cell, unit.facing, state.tick
        if contact.seen_at == UNSEEN:
            contact.health = state.kinds[unit.kind].health


@kernel
def _fight(state: State) -> None:
    for row in range(len(state.units)):
        unit = state.units[row]
        kind = state.kinds[unit.kind]
        if not (unit.alive and kind.weapon_reach and unit.ready_at <= state.tick):
            continue
        target = NOBODY
        if unit.targeting != HOLD_FIRE and may_have_target(state, unit, kind):
            target = pick_target(state, row, unit.cell, unit.team, kind, unit.targeting)
        if target != NOBODY:
            unit.facing = direction_between(unit.cell, state.units[target].cell, state.grid)
            unit.ready_at = state.tick + kind.cooldown
            fire(state, row, unit.cell, unit.team, kind, target)
            _give_away(state, row, state.units[target].team)
        elif unit.target != NOBODY and unit.order >= HOLD:
            unit.think_at = state.tick  # it has lost its shot, so its position is no good
        unit.target = target


class CombatSystem(CompiledSystem):
    def __init__(self, state: State) -> None:
        super().__init__(_fight, state)
