"""Starting a battle without Python: a copy of one start, with its units drawn afresh, is the start of any seed."""

import dataclasses

import numpy as np

from defilade.battle.runtime import Runtime
from defilade.battle.snapshots import Snapshot, has_objects, take
from defilade.battle.steering import Pilot, plan_for_orders
from defilade.compiled import I64, U8, Struct, copy_items, inline, kernel, window
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.control.commands import TakeOver
from defilade.ecs.model import Model
from defilade.ecs.state import State
from defilade.ecs.workspace import Workspace
from defilade.scenario.scenario import Scenario
from defilade.systems.loop import LOOK_AROUND, advance
from defilade.systems.placing import place_starters

_EVENTS_A_UNIT = 8  # room for two busy ticks, so that few battles need Python to make more


class Memory(Struct):
    """A state's own, as bytes. It is stale once the state has grown."""

    state: State
    shape: int  # the same only for the same capacities
    references: I64
    numbers: I64
    rows: U8
    fixed: U8

    def __init__(self, state: State) -> None:
        self.state, (self.capacities, self.numbers, (self.rows, self.fixed)) = state, state.in_place()
        self.references, self.shape = state.references(), hash(self.capacities)


class Template(Struct):
    """A battle at tick 0 in which nobody has looked around yet."""

    memory: Memory
    spans: I64  # the start and end of each part of the rows that holds anything yet
    plan: int  # of agents' orders
    # The addresses of kernels.
    advance: int
    place_starters: int

    def __init__(self, battle: Runtime) -> None:
        state = battle.state
        units = len(state.identity)
        state.make_room("event_count", _EVENTS_A_UNIT * units)
        for count in ("threat_count", "cloud_count", "change_count") if state.model.changes_terrain else ():
            state.make_room(count, 2 * units)
        self.plan = plan_for_orders(battle.roster)
        self.snapshot: Snapshot = take(battle)
        self.without_state = dataclasses.replace(self.snapshot, contents=None)
        self.memory, self.advance = Memory(state), address_of(advance)
        steps, fields = map(state.place_of, ("steps", "field_labels"))  # most of a large battle, and blank
        self.spans = np.array([0, steps.start, steps.stop, fields.start, fields.stop, len(self.memory.rows)])
        self.place_starters = address_of(place_starters)


def template_for(scenario: Scenario, agents: TakeOver, opponent: Pilot | None) -> Template | None:
    """None if the start takes Python, or may depend on the seed in more than the cells."""
    steered = {number for number, name in enumerate(scenario.spec.teams) if name in agents.teams}
    if scenario.runs_own_code_in_ticks(but=opponent) or scenario.commanders.keys() - steered:
        return None
    for plan in scenario.blueprint.squads:
        behaviour = scenario.library.behaviour(plan.spec.behaviour)
        is_plain = getattr(behaviour, "defilade_behaviour")["per_type"] or behaviour is opponent  # noqa: B009
        if not (plan.spec.arrives or is_plain or plan.team in steered):
            return None
    battle = Runtime(scenario)
    battle.start(0, agents, looks=False)
    return None if has_objects(battle, counts_scripts=opponent is None) else Template(battle)


@inline
def can_follow(work: Workspace, model: Model, map_key: int, links_key: int) -> bool:
    """Whether a kernel can put a workspace on this map."""
    return work.map_key == map_key or (model.follow_map != 0 and work.links_key == links_key)


@inline
def attach(state: State) -> bool:
    """As `State.attached`, in the workspace's thread. False if that takes Python."""
    if not can_follow(state.work, state.model, state.map_key, state.links_key):
        return False
    if state.work.map_key != state.map_key:
        call_at(state.model.follow_map, (state.work, state.tiles, state.map_key, 0, state.model.follow_codes))
    return True


@kernel
def restart(memory: Memory, template: Template, seed: int) -> None:
    """Start a state of the template's capacities from this seed. It must be able to `attach`."""
    state = memory.state
    copy_items(memory.numbers, template.memory.numbers)
    copy_items(memory.fixed, template.memory.fixed)
    for at in range(0, len(template.spans), 2):
        first, length = template.spans[at], template.spans[at + 1] - template.spans[at]
        copy_items(window(memory.rows, first, length), window(template.memory.rows, first, length))
    state.seed = seed
    attach(state)
    call_at(template.place_starters, (state,))
    ask_at(template.advance, (state, 0, LOOK_AROUND))
