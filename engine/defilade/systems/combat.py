"""Units shoot."""

from defilade.compiled import helper, inline
from defilade.ecs.arms import MAIN_PLACE, is_pinned, loaded_at, take_aim, weapon_at
from defilade.ecs.components import HOLD_FIRE, NOBODY
from defilade.ecs.orders import DECIDES_ONCE
from defilade.ecs.parts import CombatParts, RoutePart
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, cell_of, extent_of, has_step, team_of
from defilade.systems.system import System
from defilade.systems.targets import may_have_target, pick_target
from defilade.systems.weapons import discharge, has_room_to_fire


@helper
def choose_shot(state: CombatParts, slot: int, targeting: int, tick: int) -> tuple[int, int, bool]:
    """The place of a unit's first automatic weapon that has a target and is loaded by `tick`, that target, and True.

    Failing that, a target that is only waiting for a reload, or NOBODY; and False.
    """
    waiting = NOBODY
    for place in range(MAIN_PLACE, state.spare_count):
        weapon = weapon_at(state, slot, place)
        if weapon.automatic and may_have_target(state, slot, weapon):
            target = pick_target(state, slot, cell_of(state, slot), team_of(state, slot), weapon, targeting, True)
            if target != NOBODY and loaded_at(weapon) <= tick:
                return place, target, True
            if waiting == NOBODY:
                waiting = target
    return MAIN_PLACE, waiting, False


@inline
def _note_walkers(state: RoutePart) -> None:
    """Between two steps a unit is walking too, unless it is held up."""
    for slot in range(state.slot_count):
        movement = state.movement[slot]
        is_free = movement.speed > 0 and movement.waited == 0 and not is_pinned(state, slot)
        if movement.moved_at == state.tick or (is_free and has_step(state.route[slot])):
            movement.walked_at = state.tick


@helper
def fight(state: State) -> int:
    if state.model.has_moving_penalty:
        _note_walkers(state)
    has_spares = state.spare_count != 0
    for slot in range(state.cursor, state.slot_count):
        main, senses = state.weapon[slot], state.senses[slot]
        # Most of a large army has nothing to do here, and is passed over without reading its other components.
        is_idle = not (senses.sees_enemy or main.indirect or has_spares) and main.reach <= senses.reach
        if (is_idle and main.target == NOBODY) or main.ready_at > state.tick or not state.health[slot].alive:
            continue
        place, target, is_loaded = MAIN_PLACE, NOBODY, False
        if main.targeting != HOLD_FIRE and not is_pinned(state, slot):
            place, target, is_loaded = choose_shot(state, slot, main.targeting, state.tick)
        weapon = weapon_at(state, slot, place)
        if is_loaded and not has_room_to_fire(state, weapon):
            state.cursor = slot
            return NEEDS_ROOM
        if target == NOBODY and main.target != NOBODY and not state.order[slot].traits & DECIDES_ONCE:
            state.order[slot].think_at = state.tick  # it has lost its shot, so its position is no good
        if take_aim(main, target, weapon, state.tick) and is_loaded:
            discharge(state, slot, weapon, cell_of(state, target), extent_of(state, target))
    return 0


COMBAT = System(
    "combat",
    fight,
    reads="identity senses vision threats occupant presence anyone visible tiles route",
    writes="weapon spares stats position health order contacts teams events movement",
)
