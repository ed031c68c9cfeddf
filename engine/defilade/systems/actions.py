"""What several orders do: staying, going to a goal, closing in on a cell, and turning."""

from defilade.compiled import helper, inline
from defilade.ecs.components import NOBODY
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.parts import CombatParts, DecisionParts, OrderParts, RoutePart, UnitPart
from defilade.ecs.state import (
    can_claim,
    can_stand,
    cell_of,
    contact_of,
    extent_of,
    halt,
    head_for,
    holds_seen_stranger,
    is_watched,
    nav_of,
    set_claim,
    side_of,
    team_of,
    team_sees_unit,
)
from defilade.grid.footprints import squared_gap, view_from_square
from defilade.grid.moves import NOWHERE, point_of
from defilade.grid.sight import in_view
from defilade.systems.destinations import gathering_place, nearest_reachable, place_in_range

BESIDE = 2  # as a reach
_STEPS_BETWEEN_LOOKS = 3


@helper
def stay(state: RoutePart, slot: int) -> None:
    if state.claim[slot].cell != cell_of(state, slot):
        halt(state, slot)


@helper
def go_to_goal(state: DecisionParts, slot: int, reach: int) -> int:
    """Bring a unit within `reach` of its order's goal. DONE once it is there, FAILED if it can get no nearer, or 0."""
    order, claim, nav, grid = state.order[slot], state.claim[slot], nav_of(state, slot), state.grid
    team, here = team_of(state, slot), cell_of(state, slot)
    if order.aim == NOWHERE:
        order.aim = nearest_reachable(state, slot, order.goal, state.context.scratch)
    if claim.gathers_at != order.aim or not can_stand(nav, claim.cell) or holds_seen_stranger(state, team, claim.cell):
        # Where a wide unit has no room to stand on its goal, it is enough to cover it.
        in_reach = squared_gap(grid, here, nav.extent * (order.aim != order.goal), order.goal, 0) <= reach
        place = here
        if not (in_reach and can_claim(state, slot, place)):
            if not (in_reach or order.crowded or squared_gap(grid, here, nav.extent, order.aim, nav.extent) <= BESIDE):
                set_claim(state, slot, NOWHERE)
                head_for(state, slot, order.aim)
                return 0
            place = gathering_place(state, slot, order.aim, state.context.walk)
        set_claim(state, slot, place)
        if place == NOWHERE:
            return FAILED
        claim.gathers_at = order.aim
    head_for(state, slot, claim.cell)
    if here != claim.cell:
        return 0
    return DONE if squared_gap(grid, order.aim, nav.extent, order.goal, 0) <= reach else FAILED


@helper
def aim_of(state: CombatParts, slot: int) -> int:
    """The cell that its order is about, or NOWHERE if that is a unit that is lost or dead."""
    order, team = state.order[slot], team_of(state, slot)
    if order.quarry == NOBODY:
        return order.goal
    if is_watched(state, team, order.quarry):
        contact = contact_of(state, team, order.quarry)
        return contact.cell if contact.known else NOWHERE
    cell = cell_of(state, order.quarry)
    is_known = side_of(state, order.quarry) == side_of(state, slot) or team_sees_unit(state, team, order.quarry)
    return cell if is_known and state.health[order.quarry].alive else NOWHERE


@inline
def extent_of_aim(state: OrderParts, slot: int) -> int:
    quarry = state.order[slot].quarry
    return 0 if quarry == NOBODY else extent_of(state, quarry)


@helper
def has_shot_from(
    state: UnitPart, slot: int, cell: int, target: int, extent: int, least_reach: int, reach: int, needs_line: bool
) -> bool:
    """Whether a unit at `cell` would be within these reaches of a square."""
    lines, own, (x, y) = state.work.lines, extent_of(state, slot), point_of(cell, state.grid)
    if not least_reach <= squared_gap(state.grid, cell, own, target, extent) <= reach:
        return False
    return not needs_line or in_view(lines, view_from_square(lines, target, reach, extent, own), x, y)


@helper
def close_in(state: DecisionParts, slot: int, cell: int, least_reach: int, reach: int, needs_line: bool) -> int:
    """Bring a unit within these reaches of its order's aim. DONE once it is there, FAILED if it cannot be, or 0."""
    order, extent = state.order[slot], extent_of_aim(state, slot)
    if has_shot_from(state, slot, cell_of(state, slot), cell, extent, least_reach, reach, needs_line):
        stay(state, slot)
        return DONE
    if order.think_at <= state.tick:
        order.think_at = state.tick + _STEPS_BETWEEN_LOOKS * state.movement[slot].step_ticks
        place = place_in_range(state, slot, cell, extent, least_reach, reach, needs_line)
        if place == NOWHERE or state.movement[slot].speed == 0:
            return FAILED
        set_claim(state, slot, place)
        head_for(state, slot, place)
    return 0


@helper
def turn_to(state: UnitPart, slot: int, heading: int) -> int:
    state.vision[slot].wanted = heading
    return 0 if state.vision[slot].turn else FAILED
