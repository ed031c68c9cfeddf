"""Starting a battle without Python: a copy of one start, with its units drawn afresh, is the start of any seed."""

import dataclasses

import numpy as np

from defilade.battle.runtime import Runtime
from defilade.battle.snapshots import Snapshot, has_objects, take
from defilade.compiled import I64, U8, Struct, copy_items, kernel, window
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.control.commands import TakeOver
from defilade.ecs.state import State
from defilade.scenario.scenario import Scenario
from defilade.systems.loop import LOOK_AROUND, advance
from defilade.systems.placing import place_starters

_EVENTS_A_UNIT = 8  # room for two busy ticks, so that few battles need Python to make more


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
    # The addresses of kernels.
    advance: int
    place_starters: int

    def __init__(self, battle: Runtime) -> None:
        state = battle.state
        state.make_room("event_count", _EVENTS_A_UNIT * state.slot_count)
        self.snapshot: Snapshot = take(battle)
        self.without_state = dataclasses.replace(self.snapshot, contents=None)
        self.memory, self.advance = Memory(state), address_of(advance)
        steps, fields = map(state.place_of, ("steps", "field_labels"))  # most of a large battle, and blank
        self.spans = np.array([0, steps.start, steps.stop, fields.start, fields.stop, len(self.memory.rows)])
        self.place_starters = address_of(place_starters)


def template_for(scenario: Scenario, agents: TakeOver) -> Template | None:
    """None if the start takes Python, or may depend on the seed in more than the cells."""
    steered = {number for number, name in enumerate(scenario.spec.teams) if name in agents.teams}
    if scenario.runs_own_code_in_ticks or scenario.commanders.keys() - steered:
        return None
    for plan in scenario.blueprint.squads:
        marks = getattr(scenario.library.behaviour(plan.spec.behaviour), "defilade_behaviour")  # noqa: B009
        is_plain = marks["per_type"] or plan.team in steered
        if not plan.spec.arrives and not is_plain:
            return None
    battle = Runtime(scenario)
    battle.start(0, agents, looks=False)
    return None if has_objects(battle) else Template(battle)


@kernel
def restart(memory: Memory, template: Template, seed: int) -> None:
    """Start a state of the template's capacities from this seed."""
    state = memory.state
    copy_items(memory.numbers, template.memory.numbers)
    copy_items(memory.fixed, template.memory.fixed)
    for at in range(0, len(template.spans), 2):
        first, length = template.spans[at], template.spans[at + 1] - template.spans[at]
        copy_items(window(memory.rows, first, length), window(template.memory.rows, first, length))
    state.seed = seed
    call_at(template.place_starters, (state,))
    ask_at(template.advance, (state, 0, LOOK_AROUND))
