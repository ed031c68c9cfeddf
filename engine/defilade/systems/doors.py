"""Opening doors. A NavGrid counts the shut doors that its units may open as ground that costs a little more."""

from defilade.compiled import helper
from defilade.ecs.events import OPENING, emit_deed
from defilade.ecs.parts import AimingParts, SightParts
from defilade.ecs.state import can_stand, cell_of, nav_of
from defilade.grid.mobility import OPENING_COST
from defilade.grid.moves import NOWHERE, step_x, step_y
from defilade.grid.tiles import SMOKE


@helper
def door_in_way(state: AimingParts, slot: int, direction: int) -> int:
    """A shut door that a legal step would enter or cut the corner of, or NOWHERE."""
    here, across, down = cell_of(state, slot), step_x(direction), step_y(direction) * state.grid.width
    for cell in (here + across + down, here + across, here + down):
        if not can_stand(state, nav_of(state, slot), cell):
            return cell
    return NOWHERE


@helper
def open_door(state: SightParts, slot: int, cell: int) -> None:
    """It is open from the next tick. There must be room for one event."""
    emit_deed(state, OPENING, slot, cell).detail = state.tiles[cell] & (SMOKE - 1)
    state.movement[slot].progress -= OPENING_COST
