"""Opening doors. A NavGrid counts the shut doors that its units may open as ground that costs a little more."""

from defilade.compiled import helper
from defilade.ecs.events import OPENING, emit_deed
from defilade.ecs.parts import AimingParts, SightParts
from defilade.ecs.state import can_stand, cell_of, nav_of
from defilade.grid.footprints import square_at
from defilade.grid.mobility import OPENING_COST
from defilade.grid.moves import NOWHERE, STRAIGHT, step_x, step_y
from defilade.grid.tiles import SMOKE


@helper
def door_in_way(state: AimingParts, slot: int, entered: int, direction: int) -> int:
    """A shut door that a legal step would enter or brush the corner of, or NOWHERE. A link has no `direction`."""
    nav, here, width = nav_of(state, slot), cell_of(state, slot), state.grid.width
    beside = before = entered
    if direction >= STRAIGHT and not nav.grid.cuts_corners:
        beside, before = here + step_x(direction), here + step_y(direction) * width
    for cell in (entered, beside, before):
        left, top, right, bottom = square_at(state.grid, cell, nav.extent)
        for y in range(top, top if can_stand(nav, cell) else bottom):
            for part in range(y * width + left, y * width + right):
                if not nav.can_stand[state.tiles[part]]:
                    return part
    return NOWHERE


@helper
def open_door(state: SightParts, slot: int, cell: int) -> None:
    """It is open from the next tick. There must be room for one event."""
    emit_deed(state, OPENING, slot, cell).detail = state.tiles[cell] & (SMOKE - 1)
    state.movement[slot].progress -= OPENING_COST
