"""Squads that move in column, line or wedge: who is in each formation, and the order that puts them there.

The roll is called afresh in each tick that anyone marches. So no slot is kept, and deaths, removals, newcomers and
changes of orders are all one case.
"""

from typing import Annotated, Unpack

from msgspec import Meta

from defilade.compiled import helper, inline, window
from defilade.compiled.apart import apart
from defilade.ecs.components import NEVER, NOBODY, NONE
from defilade.ecs.formations import DISMISSED, FORMATIONS, HALTING, MOST_SPACING, Formation
from defilade.ecs.interrupts import FAILED
from defilade.ecs.parts import DecisionParts, OrderParts
from defilade.ecs.state import cell_of, nav_of
from defilade.ecs.tables import SquadRow
from defilade.errors import DefiladeError, unknown
from defilade.grid.checks import as_number
from defilade.grid.moves import NOWHERE, can_reach
from defilade.orders.order import Goal, Limits, Order, make_order, required
from defilade.orders.registry import Given, OrderKind, Parameter
from defilade.systems.actions import go_to_goal
from defilade.systems.drill import drill

MARCH = OrderKind(
    "march",
    Parameter("formation", Formation, lambda _, formation: FORMATIONS.index(formation)),
    Parameter("spacing", Annotated[int, Meta(ge=1, le=MOST_SPACING)]),
)
_MARCH_ID, _formation_of, _spacing_of = MARCH.id, MARCH.reader("formation"), MARCH.reader("spacing")


def march(goal: Goal, formation: Formation = "column", spacing: int = 2, **limits: Unpack[Limits]) -> Order:
    """An order to go to `goal` in formation with the squad mates that have the same order, shooting on the way.

    `formation` is "column", "line" or "wedge", and `spacing` is the steps between neighbours, from 1 to 6. The shape
    turns with the route, narrows to pass doors and bridges, and keeps to the pace of its slowest unit.

    All are DONE together, in formation with their leader on the goal. If there is no way, they go as near as they can
    and are FAILED. A unit that has no speed is FAILED at once. A squad has one formation at a time: until that ends, a
    unit with another goal, shape or spacing goes as by `move`.

    It ends early on any event in `until`, or with TIMEOUT after `ticks`. `fire=False` holds fire, and `sneak=True`
    moves silently at half speed; see `Order`. `together` is refused, as a march always keeps together.
    """
    if not isinstance(formation, str) or formation not in FORMATIONS:
        raise DefiladeError(unknown("formation", formation, FORMATIONS))
    if as_number(spacing, "spacing", 1, MOST_SPACING) % 1:
        raise DefiladeError(f"spacing must be a whole number of steps, not {spacing!r}")
    if limits.get("together") or "within" in limits:
        raise DefiladeError("march takes neither together nor within: it keeps together, and ends on its goal")
    arguments = ("formation", str(formation)), ("spacing", int(spacing))
    return make_order(MARCH, limits, goal=required(goal, "the goal"), arguments=arguments)


@inline
def _can_march(state: OrderParts, slot: int) -> bool:
    order = state.order[slot]
    if order.kind != _MARCH_ID or not state.health[slot].alive:
        return False
    is_dismissed = state.marcher[slot].due_at == NEVER and order.aim != NOWHERE  # a new order has no aim
    return order.goal != NOWHERE and state.movement[slot].speed > 0 and not is_dismissed


@helper
def _belongs(state: OrderParts, squad: SquadRow, slot: int) -> bool:
    order = state.order[slot]
    if order.goal != squad.bound_for or _formation_of(order) != squad.formation or _spacing_of(order) != squad.spacing:
        return False
    if squad.stage == HALTING:
        return state.marcher[slot].due_at == state.tick
    return squad.stage == DISMISSED or can_reach(nav_of(state, slot).grid, cell_of(state, slot), squad.aim)


@helper
def _call_roll(state: DecisionParts, squad: SquadRow, first: int) -> tuple[int, bool]:
    """List a formation in the context's scratch, by rank. Returns how many it has, and whether its leader is one."""
    members, was = state.context.scratch, squad.size if squad.stage != DISMISSED else 0
    for rank in range(was):
        members[rank] = NOBODY
    slot = first
    while slot != NOBODY:
        marcher = state.marcher[slot]
        if marcher.due_at == state.tick and 0 <= marcher.rank < was and _belongs(state, squad, slot):
            members[marcher.rank] = slot
        else:
            marcher.rank = NONE
        slot = state.found[slot]
    has_leader, count = was > 0 and members[0] != NOBODY, 0
    for rank in range(was):
        if members[rank] != NOBODY:
            members[count] = members[rank]
            count += 1
    stayed, slot = count, first
    while slot != NOBODY:
        if state.marcher[slot].rank == NONE and _belongs(state, squad, slot):
            members[count], state.marcher[slot].pace = slot, 1.0
            count += 1
        slot = state.found[slot]
    for rank in range(count):
        marcher = state.marcher[members[rank]]
        marcher.rank, marcher.due_at, state.order[members[rank]].aim = rank, state.tick + 1, NOWHERE
    squad.size, squad.is_sorted = count, squad.is_sorted != 0 and was == stayed and count == stayed
    return count, has_leader


@helper
def _march_squad(state: DecisionParts, squad: SquadRow, first: int) -> None:
    count, has_leader = _call_roll(state, squad, first) if squad.stage != DISMISSED else (0, False)
    if count == 0:
        squad.stage, squad.about_turns = DISMISSED, 0
        order = state.order[first]
        squad.bound_for, squad.formation, squad.spacing = order.goal, _formation_of(order), _spacing_of(order)
        count, has_leader = _call_roll(state, squad, first)
    drill(state, squad, window(state.context.scratch, 0, count), has_leader)


@apart
def _muster(state: DecisionParts) -> None:
    """Chain each squad's marchers through `found`, and move its formation on."""
    for slot in range(state.slot_count - 1, -1, -1):
        if _can_march(state, slot):
            squad = state.squads[state.identity[slot].squad]
            state.found[slot], squad.roll = squad.roll - 1, slot + 1
    for number in range(state.squad_count):
        squad = state.squads[number]
        first, squad.roll = squad.roll - 1, 0
        if first != NOBODY:
            if squad.next_muster == state.tick:
                _march_squad(state, squad, first)
            else:  # the rest of the squad may have yet to decide in this tick
                squad.stage = DISMISSED
            squad.next_muster = state.tick + 1


@MARCH.step
def _step(state: DecisionParts, slot: int) -> int:
    """A march ends as a move does, to the cell that its formation has left it."""
    if state.mustered_at != state.tick:
        state.mustered_at = state.tick
        _muster(state)
    order, marcher, movement = state.order[slot], state.marcher[slot], state.movement[slot]
    if order.goal == NOWHERE or (movement.speed == 0 and state.stats[slot].speed == 0):
        return FAILED
    if marcher.due_at == NEVER and order.aim == NOWHERE:
        marcher.due_at = 0
    if marcher.due_at == state.tick + 1:
        movement.pace = marcher.pace
        return 0
    movement.pace = 1.0
    is_unformed = state.squads[state.identity[slot].squad].stage == DISMISSED
    awaits_muster = _can_march(state, slot) and (is_unformed or order.given_at == state.tick)
    return 0 if awaits_muster else go_to_goal(state, slot, 0)


@MARCH.words
def _words(given: Given) -> str:
    return "march" if given.goal is None else f"march to {given.goal} in {FORMATIONS[given.argument('formation')]}"
