"""The schedule, and the compiled loop that runs it."""

from collections.abc import Callable, Sequence

from defilade.compiled import direct, helper, long_kernel
from defilade.compiled.clock import read_clock
from defilade.compiled.indirect import ask_at, call_at
from defilade.ecs.events import drop_old_events, has_room
from defilade.ecs.schedule import BETWEEN_TICKS, CLOSING, NEEDS_LAYERS, NEEDS_ROOM, NEEDS_TERRAIN
from defilade.ecs.state import State
from defilade.systems.combat import COMBAT
from defilade.systems.decisions import DECISIONS
from defilade.systems.influence import INFLUENCE, spread_heat
from defilade.systems.movement import MOVEMENT
from defilade.systems.navigation import NAVIGATION
from defilade.systems.outcome import OUTCOME, judge
from defilade.systems.perception import PERCEPTION, perceive
from defilade.systems.roster import ROSTER
from defilade.systems.system import System
from defilade.systems.terrain import TERRAIN_SYSTEM
from defilade.systems.threats import THREATS, map_harm

SCHEDULE = (TERRAIN_SYSTEM, ROSTER, THREATS, PERCEPTION, INFLUENCE, DECISIONS, NAVIGATION, MOVEMENT, COMBAT, OUTCOME)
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


def look_around(state: State) -> None:
    """Bring danger, sight and heat up to date without running a tick."""
    while direct(advance)(state, 0, LOOK_AROUND):
        state.make_event_room()
