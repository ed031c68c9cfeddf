"""The schedule, and the compiled loop that runs it."""

import contextlib
import importlib
from collections.abc import Callable, Sequence

from defilade.compiled import direct, entry, helper, long_kernel
from defilade.compiled.apart import load
from defilade.compiled.aside import called_aside
from defilade.compiled.cache import awaits_saving
from defilade.compiled.clock import read_clock
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.ecs.events import drop_old_events, has_room
from defilade.ecs.schedule import BETWEEN_TICKS, CLOSING, NEEDS_LAYERS, NEEDS_ROOM, NEEDS_TERRAIN
from defilade.ecs.state import State
from defilade.ecs.tables import EventRow
from defilade.ecs.weapon_effects import Payload
from defilade.grid.frontier import flood
from defilade.grid.sight import cast_view
from defilade.influence.spread import trace_footprint
from defilade.paths.classic import a_star
from defilade.systems.combat import COMBAT
from defilade.systems.decisions import DECISIONS, linked_decisions, load_decisions
from defilade.systems.facing import turn_units
from defilade.systems.hearing import listen
from defilade.systems.influence import INFLUENCE, spread_heat
from defilade.systems.movement import MOVEMENT
from defilade.systems.navigation import NAVIGATION
from defilade.systems.noticing import notice_changes
from defilade.systems.outcome import OUTCOME, judge
from defilade.systems.passing import make_way
from defilade.systems.perception import PERCEPTION, perceive
from defilade.systems.placing import place_starters, reinforce
from defilade.systems.plans import make_plans
from defilade.systems.roster import ROSTER
from defilade.systems.system import System
from defilade.systems.terrain import TERRAIN_SYSTEM, link_terrain
from defilade.systems.threats import THREATS, load_threats, map_harm
from defilade.tactics.declaring import FILES

SCHEDULE = (TERRAIN_SYSTEM, ROSTER, THREATS, PERCEPTION, INFLUENCE, DECISIONS, NAVIGATION, MOVEMENT, COMBAT, OUTCOME)
# On the first run two processes take these from opposite ends, and each finds the other's in the cache.
_SHARED_HELPERS = flood, cast_view, trace_footprint, a_star
_USUAL_TERMS = ("unit", "layers", "geometry", "walking", "sight", "influence", "exchange")
LOOK_AROUND = -2  # in place of a last phase


@helper
def _decide(state: State) -> int:
    """By address, so that this half of the engine's code can be compiled beside the other."""
    return ask_at(state.model.decisions, (state,))


def _chain(systems: Sequence[System]) -> Callable[[State, int], int]:
    """A helper that runs one of the systems, by its place among them."""
    if len(systems) == 1:
        run = _decide if systems[0] is DECISIONS else systems[0].run
        return helper(lambda state, number: run(state))
    half = len(systems) // 2
    early, late = _chain(systems[:half]), _chain(systems[half:])
    return helper(lambda state, number: early(state, number) if number < half else late(state, number - half))


_run_system = _chain(SCHEDULE)


@helper
def _run_own_systems(state: State) -> bool:
    """Those that follow a phase that has run. False if there may be no room for a death of each unit."""
    systems, buffers = state.model.own_systems, state.buffers
    while state.own_systems_run < len(systems) and systems[state.own_systems_run].phase < state.phase:
        if not has_room(state, state.slot_count):
            return False
        number = state.own_systems_run
        if buffers.clock:
            buffers.stamps[CLOSING + 1 + state.reader_count + state.team_count + number] = read_clock(buffers.clock)
        call_at(systems[number].address, (state, number))
        state.own_systems_run += 1
    return True


@helper
def _run_ticks(state: State, last_tick: int, last_phase: int) -> int:
    while True:
        if state.phase == BETWEEN_TICKS:
            state.tick += 1
            state.phase = state.own_systems_run = 0
            drop_old_events(state)
        if state.own_systems_run < len(state.model.own_systems) and not _run_own_systems(state):
            return NEEDS_ROOM
        if state.phase > last_phase:
            return 0
        buffers = state.buffers
        if buffers.clock and buffers.stamped != state.phase:
            buffers.stamps[state.phase], buffers.stamped = read_clock(buffers.clock), state.phase
        if state.phase == CLOSING:
            judge(state)
            state.phase = BETWEEN_TICKS
            if state.tick >= last_tick or state.decided_at == state.tick:
                return 0
            continue
        request = _run_system(state, state.phase)
        if request not in (NEEDS_ROOM, NEEDS_LAYERS, NEEDS_TERRAIN):
            state.phase += 1
            state.cursor = 0
        if request:
            return request


@long_kernel
def advance(state: State, last_tick: int, last_phase: int) -> int:
    """Run the schedule on from where it stands. Returns a request, or else 0 once it has run so far.

    That is after `last_phase` of this tick; or with CLOSING, after `last_tick` or the tick that decides the battle.
    """
    if last_phase == LOOK_AROUND:
        if state.threat_count:
            map_harm(state)
        return perceive(state) or spread_heat(state)
    return _run_ticks(state, last_tick, last_phase)


def _link_extras(state: State) -> None:
    """Load the code that only some scenarios need, so that no tick waits for it."""
    model = state.model
    direct(place_starters, state)
    if model.changes_terrain:
        link_terrain(state)
    needs = (
        (make_way, model.widest or len(model.terrain.link_steps)),
        (listen, model.best_hearing),
        (turn_units, model.has_cones),
    )
    load(*(each for each, is_needed in needs if is_needed))
    if model.effects:
        load_threats()
    if len(model.arrivals):
        model.reinforce = address_of(reinforce, state)
    for number, effect in model.effects.items():
        arguments = (EventRow,) if effect.is_thrown else (int, int)
        model.payloads["action"][number] = effect.address(State, Payload, *arguments)


def _load_terms(*families: str) -> None:
    for family in families:
        _ = FILES.linked(str(importlib.import_module(f"defilade.tactics.measures.{family}").__file__)).addresses


def _load_other_half() -> None:
    load_decisions()
    load(make_plans)
    _load_terms(*_USUAL_TERMS[::-1])
    load(*_SHARED_HELPERS[::-1])


def _load_larger_half() -> None:
    """For when this process has the changes of terrain to compile as well. Most of those come of threats."""
    load_threats()
    load(notice_changes)
    _load_other_half()


def entry_to(state: State) -> Callable[[State, int, int], int]:
    """`advance`, without the check of its arguments' types. No state of a Model can advance before this is called."""
    if not state.model.is_linked:
        is_first_run = not advance.overloads and awaits_saving(advance) and awaits_saving(linked_decisions().kernel)  # type: ignore[attr-defined]
        other_half = _load_larger_half if state.model.changes_terrain else _load_other_half
        with called_aside(other_half) if is_first_run else contextlib.nullcontext():
            entry(advance, state, 0, 0)
            _link_extras(state)
            load(*_SHARED_HELPERS)
            if is_first_run:  # in time that would be spent waiting
                _load_terms(*_USUAL_TERMS)
        decisions = load_decisions()
        state.model.decisions, state.model.order_kinds = decisions.address, decisions.order_kinds
        state.model.replace_behaviour, state.model.is_linked = linked_decisions().addresses[2], True
    return entry(advance, state, 0, 0)


def look_around(state: State) -> None:
    """Bring danger, sight and heat up to date without running a tick."""
    while entry_to(state)(state, 0, LOOK_AROUND):
        state.make_event_room()
