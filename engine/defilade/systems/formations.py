"""Squads that move in column, line or wedge: who is in each formation, and the order that puts them there.

The roll is called afresh in each tick that anyone marches. So no slot is kept, and deaths, removals, newcomers and
changes of orders are all one case.
"""

from defilade.compiled import helper, inline, window
from defilade.ecs.components import MARCH, NEVER, NOBODY, NONE
from defilade.ecs.formations import DISMISSED, HALTING
from defilade.ecs.interrupts import FAILED
from defilade.ecs.state import State, cell_of, nav_of
from defilade.ecs.tables import Squad
from defilade.grid.moves import NOWHERE
from defilade.systems.drill import drill

AS_MOVE = -1  # what `march` returns for a unit that is to go on by itself


@inline
def _can_march(state: State, slot: int) -> bool:
    order = state.order[slot]
    if order.kind != MARCH or not state.health[slot].alive:
        return False
    is_dismissed = state.marcher[slot].due_at == NEVER and order.aim != NOWHERE  # a new order has no aim
    return order.goal != NOWHERE and state.movement[slot].speed > 0 and not is_dismissed


@helper
def _belongs(state: State, squad: Squad, slot: int) -> bool:
    order, regions = state.order[slot], nav_of(state, slot).grid.regions
    if order.goal != squad.bound_for or order.think_every != squad.pattern:
        return False
    if squad.stage == HALTING:
        return state.marcher[slot].due_at == state.tick
    return squad.stage == DISMISSED or regions[cell_of(state, slot)] == regions[squad.aim]


@helper
def _call_roll(state: State, squad: Squad, first: int) -> tuple[int, bool]:
    """List a formation in the chooser's scratch, by rank. Returns how many it has, and whether its leader is one."""
    members, was = state.chooser.scratch, squad.size if squad.stage != DISMISSED else 0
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
def _march_squad(state: State, squad: Squad, first: int) -> None:
    count, has_leader = _call_roll(state, squad, first) if squad.stage != DISMISSED else (0, False)
    if count == 0:
        squad.stage, squad.about_turns = DISMISSED, 0
        squad.bound_for, squad.pattern = state.order[first].goal, state.order[first].think_every
        count, has_leader = _call_roll(state, squad, first)
    drill(state, squad, window(state.chooser.scratch, 0, count), has_leader)


@helper
def _muster(state: State) -> None:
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


@helper
def march(state: State, slot: int) -> int:
    """Returns 0, FAILED or AS_MOVE. A march ends as a move does, to the cell that its formation has left it."""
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
    return 0 if awaits_muster else AS_MOVE
