"""The term that scores the shot at TARGET itself."""

from defilade.compiled import F64
from defilade.ecs.arms import can_hit
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import TacticalParts
from defilade.ecs.state import contact_of, team_of
from defilade.tactics.aiming import chance_of_shot
from defilade.tactics.declaring import Parameters, measure
from defilade.tactics.measuring import NEAREST_TARGET, fill
from defilade.tactics.terms import Term


@measure("hit_chance", target_use=NEAREST_TARGET)
def _hit_chance(state: TacticalParts, given: Parameters, values: F64) -> None:
    context, slot, target = state.context, state.context.slot, state.context.target
    if target == NOBODY or not can_hit(state, state.weapon[slot], target):
        fill(state, values, 0.0)
        return
    team, weapon = team_of(state, slot), state.weapon[slot]
    cell = int(contact_of(state, team, target).cell)
    for index in range(context.passing_count):
        which = context.passing[index]
        values[which] = max(
            chance_of_shot(state, team, slot, context.candidates[which].cell, weapon, target, cell), 0.0
        )


def hit_chance() -> Term:
    """The chance that the unit's main weapon would hit TARGET, where that was last known: 0 with no shot.

    It counts accuracy, falloff, the target's cover and your hit rules, but not suppression or being on the move.
    """
    return _hit_chance("hit_chance()")
