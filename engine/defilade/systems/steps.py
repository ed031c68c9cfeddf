"""One step of one unit: what it costs, whether the unit is ready for it, and taking it."""

import math

from defilade.compiled import helper, inline
from defilade.ecs.arms import is_pinned
from defilade.ecs.components import SNEAKING
from defilade.ecs.parts import RoutePart, UnitPart
from defilade.ecs.state import State, cell_of, has_step, head_for, nav_of, next_cell_of
from defilade.grid.links import link_cost
from defilade.grid.moves import NOWHERE, STRAIGHT, step_cost
from defilade.systems.crowds import direction_of_step
from defilade.systems.doors import door_in_way, open_door

ROUNDING = 1e-9


@inline
def price_of_step(state: UnitPart, slot: int, cell: int) -> float:
    """The progress that it takes, by a move or a link; inf if neither leads there."""
    nav, here = nav_of(state, slot), cell_of(state, slot)
    direction = direction_of_step(nav.grid, here, cell)
    price = math.inf if direction == NOWHERE else step_cost(nav.grid, nav.ground, cell, direction >= STRAIGHT)
    return min(price, link_cost(nav.grid.links, here, cell)) if nav.grid.links.count and nav.grid.open[cell] else price


@helper
def ready_step(state: State, slot: int) -> int:
    """The next cell of a unit's route, if it has made the progress to enter it; else NOWHERE. It notes the price."""
    route, progress, nav = state.route[slot], state.movement[slot].progress + ROUNDING, nav_of(state, slot)
    if not has_step(route) or progress < nav.cheapest:
        return NOWHERE
    if is_pinned(state, slot):
        state.movement[slot].progress = 0.0  # or it would save up steps
        return NOWHERE
    cell = next_cell_of(state, slot)
    price = state.intents[slot].price = price_of_step(state, slot, cell)
    if price == math.inf:  # the terrain has changed
        route.index = route.length = 0
    if progress < price:
        return NOWHERE
    if not nav.opens_doors:
        return cell
    door = door_in_way(state, slot, cell, direction_of_step(nav.grid, cell_of(state, slot), cell))
    if door == NOWHERE:
        return cell
    open_door(state, slot, door)
    state.movement[slot].waited += 1
    return NOWHERE


@inline
def wait_to_step(state: RoutePart, slot: int) -> None:
    """For a unit that was ready for a step, and found no room."""
    movement = state.movement[slot]
    movement.waited += 1
    movement.progress = min(movement.progress, state.intents[slot].price)


@inline
def take_step(state: RoutePart, slot: int, cell: int, price: float) -> None:
    """The caller sees to who occupies which cells. After a link it faces as it did."""
    position, movement, route = state.position[slot], state.movement[slot], state.route[slot]
    direction = direction_of_step(nav_of(state, slot).grid, position.cell, cell)
    movement.progress -= price
    if not movement.manner & SNEAKING:
        movement.heard_at = state.tick + 1
    position.cell, position.facing = cell, position.facing if direction == NOWHERE else direction
    movement.moved_at, movement.waited = state.tick, 0
    route.index += has_step(route)
    if cell == route.destination:
        head_for(state, slot, NOWHERE)
    movement.under_way = route.destination != NOWHERE
