"""What stands for routes in the state hash."""

from defilade.compiled import kernel
from defilade.ecs.chance import mix
from defilade.ecs.parts import RoutePart
from defilade.ecs.state import steps_of, team_part
from defilade.grid.moves import NOWHERE
from defilade.systems.shared_fields import FRESH_FOR


@kernel
def route_checksum(state: RoutePart) -> int:
    """Stands for the steps still to be walked and the fields still fresh, which fill little of their arrays."""
    total = 0
    for slot in range(state.slot_count):
        steps = steps_of(state, slot)
        for index in range(state.route[slot].index, state.route[slot].length):
            total = mix(total, steps[index].cost << 32 | steps[index].cell)
    for number in range(state.field_count):
        if state.fields[number].goal != NOWHERE and state.fields[number].made_at > state.tick - FRESH_FOR:
            labels = team_part(state, state.field_labels, number)
            for cell in range(len(labels)):
                total += int(min(labels[cell], 1e9) * 2**20) * (2 * cell + 1)
            total = mix(total, number)
    return total
