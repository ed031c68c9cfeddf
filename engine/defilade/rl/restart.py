"""Starting a battle without Python: a copy of one start, with its units drawn afresh, is the start of any seed."""

import dataclasses

import numpy as np

from defilade.battle.battle import Battle
from defilade.battle.commands import TakeOver
from defilade.battle.snapshots import Snapshot, has_objects, take
from defilade.compiled import I32, I64, U8, Int32, Record, Struct, Table, copy_items, helper, kernel, window
from defilade.compiled.indirect import address_of, ask_at
from defilade.ecs.chance import SPAWN, draw, key_for
from defilade.ecs.components import NOBODY, NONE
from defilade.ecs.state import State, cell_of, flip_presence, team_of
from defilade.scenario.scenario import Scenario
from defilade.systems.facing import heading_to_middle, set_heading, set_post
from defilade.systems.loop import LOOK_AROUND, advance

_LARGEST_SQUAD = 256  # past this, sorting by insertion is slower than Python's start
_EVENTS_A_UNIT = 8  # room for two busy ticks, so that few battles need Python to make more


class _Lot(Record):
    number: Int32  # of the squad, among those that are there from the start
    first_slot: Int32
    size: Int32
    heading: Int32
    first_cell: Int32
    cell_count: Int32


class Memory(Struct):
    """A state's own, as bytes. It is stale once the state has grown."""

    state: State
    numbers: I64
    rows: U8
    fixed: U8

    def __init__(self, state: State) -> None:
        self.state, (self.capacities, self.numbers, (self.rows, self.fixed)) = state, state.in_place()


class Template(Struct):
    """A battle at tick 0 in which nobody has looked around yet."""

    memory: Memory
    spans: I64  # the start and end of each part of the rows that holds anything yet
    advance: int  # the address of the compiled loop
    lots: Table[_Lot]  # in the order that they are drawn
    cells: I32

    def __init__(self, battle: Battle) -> None:
        state, scenario = battle.state, battle.scenario
        state.make_room("event_count", _EVENTS_A_UNIT * state.slot_count)
        self.snapshot: Snapshot = take(battle)
        self.without_state = dataclasses.replace(self.snapshot, contents=None)
        self.memory, self.advance = Memory(state), address_of(advance, state, 0, 0)
        steps, fields = map(state.place_of, ("steps", "field_labels"))  # most of a large battle, and blank
        self.spans = np.array([0, steps.start, steps.stop, fields.start, fields.stop, len(self.memory.rows)])
        plans = [plan for plan in scenario.blueprint.squads if not plan.spec.arrives]
        areas = [scenario.places.open_cells(plan.spec.area, state.model.types[plan.kind]) for plan in plans]
        lots, slot, cell = [], 0, 0
        for number, (plan, area) in enumerate(zip(plans, areas, strict=True)):
            where = {"first_slot": slot, "first_cell": cell, "cell_count": len(area)}
            lots.append((len(area), number, _Lot.row(number=number, size=plan.size, heading=plan.heading, **where)))
            slot, cell = slot + plan.size, cell + len(area)
        self.lots, self.cells = _Lot.table_of([lot for *_, lot in sorted(lots)]), np.concatenate(areas).astype(np.int32)


def template_for(scenario: Scenario, agents: TakeOver) -> Template | None:
    """None if the start takes Python, or may depend on the seed in more than the cells."""
    steered = {number for number, name in enumerate(scenario.spec.teams) if name in agents.teams}
    if scenario.has_own_code or scenario.commanders.keys() - steered:
        return None
    for plan in scenario.blueprint.squads:
        marks = getattr(scenario.library.behaviour(plan.spec.behaviour), "defilade_behaviour")  # noqa: B009
        is_plain = marks["per_type"] or plan.team in steered
        if not plan.spec.arrives and (not is_plain or isinstance(plan.spec.area, str) or plan.size > _LARGEST_SQUAD):
            return None
    battle = Battle(scenario)
    battle.start(0, agents, looks=False)
    return None if has_objects(battle) else Template(battle)


@helper
def _draw_lot(state: State, lot: _Lot, area: I32) -> bool:
    """List the free cells with the lowest draws, in order. False if there are too few."""
    key, chosen, count, worst = key_for(state.seed, SPAWN, 0, lot.number), state.listing, 0, 1.0
    for index in range(len(area)):
        rank = draw(key, area[index])
        if rank >= worst or state.occupant[area[index]] != NOBODY:
            continue
        count = min(count + 1, lot.size)
        place = count - 1
        while place and draw(key, chosen[place - 1]) > rank:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = area[index]
        if count == lot.size:
            worst = draw(key, chosen[count - 1])
    return count == lot.size


@helper
def _put(state: State, slot: int, cell: int, heading: int) -> None:
    state.position[slot].cell, state.identity[slot].home, state.occupant[cell] = cell, cell, slot
    flip_presence(state, team_of(state, slot), cell)
    heading = heading_to_middle(state, cell) if heading == NONE else heading
    set_heading(state, slot, heading)
    set_post(state, slot, heading)


@kernel
def restart(memory: Memory, template: Template, seed: int) -> int:
    """Start a state of the template's capacities from this seed. Returns 0 if that takes Python after all."""
    state = memory.state
    copy_items(memory.numbers, template.memory.numbers)
    copy_items(memory.fixed, template.memory.fixed)
    for at in range(0, len(template.spans), 2):
        first, length = template.spans[at], template.spans[at + 1] - template.spans[at]
        copy_items(window(memory.rows, first, length), window(template.memory.rows, first, length))
    state.seed = seed
    for slot in range(state.slot_count):
        state.occupant[cell_of(state, slot)] = NOBODY
        flip_presence(state, team_of(state, slot), cell_of(state, slot))
    for number in range(len(template.lots)):
        lot = template.lots[number]
        if not _draw_lot(state, lot, window(template.cells, lot.first_cell, lot.cell_count)):
            return 0
        for index in range(lot.size):
            _put(state, lot.first_slot + index, state.listing[index], lot.heading)
    ask_at(template.advance, (state, 0, LOOK_AROUND))
    return 1
