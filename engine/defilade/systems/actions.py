"""What several orders do: staying, going to a goal, closing in on a cell, and turning."""

from defilade.compiled import helper
from defilade.ecs.components import NOBODY
from defilade.ecs.interrupts import DONE, FAILED
from defilade.ecs.parts import CombatParts, DecisionParts, RoutePart, UnitPart
from defilade.ecs.state import (
    can_stand,
    cell_of,
    claimant,
    contact_of,
    halt,
    head_for,
    holds_seen_stranger,
    is_watched,
    nav_of,
    set_claim,
    side_of,
    team_of,
    team_sees,
)
from defilade.grid.moves import NOWHERE, point_of, squared_distance
from defilade.grid.sight import in_view, view_from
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
    if (
        claim.gathers_at != order.aim
        or not can_stand(state, nav, claim.cell)
        or holds_seen_stranger(state, team, claim.cell)
    ):
        in_reach = squared_distance(here, order.goal, grid) <= reach
        place = here
        if not (in_reach and claimant(state, side_of(state, slot), place) in (NOBODY, slot)):
            if not (in_reach or order.crowded or squared_distance(here, order.aim, grid) <= BESIDE):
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
    return DONE if squared_distance(order.aim, order.goal, grid) <= reach else FAILED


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
    is_known = side_of(state, order.quarry) == side_of(state, slot) or team_sees(state, team, cell)
    return cell if is_known and state.health[order.quarry].alive else NOWHERE


@helper
def close_in(state: DecisionParts, slot: int, cell: int, least_reach: int, reach: int, needs_line: bool) -> int:
    """Bring a unit within these reaches of a cell. DONE once it is there, FAILED if it cannot be, and else 0."""
    order, here, lines = state.order[slot], cell_of(state, slot), state.work.lines
    x, y = point_of(here, state.grid)
    is_in_range = least_reach <= squared_distance(here, cell, state.grid) <= reach
    if is_in_range and (not needs_line or in_view(lines, view_from(lines, cell, reach), x, y)):
        stay(state, slot)
        return DONE
    if order.think_at <= state.tick:
        order.think_at = state.tick + _STEPS_BETWEEN_LOOKS * state.movement[slot].step_ticks
        place = place_in_range(state, slot, cell, least_reach, reach, needs_line)
        if place == NOWHERE or state.movement[slot].speed == 0:
            return FAILED
        set_claim(state, slot, place)
        head_for(state, slot, place)
    return 0


@helper
def turn_to(state: UnitPart, slot: int, heading: int) -> int:
    state.vision[slot].wanted = heading
    return 0 if state.vision[slot].turn else FAILED
