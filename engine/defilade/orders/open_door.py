"""Opening a door without going through it."""

from typing import Unpack

from defilade.ecs.events import has_room
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.schedule import NEEDS_ROOM
from defilade.ecs.state import State, nav_of
from defilade.grid.moves import NOWHERE
from defilade.orders.order import Goal, Limits, Order, make_order, required
from defilade.orders.registry import Given, OrderKind
from defilade.systems.actions import BESIDE, aim_of, close_in
from defilade.systems.doors import open_door as swing_open

OPEN_DOOR = OrderKind("open_door")


def open_door(at: Goal, **limits: Unpack[Limits]) -> Order:
    """An order to go up to the door `at` an (x, y) and open it, without going through.

    It is DONE once the door is open, and FAILED if the unit's type may not open it. Doors on a unit's route need no
    order.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, `sneak=True` moves
    silently at half speed, and `together=True` keeps pace with friends; see `Order`.
    """
    return make_order(OPEN_DOOR, limits, goal=required(at, "the door"))


@OPEN_DOOR.step
def _step(state: State, slot: int) -> int:
    nav, cell = nav_of(state, slot), aim_of(state, slot)
    if cell == NOWHERE or not nav.can_enter[state.tiles[cell]]:
        return FAILED
    if nav.can_stand[state.tiles[cell]]:
        return DONE
    outcome = close_in(state, slot, cell, 1, BESIDE, False)
    if outcome != DONE:
        return outcome
    if not has_room(state, 1):
        return NEEDS_ROOM
    swing_open(state, slot, cell)
    return 0


@OPEN_DOOR.words
def _words(given: Given) -> str:
    return f"open the door at {given.goal or 'nothing'}"
