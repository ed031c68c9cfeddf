"""Aid, which at once gives health to the friends round a cell, with a "heal" event for each."""

from collections.abc import Callable
from typing import Annotated

from defilade.ecs.weapon_effects import Payload, WeaponEffect
from defilade.spec import about


def _make_action() -> Callable[..., None]:
    from defilade.ecs.components import NOBODY
    from defilade.ecs.events import BY_SPLASH, HEAL, emit_blow
    from defilade.ecs.state import State, cell_of, extent_of, is_watched, team_of
    from defilade.grid.footprints import first_part_in
    from defilade.systems.weapons import splash_view

    def heal(state: State, aid: Payload, healer: int, cell: int) -> None:
        view, team = splash_view(state, cell_of(state, healer), cell, aid.reach), team_of(state, healer)
        has_healed = False
        for y in range(view.top, view.bottom + 1):
            for x in range(view.left, view.right + 1):
                slot = state.occupant[y * state.grid.width + x]
                if slot == NOBODY or is_watched(state, team, slot):
                    continue
                first = first_part_in(state.work.walls, view, state.grid, cell_of(state, slot), extent_of(state, slot))
                if first != y * state.grid.width + x:
                    continue
                health = state.health[slot]
                amount = min(aid.value, state.model.kinds[state.identity[slot].kind].health - health.points)
                if amount > 0:
                    health.points, has_healed = health.points + amount, True
                    emit_blow(state, HEAL, slot, BY_SPLASH, amount, healer, state.identity[healer].key)
        if not has_healed:  # a replay must still know that it was used
            emit_blow(state, HEAL, healer, BY_SPLASH, 0.0, healer, state.identity[healer].key)

    return heal


EFFECT = WeaponEffect(
    "heal",
    Annotated[float, about("In place of damage, it gives a friend this much health.", 0, 1e9)],
    _make_action,
    default=0.0,
    is_harmless=True,
    is_for_friends=True,
)
