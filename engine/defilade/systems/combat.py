"""Units shoot."""

from defilade.compiled import helper
from defilade.ecs.components import HOLD, HOLD_FIRE, NOBODY, UNSEEN
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, cell_of, contact_of, team_of
from defilade.grid.cover import direction_between
from defilade.systems.system import System
from defilade.systems.weapons import fire, has_room_to_fire, may_have_target, pick_target


@helper
def _give_away(state: State, shooter: int, team: int) -> None:
    """A team that is shot at learns where from."""
    position, contact = state.position[shooter], contact_of(state, team, shooter)
    if contact.seen_at != state.tick:
        contact.known, contact.cell, contact.facing = True, position.cell, position.facing
        contact.noticed_at, contact.killed = state.tick, False
        if contact.seen_at == UNSEEN:
            contact.health = state.model.kinds[state.identity[shooter].kind].health


@helper
def fight(state: State) -> int:
    for slot in range(state.cursor, state.slot_count):
        weapon, senses = state.weapon[slot], state.senses[slot]
        # Most of a large army has nothing to do here, and is passed over without reading its other components.
        is_idle = not senses.sees_enemy and weapon.reach <= senses.reach and weapon.target == NOBODY
        if is_idle or not (weapon.ready_at <= state.tick and weapon.reach and state.health[slot].alive):
            continue
        target, cell, team = NOBODY, cell_of(state, slot), team_of(state, slot)
        if weapon.targeting != HOLD_FIRE and may_have_target(state, slot):
            target = pick_target(state, slot, cell, team, weapon, weapon.targeting)
        if target != NOBODY:
            if not has_room_to_fire(state, weapon):
                state.cursor = slot
                return NEEDS_ROOM
            state.position[slot].facing = direction_between(cell, cell_of(state, target), state.grid)
            fire(state, slot, cell, team, weapon, target)
            _give_away(state, slot, team_of(state, target))
        elif weapon.target != NOBODY and state.order[slot].kind >= HOLD:
            state.order[slot].think_at = state.tick  # it has lost its shot, so its position is no good
        weapon.target = target
    return 0


COMBAT = System(
    "combat",
    fight,
    reads="identity senses threats occupant presence anyone",
    writes="weapon position health order contacts teams events",
)
