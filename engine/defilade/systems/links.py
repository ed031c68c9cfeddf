"""Adding and removing the links of a map that is in use."""

from defilade.compiled import Table, kernel, window
from defilade.ecs.interrupts import TERRAIN_CHANGED
from defilade.ecs.state import State
from defilade.grid.links import LinkStep
from defilade.systems.terrain import lift_heat, settle_map
from defilade.tactics.plan_tables import make_room_for_links


@kernel
def _lift(state: State) -> bool:
    return lift_heat(state, window(state.work.edits.made.rows, 0, 0))


@kernel
def _settle(state: State, had_harm: bool) -> None:
    settle_map(state, window(state.work.edits.made.rows, 0, 0), had_harm)
    for slot in range(state.slot_count):
        state.alerts[slot].news |= TERRAIN_CHANGED * state.health[slot].alive


def relink(state: State, steps: Table[LinkStep]) -> None:
    """Give the map these links in place of those that it has. Every side knows at once, and heat and routes follow."""
    had_harm = _lift(state.attached())
    state.set_links(steps)
    make_room_for_links(state)
    _settle(state.attached(), had_harm)
