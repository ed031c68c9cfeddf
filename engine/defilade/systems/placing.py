"""Putting a scenario's squads on the map: those that are there from the start, and reinforcements."""

from defilade.compiled import I32, Table, helper, inline, kernel, window
from defilade.compiled.indirect import ask_at
from defilade.ecs.chance import SPAWN, draw, key_for
from defilade.ecs.components import NEVER, NOBODY, NONE
from defilade.ecs.deployments import Berth, Deployment
from defilade.ecs.events import has_room
from defilade.ecs.parts import AimingParts, UnitPart
from defilade.ecs.state import (
    State,
    can_stand,
    extent_of,
    occupant_of,
    report_from_here,
    route_room_for,
    set_occupant,
)
from defilade.grid.footprints import square_at
from defilade.grid.moves import NOWHERE
from defilade.limits import MAX_CONTACTS, MAX_UNITS
from defilade.systems.decisions import NO_ORDER, RUN_TREE
from defilade.systems.roster import add_unit, nearest_free, stand

_SQUAD_BITS = 20
_route_room_for = inline(route_room_for)


@inline
def _rank(key: int, berth: Berth) -> float:
    return draw(key, berth.cell) - berth.is_preferred


@helper
def _sift_down(heap: I32, count: int, key: int, berths: Table[Berth], index: int) -> None:
    """Put `index` in place of the top of a heap that has the highest rank first."""
    rank, at = _rank(key, berths[index]), 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count and _rank(key, berths[heap[child + 1]]) > _rank(key, berths[heap[child]]):
            child += 1
        if _rank(key, berths[heap[child]]) <= rank:
            break
        heap[at], at = heap[child], child
    heap[at] = index


@helper
def _draw_cells(state: AimingParts, squad: Deployment, stream: int, chosen: I32) -> int:
    """Fill `chosen` with free cells of a squad's area, at random, and return how many there were.

    They are those of lowest rank, in order. Each `stream` of a seed ranks them afresh. No two berths overlap.
    """
    berths = window(state.model.berths, squad.first_berth, squad.berth_count)
    nav, key = state.work.navs[state.model.kinds[squad.kind].nav], key_for(state.seed, SPAWN, 0, stream)
    count, worst = 0, 1.0
    for index in range(len(berths)):
        cell, rank = berths[index].cell, _rank(key, berths[index])
        if rank >= worst or not can_stand(nav, cell) or occupant_of(state, cell, nav.extent, NOBODY) != NOBODY:
            continue
        if count == len(chosen):
            _sift_down(chosen, count, key, berths, index)
        else:
            at, count = count, count + 1
            while at and _rank(key, berths[chosen[(at - 1) // 2]]) < rank:
                chosen[at], at = chosen[(at - 1) // 2], (at - 1) // 2
            chosen[at] = index
        if count == len(chosen):
            worst = _rank(key, berths[chosen[0]])
    for last in range(count - 1, -1, -1):
        cell = berths[chosen[0]].cell
        _sift_down(chosen, last, key, berths, chosen[last])
        chosen[last] = cell
    return count


@helper
def _mark(state: UnitPart, slot: int, occupant: int) -> None:
    """The square that was drawn for a unit, while the draw goes on."""
    left, top, right, bottom = square_at(state.grid, state.found[slot], extent_of(state, slot))
    for y in range(top, bottom):
        for x in range(left, right):
            state.occupant[y * state.grid.width + x] = occupant


@helper
def _draw_starts(state: AimingParts) -> bool:
    """List a cell for each slot in `found`. False if squads that share cells have left one of them short."""
    model, is_enough = state.model, True
    for slot in range(state.slot_count):
        state.found[slot] = model.sure_starts[slot]
    for turn in range(len(model.starters)):
        squad = model.starters[turn]
        chosen = window(state.found, squad.first_slot, squad.size)
        count = _draw_cells(state, squad, squad.number, chosen)
        is_enough &= count == squad.size
        for slot in range(squad.first_slot, squad.first_slot + count):
            _mark(state, slot, slot)
    for slot in range(state.slot_count):
        _mark(state, slot, NOBODY)
    return is_enough


@kernel
def place_starters(state: AimingParts) -> None:
    """Move the units of a battle at tick 0, which has no others, to the cells that its seed gives them."""
    for slot in range(state.slot_count):
        set_occupant(state, slot, NOBODY)
    cells = state.found if _draw_starts(state) else state.model.sure_starts
    for turn in range(len(state.model.starters)):
        squad = state.model.starters[turn]
        for slot in range(squad.first_slot, squad.first_slot + squad.size):
            stand(state, slot, cells[slot], squad.heading)


@kernel
def bring_squad(state: State, arrival: int, squad_number: int) -> int:
    """Add the units of one of the model's `arrivals`, list their slots in `found`, and return how many there are.

    They take random free cells of their area, and if those run out, the free cells nearest it. There must be room.
    """
    squad = state.model.arrivals[arrival]
    slots = window(state.found, 0, squad.size)
    drawn = _draw_cells(state, squad, state.tick << _SQUAD_BITS | squad_number, slots)
    middle = state.model.berths[squad.first_berth + squad.berth_count // 2].cell
    state.has_spawned, state.squads[squad_number].root = True, NONE
    for index in range(squad.size):
        cell = slots[index] if index < drawn else nearest_free(state, middle, squad.kind)
        if cell == NOWHERE:
            return index
        slots[index] = add_unit(state, squad.kind, squad_number, cell, squad.goal, squad.heading, True)
    return squad.size


@inline
def _is_due(state: UnitPart, squad: Deployment) -> bool:
    return squad.arrives == state.next_arrival and (state.arrivals_from >> squad.team) & 1 != 0


@helper
def _can_arrive_compiled(state: State) -> bool:
    """Whether each squad that is due has its tree ready, and the state's tables will do as they are."""
    units = 0
    for arrival in range(len(state.model.arrivals)):
        squad = state.model.arrivals[arrival]
        if _is_due(state, squad):
            if squad.number >= state.squad_count or state.squads[squad.number].root == NONE:
                return False
            if state.squads[squad.number].joined:  # its tree was made for the size that the scenario gives it
                return False
            units += squad.size
    slots = state.slot_count + units
    has_slots = slots <= min(len(state.identity), MAX_UNITS, MAX_CONTACTS // state.team_count)
    return has_slots and state.route_room <= _route_room_for(slots) and has_room(state, units)


@kernel
def schedule_arrivals(state: UnitPart) -> None:
    """Note when the next reinforcements come, and whether any that are yet to come will fight."""
    state.next_arrival, state.awaits_fighters = NEVER, False
    for arrival in range(len(state.model.arrivals)):
        squad = state.model.arrivals[arrival]
        if squad.arrives > state.tick and (state.arrivals_from >> squad.team) & 1:
            state.next_arrival = min(state.next_arrival, squad.arrives)
            state.awaits_fighters |= not state.model.relations[squad.team].is_neutral


@kernel
def reinforce(state: State) -> int:
    """Bring the squads that are due, and start their trees. Returns 0, having done nothing, if that takes Python."""
    if not _can_arrive_compiled(state):
        return 0
    report_from_here(state)
    for arrival in range(len(state.model.arrivals)):
        squad = state.model.arrivals[arrival]
        if _is_due(state, squad):
            root = int(state.squads[squad.number].root)
            for index in range(bring_squad(state, arrival, squad.number)):
                ask_at(state.model.replace_behaviour, (state, int(state.found[index]), RUN_TREE, NO_ORDER, root))
                state.ignores_heat[squad.team] = False
    schedule_arrivals(state)
    return 1
